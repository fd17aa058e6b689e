import itertools
from collections import Counter
from decimal import Decimal
from random import Random

import pytest
from django.test import Client

from analysis.errors import InputError
from annotations.definition.checks import patched
from annotations.domain import payments, review
from annotations.domain.campaigns import make_offer
from annotations.domain.editing import edit_study
from annotations.domain.export import RatingsTable, ratings_frame
from annotations.domain.files import keep_file
from annotations.domain.opening import add_items
from annotations.domain.pay_records import campaign_status
from annotations.domain.studies import set_mode
from annotations.domain.syncing import studies_to_sync, sync
from annotations.markets.mturk import MTurk
from annotations.markets.mturk_client import MTurkClient
from annotations.models import Assignment, Campaign, Entry, Rater, Rating, Study, Submission
from tests.support.crowd import PAY, hit_page, publish, work_on_hits
from tests.support.studies import (
    EVERY_TYPE,
    NONSENSE,
    RIGHT_ANSWERS,
    TEST,
    careful,
    careless,
    item_rows,
    make_study,
    write_rows,
)

START = Decimal("1000.00")


def paid_study(tmp_path, **definition):
    return make_study(tmp_path, **{"pay": PAY, "controls": [NONSENSE]} | definition)


def state():
    return Study.objects.get().state


def test_paper_as_campaign_runs_to_completion_and_the_ledger_equals_the_balance(tmp_path, mturk):
    study = paid_study(
        tmp_path,
        rows=item_rows(858, "abcd"),
        nonsense=40,
        qualification=TEST,
        task={"items": 8, "ratings": 3},
    )
    turns = itertools.count()
    mturk.fault = lambda name, changes: "throttle" if next(turns) % 25 == 24 else None
    offer = make_offer(study, "mturk")
    # By hand: 429 × 3 × $0.25 is $321.75, and Amazon adds a fifth.
    assert (offer.places, offer.rewards, offer.total, offer.cap, offer.hourly_pay) == (
        1287,
        32175,
        38610,
        57915,
        750,
    )
    assert publish(study, "mturk") == [] and len(mturk.hits) == 429
    workers, random = [f"A{number:013}" for number in range(59)], Random(0)
    for worker in workers:
        mturk.take_test(worker, RIGHT_ANSWERS.values())

    def slips(text):
        return careless(text) if text.startswith("nonsense") and random.random() < 0.04 else careful(text)

    for _ in range(12):
        for number, worker in enumerate(workers):
            work_on_hits(mturk, worker, careless if number % 12 == 0 else slips, most=10)
        assert sync(study) == []
        for task in study.tasks.filter(flagged=True):  # Three slips on one task, by chance.
            review.offer_again(study, task, review.Grounds("Nothing wrong with it", None))
        if state() == "complete":
            break

    valid = Counter(Assignment.objects.filter(status="valid").values_list("task", flat=True))
    assert len(valid) == 429 and set(valid.values()) == {3} and len(mturk.hits) == 429
    assert len(mturk.assignments) == Assignment.objects.count() > 1287 + 50
    assert {each["AssignmentStatus"] for each in mturk.assignments.values()} == {"Approved"}
    status = campaign_status(study)
    in_ledger = sum(Entry.objects.values_list("paid", flat=True)) / Decimal(100)
    assert in_ledger == status.paid == status.reserved == START - mturk.balance == sum(mturk.payments)
    assert status.paid == len(mturk.assignments) * Decimal("0.30")
    assert status.hourly_pay == Decimal("9.00")  # $0.25 in 100 seconds.
    assert sum(value == 1 for value in mturk.granted.values()) == 5  # The careless were barred.


