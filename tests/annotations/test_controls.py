"""Bad controls, flagged tasks, repeats and degraded copies."""

import pytest

from annotations.domain import review
from annotations.domain.progress import study_status
from annotations.models import Assignment, Decision, Rater, Rating, Study
from tests.support.raters import ScriptedRater
from tests.support.studies import EVERY_TYPE, NONSENSE, careful, careless, item_rows, make_study, write_rows


def control_of(study, task_number):
    return study.items.get(number=study.tasks.get(number=task_number).panels[-1][0])


def misled_by(control):
    return lambda text: careless(text) if text == control.text else careful(text)


def test_a_control_that_careful_raters_fail_is_suspended_and_counts_against_nobody(tmp_path):
    study = make_study(tmp_path, sources=8, controls=[NONSENSE], task={"ratings": 4})
    bad = control_of(study, 1)

    for _ in range(3):
        ScriptedRater().do_all(misled_by(bad))

    study.refresh_from_db()
    assert study.suspended == [bad.number]
    assert set(Assignment.objects.values_list("status", flat=True)) == {"valid"}
    assert set(Rater.objects.values_list("passed", "failed")) == {(4, 0)}
    assert Decision.objects.get().reason.startswith("3 of its 3 raters failed it")
    shown = [text for text in ScriptedRater().start().texts if text.startswith("nonsense")]
    assert len(shown) == 1 and shown != [bad.text]


def test_a_bad_control_in_every_task_does_not_stop_everyone(tmp_path):
    write_rows(tmp_path / "unfair.csv", [{"text": "a fine sentence"}])
    unfair = {"name": "unfair", "file": "unfair.csv", "expect": "quality < 3"}
    make_study(tmp_path, sources=12, controls=[NONSENSE, unfair], task={"ratings": 3})
    raters = [ScriptedRater() for _ in range(3)]

    assert [rater.do_all() for rater in raters] == [3, 3, 6]
    assert [rater.do_all() for rater in raters] == [3, 3, 0]
    assert study_status(Study.objects.get()).state == "complete"


def test_careless_raters_cannot_suspend_a_control_or_flag_a_task(tmp_path):
    make_study(tmp_path, sources=8, controls=[NONSENSE])

    for _ in range(6):
        ScriptedRater().do_all(careless)
    ScriptedRater().do_all()

    status = study_status(Study.objects.get())
    assert (status.suspended_controls, status.flagged_tasks, status.state) == (0, 0, "complete")


def test_a_task_that_three_reliable_raters_fail_is_held_back_until_offered_again(tmp_path, owner):
    # One control serves every task, and mostly works: the fault is the last task's.
    study = make_study(tmp_path, sources=6, nonsense=1, controls=[NONSENSE], task={"ratings": 3})
    for _ in range(3):
        rater = ScriptedRater()
        for answer in (careful, careful, careless):
            rater.do_task(answer)

    task = study.tasks.get(flagged=True)
    assert (task.number, Study.objects.get().suspended) == (3, [])
    assert ScriptedRater().start().form is None
    review.offer_again(study, task, review.Grounds("It looks fine", owner.pk))
    assert ScriptedRater().do_all() == 1


def test_replacements_end_even_if_nobody_has_a_record(tmp_path):
    make_study(tmp_path, sources=2, controls=[NONSENSE])

    assert sum(ScriptedRater().do_all(careless) for _ in range(25)) == 20
    assert study_status(Study.objects.get()).flagged_tasks == 1


def test_a_reinstated_control_counts_again_and_stays(tmp_path, owner):
    study = make_study(tmp_path, sources=8, controls=[NONSENSE], task={"ratings": 4})
    bad = control_of(study, 1)
    for _ in range(3):
        ScriptedRater().do_all(misled_by(bad))

    review.rule_on_control(study, bad, suspend=False, grounds=review.Grounds("It is fair", owner.pk))

    assert Assignment.objects.filter(status="invalid").count() == 3
    assert study.valid_count == 9 and study.suspended == []


def test_a_control_without_an_expectation_never_invalidates(tmp_path):
    make_study(tmp_path, controls=[{"name": "real", "file": "nonsense.csv"}])

    ScriptedRater().do_all(careless)

    assert Study.objects.get().state == "complete"
    assert set(Rating.objects.values_list("passed", flat=True)) == {None}


