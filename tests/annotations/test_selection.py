"""Choosing items by score. Each text ends in its own score, so no model is needed."""

from collections import Counter

import pandas as pd
import pytest

from analysis.acceptability import MEASURES
from analysis.errors import InputError
from annotations.definition.checks import parse_definition
from annotations.definition.scoring import NUMBERS
from annotations.design.tasks import design_study
from tests.support.studies import QUALITY

PAIRWISE = {"name": "better", "type": "pairwise", "prompt": "Which?"}


def definition_with(scoring, **rest):
    base = {"title": "T", "slug": "t", "items": {"file": "items.csv"}, "questions": [QUALITY]}
    return parse_definition(base | {"scoring": {"model": "org/lm"} | scoring} | rest)


def read_scores(items):
    for item in items:
        score = item.text.split()[-1]
        item.scores |= {"problem@lm": "too long"} if score == "none" else {"slor@lm": float(score)}


def design(by_system, scoring, sources=None, **rest):
    rows = [
        {"text": f"text {score}", "system": system, "source": f"s{sources[place] if sources else place}"}
        for system, scores in by_system.items()
        for place, score in enumerate(scores)
    ]
    table = pd.DataFrame(rows).drop(columns=["system"] if "" in by_system else [])
    return design_study(definition_with(scoring, **rest), lambda _: table, read_scores)


def kept(result):
    return [(item.system, item.text.split()[-1]) for item in result.items]


def test_the_definition_knows_the_scorers_measures():
    assert ("tokens", *MEASURES) == NUMBERS


@pytest.mark.parametrize("rule", [{"keep_if": "slor > 2"}, {"best": 0.5}, {"best": 5}])
def test_a_source_is_kept_whole_by_its_mean(rule):
    result = design({"good": [9, 3, 5, 3], "weak": [0, 0, 1, -5]}, rule)

    assert kept(result) == [("good", "9"), ("good", "5"), ("weak", "0"), ("weak", "1")]
    assert sorted(number for task in result.tasks for [number] in task.numbers()) == [1, 3, 5, 7]


def test_items_go_alone_on_request_and_where_nothing_is_compared():
    alone = design({"good": [9, 3], "weak": [0, 4]}, {"keep_if": "slor > 3", "unit": "item"})
    no_systems = design({"": [9, 0]}, {"keep_if": "slor > 3"}, sources=[1, 1])

    assert kept(alone) == [("good", "9"), ("weak", "4")]
    assert [(item.key, reason) for item, reason in no_systems.dropped] == [("2", "fails keep_if")]


def test_best_of_each_keeps_every_system_in_every_source():
    result = design({"good": [7, 9, 8, 6], "weak": [1, 0, 2, 3]}, {"best_of_each": 1}, sources=[1, 1, 2, 2])

    assert kept(result) == [("good", "9"), ("good", "8"), ("weak", "1"), ("weak", "3")]


def test_ties_do_not_favour_the_system_that_the_file_lists_first():
    result = design({"first": [1] * 100, "second": [1] * 100}, {"best": 0.5, "unit": "item"})

    assert 35 < Counter(item.system for item in result.items)["first"] < 65


@pytest.mark.parametrize(("equal", "sizes"), [("count", [4, 4, 4]), ("width", [9, 2, 1])])
def test_strata_are_sampled_evenly_as_far_as_they_reach(equal, sizes):
    scores = [*range(27), 50, 55, 90]

    result = design({"": scores}, {"sample": 12, "strata": 3, "equal": equal})

    strata = [
        [item.scores["slor@lm"] for item in result.items if item.scores["stratum@lm"] == band]
        for band in (1, 2, 3)
    ]
    assert list(map(len, strata)) == sizes
    assert max(strata[0]) < min(strata[1]) <= max(strata[1]) < min(strata[2])


def test_the_seed_decides_the_sample():
    first, again, other = (kept(design({"": range(50)}, {"sample": 10}, seed=seed)) for seed in (1, 1, 2))

    assert first == again != other


def test_what_has_no_score_is_rated_unless_the_study_says_to_drop_it():
    scores = {"a": ["none", 5, 1, 9], "b": ["none", 5, 1, "none"]}

    assert [item.source for item in design(scores, {"best": 2}).items] == ["s0", "s3"] * 2
    dropping = design(scores, {"best": 2, "unscored": "drop"})
    assert kept(dropping) == [("a", "5"), ("b", "5")]
    assert Counter(reason for _, reason in dropping.dropped) == {"no score": 4, "not among the best": 2}


def test_a_text_with_nothing_left_to_compare_it_with_is_dropped():
    rule = {"keep_if": "slor > 0", "unit": "item"}

    result = design({"a": [1, 2], "b": [3, -1]}, rule, questions=[PAIRWISE])

    assert kept(result) == [("a", "1"), ("b", "3")]
    assert [reason for _, reason in result.dropped] == ["nothing left to compare it with", "fails keep_if"]


def test_a_damaged_copy_does_not_inherit_its_originals_score():
    result = design({"": [1, 2]}, {"best": 2}, controls=[{"name": "damaged", "kind": "degraded"}])

    assert [control.scores for control in result.controls] == [{}]


def test_a_rule_that_keeps_nothing_says_where_the_scores_lie():
    with pytest.raises(InputError, match=r"items.csv: scoring keeps none of the 2 .* runs from -1 to 2\.5"):
        design({"": [-1, 2.5]}, {"keep_if": "slor > 3"})


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ({"keep_if": "slorr > 1"}, r"scoring › keep_if: there is no score named slorr \(did you mean slor"),
        ({"keep_if": "slor@bert > 1"}, "there is no score named slor@bert"),
        ({"keep_if": "slor > high"}, "slor is a number"),
        ({"best": 2.5}, "a whole number of items, or a share"),
        ({"strata": 4}, "strata need a sample"),
        ({"model": [], "best": 3}, "needs a model"),
        ({"model": ["one/gpt2", "two/gpt2"]}, "two models are called gpt2"),
        ({"modle": "gpt2"}, "did you mean model"),
        ({"unigrams": "items.csv"}, "already holds items"),
        ({"context": "prompt"}, "no column named prompt. It is named under scoring › context"),
    ],
)
def test_a_mistake_is_named_before_any_model_runs(scoring, message):
    with pytest.raises(InputError, match=message):
        design({"": [1]}, scoring)
