"""Fleiss' and Cohen's κ. Both treat scores as unordered labels."""

import numpy as np
import pandas as pd

from analysis.coding import compact, count, cross_table, joint, ratio, sums
from analysis.judgments import judgments, scored
from analysis.pairs import PairsWithin

MIN_SHARED_ITEMS = 10
MAX_RATING_PAIRS = 5_000_000


def fleiss_kappa(table: pd.DataFrame) -> float | None:
    """Return κ = (P − Pe) / (1 − Pe), after Fleiss (1971).

    P is the mean over items of the share of pairs of raters who agree, and Pe = Σ p², where p is the mean
    over items of a label's share. Items may differ in their number of raters; those with one are skipped.
    """
    judged = judgments(scored(table)).shared()
    label = compact(judged.score)
    if count(label) < 2:
        return None
    raters = judged.raters_per_item
    cell = joint(judged.item, label)
    observed = (sums(judged.item, np.bincount(cell)[cell] - 1) / (raters * (raters - 1))).mean()
    expected = ((sums(label, 1 / raters[judged.item]) / len(raters)) ** 2).sum()
    return float((observed - expected) / (1 - expected))


def cohen_kappa(table: pd.DataFrame) -> float | None:
    """Return κ = (P − Pe) / (1 − Pe), after Cohen (1960), with Pe from each rater's own label shares.

    With more than two raters, this is the mean over the pairs of raters who share ten items or more,
    weighted by those items. None if there is no such pair, or above five million pairs of ratings.
    """
    judged = judgments(scored(table)).shared()
    pairs = PairsWithin(judged.item)
    if not 0 < pairs.count <= MAX_RATING_PAIRS:
        return None
    first, second = pairs.all()
    duo = joint(judged.rater[first], judged.rater[second])
    label = compact(judged.score)
    shared = np.bincount(duo).astype(float)
    one, other = (cross_table(duo, label[side], width=count(label)) for side in (first, second))
    expected = one.multiply(other).sum(axis=1) / shared**2
    kappas = ratio(sums(duo, label[first] == label[second]) / shared - expected, 1 - expected)
    usable = ~np.isnan(kappas) & ((shared >= MIN_SHARED_ITEMS) | (len(shared) == 1))
    return float(np.average(kappas[usable], weights=shared[usable])) if usable.any() else None
