"""Comparative judgments, and the errors of scores that are made from them.

A contest is one rater's judgment of one `set` of items: the higher `score` wins, and equal scores tie.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import (
    Floats,
    Ints,
    codes,
    compact,
    count,
    cross_table,
    first_rows,
    joint,
    joint_codes,
    named_codes,
    source_codes,
    sums,
)
from analysis.errors import InputError
from analysis.inference.clustered import Clustering, effective_clusters, two_way
from analysis.inference.estimates import MIN_RANDOM_RATERS, contrast_variances
from analysis.inference.linkage import components
from analysis.judgments import judgments, numbers, scored
from analysis.pairs import PairsWithin

MAX_PAIRS = 20_000_000
ERRORS_DESCRIPTION = (
    "Standard errors are cluster-robust by {}, and never smaller than for independent judgments. Differences "
    "were tested by two-sided t-tests, and p-values were corrected by Holm's method."
)


class Contests:
    """A table with columns `rater`, `set`, `item`, `score` and `by`, as an entry per item and contest."""

    def __init__(self, table: pd.DataFrame, by: str = "system") -> None:
        table = scored(table, "set", by)
        judged = judgments(table.assign(score=numbers(table)), joint_codes(table, ["set", "item", by]))
        system, names = named_codes(table[by])
        self.systems, self.size = tuple(names), len(names)
        self.system, self.value, self.rater = system[judged.row], judged.score, judged.rater
        self.item_set = codes(table["set"])[judged.row]
        self.source = source_codes(table)[judged.row]
        self.contest = joint(self.item_set, self.rater)
        self.raters_fixed = count(self.rater) < MIN_RANDOM_RATERS
        self.component = components(self.system, self.contest, self.size)

    def duels(self) -> tuple[Ints, Ints, Floats]:
        """Return each two entries of one contest and different systems, and the first's points: 1, ½ or 0."""
        pairs = PairsWithin(self.contest)
        if pairs.count > MAX_PAIRS:
            raise InputError(
                f"The sets hold {pairs.count:,} pairs of items; the limit is {MAX_PAIRS:,}. "
                "Check that a set is only the items that a rater saw at once."
            )
        first, second = pairs.all()
        rivals = self.system[first] != self.system[second]
        first, second = first[rivals], second[rivals]
        return first, second, (np.sign(self.value[first] - self.value[second]) + 1) / 2

    def by_pair(self, first: Ints, second: Ints, values: Floats) -> Floats:
        """Add up values for duels into a matrix over systems."""
        cell = self.system[first] * self.size + self.system[second]
        return sums(cell, values, self.size**2).reshape(self.size, self.size)

    def errors(self, residual: Floats, bread: Floats, independent: Floats) -> tuple[Floats, Floats]:
        """Return errors and degrees of freedom, laid out as in `Estimates`.

        The scores' errors are bread · (each system's sum of `residual` over entries). `independent` is their
        covariance if all judgments were independent. It is a floor, since the residuals vanish for a system
        that always wins.
        """
        per_contest = cross_table(self.contest, self.system, residual, width=self.size)
        entries = cross_table(self.contest, self.system, width=self.size)
        contest_row = first_rows(self.contest)

        def squares(totals: Any, weights: Floats | None = None) -> Floats:
            weighted = totals if weights is None else totals.multiply(weights[:, None])
            return contrast_variances(bread @ (weighted.T @ totals).toarray() @ bread.T)

        def clustering(membership: Any) -> Clustering:
            clusters = effective_clusters(membership @ entries)
            return Clustering(squares(membership @ per_contest), np.minimum.outer(clusters, clusters))

        contests = np.arange(len(contest_row))
        in_set = cross_table(self.item_set[contest_row], contests)
        source = clustering(in_set)
        if count(joint(self.system, self.source)) > self.size:
            # A set of several sources is in each one's cluster, so its own square is taken off again.
            has_source = cross_table(self.item_set, compact(self.source)).sign()
            overlapping = clustering(has_source.T @ in_set)
            surplus = squares(in_set @ per_contest, has_source.sum(axis=1) - 1)
            source = Clustering(
                np.maximum(overlapping.variance - surplus, source.variance), overlapping.clusters
            )
        rater = None if self.raters_fixed else clustering(cross_table(self.rater[contest_row], contests))
        variance, df = two_way(rater, source, squares(per_contest))

        floor = contrast_variances(independent)
        floor_df = max(len(contests) - 1, 1)
        wider = special.stdtrit(floor_df, 0.975) ** 2 * floor > special.stdtrit(df, 0.975) ** 2 * variance
        error, df = np.sqrt(np.where(wider, floor, variance)), np.where(wider, floor_df, df)
        alone = np.bincount(self.component)[self.component] == 1
        unknown = np.not_equal.outer(self.component, self.component) | alone | (len(contests) < 2)
        error[unknown] = df[unknown] = np.nan
        return error, df

    def describe_errors(self) -> str:
        return ERRORS_DESCRIPTION.format("source" if self.raters_fixed else "rater and by source")
