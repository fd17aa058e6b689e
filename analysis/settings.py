"""What an analysis is asked for."""

from dataclasses import dataclass
from enum import StrEnum

from analysis.errors import InputError


class Test(StrEnum):
    """What decides `p`, `significant` and `rank` for scales and sliders."""

    __test__ = False  # Not a pytest class.

    MIXED = "mixed"
    """A mixed model with source, item, rater and rater-by-system effects, and Holm's correction."""
    RANK_SUM = "rank-sum"
    """WMT's uncorrected one-sided rank-sum test on item z, for comparing with published tables."""


class Total(StrEnum):
    """How an item's z-scores are combined for the total order."""

    MEAN = "mean"
    SUM = "sum"
    """As in Pratapa and Choudhury (2021); favours or punishes items that have more ratings."""


@dataclass(frozen=True)
class Settings:
    """Everything that, with the ratings and the version, reproduces an analysis.

    Attributes:
        by: The column of `Ratings.rows` whose values are compared. Results call those values systems.
        match: Columns that the two items of a pair must share. None picks the source where there is one
            and `by` varies within it; an empty tuple compares all pairs.
        metrics: Columns of `Ratings.rows` holding automatic scores to check against the people.
        level: The confidence level of intervals. Tests are at 1 - level.
        seed: Seeds resampling, and the estimates that replace exact figures on very large tables.
    """

    by: str = "system"
    match: tuple[str, ...] | None = None
    test: Test = Test.MIXED
    total: Total = Total.MEAN
    metrics: tuple[str, ...] = ()
    level: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0.5 <= self.level < 1:
            raise InputError(
                f"The confidence level must be from 0.5 to below 1, as in 0.95, not {self.level}."
            )
        if self.seed < 0:
            raise InputError(f"The seed must be zero or more, not {self.seed}.")
