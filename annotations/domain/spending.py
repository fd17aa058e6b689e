"""What an account asks of a marketplace. It must be allowed to spend, and the worker follows up."""

from django.contrib.auth.models import User

from annotations.domain import campaigns, payments
from annotations.domain.browse import entries_of, one, submissions_of
from annotations.domain.work import request_sync
from annotations.models import Entry, Study, Submission


def offer(user: User, study: Study, market: str, *, production: bool) -> campaigns.Offer:
    campaigns.require_payer(user, market)
    return campaigns.make_offer(study, market, production=production)


def publish(user: User, study: Study, accepted: campaigns.Offer, acceptance: str) -> None:
    campaigns.require_payer(user, accepted.market)
    campaigns.accept_offer(study, accepted, acceptance, user.pk)
    request_sync(study)


def decide(
    user: User, study: Study, submission_id: int, action: str, *, reason: str = "", amount: str = ""
) -> Submission:
    submission = one(submissions_of(study), pk=submission_id)
    campaigns.require_payer(user, study.market)
    payments.decide(study, submission, action, user.pk, reason=reason, typed_amount=amount)
    request_sync(study)
    return submission


def resolve(user: User, study: Study, entry_id: int, outcome: str) -> Entry:
    entry = one(entries_of(study), pk=entry_id)
    campaigns.require_payer(user, study.market)
    payments.resolve(study, entry, outcome)
    request_sync(study)
    return entry
