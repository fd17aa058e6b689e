"""Build a study's tasks: its items, packed, plus each task's controls."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from random import Random

from analysis.errors import InputError
from annotations.definition.study import Control, StudyDefinition
from annotations.design.degrade import degrade
from annotations.design.items import ItemData, Known, Tables, read_controls, read_items
from annotations.design.packing import Panel, grouped, make_panels, pack
from annotations.design.repeats import OneRowPerItem
from annotations.design.selection import Dropped, select

Score = Callable[[Sequence[ItemData]], None]
"""Gives items their scores. Without one, as in a preview, every item is kept."""

MOST_CONTROL_PLACES = 10_000_000
_CONTENT = attrgetter("text", "system", "source")


@dataclass
class TaskData:
    panels: list[Panel]
    twins: list[tuple[int, int]] = field(default_factory=list)
    """Places of panels that should not be shown side by side: a copy and its original."""

    def numbers(self) -> list[list[int]]:
        return [[item.number for item in panel] for panel in self.panels]


@dataclass
class Design:
    items: list[ItemData]
    controls: list[ItemData]
    tasks: list[TaskData]
    skipped: int = 0
    """Rows that an earlier file already had."""
    only_new_systems: bool = False
    dropped: Dropped = field(default_factory=list)
    reading: list[str] = field(default_factory=list)
    """Notes on the rows of its files that were skipped or merged."""

    def notes(self) -> list[str]:
        """What the researcher would want to know before anyone rates."""
        notes = list(self.reading)
        if self.skipped:
            notes.append(f"{self.skipped:,} rows were already in the study, and are not rated again.")
        if self.only_new_systems:
            notes.append(
                "These systems share no task with the earlier ones, so they can be compared with them only "
                "through raters who do both. For a sound comparison, open a copy with every system."
            )
        tasks_of_source = Counter(
            source
            for task in self.tasks
            for source in {item.source for panel in task.panels for item in panel if not item.control}
            if source
        )
        if split := sum(count > 1 for count in tasks_of_source.values()):
            notes.append(
                f"{split:,} of {len(tasks_of_source):,} sources are split over several tasks. To keep them "
                "whole, make the items in a task a multiple of the items in a source."
            )
        if repeated := len(self.items) - len(set(map(_CONTENT, self.items))):
            notes.append(
                f"{repeated:,} items repeat the text, system and source of another. Each is rated. "
                "To rate each once, set items › repeats to once."
            )
        names = {item.system for item in self.items}
        if alike := [group for group in grouped(sorted(names), str.casefold) if len(group) > 1]:
            notes.append(f"{' and '.join(alike[0])} differ only in capitals, but count as different systems.")
        if not any(item.system for item in self.items):
            notes.append("The items have no system column, so the results will not rank systems.")
        return notes


def design_study(definition: StudyDefinition, tables: Tables, score: Score | None = None) -> Design:
    numbers = itertools.count(1)
    items: list[ItemData] = []
    added: list[ItemData] = []
    known, merging = Known(), OneRowPerItem(definition.items, tables)
    for name in definition.items.file:
        known.add((item.key, item.text, item.system, item.source) for item in added)
        added = read_items(definition, name, merging, numbers, known)
        _require_same_roles(name, added[0], bool((items or added)[0].system))
        items += added
    controls = [
        item
        for control in definition.controls
        if control.kind == "file"
        for item in read_controls(definition, control, tables, numbers, items)
    ]
    name = ", ".join(definition.items.file)
    items, dropped = _choose(definition, name, items, score)
    tasks, copies = _build(definition, name, items, controls, numbers)
    files = [
        *definition.items.file,
        *(each.file for each in definition.controls if each.kind == "file" and each.file),
    ]
    reading = _skipped_rows(files, tables) + merging.notes
    return Design(items, controls + copies, tasks, known.skipped, dropped=dropped, reading=reading)


def _skipped_rows(files: Sequence[str], tables: Tables) -> list[str]:
    return [
        f"{name}: {note}" for name in dict.fromkeys(files) for note in tables(name).attrs.get("notes", ())
    ]


def held_back(definition: StudyDefinition, design: Design) -> Design:
    """The design with no task built yet, and its items numbered in a random order of sources."""
    from analysis.stopping.rounds import MOST_SYSTEMS

    if not 2 <= len({item.system for item in design.items}) <= MOST_SYSTEMS:
        raise InputError(
            f"stop_early needs items with a system column that names 2 to {MOST_SYSTEMS} systems."
        )
    random = Random(f"{definition.seed}:rounds")
    sources = grouped(random.sample(design.items, len(design.items)), lambda item: item.source or item.number)
    random.shuffle(sources)
    numbered = zip(
        itertools.chain.from_iterable(sources), (item.number for item in design.items), strict=True
    )
    items = [replace(item, number=number) for item, number in numbered]
    controls = [item for item in design.controls if item.original is None]
    return replace(design, items=items, controls=controls, tasks=[])


def design_task(
    definition: StudyDefinition, items: list[ItemData], controls: Sequence[ItemData], numbers: Iterator[int]
) -> tuple[TaskData, list[ItemData]]:
    """One task of these items, and the copies that it needs as controls."""
    [task], copies = _build(definition, "", items, controls, numbers)
    return task, copies


def design_addition(
    definition: StudyDefinition,
    name: str,
    tables: Tables,
    *,
    controls: Sequence[ItemData],
    first_number: int,
    known: Known,
    score: Score | None = None,
) -> Design:
    """New tasks for a further items file, sharing the `controls` that the study read from files."""
    numbers = itertools.count(first_number)
    merging = OneRowPerItem(definition.items, tables)
    items = read_items(definition, name, merging, numbers, known)
    systems = {system for _, system, _ in known.contents}
    _require_same_roles(name, items[0], any(systems))
    items, dropped = _choose(definition, name, items, score)
    tasks, copies = _build(definition, name, items, controls, numbers)
    only_new_systems = systems.isdisjoint(item.system for item in items)
    reading = _skipped_rows([name], tables) + merging.notes
    return Design(items, copies, tasks, known.skipped, only_new_systems, dropped, reading)


def _choose(
    definition: StudyDefinition, name: str, items: list[ItemData], score: Score | None
) -> tuple[list[ItemData], Dropped]:
    if score is None:
        return items, []
    score(items)
    return select(definition, name, items)


def _require_same_roles(name: str, item: ItemData, has_systems: bool) -> None:
    if bool(item.system) != has_systems:
        raise InputError(f"{name}: either every items file has a system column, or none does.")


def _build(
    definition: StudyDefinition,
    name: str,
    items: list[ItemData],
    controls: Sequence[ItemData],
    numbers: Iterator[int],
) -> tuple[list[TaskData], list[ItemData]]:
    random = Random(f"{definition.seed}:{items[0].number}")
    for lone, *others in grouped(items, lambda item: item.source) if definition.set_size > 1 else ():
        if not others:
            raise InputError(
                f"{name}: item {lone.key} (“{lone.text[:40]}”) is the only one of its source, "
                "so there is nothing to compare it with."
            )
    packed = pack(make_panels(items, definition.set_size, random), definition.task.items, random)
    if (places := len(packed) * sum(each.per_task for each in definition.controls)) > MOST_CONTROL_PLACES:
        raise InputError(
            f"{name}: the tasks would hold {places:,} controls, over the limit of {MOST_CONTROL_PLACES:,}. "
            "Put more items or fewer controls in a task."
        )
    pools = {
        control.name: _pool(definition, control, controls, random)
        for control in definition.controls
        if control.kind == "file"
    }
    copier = _Copier(items, numbers, random)
    copied = len(pools) < len(definition.controls)
    tasks = []
    for panels in packed:
        task = TaskData(list(panels))
        originals = itertools.cycle(random.sample(range(len(panels)), len(panels)) if copied else ())
        for control in definition.controls:
            for _ in range(control.per_task):
                if control.kind == "file":
                    task.panels.append(next(pools[control.name]))
                else:
                    original = next(originals)
                    task.twins.append((original, len(task.panels)))
                    task.panels.append(copier.copy(panels[original], control))
        tasks.append(task)
    return tasks, copier.made


def _pool(
    definition: StudyDefinition, control: Control, controls: Sequence[ItemData], random: Random
) -> Iterator[Panel]:
    """A control's panels in turn, so that a rater who takes task after task meets few of them twice."""
    own = [item for item in controls if item.control == control.name]
    size = definition.set_size
    panels = [[item] for item in own] if size == 1 else grouped(own, lambda item: item.source)
    if size > 1 and not all(2 <= len(panel) <= size for panel in panels):
        raise InputError(
            f"{control.file}: this study compares texts, so its controls must come in sets too. "
            f"Add a source column that gives the same value to the rows of a set (2 to {size} rows)."
        )
    if len(panels) < control.per_task:
        raise InputError(
            f"{control.file}: each task needs {control.per_task} different controls from this file, "
            f"but it has {len(panels)}."
        )
    random.shuffle(panels)
    return itertools.cycle(panels)


