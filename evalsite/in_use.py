"""Keeps a restore and a server from using one data folder at the same time."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from django.conf import settings

from analysis.errors import InputError


def while_serving() -> AbstractContextManager[None]:
    return _holding(fcntl.LOCK_SH, "A backup is being restored. Start again when that has finished.")


def while_not_serving() -> AbstractContextManager[None]:
    return _holding(fcntl.LOCK_EX, "Evalsite is running on this data folder. Stop it before you restore.")


@contextmanager
def _holding(kind: int, refusal: str) -> Iterator[None]:
    with Path(settings.HOME, "in-use.lock").open("a") as lock:
        try:
            fcntl.flock(lock, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(refusal) from None
        yield
