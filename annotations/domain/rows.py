"""Model instances by plain SQL, for the few queries that every rater makes for every task.

The ORM takes ten times as long to build such a query as the database takes to answer it. Everything else
uses the ORM. A condition here must mean the same on SQLite and PostgreSQL.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import connections, models
from django.db.models.base import ModelState

from annotations.models import Assignment, Item, Rater, Rating, Study, Task

Row = TypeVar("Row", bound=models.Model)


def execute(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    connection = connections["default"]
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as wrapper:
        wrapper.execute(statement, [adapt(value) if type(value) is datetime else value for value in values])
        with connection.wrap_database_errors:
            return list(wrapper.cursor.fetchall()) if wrapper.cursor.description else []


class Rows(Generic[Row]):
    """One model's table. Fields named in `deferred` are fetched only if they are used."""

    def __init__(self, model: type[Row], *deferred: str) -> None:
        self.model, self.table = model, model._meta.db_table
        self.fields: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
        self.names = [name for name in self.fields if name not in deferred]
        self._select = f"SELECT {_listed(self.names)} FROM {self.table} WHERE "

    def where(self, condition: str, *values: Any) -> list[Row]:
        connection, found = connections["default"], []
        for cells in execute(self._select + condition, *values):
            row = self.model.__new__(self.model)
            row._state = ModelState()
            row._state.adding, row._state.db = False, "default"
            stored = vars(row)
            stored.update(zip(self.names, cells, strict=True))
            for name, column, convert in self._converters:
                stored[name] = convert(stored[name], column, connection)
            found.append(row)
        return found

    def first(self, condition: str, *values: Any) -> Row | None:
        return next(iter(self.where(f"{condition} LIMIT 1", *values)), None)

    def get(self, pk: int, *, lock: bool = False) -> Row:
        can_lock = lock and connections["default"].features.has_select_for_update
        for row in self.where("id = %s FOR UPDATE" if can_lock else "id = %s", pk):
            return row
        raise self.model.DoesNotExist  # type: ignore[attr-defined]

    def refresh(self, row: Row, *names: str) -> None:
        current = vars(self.get(row.pk))
        vars(row).update({name: current[name] for name in names})

    def insert(self, rows: Sequence[Row]) -> None:
        """Add new rows. Only a single one learns its id."""
        connection = connections["default"]
        fields = [field for field in self.fields.values() if not field.primary_key]
        marks = f"({', '.join(['%s'] * len(fields))})"
        start = f"INSERT INTO {self.table} ({_listed([field.attname for field in fields])}) VALUES "
        values = [
            field.get_db_prep_save(vars(row)[field.attname], connection) for row in rows for field in fields
        ]
        if len(rows) == 1:
            [(rows[0].pk,)] = execute(f"{start}{marks} RETURNING id", *values)
            rows[0]._state.adding, rows[0]._state.db = False, "default"
        elif rows:
            execute(start + ", ".join([marks] * len(rows)), *values)

    def update(self, row: Row, **changes: Any) -> None:
        """Change some fields, on the instance too."""
        connection = connections["default"]
        vars(row).update(changes)
        values = [self.fields[name].get_db_prep_save(value, connection) for name, value in changes.items()]
        assignments = ", ".join(f'"{name}" = %s' for name in changes)
        execute(f"UPDATE {self.table} SET {assignments} WHERE id = %s", *values, row.pk)

    @cached_property
    def _converters(self) -> list[tuple[str, Any, Callable[..., Any]]]:
        connection = connections["default"]
        columns = [(name, self.fields[name].cached_col) for name in self.names]
        return [
            (name, column, convert)
            for name, column in columns
            for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
        ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


STUDIES = Rows(Study)
RATERS = Rows(Rater, "evidence")
TASKS = Rows(Task)
ITEMS = Rows(Item, "columns", "scores")
ASSIGNMENTS = Rows(Assignment)
RATINGS = Rows(Rating)
