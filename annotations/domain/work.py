"""The kinds of job: how each is asked for, what it does, and the periodic work that keeps them going."""

import secrets
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path, PureWindowsPath
from typing import Any

from django.contrib.sessions.backends.db import SessionStore
from django.db.models import QuerySet
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain import jobs
from annotations.domain.accounts import remove_expired_links
from annotations.domain.assignments import release_lapsed_leases
from annotations.domain.attempts import remove_old_attempts
from annotations.domain.broker import MAIN_QUEUE, SCORING_QUEUE
from annotations.domain.drafts import attach_file
from annotations.domain.editing import offer_more_ratings
from annotations.domain.errors import NotFound
from annotations.domain.export import export_ratings
from annotations.domain.files import keep_content, remove_unused_files
from annotations.domain.health import note_worker_alive
from annotations.domain.jobs import Progress
from annotations.domain.marketplace import make_sync_due
from annotations.domain.opening import add_items, open_study, remove_abandoned_imports
from annotations.domain.privacy.bundle import write_publishable
from annotations.domain.privacy.erasing import erase_rater, finish_erasures
from annotations.domain.results import RATINGS_TO_YIELD, refresh_results, studies_needing_results
from annotations.domain.rounds.looks import look, studies_due_a_look
from annotations.domain.scoring.allowed import locate_models
from annotations.domain.scoring.computing import remove_old_scores
from annotations.domain.scoring.filling import fill_scores
from annotations.domain.studies import require_draft, require_opened
from annotations.domain.syncing import studies_to_sync, sync
from annotations.models import Job, Rater, Study

PUBLISHABLE = "zip"
EXPORT_FORMATS = ("csv", "xlsx", "jsonl", PUBLISHABLE)
UPKEEP = ("results", "round", "sync", "erase", "more_ratings")
"""Jobs that nobody follows, and that leave no record when they go well."""
FINISHED_JOBS_STAY = timedelta(days=7)
FAILED_ANALYSIS_WAITS = timedelta(minutes=10)


def request_upload(
    study: Study, name: str, content: Iterable[bytes], use: str, author_id: int, control: str = ""
) -> Job:
    """Take a table for a draft. See `attach_file` for its uses."""
    require_draft(study)
    file = {"name": _file_name(name), "stored_as": keep_content(content)}
    return jobs.enqueue(study, "upload", author_id, **file, use=use, control=control)


def request_more_items(study: Study, name: str, content: Iterable[bytes], author_id: int) -> Job:
    if study.mode == Study.Mode.DRAFT:
        return request_upload(study, name, content, "more_items", author_id)
    return jobs.enqueue(study, "add_items", author_id, name=_file_name(name), stored_as=keep_content(content))


def _file_name(name: str) -> str:
    name = PureWindowsPath(name).name.strip()
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise InputError("Give the file a name of at most 200 ordinary characters.")
    return name


def request_opening(study: Study, author_id: int) -> Job:
    require_draft(study)
    locate_models(study.definition.scoring, study.trusted_models)
    return jobs.enqueue(study, "open", author_id)


def request_export(
    study: Study, file_format: str, *, everything: bool, author_id: int, free_text: bool = False
) -> Job:
    require_opened(study)
    if file_format not in EXPORT_FORMATS:
        raise InputError(f"The format must be one of: {', '.join(EXPORT_FORMATS)}.")
    if file_format == PUBLISHABLE:
        return jobs.enqueue(study, "export", author_id, format=file_format, free_text=free_text)
    return jobs.enqueue(study, "export", author_id, format=file_format, everything=everything)


def request_erasure(study: Study, rater: Rater, *, paid: bool) -> None:
    """Delete a rater's data now, and have the worker clear the copies without waiting for `tidy`."""
    erase_rater(study, rater, paid=paid)
    jobs.enqueue(study, "erase", rater=rater.pk)


def request_sync(study: Study) -> None:
    """Have the worker go to the marketplace now, and not at its next turn."""
    make_sync_due(study)
    jobs.enqueue(study, "sync")


def requested_jobs(study: Study) -> QuerySet[Job]:
    """Those that a person asked for, newest first."""
    return study.jobs.exclude(kind__in=UPKEEP).order_by("-pk")


