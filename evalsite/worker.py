"""The Celery workers, one for each queue, as child processes that `serve` keeps alive."""

import logging
import os
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress

logger = logging.getLogger(__name__)

SECONDS_TO_FINISH = 4
# A process that has loaded torch is larger than this, and is replaced after its job to give the memory back.
_MOST_KILOBYTES_BETWEEN_JOBS = 200_000
# Raters come first. Any lower, and a starved worker could keep them waiting for SQLite's one lock.
_NICENESS = {"celery": 5, "scoring": 10}
_OPTIONS = {
    "celery": ["--beat", "--concurrency=2"],
    "scoring": ["--concurrency=1", f"--max-memory-per-child={_MOST_KILOBYTES_BETWEEN_JOBS}"],
}


class Worker:
    """While the block runs, a worker does. One that dies is replaced."""

    def __init__(self, queue: str, needed: Callable[[], bool] | None = None) -> None:
        """With `needed`, it starts only once that says so."""
        self.queue, self.needed = queue, needed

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
        # Its own process group, so that Ctrl-C reaches only `serve` and the whole pool can be stopped.
        command = [sys.executable, "-P", "-m", "evalsite.worker", self.queue]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, process_group=0)

    def _watch(self) -> None:
        while not self.stopping.wait(1):
            if self.process is None:
                self.process = self._start() if self.needed and self.needed() else None
            elif self.process.poll() is not None:
                logger.error("The worker stopped with status %s. Starting another.", self.process.returncode)
                _kill(self.process)
                self.process = self._start()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when `serve` is gone, even if it was killed.
    os.killpg(0, signal.SIGKILL)


def _run(queue: str) -> None:
    os.nice(_NICENESS[queue])
    # Messages are JSON and never pickle, which is what Celery's warning about root is for.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    threading.Thread(target=_stop_with_parent, daemon=True).start()

    from evalsite.celery import app

    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.start(["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}@%h", *_OPTIONS[queue], *quiet])


if __name__ == "__main__":
    _run(sys.argv[1])
