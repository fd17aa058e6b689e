"""Studies with `stop_early` and `checking`, through the rater pages and the worker's jobs."""

from collections import Counter
from random import Random

import pytest

import analysis
from analysis.errors import InputError
from annotations.definition.checks import patched
from annotations.domain import review
from annotations.domain.editing import edit_study
from annotations.domain.export import export_ratings, ratings_frame
from annotations.domain.progress import study_status
from annotations.domain.results import refresh_results
from annotations.models import Assignment, Rater, Rating, Study
from tests.support.raters import ScriptedRater
from tests.support.stopping import by_quality, early_study, run_worker
from tests.support.studies import NONSENSE, careless, make_study


def rate_until_stopped(answer, raters=8):
    crowd = [ScriptedRater() for _ in range(raters)]
    while Study.objects.get().state == "open":
        working = [rater for rater in crowd if rater.start().form == "task"]
        for rater in working:
            rater.hand_in(answer)
        assert run_worker() or working
    return Study.objects.get()


def ratings_by_system():
    valid = Rating.objects.filter(assignment__status="valid", item__control="")
    return Counter(valid.values_list("item__system", flat=True))


def test_it_spends_on_what_is_open_and_stops_when_all_is_decided(tmp_path, site):
    qualities = {"poor": 1.5, "good": 3.2, "best": 3.6}
    study = early_study(tmp_path, qualities, controls=[NONSENSE, {"name": "again", "kind": "repeat"}])
    assert 90 <= sum(task.wanted * task.real_items for task in study.tasks.all()) <= 120

    study = rate_until_stopped(by_quality(qualities))

    ratings, stopping = ratings_by_system(), study_status(study).stopping
    assert 1.5 * ratings["poor"] < ratings["good"] < 600
    assert (stopping.different, stopping.undecided, stopping.open_systems) == (3, 0, [])
    assert stopping.assignments_saved == 3 * 600 * 3 // 8 - study.valid_count
    assert ScriptedRater().start().form is None
    export_ratings(study, tmp_path / "ratings.csv", everything=False)
    stored, exported = (
        analysis.analyze(each).questions["quality"]
        for each in (
            analysis.ratings_from_table(ratings_frame(study)),
            analysis.read_ratings(tmp_path / "ratings.csv"),
        )
    )
    assert stored.comparisons == exported.comparisons
    assert (stored.order, stored.method.negligible) == ("best ≻ good ≻ poor", 0.1)
    assert stored.alpha.interval > 0.2
    assert b"Every comparison is decided" in site.get("/studies/study/").content


def test_no_rater_waits_for_a_round_to_end_but_a_dead_worker_wastes_little(tmp_path):
    qualities = {"a": 3, "b": 3}
    early_study(tmp_path, qualities)

    assert all(ScriptedRater().start().form == "task" for _ in range(25))
    rater = ScriptedRater()
    done = rater.do_all(by_quality(qualities))

    assert done == -(-2 * 90 // 8) and "come back later" in rater.page
    run_worker()
    assert rater.start().form == "task"


def test_when_items_run_out_tasks_are_rated_again_by_others_up_to_the_maximum(tmp_path):
    qualities = {"a": 3, "b": 3}
    early_study(tmp_path, qualities, sources=40)

    study = rate_until_stopped(by_quality(qualities))

    raters = Counter(Rating.objects.values_list("item", "assignment__rater"))
    assert ratings_by_system() == {"a": 120, "b": 120} and set(raters.values()) == {1}
    assert study_status(study).stopping.undecided == 1


def test_a_comparison_that_the_limit_is_unlikely_to_decide_is_given_up_on_request(tmp_path):
    qualities = {"a": 3, "b": 3}
    early_study(tmp_path, qualities, stop_early={"ratings_per_system": 400, "give_up": True})

    study = rate_until_stopped(by_quality(qualities))

    assert max(ratings_by_system().values()) < 300
    assert (study.state, study_status(study).stopping.undecided) == ("complete", 1)


def test_two_raters_reach_the_limit_though_they_cannot_give_third_ratings(tmp_path):
    qualities = {"a": 2.5, "b": 3.5}
    early_study(tmp_path, qualities, stop_early={"ratings_per_system": 60})

    study = rate_until_stopped(by_quality(qualities), raters=2)

    assert min(ratings_by_system().values()) >= 60 and study_status(study).stopping.different == 1


def test_excluding_raters_after_the_end_takes_the_decision_again(tmp_path):
    qualities = {"a": 2.5, "b": 3.5}
    early_study(tmp_path, qualities)
    study = rate_until_stopped(by_quality(qualities))
    run_worker()
    assert Study.objects.get().state == "complete"

    for rater in Rater.objects.order_by("number")[1:]:
        review.rule_on_rater(study, rater, exclude=True, grounds=review.Grounds("a test", None))
    run_worker()

    assert Study.objects.get().state == "open"
    assert study_status(rate_until_stopped(by_quality(qualities, seed=1))).stopping.different == 1


def test_the_rule_cannot_be_changed_once_it_runs(tmp_path):
    study = early_study(tmp_path, {"a": 3, "b": 3})

    for change in ({"stop_early": {"negligible": 0.5}}, {"stop_early": None}, {"task": {"ratings": 5}}):
        with pytest.raises(InputError, match="Copy the study"):
            edit_study(study, lambda old, change=change: patched(old, change), None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rows": [{"text": "one"}, {"text": "two"}]}, "system column"),
        ({"questions": [{"name": "q", "prompt": "?", "type": "text"}]}, "needs a scale"),
        ({"questions": [{"name": "q", "prompt": "?", "type": "pairwise"}]}, "side by side"),
        ({"stop_early": {"questions": ["fluency"]}}, "fluency is not a scale"),
    ],
)
def test_a_study_that_cannot_stop_early_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        make_study(tmp_path, **{"stop_early": {}, **changes})
    assert not Study.objects.exists()


