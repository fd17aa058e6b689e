import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.pipeline import analyze
from analysis.ratings import Kind
from analysis.settings import Settings, Test
from tests.analysis.generated import analysis_of, as_kind, close, crowd, ratings_of, result_of, shuffled

pytestmark = pytest.mark.filterwarnings("error")


def as_json(analysis):
    return json.loads(json.dumps(analysis.to_dict(), allow_nan=False))


def test_the_json_has_the_documented_shape():
    question = as_json(analysis_of(crowd(1, sources=30)))["questions"]["q"]

    assert (question["ratings"], question["raters"], question["items"]) == (270, 8, 90)
    assert set(question["alpha"]) == {"nominal", "ordinal", "interval", "ratio", "sign"}
    assert [(s["system"], s["items"]) for s in question["systems"]] == [("A", 30), ("B", 30), ("C", 30)]
    assert all(s["interval"][0] < s["z"] < s["interval"][1] for s in question["systems"])
    assert [(c["a"], c["b"]) for c in question["comparisons"]] == [("A", "B"), ("A", "C"), ("B", "C")]
    widest = question["comparisons"][1]
    assert widest["significant"] is True
    assert widest["p"] <= widest["p_adjusted"] < 0.05 < widest["difference"]
    assert sum(widest["total"].values()) == 30
    assert widest["partial"]["better"] > widest["partial"]["worse"]


@pytest.mark.parametrize("kind", Kind)
def test_nothing_depends_on_the_order_of_rows(kind):
    table = as_kind(crowd(2, raters=6, per_item=(3, 6), repeats=0.1), kind)
    table["length"] = table["item"].str.len() + table["system"].map(ord)

    first, second = (
        as_json(analysis_of(rows, kind, metrics=("length",))) for rows in (table, shuffled(table))
    )

    assert first == second


@pytest.mark.parametrize("kind", Kind)
def test_rows_that_were_left_out_do_not_touch_the_questions(kind):
    kept = as_kind(crowd(3, raters=6, per_item=5), kind)
    extra = as_kind(crowd(4, raters=9, effects=(0, 0, 0, 0)), kind)
    extra["left_out"] = np.resize(["control", "invalid", "filtered", "abstained", "surplus"], len(extra))

    everything = analysis_of(shuffled(pd.concat([kept, extra])), kind)

    assert as_json(everything)["questions"] == as_json(analysis_of(kept, kind))["questions"]
    assert sum(everything.losses["q"].left_out.values()) == len(extra)


THIN = {
    "no ratings": lambda table: table.iloc[:0],
    "all left out": lambda table: table.assign(left_out="invalid"),
    "one rating": lambda table: table.iloc[:1],
    "one item": lambda table: table[table["item"] == "A0"],
    "one source": lambda table: table[table["source"] == "s0"],
    "one rater": lambda table: table[table["rater"] == "r01"],
    "one system": lambda table: table[table["system"] == "A"],
    "one rating each": lambda table: table.assign(rater=range(len(table))),
    "no system": lambda table: table.drop(columns="system"),
    "no source": lambda table: table.drop(columns="source"),
    "gaps in systems": lambda table: table.assign(system=table["system"].where(table["system"] != "B")),
    "constant": lambda table: table.assign(score=3.0),
    "decided by the system": lambda table: table.assign(
        score=table["system"].map({"A": 5.0, "B": 3, "C": 1})
    ),
    "decided by the item": lambda table: table.assign(score=table.groupby("item")["score"].transform("max")),
    "decided by the rater": lambda table: table.assign(
        score=table.groupby("rater")["score"].transform("first")
    ),
}


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("case", THIN)
def test_thin_data_gives_nulls_and_never_a_warning(case, kind):
    table = as_kind(THIN[case](crowd(5, raters=6, sources=6, per_item=5)), kind).assign(length=7)

    question = as_json(analysis_of(table, kind, metrics=("length",)))["questions"]["q"]

    assert question["ratings"] == (0 if "left_out" in table else len(table))
    assert question["comparisons"] or question["notes"] or question["options"]


