"""Which systems are rated next. The state is plain data; a `Stock` keeps the items and tasks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from analysis.results import Comparison
from analysis.stopping.prospects import hopeless
from analysis.stopping.rule import Rule

FULLY_RATED_SHARE = 0.15
"""Of the tasks. They get every rating, so that agreement can be measured."""
MOST_SYSTEMS = 100

Counts = Mapping[str, int]


class Stock(Protocol):
    """A study's items and tasks. Every system's items come in one random order of sources."""

    def unused(self, system: str, most: int) -> Sequence[Any]:
        """The system's next items that are in no task yet."""

    def add_task(self, items: Sequence[Any], ratings: int) -> None: ...

    def rate_again(self, system: str) -> Counts:
        """Add a rating to a task with this system, if one has room, and return its items by system."""

    def has_more(self, system: str) -> bool:
        """Whether `unused` or `rate_again` would give anything."""


@dataclass
class Rounds:
    """The state of a study that stops early.

    Attributes:
        most_ratings: Of one task.
        chance: From 0 to 1. It decides which tasks are fully rated.
        open: The systems that are still being rated. With none, the study is over.
        gives_up: Whether to drop a comparison that is unlikely to be decided by the limit.
        done: Each system's finished rounds, at the last look.
        released: Each system's ratings that are valid, being made or on offer.
    """

    limit: int
    negligible: float
    task_items: int
    most_ratings: int
    chance: float
    open: list[str]
    gives_up: bool = False
    done: dict[str, int] = field(default_factory=dict)
    released: dict[str, int] = field(default_factory=dict)
    turn: int = 0
    tasks: int = 0

    def __post_init__(self) -> None:
        self.rule = Rule(self.limit, self.negligible)

    def target(self, system: str, ahead: int = 0) -> int:
        """The ratings with which its present round ends, or a later one."""
        sizes = self.rule.sizes
        return sizes[min(self.done.get(system, 0) + ahead, len(sizes) - 1)]

    def shortfall(self, valid: Counts, ahead: int = 0) -> int:
        """How many more valid ratings the round needs, at the least."""
        return sum(max(0, self.target(system, ahead) - valid.get(system, 0)) for system in self.open)

    def fill(self, stock: Stock) -> None:
        """Release the rest of the round."""
        while self._release(
            stock, [one for one in self.open if self.released.get(one, 0) < self.target(one)]
        ):
            pass

    def release_ahead(self, stock: Stock) -> bool:
        """Release one task of the next round, for a rater who would otherwise wait for this one to end."""
        return self._release(stock, self.below_limit())

    def below_limit(self) -> list[str]:
        return [system for system in self.open if self.released.get(system, 0) < self.limit]

    def finished_rounds(self, valid: Counts, stock: Stock) -> dict[str, int] | None:
        """Each system's rounds, once every open system has finished one more or never will."""
        done = {system: self.rule.rounds_done(valid.get(system, 0)) for system in {*self.done, *self.open}}
        waiting = (one for one in self.open if done[one] <= self.done.get(one, 0))
        return done if all(self._is_spent(system, valid, stock) for system in waiting) else None

    def decide(
        self, done: dict[str, int], questions: Sequence[Sequence[Comparison]], valid: Counts, stock: Stock
    ) -> None:
        """After a look, keep rating the systems of the pairs that are undecided and can still be helped.

        `questions` holds the comparisons of each one that counts. A pair that is in none is undecided.
        """
        closed: dict[frozenset[str], bool] = {}
        for comparisons in questions:
            given_up = set(hopeless(self.rule, comparisons, done) if self.gives_up else ())
            for one in comparisons:
                pair = frozenset((one.a, one.b))
                closed[pair] = closed.get(pair, True) and (
                    one.significant or one.negligible or one in given_up
                )
        able = sorted(system for system in done if not self._is_spent(system, valid, stock))
        self.done = done
        self.open = [a for a in able if any(a != b and not closed.get(frozenset((a, b))) for b in able)]

    def _is_spent(self, system: str, valid: Counts, stock: Stock) -> bool:
        have = valid.get(system, 0)
        return have >= self.limit or (have >= self.released.get(system, 0) and not stock.has_more(system))

    def _release(self, stock: Stock, needy: list[str]) -> bool:
        """A new source tells more than a second rating, so tasks are rated again only when items run out."""
        for system in sorted(needy, key=lambda system: self.released.get(system, 0)):
            if added := self._new_task(stock) if stock.unused(system, 1) else stock.rate_again(system):
                for name, count in added.items():
                    self.released[name] = self.released.get(name, 0) + count
                return True
        return False

    def _new_task(self, stock: Stock) -> Counts:
        """The open systems take turns, so that a task holds whole sources wherever they fit."""
        each = math.ceil(self.task_items / len(self.open))
        order = [self.open[(self.turn + step) % len(self.open)] for step in range(len(self.open))]
        chosen: list[tuple[int, int, str, Any]] = []
        for place, system in enumerate(order):
            chosen += ((rank, place, system, item) for rank, item in enumerate(stock.unused(system, each)))
            if each == 1 and len(chosen) == self.task_items:
                break
        chosen = sorted(chosen, key=lambda one: one[:2])[: self.task_items]
        self.turn += chosen[-1][1] + 1
        self.tasks += 1
        before, after = (
            int(FULLY_RATED_SHARE * tasks + self.chance) for tasks in (self.tasks - 1, self.tasks)
        )
        ratings = self.most_ratings if after > before else 1
        stock.add_task([item for *_, item in chosen], ratings)
        systems = [system for _, _, system, _ in chosen]
        return {system: ratings * systems.count(system) for system in systems}
