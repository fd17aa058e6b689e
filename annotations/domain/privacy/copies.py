"""The places where deleted answers linger: reports, exports and the database's free space."""

import shutil
from typing import Any

from django.db import connections
from django.utils import timezone

from annotations.domain.jobs import PRESUMED_DEAD_AFTER
from annotations.models import Job, Results, Study

_COPYING_JOBS = ("export", "results")
# Writers wait while the log waits for its readers.
MILLISECONDS_FOR_READERS = 2000


def withdraw(study: Study) -> None:
    """Stop offering a study's reports and exports. The worker then analyses what is left."""
    Results.objects.filter(study=study).delete()
    study.jobs.filter(kind="export", state=Job.State.DONE).delete()


def remove(study: Study) -> bool:
    """Delete them from the data folder. False while a job that may have read earlier is still writing."""
    now = timezone.now()
    running = study.jobs.filter(state=Job.State.RUNNING, seen_at__gt=now - PRESUMED_DEAD_AFTER)
    if running.filter(kind__in=_COPYING_JOBS).exists():
        return False
    paths = [path for path in study.folder.glob("*") if path.suffix != ".lock"]
    if running.filter(kind__in=_COPYING_JOBS).exists():  # One has just begun, and may own one of these.
        return False
    withdraw(study)
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)  # Another erasure may be at it too.
        else:
            path.unlink(missing_ok=True)
    return not any(path.exists() for path in paths)


def clear_free_space() -> bool:
    """Rewrite an SQLite file and empty its log. False if a long read keeps the log in use.

    `secure_delete` would not do: splitting a page leaves copies of rows that are deleted only later.
    """
    connection: Any = connections["default"]
    if connection.vendor != "sqlite" or connection.is_in_memory_db():
        return True
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()

        def empty_the_log() -> bool:
            cursor.execute(f"PRAGMA busy_timeout = {MILLISECONDS_FOR_READERS}")
            try:
                return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {usual}")

        if not empty_the_log():  # Then rewriting would be in vain.
            return False
        cursor.execute("VACUUM")
        return empty_the_log()
