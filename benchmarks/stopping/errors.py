"""How often a study that stops early is wrong."""

import math
from functools import partial

import numpy as np

from benchmarks.stopping.worlds import WORLDS, named, variances_of
from tests.support.crowds import Crowd, MemoryStock, stopping_study

MOST = 0.06
NEGLIGIBLE, LIMIT = 0.25, 600
IN_TURN = "in turn, 10 tasks each"
CASES = ((2, 10, 400), (2, IN_TURN, 400), (5, 30, 100))
"""Systems, raters and studies."""


def is_wrong(variances, systems, raters, gap, seed):
    """With a gap, one system is better than the rest by just over the negligible difference."""
    share = (systems - 1) / systems**2
    lead = gap / math.sqrt(1 - gap**2 * share)  # A rater's z also spreads over the systems.
    effects = named([0] * (systems - 1) + [lead])
    pool, turn = (3, 10) if raters == IN_TURN else (raters, 0)
    crowd = Crowd(effects, variances, pool, np.random.default_rng(seed), turn=turn)
    stock = MemoryStock({system: range(LIMIT) for system in effects})
    result = stopping_study(crowd, stock, LIMIT, NEGLIGIBLE)
    if gap:
        return any(pair.negligible and f"s{systems - 1}" in (pair.a, pair.b) for pair in result.comparisons)
    return any(pair.significant for pair in result.comparisons)


def errors(pool, effort):
    print("| Variances | Systems | Raters | Studies | False difference | False negligible |")
    worst = 0
    for number, world in enumerate(WORLDS):
        for systems, raters, studies in CASES:
            seeds = [(number, systems, each) for each in range(math.ceil(studies * effort))]
            study = partial(is_wrong, variances_of(world), systems, raters)
            rates = [np.mean(list(pool.map(partial(study, gap), seeds))) for gap in (0, 1.02 * NEGLIGIBLE)]
            print(
                f"| {world} | {systems} | {raters} | {len(seeds)} | {rates[0]:.1%} | {rates[1]:.1%} |",
                flush=True,
            )
            worst = max(worst, *rates)
    return worst <= MOST


def claims_after_giving_up(variances, systems, seed):
    """The negligible difference is too small for the limit to show, so most pairs are given up."""
    effects = named([0] * systems)
    crowd = Crowd(effects, variances, 30, np.random.default_rng(seed))
    stock = MemoryStock({system: range(LIMIT) for system in effects})
    result = stopping_study(crowd, stock, LIMIT, NEGLIGIBLE / 5, gives_up=True)
    return any(pair.significant for pair in result.comparisons), len(crowd.rows) / (systems * LIMIT)


def giving_up(pool, effort):
    print("| Variances | Systems | Studies | False difference | Share of the limit used |")
    worst = 0
    for number, world in enumerate(WORLDS):
        for systems, studies in ((2, 300), (5, 100)):
            seeds = [(number, systems, each) for each in range(math.ceil(studies * effort))]
            study = partial(claims_after_giving_up, variances_of(world), systems)
            wrong, used = np.mean(list(pool.map(study, seeds)), axis=0)
            print(f"| {world} | {systems} | {len(seeds)} | {wrong:.1%} | {used:.0%} |", flush=True)
            worst = max(worst, wrong)
    return worst <= MOST
