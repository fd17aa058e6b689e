from collections import Counter
from decimal import Decimal

import pytest
from django.test import Client

from analysis.errors import InputError
from annotations.definition.checks import patched
from annotations.domain import payments, review
from annotations.domain.addresses import remember_address
from annotations.domain.campaigns import make_offer
from annotations.domain.editing import edit_study
from annotations.domain.files import keep_file
from annotations.domain.opening import add_items
from annotations.domain.pay_records import campaign_status
from annotations.domain.studies import set_mode
from annotations.domain.syncing import sync
from annotations.models import Assignment, Campaign, Entry, Rater, Study, Submission
from tests.fakes.tunnel import HOST
from tests.support.crowd import arrive, completion_code, do_sitting, publish
from tests.support.studies import (
    NONSENSE,
    RIGHT_ANSWERS,
    TEST,
    careful,
    careless,
    item_rows,
    make_study,
    write_rows,
)

START = 100_000
PAY = {"reward": "0.45", "tasks_per_sitting": 2, "cap": "200"}
WRONG = {"1-answer": "English", "2-answer": "Spanish", "3-answer": "No"}


def published(tmp_path, pay=None, **definition):
    study = make_study(
        tmp_path, **{"pay": PAY | (pay or {}), "controls": [NONSENSE], "sources": 8} | definition
    )
    assert publish(study, "prolific") == []
    return study


def assert_ledger_matches(study, prolific):
    status = campaign_status(study)
    assert status.paid * 100 == START - prolific.wallet == sum(Entry.objects.values_list("paid", flat=True))
    assert status.paid <= status.reserved <= status.cap


def sitting(submission):
    return Submission.objects.get(remote_id=submission["id"])


def test_a_study_fills_through_sittings_with_extra_places_for_failed_controls(tmp_path, prolific):
    filters = {"fluent-languages": [19, 60], "age": "18..65"}
    study = published(tmp_path, sources=14, task={"ratings": 3}, prolific={"filters": filters})
    created = prolific.study
    # Seven tasks in sittings of two need four people, three times over.
    assert (
        created["status"],
        created["total_available_places"],
        created["reward"],
        created["estimated_completion_time"],
    ) == ("ACTIVE", 12, 90, 4)
    assert created["filters"] == [
        {"filter_id": "fluent-languages", "selected_values": ["19", "60"]},
        {"filter_id": "age", "selected_range": {"lower": 18, "upper": 65}},
    ]

    for _ in range(3):
        do_sitting(prolific, careless)
    for _ in range(20):
        if prolific.has_place:
            do_sitting(prolific)
        assert sync(study) == []

    assert set(
        Counter(Assignment.objects.filter(status="valid").values_list("task", flat=True)).values()
    ) == {3}
    assert Study.objects.get().state == "complete" and not prolific.has_place
    assert {each["status"] for each in prolific.submissions.values()} == {"APPROVED"}
    assert len(prolific.submissions) == created["total_available_places"] == 15
    assert all(each["tasks"] for each in prolific.submissions.values())
    assert_ledger_matches(study, prolific)


@pytest.mark.parametrize(
    ("pay", "message"),
    [
        ({"reward": "0.26"}, "must be at least 0.27 USD"),
        ({"currency": "GBP"}, "workspace pays in USD"),
        ({"currency": "EUR"}, "GBP or USD"),
    ],
)
def test_unfair_or_foreign_pay_is_refused(tmp_path, prolific, pay, message):
    with pytest.raises(InputError, match=message):
        published(tmp_path, pay)

    assert prolific.studies == {}


def test_a_wrong_token_is_not_repeated_anywhere(tmp_path, prolific, monkeypatch):
    study = published(tmp_path)
    monkeypatch.setenv("PROLIFIC_TOKEN", "another-secret")

    problems = sync(study)

    assert "Invalid header" in problems[0] and "another-secret" not in str(
        [problems, *Campaign.objects.values()]
    )


def test_ids_in_the_link_are_checked_with_prolific(tmp_path, prolific):
    published(tmp_path)
    submission, link = prolific.enter()
    link = link.removeprefix(f"https://{HOST}")
    forged = [link.replace(submission[part], "f" * 24) for part in ("participant", "id")]

    assert [Client().get(each).status_code for each in (*forged, "/s/study/", f"{link}/../x")] == [404] * 4
    prolific.fault = lambda name, changes: "lose request"
    assert Client().get(link).status_code == 503 and Rater.objects.count() == 0
    prolific.fault = lambda name, changes: None
    assert arrive(link).start().source == arrive(link).get().source
    assert Client().get(forged[0]).status_code == 404


