"""Putting tasks on offer. `Study.rounds` holds the allocation's state, and the worker's notes."""

import copy
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from random import Random
from typing import TYPE_CHECKING

from annotations.design.tasks import Design
from annotations.domain import jobs
from annotations.domain.locking import locked
from annotations.domain.rounds.stock import StoredStock
from annotations.models import Assignment, Rater, Study, Task

if TYPE_CHECKING:
    from analysis.stopping.rounds import Rounds

ROUNDS_AHEAD = 2
"""How far finished work may run ahead of the worker's decisions, so that a dead worker wastes little."""


def begin(study: Study, design: Design) -> None:
    """Release the first round of a locked study whose items are stored."""
    from analysis.stopping.rounds import Rounds

    definition, wish = study.definition, study.definition.stop_early
    assert wish
    items = Counter(item.system for item in design.items)
    ratings, size = definition.task.ratings, definition.task.items
    limit = min(wish.ratings_per_system or math.inf, max(items.values()) * ratings)
    chance = Random(definition.seed).random()
    rounds = Rounds(int(limit), wish.negligible, size, ratings, chance, sorted(items), wish.give_up)
    fixed_places = math.ceil(len(design.items) / size) * ratings
    study.rounds = {
        "allocation": asdict(rounds),
        "last_items": {item.system: item.number for item in design.items},
        "fixed_places": fixed_places,
        "most_places": min(fixed_places, math.ceil(len(items) * limit / size) + ratings),
    }
    with allocating(study) as (rounds, stock):
        fill_round(study, rounds, stock, {})


@contextmanager
def allocating(study: Study, rater: Rater | None = None) -> Iterator[tuple["Rounds", StoredStock]]:
    """The allocation of a locked study. What the block changes in it is kept."""
    from analysis.stopping.rounds import Rounds

    rounds, stock = Rounds(**study.rounds["allocation"]), StoredStock(study, rater)
    withheld = _withheld(study, stock)
    rounds.released = dict(Counter(rounds.released) - withheld)
    yield rounds, stock
    rounds.released = dict(Counter(rounds.released) + withheld)
    study.rounds = study.rounds | {
        "allocation": asdict(rounds),
        "cursors": stock.cursors,
        "last_tasks": stock.last_tasks,
    }


def _withheld(study: Study, stock: StoredStock) -> Counter[str]:
    """Released ratings to make up for: those of flagged tasks, and places that this rater cannot take."""
    missing: Counter[str] = Counter()
    for task, systems in stock.systems_of(study.tasks.filter(flagged=True)):
        short = task.wanted - task.assignments.filter(status=Assignment.Status.VALID).count()
        missing += _times(systems, short)
    for task, systems in stock.systems_of(study.tasks.filter(free__gt=0) if stock.rater else ()):
        missing += _times(systems, task.free)
    return missing


def _times(items: Counter[str], places: int) -> Counter[str]:
    return Counter({system: count * places for system, count in items.items()})


def give_up_on(study: Study, task: Task) -> None:
    """Withdraw the free places of a task that a marketplace cannot fill, so that the round can end."""
    with locked(study), allocating(study) as (rounds, stock):
        task.refresh_from_db()
        for _, systems in stock.systems_of([task]):
            rounds.released = dict(Counter(rounds.released) - _times(systems, task.free))
        Task.objects.filter(pk=task.pk).update(wanted=task.wanted - task.free, free=0)
        study.place_count -= task.free
        study.changes += 1
        study.rounds = study.rounds | {"given_up": [*study.rounds.get("given_up", ()), task.number]}


def fill_round(study: Study, rounds: "Rounds", stock: StoredStock, valid: Mapping[str, int]) -> None:
    """Release what the round lacks, and note at how many valid ratings it can be over."""
    rounds.fill(stock)
    due, stall = (sum(valid.values()) + max(1, rounds.shortfall(valid, ahead)) for ahead in (0, ROUNDS_AHEAD))
    study.rounds = study.rounds | {"due": due, "stall": stall}


def is_running(study: Study) -> bool:
    return bool(study.rounds and study.rounds["allocation"]["open"])


def awaits_look(study: Study) -> bool:
    return is_running(study) and study.rating_count >= study.rounds["due"]


def _may_run_ahead(study: Study) -> bool:
    return is_running(study) and study.rating_count < study.rounds["stall"]


def can_release_for(study: Study, rater: Rater | None) -> bool:
    """Whether a rater who finds no task can have one of the next round."""
    if not _may_run_ahead(study):
        return False
    with allocating(copy.copy(study), rater) as (rounds, stock):
        return any(map(stock.has_more, rounds.below_limit()))


def release_for(study: Study, rater: Rater) -> bool:
    if not _may_run_ahead(study):
        return False
    with allocating(study, rater) as (rounds, stock):
        return rounds.release_ahead(stock)


def call_for_look(study: Study) -> None:
    """After a hand-in, so that the round's end does not wait for the worker's next turn."""
    if awaits_look(study):
        jobs.enqueue(study, "round")
