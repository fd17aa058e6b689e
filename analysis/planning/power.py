"""The default test's power in a balanced design, from the variances of ratings."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from analysis.inference.estimates import MIN_RANDOM_RATERS
from analysis.stopping.prospects import least_promising_z
from analysis.stopping.rounds import FULLY_RATED_SHARE
from analysis.stopping.rule import Rule, crossings


@dataclass(frozen=True)
class Variances:
    """In z units. `taste` is that of a rater's liking for a system."""

    source: float
    item: float
    taste: float
    residual: float


TYPICAL = Variances(source=0.08, item=0.15, taste=0.05, residual=0.72)
"""Round figures between those of WebNLG+ 2020 fluency and WMT22 German–English."""


@dataclass(frozen=True)
class Design:
    """`ratings` is of each item; with `stops_early`, only some tasks get that many.

    `paired` says that every system has an item for every source.
    """

    systems: int
    sources: float
    raters: int
    ratings: int = 3
    task_items: int = 8
    paired: bool = True
    stops_early: bool = False

    @property
    def ratings_per_item(self) -> float:
        return 1 + FULLY_RATED_SHARE * (self.ratings - 1) if self.stops_early else self.ratings

    @property
    def assignments(self) -> int:
        return math.ceil(math.ceil(self.systems * self.sources / self.task_items) * self.ratings_per_item)

    def variance_parts(self, variances: Variances) -> tuple[float, float, float]:
        """Of the difference between two systems: what is due to tastes, to noise and to items."""
        raters = min(self.raters, self.assignments)
        ratings = self.sources * self.ratings_per_item
        seen = min(self.systems, max(2, self.systems * ratings / raters))
        # A rater who sees only some of the systems spends more of their ratings on setting their own level.
        noise = variances.residual * (1 - 1 / self.systems) / (1 - 1 / seen)
        item = variances.item + (0 if self.paired else variances.source)
        full = FULLY_RATED_SHARE if self.stops_early else 1
        both = 1 / (full / (item + noise / self.ratings) + (1 - full) / (item + noise))
        # Tasks fall to raters by chance, so some raters' tastes weigh more than others'.
        weights = 1 / self.raters + 1 / min(self.assignments, ratings)
        taste = variances.taste * weights if raters >= MIN_RANDOM_RATERS else 0
        # Each rater's z is divided by a deviation that is itself uncertain.
        blur = 1 + 1 / (2 * max(1, self.systems * ratings / raters - 1))
        return 2 * blur * taste, 2 * blur * (both - item) / self.sources, 2 * blur * item / self.sources

    def error(self, variances: Variances) -> tuple[float, float]:
        """The standard error of a difference, and its degrees of freedom by Satterthwaite's formula."""
        taste, noise, item = self.variance_parts(variances)
        others, raters = self.systems - 1, min(self.raters, self.assignments)
        among_raters = (raters - 1) * others if raters >= MIN_RANDOM_RATERS else self.sources * others
        doubt = (taste + noise) ** 2 / among_raters + item**2 / max(1, (self.sources - 1) * others)
        return math.sqrt(taste + noise + item), max(1, (taste + noise + item) ** 2 / doubt)

    def power(self, variances: Variances, difference: float, alpha: float) -> float:
        """The chance to find that one pair differs, if it is tested at the level `alpha`."""
        error, df = self.error(variances)
        missed = special.nctdtr(df, difference / error, special.stdtrit(df, 1 - alpha / 2))
        return 1 - float(np.nan_to_num(missed))

    def sequential_power(
        self, variances: Variances, difference: float, alpha: float, negligible: float
    ) -> tuple[float, float]:
        """The same with `stop_early` and `give_up`, and the share of the ratings spent on average."""
        rule = Rule(round(self.sources * self.ratings_per_item), negligible)
        sizes = np.array(rule.sizes)
        errors, df = np.array(
            [replace(self, sources=n / self.ratings_per_item).error(variances) for n in sizes]
        ).T
        levels = rule.nominal_level(alpha, np.arange(1, len(sizes) + 1))
        critical = special.stdtrit(df, 1 - levels / 2)
        # To first order, an estimated error shifts the bound and widens the statistic's spread.
        mean = difference / errors
        bounds = mean + (critical * (1 - 1 / (4 * df)) - mean) / np.sqrt(1 + critical**2 / (2 * df))
        last_bound = float(-special.ndtri(levels[-1] / 2))
        floors = np.array([least_promising_z(size / rule.limit, last_bound) for size in sizes])
        exits = crossings(np.maximum.accumulate(errors**-2) + 1e-6 * sizes, bounds, mean[-1], floors)
        stopped = exits.sum(axis=1)
        return float(exits[:, 0].sum()), float(1 - stopped @ (1 - sizes / sizes[-1]))
