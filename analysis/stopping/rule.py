"""A group-sequential test: the evidence that each round needs, so that all looks together are one test."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import special

from analysis.coding import Floats

FIRST_ROUND = 30
GROWTH = 1.25
HORIZON = 20
"""Over the negligible difference squared: about the ratings per system by which most pairs are decided."""
_GRID = 51


@dataclass(frozen=True)
class Rule:
    """All that the test depends on. It is fixed before the first rating.

    Attributes:
        limit: The most ratings that a system gets.
        negligible: A difference, in z, too small to matter.
    """

    limit: int
    negligible: float

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """A system's ratings at the end of each round."""
        sizes, size = [], FIRST_ROUND
        while size * GROWTH**0.5 < self.limit:
            sizes.append(size)
            size = max(size + FIRST_ROUND, round(size * GROWTH))
        return (*sizes, self.limit)

    @cached_property
    def weights(self) -> Floats:
        """A round's level is in proportion to its size, which saves most of it for the later rounds."""
        horizon = min(self.limit, HORIZON / self.negligible**2)
        return np.asarray(np.minimum(np.array(self.sizes) / horizon, 1))

    def rounds_done(self, ratings: int) -> int:
        return bisect_right(self.sizes, ratings)

    def weight(self, rounds: Any) -> Floats:
        """NaN before the first round has ended."""
        return np.asarray(np.append(np.nan, self.weights)[np.minimum(rounds, len(self.sizes))])

    def overall_p(self, p: Floats, rounds: Any) -> Floats:
        """The chance, with no difference, of evidence as strong as this two-sided `p` in any round."""
        scales, chances = _calibration(self)
        with np.errstate(divide="ignore"):
            scale = np.log(p / self.weight(rounds))
        # Below the table, looks hardly overlap, and the chance is in proportion to the scale.
        beyond = np.minimum(scale - scales[0], 0)
        return np.asarray(np.exp(np.interp(scale, scales, chances) + beyond))

    def nominal_level(self, alpha: float, rounds: Any) -> Floats:
        """What a two-sided p must be below after so many rounds, for `alpha` over all of them."""
        scales, chances = _calibration(self)
        beyond = min(np.log(alpha) - chances[0], 0)
        return np.asarray(np.exp(np.interp(np.log(alpha), chances, scales) + beyond) * self.weight(rounds))


@lru_cache(maxsize=64)
def _calibration(rule: Rule) -> tuple[Floats, Floats]:
    """The logarithms of some multiples of the weights, and of the chance that a p ever falls below them."""
    scales = np.append(np.geomspace(1e-6, 1e-2, 9)[:-1], np.geomspace(1e-2, 1, 17))
    sizes = np.array(rule.sizes, dtype=float)
    chances = [crossings(sizes, -special.ndtri(scale * rule.weights / 2), 0).sum() for scale in scales]
    return np.log(scales), np.log(np.minimum(chances, 1))


def crossings(information: Floats, bounds: Floats, drift: float, floors: Floats | float = 0) -> Floats:
    """The chance that a z statistic first leaves ±`bounds` at each look, upwards and downwards.

    Its mean is `drift` at the last look. A third column has the chance that it ends within ±`floors` instead.
    This is the recursion of Armitage, McPherson and Rowe (1969).
    """
    times = information / information[-1]
    simpson = np.where(np.arange(_GRID) % 2, 4.0, 2.0)
    simpson[[0, -1]] = 1
    places, mass, before = np.zeros(1), np.ones(1), 0.0
    exits = []
    for time, bound, floor in zip(times, bounds, np.minimum(floors, bounds), strict=True):
        spread, edge, inner = np.sqrt(time - before), bound * np.sqrt(time), floor * np.sqrt(time)
        centres = places + drift * (time - before)
        beyond = np.array([centres - edge, -edge - centres, inner - centres, -inner - centres]) / spread
        above, below, under_top, under_bottom = special.ndtr(beyond) @ mass
        exits.append([above, below, under_top - under_bottom])
        side = np.linspace(inner, edge, _GRID)
        places, widths = np.append(-side, side), np.tile(simpson, 2) * (side[1] - side[0]) / 3
        density = np.exp(-0.5 * (np.subtract.outer(places, centres) / spread) ** 2) @ mass
        mass = density * widths / (spread * np.sqrt(2 * np.pi))
        before = time
    return np.array(exits)
