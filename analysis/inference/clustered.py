"""Errors that allow for shared raters and sources without a model of either.

Two-way cluster-robust variances (Cameron, Gelbach and Miller 2011): by rater, plus by source, less by both.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import Floats, Ints, codes, count, first_rows, joint, ratio, source_codes, sums
from analysis.inference.estimates import MIN_RANDOM_RATERS


@dataclass(frozen=True)
class Clustering:
    """A sum of squared cluster totals, and how many equal clusters it is worth."""

    variance: Floats
    clusters: Floats

    def corrected(self) -> tuple[Floats, Floats]:
        """Return the variance, freed of its bias with few clusters, and its degrees of freedom."""
        df = np.fmax(self.clusters - 1, 1)
        return self.variance * (df + 1) / df, df


def two_way(rater: Clustering | None, source: Clustering, both: Floats) -> tuple[Floats, Floats]:
    """Return a variance no smaller than either clustering's own, with Satterthwaite's degrees of freedom.

    Without `rater`, raters are fixed and only sources vary.
    """
    by_source, source_df = source.corrected()
    if rater is None:
        return by_source, source_df
    by_rater, rater_df = rater.corrected()
    variance = np.maximum(by_rater + by_source - both, np.maximum(by_rater, by_source))
    df = ratio(variance**2, by_rater**2 / rater_df + by_source**2 / source_df)
    return variance, np.fmax(df, np.minimum(rater_df, source_df))


def effective_clusters(weights: Any) -> Floats:
    """Return (Σw)² / Σw² for each column of a sparse clusters-by-systems matrix."""
    return ratio(weights.sum(axis=0) ** 2, weights.power(2).sum(axis=0))


class GroupMeans:
    """Means over each group's items of the item's mean, with intervals. `group` codes the table's rows."""

    def __init__(self, table: pd.DataFrame, group: Ints, level: float) -> None:
        self._group, self._level = group, level
        item = joint(group, codes(table["item"]))
        self._items = np.bincount(group[first_rows(item)])
        self._weight = 1 / (np.bincount(item)[item] * self._items[group])
        rater, source = codes(table["rater"]), source_codes(table)
        self._raters_fixed = count(rater) < MIN_RANDOM_RATERS
        # A group with a single source can only speak for that source, from its items or else its ratings.
        self._source = joint(group, source)
        for finer in (item, np.arange(len(group))):
            single = np.bincount(group[first_rows(self._source)])[group] == 1
            if single.any():
                self._source = joint(self._source, np.where(single, finer, 0))
        self._rater = joint(group, rater)
        self._both = joint(self._source, rater)
        self._enough = np.bincount(group[first_rows(self._source)]) > 1

    def means(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each group's mean, and the ends of its t interval (NaN where values do not vary)."""
        mean, variance, critical = self._estimate(values)
        margin = critical * np.sqrt(np.where(variance > 1e-20 * mean**2, variance, np.nan))
        return mean, mean - margin, mean + margin

    def shares(self, chosen: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each group's share of ones, with Wilson's interval at the effective sample size."""
        share, variance, critical = self._estimate(chosen)
        share = share.clip(0, 1)
        effective = np.minimum(ratio(share * (1 - share), variance), np.bincount(self._group))
        pull = critical**2 / np.where(variance > 1e-20, effective, self._items)
        margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
        return share, low.clip(0, share), high.clip(share, 1)

    def _estimate(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        mean = sums(self._group, self._weight * values)
        influence = self._weight * (values - mean[self._group])

        def clustering(cluster: Ints) -> Clustering:
            owner = self._group[first_rows(cluster)]
            squares = sums(owner, sums(cluster, influence) ** 2)
            return Clustering(squares, 1 / sums(owner, sums(cluster, self._weight) ** 2))

        rater = None if self._raters_fixed else clustering(self._rater)
        variance, df = two_way(rater, clustering(self._source), clustering(self._both).variance)
        return mean, variance, np.where(self._enough, special.stdtrit(df, (1 + self._level) / 2), np.nan)
