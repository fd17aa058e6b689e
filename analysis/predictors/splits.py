"""Dividing rows for training and testing, a whole group at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError
from analysis.predictors import defaults
from analysis.reading.sheet import Codes, Mask
from analysis.report.wording import counted

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.125
"""Of what the test leaves: 70:10:20 in all."""


@dataclass(frozen=True)
class Split:
    """How a method is tested.

    Attributes:
        by_source: Keep each source's sentences on one side. Otherwise rows are split at random.
        folds: Cross-validate with this many folds.
        seeds: If given, split 70:10:20 this many times instead, as Orlov and Artemova (2022) do once.
    """

    by_source: bool = True
    folds: int = defaults.FOLDS
    seeds: int | None = None

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise InputError("--folds must be 2 or more.")
        if self.seeds is not None and self.seeds < 1:
            raise InputError("--seeds must be 1 or more.")

    @property
    def fewest_groups(self) -> int:
        return 5 if self.seeds else max(5, self.folds)

    def tests(self, groups: Codes, seed: int) -> Iterator[tuple[int, Mask]]:
        """Yield each run's seed and its test rows."""
        if self.seeds:
            yield from ((run, held_out(groups, TEST_SHARE, run)) for run in range(seed, seed + self.seeds))
        else:
            yield from ((seed, fold) for fold in folds(groups, self.folds, seed))

    def description(self) -> str:
        runs = f"70:10:20 with {counted(self.seeds, 'seed')}" if self.seeds else f"{self.folds} folds"
        return f"{runs}, {'sources kept apart' if self.by_source else 'rows split at random'}"


def folds(groups: Codes, count: int, seed: int) -> list[Mask]:
    """Deal the shuffled groups, each to the fold that is smallest so far. No fold is empty."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    totals = np.zeros(min(count, len(sizes)))
    fold_of = np.empty(len(sizes), dtype=np.int64)
    for group in np.random.default_rng(seed).permutation(len(sizes)):
        fold_of[group] = totals.argmin()
        totals[fold_of[group]] += sizes[group]
    return [fold_of[members] == fold for fold in range(len(totals))]


def held_out(groups: Codes, share: float, seed: int) -> Mask:
    """Choose groups at random until they come nearest to this share of the rows: one at least, never all."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    last = np.abs(np.cumsum(sizes[order])[:-1] - share * len(groups)).argmin()
    return np.isin(members, order[: last + 1])
