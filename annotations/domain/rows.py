"""Model instances by plain SQL, for the queries that every rater makes for every task, and for exports.

The ORM takes ten times as long to build such a query as the database takes to answer it. Everything else
uses the ORM. A condition here must mean the same on SQLite and PostgreSQL.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from enum import Enum
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import connections, models
from django.db.models.base import ModelState
from pydantic_core import from_json

from annotations.models import Assignment, Item, Rater, Rating, Study, Task

Row = TypeVar("Row", bound=models.Model)


def execute(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    return _execute(connections["default"], statement, values)


def _execute(connection: Any, statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Straight to the driver: Django's cursors, too, cost more than these queries do."""
    if connection.connection is None or not connection.health_check_done:
        connection.close_if_health_check_failed()
        connection.ensure_connection()
    connection.validate_no_broken_transaction()
    adapt = connection.ops.adapt_datetimefield_value
    values = [adapt(value) if type(value) is datetime else value for value in values]
    with connection.wrap_database_errors:
        native = statement.replace("%s", "?") if connection.vendor == "sqlite" else statement
        cursor = connection.connection.execute(native, values)
        return list(cursor.fetchall()) if cursor.description else []


class Rows(Generic[Row]):
    """One model's table. Fields named in `deferred` are fetched only if they are used."""

    def __init__(self, model: type[Row], *deferred: str) -> None:
        self.model, self.table = model, model._meta.db_table
        self.fields: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
        self.names = [name for name in self.fields if name not in deferred]
        self._json = [name for name, field in self.fields.items() if isinstance(field, models.JSONField)]
        self._select = f"SELECT {_listed(self.names)} FROM {self.table} WHERE "

    def where(self, condition: str, *values: Any) -> list[Row]:
        connection, found = connections["default"], []
        for cells in _execute(connection, self._select + condition, values):
            row = self.model.__new__(self.model)
            row._state = ModelState()
            row._state.adding, row._state.db = False, "default"
            stored = vars(row)
            stored.update(zip(self.names, cells, strict=True))
            for name in self._json:
                if name in stored:
                    stored[name] = from_json(stored[name])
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
        names = [name for name in self.fields if name != "id"]
        marks = f"({', '.join(['%s'] * len(names))})"
        start = f"INSERT INTO {self.table} ({_listed(names)}) VALUES "
        values = [value for row in rows for value in self._stored(vars(row), names)]
        if len(rows) == 1:
            [(rows[0].pk,)] = execute(f"{start}{marks} RETURNING id", *values)
            rows[0]._state.adding, rows[0]._state.db = False, "default"
        elif rows:
            execute(start + ", ".join([marks] * len(rows)), *values)

    def update(self, row: Row, **changes: Any) -> None:
        """Change some fields, on the instance too."""
        vars(row).update(changes)
        assignments = ", ".join(f'"{name}" = %s' for name in changes)
        execute(
            f"UPDATE {self.table} SET {assignments} WHERE id = %s", *self._stored(changes, changes), row.pk
        )

    def _stored(self, values: Mapping[str, Any], names: Iterable[str]) -> list[Any]:
        """Choices are enumerations, which the drivers would not take as their values."""
        plain = (json.dumps(values[name]) if name in self._json else values[name] for name in names)
        return [value.value if isinstance(value, Enum) else value for value in plain]

    @cached_property
    def _converters(self) -> list[tuple[str, Any, Callable[..., Any]]]:
        connection = connections["default"]
        columns = [(name, self.fields[name].cached_col) for name in self.names if name not in self._json]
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