def test_no_code_shows_before_the_end_and_a_leaked_one_pays_nobody(tmp_path, prolific):
    study = published(tmp_path)
    [code] = [each["code"] for each in prolific.study["completion_codes"] if each["code_type"] == "COMPLETED"]
    submission, link = prolific.enter()
    rater = arrive(link)
    assert all(code not in page.source for page in (rater.get(), rater.start(), rater.hand_in()))

    prolific.complete(submission, code)
    sync(study)

    assert submission["status"] == "AWAITING REVIEW"
    payments.decide(study, sitting(submission), "reject", None, reason="Half done.")
    sync(study)
    assert (submission["status"], submission["category"]) == ("REJECTED", "NO_DATA")
    assert Assignment.objects.get().status == "excluded"


@pytest.mark.parametrize(
    ("attention_check", "minutes", "failures", "allowed"),
    [(False, 2, 2, False), (True, 2, 1, True), (True, 2.5, 1, False), (True, 2.5, 2, True)],
)
def test_rejection_needs_a_ground_that_prolific_allows(
    tmp_path, prolific, attention_check, minutes, failures, allowed
):
    controls = [NONSENSE | {"attention_check": attention_check}]
    study = published(tmp_path, {"review_hours": 1}, controls=controls, task={"expected_minutes": minutes})
    submission, link = prolific.enter()
    rater = arrive(link)
    for _ in range(failures):
        rater.do_task(careless)
    rater.do_all()
    prolific.complete(submission, completion_code(rater))
    sync(study)

    if allowed:
        payments.decide(study, sitting(submission), "reject", None, reason="No.")
    else:
        with pytest.raises(InputError, match="give no ground"):
            payments.decide(study, sitting(submission), "reject", None, reason="No.")
        payments.decide(study, sitting(submission), "pay", None)

    assert sync(study) == []
    assert (submission["status"], submission["category"]) == (
        ("REJECTED", "FAILED_CHECK") if allowed else ("APPROVED", None)
    )
    assert_ledger_matches(study, prolific)


def test_only_extreme_speed_is_a_ground(tmp_path, prolific):
    study = published(tmp_path, {"review_hours": 1}, sources=60)
    usual = [do_sitting(prolific, minutes_ago=9.5 + n % 2) for n in range(12)]
    quick, quickest = (
        do_sitting(prolific, careless, minutes_ago=8),
        do_sitting(prolific, careless, minutes_ago=0.2),
    )
    sync(study)

    with pytest.raises(InputError, match="give no ground"):
        payments.decide(study, sitting(quick), "reject", None, reason="Quick.")
    payments.decide(study, sitting(quickest), "reject", None, reason="Quick.")
    sync(study)

    assert quickest["category"] == "TOO_QUICKLY" and {each["status"] for each in usual} == {"APPROVED"}


def screen_out(prolific):
    submission, link = prolific.enter()
    rater = arrive(link)
    rater.post(rater.start().values | WRONG)
    prolific.complete(submission, completion_code(rater))
    return submission


def test_someone_who_fails_the_test_gets_another_code_is_paid_and_is_replaced(tmp_path, prolific):
    study = published(tmp_path, qualification=TEST)

    submission = screen_out(prolific)
    sync(study)

    assert submission["status"] == "APPROVED" and prolific.study["total_available_places"] == 3
    _, link = prolific.enter()
    rater = arrive(link)
    rater.post(rater.start().values | RIGHT_ANSWERS)
    assert rater.do_all() == 2
    assert completion_code(rater) == prolific.study["completion_codes"][0]["code"]


def test_fixed_screen_outs_cost_less_and_their_slots_are_topped_up(tmp_path, prolific):
    prolific.screen_outs = True
    study = published(tmp_path, qualification=TEST, prolific={"screen_out_reward": "0.15"})

    assert {screen_out(prolific)["status"] for _ in range(10)} == {"SCREENED OUT"} and not prolific.has_place
    assert sync(study) == []

    assert prolific.has_place and campaign_status(study).paid == Decimal("2.00")
    assert_ledger_matches(study, prolific)


def test_a_returned_sitting_frees_its_tasks_and_is_not_used(tmp_path, prolific):
    study = published(tmp_path)
    submission, link = prolific.enter()
    rater = arrive(link)
    rater.do_task()
    rater.start()

    submission["status"] = "RETURNED"
    sync(study)

    assert list(Assignment.objects.order_by("pk").values_list("status", flat=True)) == ["excluded", "expired"]
    rater.hand_in()
    assert Study.objects.get().rating_count == 0 and prolific.wallet == START
    assert rater.post().form is None


