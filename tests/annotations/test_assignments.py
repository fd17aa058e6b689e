"""The rules of claiming and handing in, through the rater pages."""

from collections import Counter

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations.domain import review
from annotations.domain.assignments import release_lapsed_leases
from annotations.domain.progress import study_status
from annotations.domain.studies import set_mode
from annotations.models import Assignment, Rater, Rating, Study
from tests.support.raters import ScriptedRater
from tests.support.studies import NONSENSE, careful, careless, make_study


def statuses():
    return list(Assignment.objects.order_by("pk").values_list("status", flat=True))


def state():
    return study_status(Study.objects.get()).state


def test_looking_claims_nothing(tmp_path):
    make_study(tmp_path)
    rater = ScriptedRater()

    assert (rater.get().form, rater.get().form) == ("start", "start")
    assert (Rater.objects.count(), Assignment.objects.count()) == (0, 0)


def test_a_refresh_or_a_second_start_shows_the_same_task(tmp_path):
    make_study(tmp_path)
    rater = ScriptedRater()
    first = rater.start()

    assert first.source == rater.get().source == rater.post().source
    assert statuses() == ["held"]


def test_each_rater_gets_their_own_order(tmp_path):
    make_study(tmp_path, controls=[NONSENSE], task={"items": 8, "ratings": 20})
    pages = [ScriptedRater().start().texts for _ in range(20)]

    assert len({frozenset(texts) for texts in pages}) == 1
    assert len({tuple(texts) for texts in pages}) == 20
    assert len({[text.startswith("nonsense") for text in texts].index(True) for texts in pages}) > 4


def test_answers_are_stored_with_the_items_that_were_shown(tmp_path):
    make_study(tmp_path, controls=[NONSENSE])

    ScriptedRater().do_all()

    assert Rating.objects.count() == 10
    assert all(rating.answers == careful(rating.item.text) for rating in Rating.objects.all())
    assert state() == "complete"


def test_a_double_submit_counts_once_and_the_first_stands(tmp_path):
    make_study(tmp_path)
    rater = ScriptedRater()
    page = rater.start()
    rater.post(page.filled(careful))
    rater.start()

    rater.post(page.filled(lambda text: {"quality": 2}))

    assert statuses() == ["valid", "held"]
    assert sorted(rating.answers["quality"] for rating in Rating.objects.all()) == [3, 3, 5, 5]
    assert Study.objects.get().rating_count == 4


@pytest.mark.parametrize("wrong", ["", "6", "2.5", "five", ["1", "2"]])
def test_a_bad_answer_comes_back_with_the_others_filled_in(tmp_path, wrong):
    make_study(tmp_path)
    rater = ScriptedRater()
    sent = rater.start().filled(lambda text: {"quality": "4"})

    page = rater.post(sent | {"2-quality": wrong})

    assert (page.form, len(page.errors), Rating.objects.count()) == ("task", 1, 0)
    assert [page.values[f"{position}-quality"] for position in (1, 3, 4)] == ["4", "4", "4"]
    assert "Thank you" in rater.post(page.values | {"2-quality": "4"})


def test_a_rater_never_gets_a_task_twice(tmp_path):
    make_study(tmp_path, task={"ratings": 2})
    rater = ScriptedRater()

    assert rater.do_all() == 2
    assert rater.page.form is None and "no need to come back" in rater.page
    assert state() == "open"


def test_a_newcomer_is_told_to_come_back_while_others_hold_the_last_tasks(tmp_path, later):
    make_study(tmp_path, sources=2)
    texts = ScriptedRater().start().texts
    newcomer = ScriptedRater()

    assert newcomer.get().form is None and "come back later" in newcomer.page
    later(31)
    assert sorted(newcomer.start().texts) == sorted(texts)
    assert statuses() == ["expired", "held"]


def test_late_work_counts_if_its_place_is_free(tmp_path, later):
    make_study(tmp_path, sources=2)
    rater = ScriptedRater()
    page = rater.start()
    later(31)
    release_lapsed_leases()

    assert statuses() == ["expired"] and rater.get().source == page.source
    rater.hand_in()
    assert (statuses(), state()) == (["valid"], "complete")


