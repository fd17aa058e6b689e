"""Whether more ratings are likely to decide a comparison. Giving up on one can only lower the error rates."""

import math
from collections.abc import Mapping, Sequence

from scipy import special

from analysis.results import Comparison
from analysis.stopping.rule import Rule

LEAST_CHANCE = 0.1
"""Of a verdict by the limit. In simulation, 0.06 to 0.1 needs the fewest ratings for a given power."""
_ALPHA = 0.05


def chance_beyond(z: float, share: float, bound: float) -> float:
    """The chance that a z statistic ends outside ±`bound`, given its value after a `share` of the ratings.

    This is predictive power with a flat prior.
    """
    centre, spread = z / math.sqrt(share), math.sqrt(1 / share - 1)
    return float(special.ndtr((centre - bound) / spread) + special.ndtr((-centre - bound) / spread))


def least_promising_z(share: float, bound: float) -> float:
    """The z under which a difference is given up, if it cannot be shown to be negligible either."""
    from scipy import optimize  # Only plans need it, and a rater's request may import this module.

    if share >= 1 or chance_beyond(0, share, bound) >= LEAST_CHANCE:
        return 0
    return float(optimize.brentq(lambda z: chance_beyond(z, share, bound) - LEAST_CHANCE, 0, bound))


def hopeless(rule: Rule, comparisons: Sequence[Comparison], done: Mapping[str, int]) -> list[Comparison]:
    """Those of one question's undecided comparisons that are unlikely to get either verdict by the limit."""

    def bound(alpha: float, rounds: int) -> float:
        return float(-special.ndtri(rule.nominal_level(alpha, rounds) / 2))

    # What Holm's correction now leaves for the next verdict. Negligibility is one-sided.
    last = len(rule.sizes)
    different = bound(_ALPHA / max(1, sum(not pair.significant for pair in comparisons)), last)
    small = bound(2 * _ALPHA / max(1, sum(not pair.negligible for pair in comparisons)), last)
    interval_widths = {rounds: 2 * bound(_ALPHA, rounds) for rounds in range(1, last)}

    def chance(pair: Comparison) -> float:
        rounds = min(done[pair.a], done[pair.b])
        if pair.difference is None or pair.interval is None or rounds not in interval_widths:
            return 1
        error = max((pair.interval[1] - pair.interval[0]) / interval_widths[rounds], 1e-12)
        z, share = pair.difference / error, rule.sizes[rounds - 1] / rule.limit
        room = max(0, rule.negligible / (error * math.sqrt(share)) - small)
        return chance_beyond(z, share, different) + 1 - chance_beyond(z, share, room)

    undecided = (pair for pair in comparisons if not (pair.significant or pair.negligible))
    return [pair for pair in undecided if chance(pair) < LEAST_CHANCE]
