"""Share items out over tasks: a source's items together where they fit, and systems evenly."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter, itemgetter
from random import Random
from typing import TypeVar

from annotations.design.items import ItemData

Panel = list[ItemData]
"""What a rater judges at once: one item, or a set of items to compare."""

T = TypeVar("T")
_SYSTEM = attrgetter("system")


def grouped(things: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return list(groups.values())


def spread(things: Iterable[T], key: Callable[[T], Hashable], random: Random) -> list[T]:
    """Order things so that every stretch holds each key in about its overall proportion."""
    groups = grouped(things, key)
    random.shuffle(groups)
    placed = []
    for order, group in enumerate(groups):
        random.shuffle(group)
        offset = (order + 0.5) / len(groups)
        placed += [((place + offset) / len(group), thing) for place, thing in enumerate(group)]
    return [thing for _, thing in sorted(placed, key=itemgetter(0))]


def make_panels(items: Sequence[ItemData], size: int, random: Random) -> list[Panel]:
    """Form the sets to compare within each source. Items without a source are compared with each other."""
    if size == 1:
        return [[item] for item in items]
    panels = []
    for group in grouped(items, lambda item: item.source):
        if len(group) <= size:
            panels.append(group)
            continue
        ring = _rounds(group, random)
        # Each item of a pair meets two others; larger sets show most items once.
        starts = range(0, len(ring), 1 if size == 2 else size)
        panels += [[ring[(start + step) % len(ring)] for step in range(size)] for start in starts]
    return panels


def _rounds(items: list[ItemData], random: Random) -> list[ItemData]:
    """Take one item of each system at a time, in a new order each round, so that all systems meet."""
    systems = len({item.system for item in items})
    order = spread(items, lambda item: item.system, random)
    rounds = [order[start : start + systems] for start in range(0, len(order), systems)]
    return [item for batch in rounds for item in random.sample(batch, len(batch))]


def pack(panels: Sequence[Panel], size: int, random: Random) -> list[list[Panel]]:
    """Fill the fewest tasks of `size` panels, splitting a source only where it fits nowhere whole."""
    tasks: list[list[Panel]] = [[] for _ in range(math.ceil(len(panels) / size))]
    with_room: list[list[list[Panel]]] = [[] for _ in range(size)] + [list(tasks)]
    split: list[Panel] = []
    for group in _groups(panels, size, random):
        room = len(group)
        while room <= size and not with_room[room]:
            room += 1
        if room > size:
            split += group
        else:
            task = with_room[room].pop()
            task += group
            with_room[room - len(group)].append(task)
    for task in tasks:
        while split and len(task) < size:
            task.append(split.pop())
    random.shuffle(tasks)  # So that the first tasks, or a study stopped early, are a fair sample.
    return sorted(tasks, key=len, reverse=True)


def _groups(panels: Sequence[Panel], size: int, random: Random) -> list[list[Panel]]:
    """Each source's panels, cut to task size: largest first, and alike groups spread apart."""

    def systems_of_set(panel: Panel) -> tuple[str, ...]:
        return tuple(map(_SYSTEM, panel))

    def system_of_item(panel: Panel) -> str:
        return panel[0].system

    systems = systems_of_set if max(map(len, panels), default=1) > 1 else system_of_item
    groups = []
    for group in grouped(panels, lambda panel: panel[0].source or id(panel)):
        if len(group) <= size:
            group.sort(key=systems)
            groups.append(group)
            continue
        group = spread(group, systems, random)
        groups += [sorted(group[start : start + size], key=systems) for start in range(0, len(group), size)]
    by_size = sorted(grouped(groups, len), key=lambda alike: -len(alike[0]))
    return [
        group for alike in by_size for group in spread(alike, lambda each: tuple(map(systems, each)), random)
    ]
