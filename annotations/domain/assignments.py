"""Claiming a task and handing it in."""

from datetime import timedelta
from random import Random

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotations.domain.controls import judge, review_controls
from annotations.domain.layout import shuffled
from annotations.domain.locking import locked
from annotations.domain.places import lapsed, settle, settle_all
from annotations.domain.sheet import Sheet, shown
from annotations.domain.standing import is_stopped, met_controls
from annotations.domain.studies import definition_at
from annotations.models import Assignment, Item, Rater, Rating, Study, Task
from annotations.questions.base import Form

Status = Assignment.Status
_RATER_RECORD = ["passed", "failed", "excluded"]


def may_work(rater: Rater) -> bool:
    return not rater.excluded and not is_stopped(rater)


def tasks_on_offer(study: Study, rater: Rater | None) -> QuerySet[Task]:
    tasks = study.tasks.filter(free__gt=0).order_by("number")
    return tasks.filter(~_done_by(rater, "pk")) if rater else tasks


def leases_to_wait_for(study: Study, rater: Rater | None) -> QuerySet[Assignment]:
    """Other raters' leases on tasks that this rater could take if they lapse."""
    held = study.assignments.filter(status=Status.HELD, task__flagged=False)
    return held.filter(~_done_by(rater, "task")) if rater else held


def _done_by(rater: Rater, task_field: str) -> Exists:
    return Exists(
        Assignment.objects.filter(task=OuterRef(task_field), rater=rater, submitted_at__isnull=False)
    )


def current_assignment(study: Study, rater: Rater) -> Assignment | None:
    """The task that a refresh shows: the one they hold, or one that lapsed while its place is still free."""
    unfinished = list(rater.assignments.filter(submitted_at=None).select_related("task"))
    latest = max(unfinished, key=lambda assignment: assignment.expires_at, default=None)
    if latest is None or latest.status == Status.HELD:
        return latest
    return latest if latest.task.free and study.state == "open" and may_work(rater) else None


def claim(study: Study, rater: Rater) -> Assignment | None:
    """Lease the rater a task that they have not done. Claiming again gives the same one."""
    with locked(study):
        rater.refresh_from_db(fields=_RATER_RECORD)
        settle_all(study, lapsed(study))
        assignment = current_assignment(study, rater)
        if assignment and assignment.status == Status.HELD:
            return assignment
        if study.state != "open" or not may_work(rater):
            return None
        task = assignment.task if assignment else tasks_on_offer(study, rater).first()
        if task is None:
            return None
        assignment = task.assignments.filter(rater=rater).first() or _new_assignment(study, task, rater)
        assignment.status = Status.HELD
        assignment.started_at = timezone.now()
        assignment.expires_at = assignment.started_at + timedelta(minutes=study.definition.task.lease_minutes)
        assignment.save()
        settle(study, task)
        return assignment


def _new_assignment(study: Study, task: Task, rater: Rater) -> Assignment:
    random = Random(f"{study.definition.seed}:{task.number}:{rater.number}")
    layout = shuffled(_without_suspended(study, task.panels, random), task.twins, random)
    return Assignment(study=study, task=task, rater=rater, wording=study.wording, layout=layout)


def _without_suspended(study: Study, panels: list[list[int]], random: Random) -> list[list[int]]:
    """Put another control of the same file in a suspended one's place, so the task is still checked."""
    panels = list(panels)
    for place, panel in enumerate(panels):
        if len(panel) == 1 and panel[0] in study.suspended:
            in_use = [number for each in panels for number in each]
            control = study.items.get(number=panel[0]).control
            others = study.items.filter(control=control, role=Item.Role.FILE).order_by("number")
            if spare := list(others.exclude(number__in=in_use + study.suspended).values_list("number")):
                panels[place] = list(random.choice(spare))
    return panels


def task_sheet(study: Study, assignment: Assignment, form: Form | None = None) -> Sheet:
    return _sheet(study, assignment, _panels(study, assignment), form)


def _panels(study: Study, assignment: Assignment) -> list[list[Item]]:
    numbers = [number for _, panel in assignment.layout for number in panel]
    items = {item.number: item for item in study.items.filter(number__in=numbers).defer("columns")}
    return [[items[number] for number in panel] for _, panel in assignment.layout]


def _sheet(study: Study, assignment: Assignment, panels: list[list[Item]], form: Form | None) -> Sheet:
    definition = definition_at(study, assignment.wording)
    visible = [[shown(definition, item) for item in panel] for panel in panels]
    return Sheet(definition, definition.questions_for(assignment.task.number), visible, form)


def find_assignment(study: Study, token: str) -> Assignment | None:
    """The token on a task page is all that handing it in needs, so a lost cookie loses no work."""
    if not token.isascii() or not token.isprintable():
        return None
    return study.assignments.select_related("task", "rater").filter(token=token).first()


def submit(study: Study, assignment: Assignment, form: Form) -> Sheet | None:
    """Store a finished task, however late it is. If answers need mending, return the sheet instead.

    The first complete submission stands: sending it again changes nothing.
    """
    if assignment.submitted_at:
        return None
    panels = _panels(study, assignment)
    sheet = _sheet(study, assignment, panels, form)
    if sheet.has_errors:
        return sheet
    ratings = _ratings(assignment, panels, sheet)
    assignment.failed_controls = [rating.item.number for rating in ratings if rating.passed is False]
    with locked(study):
        unsubmitted = Assignment.objects.filter(pk=assignment.pk, submitted_at=None)
        if unsubmitted.update(submitted_at=timezone.now(), failed_controls=assignment.failed_controls):
            Rating.objects.bulk_create(ratings)
            study.submitted_count += 1
            _weigh(study, assignment)
    return None


def _ratings(assignment: Assignment, panels: list[list[Item]], sheet: Sheet) -> list[Rating]:
    ratings: list[Rating] = []
    for (place, _), items, panel in zip(assignment.layout, panels, sheet.panels, strict=True):
        for item, answers in zip(items, panel.answers, strict=True):
            position = len(ratings) + 1
            ratings.append(
                Rating(assignment=assignment, item=item, position=position, panel=place, answers=answers)
            )
    for rating in ratings:
        rating.passed = judge(sheet.definition, rating, ratings)
    return ratings


def _weigh(study: Study, assignment: Assignment) -> None:
    """Update what a new submission bears on: its rater's record, its task, and controls that were failed."""
    rater = assignment.rater
    rater.refresh_from_db(fields=_RATER_RECORD)
    passed = met_controls(study, assignment)
    rater.passed += passed
    rater.failed += not passed
    rater.save(update_fields=["passed", "failed"])
    settle(study, Task.objects.get(pk=assignment.task_id))
    if not passed:
        review_controls(study, assignment.failed_controls)
    elif rater.passed <= 2 * rater.failed:
        # They are only now showing that they pass other controls, which makes their failures telling.
        failures = rater.assignments.filter(status=Status.INVALID)
        review_controls(study, [number for each in failures for number in each.failed_controls])
        settle_all(study, failures)


def release_lapsed_leases() -> None:
    held = Assignment.objects.filter(study=OuterRef("pk"), status=Status.HELD, expires_at__lte=timezone.now())
    for study in Study.objects.filter(Exists(held)):
        with locked(study):
            settle_all(study, lapsed(study))
