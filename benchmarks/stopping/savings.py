"""Paid ratings with `stop_early` and `checking`, against the fixed design at the same power.

The fixed design is given every advantage: it is sized from the true differences and variances, and analysed
by the ordinary single-look test. Power is the share of the closest pairs found in the right direction.
"""

import itertools
import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import optimize, special

from analysis.inference.estimates import holm
from analysis.planning import Design
from analysis.planning.plans import fewest_sources
from annotations.definition.saving import Checking
from benchmarks.stopping.worlds import WORLDS, named, variances_of
from tests.support.crowds import (
    CONTROLS,
    PASS_RATES,
    TASK_ITEMS,
    Crowd,
    MemoryStock,
    fixed_study,
    stopping_study,
)

POWER, TARGET = 0.8, 2
SPARE_POWER = 0.04
"""The planned power is for one pair alone. With this much more, stopping early matches the fixed design's."""
CLOSE, DISTANT = 0.2, 0.5
STUDIES = {2: 150, 4: 80, 10: 24}
MISJUDGED_STUDIES = 30
CARELESS = 0.15
CHECKING = Checking(trust_after=2, stop_guessers=True)


def gaps_of(systems, spacing):
    """Among distant systems, the best two are still close, unless there are only two."""
    if spacing == "close":
        return np.full(systems - 1, CLOSE)
    return np.array([DISTANT] * (systems - 2) + [CLOSE if systems > 2 else DISTANT])


def level_left_by_holm(gaps):
    """The level at which a single test of a closest pair has the power that Holm's procedure gives it."""
    noise = np.random.default_rng(0).standard_normal((400, len(gaps) + 1)) / math.sqrt(2)
    closest = np.flatnonzero(gaps == gaps.min())

    def shortfall(signal):
        scores = np.append(0, gaps.cumsum()) * signal / gaps.min() + noise
        p = 2 * special.ndtr(-np.abs(scores[:, :, None] - scores[:, None, :])) + np.diag(
            [np.nan] * len(noise.T)
        )
        return np.mean([holm(each)[closest, closest + 1] <= 0.05 for each in p]) - POWER

    if len(closest) == 1:
        return 0.05  # The other pairs fall first.
    return 2 * special.ndtr(special.ndtri(POWER) - optimize.bisect(shortfall, 2, 5, xtol=0.01))


def sizes(variances, gaps, careless):
    """The raters, the fixed design's sources, and the sources and limit with early stopping, and the gap."""
    alpha, passing = level_left_by_holm(gaps), careless * PASS_RATES[True]
    gap = gaps.min() * (1 - passing / (passing + (1 - careless) * PASS_RATES[False]))
    allowed = (gap / (special.ndtri(1 - alpha / 2) + special.ndtri(POWER))) ** 2
    raters = max(20, math.ceil(2 * variances.taste / (allowed / 4)))
    fixed = Design(len(gaps) + 1, 0, raters)
    early = replace(fixed, stops_early=True)
    sources = fewest_sources(lambda n: replace(fixed, sources=n).power(variances, gap, alpha) >= POWER)
    pool = fewest_sources(
        lambda n: (
            replace(early, sources=n).sequential_power(variances, gap, alpha, gap / 2)[0]
            >= POWER + SPARE_POWER
        )
    )
    return raters, sources, pool, round(pool * early.ratings_per_item), gaps.min()


def one_study(variances, gaps, careless, size, seed):
    raters, sources, pool, limit, planned_gap = size
    effects = named(np.append(0, gaps.cumsum()))
    closest = {(f"s{at + 1}", f"s{at}") for at in np.flatnonzero(gaps == gaps.min())}
    negligible = planned_gap / 2 / math.sqrt(1 + np.var(list(effects.values())))
    random = np.random.default_rng(seed)
    plain = Crowd(effects, variances, raters, random, careless, Checking().stops)
    checked = Crowd(effects, variances, raters, random, careless, CHECKING.stops, CHECKING.trusts)
    stock = MemoryStock({system: range(2 * pool) for system in effects})
    results = fixed_study(plain, sources), stopping_study(checked, stock, limit, negligible, gives_up=True)
    found = [
        sum(c.significant for c in result.comparisons if (c.a, c.b) in closest) / len(closest)
        for result in results
    ]
    return plain.paid, checked.paid, checked.assignments * (TASK_ITEMS + CONTROLS), *found


def savings(pool, effort):
    print(
        "| Variances | Systems | Careless | Fixed | Early | Ratio | With every control | Fixed power | "
        "Early power |"
    )
    rows = []
    for number, (world, systems, spacing, careless) in enumerate(
        itertools.product(WORLDS, STUDIES, ("close", "distant"), (0, CARELESS))
    ):
        variances, gaps = variances_of(world), gaps_of(systems, spacing)
        study = partial(one_study, variances, gaps, careless, sizes(variances, gaps, careless))
        seeds = [(number, each) for each in range(math.ceil(STUDIES[systems] * effort))]
        fixed, early, unchecked, *power = np.mean(list(pool.map(study, seeds)), axis=0)
        rows.append((fixed / early, fixed / unchecked, *power))
        print(
            f"| {world} | {systems} {spacing} | {careless:.0%} | {fixed:,.0f} | {early:,.0f} | "
            f"{fixed / early:.2f} | {fixed / unchecked:.2f} | {power[0]:.0%} | {power[1]:.0%} |",
            flush=True,
        )
    ratio, unchecked, *power = np.mean(rows, axis=0)
    print(f"| Mean | | | | | {ratio:.2f} | {unchecked:.2f} | {power[0]:.1%} | {power[1]:.1%} |")
    return ratio >= TARGET and power[1] >= power[0]


def misjudged(pool, effort):
    """Both designs are planned for close systems, but the truth is otherwise. This has no target."""
    print("| Variances | Systems | True gap | Fixed | Early | Ratio |")
    for number, (world, systems, gap) in enumerate(itertools.product(WORLDS, (2, 4), (0, DISTANT))):
        variances = variances_of(world)
        size = sizes(variances, gaps_of(systems, "close"), 0)
        study = partial(one_study, variances, np.full(systems - 1, gap), 0, size)
        seeds = [(number, each) for each in range(math.ceil(MISJUDGED_STUDIES * effort))]
        fixed, early, *_ = np.mean(list(pool.map(study, seeds)), axis=0)
        print(
            f"| {world} | {systems} | {gap} | {fixed:,.0f} | {early:,.0f} | {fixed / early:.2f} |", flush=True
        )
    return True
