"""Restore a backup into either kind of database, in one transaction.

The tables are built as they were when the backup was made, filled, and then migrated like any others. So an
old backup needs no code of its own for as long as its migrations exist.
"""

import io
import json
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, starmap
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import BooleanField, CharField, ForeignKey, IntegerField, Model, TextField

from analysis.errors import InputError
from annotations.domain.backups import archive as layout
from annotations.domain.backups.archive import Manifest, Table
from annotations.domain.backups.making import ROWS_AT_ONCE, stored_models
from annotations.domain.backups.reconciling import hold_campaigns
from annotations.domain.errors import Conflict
from annotations.domain.files import keep_content, stored_path
from annotations.domain.privacy.erasing import erase_rater, finish_erasures
from annotations.models import Entry, Rater, Study

_MADE_BY_MIGRATING = {"contenttypes.contenttype", "auth.permission"}
_STORED_AS_WRITTEN = (BooleanField, CharField, ForeignKey, IntegerField, TextField)
_WHO = ("study__slug", "study__created_at", "number", "started_at")


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    studies: int
    to_reconcile: list[str]
    erased_again: int


def restore_backup(path: Path, *, replace: bool) -> Restored:
    with layout.verified(path) as (archive, manifest):
        if not set(manifest.migrations) <= set(MigrationExecutor(connection).loader.disk_migrations):
            raise layout.too_new(path, manifest)
        try:
            with _uploads(archive, manifest), connection.constraint_checks_disabled(), transaction.atomic():
                if not replace and _holds_data():
                    raise Conflict(
                        f"This installation already has accounts or studies ({Study.objects.count():,}). "
                        "Restore into an empty one, or pass --replace to delete all that it holds."
                    )
                erased = list(Rater.objects.exclude(erasure="").values(*_WHO, "erasure"))
                _rebuild(archive, manifest)
                held = hold_campaigns(manifest.made_at)
                _reset_sequences([Entry])
                erased_again = _erase_again(erased)
        except InputError:
            raise
        except (DatabaseError, ValidationError, LookupError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{path}: the database did not take it ({cause}). Nothing was changed."
            ) from None
    # The reports and exports of the data that was replaced.
    shutil.rmtree(Path(settings.HOME, "studies"), ignore_errors=True)
    finish_erasures(wait=True)
    return Restored(manifest, Study.objects.count(), held, erased_again)


def _holds_data() -> bool:
    models = (model for model in stored_models() if model._meta.label_lower not in _MADE_BY_MIGRATING)
    return any(model._base_manager.exists() for model in models)


@contextmanager
def _uploads(archive: zipfile.ZipFile, manifest: Manifest) -> Iterator[None]:
    """They are in place before the rows that name them, and go again if the block fails."""
    new = [name for name in manifest.uploads if not stored_path(name).exists()]
    try:
        for name in manifest.uploads:
            with archive.open(layout.upload_member(name)) as member:
                keep_content(layout.chunks_of(member))
        yield
    except BaseException:
        for name in new:
            stored_path(name).unlink(missing_ok=True)
        raise


def _rebuild(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    tables = [*connection.introspection.django_table_names(only_existing=True), "django_migrations"]
    with connection.schema_editor() as editor:
        for name in tables:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    executor = MigrationExecutor(connection)
    every = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [(step, back) for step, back in every if (step.app_label, step.name) in manifest.migrations]
    as_they_were = executor.migrate([], plan=plan).apps.get_models(include_auto_created=True)
    models = {model._meta.label_lower: model for model in as_they_were}
    for table in manifest.tables:
        _fill(models[table.model], table, archive)
    connection.check_constraints()
    _reset_sequences(list(models.values()))
    call_command("migrate", verbosity=0, skip_checks=True)


def _fill(model: type[Model], table: Table, archive: zipfile.ZipFile) -> None:
    known = {field.attname: field for field in model._meta.local_concrete_fields}
    fields, quote = [known[name] for name in table.columns], connection.ops.quote_name
    name, columns = quote(model._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {name} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    member = io.BufferedReader(archive.open(layout.table_member(table.model)))  # type: ignore[type-var]
    with member as lines, connection.cursor() as cursor:
        database = cursor.db  # Not the proxy, which is slow to go through for every cell.

        def stored(field: Any, cells: Sequence[Any]) -> Sequence[Any]:
            if isinstance(field, _STORED_AS_WRITTEN):
                return cells
            return [field.get_db_prep_save(field.to_python(cell), database) for cell in cells]

        cursor.execute(f"DELETE FROM {name}")  # A migration may have added rows that the backup also has.
        while rows := json.loads(b"[" + b",".join(islice(lines, ROWS_AT_ONCE)) + b"]"):
            by_column = starmap(stored, zip(fields, zip(*rows, strict=True), strict=True))
            cursor.executemany(insert, list(zip(*by_column, strict=True)))


def _reset_sequences(models: list[type[Model]]) -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _erase_again(erased: list[Any]) -> int:
    """A backup must not bring back someone whom the data that it replaces knew to be erased."""
    count = 0
    for known in erased:
        who = {name: known[name] for name in _WHO}
        for rater in Rater.objects.filter(**who).exclude(erasure=known["erasure"]):
            erase_rater(rater.study, rater, paid=known["erasure"] == Rater.Erasure.DONE)
            count += 1
    return count
