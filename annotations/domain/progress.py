"""How far a study has come. Nothing here takes longer in a larger study."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from annotations.domain.rounds.summary import Stopping, stopping_of
from annotations.domain.scoring.summary import ScoringJob, scoring_job
from annotations.models import Assignment, Study

RECENT_ASSIGNMENTS = 100
RECENT_TIME = timedelta(hours=1)


@dataclass(frozen=True)
class StudyStatus:
    slug: str
    title: str
    state: str
    items: int
    tasks: int
    ratings: int
    """Of real items, in valid assignments."""
    raters: int
    assignments_wanted: int
    assignments_valid: int
    assignments_left_out: int
    """Handed in, but invalid, excluded or surplus."""
    assignments_held: int
    flagged_tasks: int
    suspended_controls: int
    minutes_left: float | None
    """At the pace of the last hour. None when nobody is rating."""
    scoring: ScoringJob | None
    """While items wait for their scores, or if scoring failed."""
    stopping: Stopping | None
    """If it stops early."""


def study_status(study: Study) -> StudyStatus:
    held = study.assignments.filter(status=Assignment.Status.HELD, expires_at__gt=timezone.now())
    return StudyStatus(
        slug=study.slug,
        title=study.title,
        state=study.state,
        items=study.item_count,
        tasks=study.task_count,
        ratings=study.rating_count,
        raters=study.rater_count,
        assignments_wanted=study.place_count,
        assignments_valid=study.valid_count,
        assignments_left_out=study.submitted_count - study.valid_count,
        assignments_held=held.count(),
        flagged_tasks=study.tasks.filter(flagged=True).count(),
        suspended_controls=len(study.suspended),
        minutes_left=_minutes_left(study),
        scoring=scoring_job(study),
        stopping=stopping_of(study),
    )


def _minutes_left(study: Study) -> float | None:
    if study.state != "open" or study.rounds:
        return None
    now = timezone.now()
    submitted = study.assignments.filter(submitted_at__gte=now - RECENT_TIME).order_by("-submitted_at")
    recent = list(submitted.values_list("status", "started_at")[:RECENT_ASSIGNMENTS])
    valid = sum(status == Assignment.Status.VALID for status, _ in recent)
    if valid < 3:
        return None
    minutes = (now - min(started for _, started in recent)).total_seconds() / 60
    return round((study.place_count - study.valid_count) * minutes / valid, 1)