def exported_file(job: Job) -> tuple[Path, str]:
    """A finished export's path, and the name to download it under."""
    if (
        job.kind != "export"
        or job.state != Job.State.DONE
        or not (job.study.folder / job.result["file"]).exists()
    ):
        raise NotFound("This export is not available. Ask for a new one.")
    what = "ratings-all" if job.params.get("everything") else "ratings"
    what = "publishable" if job.params["format"] == PUBLISHABLE else what
    return job.study.folder / job.result["file"], f"{job.study.slug}-{what}.{job.params['format']}"


def _upload(job: Job, progress: Progress) -> dict[str, Any]:
    progress(0.2, f"Reading {job.params['name']}")
    file = attach_file(job.study, **job.params)
    return {"file": file.name, "rows": file.rows, "columns": file.columns}


def _move_if_scores_choose(job: Job) -> None:
    """Decided here and not when the job is queued, as the draft may be edited in between."""
    if job.study.definition.scoring.selects and job.queue != SCORING_QUEUE:
        raise jobs.NeedsModels


def _open(job: Job, progress: Progress) -> dict[str, Any]:
    _move_if_scores_choose(job)
    notes = open_study(job.study, job.author_id, progress)
    return {"items": job.study.item_count, "tasks": job.study.task_count, "notes": notes}


def _add_items(job: Job, progress: Progress) -> dict[str, Any]:
    _move_if_scores_choose(job)
    return add_items(job.study, job.params["name"], job.params["stored_as"], job.author_id, progress)


def _score(job: Job, progress: Progress) -> dict[str, Any]:
    return {"items": fill_scores(job.study, progress)}


def _export(job: Job, progress: Progress) -> dict[str, Any]:
    path = job.study.folder / f"export-{secrets.token_hex(6)}.{job.params['format']}"
    if job.params["format"] == PUBLISHABLE:
        rows = write_publishable(job.study, path, free_text=job.params["free_text"], progress=progress)
    else:
        rows = export_ratings(job.study, path, everything=job.params["everything"], progress=progress)
    return {"file": path.name, "rows": rows}


def _upkeep(step: Callable[[Study], object]) -> jobs.Handler:
    def handle(job: Job, progress: Progress) -> dict[str, Any]:
        step(job.study)
        return {}

    return handle


HANDLERS: dict[str, jobs.Handler] = {
    "upload": _upload,
    "open": _open,
    "add_items": _add_items,
    "score": _score,
    "export": _export,
    "results": _upkeep(refresh_results),
    "round": _upkeep(look),
    "sync": _upkeep(sync),
    "erase": _upkeep(lambda study: finish_erasures(wait=True)),
    "more_ratings": _upkeep(offer_more_ratings),
}


def run_job(job_id: int) -> None:
    jobs.run(job_id, HANDLERS, MAIN_QUEUE)
    Job.objects.filter(pk=job_id, kind__in=UPKEEP, state=Job.State.DONE).delete()


def run_scoring_job(job_id: int) -> None:
    jobs.run(job_id, HANDLERS, SCORING_QUEUE)


def tick() -> None:
    note_worker_alive()
    release_lapsed_leases()
    jobs.recover()
    for study in studies_due_a_look():
        jobs.enqueue(study, "round")
    for study in studies_to_sync():
        jobs.enqueue(study, "sync")
    recently = timezone.now() - FAILED_ANALYSIS_WAITS
    crashed = Job.objects.filter(kind="results", attempts__gte=jobs.MOST_ATTEMPTS, seen_at__gt=recently)
    # Long analyses go one at a time, so that the worker's other process stays free to pay raters.
    long = Job.objects.filter(
        kind="results",
        state__in=[Job.State.QUEUED, Job.State.RUNNING],
        study__rating_count__gte=RATINGS_TO_YIELD,
    )
    for study in studies_needing_results().exclude(pk__in=crashed.values("study")):
        if study.rating_count < RATINGS_TO_YIELD or not long.exists():
            jobs.enqueue(study, "results")


def tidy() -> None:
    old = Job.objects.filter(
        state__in=[Job.State.DONE, Job.State.FAILED], seen_at__lt=timezone.now() - FINISHED_JOBS_STAY
    )
    for job in old.filter(kind="export", state=Job.State.DONE):
        (job.study.folder / job.result["file"]).unlink(missing_ok=True)
    old.delete()
    remove_abandoned_imports()
    remove_unused_files()
    remove_old_scores()
    remove_expired_links()
    remove_old_attempts()
    SessionStore.clear_expired()
    finish_erasures()
