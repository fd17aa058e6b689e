"""Judge raters by the controls, and the controls by the raters."""

import math
from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
from random import Random

from django.db.models import Count, Q

from annotations.definition.study import Control, StudyDefinition
from annotations.design.packing import grouped
from annotations.domain.places import settle
from annotations.domain.rows import RATERS, TASKS
from annotations.domain.standing import recount
from annotations.models import Assignment, Decision, Item, Rating, Study

RATERS_TO_SUSPEND = 3
# Raters who each slip now and then must not be able to suspend a sound control by coincidence.
CHANCE_TO_SUSPEND = 0.01
# A rater who finds an original and its damaged copy both this bad has no way to tell them apart.
BOTTOM_OF_SCALE = 0.2
LATEST_TO_WATCH, FAILURES_TO_PAUSE = 50, 45


def judge(definition: StudyDefinition, rating: Rating, page: Sequence[Rating]) -> bool | None:
    """Whether a rating meets its control's expectation. None if there is nothing to meet."""
    item = rating.item
    if item.role == Item.Role.FILE:
        return definition.meets(item.expect, rating.answers) if item.expect else None
    if item.role not in (Item.Role.REPEAT, Item.Role.DEGRADED):
        return None
    control = definition.control[item.control]
    question = definition.compared_question(control)
    if question is None or (item.role == Item.Role.REPEAT and control.tolerance is None):
        return None
    answers = [each.answers.get(question.name) for each in (rating, _original(rating, page))]
    if any(answer is None or question.abstains(answer) for answer in answers):
        return None
    if not question.ordered:
        return bool(answers[0] == answers[1])
    copy, original = map(question.merit, answers)
    if control.tolerance is not None:
        return abs(copy - original) <= control.tolerance + 1e-9
    if copy >= original and question.ends:
        worst, best = sorted(map(question.merit, question.ends))
        if copy <= worst + (best - worst) * BOTTOM_OF_SCALE:
            return None
    return copy < original


def _original(copy: Rating, page: Sequence[Rating]) -> Rating:
    """The rating that a copy is compared with: of its companion, or of the real item in the same company."""

    def company(panel: int) -> set[int]:
        return {each.item.original or each.item.number for each in page if each.panel == panel}

    number = copy.item.original
    companions = (
        each
        for each in page
        if each.panel == copy.panel and each.item.role == Item.Role.COMPANION and each.item.original == number
    )
    real = (
        each for each in page if each.item.number == number and company(each.panel) >= company(copy.panel)
    )
    return next(companions, None) or next(real)


def review_controls(study: Study, numbers: Iterable[int]) -> None:
    """Suspend each of these controls that most of its raters fail while they pass others."""
    suspects = study.items.filter(number__in=set(numbers).difference(study.suspended))
    for item in suspects.exclude(decisions__action="reinstate"):
        if reason := _fault(study, item):
            set_suspended(study, item, True, reason, None)


def _fault(study: Study, item: Item) -> str | None:
    verdicts = {"seen": Count("pk"), "failed": Count("pk", filter=Q(passed=False))}
    judged = Rating.objects.filter(passed__isnull=False).values_list("assignment__rater")
    here = list(judged.filter(item=item).annotate(**verdicts))
    failing = [rater for rater, seen, failed in here if failed * 2 > seen]
    if len(failing) < RATERS_TO_SUSPEND or len(failing) * 2 <= len(here):
        return None
    elsewhere = (
        judged.filter(assignment__rater__in=failing)
        .exclude(item__number__in=[item.number, *study.suspended])
        .annotate(**verdicts)
    )
    credible = [(seen, failed) for _, seen, failed in elsewhere if failed * 2 < seen]
    if len(credible) < RATERS_TO_SUSPEND:
        return None
    usual_rate = (sum(failed for _, failed in credible) + 0.5) / (sum(seen for seen, _ in credible) + 1)
    witnesses = len(credible) + len(here) - len(failing)
    if _chance_of_at_least(len(credible), witnesses, usual_rate) > CHANCE_TO_SUSPEND:
        return None
    return f"{len(failing)} of its {len(here)} raters failed it; {len(credible)} of them pass other controls."


