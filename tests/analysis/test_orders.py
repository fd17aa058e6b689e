"""The sign matrix, z and the two orders, against naive dense versions of the paper's equations."""

from collections import Counter
from dataclasses import asdict
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.orders import signs
from analysis.orders.partial_order import partial_order
from analysis.orders.signs import sign_matrix
from analysis.orders.total_order import total_order
from analysis.orders.z_scores import system_means, z_scores
from analysis.results import PartialCounts, TotalCounts
from analysis.settings import Total
from tests.analysis.generated import close, crowd, shuffled

DESIGNS = {
    "sparse": {"raters": 12, "per_item": (1, 4), "repeats": 0.2},
    "complete": {"raters": 3, "per_item": 3, "values": 3},
    "continuous": {"raters": 5, "per_item": (2, 5), "values": None},
}


def item_pairs(table, a, b, match):
    items = table.drop_duplicates("item").to_dict("records")
    for one, other in product(items, items):
        if (one["system"], other["system"]) == (a, b) and all(one[c] == other[c] for c in match):
            yield one["item"], other["item"]


def naive_partial(table, a, b, match):
    scores = {item: row.to_numpy() for item, row in table.pivot_table("score", "item", "rater").iterrows()}
    found = Counter()
    for one, other in item_pairs(table, a, b, match):
        row = np.sign(scores[one] - scores[other])
        if common := frozenset(row[~np.isnan(row)]):
            names = {frozenset([1]): "better", frozenset([0]): "tie", frozenset([-1]): "worse"}
            found[names.get(common, "incomparable")] += 1
    return PartialCounts(**found)


def naive_total(table, a, b, match, total):
    z = table.groupby("rater")["score"].transform(lambda scores: (scores - scores.mean()) / scores.std())
    per_rater = z.groupby([table["item"], table["rater"]]).mean()
    value = per_rater.groupby("item").sum(min_count=1) if total == "sum" else z.groupby(table["item"]).mean()
    gaps = np.array([value[one] - value[other] for one, other in item_pairs(table, a, b, match)])
    return TotalCounts((gaps > 1e-9).sum(), (abs(gaps) <= 1e-9).sum(), (gaps < -1e-9).sum())


@pytest.mark.parametrize("match", [(), ("source",)])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_orders_equal_naive_versions(design, match):
    table = crowd(3, **DESIGNS[design])
    partial = partial_order(shuffled(table), match=match)
    totals = {total: total_order(shuffled(table), match=match, total=total) for total in Total}

    assert partial.exact
    for a, b in permutations("ABC", 2):
        assert partial.counts(a, b) == naive_partial(table, a, b, match)
        for total, order in totals.items():
            assert order.counts(a, b) == naive_total(table, a, b, match, total)


def test_the_sign_matrix_averages_repeats_first():
    table = pd.DataFrame({"rater": list("xxxyy"), "item": list("aabab"), "score": [1, 5, 3, 4, 2]})

    assert sign_matrix(table).to_numpy().tolist() == [["a", "b", "x", 0], ["a", "b", "y", 1]]


def test_a_sign_matrix_too_large_to_hold_is_refused():
    table = pd.DataFrame({"rater": 0, "item": range(5000), "score": 1})

    with pytest.raises(InputError, match="12,497,500 entries"):
        sign_matrix(table)


def test_a_tie_together_with_a_preference_is_incomparable():
    table = pd.DataFrame({"rater": list("xxyy"), "item": list("abab"), "score": [3, 3, 4, 2]})

    assert partial_order(table, by="item").counts("a", "b") == PartialCounts(incomparable=1)


def test_past_the_limit_the_partial_order_is_a_close_seeded_estimate(monkeypatch):
    table = crowd(4, sources=100, values=None)
    exact = partial_order(table).counts("A", "B")
    monkeypatch.setattr(signs, "EXACT_WORK", 100)
    monkeypatch.setattr(signs, "CHUNK_WORK", 100_000)

    estimate = partial_order(table)

    assert not estimate.exact
    assert asdict(estimate.counts("A", "B")) == pytest.approx(asdict(exact), rel=0.1)
    assert estimate.counts("A", "B") == partial_order(shuffled(table)).counts("A", "B")


def test_z_uses_the_sample_deviation_and_skips_a_rater_with_no_variance():
    table = pd.DataFrame({"rater": list("xxxyyyw"), "score": [1, 2, 3, 0.1, 0.1, 0.1, 4]})

    assert z_scores(table).tolist() == pytest.approx([-1, 0, 1, *[np.nan] * 4], nan_ok=True)


def test_a_system_mean_weighs_items_equally():
    table = pd.DataFrame({"rater": list("xyzx"), "item": list("aaab"), "system": "S", "score": [1, 1, 1, 5]})

    assert system_means(table).loc["S", "mean"] == close(3)
