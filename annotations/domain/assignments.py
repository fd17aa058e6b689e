"""Claiming a task and handing it in."""

from collections.abc import Sequence
from datetime import timedelta
from random import Random

from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotations.domain import sittings
from annotations.domain.controls import judge, pause_if_nearly_all_fail, review_controls, without_suspended
from annotations.domain.layout import Layout, shuffled, with_one_control
from annotations.domain.locking import locked, wait_for_disk
from annotations.domain.offers import hoarded_lease, next_task
from annotations.domain.places import release_lapsed, settle, settle_all
from annotations.domain.rounds.releasing import call_for_look, release_for
from annotations.domain.rows import ASSIGNMENTS, ITEMS, RATERS, RATINGS, TASKS
from annotations.domain.sheet import Sheet, shown
from annotations.domain.standing import may_work, met_controls
from annotations.domain.studies import definition_at
from annotations.models import Assignment, Item, Rater, Rating, Study, Submission, Task
from annotations.questions.base import Form

Status = Assignment.Status
_RATER_RECORD = ["passed", "failed", "excluded"]


def may_claim(study: Study, rater: Rater | None) -> bool:
    """Once a study is published, only a marketplace's participant gets tasks here."""
    if rater and not may_work(rater, study):
        return False
    if study.market:
        sitting = sittings.sitting_of(rater)
        return sitting is not None and sittings.has_room(study, sitting)
    admitted = study.definition.access == "link" or bool(rater and rater.invited_as)
    return admitted and study.state == "open"


def current_assignment(study: Study, rater: Rater) -> Assignment | None:
    """The task that a refresh shows.

    A lapsed one stays while its place is free, and otherwise for as long again as its lease, so that a slow
    rater who reloads does not lose their answers.
    """
    latest = _latest_unfinished(rater)
    if latest is None or latest.status == Status.HELD:
        return latest
    just_lapsed = timezone.now() - latest.expires_at < latest.expires_at - latest.started_at
    if just_lapsed and not study.market and may_work(rater, study):
        return latest
    return (
        latest if latest.task.free and may_claim(study, rater) and _in_this_sitting(latest, rater) else None
    )


def _latest_unfinished(rater: Rater) -> Assignment | None:
    unfinished = ASSIGNMENTS.where("rater_id = %s AND submitted_at IS NULL", rater.pk)
    return _with_task(max(unfinished, key=lambda assignment: assignment.expires_at, default=None))


def _with_task(assignment: Assignment | None) -> Assignment | None:
    if assignment:
        assignment.task = TASKS.get(assignment.task_id)
    return assignment


def _in_this_sitting(assignment: Assignment, rater: Rater) -> bool:
    return assignment.submission == sittings.sitting_of(rater)


def claim(study: Study, rater: Rater, origin: int | None = None) -> Assignment | None:
    """Lease the rater a task that they have not done. Claiming again gives the same one."""
    with locked(study):
        RATERS.refresh(rater, *_RATER_RECORD)
        release_lapsed(study)
        latest = _latest_unfinished(rater)
        if latest and latest.status == Status.HELD:
            return latest
        if not may_claim(study, rater):
            return None
        task = latest.task if latest and latest.task.free else next_task(study, rater)
        if task is None and release_for(study, rater):
            task = next_task(study, rater)
        if task is None and (hoarded := hoarded_lease(study, rater, origin)):
            ASSIGNMENTS.update(hoarded, expires_at=timezone.now())
            release_lapsed(study)
            task = next_task(study, rater)
        if task is None:
            return None
        assignment = (latest and task.assignments.filter(rater=rater).first()) or _new_assignment(
            study, task, rater
        )
        assignment.status, assignment.submission = Status.HELD, sittings.sitting_of(rater)
        assignment.started_at = timezone.now()
        assignment.expires_at = assignment.started_at + timedelta(minutes=study.definition.task.lease_minutes)
        assignment.origin = None if rater.invited_as or rater.market_id else origin
        if assignment.pk:
            assignment.save()
        else:
            ASSIGNMENTS.insert([assignment])
        sittings.charge_for(study, assignment)
        settle(study, task)
        return assignment


def _new_assignment(study: Study, task: Task, rater: Rater) -> Assignment:
    random = Random(f"{study.definition.seed}:{task.number}:{rater.number}")
    layout = layout_for(study, task, random)
    if study.definition.checking.trusts(rater.passed, rater.failed):
        layout = with_one_control(study.definition, layout, random)
    return Assignment(study=study, task=task, rater=rater, wording=study.wording, layout=layout)


def layout_for(study: Study, task: Task, random: Random) -> Layout:
    return shuffled(without_suspended(study, task.panels, random), task.twins, random)


