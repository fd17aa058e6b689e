"""Erase one rater. What stays is a number, when they handed in which task, and what that was paid.

Answers go at once. The id stays for as long as paying them needs it. Copies, in reports, exports and the
database's free space, are cleared afterwards, since that can take a while.
"""

import re
import time
from collections.abc import Iterable

from django.db.models import Q

from annotations.domain import ledger, sittings
from annotations.domain.locking import locked
from annotations.domain.marketplace import market_of
from annotations.domain.pay_records import promised_rewards
from annotations.domain.places import settle_all
from annotations.domain.privacy import copies
from annotations.domain.standing import recount
from annotations.domain.submissions import erased_id, handed_in, is_erased
from annotations.models import Campaign, Entry, Rater, Rating, Study, Submission, new_secret

Erasure, Status = Rater.Erasure, Submission.Status

# A shorter id is likelier to be an ordinary word or number in a note than a mention.
SHORTEST_ID_IN_TEXT = 3
SECONDS_TO_WAIT = 60


def erase_rater(study: Study, rater: Rater, *, paid: bool = False) -> None:
    """Delete a rater's data and offer their places again. `finish_erasures` does the rest.

    `paid` is the researcher's word for pay that Evalsite does not send itself.
    """
    with locked(study):
        rater.refresh_from_db()
        if rater.erasure == Erasure.DONE:
            return
        rater.erasure, rater.excluded = Erasure.UNDER_WAY, True
        _delete_answers(study, rater)
        _end_sittings(study, rater)
        if not why_id_is_kept(study, rater, paid=paid):
            _delete_ids(study, rater)
        copies.withdraw(study)
        study.changes += 1


def _delete_answers(study: Study, rater: Rater) -> None:
    rater.attempts, rater.evidence, rater.doubtful = [], {}, False
    rater.qualified = rater.practised = False
    rater.save()
    Rating.objects.filter(assignment__rater=rater).delete()
    rater.problems.all().delete()
    rater.decisions.all().delete()
    rater.submissions.update(raw="")
    for assignment in rater.assignments.all():
        # With a new token, a page that is still open can hand nothing in.
        assignment.token, assignment.origin = new_secret(), None
        assignment.failed_controls, assignment.incomplete, assignment.ruling = [], False, ""
        assignment.save()
    recount(study, rater)
    settle_all(study, rater.assignments.all())


def _end_sittings(study: Study, rater: Rater) -> None:
    for sitting in rater.submissions.filter(status=Status.WORKING, ending=""):
        # Completing would pay a whole sitting, so an unfinished one is returned and paid task by task.
        unfinished = handed_in(sitting).count() < study.campaign.sitting_tasks
        returned = unfinished and market_of(study).pays_unfinished_by_bonus
        sittings.end(sitting, Submission.Ending.DECLINED if returned else Submission.Ending.COMPLETE)


def why_id_is_kept(study: Study, rater: Rater, *, paid: bool = False) -> str | None:
    """What still needs an erased rater's id, if anything does."""
    if rater.market_id and _marketplace_is_not_done(study, rater):
        return "Their id is kept until their submissions are settled, and is then erased by itself."
    if not paid and is_paid_by_hand(study, rater):
        return "Their id stays on the payment sheet until you confirm that you have paid them."
    return None


def _marketplace_is_not_done(study: Study, rater: Rater) -> bool:
    market = market_of(study)
    if not market.uses_credentials:
        return False
    theirs = Q(submission__rater=rater) | Q(params__rater=rater.pk)
    return (
        Campaign.objects.filter(study=study, restored=True).exists()
        or ledger.open_entries(market.campaign).filter(theirs).exists()
        or any(
            each.status in (Status.WORKING, Status.WAITING) or market.owed_by_bonus(each) > 0
            for each in rater.submissions.all()
        )
    )


