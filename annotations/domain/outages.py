"""Faults of the machine, which pass: what failed is right to try again unchanged."""

import errno
import sqlite3
from collections.abc import Iterator

from django.db import InterfaceError, OperationalError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# lxml, which writes workbooks, has an exception of its own for them.
_NO_ROOM_FOR_XML = [(f"IO_{errno.errorcode[number]}",) for number in _NO_ROOM]
_SQLITE_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
# Connection, deadlock, resources, shutdown and input/output. A lost connection has no code at all.
_POSTGRES_CLASSES = ("08", "40", "53", "57", "58")


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those that led to it, latest first."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def outage_behind(error: BaseException) -> str | None:
    """What is out, if a full disk or an absent database led to this error."""
    for cause in causes(error):
        if (isinstance(cause, OSError) and cause.errno in _NO_ROOM) or _is_from_full_xml_file(cause):
            return "the disk is full"
        if isinstance(cause, InterfaceError | OperationalError) and _will_pass(cause.__cause__):
            return f"the database is out ({str(cause).partition(chr(10))[0]})"
    return None


def _is_from_full_xml_file(error: BaseException) -> bool:
    return type(error).__name__ == "SerialisationError" and error.args in _NO_ROOM_FOR_XML


def _will_pass(from_driver: BaseException | None) -> bool:
    if isinstance(from_driver, sqlite3.Error):
        return getattr(from_driver, "sqlite_errorcode", 0) & 0xFF in _SQLITE_CODES
    code = getattr(from_driver, "sqlstate", None)
    return from_driver is not None and (code is None or code.startswith(_POSTGRES_CLASSES))
