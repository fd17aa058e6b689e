"""The Celery worker of one queue, as a child of `evalsite serve` or `evalsite worker`."""

import os
import signal
import sys
import threading
import warnings
from typing import Any

from evalsite.supervision import stop_with_parent

# A process that has loaded torch is larger than this, and is replaced after its job to give the memory back.
_MOST_KILOBYTES_BETWEEN_JOBS = 200_000
# Raters come first. Any lower, and a starved worker could keep them waiting for SQLite's one lock.
_NICENESS = {"celery": 5, "scoring": 10}
_OPTIONS = {
    "celery": ["--beat", "--concurrency=2"],
    "scoring": ["--concurrency=1", f"--max-memory-per-child={_MOST_KILOBYTES_BETWEEN_JOBS}"],
}


def _stop_with_scheduler(sender: Any, **_: Any) -> None:
    """Celery does not replace a scheduler that dies, and without one no lost job would be sent again."""
    from celery.worker import state

    def wait() -> None:
        sender.controller.beat.join()
        if state.should_stop is None:
            # Our parent starts both anew. An orderly stop could hang on a lock that a killed process held.
            os.killpg(0, signal.SIGKILL)

    if sender.controller.beat:
        threading.Thread(target=wait, daemon=True).start()


def _run(queue: str) -> None:
    os.nice(_NICENESS[queue])
    # Messages are JSON and never pickle, which is what Celery's warning about root is for.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    stop_with_parent()

    from celery.signals import worker_ready

    from evalsite.celery import app

    worker_ready.connect(_stop_with_scheduler)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.start(["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}@%h", *_OPTIONS[queue], *quiet])


if __name__ == "__main__":
    _run(sys.argv[1])
