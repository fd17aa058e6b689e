"""Paying, rejecting and bonuses. These record ledger entries, which the next sync carries out."""

import hashlib
from datetime import timedelta
from decimal import Decimal, InvalidOperation

from django.utils import timezone

from analysis.errors import InputError
from annotations.domain import ledger
from annotations.domain.errors import Conflict
from annotations.domain.ledger import State, booking
from annotations.domain.marketplace import TIMED_OUT, Marketplace, market_of
from annotations.domain.money import cents
from annotations.domain.review import Grounds
from annotations.domain.submissions import is_erased, verdict_key
from annotations.models import Assignment, Entry, Study, Submission

Status = Submission.Status

OUTCOMES = ("happened", "send", "cancel")


def held_because(market: Marketplace, submission: Submission) -> str | None:
    """Why a waiting submission is not paid by itself yet, if it is not."""
    if is_erased(submission) and market.uses_credentials:
        return "Its ids were erased, so it can be decided only on the marketplace's own site."
    if submission.ending == Submission.Ending.DECLINED:
        return "They did not consent, or withdrew, and have been asked to return it."
    if not submission.ending:
        return "It was handed in without reaching the study's last page."
    if submission.entries.filter(key__startswith=TIMED_OUT).exists():
        return "Its tasks were already paid by bonus, after it timed out."
    review = timedelta(hours=market.study.definition.pay.review_hours)
    in_review = submission.ended_at is not None and timezone.now() < submission.ended_at + review
    if in_review and submission.assignments.filter(status=Assignment.Status.INVALID).exists():
        return "It failed a control, and will be paid when the review time is over."
    return None


def pay_what_is_due(market: Marketplace) -> None:
    """Everyone who finishes is paid, whatever becomes of their ratings."""
    campaign = market.campaign
    for submission in campaign.submissions.filter(status=Status.WAITING).order_by("pk"):
        if not held_because(market, submission):
            market.record_pay(verdict_key(submission), "pay", submission, market.unreserved(submission), {})


def decide(
    study: Study,
    submission: Submission,
    action: str,
    author_id: int | None,
    *,
    reason: str = "",
    typed_amount: str = "",
) -> None:
    """A person's decision to `pay` now, to give a `bonus`, or to `reject`, which also leaves the work out."""
    market = market_of(study)
    if is_erased(submission):
        raise Conflict("This submission's ids were erased, so nothing more can be sent for it.")
    if action == "pay":
        _record_verdict(market, submission, action, author_id, {})
    elif action == "reject":
        params = {"reason": Grounds(reason, author_id).reason}
        _require_waiting(submission, action)
        _record_verdict(market, submission, action, author_id, params | market.review(submission))
    elif action == "bonus":
        _record_bonus(market, submission, _typed_amount(typed_amount), Grounds(reason, author_id))
    else:
        raise InputError("The action must be pay, reject or bonus.")


def _require_waiting(submission: Submission, action: str) -> None:
    if submission.status not in (Status.WAITING, Status.PAID if action == "pay" else Status.REJECTED):
        raise Conflict(
            f"This submission is {submission.status}, and only one that is waiting can be decided."
        )


def _record_verdict(
    market: Marketplace, submission: Submission, action: str, author_id: int | None, params: ledger.Result
) -> None:
    with booking(market.campaign):
        submission.refresh_from_db()
        _require_waiting(submission, action)
        if submission.status == Status.WAITING:
            about: ledger.Result = {"submission": submission, "author_id": author_id, "params": params}
            about["reserve"] = market.unreserved(submission) if action == "pay" else 0
            if ledger.record(market.campaign, verdict_key(submission), action, **about).action != action:
                raise Conflict(
                    f"This submission is already being {'rejected' if action == 'pay' else 'paid'}."
                )


def _record_bonus(market: Marketplace, submission: Submission, bonus: int, grounds: Grounds) -> None:
    """The same amount and reason for the same submission is one bonus, however often it is asked for."""
    key = f"bonus:{submission.pk}:{hashlib.sha256(f'{bonus}:{grounds.reason}'.encode()).hexdigest()[:16]}"
    about: ledger.Result = {
        "submission": submission,
        "author_id": grounds.author_id,
        "params": {"amount": bonus, "reason": grounds.reason},
    }
    with booking(market.campaign):
        found = submission.entries.filter(key__startswith=ledger.FOUND, params__amount=bonus).first()
        if found is None or market.campaign.entries.filter(key=key).exists():
            ledger.record(market.campaign, key, "bonus", reserve=market.bonus_cost(bonus), **about)
            return
        Entry.objects.filter(pk=found.pk).update(key=key, params=about["params"])
    raise Conflict(
        "A bonus of this amount was paid after the backup that was restored, and is taken to be this one. "
        "To pay another, give another reason."
    )


def _typed_amount(typed: str) -> int:
    try:
        value = Decimal(typed)
        if 0 < value <= 10_000 and value == round(value, 2):
            return cents(value)
    except InvalidOperation:
        pass
    raise InputError(f"“{typed}” is not an amount such as 0.75.")


def resolve(study: Study, entry: Entry, outcome: str) -> None:
    """A person's word on an entry that is stuck: it `happened`, `send` it again, or `cancel` it."""
    market = market_of(study)
    if outcome == "happened" and entry.state == State.UNCLEAR:
        return market.ledger.finish(entry, {}, "A researcher confirmed it.")
    with booking(market.campaign):
        entry.refresh_from_db()
        if outcome == "send" and entry.state == State.UNCLEAR:
            Entry.objects.filter(pk=entry.pk).update(state=State.RECORDED, note="")
        elif outcome == "cancel" and can_cancel(entry):
            ledger.cancel(market.campaign, entry, "A researcher cancelled it.")
        else:
            raise Conflict(f"This entry is {entry.state}, so that cannot be done.")


def can_cancel(entry: Entry) -> bool:
    """Only what a person asked for: the sync would record anything else again."""
    return entry.action in ("bonus", "reject") and entry.state in (
        State.RECORDED,
        State.REFUSED,
        State.UNCLEAR,
    )
