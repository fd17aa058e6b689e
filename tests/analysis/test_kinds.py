"""Comparative questions, labels and error spans."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.errors import InputError
from analysis.inference.bradley_terry import bradley_terry
from analysis.ratings import Kind
from analysis.results import PartialCounts, TotalCounts
from tests.analysis.generated import as_kind, close, crowd, result_of

pytestmark = pytest.mark.filterwarnings("error")

COMPARATIVE = [Kind.PREFERENCE, Kind.RANK, Kind.BEST_WORST]


def contests(*judgments, raters=1):
    """Each judgment maps systems to their answers, in a set and a source of its own."""
    rows = [
        (f"r{number % raters}", f"{system}{number}", system, number, number, float(answer))
        for number, judgment in enumerate(judgments)
        for system, answer in judgment.items()
    ]
    return pd.DataFrame(rows, columns=["rater", "item", "system", "source", "set", "score"])


def test_bradley_terry_recovers_the_log_odds():
    random, truth = np.random.default_rng(1), {"A": 1.0, "B": 0.0, "C": -1.0}
    # Gumbel noise makes the odds of a win exactly exp(difference).
    duels = [
        {s: random.gumbel(truth[s]) for s in random.choice(list(truth), 2, replace=False)}
        for _ in range(4000)
    ]

    assert bradley_terry(contests(*duels)).score == close([1, 0, -1], 0.08)


def test_two_systems_get_the_binomial_log_odds_and_their_error():
    found = bradley_terry(contests(*[{"A": 1, "B": 0}] * 600, *[{"A": 0, "B": 1}] * 400))

    assert found.difference[0, 1] == close(np.log(600 / 400), 0.001)
    assert found.error[0, 1] == close(np.sqrt(1 / 600 + 1 / 400), 0.001)


def test_a_tie_is_half_a_win():
    result = result_of(contests(*[{"A": 2, "B": 1}] * 200, *[{"A": 1, "B": 1}] * 200), Kind.PREFERENCE)

    assert [s.mean for s in result.systems] == close([0.75, 0.25])
    assert result.comparisons[0].difference == close(np.log(3), 0.01)
    assert result.comparisons[0].total == TotalCounts(better=200, tie=200)
    assert result.comparisons[0].partial == PartialCounts(better=200, tie=200)


@pytest.mark.parametrize(
    ("kind", "win", "loss"), [(Kind.PREFERENCE, 1, 0), (Kind.RANK, 1, 2), (Kind.BEST_WORST, 1, -1)]
)
def test_a_system_that_always_wins_is_finite_and_needs_enough_wins(kind, win, loss):
    few, many = (result_of(contests(*[{"A": loss, "B": win}] * n, raters=6), kind) for n in (3, 30))

    assert not few.comparisons[0].significant
    assert (many.comparisons[0].a, many.comparisons[0].significant) == ("B", True)
    assert 0 < many.comparisons[0].interval[0] < many.comparisons[0].interval[1] < 10


def test_best_worst_scores_are_counts():
    table = contests({"A": 1, "B": 0, "C": -1}, {"A": 1, "B": -1, "C": 0}, {"A": 0, "B": 1, "C": -1})

    result = result_of(table, Kind.BEST_WORST)

    assert {s.system: s.score for s in result.systems} == close({"A": 2 / 3, "B": 0, "C": -2 / 3})


@pytest.mark.parametrize("kind", COMPARATIVE)
def test_comparative_questions_rank_the_systems(kind):
    table = as_kind(crowd(2, raters=10, per_item=10, sources=30, effects=(0, 1.2, -1.2), taste=0.1), kind)

    result = result_of(table, kind)

    assert [(s.system, s.rank) for s in result.systems] == [("B", (1, 1)), ("A", (2, 2)), ("C", (3, 3))]
    assert result.agreement.interval[0] > 0.1
    assert result_of(table, kind, lower_is_better=True).order == "C ≻ A ≻ B"


def test_preference_intervals_widen_for_raters_with_tastes():
    loyal = [{"A": rater % 10 < 6, "B": 0.5} for rater in range(1000)]

    assert stats.binomtest(600, 1000).pvalue < 1e-9
    assert not result_of(contests(*loyal, raters=10), Kind.PREFERENCE).comparisons[0].significant


def test_preference_intervals_widen_when_many_raters_judge_the_same_sets():
    sets = contests(*[{"A": 1, "B": 0}] * 6, *[{"A": 0, "B": 1}] * 4)
    table = pd.concat([sets.assign(rater=rater) for rater in range(100)], ignore_index=True)

    assert not result_of(table, Kind.PREFERENCE).comparisons[0].significant


def test_systems_that_never_met_are_not_compared():
    result = result_of(contests(*[{"A": 1, "B": 0}, {"C": 1, "D": 0}] * 5), Kind.PREFERENCE)

    assert result.components == (("A", "B"), ("C", "D"))


def test_a_comparative_question_needs_sets():
    with pytest.raises(InputError, match="needs a `set`"):
        result_of(crowd(1).drop(columns="source"), Kind.RANK)


def answers(**by_system):
    rows = [
        ("r", f"{system}{number}", system, answer if isinstance(answer, str) else json.dumps(answer))
        for system, given in by_system.items()
        for number, answer in enumerate(given)
    ]
    return pd.DataFrame(rows, columns=["rater", "item", "system", "score"])


def test_labels_get_shares_per_system_with_wilson_intervals():
    result = result_of(answers(A=["yes"] * 150 + ["no"] * 50, B=["yes"] * 200), Kind.LABEL)

    yes = result.options[0]
    assert (yes.option, yes.overall.value) == ("yes", close(350 / 400))
    assert [share.value for share in yes.systems] == close([0.75, 1])
    for share, chosen in zip(yes.systems, (150, 200), strict=True):
        assert share.interval == close(
            tuple(stats.binomtest(chosen, 200).proportion_ci(method="wilson")), 0.002
        )
    assert (result.bins, result.systems[0].counts, result.comparisons) == (("no", "yes"), (50, 150), ())


def test_a_difference_in_shares_is_tested_like_two_proportions_when_answers_are_independent():
    table = answers(A=["yes"] * 120 + ["no"] * 80, B=["yes"] * 150 + ["no"] * 50)

    yes, no = result_of(table.assign(source=table["item"]), Kind.LABEL).options

    (pair,) = yes.differences
    assert (pair.a, pair.b, pair.difference, pair.significant) == ("B", "A", close(0.15), True)
    assert pair.p == pytest.approx(stats.chi2_contingency([[120, 80], [150, 50]], False).pvalue, rel=0.25)
    assert (pair.p_adjusted, no.differences) == (pair.p, ())


def test_a_raters_liking_for_a_label_is_not_a_difference_between_systems():
    fond = answers(A=["yes"] * 90, B=["yes"] * 10).assign(rater="fond")
    averse = answers(A=["no"] * 10, B=["no"] * 90).assign(rater="averse")

    option = result_of(pd.concat([fond, averse], ignore_index=True), Kind.LABEL).options[0]

    assert abs(option.systems[0].value - option.systems[1].value) > 0.8
    assert (option.differences[0].difference, option.differences[0].significant) == (close(0), False)


def test_shares_are_corrected_for_options_and_not_compared_without_a_common_rater():
    table = answers(A=["x"] * 30 + ["y", "z"] * 10, B=["x"] * 20 + ["y", "z"] * 15)

    (linked,) = result_of(table, Kind.LABEL).options[0].differences
    (apart,) = result_of(table.assign(rater=table["system"]), Kind.LABEL).options[0].differences

    assert linked.p_adjusted == close(3 * linked.p)
    assert (apart.difference, apart.p, apart.significant) == (None, None, False)


def test_multiple_choices_agree_in_any_order_and_per_option():
    one = answers(A=[["a", "b"], ["a"], [], ["c"]])
    other = answers(A=[["b", "a"], ["a"], [], []]).assign(rater="other")

    result = result_of(pd.concat([one, other], ignore_index=True), Kind.LABELS)

    assert {o.option: o.overall.value for o in result.options} == close({"a": 0.5, "b": 0.25, "c": 0.125})
    assert {o.option: o.alpha for o in result.options} == close({"a": 1, "b": 1, "c": 0})
    # By hand: 2 of 8 values disagree in their item, against 46 of the 56 ordered pairs of values.
    assert result.alpha.nominal == close(1 - (2 / 8) / (46 / 56))


def span(category, start=0):
    return {"start": start, "end": start + 3, "category": category, "text": "abc"}


def test_spans_rank_by_fewest_errors_and_count_each_category():
    sloppy = [[span("grammar"), span("meaning", 5)], [span("grammar")]] * 10

    result = result_of(answers(sloppy=sloppy, clean=[[], [], [], [span("meaning")]] * 5), Kind.SPANS)

    assert [(s.system, s.mean) for s in result.systems] == [("clean", 0.25), ("sloppy", 1.5)]
    assert (result.comparisons[0].difference, result.comparisons[0].significant) == (close(1.25), True)
    per_item = {o.option: [share.value for share in o.systems] for o in result.options}
    assert per_item == {"grammar": close([0, 1]), "meaning": close([0.25, 0.5])}


def test_raters_who_mark_the_same_spans_agree_perfectly():
    one = answers(A=[[span("x")], [], [span("x"), span("y", 9)]])

    result = result_of(pd.concat([one, one.assign(rater="other")], ignore_index=True), Kind.SPANS)

    assert (result.agreement.span_f1, result.alpha.interval) == (1, 1)


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        (Kind.LABELS, "a, b", "JSON list of strings"),
        (Kind.SPANS, "[1]", "JSON list of spans"),
        (Kind.SPANS, '[{"start": 5, "end": 2}]', "has 5 and 2"),
    ],
)
def test_a_malformed_answer_names_the_question_and_row(kind, answer, message):
    with pytest.raises(InputError, match=f"Question 'q', row 2: .*{message}"):
        result_of(answers(A=["[]", answer]), kind)


def test_the_interval_of_a_mean_is_the_t_interval_for_independent_items():
    table = crowd(3, raters=1, per_item=1, effects=(0,), sources=20, values=None)

    expected = stats.ttest_1samp(table["score"], 0).confidence_interval()

    assert result_of(table).mean_interval == close(tuple(expected))