def test_the_sandbox_is_the_default_and_production_has_to_be_asked_for(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")  # The clients are only built: nothing is sent.

    assert MTurkClient(production=False).endpoint == "https://mturk-requester-sandbox.us-east-1.amazonaws.com"
    assert MTurkClient(production=True).endpoint == "https://mturk-requester.us-east-1.amazonaws.com"


def test_requirements_and_the_test_reach_mturk(tmp_path, mturk):
    study = paid_study(tmp_path, qualification=TEST, mturk={"locales": ["US", "ca-on"]}, title="Emoji 😀 <&>")
    publish(study, "mturk")
    [hit_type], hit = mturk.types.values(), next(iter(mturk.hits))

    by_id = {each["QualificationTypeId"]: each for each in hit_type["QualificationRequirements"]}
    assert by_id["000000000000000000L0"]["IntegerValues"] == [97]
    assert by_id["00000000000000000040"]["IntegerValues"] == [200]
    assert by_id["00000000000000000071"]["LocaleValues"] == [
        {"Country": "US"},
        {"Country": "CA", "Subdivision": "ON"},
    ]
    mturk.take_test("ATWO", ["Spanish", "English", "No"])
    mturk.take_test("AONE", ["Spanish", "Spanish", "No"])
    assert [mturk.may_accept(worker, hit) for worker in ("ATWO", "AONE", "ANONE")] == [True, False, False]
    assert not any("RetryDelayInSeconds" in each for each in mturk.qualifications.values())


def test_a_hit_is_self_contained_blind_and_keeps_awkward_text(tmp_path, mturk):
    rows = [{"text": "😀 ]]> </script> & é", "system": "hidden-system"}]
    publish(paid_study(tmp_path, rows=rows), "mturk")

    page = hit_page(mturk, next(iter(mturk.hits)))

    assert rows[0]["text"] in page.texts and "hidden-system" not in page.source
    assert page.tree.xpath("//@src | //@href") == []
    assert Client().get("/s/study/").status_code == 404


def test_what_cannot_be_published_is_refused_before_anything_is_made(tmp_path, mturk):
    for number, (definition, message) in enumerate(
        [
            ({"pay": {}}, "needs a reward in USD"),
            ({"pay": PAY | {"cap": "0.59"}}, "costs 0.60 USD, which is over its cap of 0.59 USD"),
            ({"pay": {"reward": "500"}}, "the balance is only 1,000.00 USD"),
            (
                {
                    "rows": [
                        *item_rows(30),
                        *({"text": f"{n} " * 10_000, "system": "a", "source": "z"} for n in range(4)),
                    ]
                },
                "MTurk takes 65,535",
            ),
        ]
    ):
        with pytest.raises(InputError, match=message):
            publish(paid_study(tmp_path, slug=f"s{number}", **definition), "mturk")

    assert set(mturk.requests) == {"GetAccountBalance"} and Campaign.objects.count() == 0


@pytest.mark.parametrize(
    ("reward", "ratings", "total"), [("0.50", 9, 540), ("0.50", 10, 700), ("0.01", 1, 2), ("0.13", 1, 16)]
)
def test_fees_follow_amazons_schedule(tmp_path, mturk, reward, ratings, total):
    # The first two are the examples in Amazon's 2015 schedule.
    study = paid_study(tmp_path, sources=2, pay={"reward": reward}, task={"ratings": ratings})

    assert make_offer(study, "mturk").total == total


def test_publishing_again_changes_nothing(tmp_path, mturk):
    study = paid_study(tmp_path)
    publish(study, "mturk")
    balance = mturk.balance

    assert publish(study, "mturk") == []
    assert (len(mturk.hits), mturk.balance) == (2, balance)
    with pytest.raises(InputError, match="published at MTurk's sandbox"):
        make_offer(study, "mturk", production=True)


@pytest.mark.parametrize("spoil", [{"1-quality": ""}, {"2-quality": "9"}, {"consent": ""}])
def test_a_bad_answer_is_kept_paid_and_replaced(tmp_path, mturk, spoil):
    study = paid_study(tmp_path, sources=2, consent="May we?", pay=PAY | {"cap": "1"})
    publish(study, "mturk")
    [hit] = mturk.hits
    mturk.submit(mturk.accept("AONE", hit), hit_page(mturk, hit).filled(careful) | {"consent": "yes"} | spoil)

    sync(study)

    assert (Assignment.objects.get().status, Submission.objects.get().status) == ("invalid", "paid")
    assert sum("quality" in rating.answers for rating in Rating.objects.all()) == (
        5 if "consent" in spoil else 4
    )
    assert mturk.hits[hit]["public"]["MaxAssignments"] == 2


def test_answers_follow_the_order_that_the_worker_saw(tmp_path, mturk):
    study = paid_study(tmp_path, sources=2, questions=[EVERY_TYPE[0], EVERY_TYPE[3]])
    publish(study, "mturk")
    [hit] = mturk.hits
    page = hit_page(mturk, hit)
    mturk.submit(
        mturk.accept("AONE", hit),
        page.filled(lambda text: careful(text) | {"faults": "long|rude"}) | {"shown": "4 3 2 1 0"},
    )

    sync(study)

    ratings = Rating.objects.order_by("position")
    assert [rating.item.text for rating in ratings] == page.texts[::-1]
    assert all(
        rating.answers == careful(rating.item.text) | {"faults": ["long", "rude"]} for rating in ratings
    )


def test_the_cap_stops_replacements_but_never_pay_and_a_new_yes_lifts_it(tmp_path, mturk):
    study = paid_study(tmp_path, sources=2, pay=PAY | {"cap": "0.95"})
    publish(study, "mturk")
    for worker in ("AONE", "ATWO", "ATHREE", "AFOUR"):
        work_on_hits(mturk, worker, careless)
        problems = sync(study)

    assert "The spending cap is 0.95 USD, and going on needs 1.20 USD" in problems[0]
    assert START - mturk.balance == sum(mturk.payments) == Decimal("0.90")
    with pytest.raises(InputError, match="spending cap"):
        payments.decide(
            study, Submission.objects.first(), "bonus", None, reason="Thanks", typed_amount="0.05"
        )
    edit_study(study, lambda old: patched(old, {"pay": {"cap": "5"}}), None)
    assert sync(study) and work_on_hits(mturk, "AFOUR") == []
    assert publish(study, "mturk") == [] and work_on_hits(mturk, "AFOUR")


def test_a_hit_is_never_extended_to_ten(tmp_path, mturk):
    study = paid_study(tmp_path, sources=2, pay=PAY | {"cap": "50"}, task={"ratings": 4})
    publish(study, "mturk")

    for turn in range(4):
        for worker in range(4):
            work_on_hits(mturk, f"A{turn}{worker}", careless)
        problems = sync(study)

    assert len(mturk.assignments) == len(mturk.payments) == 9
    assert problems == ["MTurk extends no HIT past nine assignments. These tasks stay short: 1."]


def test_pausing_and_closing_take_hits_off_and_accepted_work_is_still_paid(tmp_path, mturk, later):
    study = paid_study(tmp_path)
    publish(study, "mturk")
    first, second = mturk.hits
    slow = mturk.accept("ASLOW", first)

    for mode, on_offer in (("paused", False), ("open", True), ("closed", False)):
        set_mode(study, Study.Mode(mode))
        assert sync(study) == [] and mturk.may_accept("ANEW", second) == on_offer
    later(1)
    assert list(studies_to_sync()) == [study]
    mturk.submit(slow, hit_page(mturk, first).filled(careful))
    sync(study)
    sync(study)

    assert (Assignment.objects.get().status, len(mturk.payments)) == ("valid", 1)
    later(1)
    assert list(studies_to_sync()) == []


def test_a_change_made_during_a_sync_gets_a_sync_of_its_own(tmp_path, mturk, monkeypatch):
    study = paid_study(tmp_path)
    publish(study, "mturk")
    set_mode(study, Study.Mode.PAUSED)
    sync(study)
    monkeypatch.setattr(MTurk, "close", lambda market: set_mode(study, Study.Mode.CLOSED))

    sync(study)

    assert list(studies_to_sync()) == [study]


def test_an_expired_hit_is_put_back(tmp_path, mturk, later):
    study = paid_study(tmp_path)
    publish(study, "mturk")
    mturk.days_later = 8
    later(8 * 24 * 60)
    assert work_on_hits(mturk, "AONE") == []

    sync(study)

    assert len(work_on_hits(mturk, "AONE")) == 2


def test_only_a_person_rejects_and_what_nobody_rejects_is_paid(tmp_path, mturk, later, owner):
    study = paid_study(tmp_path, sources=6, pay=PAY | {"review_hours": 24, "cap": "10"})
    publish(study, "mturk")
    work_on_hits(mturk, "ABAD", careless, most=2)
    work_on_hits(mturk, "AGOOD")
    sync(study)
    rejected, kept = Submission.objects.filter(status="waiting")
    assert len(mturk.payments) == 1

    with pytest.raises(InputError, match="Give a reason"):
        payments.decide(study, rejected, "reject", owner.pk)
    for _ in range(2):
        payments.decide(study, rejected, "reject", owner.pk, reason="Every answer was the same.")
    with pytest.raises(InputError, match="already being rejected"):
        payments.decide(study, rejected, "pay", owner.pk)
    later(25 * 60)
    sync(study)
    work_on_hits(mturk, "AGOOD")
    sync(study)

    assert [mturk.assignments[each.remote_id]["AssignmentStatus"] for each in (rejected, kept)] == [
        "Rejected",
        "Approved",
    ]
    status = campaign_status(study)
    assert state() == "complete" and status.paid == status.reserved == START - mturk.balance == Decimal(
        "1.20"
    )


def test_work_that_mturk_paid_by_itself_is_in_the_ledger_once(tmp_path, mturk, owner):
    study = paid_study(tmp_path, pay=PAY | {"review_hours": 24, "cap": "10"})
    publish(study, "mturk")
    seen, unseen = work_on_hits(mturk, "AONE", careless)
    mturk.ApproveAssignment(unseen)
    sync(study)
    mturk.ApproveAssignment(seen)

    payments.decide(study, Submission.objects.get(remote_id=seen), "reject", owner.pk, reason="Too late")

    assert sync(study) == []
    assert (
        campaign_status(study).paid == Decimal("0.60")
        and Submission.objects.filter(status="paid").count() == 2
    )


def test_a_restored_worker_is_let_back_in(tmp_path, mturk, owner):
    study = paid_study(tmp_path)
    publish(study, "mturk")
    work_on_hits(mturk, "AONE", most=1)
    sync(study)

    for exclude in (True, False):
        review.rule_on_rater(
            study, Rater.objects.get(), exclude=exclude, grounds=review.Grounds("Why", owner.pk)
        )
        sync(study)
        assert mturk.may_accept("AONE", list(mturk.hits)[1]) != exclude


def test_exports_hold_pseudonyms_unless_asked(tmp_path, mturk):
    study = paid_study(tmp_path)
    publish(study, "mturk")
    [assignment, _] = work_on_hits(mturk, "AWORKERID")
    sync(study)

    table = ratings_frame(study).to_csv()

    assert "r0001" in table and "AWORKERID" not in table and assignment not in table
    assert "AWORKERID" in next(RatingsTable(study, everything=False, marketplace_ids=True).rows())


def test_what_workers_were_promised_cannot_be_edited(tmp_path, mturk):
    study = paid_study(tmp_path)
    publish(study, "mturk")

    for patch in ({"pay": {"reward": "0.10"}}, {"mturk": {"approval_rate": 50}}, {"qualification": TEST}):
        with pytest.raises(InputError, match="fixed when the study was published"):
            edit_study(study, lambda old, patch=patch: patched(old, patch), None)


def test_hits_are_kept_up_while_the_cap_stops_new_ones(tmp_path, mturk, later):
    study = paid_study(tmp_path)
    publish(study, "mturk")
    add_items(study, "more.csv", keep_file(write_rows(tmp_path / "more.csv", item_rows(8, first=9))), None)
    mturk.days_later = 8
    later(8 * 24 * 60)

    assert "spending cap" in sync(study)[0]
    assert len(work_on_hits(mturk, "AONE")) == 3
