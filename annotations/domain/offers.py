"""Which task a rater would get next."""

from datetime import timedelta

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from annotations.domain.rows import TASKS
from annotations.models import Assignment, Rater, Study, Task

LEASES_ANYONE_MAY_HOLD = 2
LEAST_PATIENCE = timedelta(minutes=5)


def next_task(study: Study, rater: Rater | None) -> Task | None:
    """The first with a free place that this rater has not done."""
    done = (
        f"SELECT 1 FROM {Assignment._meta.db_table} "
        f"WHERE task_id = {TASKS.table}.id AND rater_id = %s AND submitted_at IS NOT NULL"
    )
    offered = f"study_id = %s AND free > 0 AND NOT EXISTS ({done}) ORDER BY number"
    task = TASKS.first(offered, study.pk, rater.pk if rater else 0)
    return task if task and task.number <= study.task_count else None  # Later ones are still being stored.


def leases_to_wait_for(study: Study, rater: Rater | None) -> QuerySet[Assignment]:
    """Other raters' leases on tasks that this rater could take if they lapse."""
    held = study.assignments.filter(status=Assignment.Status.HELD, task__flagged=False)
    done = Assignment.objects.filter(task=OuterRef("task"), rater=rater, submitted_at__isnull=False)
    return held.filter(~Exists(done)) if rater else held


def hoarded_lease(study: Study, rater: Rater | None, origin: int | None) -> Assignment | None:
    """A lease that this rater may take over when no task is free.

    One person who opens the link many times looks like a classroom: many newcomers from one network. So they
    may take every free task, but while they hold most of the leases, they give up the oldest to anyone from
    elsewhere. To their own network they give up only what they have sat on for too long.
    """
    if origin is None:
        return None
    held = leases_to_wait_for(study, rater)
    unproven = held.filter(origin__isnull=False, rater__passed=0, rater__failed=0)
    largest = unproven.values_list("origin").annotate(leases=Count("pk")).order_by("-leases").first()
    if largest is None or largest[1] <= max(LEASES_ANYONE_MAY_HOLD, held.count() // 2):
        return None
    hoard = unproven.filter(origin=largest[0]).order_by("started_at")
    if largest[0] == origin:
        patience = max(LEAST_PATIENCE, 3 * timedelta(minutes=study.definition.task.expected_minutes))
        hoard = hoard.filter(started_at__lt=timezone.now() - patience)
    return hoard.first()
