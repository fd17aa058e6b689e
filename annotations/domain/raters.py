"""Who a rater is, and what they should see next."""

from collections.abc import Sequence
from enum import Enum, auto

from django.db.models import QuerySet
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.assignments import claim, may_claim
from annotations.domain.enrolment import new_rater
from annotations.domain.errors import Conflict, NotFound
from annotations.domain.locking import locked
from annotations.domain.offers import hoarded_lease, leases_to_wait_for, next_task
from annotations.domain.qualification import attempts_left
from annotations.domain.rounds.releasing import awaits_look, can_release_for
from annotations.domain.rows import RATERS, STUDIES
from annotations.domain.standing import is_stopped
from annotations.domain.studies import definition_at, require_opened
from annotations.models import Assignment, ProblemReport, Rater, Study, new_secret

MOST_INVITATIONS_AT_ONCE = 5000
MOST_PROBLEM_REPORTS = 50
MOST_PROBLEM_CHARACTERS = 5000


class Step(Enum):
    """Where a rater stands when they have no task in hand."""

    WELCOME = auto()
    QUALIFICATION = auto()
    PRACTICE = auto()
    READY = auto()
    NOT_QUALIFIED = auto()
    PAUSED = auto()
    COME_BACK = auto()
    FINISHED = auto()


def study_for_raters(slug: str) -> Study:
    if study := STUDIES.first("slug = %s AND mode <> 'draft'", slug):
        return study
    raise NotFound("There is no such study.")


def find_rater(study: Study, key: str, *, by_link: bool) -> Rater | None:
    """The rater behind a cookie or a personal link. None is a newcomer, whom only the open link admits."""
    rater = _with_key(study, key) if key else None
    if rater and bool(rater.invited_as or rater.market_id) != by_link:
        rater = None
    if rater is None and (by_link or not has_open_link(study)):
        raise NotFound("There is no such study.")
    return rater


def _with_key(study: Study, key: str) -> Rater | None:
    return RATERS.first('study_id = %s AND "key" = %s', study.pk, key)


def has_open_link(study: Study) -> bool:
    return study.mode != Study.Mode.DRAFT and study.definition.access == "link" and not study.market


def needs_consent(study: Study, rater: Rater | None) -> bool:
    """A rater agrees to a text, so one that is edited has to be agreed to again."""
    consent = study.definition.consent
    if not consent:
        return False
    agreed = rater.consent_wording if rater else None
    return agreed is None or definition_at(study, agreed).consent != consent


def next_step(study: Study, rater: Rater | None, origin: int | None = None) -> Step:
    definition = study.definition
    untested = bool(definition.qualification.questions) and not (
        rater and (rater.qualified or rater.submitted)
    )
    if rater and untested and not attempts_left(study, rater):
        return Step.NOT_QUALIFIED
    if not may_claim(study, rater):
        return (
            Step.PAUSED
            if study.state == "paused" and not (rater and is_stopped(rater, study))
            else Step.FINISHED
        )
    if not (next_task(study, rater) or can_release_for(study, rater) or hoarded_lease(study, rater, origin)):
        leases = leases_to_wait_for(study, rater)
        if not leases.filter(expires_at__lte=timezone.now()).exists():
            return Step.COME_BACK if leases.exists() or awaits_look(study) else Step.FINISHED
    if rater is None or rater.started_at is None or needs_consent(study, rater):
        return Step.WELCOME
    if untested:
        return Step.QUALIFICATION
    if definition.practice and not rater.practised and not rater.submitted:
        return Step.PRACTICE
    return Step.READY


def start(
    study: Study, rater: Rater | None, key: str, *, agreed: bool, origin: int | None = None
) -> Rater | None:
    """Lead on from the welcome or the thanks page: enrol the rater and, once they are ready, claim a task."""
    step = next_step(study, rater, origin)
    if step == Step.WELCOME and (agreed or not needs_consent(study, rater)):
        with locked(study):
            rater = _with_key(study, key) or new_rater(study, key)
            rater.started_at = rater.started_at or timezone.now()
            rater.consent_wording = study.wording if agreed else rater.consent_wording
            rater.save()
        step = next_step(study, rater, origin)
    if step == Step.READY and rater:
        claim(study, rater, origin)
    return rater


def finish_practice(rater: Rater) -> None:
    Rater.objects.filter(pk=rater.pk).update(practised=True)


def invite_raters(study: Study, names: Sequence[str]) -> list[Rater]:
    """Give each name a personal link. A name that has one keeps it, so one person stays one rater."""
    names = list(dict.fromkeys(name.strip() for name in names if name.strip()))
    if not 1 <= len(names) <= MOST_INVITATIONS_AT_ONCE:
        raise InputError(f"Give from 1 to {MOST_INVITATIONS_AT_ONCE:,} names.")
    if any(len(name) > 200 or "\0" in name for name in names):
        raise InputError("A name may have at most 200 characters, and no null character.")
    with locked(study):
        require_opened(study)
        if study.market:
            raise Conflict("The study is published, so its raters come from the marketplace.")
        known = {rater.invited_as: rater for rater in invited_raters(study)}
        new = {name: new_rater(study, new_secret(), invited_as=name) for name in names if name not in known}
        Rater.objects.bulk_create(new.values())
    return [known.get(name) or new[name] for name in names]


def invited_raters(study: Study) -> QuerySet[Rater]:
    return study.raters.exclude(invited_as="").defer("evidence")


def report_problem(study: Study, rater: Rater, assignment: Assignment | None, text: str) -> bool:
    """Pass a rater's message to the researchers. Returns whether it was taken."""
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not 0 < len(text) <= MOST_PROBLEM_CHARACTERS or rater.problems.count() >= MOST_PROBLEM_REPORTS:
        return False
    if not rater.problems.filter(text=text, assignment=assignment).exists():
        ProblemReport.objects.create(study=study, rater=rater, assignment=assignment, text=text)
    return True
