"""The total order: every pair of items, compared by z."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.coding import Ints, first_rows, joint_codes, means, named_codes, positions, sums
from analysis.judgments import judgments, numbers, scored
from analysis.orders.z_scores import with_z
from analysis.results import TotalCounts
from analysis.settings import Total

TOLERANCE = 1e-9


@dataclass(frozen=True)
class TotalOrder:
    """Counts of pairs of items, as matrices in which `systems` gives each one's place."""

    systems: Mapping[str, int]
    better: Ints
    tie: Ints

    def counts(self, a: str, b: str) -> TotalCounts:
        """Return the counts for two systems; `better` is in favour of `a`."""
        if a not in self.systems or b not in self.systems:
            return TotalCounts()
        i, j = self.systems[a], self.systems[b]
        return TotalCounts(int(self.better[i, j]), int(self.tie[i, j]), int(self.better[j, i]))


def total_order(
    table: pd.DataFrame, by: str = "system", match: Sequence[str] = (), *, total: Total = Total.MEAN
) -> TotalOrder:
    """Count, for each two values of `by`, the pairs of items that share `match`, by which has the higher z.

    Equation 6 and Tables 3 and 4 of Pratapa and Choudhury (2021). Items are equal within 1e-9. The paper
    sums an item's z over raters, which is biased when their number varies, so the default is the mean.
    A `z` column is used if the table has one. Always exact, in time items × systems.
    """
    table = scored(with_z(table), by, "z", *match)
    item = joint_codes(table, ["item", by, *match])
    if total == Total.SUM:
        judged = judgments(table.assign(score=table["z"]), item)
        value = sums(judged.item, judged.score)
    else:
        value = means(item, numbers(table, "z"))
    system, names = named_codes(table[by])
    rows = first_rows(item)

    # Complex numbers sort by their real part first, so one search stays inside an item's stratum.
    keys = joint_codes(table, match)[rows] + 1j * value
    order = np.argsort(keys, kind="stable")
    keys, system = keys[order], system[rows][order]
    start = np.searchsorted(keys.real, keys.real)
    below = np.searchsorted(keys, keys - 1j * TOLERANCE)
    end = np.searchsorted(keys.real, keys.real, side="right")

    better, pairs = np.zeros((2, len(names), len(names)), dtype=np.int64)
    for other in range(len(names)):
        seen = np.concatenate(([0], np.cumsum(system == other)))
        better[:, other] = sums(system, seen[below] - seen[start])
        pairs[:, other] = sums(system, seen[end] - seen[start])
    np.fill_diagonal(better, 0)
    np.fill_diagonal(pairs, 0)
    return TotalOrder(positions(names), better, pairs - better - better.T)
