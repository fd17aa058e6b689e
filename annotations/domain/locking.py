"""One writer at a time per study, the same on SQLite and PostgreSQL."""

import copy
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connections, transaction

from annotations.domain.rows import STUDIES, execute
from annotations.models import Study


@contextmanager
def locked(study: Study) -> Iterator[None]:
    """Run a transaction in which `study` is current and nobody else changes it or anything in it.

    What the block changes on `study` is saved at its end. Blocks must not nest.
    """
    with _in_turn(), transaction.atomic():
        before, now = vars(STUDIES.get(study.pk, lock=True)), vars(study)
        now.update({name: copy.copy(before[name]) for name in STUDIES.names})
        yield
        if changed := {name: now[name] for name in STUDIES.names if now[name] != before[name]}:
            STUDIES.update(study, **changed)


@contextmanager
def _in_turn() -> Iterator[None]:
    """On SQLite, queue for its one write lock, and leave the queue before waiting for the disk.

    Left to itself, a writer sleeps and tries again, for longer each time, and holds the lock while it syncs.
    """
    if _log() is None:
        yield
        return
    queue = os.open(settings.HOME, os.O_RDONLY)
    try:
        execute("PRAGMA synchronous=NORMAL")
        fcntl.flock(queue, fcntl.LOCK_EX)
        yield
    finally:
        os.close(queue)
        execute("PRAGMA synchronous=FULL")
    wait_for_disk()


def wait_for_disk() -> None:
    """Return once all that can be read from the database would survive a power cut."""
    if log := _log():
        file = os.open(log, os.O_RDONLY)
        try:
            os.fsync(file)
        finally:
            os.close(file)


def _log() -> str | None:
    """SQLite's write-ahead log, unless an outer transaction is under way."""
    connection: Any = connections["default"]
    if connection.vendor != "sqlite" or connection.in_atomic_block or connection.is_in_memory_db():
        return None
    return f"{connection.settings_dict['NAME']}-wal"
