"""The ranges into which Pratapa and Choudhury (2021) group each feature."""

import math
import statistics
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

# A value that is on an edge on paper, such as 1 − 7/10, must not cross it by a rounding error.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Buckets:
    """Adjoining ranges, each holding its upper edge. `closed` puts the lowest edge in the first."""

    edges: tuple[float, ...]
    labels: tuple[str, ...]
    closed: bool = False

    def label(self, value: float | None) -> str | None:
        """Return the label of the value's bucket, or None if it is missing or outside them all."""
        if value is None:
            return None
        position = bisect_left(self.edges, value - _TOLERANCE)
        if position == 0 and self.closed and value >= self.edges[0] - _TOLERANCE:
            position = 1
        return self.labels[position - 1] if 0 < position <= len(self.labels) else None


def intervals(*edges: float, closed: bool = False) -> Buckets:
    """Buckets labelled as intervals, such as `(5, 8]`."""
    labels = tuple(
        f"{'[' if closed and position == 0 else '('}{low:g}, {high:g}]"
        for position, (low, high) in enumerate(pairwise(edges))
    )
    return Buckets(edges, labels, closed)


def around_mean(values: Sequence[float]) -> Buckets:
    """One bucket on each side of the mean, a standard deviation wide: how the paper made those of ACS.

    Edges are rounded to two decimals, as the paper's are, so that a label says exactly what it holds.
    """
    mean = statistics.fmean(values)
    deviation = statistics.stdev(values) if len(values) > 1 else 0.0
    low, middle, high = (round(edge, 2) for edge in (max(0.0, mean - deviation), mean, mean + deviation))
    return intervals(low, middle, high, closed=low in (0, middle))


# A spreadsheet would turn "3-4", with a hyphen, into a date.
SWITCH_POINTS = Buckets((0, 1, 2, 4, 6, math.inf), ("1", "2", "3–4", "5–6", "7+"))
SL = intervals(5, 8, 11, 15, 20)
PFMS = intervals(0, 0.3, 0.5, 0.7, 1, closed=True)
ACS1 = intervals(0, 0.39, 0.98, closed=True)
ACS2 = intervals(0.9, 1.06, 1.21)
