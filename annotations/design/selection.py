"""Choose the items to rate by their scores."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from random import Random
from statistics import fmean, mode

from analysis.errors import InputError
from annotations.definition.study import StudyDefinition
from annotations.design.items import ItemData
from annotations.design.packing import grouped, spread
from annotations.fields import condition

Unit = list[ItemData]
"""What is kept or dropped as one: an item, or a source's items."""
Dropped = list[tuple[ItemData, str]]
"""Each with its reason."""


def by_source(definition: StudyDefinition, *, has_systems: bool) -> bool:
    """Dropping single items would judge each system on other inputs, and a weak one on its best texts."""
    unit = definition.scoring.unit
    return unit == "source" or (unit == "auto" and (has_systems or definition.set_size > 1))


def select(definition: StudyDefinition, name: str, items: list[ItemData]) -> tuple[list[ItemData], Dropped]:
    """Split a file's scored items into those to rate and the rest, both in their order."""
    selection = _Selection(definition, items)
    reasons = selection.run()
    kept = [item for item in items if item.number not in reasons]
    if not kept:
        raise InputError(f"{name}: scoring keeps none of the {len(items):,} items. {selection.ranges()}")
    return kept, [(item, reasons[item.number]) for item in items if item.number in reasons]


class _Selection:
    def __init__(self, definition: StudyDefinition, items: list[ItemData]) -> None:
        self.definition, self.scoring, self.items = definition, definition.scoring, items
        self.random = Random(f"{definition.seed}:selection:{items[0].number}")
        self.reasons: dict[int, str] = {}
        self.named = condition(self.scoring.keep_if).names if self.scoring.keep_if else frozenset()
        self.needed = [self.scoring.column(name) for name in (self.scoring.measure, *self.named)]

    def run(self) -> dict[int, str]:
        """The reason for each item that is dropped, by its number."""
        scoring = self.scoring
        if scoring.best_of_each:
            self._keep_best_of_each(scoring.best_of_each)
        whole = by_source(self.definition, has_systems=any(item.system for item in self.items))
        units = grouped(self._remaining(), lambda item: (whole and item.source) or item.number)
        if scoring.unscored == "drop":
            units = self._keep_where(units, lambda unit: all(map(self._is_scored, unit)), "no score")
        # What has no score at all cannot be judged, so it passes by the rules and comes on top.
        units = [unit for unit in units if any(map(self._is_scored, unit))]
        if scoring.keep_if:
            units = self._keep_where(units, self._meets_condition, "fails keep_if")
        if scoring.best and units:
            ranked = self._best_first(units)
            units = self._keep(units, _draw([ranked], scoring.best_count(_size(units))), "not among the best")
        if scoring.sample and units:
            self._keep(units, _draw(self._strata(units), scoring.sample), "not sampled")
        if self.definition.set_size > 1:
            sources = grouped(self._remaining(), lambda item: item.source)
            self._keep_where(sources, lambda source: len(source) > 1, "nothing left to compare it with")
        return self.reasons

    def ranges(self) -> str:
        """What a researcher needs in order to choose a limit that keeps something."""
        scored = [[item] for item in self.items if self._is_scored(item)]
        if not scored:
            return "None of them could be scored."
        values = {name: [self._mean(each, name) for each in scored] for name in sorted(self.named)}
        return " ".join(
            [f"The most frequent reason: {mode(self.reasons.values())}."]
            + [f"{name} runs from {min(each):.4g} to {max(each):.4g}." for name, each in values.items()]
        )

    def _remaining(self) -> list[ItemData]:
        return [item for item in self.items if item.number not in self.reasons]

    def _keep(self, units: list[Unit], chosen: list[Unit], reason: str) -> list[Unit]:
        kept = {item.number for unit in chosen for item in unit}
        self.reasons |= {item.number: reason for unit in units for item in unit if item.number not in kept}
        return chosen

    def _keep_where(self, units: list[Unit], passes: Callable[[Unit], bool], reason: str) -> list[Unit]:
        return self._keep(units, list(filter(passes, units)), reason)

    def _is_scored(self, item: ItemData) -> bool:
        return all(column in item.scores for column in self.needed)

    def _mean(self, unit: Unit, name: str) -> float:
        column = self.scoring.column(name)
        return fmean(float(item.scores[column]) for item in unit if self._is_scored(item))

    def _score(self, unit: Unit) -> float:
        return self._mean(unit, self.scoring.measure)

    def _meets_condition(self, unit: Unit) -> bool:
        return condition(self.scoring.keep_if).holds({name: self._mean(unit, name) for name in self.named})

    def _best_first(self, units: list[Unit]) -> list[Unit]:
        """Ties fall by lot: the file's order would favour whichever system it lists first."""
        return sorted(self.random.sample(units, len(units)), key=self._score, reverse=True)

    def _keep_best_of_each(self, count: int) -> None:
        for rivals in grouped(filter(self._is_scored, self.items), lambda item: (item.system, item.source)):
            units = [[item] for item in rivals]
            self._keep(units, self._best_first(units)[:count], "not among its system's best for the source")

    def _strata(self, units: list[Unit]) -> list[list[Unit]]:
        """The units by band of score, each band in a random order that takes systems in proportion."""
        scores, count = sorted(map(self._score, units)), self.scoring.strata
        if self.scoring.equal == "count":
            edges = [scores[len(scores) * step // count] for step in range(1, count)]
        else:
            edges = [scores[0] + (scores[-1] - scores[0]) * step / count for step in range(1, count)]
        strata: list[list[Unit]] = [[] for _ in range(count)]
        for unit in units:
            place = bisect_right(edges, self._score(unit))
            strata[place].append(unit)
            for item in unit if count > 1 else ():
                item.scores[self.scoring.column("stratum")] = place + 1
        return [
            spread(stratum, lambda unit: tuple(sorted({item.system for item in unit})), self.random)
            for stratum in strata
        ]


def _size(units: Iterable[Unit]) -> int:
    return sum(map(len, units))


def _draw(piles: list[list[Unit]], most_items: int) -> list[Unit]:
    """Take from the front of whichever pile has given least. At least one unit, and never part of one."""
    waiting = {place: pile[::-1] for place, pile in enumerate(piles) if pile}
    given = dict.fromkeys(waiting, 0)
    drawn: list[Unit] = []
    while waiting:
        place = min(waiting, key=given.__getitem__)
        unit = waiting[place].pop()
        if drawn and len(unit) > most_items:
            break
        drawn.append(unit)
        given[place] += len(unit)
        most_items -= len(unit)
        if not waiting[place]:
            del waiting[place]
    return drawn
