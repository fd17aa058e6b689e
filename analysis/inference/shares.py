"""Differences between systems in how often an option is chosen."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.coding import (
    Floats,
    Ints,
    codes,
    count,
    cross_table,
    joint,
    means,
    named_codes,
    source_codes,
    sums,
)
from analysis.inference.clustered import Clustering, effective_clusters, two_way
from analysis.inference.estimates import MIN_RANDOM_RATERS, Estimates, contrast_variances
from analysis.inference.linkage import components
from analysis.results import Method


class ShareTest:
    """A linear probability model, chosen = system + rater, of a table with `rater`, `item` and `system`.

    Systems are compared within raters, so a rater's liking for an option cancels. Errors are cluster-robust
    by rater and source, and never smaller than for independent answers at the pair's pooled share.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self._system, self._names = named_codes(table["system"])
        self._rater, self._source = codes(table["rater"]), source_codes(table)
        self._both = joint(self._source, self._rater)
        self._ratings = np.bincount(self._system)
        self._component = components(self._system, self._rater, len(self._names))
        seen = cross_table(self._rater, self._system)
        self._mix = cross_table(self._rater, self._system, 1 / np.bincount(self._rater)[self._rater])
        information = np.diag(self._ratings) - (seen.T @ self._mix).toarray()
        self._bread = np.linalg.pinv(information, rcond=1e-10, hermitian=True)
        # A rater of one system alone says nothing about a difference.
        comparing = seen[np.diff(seen.indptr) > 1]
        self._raters_fixed = comparing.shape[0] < MIN_RANDOM_RATERS
        self._raters = _fewer(effective_clusters(comparing))
        self._sources = _fewer(effective_clusters(cross_table(self._source, self._system)))
        self._enough = count(self._source) > 1

    def estimates(self, chosen: Floats) -> Estimates:
        """`chosen` is 1 or 0 for each row. Only the differences between scores have a meaning."""
        system, rater = self._system, self._rater
        within = chosen - means(rater, chosen)[rater]
        score = self._bread @ sums(system, within)
        residual = within - score[system] + (self._mix @ score)[rater]

        def squares(cluster: Ints) -> Floats:
            totals = (
                cross_table(cluster, system, residual) - cross_table(cluster, rater, residual) @ self._mix
            )
            return contrast_variances(self._bread @ (totals.T @ totals).toarray() @ self._bread)

        by_rater = None if self._raters_fixed else Clustering(squares(rater), self._raters)
        variance, df = two_way(
            by_rater, Clustering(squares(self._source), self._sources), squares(self._both)
        )
        times = sums(system, chosen)
        pooled = (np.add.outer(times, times) + 0.5) / (np.add.outer(self._ratings, self._ratings) + 1)
        error = np.sqrt(np.maximum(variance, pooled * (1 - pooled) * contrast_variances(self._bread)))
        error[np.not_equal.outer(self._component, self._component) | (not self._enough)] = np.nan
        description = (
            "Each option's share was compared between systems within raters, by two-sided t-tests with "
            "errors that are cluster-robust by "
            f"{'source' if self._raters_fixed else 'rater and by source'}. The p-values were corrected by "
            "Holm's method over pairs and Bonferroni's over options."
        )
        method = Method("shares", "share", description, self._raters_fixed)
        return Estimates(tuple(self._names), score, error, df, self._component, method)


def _fewer(clusters: Any) -> Floats:
    return np.asarray(np.minimum.outer(clusters, clusters))
