"""Store a design's items and tasks."""

import json
from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter

from django.db import connection, models

from annotations.design.items import ItemData
from annotations.design.tasks import Design
from annotations.models import DroppedItem, Item, Revision, Study, Task

ITEM_FIELDS = [field.name for field in fields(ItemData)]
_DROPPED_FIELDS = ["number", "key", "text", "system", "source", "scores", "reason"]
_TASK_FIELDS = ["number", "panels", "twins", "real_items", "wanted", "free", "flagged"]


class PreparedDesign:
    """A design as database rows. Made before the study is locked, so raters wait only for the inserts."""

    def __init__(self, design: Design) -> None:
        items = [*design.items, *design.controls]
        self.item_count = len(design.items)
        self.columns = list(dict.fromkeys(name for item in design.items for name in item.columns))
        self.has_systems = any(item.system for item in design.items)
        self.has_sources = any(item.source for item in design.items)
        self.items = _encoded(Item, ITEM_FIELDS, list(map(attrgetter(*ITEM_FIELDS), items)))
        of_dropped = attrgetter(*_DROPPED_FIELDS[:-1])
        dropped = [(*of_dropped(item), reason) for item, reason in design.dropped]
        self.dropped = _encoded(DroppedItem, _DROPPED_FIELDS, dropped) if dropped else []
        self.tasks = [
            (
                json.dumps(task.numbers()),
                json.dumps(task.twins),
                sum(not item.control for panel in task.panels for item in panel),
            )
            for task in design.tasks
        ]

    def store(self, study: Study) -> None:
        """Add it to a locked study."""
        wanted = study.definition.task.ratings
        numbered = enumerate(self.tasks, start=study.task_count + 1)
        _insert(Item, study, ITEM_FIELDS, self.items)
        _insert(DroppedItem, study, _DROPPED_FIELDS, self.dropped)
        _insert(
            Task, study, _TASK_FIELDS, [(number, *task, wanted, wanted, False) for number, task in numbered]
        )
        study.columns = list(dict.fromkeys([*study.columns, *self.columns]))
        study.has_systems |= self.has_systems
        study.has_sources |= self.has_sources
        study.item_count += self.item_count
        study.task_count += len(self.tasks)
        study.place_count += len(self.tasks) * wanted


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


Rows = Sequence[tuple[str | int | None, ...]]


def _encoded(model: type[models.Model], names: list[str], rows: Rows) -> Rows:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    columns = [
        map(encode, column) if isinstance(model._meta.get_field(name), models.JSONField) else column
        for name, column in zip(names, zip(*rows, strict=True), strict=True)
    ]
    return list(zip(*columns, strict=True))


def _insert(model: type[models.Model], study: Study, names: list[str], rows: Rows) -> None:
    # bulk_create would hold the lock about ten times as long.
    columns = ", ".join(map(connection.ops.quote_name, names))
    values = ", ".join(["%s"] * len(names))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} (study_id, {columns}) VALUES ({study.pk:d}, {values})", rows
        )
