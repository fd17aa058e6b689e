"""Who holds each of a task's places. The one home of the rule that a task gets exactly its count."""

from django.db.models import QuerySet
from django.utils import timezone

from annotations.domain.rows import RATERS, TASKS, Rows, execute
from annotations.domain.standing import is_otherwise_reliable, met_controls
from annotations.models import Assignment, Study, Task

Status = Assignment.Status

RELIABLE_FAILURES_TO_FLAG = 3
# Bounds the cost where nobody has a record yet, as when every rater fails their only task.
ANY_FAILURES_TO_FLAG = 20

_ASSIGNMENTS = Rows(Assignment, "layout", "token", "started_at")
_EXCLUDED_RATERS = (
    f"SELECT rater_id FROM {_ASSIGNMENTS.table} JOIN {RATERS.table} AS rater ON rater.id = rater_id "
    "WHERE task_id = %s AND rater.excluded"
)


def settle(study: Study, task: Task) -> None:
    """Give each of a task's assignments its status, and put what places remain on offer.

    Valid work keeps its place, and so does a rater who holds a lease. Good work that is waiting, because it
    was late or restored, takes what is left, oldest first. The study must be locked.
    """
    assignments = _ASSIGNMENTS.where("task_id = %s ORDER BY id", task.pk)
    excluded = {rater for (rater,) in execute(_EXCLUDED_RATERS, task.pk)}
    was_valid = sum(assignment.status == Status.VALID for assignment in assignments)
    statuses = {each: _own_status(study, each, each.rater_id in excluded) for each in assignments}
    room = task.wanted - sum(status in (Status.VALID, Status.HELD) for status in statuses.values())
    waiting = [assignment for assignment, status in statuses.items() if status == Status.SURPLUS]
    # Work that was handed in under a lease owns its place, so it goes first.
    waiting.sort(key=lambda assignment: (assignment.status != Status.HELD, assignment.submitted_at))
    statuses |= dict.fromkeys(waiting[:room], Status.VALID)
    for assignment, status in statuses.items():
        if assignment.status != status:
            _ASSIGNMENTS.update(assignment, status=status, origin=None)
            study.changes += assignment.submitted_at is not None

    valid = sum(status == Status.VALID for status in statuses.values())
    study.valid_count += valid - was_valid
    study.rating_count += (valid - was_valid) * task.real_items
    failures = [assignment for assignment, status in statuses.items() if status == Status.INVALID]
    flagged = valid < task.wanted and _fails_too_often(task, failures)
    free = 0 if flagged else max(room - len(waiting), 0)
    if (flagged, free) != (task.flagged, task.free):
        TASKS.update(task, flagged=flagged, free=free)


def settle_all(study: Study, assignments: QuerySet[Assignment]) -> None:
    for task in list(Task.objects.filter(pk__in=assignments.values("task"))):
        settle(study, task)


def _own_status(study: Study, assignment: Assignment, rater_excluded: bool) -> Status:
    """What an assignment is, whatever the others are. SURPLUS here means good work without a place yet."""
    if assignment.submitted_at is None:
        leased = assignment.status == Status.HELD and assignment.expires_at > timezone.now()
        return Status.HELD if leased and not rater_excluded else Status.EXPIRED
    if rater_excluded or assignment.ruling == Assignment.Ruling.EXCLUDE:
        return Status.EXCLUDED
    if not met_controls(study, assignment):
        return Status.INVALID
    return Status.VALID if assignment.status == Status.VALID else Status.SURPLUS


def _fails_too_often(task: Task, failures: list[Assignment]) -> bool:
    if since := task.offered_again_at:
        failures = [each for each in failures if each.submitted_at and each.submitted_at > since]
    if len(failures) < RELIABLE_FAILURES_TO_FLAG:
        return False
    reliable = sum(is_otherwise_reliable(assignment.rater) for assignment in failures)
    return (
        task.flagged
        or reliable >= RELIABLE_FAILURES_TO_FLAG
        or len(failures) >= max(ANY_FAILURES_TO_FLAG, 5 * task.wanted)
    )


def release_lapsed(study: Study) -> None:
    """Free the places of a locked study's leases that have run out."""
    lapsed = _ASSIGNMENTS.where(
        "study_id = %s AND status = 'held' AND expires_at <= %s", study.pk, timezone.now()
    )
    for task_id in sorted({assignment.task_id for assignment in lapsed}):
        settle(study, TASKS.get(task_id))