def _chance_of_at_least(count: int, trials: int, rate: float) -> float:
    """The binomial tail, in logarithms so that many trials do not overflow."""
    return math.fsum(
        math.exp(math.log(math.comb(trials, k)) + k * math.log(rate) + (trials - k) * math.log1p(-rate))
        for k in range(count, trials + 1)
    )


def set_suspended(study: Study, item: Item, suspended: bool, reason: str, author_id: int | None) -> None:
    """Suspend or reinstate a control of a locked study, and judge again everyone who failed it."""
    study.suspended = sorted(set(study.suspended) - {item.number} | ({item.number} if suspended else set()))
    study.changes += 1
    action = "suspend" if suspended else "reinstate"
    Decision.objects.create(study=study, item=item, action=action, reason=reason, author_id=author_id)
    _judge_again(study, list(Assignment.objects.filter(ratings__item=item, ratings__passed=False)))


def without_suspended(study: Study, panels: list[list[int]], random: Random) -> list[list[int]]:
    """Put another control of the same file in a suspended one's place, so that the task is still checked."""
    panels = list(panels)
    for place, panel in enumerate(panels):
        if set(panel) & set(study.suspended):
            unusable = {*study.suspended, *(number for each in panels for number in each)}
            control = study.items.get(number=panel[0]).control
            rows = study.items.filter(control=control, role=Item.Role.FILE).order_by("number")
            sets = grouped(rows.values_list("number", "source"), itemgetter(0 if len(panel) == 1 else 1))
            spare = [
                numbers for each in sets if unusable.isdisjoint(numbers := [number for number, _ in each])
            ]
            panels[place] = random.choice(spare) if spare else panel
    return panels


def pause_if_nearly_all_fail(study: Study) -> None:
    """That points at a mistake in the study, which replacements would only go on paying for."""
    if study.mode != Study.Mode.OPEN or study.submitted_count - study.valid_count < FAILURES_TO_PAUSE:
        return
    submitted = study.assignments.filter(submitted_at__isnull=False)
    if earlier := study.decisions.filter(action="pause").last():
        submitted = submitted.filter(submitted_at__gt=earlier.created_at)
    latest = list(submitted.order_by("-submitted_at").values_list("status", flat=True)[:LATEST_TO_WATCH])
    if (failed := latest.count(Assignment.Status.INVALID)) >= FAILURES_TO_PAUSE:
        study.mode = Study.Mode.PAUSED
        reason = f"{failed} of the last {len(latest)} assignments were invalid. Check the controls."
        Decision.objects.create(study=study, action="pause", reason=reason)


def change_expectation(study: Study, old: Control, new: Control) -> None:
    """In a locked study, judge every rating of a control again. Rows with their own expectation keep it."""
    items = study.items.filter(control=new.name, expect=old.expect)
    ratings = Rating.objects.filter(item__in=list(items.values_list("pk", flat=True))).select_related(
        "item", "assignment"
    )
    items.update(expect=new.expect)
    changed = set()
    for rating in list(ratings.filter(assignment__incomplete=False)):
        if (passed := judge(study.definition, rating, ())) != rating.passed:
            Rating.objects.filter(pk=rating.pk).update(passed=passed)
            changed.add(rating.assignment)
    for assignment in changed:
        assignment.failed_controls = list(
            assignment.ratings.filter(passed=False).values_list("item__number", flat=True)
        )
        assignment.save(update_fields=["failed_controls"])
    _judge_again(study, changed)


def _judge_again(study: Study, assignments: Collection[Assignment]) -> None:
    for rater in sorted({each.rater_id for each in assignments}):
        recount(study, RATERS.get(rater))
    for task in sorted({each.task_id for each in assignments}):
        settle(study, TASKS.get(task))
