"""From what a researcher wants to find, or can spend, to the size of a study."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from scipy import optimize, special

from analysis.errors import InputError
from analysis.inference.estimates import MIN_RANDOM_RATERS
from analysis.planning.power import TYPICAL, Design, Variances
from analysis.stopping.rounds import MOST_SYSTEMS
from analysis.stopping.rule import FIRST_ROUND

MOST_SOURCES = 1_000_000
_FEWEST_SOURCES = 4
_TASTE_SHARE = 0.25
"""Of the variance that the wish allows. It sets the number of raters, if that is not given."""
_CURVE = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3)
_RANGES = {
    "systems": (2, 500),
    "difference": (0.01, 5),
    "power": (0.5, 0.999),
    "raters": (1, 1_000_000),
    "sources": (0, 10**9),
    "ratings": (1, 100),
    "task_items": (1, 200),
    "controls": (0, 200),
    "reward": (0, 10_000),
    "fee": (0, 10),
    "budget": (0.01, 10**9),
    "level": (0.5, 0.9999),
}


@dataclass(frozen=True)
class Wish:
    """What a study should find, and on what terms.

    Attributes:
        difference: Between two systems, in z.
        power: The chance to find it, for one given pair, after the correction for all pairs.
        raters: How many people take part. By default, enough that their tastes matter little.
        sources: How many there are already, if the plan should say what those can find.
        ratings: Of each item.
        controls: In each task, besides `task_items`.
        reward: For one task. `fee` is the marketplace's share on top of it.
        paired: Whether every system has an item for every source.
    """

    systems: int = 2
    difference: float = 0.2
    power: float = 0.8
    raters: int | None = None
    ratings: int = 3
    task_items: int = 8
    controls: int = 2
    reward: float = 0.25
    fee: float = 0.0
    budget: float | None = None
    paired: bool = True
    level: float = 0.95
    sources: int | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(
                    f"{name.replace('_', ' ').capitalize()} must be from {low:,} to {high:,}, not {value}."
                )
        if self.raters is not None and self.raters < self.ratings:
            raise InputError(f"{self.ratings} ratings of each item need at least as many raters.")
        if self.budget and not self.reward:
            raise InputError("A budget needs a reward for each task.")

    @property
    def alpha(self) -> float:
        """What Holm's correction leaves for a pair when no other differs."""
        return (1 - self.level) / math.comb(self.systems, 2)


@dataclass(frozen=True)
class Size:
    """One study. `paid_ratings` includes controls; `finds` is the least difference with the wished power."""

    sources: int
    items: int
    raters: int
    ratings_per_item: int
    assignments: int
    paid_ratings: int
    cost: float
    power: float
    finds: float


@dataclass(frozen=True)
class EarlyStop:
    """The same power with `stop_early`. The expected figures are for two systems that differ as wished."""

    sources: int
    raters: int
    ratings_per_system: int
    negligible: float
    most_cost: float
    expected_cost: float
    most_assignments: int
    expected_share: float
    power: float


@dataclass(frozen=True)
class Plan:
    """`needed` is None if the raters are too few for any size; `at_hand` and `affordable`, if not asked."""

    wish: Wish
    variances: Variances
    needed: Size | None
    alternatives: tuple[Size, ...]
    stop_early: EarlyStop | None
    at_hand: Size | None
    affordable: Size | None
    curve: tuple[Size, ...]
    advice: tuple[str, ...]


def plan(wish: Wish, variances: Variances = TYPICAL) -> Plan:
    if not all(0 <= value < 100 for value in vars(variances).values()) or variances.residual < 1e-6:
        raise InputError(
            "Variances are in z units: none may be negative, and the residual's must be above zero."
        )
    planner = _Planner(wish, variances)
    needed = planner.enough(wish.ratings)
    others = (planner.enough(n) for n in sorted({1, 2, 3} - {wish.ratings}) if n <= planner.raters)
    affordable = planner.affordable() if wish.budget else None
    at_hand = wish.sources or 0
    centre = (needed or affordable or planner.design(400, wish.ratings)).sources
    points = sorted({max(_FEWEST_SOURCES, round(centre * share)) for share in _CURVE})
    return Plan(
        wish,
        variances,
        planner.size(needed) if needed else None,
        tuple(planner.size(design) for design in others if design),
        planner.early_stop(),
        planner.size(planner.design(at_hand, wish.ratings)) if at_hand >= _FEWEST_SOURCES else None,
        planner.size(affordable) if affordable else None,
        tuple(planner.size(planner.design(sources, wish.ratings)) for sources in points),
        tuple(planner.advice(needed or planner.design(centre, wish.ratings), possible=bool(needed))),
    )


