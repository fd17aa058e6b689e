"""Proof that a job's process is alive, for when a crowd keeps its heartbeat from the database."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings


def _locks() -> IO[str]:
    """An empty file. A job's lock is on the byte at its id, and goes with its process."""
    return Path(settings.HOME, "jobs.lock").open("a+")


@contextmanager
def holding(job_id: int) -> Iterator[None]:
    with _locks() as file:
        fcntl.lockf(file, fcntl.LOCK_SH, 1, job_id)
        yield


def is_held(job_id: int) -> bool:
    """By another process. A process that is running a job must not ask, as that would drop its lock."""
    with _locks() as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, job_id)
        except (BlockingIOError, PermissionError):
            return True
    return False
