from itertools import permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest

from analysis.agreement import alpha as alpha_module
from analysis.agreement.alpha import LEVELS, alpha, alpha_interval
from analysis.agreement.icc import icc
from analysis.agreement.kappa import cohen_kappa, fleiss_kappa
from analysis.agreement.sign_alpha import sign_alpha
from analysis.agreement.span_overlap import span_f1
from analysis.agreement.split_half import split_half
from analysis.errors import InputError
from analysis.orders import signs
from tests.analysis.generated import close, crowd, result_of, shuffled

DESIGNS = {
    "sparse": {"raters": 12, "per_item": (1, 4), "repeats": 0.2},
    "few raters": {"raters": 3, "per_item": (2, 3), "values": 3},
    "many raters": {"raters": 30, "per_item": (2, 3), "sources": 25},
    "complete": {"raters": 9, "per_item": 9},
    "continuous": {"raters": 5, "per_item": (2, 5), "values": None},
}


def matrix(table):
    return table.pivot_table("score", "rater", "item").to_numpy()


def long(rows):
    """One row per rater, one column per item."""
    return pd.DataFrame(rows).stack().dropna().rename_axis(["rater", "item"]).reset_index(name="score")


def dense_sign_alpha(table):
    scores = matrix(table)
    first, second = np.array(list(permutations(range(scores.shape[1]), 2))).T
    return krippendorff.alpha(
        np.sign(scores[:, first] - scores[:, second]),
        level_of_measurement=lambda v1, v2, **_: np.maximum(0, -np.sign(v1 * v2)),
    )


def noisy_copies(seed, items, raters, reliability):
    random = np.random.default_rng(seed)
    truth = random.normal(0, np.sqrt(reliability), items)
    return long(truth + random.normal(0, np.sqrt(1 - reliability), (raters, items)))


@pytest.mark.parametrize("package_cells", [0, 10**9], ids=["own arithmetic", "value counts"])
@pytest.mark.parametrize("design", DESIGNS)
def test_alpha_equals_the_krippendorff_package_on_a_dense_matrix(design, package_cells, monkeypatch):
    monkeypatch.setattr(alpha_module, "PACKAGE_CELLS", package_cells)
    table = crowd(5, **DESIGNS[design])

    for level in LEVELS:
        assert alpha(shuffled(table), level) == close(krippendorff.alpha(matrix(table), None, None, level))


@pytest.mark.parametrize("design", DESIGNS)
def test_sign_alpha_equals_the_package_on_every_pair_in_both_directions(design):
    table = crowd(6, **DESIGNS[design])

    found = sign_alpha(shuffled(table))

    assert found.exact
    assert found.value == close(dense_sign_alpha(table))


@pytest.mark.parametrize("design", ["many raters", "complete", "continuous"])
def test_past_the_limit_sign_alpha_is_a_close_seeded_estimate(design, monkeypatch):
    table = crowd(6, **DESIGNS[design])
    monkeypatch.setattr(signs, "EXACT_WORK", 10)
    monkeypatch.setattr(signs, "CHUNK_WORK", 100_000)

    estimate = sign_alpha(table)

    assert not estimate.exact
    assert estimate.value == close(dense_sign_alpha(table), 0.04)
    assert estimate == sign_alpha(shuffled(table))


def test_ratio_alpha_of_very_many_values_is_close_and_labelled(monkeypatch):
    table = crowd(7, sources=250, values=None)
    rounded = result_of(table)
    monkeypatch.setattr(alpha_module, "RATIO_VALUES", 10_000)

    assert rounded.alpha.ratio == close(alpha(table, "ratio"), 1e-4)
    assert any("Ratio α" in note for note in rounded.estimated)


def test_alpha_is_undefined_without_shared_items_or_variation_and_says_why():
    alone, constant = result_of(crowd(1, per_item=1)), result_of(crowd(1).assign(score=4.0))

    assert (alone.alpha.interval, alone.alpha.sign, constant.alpha.interval) == (None, None, None)
    assert "no item has two raters" in alone.agreement.note
    assert "is the same" in constant.agreement.note


def test_ratio_alpha_is_undefined_for_negative_scores():
    assert alpha(long([[-1, 2, 3], [1, 2, 4]]), "ratio") is None


def test_text_has_only_nominal_alpha():
    with pytest.raises(InputError, match="can only be nominal"):
        alpha(long([["a", "b"], ["a", "b"]]), "ordinal")


def test_the_interval_of_alpha_covers_the_truth_at_its_stated_rate():
    intervals = [alpha_interval(noisy_copies(seed, 60, 3, 0.5)) for seed in range(300)]

    assert 0.91 <= np.mean([low <= 0.5 <= high for low, high in intervals]) <= 0.98


def test_cohens_kappa_of_two_raters():
    # By hand: 20 yes/yes, 5 yes/no, 10 no/yes and 15 no/no agree at 0.7, against 0.5 by chance.
    table = long([["yes"] * 25 + ["no"] * 25, ["yes"] * 20 + ["no"] * 5 + ["yes"] * 10 + ["no"] * 15])

    assert cohen_kappa(table) == close(0.4)
    # Fleiss pools the two raters' shares: chance is 0.55² + 0.45² = 0.505.
    assert fleiss_kappa(table) == close((0.7 - 0.505) / 0.495)


def test_cohens_kappa_of_more_raters_is_the_mean_over_pairs():
    table = crowd(2, raters=3)
    pairs = [cohen_kappa(table[table["rater"] != left_out]) for left_out in table["rater"].unique()]

    assert cohen_kappa(table) == close(np.mean(pairs))


def test_with_gaps_only_the_one_way_icc_is_given():
    found = icc(noisy_copies(1, 3000, 4, 0.4).sample(frac=0.7, random_state=1))

    assert found.icc1_1 == close(0.4, 0.03)
    assert (found.icc2_1, found.icc3_k) == (None, None)


def test_split_half_recovers_the_reliability_of_item_means():
    # Spearman–Brown: four raters of reliability 0.4 give 1.6 / 2.2.
    assert split_half(noisy_copies(2, 3000, 4, 0.4)) == close(1.6 / 2.2, 0.02)


def test_span_f1_counts_characters_once_per_rater():
    # By hand: item a has 6 and 4 marked characters, 2 in common; in item b only one rater marked any, 5.
    spans = [("x", "a", 0, 4), ("x", "a", 2, 6), ("y", "a", 4, 8), ("x", "b", 0, 5), ("y", "b", 0, 0)]

    assert span_f1(pd.DataFrame(spans, columns=["rater", "item", "start", "end"])) == close(4 / 15)
