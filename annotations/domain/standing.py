"""What a rater's record with the controls says about them."""

from collections.abc import Collection

from annotations.models import Assignment, Rater, Study


def met_controls(study: Study, assignment: Assignment) -> bool:
    """Suspended controls count against nobody, and a researcher can overrule the rest."""
    failed = assignment.incomplete or set(assignment.failed_controls).difference(study.suspended)
    return not failed or assignment.ruling == Assignment.Ruling.RESTORE


def is_stopped(rater: Rater, study: Study) -> bool:
    checking = study.definition.checking
    if checking.stop_guessers and rater.doubtful and _is_clearly_careless(rater.evidence.get("flags", ())):
        return True
    return checking.stops(rater.passed, rater.failed)


def _is_clearly_careless(flags: Collection[str]) -> bool:
    """One answer for everything is no accident, and neither are two kinds of doubt at once."""
    return len(flags) > 1 or "straight-lining" in flags or "lowest-score" in flags


def may_work(rater: Rater, study: Study) -> bool:
    return not rater.excluded and not is_stopped(rater, study)


def failed_the_test(rater: Rater, study: Study) -> bool:
    return not rater.qualified and len(rater.attempts) >= study.definition.qualification.attempts


def is_otherwise_reliable(rater: Rater) -> bool:
    """Leaving one failure aside, they have passed something and failed at most a third of their work."""
    return rater.passed > 0 and (rater.failed - 1) * 3 <= rater.submitted - 1


def recount(study: Study, rater: Rater) -> None:
    """Count a rater's passes and failures again, after a control was suspended or a verdict overruled."""
    submitted = rater.assignments.filter(submitted_at__isnull=False).only(
        "failed_controls", "incomplete", "ruling", "rater"
    )
    verdicts = [met_controls(study, assignment) for assignment in submitted]
    rater.passed, rater.failed = verdicts.count(True), verdicts.count(False)
    rater.save(update_fields=["passed", "failed"])


def describe_standing(rater: Rater, study: Study) -> str:
    if rater.erasure:
        return "erased"
    if rater.excluded:
        return "excluded"
    if is_stopped(rater, study):
        return "stopped"
    if failed_the_test(rater, study):
        return "failed the test"
    return "active" if rater.started_at else "invited"
