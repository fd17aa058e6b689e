"""Asking a marketplace again, where that is sure to be harmless."""

import time
from collections.abc import Callable
from typing import TypeVar

from annotations.domain.ledger import Refused, Unanswered

T = TypeVar("T")

BACK_OFF_SECONDS = (0.2, 0.5, 1, 2, 4, 8)


class Throttled(Refused):
    """The marketplace did nothing, and wants a pause."""


def patiently(request: Callable[[], T], *, reads: bool) -> T:
    """Wait out throttling. Only a read is also repeated after no reply: writes are the ledger's."""
    for seconds in BACK_OFF_SECONDS:
        try:
            return request()
        except (Throttled, Unanswered) as error:
            if isinstance(error, Unanswered) and not (reads and seconds <= 1):
                raise
            time.sleep(seconds)
    return request()