def test_a_rater_with_a_good_record_gets_one_control_that_still_counts(tmp_path):
    controls = [NONSENSE, {"name": "again", "kind": "repeat"}]
    make_study(tmp_path, sources=40, controls=controls, task={"items": 8}, checking={"trust_after": 2})
    rater, sizes = ScriptedRater(), []

    for answer in (by_quality(None), by_quality(None), careless, by_quality(None)):
        sizes.append(len(rater.start().texts))
        rater.hand_in(answer)

    assert sizes == [10, 10, 9, 10]
    assert list(Assignment.objects.order_by("pk").values_list("status", flat=True)) == ["valid"] * 2 + [
        "invalid",
        "valid",
    ]


@pytest.mark.parametrize(("checking", "tasks"), [({}, 3), ({"stop_guessers": True}, 2)])
def test_a_guesser_is_stopped_a_task_sooner_on_request(tmp_path, checking, tasks):
    make_study(tmp_path, sources=40, controls=[NONSENSE], checking=checking)

    assert ScriptedRater().do_all(careless) == tasks


def test_a_rater_who_gives_everything_the_lowest_score_is_stopped_on_request(tmp_path):
    study = make_study(tmp_path, sources=60, controls=[NONSENSE], checking={"stop_guessers": True})
    random, lazy, others = Random(0), ScriptedRater(), [ScriptedRater(), ScriptedRater()]
    for _ in range(3):
        lazy.do_task(lambda text: {"quality": 1})
        for rater in others:
            rater.do_task(
                lambda text: {"quality": 1 if text.startswith("nonsense") else random.randint(2, 5)}
            )

    refresh_results(study)

    assert (lazy.start().form, others[0].start().form) == (None, "task")


def test_the_designer_plans_and_turns_stopping_on_and_off(tmp_path, site):
    qualities = {"a": 2.5, "b": 3, "c": 3.5}
    early_study(tmp_path, qualities)
    refresh_results(rate_until_stopped(by_quality(qualities)))
    site.post("/studies/study/copy/")
    draft = Study.objects.get(mode="draft")
    address = f"/studies/{draft.slug}/design/stopping/"

    def save(**fields):
        version = site.get(address).content.decode().split('name="version" value="')[1][:16]
        assert site.post(address, {"version": version, **fields}).status_code == 302
        return Study.objects.get(pk=draft.pk).definition.stop_early

    assert save(action="remove") is None
    assert save(negligible="0.2", ratings_per_system="300").ratings_per_system == 300
    typical, piloted = (
        site.get(f"/studies/{draft.slug}/plan/?pilot={pilot}").content.decode() for pilot in ("", "study")
    )
    assert "among 3 systems" in typical and "among 3 systems" in piloted
    assert typical.split("you need")[1][:12] != piloted.split("you need")[1][:12]
    assert b"Power must be from" in site.get(f"/studies/{draft.slug}/plan/?power=80").content
