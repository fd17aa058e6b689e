"""What becomes of a marketplace's submissions, whoever decided it. Everything here runs within `booking`."""

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotations.domain import ledger
from annotations.domain.enrolment import new_rater
from annotations.domain.places import settle_all
from annotations.models import Assignment, Campaign, Decision, Entry, Rater, Study, Submission, new_secret

Status = Submission.Status

VERDICTS = ("pay", "reject")
_ERASED = "{erased}"  # No marketplace's id has braces.
_WHY_EXCLUDED: dict[str, str] = {
    Status.REJECTED: "Its submission was rejected.",
    Status.RETURNED: "The participant returned their submission, which withdraws it.",
}


def rater_with_id(study: Study, market_id: str) -> Rater:
    # The second condition lets the database use its index of marketplace ids.
    if rater := study.raters.filter(market_id=market_id).exclude(market_id="").first():
        return rater
    rater = new_rater(study, new_secret(), market_id=market_id)
    rater.save()
    return rater


def erased_id(campaign: Campaign, remote_id: str) -> str:
    """Stands in for an erased submission's id, so that it is never taken in and paid as a new one."""
    return _ERASED + salted_hmac("erased", remote_id, campaign.reference, algorithm="sha256").hexdigest()[:24]


def is_erased(submission: Submission) -> bool:
    return submission.remote_id.startswith(_ERASED)


def submission_with_id(campaign: Campaign, remote_id: str) -> Submission | None:
    return campaign.submissions.filter(remote_id__in=[remote_id, erased_id(campaign, remote_id)]).first()


def handed_in(submission: Submission) -> QuerySet[Assignment]:
    return submission.assignments.filter(submitted_at__isnull=False)


def verdict_key(submission: Submission) -> str:
    """Paying and rejecting share a key, so a submission can have only one of them under way."""
    earlier = submission.entries.filter(action__in=VERDICTS, state=Entry.State.DONE).count()
    return f"verdict:{submission.pk}:{earlier}"


def observe(campaign: Campaign, submission: Submission, status: str, *, earns: int, frees: bool) -> None:
    """Take in a status that the marketplace shows, as when it approved old work by itself."""
    # A list may lag behind a payment or a rejection, and must not put either back in the queue to be paid.
    final = submission.status in (Status.PAID, Status.SCREENED_OUT)
    if (
        final
        or status == submission.status
        or (submission.status == Status.REJECTED and status != Status.PAID)
    ):
        return
    entry = None
    under_way = ledger.open_entries(campaign).filter(submission=submission, action__in=VERDICTS).exists()
    if under_way or status in (Status.PAID, Status.REJECTED, Status.SCREENED_OUT):
        action = "reject" if status == Status.REJECTED else "pay"
        entry = ledger.record(campaign, verdict_key(submission), action, submission=submission)
        entry.state, entry.result, entry.note = (
            Entry.State.DONE,
            {"status": status},
            "Seen at the marketplace.",
        )
        entry.save()
    conclude(campaign, submission, status, entry, earns=earns, frees=frees)


def conclude(
    campaign: Campaign, submission: Submission, status: str, entry: Entry | None, *, earns: int, frees: bool
) -> None:
    """Give a submission its status. `frees` says whether a rejection gives its place's money back."""
    if entry and status in (Status.PAID, Status.SCREENED_OUT):
        refunded = submission.cost if frees and submission.status == Status.REJECTED else 0
        ledger.book(campaign, entry, paid=submission.cost, released=-refunded)
        submission.earned += earns
    elif entry and status == Status.REJECTED and frees:
        ledger.book(campaign, entry, released=submission.cost)
    submission.status = status
    submission.save()
    if status == Status.WORKING:
        return
    study = campaign.study
    submission.assignments.filter(submitted_at=None).update(expires_at=timezone.now())
    if reason := _WHY_EXCLUDED.get(status):  # Work that is not paid for is not used.
        for assignment in handed_in(submission):
            Decision.objects.create(
                study=study,
                action="exclude",
                reason=entry.params.get("reason", reason) if entry else reason,
                author_id=entry.author_id if entry else None,
                assignment=assignment,
                rater_id=assignment.rater_id,
            )
        handed_in(submission).update(ruling=Assignment.Ruling.EXCLUDE)
    if status != Status.PAID:
        settle_all(study, submission.assignments.all())
