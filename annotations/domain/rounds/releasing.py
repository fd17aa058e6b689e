"""Putting tasks on offer. `Study.rounds` holds the allocation's state, and the worker's notes."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from random import Random
from typing import TYPE_CHECKING

from annotations.design.tasks import Design
from annotations.domain import jobs
from annotations.domain.rounds.stock import StoredStock
from annotations.models import Assignment, Rater, Study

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
    rounds = Rounds(
        int(limit), wish.negligible, size, ratings, Random(definition.seed).random(), sorted(items)
    )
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
    rounds, stock = allocation_of(study), StoredStock(study, rater)
    withheld = _withheld(study, stock)
    rounds.released = dict(Counter(rounds.released) - withheld)
    yield rounds, stock
    rounds.released = dict(Counter(rounds.released) + withheld)
    study.rounds = study.rounds | {
        "allocation": asdict(rounds),
        "cursors": stock.cursors,
        "last_tasks": stock.last_tasks,
    }


def allocation_of(study: Study) -> "Rounds":
    from analysis.stopping.rounds import Rounds

    return Rounds(**study.rounds["allocation"])


def _withheld(study: Study, stock: StoredStock) -> Counter[str]:
    """The ratings that flagged tasks will not get, which other tasks have to make up for."""
    missing: Counter[str] = Counter()
    for task, systems in stock.systems_of(study.tasks.filter(flagged=True)):
        short = task.wanted - task.assignments.filter(status=Assignment.Status.VALID).count()
        missing.update({system: short * items for system, items in systems.items()})
    return missing


def fill_round(study: Study, rounds: "Rounds", stock: StoredStock, valid: Mapping[str, int]) -> None:
    """Release what the round lacks, and note at how many valid ratings it can be over."""
    rounds.fill(stock)
    due, stall = (sum(valid.values()) + max(1, rounds.shortfall(valid, ahead)) for ahead in (0, ROUNDS_AHEAD))
    study.rounds = study.rounds | {"due": due, "stall": stall}


def is_running(study: Study) -> bool:
    return bool(study.rounds and study.rounds["allocation"]["open"])


def awaits_look(study: Study) -> bool:
    return is_running(study) and study.rating_count >= study.rounds["due"]


def can_release_for(study: Study, rater: Rater | None) -> bool:
    """Whether a rater who finds no task can have one of the next round."""
    if not is_running(study) or study.rating_count >= study.rounds["stall"]:
        return False
    return any(map(StoredStock(study, rater).has_more, allocation_of(study).below_limit()))


def release_for(study: Study, rater: Rater) -> bool:
    if not can_release_for(study, rater):
        return False
    with allocating(study, rater) as (rounds, stock):
        return rounds.release_ahead(stock)


def call_for_look(study: Study) -> None:
    """After a hand-in, so that the round's end does not wait for the worker's next turn."""
    if awaits_look(study):
        jobs.enqueue(study, "round")