class _Copier:
    """Makes repeats and degraded copies of a task's own items."""

    def __init__(self, items: list[ItemData], numbers: Iterator[int], random: Random) -> None:
        self.items, self.numbers, self.random = items, numbers, random
        self.made: list[ItemData] = []

    def copy(self, panel: Panel, control: Control) -> Panel:
        if control.kind == "repeat":
            return [self._copy(item, control, "repeat", item.text) for item in panel]
        original, *others = self.random.sample(panel, len(panel))
        candidates = self.random.sample(self.items, min(len(self.items), 5))
        unrelated = next((item for item in candidates if item.source != original.source), candidates[0])
        damaged = self._copy(
            original, control, "degraded", degrade(original.text, unrelated.text, self.random)
        )
        # In a comparison, the damaged text has to stand beside its original.
        beside = [original, *others[1:]] if others else []
        return [damaged, *(self._copy(item, control, "companion", item.text) for item in beside)]

    def _copy(self, item: ItemData, control: Control, role: str, text: str) -> ItemData:
        key = f"{item.key}-{control.name}" if role == "degraded" else item.key
        copy = replace(
            item,
            number=next(self.numbers),
            key=key,
            text=text,
            control=control.name,
            role=role,
            original=item.number,
            scores={},
        )
        self.made.append(copy)
        return copy
