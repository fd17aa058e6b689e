"""The Celery worker with its periodic jobs, as a child process that `serve` keeps alive."""

import logging
import os
import signal
import subprocess
import sys
import threading
import warnings
from contextlib import suppress

logger = logging.getLogger(__name__)

SECONDS_TO_FINISH = 4


class Worker:
    """While the block runs, a worker does. One that dies is replaced."""

    def __enter__(self) -> None:
        self.stopping = threading.Event()
        self.process = self._start()
        self.watcher = threading.Thread(target=self._watch, daemon=True)
        self.watcher.start()

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.watcher.join()
        self.process.terminate()
        # A job that is cut short runs again after the next start.
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(SECONDS_TO_FINISH)
        self._kill()

    def _start(self) -> subprocess.Popen[bytes]:
        # Its own process group, so that Ctrl-C reaches only `serve` and the whole pool can be stopped.
        command = [sys.executable, "-P", "-m", "evalsite.worker"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, process_group=0)

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def _watch(self) -> None:
        while not self.stopping.wait(1):
            if self.process.poll() is not None:
                logger.error("The worker stopped with status %s. Starting another.", self.process.returncode)
                self._kill()
                self.process = self._start()


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when `serve` is gone, even if it was killed.
    os.killpg(0, signal.SIGKILL)


def _run() -> None:
    os.nice(5)  # Raters come first.
    # Messages are JSON and never pickle, which is what Celery's warning about root is for.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    threading.Thread(target=_stop_with_parent, daemon=True).start()

    from evalsite.celery import app

    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.start(["--quiet", "worker", "--beat", "--concurrency=2", *quiet])


if __name__ == "__main__":
    _run()
