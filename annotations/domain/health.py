"""Whether the parts of an installation are working."""

import shutil
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from annotations.domain.broker import MAIN_QUEUE
from annotations.domain.jobs import PRESUMED_DEAD_AFTER
from annotations.models import Job

LEAST_FREE_BYTES = 100_000_000


def _sign_of_life() -> Path:
    return Path(settings.HOME, "worker-seen")


def note_worker_alive() -> None:
    """For the periodic job, whose message has come through the scheduler, the broker and a worker."""
    _sign_of_life().touch()


def conditions() -> dict[str, str]:
    """Each is "ok", or says what is wrong. Raises DatabaseError if the database does not answer."""
    since = timezone.now() - PRESUMED_DEAD_AFTER
    # Long jobs can keep the periodic one waiting, but they have a heartbeat of their own.
    busy = Job.objects.filter(state=Job.State.RUNNING, queue=MAIN_QUEUE, seen_at__gt=since).exists()
    ticking = _sign_of_life().exists() and _sign_of_life().stat().st_mtime > since.timestamp()
    return {
        "worker": "ok" if busy or ticking else "silent",
        "disk": "ok" if shutil.disk_usage(settings.HOME).free >= LEAST_FREE_BYTES else "nearly full",
    }
