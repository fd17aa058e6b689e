"""Child processes that are replaced when they die, and that never outlive their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

logger = logging.getLogger(__name__)

SECONDS_TO_FINISH = 4


class Child:
    """While the block runs, `python -m MODULE ARGUMENTS` does.

    Args:
        needed: If given, the process starts only once this says so.
        files: Descriptors that it inherits.
    """

    def __init__(
        self,
        module: str,
        *arguments: str,
        needed: Callable[[], bool] | None = None,
        files: Sequence[int] = (),
    ) -> None:
        self.command, self.needed, self.files = [module, *arguments], needed, files

    def __enter__(self) -> None:
        self.stopping = threading.Event()
        self.process = None if self.needed else self._start()
        self.watcher = threading.Thread(target=self._watch, daemon=True)
        self.watcher.start()

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.watcher.join()
        if self.process is None:
            return
        self.process.terminate()
        # A job that is cut short runs again after the next start.
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(SECONDS_TO_FINISH)
        _kill(self.process)

    def _start(self) -> subprocess.Popen[bytes]:
        # Its own process group, so that Ctrl-C reaches only the parent and a whole pool can be stopped.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", *self.command],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # Celery says there that it is stopping. Logs go to standard error.
            process_group=0,
            pass_fds=self.files,
        )

    def _watch(self) -> None:
        while not self.stopping.wait(1):
            if self.process is None:
                self.process = self._start() if self.needed and self.needed() else None
            elif self.process.poll() is not None:
                logger.error(
                    "%s stopped with status %s. Starting another.", self.command[0], self.process.returncode
                )
                _kill(self.process)
                self.process = self._start()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def stop_with_parent() -> None:
    """For the child to call."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)  # Returns when the parent is gone, even if it was killed.
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait, daemon=True).start()


def interrupt_on_signals() -> None:
    """Make SIGTERM a KeyboardInterrupt, as Ctrl-C is."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
