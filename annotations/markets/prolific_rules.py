"""Prolific's rules on pay and on rejections."""

import math
import statistics

from django.db.models import Count, Q

from analysis.errors import InputError
from annotations.definition.study import StudyDefinition
from annotations.domain.errors import Conflict
from annotations.domain.ledger import Result
from annotations.domain.money import cents, money
from annotations.domain.submissions import handed_in
from annotations.models import Rating, Submission

LEAST_HOURLY_PAY = {"GBP": 600, "USD": 800}
SHORT_STUDY_MINUTES = 5
MINUTES_PER_TEST_QUESTION = 0.15


def sitting_minutes(definition: StudyDefinition, tasks: int) -> int:
    """The test and the practice are part of what a participant is paid for."""
    per_item = definition.task.expected_minutes / definition.task.items
    before = (
        len(definition.qualification.questions) * MINUTES_PER_TEST_QUESTION
        + len(definition.practice) * per_item
    )
    return math.ceil(tasks * definition.task.expected_minutes + before - 1e-9)


def require_fair_pay(definition: StudyDefinition, tasks: int, minutes: int) -> None:
    pay = definition.pay
    if pay.currency not in LEAST_HOURLY_PAY:
        raise InputError("Prolific pays in GBP or USD. Set the currency under pay.")
    least = LEAST_HOURLY_PAY[pay.currency]
    needed = -(-least * minutes // (60 * tasks))
    if cents(pay.reward) < needed:
        raise InputError(
            f"Prolific requires {money(least, pay.currency)} an hour. A sitting takes {minutes} minutes, "
            f"so the reward for a task must be at least {money(needed, pay.currency)}."
        )


def grounds_for_rejection(submission: Submission, tasks: int, minutes: float) -> Result:
    """The ground that the record supports. A researcher's own quality measures are never one."""
    if not submission.ending:
        return _ground(
            "NO_DATA",
            f"It ended after {handed_in(submission).count()} tasks, before the study's last page.",
        )
    if submission.ending == Submission.Ending.COMPLETE:
        failed = _failed_attention_checks(submission)
        if failed >= (1 if minutes < SHORT_STUDY_MINUTES else 2):
            return _ground(
                "FAILED_CHECK", f"It failed {failed} of the attention checks, which said what to answer."
            )
        if _is_far_too_quick(submission, tasks):
            return _ground(
                "TOO_QUICKLY", "It took more than three standard deviations less time than the average."
            )
    raise Conflict(
        "Prolific's rules give no ground to reject this submission. They allow it for unfinished work, "
        "failed attention checks (two, from five minutes up) and extreme speed, but not for other controls "
        "or for disagreement. Exclude the work if you wish, and pay for it."
    )


def _ground(category: str, finding: str) -> Result:
    return {"category": category, "finding": finding}


def _failed_attention_checks(submission: Submission) -> int:
    study = submission.campaign.study
    checks = [control.name for control in study.definition.controls if control.attention_check]
    failed = Rating.objects.filter(assignment__submission=submission, item__control__in=checks, passed=False)
    return failed.exclude(item__number__in=study.suspended).count()


def _is_far_too_quick(submission: Submission, tasks: int) -> bool:
    """Among whole sittings only: one that ran out of tasks is short through no fault of the participant's."""
    whole = (
        submission.campaign.submissions.filter(ending=Submission.Ending.COMPLETE)
        .annotate(tasks=Count("assignments", filter=Q(assignments__submitted_at__isnull=False)))
        .filter(tasks__gte=tasks)
    )
    seconds = {each.pk: each.seconds or 0.0 for each in whole}
    if submission.pk not in seconds or len(seconds) < 2:
        return False
    return seconds[submission.pk] < statistics.mean(seconds.values()) - 3 * statistics.stdev(seconds.values())
