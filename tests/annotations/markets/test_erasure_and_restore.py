"""Nobody goes unpaid because they were erased, or is paid twice because a backup was restored."""

from contextlib import contextmanager
from decimal import Decimal

import pytest
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from annotations.domain import payments
from annotations.domain.backups.reconciling import hold_campaigns, reconcile
from annotations.domain.campaigns import accept_offer, make_offer
from annotations.domain.errors import Conflict
from annotations.domain.privacy.erasing import erase_rater, finish_erasures
from annotations.domain.syncing import sync
from annotations.models import Campaign, Entry, Rater, Study, Submission
from tests.annotations.test_privacy import COMMENT, saying, stored, withdraw
from tests.support.crowd import arrive, completion_code, do_sitting, publish, work_on_hits
from tests.support.studies import NONSENSE, QUALITY, careless, make_study

PAY = {"reward": "0.45", "tasks_per_sitting": 2, "cap": "20"}


def paid():
    campaign = Campaign.objects.get()
    sums = Entry.objects.aggregate(paid=Sum("paid"), reserved=Sum("reserved"))
    assert sums == {"paid": campaign.paid, "reserved": campaign.reserved}
    return campaign.paid


@contextmanager
def lost_in_a_restore():
    """The marketplace remembers what the block does, and the database does not."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    hold_campaigns(timezone.now())


def bonus(reason, amount="0.50"):
    first = Submission.objects.earliest("pk")
    payments.decide(Study.objects.get(), first, "bonus", None, reason=reason, typed_amount=amount)


def test_an_erased_participant_is_paid_first_and_never_taken_in_again(tmp_path, prolific):
    study = make_study(tmp_path, pay=PAY, questions=[QUALITY, COMMENT])
    publish(study, "prolific")
    sitting = do_sitting(prolific, saying("My own words"))
    bonus(f"Well done, {sitting['participant']}")

    erase_rater(study, Rater.objects.get())
    finish_erasures()
    assert Rater.objects.get().erasure == "awaiting pay" and "My own words" not in stored()

    for _ in range(2):
        assert sync(study) == []
        finish_erasures()
    assert (sitting["status"], sitting["bonus_payments"]) == ("APPROVED", [50])
    assert sitting["id"] not in stored() and sitting["participant"] not in stored()
    assert paid() == 100_000 - prolific.wallet and Submission.objects.get().earned == 140
    assert Rater.objects.get().erasure == "done" and prolific.has_place


def test_withdrawing_halfway_pays_the_finished_task_and_not_the_whole_sitting(tmp_path, prolific, later):
    study = make_study(tmp_path, pay=PAY)
    publish(study, "prolific")
    sitting, link = prolific.enter()
    rater = arrive(link)
    rater.do_task()

    rater.page = withdraw(rater)
    codes = {each["code"]: each["code_type"] for each in prolific.study["completion_codes"]}
    assert codes[completion_code(rater)] == "NO_CONSENT"
    sitting["status"] = "RETURNED"
    sync(study)
    finish_erasures()
    assert Rater.objects.get().erasure == "awaiting pay"

    later(61)
    sync(study)
    finish_erasures()
    assert sitting["bonus_payments"] == [45] and sitting["participant"] not in stored()


def test_an_erased_workers_answers_are_not_fetched_again_with_their_replacements(tmp_path, mturk):
    study = make_study(tmp_path, pay=PAY, questions=[QUALITY, COMMENT])
    publish(study, "mturk")
    done = work_on_hits(mturk, "AGONE", saying("My own words"))
    sync(study)

    erase_rater(study, Rater.objects.get())
    sync(study)
    work_on_hits(mturk, "ANEXT")
    assert sync(study) == []

    assert not any(trace in stored() for trace in ("AGONE", "My own words", *done))
    assert Study.objects.get().state == "complete" and mturk.payments == [Decimal("0.54")] * 4
    assert paid() == 216


@pytest.mark.parametrize("shows_yet", [True, False])
def test_a_timed_out_sitting_that_was_paid_after_the_backup_is_not_paid_again(
    tmp_path, prolific, later, shows_yet
):
    study = make_study(tmp_path, pay=PAY)
    publish(study, "prolific")
    sitting, link = prolific.enter()
    arrive(link).do_task()
    prolific.late_bonuses = None if shows_yet else []
    with lost_in_a_restore():
        sitting["status"] = "TIMED-OUT"
        later(61)
        sync(study)
    wallet = prolific.wallet

    assert "crowd reconcile study" in sync(study)[0]
    reconcile(Study.objects.get())
    sync(study)

    assert prolific.wallet == wallet < 100_000
    assert Entry.objects.get(action="bonus").state == ("done" if shows_yet else "unclear")


def test_pay_places_and_bonuses_from_after_the_backup_enter_the_ledger_once(tmp_path, prolific):
    study = make_study(tmp_path, pay=PAY, controls=[NONSENSE])
    publish(study, "prolific")
    sitting = do_sitting(prolific, careless)
    bonus("In the backup", "0.30")
    with lost_in_a_restore():
        bonus("After the backup")
        sync(study)
        before = paid(), prolific.wallet, prolific.study["total_available_places"]

    reconcile(Study.objects.get())
    with pytest.raises(Conflict, match="was paid after the backup"):
        bonus("After the backup")
    sync(study)

    assert (paid(), prolific.wallet, prolific.study["total_available_places"]) == before
    bonus("Really another")
    sync(study)
    assert sitting["bonus_payments"] == [30, 50, 50]


def test_mturk_replacements_are_not_bought_again_and_tokens_are_not_reused(tmp_path, mturk):
    study = make_study(tmp_path, pay=PAY, controls=[NONSENSE])
    publish(study, "mturk")
    work_on_hits(mturk, "ABAD", careless, most=1)
    with lost_in_a_restore():
        sync(study)
        bonus("After the backup")
        sync(study)
        reserved, balance = Campaign.objects.get().reserved, mturk.balance

    reconcile(Study.objects.get())
    assert sync(study) == []
    assert (Campaign.objects.get().reserved, mturk.balance, paid()) == (reserved, balance, 54 + 60)

    bonus("A new one", "0.20")
    assert sync(study) == [] and len(mturk.bonuses) == 2


def test_a_backup_from_before_the_hits_were_made_does_not_make_them_again(tmp_path, mturk):
    study = make_study(tmp_path, pay=PAY)
    offer = make_offer(study, "mturk")
    accept_offer(study, offer, offer.acceptance, None)
    with lost_in_a_restore():
        sync(study)

    with pytest.raises(Conflict, match="Restore a later backup"):
        reconcile(Study.objects.get())

    assert sync(study) and len(mturk.hits) == 2