@pytest.mark.parametrize("test", Test)
def test_a_live_study_can_be_analysed_after_every_rating(test):
    table = shuffled(crowd(6, raters=6, sources=4))

    for size in range(len(table)):
        assert as_json(analysis_of(table.iloc[:size], test=test))["questions"]["q"]["ratings"] == size


def test_a_study_with_only_free_text_has_a_note_and_its_raters():
    analysis = analyze(replace(ratings_of(crowd(1)), questions=()))

    assert (analysis.questions, len(analysis.raters)) == ({}, 8)
    assert "no questions" in analysis.notes[0]


def test_lower_is_better_turns_everything_but_the_mean():
    table = crowd(7, sources=30)

    plain, turned = result_of(table), result_of(table, lower_is_better=True)

    assert [(s.system, s.mean) for s in turned.systems] == [(s.system, s.mean) for s in plain.systems[::-1]]
    assert turned.systems[0].z == close(-plain.systems[-1].z)
    assert turned.comparisons[1].partial == plain.comparisons[1].partial
    assert turned.comparisons[1].total == plain.comparisons[1].total


def test_pairs_share_a_source_only_if_the_compared_column_varies_within_it():
    table = crowd(8)
    table["length"] = table["source"].map(lambda source: int(source[1:]) % 2 + 1.0)

    by_length = result_of(table, by="length")

    assert (result_of(table).match, by_length.match) == (("source",), ())
    assert {s.system for s in by_length.systems} == {"1", "2"}
    assert sum(vars(by_length.comparisons[0].total).values()) == 18 * 18
    assert sum(vars(result_of(table, match=()).comparisons[0].total).values()) == 12 * 12


def test_the_levels_of_a_feature_form_a_chain():
    table = crowd(9, sources=60, effects=(0, 1, -1, 0), taste=0).rename(columns={"system": "length"})

    result = result_of(table, by="length")

    assert result.order in ("B ≻ A ≈ D ≻ C", "B ≻ D ≈ A ≻ C")
    assert result.pair_order.startswith("B ≻")
    assert [s.rank for s in result.systems] == [(1, 1), (2, 3), (2, 3), (4, 4)]


def test_matching_holds_a_feature_equal_in_the_test_too():
    # Long items come mostly from the better system, but length itself does nothing.
    table = crowd(10, sources=80, effects=(1, -1))
    usual = table["source"].str[1:].astype(int) % 5 > 0
    table["length"] = np.where((table["system"] == "A") == usual, "long", "short")

    confounded = result_of(table, by="length", match=()).comparisons[0]
    matched = result_of(table, by="length", match=("system",)).comparisons[0]

    assert confounded.significant
    assert not matched.significant
    assert abs(matched.difference) < 0.2


def test_the_distribution_counts_every_rating():
    coarse, fine = result_of(crowd(1)), result_of(crowd(1, values=100))

    assert coarse.bins == ("1", "2", "3", "4", "5")
    assert list(coarse.counts) == crowd(1)["score"].value_counts().sort_index().tolist()
    assert len(fine.bins) == 10
    assert np.sum([s.counts for s in fine.systems], axis=0).tolist() == list(fine.counts)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "genre"}, "no column 'genre'"),
        ({"match": ("genre",)}, "no column 'genre'"),
        ({"match": ("system",)}, "both compared and held equal"),
        ({"metrics": ("source",)}, "'source' must hold numbers, but row 1 has 's0'"),
        ({"by": "item"}, "501 different values"),
    ],
)
def test_unusable_settings_name_the_cause(settings, message):
    with pytest.raises(InputError, match=message):
        analysis_of(crowd(1, sources=167, per_item=1), **settings)


def test_a_confidence_level_in_percent_is_refused():
    with pytest.raises(InputError, match=r"as in 0\.95"):
        Settings(level=95)
