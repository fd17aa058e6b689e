"""A locked study's items and tasks, as the allocation asks for them."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from django.db.models import F

from annotations.design.items import ItemData
from annotations.design.tasks import design_task
from annotations.domain.places import settle
from annotations.domain.storing import ITEM_FIELDS
from annotations.models import Item, Rater, Study, Task

_TASKS_AT_ONCE = 50


class StoredStock:
    """Items were numbered in a random order of sources, so a system's unused ones are those past a cursor.

    It reads all rows, as `Study.items` does not see those of the running transaction.
    With a `rater`, only what that rater could take is offered for another rating.
    """

    def __init__(self, study: Study, rater: Rater | None = None) -> None:
        self.study, self.rater = study, rater
        self.cursors: dict[str, int] = dict(study.rounds.get("cursors", {}))
        self.last_tasks: dict[str, int] = dict(study.rounds.get("last_tasks", {}))

    def unused(self, system: str, most: int) -> list[ItemData]:
        cursor, last = self.cursors.get(system, 0), self.study.rounds["last_items"][system]
        rows = self.study.item_rows.filter(control="", system=system, number__range=(cursor + 1, last))
        return [ItemData(*row) for row in rows.order_by("number").values_list(*ITEM_FIELDS)[:most]]

    def add_task(self, items: Sequence[ItemData], ratings: int) -> None:
        study, numbers = self.study, itertools.count(self.study.last_number + 1)
        task, copies = design_task(study.definition, list(items), self._controls, numbers)
        Item.objects.bulk_create(
            Item(study=study, **{name: getattr(copy, name) for name in ITEM_FIELDS}) for copy in copies
        )
        study.last_number += len(copies)
        study.task_count += 1
        study.place_count += ratings
        places = {"wanted": ratings, "free": ratings, "real_items": len(items)}
        Task.objects.create(
            study=study, number=study.task_count, panels=task.numbers(), twins=task.twins, **places
        )
        for item in items:
            self.cursors[item.system], self.last_tasks[item.system] = item.number, study.task_count

    def rate_again(self, system: str) -> Counter[str]:
        for task, systems in self._repeatable(system):
            Task.objects.filter(pk=task.pk).update(wanted=F("wanted") + 1)
            task.wanted += 1
            self.study.place_count += 1
            settle(self.study, task)
            return systems
        return Counter()

    def has_more(self, system: str) -> bool:
        has_unused = self.cursors.get(system, 0) < self.study.rounds["last_items"][system]
        return has_unused or next(self._repeatable(system), None) is not None

    def systems_of(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Counter[str]]]:
        """Each task, with its real items by system."""
        remaining = iter(tasks)
        while some := list(itertools.islice(remaining, _TASKS_AT_ONCE)):
            numbers = [number for task in some for (number,) in task.panels[: task.real_items]]
            system_of = dict(self.study.item_rows.filter(number__in=numbers).values_list("number", "system"))
            yield from (
                (task, Counter(system_of[n] for (n,) in task.panels[: task.real_items])) for task in some
            )

    def _repeatable(self, system: str) -> Iterator[tuple[Task, Counter[str]]]:
        """The least rated first, and of those the latest, which hold the fewest settled systems."""
        most, last = self.study.definition.task.ratings, self.last_tasks.get(system, 0)
        tasks = self.study.task_rows.filter(wanted__lt=most, flagged=False, number__lte=last)
        tasks = tasks.exclude(number__in=self.study.rounds.get("given_up", ()))
        if self.rater:
            tasks = tasks.exclude(
                pk__in=self.rater.assignments.filter(submitted_at__isnull=False).values("task")
            )
        ordered = tasks.order_by("wanted", "-number")
        pages = (
            list(ordered[start : start + _TASKS_AT_ONCE]) for start in itertools.count(0, _TASKS_AT_ONCE)
        )
        found = self.systems_of(itertools.chain.from_iterable(itertools.takewhile(bool, pages)))
        return ((task, systems) for task, systems in found if system in systems)

    @cached_property
    def _controls(self) -> list[ItemData]:
        names = [control.name for control in self.study.definition.controls if control.kind == "file"]
        rows = self.study.item_rows.filter(control__in=names).order_by("number").values_list(*ITEM_FIELDS)
        return [ItemData(*row) for row in rows]