class _Page:
    """A task's items in page order, and the sheet that shows them."""

    def __init__(
        self, study: Study, task_number: int, wording: int, panels: Sequence[Sequence[int]], form: Form | None
    ) -> None:
        numbers = [number for panel in panels for number in panel]
        wanted = f"study_id = %s AND number IN ({', '.join(['%s'] * len(numbers))})"
        items = {item.number: item for item in ITEMS.where(wanted, study.pk, *numbers)}
        self.panels: list[list[Item]] = [[items[number] for number in panel] for panel in panels]
        definition = definition_at(study, wording)
        visible = [[shown(definition, item) for item in panel] for panel in self.panels]
        self.sheet = Sheet(definition, definition.questions_for(task_number), visible, form)

    def ratings(self, assignment: Assignment) -> list[Rating]:
        """What was entered, judged against the controls as they are now."""
        ratings: list[Rating] = []
        for (place, _), items, panel in zip(assignment.layout, self.panels, self.sheet.panels, strict=True):
            for item, answers in zip(items, panel.answers, strict=True):
                ratings.append(
                    Rating(
                        assignment=assignment,
                        item=item,
                        position=len(ratings) + 1,
                        panel=place,
                        answers=answers,
                    )
                )
        for rating in ratings:
            rating.passed = judge(self.sheet.definition, rating, ratings)
        assignment.failed_controls = [rating.item.number for rating in ratings if rating.passed is False]
        return ratings


def _page_of(study: Study, assignment: Assignment, form: Form | None) -> _Page:
    return _Page(
        study, assignment.task.number, assignment.wording, [panel for _, panel in assignment.layout], form
    )


def layout_sheet(study: Study, task_number: int, wording: int, panels: Sequence[Sequence[int]]) -> Sheet:
    return _Page(study, task_number, wording, panels, None).sheet


def task_sheet(study: Study, assignment: Assignment) -> Sheet:
    return _page_of(study, assignment, None).sheet


def find_assignment(study: Study, token: str) -> Assignment | None:
    """The token on a task page is all that handing it in needs, so a lost cookie loses no work."""
    if not token.isascii() or not token.isprintable():
        return None
    found = ASSIGNMENTS.first("token = %s", token)
    return _with_task(found) if found and found.study_id == study.pk else None


def submit(study: Study, assignment: Assignment, form: Form) -> Sheet | None:
    """Store a finished task, however late it is. If answers need mending, return the sheet instead.

    The first complete submission stands: sending it again changes nothing.
    """
    if assignment.submitted_at:
        wait_for_disk()  # The first sending may be a moment from that.
        return None
    page = _page_of(study, assignment, form)
    if page.sheet.has_errors:
        return page.sheet
    ratings = page.ratings(assignment)
    with locked(study):
        if ASSIGNMENTS.get(assignment.pk).submitted_at is None:
            ASSIGNMENTS.update(
                assignment, submitted_at=timezone.now(), failed_controls=assignment.failed_controls
            )
            if assignment.submission_id:
                sittings.after_hand_in(study, assignment)
            _store(study, assignment, ratings)
    return None


def store_from_outside(study: Study, submission: Submission, assignment: Assignment, form: Form) -> None:
    """In a locked study, store a task that was done on a marketplace's own page.

    Its answers are checked like any others, but cannot be sent back: if one is missing or impossible, the
    rest are kept and the assignment is invalid.
    """
    assert submission.ended_at
    assignment.study, assignment.rater, assignment.submission = study, submission.rater, submission
    assignment.started_at = submission.started_at
    assignment.submitted_at = assignment.expires_at = submission.ended_at
    page = _page_of(study, assignment, form)
    assignment.incomplete |= page.sheet.has_errors
    ratings = page.ratings(assignment)
    if page.sheet.has_errors:  # A blank says nothing about whether a control is fair.
        assignment.failed_controls = []
        for rating in ratings:
            rating.passed = None
    assignment.save()
    for rating in ratings:
        rating.assignment = assignment  # Which has an id only now.
    _store(study, assignment, ratings)


def _store(study: Study, assignment: Assignment, ratings: list[Rating]) -> None:
    """Store ratings, and update what they bear on: the rater's record, the task and the controls."""
    rater = assignment.rater = RATERS.get(assignment.rater_id)
    if not rater.erasure:  # Work that crosses its rater's erasure is paid, but not kept.
        RATINGS.insert(ratings)
    study.submitted_count += 1
    passed = met_controls(study, assignment)
    RATERS.update(rater, passed=rater.passed + passed, failed=rater.failed + (not passed))
    settle(study, TASKS.get(assignment.task_id))
    call_for_look(study)
    if not passed:
        review_controls(study, assignment.failed_controls)
        pause_if_nearly_all_fail(study)
    elif rater.passed <= 2 * rater.failed:
        # They are only now showing that they pass other controls, which makes their failures telling.
        failures = rater.assignments.filter(status=Status.INVALID)
        review_controls(study, [number for each in failures for number in each.failed_controls])
        settle_all(study, failures)


def release_lapsed_leases() -> None:
    held = Assignment.objects.filter(study=OuterRef("pk"), status=Status.HELD, expires_at__lte=timezone.now())
    for study in Study.objects.filter(Exists(held)):
        with locked(study):
            release_lapsed(study)