@pytest.mark.parametrize(
    ("finishes", "expected"), [(True, ["surplus", "valid"]), (False, ["valid", "expired"])]
)
def test_late_work_waits_behind_whoever_took_its_place(tmp_path, later, finishes, expected):
    make_study(tmp_path, sources=2)
    slow, other = ScriptedRater(), ScriptedRater()
    slow.start()
    later(31)
    other.start()

    assert "Your answers are saved" in slow.hand_in()
    assert statuses() == ["surplus", "held"]
    if finishes:
        other.hand_in()
    later(31)
    release_lapsed_leases()
    assert (statuses(), state(), Study.objects.get().rating_count) == (expected, "complete", 4)


@pytest.mark.parametrize(("mode", "notice"), [("paused", "paused"), ("closed", "no need to come back")])
def test_a_task_in_hand_is_taken_after_a_pause_or_the_end(tmp_path, mode, notice):
    study = make_study(tmp_path)
    rater = ScriptedRater()
    rater.start()
    set_mode(study, Study.Mode(mode))

    page = rater.hand_in()

    assert statuses() == ["valid"] and page.form is None and notice in page
    assert rater.post().form is None


def test_work_is_kept_when_the_cookie_is_lost(tmp_path):
    make_study(tmp_path)
    rater = ScriptedRater()
    rater.start()
    rater.client.cookies.clear()

    rater.hand_in()

    assert statuses() == ["valid"]


def test_without_cookies_a_rater_is_told_and_holds_nothing(tmp_path):
    make_study(tmp_path)

    assert "needs a cookie" in ScriptedRater().post()
    assert Rater.objects.count() == 0


def test_a_failed_control_frees_the_place_and_the_rater_cannot_tell(tmp_path):
    make_study(tmp_path, controls=[NONSENSE])
    bad, good = ScriptedRater(), ScriptedRater()

    assert bad.do_task(careless).source == good.do_task(careful).source
    assert statuses() == ["invalid", "valid"]
    assert len({assignment.task_id for assignment in Assignment.objects.all()}) == 1
    assert Rating.objects.count() == 10


@pytest.mark.parametrize(("good_first", "failures_allowed"), [(0, 3), (5, 3), (6, 4), (8, 5)])
def test_a_rater_stops_at_three_failures_that_are_over_a_third(tmp_path, good_first, failures_allowed):
    make_study(tmp_path, sources=40, nonsense=20, controls=[NONSENSE])
    rater = ScriptedRater()
    for _ in range(good_first):
        rater.do_task(careful)

    assert rater.do_all(careless) == failures_allowed


ACTIONS = st.tuples(
    st.integers(0, 4), st.sampled_from(["start", "good", "good", "bad", "wait", "exclude", "restore"])
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ACTIONS, min_size=10, max_size=40))
def test_whatever_happens_each_task_ends_with_exactly_its_count(tmp_path, later, owner, actions):
    with transaction.atomic():
        study = make_study(tmp_path, sources=6, controls=[NONSENSE], task={"ratings": 2})
        raters = [ScriptedRater() for _ in range(5)]
        handed_in = 0
        for who, action in actions:
            rater = raters[who]
            submitted = Assignment.objects.filter(submitted_at__isnull=False)[who : who + 1]
            if action == "wait":
                later(31)
            elif action in ("exclude", "restore"):
                for each in submitted:
                    review.rule_on_assignment(
                        study, each, exclude=action == "exclude", grounds=review.Grounds("test", owner.pk)
                    )
            elif action == "start" or rater.page is None or rater.page.form != "task":
                rater.start()
            else:
                rater.hand_in(careful if action == "good" else careless)
                handed_in += 1
            for task in study.tasks.all():
                assert task.assignments.filter(status__in=["valid", "held"]).count() <= 2
        later(31)
        for task in study.tasks.filter(flagged=True):
            review.offer_again(study, task, review.Grounds("test", owner.pk))
        ScriptedRater().do_all()
        ScriptedRater().do_all()

        study.refresh_from_db()
        valid = Assignment.objects.filter(status="valid")
        assert Counter(valid.values_list("task__number", flat=True)) == {1: 2, 2: 2, 3: 2}
        assert (study.state, study.valid_count, study.rating_count) == ("complete", 6, 24)
        assert Rating.objects.count() == 5 * study.submitted_count >= 5 * handed_in
        transaction.set_rollback(True)


def test_a_slow_rater_who_reloads_keeps_their_task_for_one_more_lease(tmp_path, later):
    make_study(tmp_path)
    slow = ScriptedRater()
    page = slow.start()
    later(31)
    assert sorted(ScriptedRater().start().texts) == sorted(page.texts)

    assert slow.get().source == page.source
    later(29.5)
    assert slow.get().form == "start"