def test_tasks_finished_before_a_time_out_are_paid_once(tmp_path, prolific, later):
    study = published(tmp_path)
    submission, link = prolific.enter()
    rater = arrive(link)
    rater.do_task()
    submission["status"] = "TIMED-OUT"

    later(61)
    sync(study)
    sync(study)
    rater.get()
    submission["status"] = "AWAITING REVIEW"
    sync(study)

    assert submission["bonus_payments"] == [45] and submission["status"] == "AWAITING REVIEW"
    assert Assignment.objects.get().status == "valid"
    assert_ledger_matches(study, prolific)


def test_a_stale_list_cannot_get_anyone_paid_twice(tmp_path, prolific):
    study = published(tmp_path)
    submission = do_sitting(prolific)
    sync(study)

    submission["status"] = "AWAITING REVIEW"
    sync(study)

    assert prolific.requests.count("decide") == 1
    assert_ledger_matches(study, prolific)


def test_pause_lets_people_finish_and_a_stopped_study_reopens_for_a_replacement(tmp_path, prolific, owner):
    study = published(tmp_path)
    submission, link = prolific.enter()
    rater = arrive(link)
    set_mode(study, Study.Mode.PAUSED)
    sync(study)
    assert prolific.study["status"] == "PAUSED" and rater.do_all() == 2
    prolific.complete(submission, completion_code(rater))

    set_mode(study, Study.Mode.OPEN)
    sync(study)
    assert prolific.study["status"] == "ACTIVE"
    set_mode(study, Study.Mode.CLOSED)
    sync(study)
    assert prolific.study["status"] == "COMPLETED"
    review.rule_on_rater(study, Rater.objects.get(), exclude=True, grounds=review.Grounds("A bot", owner.pk))
    set_mode(study, Study.Mode.OPEN)

    assert sync(study) == [] and prolific.has_place and submission["status"] == "APPROVED"


def test_places_are_bought_up_to_the_cap_and_no_further(tmp_path, prolific):
    study = published(tmp_path, {"cap": "4.00"})
    assert make_offer(study, "prolific").total == 240

    for _ in range(5):
        while prolific.has_place:
            do_sitting(prolific, careless)
        problems = sync(study)

    assert "spending cap is 4.00 USD" in problems[0] and START - prolific.wallet == 360


@pytest.mark.parametrize(
    ("fault", "word"), [("lose reply", None), ("lose reply", "happened"), ("lose request", "send")]
)
def test_a_bonus_without_a_reply_is_never_sent_again_on_a_guess(tmp_path, prolific, fault, word):
    study = published(tmp_path)
    submission = do_sitting(prolific)
    sync(study)
    prolific.late_bonuses = []
    prolific.fault = lambda name, changes: fault if name == "pay_bonus" else None

    for _ in range(3):
        payments.decide(study, sitting(submission), "bonus", None, reason="Thorough", typed_amount="0.75")
        sync(study)

    assert prolific.requests.count("pay_bonus") == 1 and campaign_status(study).unclear_entries == 1
    prolific.fault = lambda name, changes: None
    if word:
        payments.resolve(study, Entry.objects.get(state="unclear"), word)
        sync(study)
    submission["bonus_payments"] += prolific.late_bonuses
    sync(study)
    assert submission["bonus_payments"] == [75] and campaign_status(study).unclear_entries == 0
    assert sitting(submission).earned == 90 + 75
    assert_ledger_matches(study, prolific)


def test_settings_that_prolific_refuses_can_be_put_right(tmp_path, prolific):
    study = make_study(tmp_path, pay=PAY, qualification=TEST, prolific={"screen_out_reward": "0.15"})
    assert publish(study, "prolific") == ["Prolific: Screen-outs are not enabled for this workspace"]

    edit_study(study, lambda old: patched(old, {"prolific": None}), None)

    assert sync(study) == [] and prolific.has_place
    assert campaign_status(study).reserved == Decimal("1.20")


def bonus(study, submission, reason="Thorough", amount="0.75"):
    payments.decide(study, sitting(submission), "bonus", None, reason=reason, typed_amount=amount)
    return sync(study)


def test_a_bonus_that_was_cancelled_can_be_asked_for_again(tmp_path, prolific):
    study = published(tmp_path)
    submission = do_sitting(prolific)
    prolific.fault = lambda name, changes: "lose request" if name == "pay_bonus" else None
    bonus(study, submission)
    prolific.fault = lambda name, changes: None

    payments.resolve(study, Entry.objects.get(state="unclear"), "cancel")

    assert bonus(study, submission) == [] and submission["bonus_payments"] == [75]
    assert_ledger_matches(study, prolific)


