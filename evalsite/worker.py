"""The Celery worker of one queue, as a child of `evalsite serve` or `evalsite worker`."""

import os
import sys
import warnings

from evalsite.supervision import stop_with_parent

# A process that has loaded torch is larger than this, and is replaced after its job to give the memory back.
_MOST_KILOBYTES_BETWEEN_JOBS = 200_000
# Raters come first. Any lower, and a starved worker could keep them waiting for SQLite's one lock.
_NICENESS = {"celery": 5, "scoring": 10}
_OPTIONS = {
    "celery": ["--beat", "--concurrency=2"],
    "scoring": ["--concurrency=1", f"--max-memory-per-child={_MOST_KILOBYTES_BETWEEN_JOBS}"],
}


def _run(queue: str) -> None:
    os.nice(_NICENESS[queue])
    # Messages are JSON and never pickle, which is what Celery's warning about root is for.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    stop_with_parent()

    from evalsite.celery import app

    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.start(["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}@%h", *_OPTIONS[queue], *quiet])


if __name__ == "__main__":
    _run(sys.argv[1])
