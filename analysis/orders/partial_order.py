"""The partial order: what all the common raters of two items agree on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.coding import Ints, first_rows, joint_codes, named_codes, positions, sums
from analysis.judgments import judgments, numbers, scored
from analysis.orders.signs import SignPairs
from analysis.results import PartialCounts


@dataclass(frozen=True)
class PartialOrder:
    """Counts of pairs of items, as matrices in which `systems` gives each one's place."""

    systems: Mapping[str, int]
    better: Ints
    tie: Ints
    incomparable: Ints
    exact: bool
    """False for a seeded estimate from a sample of pairs."""

    def counts(self, a: str, b: str) -> PartialCounts:
        """Return the counts for two systems; `better` is in favour of `a`."""
        if a not in self.systems or b not in self.systems:
            return PartialCounts()
        i, j = self.systems[a], self.systems[b]
        return PartialCounts(
            int(self.better[i, j]), int(self.tie[i, j]), int(self.better[j, i]), int(self.incomparable[i, j])
        )


def partial_order(
    table: pd.DataFrame, by: str = "system", match: Sequence[str] = (), *, seed: int = 0
) -> PartialOrder:
    """Count, for each two values of `by`, the pairs of items that share `match` and a rater.

    Equation 5 and Table 2 of Pratapa and Choudhury (2021), taken literally. Over the common raters, all
    signs zero is a tie, all positive is better, all negative is worse, and anything else, zero with
    positive included, is incomparable. Pairs share items and raters, so the counts are not a test.
    """
    table = scored(table, by, *match)
    judged = judgments(table.assign(score=numbers(table)), joint_codes(table, ["item", by, *match]))
    row_system, names = named_codes(table[by])
    rows = judged.row[first_rows(judged.item)]
    system, size = row_system[rows], len(names)

    pairs = SignPairs(judged, joint_codes(table, match)[rows], system, min_common=1, seed=seed)
    totals = np.zeros(4 * size * size)
    for signs in pairs:
        unanimous = [signs.positive == signs.common, signs.negative == signs.common]
        outcome = np.select([*unanimous, signs.positive + signs.negative == 0], [0, 1, 2], 3)
        cell = (outcome * size + system[signs.first]) * size + system[signs.second]
        totals += sums(cell, signs.weight, len(totals))
    better, worse, tie, mixed = totals.reshape(4, size, size) * (1 - np.eye(size))
    both_ways = np.rint([better + worse.T, tie + tie.T, mixed + mixed.T]).astype(np.int64)
    return PartialOrder(positions(names), both_ways[0], both_ways[1], both_ways[2], pairs.exact)
