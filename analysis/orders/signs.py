"""The sign matrix, and counting over it without building it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.coding import Floats, Ints, compact, cross_table, first_rows, joint, set_codes
from analysis.errors import InputError
from analysis.judgments import Judgments, judgments, numbers, scored
from analysis.pairs import PairsWithin

MAX_SIGN_ENTRIES = 10_000_000
EXACT_WORK = 50_000_000
"""Counts are exact while pairs of rating patterns × raters per item stays below this."""
SAMPLE_CHUNKS = 5
CHUNK_WORK = 1_000_000


def sign_matrix(table: pd.DataFrame) -> pd.DataFrame:
    """Return the filled cells of the sign matrix, as columns `a`, `b`, `rater` and `sign`.

        M[(a, b), k] = sgn(score of a by k − score of b by k)

    Equation 4 of Pratapa and Choudhury (2021). Each pair of items appears once, in sorted order, and a
    rater's repeats are averaged first. This is for inspection: the orders and sign α do not need it.
    """
    table = scored(table)
    judged = judgments(table.assign(score=numbers(table)))
    pairs = PairsWithin(judged.rater)
    if pairs.count > MAX_SIGN_ENTRIES:
        raise InputError(
            f"The sign matrix would have {pairs.count:,} entries; the limit is {MAX_SIGN_ENTRIES:,}. "
            "partial_order and sign_alpha work at any size."
        )
    first, second = pairs.all()
    items, raters = table["item"].to_numpy()[judged.row], table["rater"].to_numpy()[judged.row]
    signs = np.sign(judged.score[first] - judged.score[second]).astype(int)
    cells = pd.DataFrame({"a": items[first], "b": items[second], "rater": raters[first], "sign": signs})
    return cells.iloc[np.lexsort((judged.item[second], judged.item[first]))].reset_index(drop=True)


@dataclass(frozen=True)
class SignCounts:
    """Some rows of the sign matrix: two items, their common raters, and how many prefer each item.

    A row stands for `weight` pairs of items.
    """

    first: Ints
    second: Ints
    common: Ints
    positive: Ints
    negative: Ints
    weight: Floats


class SignPairs:
    """The unordered pairs of items that share a stratum and at least `min_common` raters (1 or 2).

    Items of one stratum and kind that got the same scores from the same raters are merged into a pattern.
    Pairs of patterns are then found in the cheapest of three ways: all of them, those under each rater,
    or those under each pair of raters. A pair that is found several times has its weight split.
    """

    def __init__(self, judged: Judgments, stratum: Ints, kind: Ints, *, min_common: int, seed: int) -> None:
        """`stratum` and `kind` have one code for each item."""
        self._min_common = min_common
        self._seed = seed
        rank = compact(judged.score) + 1
        pattern = joint(set_codes(judged.item, joint(judged.rater, rank)), stratum, kind)
        self._items = first_rows(pattern)
        self._copies = np.bincount(pattern).astype(float)
        keep = self._items[pattern[judged.item]] == judged.item
        owner, rater = pattern[judged.item[keep]], judged.rater[keep]
        self._ranks = cross_table(owner, rater, rank[keep])
        self._inverse_ranks = cross_table(owner, rater, 1 / rank[keep])
        self._raters = np.bincount(owner)

        stratum = stratum[self._items]
        routes = [(np.arange(len(stratum)), stratum), (owner, joint(stratum[owner], rater))]
        if min_common == 2 and _pairs_in(owner) < min(EXACT_WORK // 10, *(_pairs_in(g) for _, g in routes)):
            one, other = PairsWithin(owner).all()
            routes.append((owner[one], joint(stratum[owner[one]], rater[one], rater[other])))
        self._route = int(np.argmin([_pairs_in(groups) for _, groups in routes]))
        self._members, groups = routes[self._route]
        self._pairs = PairsWithin(groups)

        raters_per_item = self._raters[self._members].sum() / max(len(self._members), 1)
        self._chunk = int(CHUNK_WORK / max(raters_per_item, 1)) + 1
        self.exact = bool(self._pairs.count * raters_per_item <= EXACT_WORK)

    def __iter__(self) -> Iterator[SignCounts]:
        alike = (self._copies > 1) & (self._raters >= self._min_common)
        items, copies = self._items[alike], self._copies[alike]
        none = np.zeros_like(items)
        yield SignCounts(items, items, self._raters[alike], none, none, copies * (copies - 1) / 2)
        if self.exact:
            for first, second in self._pairs.chunks(self._chunk):
                yield self._count(first, second, 1)
        else:
            random = np.random.default_rng(self._seed)
            for _ in range(SAMPLE_CHUNKS):
                first, second = self._pairs.sample(self._chunk, random)
                yield self._count(first, second, self._pairs.count / (self._chunk * SAMPLE_CHUNKS))

    def _count(self, first: Ints, second: Ints, scale: float) -> SignCounts:
        first, second = self._members[first], self._members[second]
        # A product of sparse rows keeps just the common raters, each with the quotient of their two ranks.
        quotients = self._ranks[first].multiply(self._inverse_ranks[second])
        common = np.diff(quotients.indptr).astype(np.int64)
        keep = common >= self._min_common
        positive, negative = (
            np.diff(np.concatenate(([0], np.cumsum(wins)))[quotients.indptr])[keep]
            for wins in (quotients.data > 1 + 1e-12, quotients.data < 1 - 1e-12)
        )
        first, second, common = first[keep], second[keep], common[keep]
        times_found = (1, common, common * (common - 1) / 2)[self._route]
        weight = scale * self._copies[first] * self._copies[second] / times_found
        return SignCounts(self._items[first], self._items[second], common, positive, negative, weight)


def _pairs_in(groups: Ints) -> int:
    sizes = np.bincount(groups)
    return int(sizes @ (sizes - 1)) // 2
