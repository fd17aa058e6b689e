"""Evidence about simulated raters, and what filtering left out."""

import numpy as np
import pandas as pd
import pytest

from analysis import analyze, ratings_from_table
from analysis.losses import count_losses
from analysis.ratings import Kind
from benchmarks.rater_flags import CARELESS, kind_of, study
from tests.analysis.generated import analysis_of, as_kind, close, crowd

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def table():
    return crowd(1, sources=60, per_item=4, effects=(1, 0, -1), taste=0).assign(seconds=12.0)


def with_r00(table, column, values):
    table.loc[table["rater"] == "r00", column] = np.resize(values, (table["rater"] == "r00").sum())
    return table


def flags(table, kind=Kind.NUMBER):
    return {rater.rater: rater.flags for rater in analysis_of(table, kind).raters if rater.flags}


@pytest.mark.parametrize("kind", Kind)
def test_careful_raters_are_not_doubted(table, kind):
    assert flags(as_kind(table, kind), kind) == {}


@pytest.mark.parametrize(
    ("column", "values", "flag"),
    [
        ("score", [3], "straight-lining"),
        ("score", [1], "lowest-score"),
        ("score", [1, 5, 2, 4, 3, 3, 5], "disagreement"),
        ("seconds", [1.5], "speed"),
        ("control_passed", [0, 0, 1], "controls"),
    ],
)
def test_each_kind_of_carelessness_gets_its_flag(table, column, values, flag):
    assert flags(with_r00(table, column, values)) == {"r00": (flag,)}


def test_one_task_of_lowest_scores_is_flagged_though_it_passed_controls_and_was_filtered(table):
    task = table.drop_duplicates("item").head(8).assign(rater="low", score=1.0, left_out="filtered")
    control = task.head(1).assign(item="c", control="other", control_passed=1.0, left_out="control")

    doubted = analysis_of(pd.concat([table, task, control], ignore_index=True)).raters[0]

    assert (doubted.rater, doubted.flags, doubted.control_pass_rate) == ("low", ("lowest-score",), 1)
    assert "lowest score to 8 of 8 items" in doubted.reasons[0]


def test_giving_what_nearly_everyone_gives_is_not_straight_lining(table):
    table["score"] = np.where(table["score"] > 1, 3.0, 1.0)

    assert flags(with_r00(table, "score", [3])) == {}


def flags_over_two_questions(table, second):
    ratings = ratings_from_table(table.rename(columns={"score": "first"}).assign(second=second))
    return {rater.rater: rater.flags for rater in analyze(ratings).raters if rater.flags}


def test_a_lenient_rater_who_follows_the_others_elsewhere_is_not_straight_lining(table):
    half_at_the_top = (table["score"] + 2).clip(upper=5)
    own = table["rater"] == "r00"

    assert flags_over_two_questions(table, half_at_the_top.mask(own, 5)) == {}
    assert flags_over_two_questions(table, half_at_the_top.mask(own, 4)) == {"r00": ("straight-lining",)}
    everywhere = table.assign(score=half_at_the_top.mask(own, 5))
    assert flags_over_two_questions(everywhere, everywhere["score"]) == {"r00": ("straight-lining",)}


def test_a_rater_who_turns_one_of_two_scales_around_is_flagged(table):
    turned = table["score"].mask(table["rater"] == "r00", 6 - table["score"])

    assert flags_over_two_questions(table, turned) == {"r00": ("disagreement",)}


def test_more_questions_do_not_make_careful_raters_doubtful():
    table = study(np.random.default_rng(1), questions=5, top=5, centre=1.05)

    raters = analyze(ratings_from_table(table)).raters

    flagged = pd.Series([bool(rater.flags) for rater in raters])
    share = flagged.groupby(kind_of(np.array([int(rater.rater) for rater in raters]))).mean()
    assert share[CARELESS.index("Always the same")] == share[CARELESS.index("Always the lowest")] == 1
    assert share[len(CARELESS)] <= 0.05


def test_controls_that_careful_raters_also_fail_need_more_failures():
    table = crowd(1, raters=6, per_item=6, sources=4).sort_values("rater")
    table["control_passed"] = np.resize([1, 1, 0], len(table))

    assert flags(with_r00(table, "control_passed", [1, 0])) == {}
    assert flags(with_r00(table, "control_passed", [0])) == {"r00": ("controls",)}


def test_repeats_measure_consistency(table):
    again = table.assign(control="again", control_kind="repeat", left_out="control")
    with_r00(again, "score", 6 - table.loc[table["rater"] == "r00", "score"])

    raters = analysis_of(pd.concat([table, again], ignore_index=True)).raters

    assert (raters[0].rater, "repeats" in raters[0].flags) == ("r00", True)
    assert raters[1].questions["q"].repeat_consistency == 1
    assert raters[1].questions["q"].repeats == raters[1].ratings == (table["rater"] == "r01").sum()


def test_a_repeated_comparison_is_known_by_its_items():
    first = as_kind(crowd(1, raters=3), Kind.RANK)
    again = first.assign(
        set=first["set"] + " again", control="again", control_kind="repeat", left_out="control"
    )

    answers = analysis_of(pd.concat([first, again], ignore_index=True), Kind.RANK).raters[0].questions["q"]

    assert (answers.repeats, answers.repeat_consistency) == (36, 1)


def test_agreement_is_the_correlation_with_the_others_mean_z(table):
    z = table.groupby("rater")["score"].transform(lambda scores: (scores - scores.mean()) / scores.std())
    own = table["rater"] == "r00"
    others = z[~own].groupby(table["item"]).mean()

    expected = table[own].set_index("item")["score"].corr(others)

    assert analysis_of(table).raters[0].questions["q"].agreement == close(expected)


def test_doubtful_raters_stay_in_and_the_ranking_is_shown_without_them():
    table = crowd(2, raters=4, per_item=4, sources=40, effects=(0.3, 0), taste=0).assign(seconds=10.0)
    with_r00(table, "seconds", [1])
    with_r00(table, "score", [1, 5])

    analysis = analysis_of(table)

    without = analysis.without_doubtful["q"]
    assert analysis.doubtful == ("r00",)
    assert analysis.questions["q"].raters == 4
    assert [s.system for s in analysis.questions["q"].systems] == ["B", "A"]
    assert [s.system for s in without.systems] == ["A", "B"]
    assert (without.raters, without.ratings, without.order_changed) == (1, 80, True)
    assert without.changed_pairs == (("B", "A"),)
    trusted = table[table["rater"] != "r00"].groupby("item")["score"].mean()
    assert analysis.items["q_mean_without_doubtful"].to_dict() == close(trusted.to_dict())


def test_losses_are_counted_per_system_and_reason():
    reasons = (
        [None] * 40 + ["filtered"] * 50 + ["abstained"] * 10 + [None] * 90 + ["invalid"] * 10 + ["control"]
    )
    systems = ["garbled"] * 100 + ["fluent"] * 100 + ["check"]

    losses = count_losses(pd.Series(reasons), pd.Series(systems))

    assert (losses.kept, losses.left_out) == (
        130,
        {"abstained": 10, "control": 1, "filtered": 50, "invalid": 10},
    )
    assert [(s.system, s.kept, s.share) for s in losses.systems] == [("fluent", 90, 0), ("garbled", 40, 0.6)]
    assert losses.unequal
    assert "60% of the answers about garbled" in losses.note


def test_a_gap_in_losses_that_chance_explains_is_not_unequal():
    assert not count_losses(pd.Series([None] * 19 + ["filtered"]), pd.Series(["A"] * 10 + ["B"] * 10)).unequal
