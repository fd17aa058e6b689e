"""Queue, run and recover jobs. A message to the worker is only a hint: the database knows what is due."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain import broker, job_locks
from annotations.domain.broker import MAIN_QUEUE, SCORING_QUEUE
from annotations.domain.outages import outage_behind
from annotations.models import Job, Study

State = Job.State
Progress = Callable[[float, str], None]
"""Is told how far a long step has come, from 0 to 1, and what it is doing."""
Handler = Callable[[Job, Progress], dict[str, Any]]

logger = logging.getLogger(__name__)

RESEND_AFTER = timedelta(seconds=5)
HEARTBEAT_SECONDS = 4
PRESUMED_DEAD_AFTER = timedelta(seconds=30)
MOST_ATTEMPTS = 3
IN_ORDER = ("upload", "open", "add_items")
"""Jobs that change a study run one at a time, as they were asked for: an opening waits for its uploads."""
TASKS = {MAIN_QUEUE: "run_job", SCORING_QUEUE: "run_scoring_job"}


class NeedsModels(Exception):
    """Raised by a handler that has changed nothing yet, to move its job to the scoring queue."""


def no_progress(share: float, doing: str) -> None:
    """For callers that nobody is watching."""


def unfinished(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(state__in=[State.QUEUED, State.RUNNING])


def enqueue(
    study: Study, kind: str, author_id: int | None = None, *, queue: str = MAIN_QUEUE, **params: Any
) -> Job:
    """Queue a job, unless the very same one is already waiting or running."""
    with transaction.atomic():
        Study.objects.select_for_update().values("pk").get(pk=study.pk)
        for job in unfinished(study).filter(kind=kind):
            if job.params == params:
                return job
        job = Job.objects.create(study=study, kind=kind, queue=queue, params=params, author_id=author_id)
        transaction.on_commit(lambda: _send(job.pk), robust=True)
    return job


def _send(job_id: int) -> None:
    """If the message is lost, `recover` sends another."""
    for queue in Job.objects.filter(pk=job_id).values_list("queue", flat=True):
        broker.send(TASKS[queue], job_id, queue=queue)


def run(job_id: int, handlers: dict[str, Handler], queue: str) -> None:
    """Run a job if nobody else has taken it. Handlers must be safe to run again after a crash."""
    earlier = Job.objects.filter(
        study=OuterRef("study"), pk__lt=job_id, kind__in=IN_ORDER, state__in=[State.QUEUED, State.RUNNING]
    )
    queued = Job.objects.filter(pk=job_id, queue=queue, state=State.QUEUED)
    if not queued.exclude(Exists(earlier), kind__in=IN_ORDER).update(
        state=State.RUNNING, attempts=F("attempts") + 1, resumed_from=F("progress"), seen_at=timezone.now()
    ):
        return
    job = Job.objects.select_related("study").get(pk=job_id)
    this_attempt = Job.objects.filter(pk=job_id, attempts=job.attempts, state=State.RUNNING)
    heartbeat = _Heartbeat(this_attempt)
    heartbeat.start()
    outcome: dict[str, Any]
    try:
        with job_locks.holding(job.pk):
            result = handlers[job.kind](job, heartbeat.report)
        outcome = {"state": State.DONE, "result": result, "message": ""}
    except NeedsModels:
        outcome = {"state": State.QUEUED, "queue": SCORING_QUEUE, "progress": 0, "message": ""}
    except Exception as error:
        outcome = _after_error(job, error)
    finally:
        heartbeat.stop()
    this_attempt.update(**{"progress": 1} | outcome, seen_at=timezone.now())
    seconds = (timezone.now() - job.seen_at).total_seconds()
    logger.info(
        "Job %s (%s of %s): %s after %.1f s", job.pk, job.kind, job.study.slug, outcome["state"], seconds
    )
    if job.kind in IN_ORDER and (following := unfinished(job.study).filter(kind__in=IN_ORDER).first()):
        if (following.pk, following.queue) == (job.pk, queue):
            return  # It met an outage, and `recover` sends it again after a pause.
        if following.queue == queue:
            run(following.pk, handlers, queue)
        else:
            _send(following.pk)


def _after_error(job: Job, error: Exception) -> dict[str, Any]:
    if outage := outage_behind(error):
        logger.error("Job %s (%s) will run again: %s", job.pk, job.kind, outage)
        if not connection.in_atomic_block:
            connection.close()  # It may be to a server that has since been restarted.
        # However long the outage lasts, it uses up none of the job's attempts.
        waiting = "Waiting for the server's disk or database"
        return {
            "state": State.QUEUED,
            "attempts": job.attempts - 1,
            "progress": job.progress,
            "message": waiting,
        }
    if isinstance(error, InputError):
        return {"state": State.FAILED, "message": str(error).replace("\0", "")}
    logger.error("Job %s (%s) failed", job.pk, job.kind, exc_info=error)
    return {"state": State.FAILED, "message": "Something went wrong. The server's log has the details."}


class _Heartbeat(threading.Thread):
    """Writes progress on a connection of its own, so it shows during the job's long reads."""

    def __init__(self, job: QuerySet[Job]) -> None:
        super().__init__(daemon=True)
        self.job = job
        self.latest = (0.0, "")
        self.stopped = threading.Event()

    def report(self, share: float, doing: str) -> None:
        self.latest = (share, doing)

    def stop(self) -> None:
        self.stopped.set()
        self.join()

    def run(self) -> None:
        written, written_at = self.latest, time.monotonic()
        while not self.stopped.wait(0.5):
            if self.latest != written or time.monotonic() - written_at > HEARTBEAT_SECONDS:
                written, written_at = self.latest, time.monotonic()
                try:
                    furthest = Greatest("progress", written[0])
                    self.job.update(progress=furthest, message=written[1], seen_at=timezone.now())
                except (DatabaseError, InterfaceError):
                    connection.close()  # The next beat opens a new one.
        connection.close()


def recover() -> None:
    """Queue again the jobs whose worker died, and resend those whose message was lost."""
    now = timezone.now()
    silent = Job.objects.filter(state=State.RUNNING, seen_at__lt=now - PRESUMED_DEAD_AFTER)
    dead = silent.filter(
        pk__in=[pk for pk in silent.values_list("pk", flat=True) if not job_locks.is_held(pk)]
    )
    if dead.exists():
        given_up = "The worker stopped each time that it ran this job. It may have run out of memory."
        # Scoring resumes where it was, so a job that gets further each time will end.
        stuck = dead.filter(attempts__gte=MOST_ATTEMPTS, progress__lte=F("resumed_from"))
        stuck.update(state=State.FAILED, message=given_up, seen_at=now)
        if again := dead.update(state=State.QUEUED):
            logger.warning("Jobs that lost their worker and will run again: %s", again)
    waiting = Job.objects.filter(state=State.QUEUED, seen_at__lt=now - RESEND_AFTER)
    for job_id in list(waiting.values_list("pk", flat=True)):
        waiting.filter(pk=job_id).update(seen_at=now)
        _send(job_id)
