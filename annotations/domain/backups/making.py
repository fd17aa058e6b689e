"""Write a backup while the server runs. Every model is in it, so a new one needs no code here."""

import base64
import json
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.backups import archive as layout
from annotations.domain.backups.archive import Manifest, Table
from annotations.domain.files import stored_path
from annotations.models import StudyFile

ROWS_AT_ONCE = 500
LEFT_OUT = {
    "sessions.session",  # Each is a way to be signed in.
    "annotations.onetimelink",  # One that was used since would work again.
    "annotations.attempt",  # Digests of addresses, which matter for minutes.
    "annotations.results",  # The worker makes them again, with their reports.
}


def stored_models() -> list[type[Model]]:
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if model._meta.managed and not model._meta.proxy]


def make_backup(path: Path) -> tuple[Manifest, list[str]]:
    """Write one moment's state to `path`. Also returns notes on uploads that could not be included."""
    if path.exists() and not layout.is_backup(path):
        raise InputError(f"{path}: this exists and is not an earlier backup. Name another file.")
    with (
        _private(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with _one_moment():
            made_at, migrations = timezone.now(), sorted(MigrationRecorder(connection).applied_migrations())
            kept = [model for model in stored_models() if model._meta.label_lower not in LEFT_OUT]
            tables = [_add_table(archive, model) for model in kept]
            needed = list(StudyFile.objects.values_list("study__slug", "name", "stored_as"))
        uploads = list(_add_uploads(archive))
        manifest = Manifest(
            format=layout.FORMAT,
            evalsite=version("evalsite"),
            made_at=made_at,
            migrations=migrations,
            tables=tables,
            uploads=uploads,
        )
        archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest, [
        f"The upload {name} of {slug} is missing or damaged in the data folder, so the backup lacks it."
        for slug, name, stored_as in needed
        if stored_as not in uploads
    ]


@contextmanager
def _private(path: Path) -> Iterator[Path]:
    """A draft that only its owner can ever read. It becomes `path` once it is whole and on disk."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix=".", suffix=".part", dir=path.parent)
        try:
            yield Path(draft)
            os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            os.close(descriptor)
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None


@contextmanager
def _one_moment() -> Iterator[None]:
    """A snapshot that holds no writer up."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock.
            try:
                yield
            finally:
                connection.connection.rollback()
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def _add_table(archive: zipfile.ZipFile, model: type[Model]) -> Table:
    columns = [field.attname for field in model._meta.local_concrete_fields]
    table = Table(model=model._meta.label_lower, columns=columns, rows=0, sha256="")
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(ROWS_AT_ONCE)
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode

    def chunks() -> Iterator[bytes]:
        while lines := [f"{encode(row)}\n" for row in islice(rows, ROWS_AT_ONCE)]:
            table.rows += len(lines)
            yield "".join(lines).encode()

    table.sha256 = layout.add_member(archive, layout.table_member(table.model), chunks())
    return table


def _as_text(value: object) -> str:
    """In the form that a field's `to_python` reads back exactly."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _add_uploads(archive: zipfile.ZipFile) -> Iterator[str]:
    """All of them, since a queued job may need one that no study names yet."""
    for path in sorted(stored_path("").glob("*")):
        if re.fullmatch(layout.DIGEST, path.name):
            with suppress(FileNotFoundError), path.open("rb") as file:  # An unused one may just have gone.
                if (
                    layout.add_member(archive, layout.upload_member(path.name), layout.chunks_of(file))
                    == path.name
                ):
                    yield path.name