def test_a_row_can_have_its_own_expected_answer(tmp_path):
    rows = [{"text": "gold high", "expect": "quality == 5"}, {"text": "gold low", "expect": ""}]
    write_rows(tmp_path / "gold.csv", rows)
    make_study(
        tmp_path, controls=[{"name": "gold", "file": "gold.csv", "per_task": 2, "expect": "quality == 1"}]
    )

    ScriptedRater().do_task(careless)

    assert dict(Rating.objects.exclude(passed=None).values_list("item__text", "passed")) == {
        "gold high": True,
        "gold low": False,
    }


@pytest.mark.parametrize(
    ("original", "damaged", "better", "passed"),
    [
        (4, 3, "higher", True),
        (4, 4, "higher", False),
        (2, 5, "higher", False),
        (1, 1, "higher", None),
        (2, 5, "lower", True),
    ],
)
def test_a_degraded_copy_must_score_below_its_original(tmp_path, original, damaged, better, passed):
    questions = [EVERY_TYPE[0] | {"better": better}]
    make_study(tmp_path, questions=questions, controls=[{"name": "damaged", "kind": "degraded"}])
    real = {row["text"] for row in item_rows(4)}
    rater = ScriptedRater()
    assert len(set(rater.start().texts) - real) == 1

    rater.hand_in(lambda text: {"quality": original if text in real else damaged})

    assert Rating.objects.get(item__role="degraded").passed is passed
    assert Assignment.objects.get().status == ("invalid" if passed is False else "valid")


@pytest.mark.parametrize(
    ("tolerance", "second", "status"), [(1, 4, "valid"), (1, 3, "invalid"), (None, 1, "valid")]
)
def test_a_repeat_is_judged_only_with_a_tolerance(tmp_path, tolerance, second, status):
    make_study(tmp_path, controls=[{"name": "again", "kind": "repeat", "tolerance": tolerance}])
    seen = set()

    def forgetful(text):
        repeated = text in seen
        seen.add(text)
        return {"quality": second if repeated else 5}

    ScriptedRater().do_task(forgetful)

    assert (len(seen), Rating.objects.count(), Assignment.objects.get().status) == (4, 5, status)


@pytest.mark.parametrize(("picks_damaged", "status"), [(False, "valid"), (True, "invalid")])
def test_in_a_comparison_the_degraded_copy_must_lose_to_its_original(tmp_path, picks_damaged, status):
    controls = [{"name": "damaged", "kind": "degraded"}, {"name": "again", "kind": "repeat", "tolerance": 0}]
    rows = item_rows(4, "abc")
    make_study(tmp_path, rows=rows, questions=[EVERY_TYPE[6]], controls=controls)
    real = {row["text"] for row in rows}
    rater = ScriptedRater()
    texts = rater.start().texts

    def merit(text):
        return ((text in real) != picks_damaged, text)

    pairs = {
        f"{n + 1}-preference": "A" if merit(texts[n]) > merit(texts[n + 1]) else "B" for n in range(0, 12, 2)
    }
    rater.post(rater.page.values | pairs)

    assert Assignment.objects.get().status == status
    assert list(Rating.objects.filter(item__role="repeat").values_list("passed", flat=True)) == [True, True]


def test_a_suspended_pair_is_replaced_by_another(tmp_path, owner):
    rows = [
        {"text": f"gold {n} {kind}", "source": n, "expect": "preference == 1" * (kind == "good")}
        for n in (1, 2)
        for kind in ("good", "bad")
    ]
    write_rows(tmp_path / "gold.csv", rows)
    study = make_study(tmp_path, questions=[EVERY_TYPE[6]], controls=[{"name": "gold", "file": "gold.csv"}])
    first = control_of(study, 1)

    review.rule_on_control(study, first, suspend=True, grounds=review.Grounds("Unfair", owner.pk))

    shown = {text[:6] for text in ScriptedRater().start().texts if text.startswith("gold")}
    assert shown == {"gold 1", "gold 2"} - {first.text[:6]}
