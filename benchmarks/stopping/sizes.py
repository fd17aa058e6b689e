"""Whether the sizes that `plan` gives reach their stated power."""

import math
from functools import partial

import numpy as np

from analysis.planning import Variances, Wish
from analysis.planning import plan as make_plan
from benchmarks.stopping.worlds import WORLDS, named, variances_of
from tests.support.crowds import Crowd, MemoryStock, fixed_study, stopping_study

TOLERANCE, STUDIES = 0.05, 400
WISHES = (
    Wish(systems=2, difference=0.2),
    Wish(systems=2, difference=0.4, raters=10),
    Wish(systems=3, difference=0.3, ratings=1, power=0.9),
    Wish(systems=6, difference=0.4, raters=30),
)


def finds(plan, effects, variances, early, seed):
    crowd = Crowd(effects, variances, plan.needed.raters, np.random.default_rng(seed))
    if early:
        stock = MemoryStock({system: range(2 * early.sources) for system in effects}, plan.wish.ratings)
        result = stopping_study(crowd, stock, early.ratings_per_system, early.negligible, gives_up=True)
    else:
        result = fixed_study(crowd, plan.needed.sources, plan.wish.ratings)
    return any(pair.significant and (pair.a, pair.b) == ("s1", "s0") for pair in result.comparisons)


def plan(pool, effort):
    print("| Variances | Systems | Difference | Raters | Ratings an item | Sources | Stated | Simulated |")
    gaps = []
    for number, world in enumerate(WORLDS):
        for wish in WISHES:
            # The planned pair is the best and the worst. A rater's z also spreads over the systems.
            shape = np.array([0, 1, *[0.5] * (wish.systems - 2)])
            lead = wish.difference / math.sqrt(1 - wish.difference**2 * shape.var())
            shrink = (wish.difference / lead) ** 2
            variances = variances_of(world)
            made = make_plan(wish, Variances(*(value * shrink for value in vars(variances).values())))
            seeds = [(number, wish.systems, each) for each in range(math.ceil(STUDIES * effort))]
            for early in (None, made.stop_early) if wish is WISHES[0] else (None,):
                power = np.mean(
                    list(pool.map(partial(finds, made, named(lead * shape), variances, early), seeds))
                )
                size = early or made.needed
                print(
                    f"| {world} | {wish.systems} | {wish.difference} | {made.needed.raters} | "
                    f"{'stops early' if early else wish.ratings} | {size.sources} | {size.power:.0%} | "
                    f"{power:.0%} |",
                    flush=True,
                )
                gaps.append(abs(power - size.power))
    return max(gaps) <= TOLERANCE