def test_two_equal_bonuses_that_waited_for_funds_are_both_paid(tmp_path, prolific):
    study = published(tmp_path)
    submission = do_sitting(prolific)
    sync(study)
    funds, prolific.wallet = prolific.wallet, 0
    assert (
        bonus(study, submission, "One") == bonus(study, submission, "Two") == ["Prolific: Not enough funds"]
    )

    prolific.wallet = funds

    assert sync(study) == [] and submission["bonus_payments"] == [75, 75]
    assert_ledger_matches(study, prolific)


@pytest.mark.parametrize("status", ["PAUSED", "COMPLETED"])
def test_a_halt_on_prolifics_own_site_is_followed_and_not_undone(tmp_path, prolific, status):
    study = published(tmp_path)
    prolific.study["status"] = status

    for _ in range(2):
        sync(study)

    assert (prolific.study["status"], prolific.study["total_available_places"]) == (status, 2)
    assert Study.objects.get().state == "paused"
    set_mode(study, Study.Mode.OPEN)
    assert sync(study) == [] and prolific.has_place


def test_someone_who_finishes_after_losing_their_place_is_not_paid_past_the_cap(tmp_path, prolific):
    study = published(tmp_path, {"cap": "2.40"})
    late, link = prolific.enter()
    late["status"] = "TIMED-OUT"
    for _ in range(2):
        do_sitting(prolific)
    sync(study)
    rater = arrive(link)
    rater.get()

    prolific.complete(late, completion_code(rater))

    assert "is owed pay. The spending cap is 2.40 USD" in sync(study)[0]
    assert START - prolific.wallet == 240


def test_a_sitting_keeps_the_size_and_the_length_that_were_listed(tmp_path, prolific):
    controls = [NONSENSE | {"attention_check": True}]
    pay = {"tasks_per_sitting": 5, "review_hours": 1}
    study = published(tmp_path, pay, sources=4, controls=controls, task={"expected_minutes": 3})
    add_items(study, "more.csv", keep_file(write_rows(tmp_path / "more.csv", item_rows(10, first=9))), None)
    edit_study(study, lambda old: patched(old, {"task": {"expected_minutes": 2}}), None)
    submission, link = prolific.enter()
    rater = arrive(link)
    rater.do_task(careless)

    assert rater.do_all() == 1
    prolific.complete(submission, completion_code(rater))
    sync(study)
    with pytest.raises(InputError, match="give no ground"):
        payments.decide(study, sitting(submission), "reject", None, reason="One failed check.")


def test_a_missing_code_is_paid_and_declining_is_no_ground_for_rejection(tmp_path, prolific):
    study = published(tmp_path)
    (finished, link), (declined, _) = prolific.enter(), prolific.enter()
    rater = arrive(link)
    rater.do_task()
    rater.client.post(rater.address, rater.start().filled(careful))  # The page after it never loads.

    prolific.complete(finished, "NOCODE")
    prolific.complete(declined, prolific.study["completion_codes"][2]["code"])
    sync(study)

    assert (finished["status"], declined["status"]) == ("APPROVED", "AWAITING REVIEW")
    with pytest.raises(InputError, match="give no ground"):
        payments.decide(study, sitting(declined), "reject", None, reason="No work.")


def test_one_payment_that_keeps_failing_holds_up_no_other(tmp_path, prolific):
    study = published(tmp_path)
    stuck, other = do_sitting(prolific), do_sitting(prolific)
    decide = prolific.decide

    def fails_for_one(id, **body):
        return (500, {}) if id == stuck["id"] else decide(id, **body)

    prolific.decide = fails_for_one

    assert sync(study) and (stuck["status"], other["status"]) == ("AWAITING REVIEW", "APPROVED")


def test_a_timed_out_sitting_is_paid_for_each_task_whatever_other_bonus_it_had(tmp_path, prolific, later):
    study = published(tmp_path)
    submission, link = prolific.enter()
    rater = arrive(link)
    rater.do_task()
    rater.start()
    submission["status"] = "TIMED-OUT"
    sync(study)
    bonus(study, submission, amount="0.05")

    for step in (lambda: None, rater.hand_in):
        step()
        later(61)
        sync(study)

    assert submission["bonus_payments"] == [5, 45, 45]


def test_recruiting_waits_while_the_site_is_at_another_address(tmp_path, prolific, settings):
    study, first = published(tmp_path), settings.PUBLIC_URL

    settings.PUBLIC_URL = "https://another-tunnel.example.test"
    for _ in range(2):
        [problem] = sync(study)
        assert first in problem and prolific.study["status"] == "PAUSED"

    remember_address("http://127.0.0.1:8000")
    settings.PUBLIC_URL = ""  # A command in another terminal.
    assert "another-tunnel" in sync(study)[0]

    settings.PUBLIC_URL = first
    assert sync(study) == [] and prolific.study["status"] == "ACTIVE"
