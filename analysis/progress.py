"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Give a function to call with the number of steps just finished."""
    if sys.stderr.isatty():
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=_console(), transient=True) as bar:
            task = bar.add_task(escape(label), total=total, completed=done)
            yield lambda steps: bar.advance(task, steps)
        return

    last_line = -float("inf")

    def advance(steps: int) -> None:
        nonlocal done, last_line
        done += steps
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES or done >= total:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            last_line = time.monotonic()

    yield advance


@cache
def _console() -> "Console":
    """Bars that are open at once must share one, or they draw over each other."""
    from rich.console import Console

    return Console(stderr=True)
