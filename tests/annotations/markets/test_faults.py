"""A whole campaign, run once for each request that it makes, with that request going wrong.

A death here is an exception that nothing catches. tests/evalsite/test_publishing.py kills real processes.
"""

import itertools
from decimal import Decimal

import pytest
from django.db import transaction

from annotations.domain import payments
from annotations.domain.campaigns import accept_offer, make_offer
from annotations.domain.ledger import open_entries
from annotations.domain.pay_records import campaign_status
from annotations.domain.syncing import sync
from annotations.markets import mturk_client, prolific_client
from annotations.models import Entry, Rating, Study, Submission
from tests.fakes.mturk import FakeMTurk
from tests.fakes.prolific import FakeProlific
from tests.support.crowd import do_sitting, work_on_hits
from tests.support.studies import NONSENSE, RIGHT_ANSWERS, TEST, careless, make_study

FAULTS = ["lose reply", "lose request", "die before", "die after"]


class Death(BaseException):
    pass


class Trouble:
    """Makes the `step`th request of the syncs go wrong."""

    def __init__(self, fault, step):
        self.fault, self.step, self.count, self.syncing = fault, step, 0, False
        self.after_a_death = lambda: None

    def around(self, send):
        def troubled(*arguments):
            self.count += self.syncing
            if self.now("die before"):
                raise Death
            try:
                return send(*arguments)
            finally:
                if self.now("die after"):
                    raise Death

        return troubled

    def now(self, fault):
        return self.syncing and self.count == self.step and self.fault == fault

    def at_the_service(self, name, changes):
        return next(filter(self.now, ("lose reply", "lose request")), None)

    def sync(self, study):
        self.syncing = True
        try:
            sync(study)
        except Death:
            self.after_a_death()
            sync(study)
        self.syncing = False


def agree(study, market):
    offer = make_offer(study, market)
    accept_offer(study, offer, offer.acceptance, None)


def decide_on_the_first_two(study):
    bad, good = Submission.objects.order_by("pk")[:2]
    payments.decide(study, bad, "reject", None, reason="Every answer was the same.")
    payments.decide(study, good, "bonus", None, reason="Thorough", typed_amount="0.50")


def mturk_campaign(study, trouble, monkeypatch):
    with FakeMTurk() as mturk, monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL_MTURK", mturk.url)
        patch.setattr(mturk_client.MTurkClient, "_call", trouble.around(mturk_client.MTurkClient._call))
        mturk.fault = trouble.at_the_service
        # Long enough for MTurk to forget request tokens, so that only looking it up can help.
        trouble.after_a_death = lambda: setattr(mturk, "days_later", 2)
        agree(study, "mturk")
        trouble.sync(study)
        for worker in ("ABAD", "AGOOD"):
            mturk.take_test(worker, RIGHT_ANSWERS.values())
        work_on_hits(mturk, "ABAD", careless, most=1)
        work_on_hits(mturk, "AGOOD")
        trouble.sync(study)
        decide_on_the_first_two(study)
        work_on_hits(mturk, "AGOOD")
        trouble.sync(study)

    assert [hit["public"]["MaxAssignments"] for hit in mturk.hits.values()] == [2, 1]
    assert sorted(mturk.payments) == [Decimal("0.54"), Decimal("0.54"), Decimal("0.60")]
    assert len(mturk.qualifications) == 2 and Rating.objects.count() == 15
    assert campaign_status(study).paid == campaign_status(study).reserved == 1000 - mturk.balance


def prolific_campaign(study, trouble, monkeypatch):
    with FakeProlific() as prolific, monkeypatch.context() as patch:
        for name, value in prolific.environment.items():
            patch.setenv(name, value)
        patch.setattr(prolific_client, "_call", trouble.around(prolific_client._call))
        prolific.fault = trouble.at_the_service
        agree(study, "prolific")
        trouble.sync(study)
        bad, good = do_sitting(prolific, careless), do_sitting(prolific)
        trouble.sync(study)
        decide_on_the_first_two(study)
        last = do_sitting(prolific)
        trouble.sync(study)
        for entry in Entry.objects.filter(state="unclear"):
            # The researcher looks at Prolific's site. Had it been paid, the sync would have seen it.
            assert good["bonus_payments"] == []
            payments.resolve(study, entry, "send")
            trouble.sync(study)

    assert [each["status"] for each in (bad, good, last)] == ["REJECTED", "APPROVED", "APPROVED"]
    assert len(prolific.studies) == 1 and prolific.study["total_available_places"] == 3
    assert good["bonus_payments"] == [50] and Rating.objects.count() == 15
    assert campaign_status(study).paid * 100 == 100_000 - prolific.wallet == 60 + 60 + 67


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("campaign", [mturk_campaign, prolific_campaign])
def test_no_second_hit_no_second_payment_and_no_lost_answer(tmp_path, monkeypatch, public, campaign, fault):
    definition = {
        "pay": {"reward": "0.45", "tasks_per_sitting": 1, "review_hours": 100, "cap": "10"},
        "controls": [NONSENSE | {"attention_check": True}],
        "qualification": TEST if campaign is mturk_campaign else {},
    }
    make_study(tmp_path, **definition)
    for step in itertools.count(1):
        trouble = Trouble(fault, step)
        with transaction.atomic():
            study = Study.objects.get()
            campaign(study, trouble, monkeypatch)
            study.refresh_from_db()
            assert study.state == "complete" and not open_entries(study.campaign), step
            transaction.set_rollback(True)
        if trouble.count < step:
            break
    assert step > 18