def fewest_sources(is_enough: Callable[[int], bool]) -> int | None:
    high = _FEWEST_SOURCES
    while not is_enough(high):
        if (high := 2 * high) > MOST_SOURCES:
            return None
    candidates = range(max(_FEWEST_SOURCES, high // 2), high + 1)
    return candidates[bisect_left(candidates, True, key=is_enough)]


class _Planner:
    def __init__(self, wish: Wish, variances: Variances) -> None:
        self.wish, self.variances = wish, variances
        allowed = (wish.difference / (special.ndtri(1 - wish.alpha / 2) + special.ndtri(wish.power))) ** 2
        ample = 5 * math.ceil(2 * variances.taste / (_TASTE_SHARE * allowed) / 5)
        self.ample_raters = max(ample, 2 * MIN_RANDOM_RATERS, wish.ratings)
        self.raters = wish.raters or self.ample_raters

    def design(self, sources: float, ratings: int) -> Design:
        wish = self.wish
        return Design(wish.systems, sources, self.raters, ratings, wish.task_items, wish.paired)

    def power(self, design: Design) -> float:
        return design.power(self.variances, self.wish.difference, self.wish.alpha)

    def cost(self, design: Design) -> float:
        return round(design.assignments * self.wish.reward * (1 + self.wish.fee), 2)

    def enough(self, ratings: int) -> Design | None:
        sources = fewest_sources(lambda sources: self.power(self.design(sources, ratings)) >= self.wish.power)
        return self.design(sources, ratings) if sources else None

    def affordable(self) -> Design:
        ratings, budget = self.wish.ratings, self.wish.budget or 0
        too_many = fewest_sources(lambda sources: self.cost(self.design(sources, ratings)) > budget)
        if too_many == _FEWEST_SOURCES:
            raise InputError(
                f"The smallest study costs {self.cost(self.design(too_many, ratings)):,.2f}, over the budget."
            )
        return self.design((too_many or MOST_SOURCES) - 1, ratings)

    def size(self, design: Design) -> Size:
        wish, items = self.wish, int(design.sources) * self.wish.systems
        error = design.error(self.variances)[0]

        def surplus(difference: float) -> float:
            return design.power(self.variances, difference, wish.alpha) - wish.power

        return Size(
            sources=int(design.sources),
            items=items,
            raters=min(design.raters, design.assignments),
            ratings_per_item=design.ratings,
            assignments=design.assignments,
            paid_ratings=items * design.ratings + design.assignments * wish.controls,
            cost=self.cost(design),
            power=self.power(design),
            finds=float(optimize.brentq(surplus, 0, 1e6 * error, xtol=1e-6)),
        )

    def early_stop(self) -> EarlyStop | None:
        wish, negligible = self.wish, self.wish.difference / 2

        def design(sources: int) -> Design:
            return replace(self.design(sources, wish.ratings), stops_early=True)

        def outcome(sources: int) -> tuple[float, float]:
            return design(sources).sequential_power(self.variances, wish.difference, wish.alpha, negligible)

        # Looks cost power, so the slow sum is needed only for sizes that would do without them.
        sources = fewest_sources(
            lambda n: self.power(design(n)) >= wish.power and outcome(n)[0] >= wish.power
        )
        if sources is None or wish.systems > MOST_SYSTEMS or self.raters < MIN_RANDOM_RATERS:
            return None
        sources = max(sources, math.ceil(FIRST_ROUND / design(sources).ratings_per_item))
        (power, share), most = outcome(sources), design(sources)
        limit = round(sources * most.ratings_per_item)
        return EarlyStop(
            sources,
            min(most.raters, most.assignments),
            limit,
            negligible,
            self.cost(most),
            round(share * self.cost(most), 2),
            most.assignments,
            share,
            power,
        )

    def advice(self, design: Design, *, possible: bool) -> list[str]:
        if design.raters < MIN_RANDOM_RATERS:
            return [
                f"With fewer than {MIN_RANDOM_RATERS} raters, the conclusion holds only for those raters."
            ]
        if not possible:
            return [
                f"No number of items is enough with {design.raters:,} raters, because their tastes in "
                f"systems differ. Recruit about {self.ample_raters:,}."
            ]
        more_raters = self.power(replace(design, raters=2 * design.raters))
        more_sources = self.power(replace(design, sources=2 * design.sources))
        better = (
            "raters would help more than more items"
            if more_raters > more_sources
            else "items would help more than more raters"
        )
        return [
            f"More {better}: sharing the same tasks among twice the raters gives a power of "
            f"{more_raters:.0%} for no more work, and twice the sources give {more_sources:.0%} for twice "
            "the work."
        ]
