"""Pairs of rows within groups, listed in bounded memory or sampled."""

from collections.abc import Iterator

import numpy as np

from analysis.coding import Ints


class PairsWithin:
    """Every unordered pair of rows that share a group. The pairs are numbered, never all held."""

    def __init__(self, groups: Ints) -> None:
        self._rows = np.argsort(groups, kind="stable")
        group_ends = np.cumsum(np.bincount(groups))[groups[self._rows]]
        self._later = group_ends - np.arange(len(groups)) - 1
        self._ends = np.cumsum(self._later)
        self.count = int(self._later.sum())

    def all(self) -> tuple[Ints, Ints]:
        """Return the earlier and the later row of every pair."""
        return self._numbered(np.arange(self.count), np.repeat(np.arange(len(self._rows)), self._later))

    def chunks(self, size: int) -> Iterator[tuple[Ints, Ints]]:
        for start in range(0, self.count, size):
            yield self._look_up(np.arange(start, min(start + size, self.count)))

    def sample(self, size: int, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Draw pairs uniformly, with replacement."""
        return self._look_up(np.sort(random.integers(self.count, size=size)))

    def _look_up(self, numbers: Ints) -> tuple[Ints, Ints]:
        return self._numbered(numbers, np.searchsorted(self._ends, numbers, side="right"))

    def _numbered(self, numbers: Ints, first: Ints) -> tuple[Ints, Ints]:
        return self._rows[first], self._rows[first + self._ends[first] - numbers]
