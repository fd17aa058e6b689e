"""A researcher's rulings on raters, assignments, controls and flagged tasks. Each records its reason."""

from typing import Any

from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.controls import set_suspended
from annotations.domain.errors import Conflict
from annotations.domain.locking import locked
from annotations.domain.places import settle, settle_all
from annotations.domain.standing import failed_the_test, recount
from annotations.models import Assignment, Decision, Item, Rater, Study, Task

MOST_REASON_CHARACTERS = 2000


class Grounds:
    """Who makes a ruling, and why."""

    def __init__(self, reason: str, author_id: int | None) -> None:
        self.reason, self.author_id = reason.replace("\0", "").strip(), author_id
        if not 0 < len(self.reason) <= MOST_REASON_CHARACTERS:
            raise InputError(
                f"Give a reason, of at most {MOST_REASON_CHARACTERS:,} characters. It is kept on record."
            )

    def record(self, study: Study, action: str, **about: Any) -> None:
        Decision.objects.create(
            study=study, action=action, reason=self.reason, author_id=self.author_id, **about
        )


def rule_on_assignment(study: Study, assignment: Assignment, *, exclude: bool, grounds: Grounds) -> None:
    """Exclude an assignment, or restore one that was excluded or failed its controls.

    An excluded one's place goes to another rater. A restored one is surplus if its place has been taken.
    """
    with locked(study):
        assignment.refresh_from_db()
        _require_present(assignment.rater)
        if assignment.submitted_at is None:
            raise Conflict("This assignment has not been handed in.")
        if not exclude and assignment.rater.excluded:
            raise Conflict("Its rater is excluded. Restore the rater first.")
        assignment.ruling = Assignment.Ruling.EXCLUDE if exclude else Assignment.Ruling.RESTORE
        assignment.save(update_fields=["ruling"])
        grounds.record(
            study, "exclude" if exclude else "restore", assignment=assignment, rater=assignment.rater
        )
        recount(study, assignment.rater)
        settle(study, assignment.task)
    assignment.refresh_from_db()


def rule_on_rater(study: Study, rater: Rater, *, exclude: bool, grounds: Grounds) -> None:
    """Exclude all of a rater's work and give them no more, or undo that and waive a failed test."""
    with locked(study):
        rater.refresh_from_db()
        _require_present(rater)
        rater.qualified |= not exclude and failed_the_test(rater, study)
        rater.excluded = exclude
        rater.save(update_fields=["excluded", "qualified"])
        grounds.record(study, "exclude" if exclude else "restore", rater=rater)
        settle_all(study, rater.assignments.all())


def _require_present(rater: Rater) -> None:
    if rater.erasure:
        raise Conflict("This rater's answers were erased, so there is nothing to rule on.")


def rule_on_control(study: Study, item: Item, *, suspend: bool, grounds: Grounds) -> None:
    """Suspend a control, or reinstate it for good."""
    if not item.control:
        raise Conflict("This item is not a control.")
    with locked(study):
        set_suspended(study, item, suspend, grounds.reason, grounds.author_id)


def offer_again(study: Study, task: Task, grounds: Grounds) -> None:
    with locked(study):
        task.refresh_from_db()
        if not task.flagged:
            raise Conflict("This task is not flagged.")
        grounds.record(study, "offer again", task=task)
        task.offered_again_at = timezone.now()
        task.save(update_fields=["offered_again_at"])
        settle(study, task)