def is_paid_by_hand(study: Study, rater: Rater) -> bool:
    """Whether the payment sheet has something for them that the researcher pays outside Evalsite."""
    if not rater.invited_as and not (rater.market_id and not market_of(study).uses_credentials):
        return False
    has_bonus = Entry.objects.filter(submission__rater=rater, action="bonus").exists()
    return has_bonus or promised_rewards(study, study.raters.filter(pk=rater.pk)).total() > 0


def _delete_ids(study: Study, rater: Rater) -> None:
    ids = [rater.invited_as, rater.market_id]
    rater.key, rater.invited_as, rater.market_id = new_secret(), "", ""
    rater.save()
    for submission in rater.submissions.all():
        if not is_erased(submission):
            ids.append(submission.remote_id)
            submission.remote_id = erased_id(study.campaign, submission.remote_id)
            submission.save(update_fields=["remote_id"])
    for entry in Entry.objects.filter(submission__rater=rater):
        entry.params |= {name: "" for name in ("reason", "finding") if name in entry.params}
        entry.note = ""
        entry.save(update_fields=["params", "note"])
    _strike_from_notes(study, ids)


def _strike_from_notes(study: Study, ids: Iterable[str]) -> None:
    """A marketplace's refusal may quote an id, and so may a researcher's reason about someone else."""
    entries = Entry.objects.filter(campaign__study=study)
    for each in (each for each in ids if len(each) >= SHORTEST_ID_IN_TEXT):
        mention = re.compile(rf"(?<!\w){re.escape(each)}(?!\w)")
        for rows, field in ((study.decisions, "reason"), (study.jobs, "message"), (entries, "note")):
            for pk, text in rows.filter(**{f"{field}__contains": each}).values_list("pk", field):
                rows.filter(pk=pk).update(**{field: mention.sub("[erased]", text)})
        for entry in entries.filter(params__reason__icontains=each):
            entry.params["reason"] = mention.sub("[erased]", entry.params["reason"])
            entry.save(update_fields=["params"])
        for campaign in Campaign.objects.filter(study=study):
            campaign.problems = [mention.sub("[erased]", problem) for problem in campaign.problems]
            campaign.save(update_fields=["problems"])


def finish_erasures(*, wait: bool = False) -> None:
    """Erase the ids of those who have now been paid, and clear every copy.

    What a running job or a long read holds up is left for the next call, unless it ends during the `wait`.
    """
    waiting = Rater.objects.filter(erasure__in=[Erasure.UNDER_WAY, Erasure.AWAITING_PAY])
    for rater in waiting.exclude(market_id="", invited_as=""):
        if not why_id_is_kept(rater.study, rater):
            erase_rater(rater.study, rater)
    deadline = time.monotonic() + SECONDS_TO_WAIT * wait
    while not _clear_copies() and time.monotonic() < deadline:
        time.sleep(0.5)


def _clear_copies() -> bool:
    under_way = Rater.objects.filter(erasure=Erasure.UNDER_WAY)
    raters = list(under_way.values("pk", "study", "market_id", "invited_as"))
    if not raters:
        return True
    studies = Study.objects.filter(pk__in={rater["study"] for rater in raters})
    if not all(map(copies.remove, studies)):
        return False
    under_way.update(evidence={}, doubtful=False)  # An analysis that was running may have written them again.
    if not copies.clear_free_space():
        return False
    for cleared in raters:
        # One whose id was deleted meanwhile does not match, and waits for the next round.
        has_id = cleared["market_id"] or cleared["invited_as"]
        under_way.filter(**cleared).update(erasure=Erasure.AWAITING_PAY if has_id else Erasure.DONE)
    return True


def describe_erasure(study: Study, rater: Rater) -> str:
    if rater.erasure == Erasure.DONE:
        return f"{rater.name} is erased."
    clearing = "Copies in reports, exports and the database's free space are being cleared."
    sentences = [
        f"The answers of {rater.name} are erased.",
        clearing if rater.erasure == Erasure.UNDER_WAY else None,
        why_id_is_kept(study, rater),
    ]
    return " ".join(filter(None, sentences))
