"""Store a design's items and tasks, without keeping raters waiting.

Rows go in by many short transactions, numbered above the study's `last_number` and `task_count`, where
nothing looks. One more transaction raises those two, so that all the rows appear at once or none does.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from datetime import timedelta
from itertools import chain
from operator import attrgetter
from typing import Any

from django.db import DatabaseError, connection, models
from django.utils import timezone
from pydantic_core import to_json

from annotations.design.items import ItemData
from annotations.design.tasks import Design
from annotations.domain.errors import Conflict
from annotations.domain.locking import locked
from annotations.domain.rows import execute
from annotations.models import DroppedItem, Item, Revision, Study, Task

ITEM_FIELDS = [field.name for field in fields(ItemData)]
_DROPPED_FIELDS = ["number", "key", "text", "system", "source", "scores"]

ROWS_IN_A_TURN = 2000
_ROWS_IN_A_STATEMENT = 500
CHARACTERS_IN_A_TURN = 2_000_000
ABANDONED_AFTER = timedelta(hours=2)

Columns = dict[str, list[Any]]


@contextmanager
def storing(study: Study, design: Design, require_unchanged: Callable[[], None]) -> Iterator[None]:
    """Add a design to a study. The block runs locked, in the transaction that makes the new rows appear.

    `require_unchanged` raises if the locked study is no longer the one that the design was made for.
    """
    columns = list(dict.fromkeys(name for item in design.items for name in item.columns))
    has_systems = any(item.system for item in design.items)
    has_sources = any(item.source for item in design.items)
    items = [*design.items, *design.controls]
    last_number = max(item.number for item in (*items, *(item for item, _ in design.dropped)))
    writer = _Writer(study, require_unchanged)
    wanted = study.definition.task.ratings
    try:
        writer.remove_hidden_rows()
        writer.insert(Item, (_columns(part, ITEM_FIELDS) for _, part in _parts(items)))
        writer.insert(DroppedItem, _dropped_columns(design))
        writer.insert(Task, _task_columns(design, study.task_count + 1, wanted))
        with writer.turn():
            if (now := study.definition.task.ratings) != wanted:
                Task.objects.filter(study=study, number__gt=study.task_count).update(wanted=now, free=now)
            study.columns = list(dict.fromkeys([*study.columns, *columns]))
            study.has_systems |= has_systems
            study.has_sources |= has_sources
            study.item_count += len(design.items)
            study.task_count += len(design.tasks)
            study.place_count += len(design.tasks) * now
            study.last_number, study.storing_since = last_number, None
            yield
    except Exception:
        # What cannot be removed now stays hidden until `abandoned` finds it.
        with suppress(Conflict, DatabaseError, Study.DoesNotExist):
            writer.give_up()
        raise


def abandoned() -> models.QuerySet[Study]:
    """Studies with hidden rows from a process that was killed."""
    return Study.objects.filter(storing_since__lt=timezone.now() - ABANDONED_AFTER)


def remove_hidden_rows(study: Study, require_unchanged: Callable[[], None] = lambda: None) -> None:
    if study.storing_since:
        _Writer(study, require_unchanged).give_up()


class _Writer:
    """The one who may write a study's hidden rows. A later one takes over, so a dead one blocks nobody."""

    def __init__(self, study: Study, require_unchanged: Callable[[], None]) -> None:
        self.study, self.require_unchanged = study, require_unchanged
        with locked(study):
            require_unchanged()
            self.since = study.storing_since = timezone.now()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with locked(self.study):
            if self.study.storing_since != self.since:
                raise Conflict("Other items were being stored at the same moment. Please try again.")
            self.require_unchanged()
            yield

    def insert(self, model: type[models.Model], parts: Iterator[Columns]) -> None:
        for columns in parts:
            count = len(columns["number"])
            shared: dict[str, Any] = {"study_id": self.study.pk}
            own: Columns = {}
            for name, cells in columns.items():
                is_shared = name != "number" and cells.count(cells[0]) == count
                stored = cells[:1] if is_shared else cells
                if isinstance(model._meta.get_field(name), models.JSONField):
                    stored = list(map(bytes.decode, map(to_json, stored)))
                if is_shared:
                    shared[name] = stored[0]
                else:
                    own[name] = stored
            size = sum(sum(map(len, cells)) for cells in own.values() if isinstance(cells[0], str))
            size += count * sum(len(cell) for cell in shared.values() if isinstance(cell, str))
            rows = list(zip(*own.values(), strict=True))
            for _, part in _parts(rows, math.ceil(count / (1 + size // CHARACTERS_IN_A_TURN))):
                with self.turn():
                    _insert(model, [*shared, *own], tuple(shared.values()), part)

    def remove_hidden_rows(self) -> None:
        study = self.study
        for model, last in ((Task, "task_count"), (Item, "last_number"), (DroppedItem, "last_number")):
            table = model._meta.db_table
            hidden = f"SELECT id FROM {table} WHERE study_id = %s AND number > %s LIMIT {ROWS_IN_A_TURN // 4}"
            while execute(hidden, study.pk, getattr(study, last)):
                with self.turn():
                    execute(f"DELETE FROM {table} WHERE id IN ({hidden})", study.pk, getattr(study, last))

    def give_up(self) -> None:
        self.require_unchanged = lambda: None
        with self.turn():  # The instance may hold totals that were rolled back.
            pass
        self.remove_hidden_rows()
        with self.turn():
            self.study.storing_since = None


def _parts(things: Sequence[Any], size: int | None = None) -> Iterator[tuple[int, Sequence[Any]]]:
    size = size or ROWS_IN_A_TURN
    return ((start, things[start : start + size]) for start in range(0, len(things), size))


def _columns(items: Sequence[ItemData], names: list[str]) -> Columns:
    return {name: list(map(attrgetter(name), items)) for name in names}


def _dropped_columns(design: Design) -> Iterator[Columns]:
    for _, part in _parts(design.dropped):
        items, reasons = zip(*part, strict=True)
        yield _columns(items, _DROPPED_FIELDS) | {"reason": list(reasons)}


def _task_columns(design: Design, first_number: int, wanted: int) -> Iterator[Columns]:
    for start, tasks in _parts(design.tasks):
        yield {
            "number": list(range(first_number + start, first_number + start + len(tasks))),
            "panels": [task.numbers() for task in tasks],
            "twins": [task.twins for task in tasks],
            "real_items": [
                len([item for panel in task.panels for item in panel if not item.control]) for task in tasks
            ],
            "wanted": [wanted] * len(tasks),
            "free": [wanted] * len(tasks),
            "flagged": [False] * len(tasks),
        }


def _insert(
    model: type[models.Model], names: list[str], shared: tuple[Any, ...], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Every row starts with the `shared` cells. bulk_create would hold the lock many times as long."""
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, names))})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            marks = f"({', '.join('?' * len(rows[0]))})"
            start = f"INSERT INTO {target} SELECT {'?, ' * len(shared)} * FROM "
            # Past Django's wrapper, which would rewrite every mark of every statement.
            with connection.wrap_database_errors:
                for _, part in _parts(rows, _ROWS_IN_A_STATEMENT):
                    values = f"(VALUES {', '.join([marks] * len(part))})"
                    connection.connection.execute(start + values, [*shared, *chain.from_iterable(part)])
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(shared + row)


def store_scores(study: Study, items: Sequence[ItemData]) -> None:
    """Replace the scores of a locked study's items."""
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {Item._meta.db_table} SET scores = %s WHERE study_id = {study.pk:d} AND number = %s",
            [(json.dumps(item.scores), item.number) for item in items],
        )
    study.changes += 1


def record_revision(study: Study, author_id: int | None) -> None:
    """Make a locked study's definition its next wording."""
    study.wording += 1
    study.changes += 1
    Revision.objects.create(
        study=study, number=study.wording, definition_json=study.definition_json, author_id=author_id
    )
