"""A restored ledger lacks whatever was done after its backup, so it sends nothing until it has caught up."""

from collections import Counter
from datetime import datetime

from django.db.models import Max
from django.utils import timezone

from annotations.domain import ledger
from annotations.domain.browse import campaign_of
from annotations.domain.errors import Conflict
from annotations.domain.ledger import FOUND, State, booking
from annotations.domain.marketplace import TIMED_OUT, Marketplace, market_of, markets
from annotations.domain.syncing import alone
from annotations.models import Campaign, Entry, Study, Submission

# An entry's id is its token at the marketplace, so ids that were used after the backup must not come again.
IDS_TO_SKIP = 1_000_000
HELD_AFTER_RESTORE = (
    "This study came from a backup, so nothing is paid or bought yet. "
    "Stop any other copy of it, then run `evalsite crowd reconcile {slug}`."
)


def hold_campaigns(backed_up_at: datetime) -> list[str]:
    """Stop every campaign that can send money, and return their studies' slugs."""
    paying = [name for name, market in markets().items() if market.uses_credentials]
    campaigns = list(Campaign.objects.filter(study__market__in=paying).select_related("study").order_by("pk"))
    # With its age added, a second restore of the same backup starts elsewhere again.
    age = max(round((timezone.now() - backed_up_at).total_seconds()), 0)
    first = Entry.objects.aggregate(last=Max("pk", default=0))["last"] + IDS_TO_SKIP + age
    for pk, campaign in enumerate(campaigns, start=first):
        campaign.restored, campaign.problems = True, [HELD_AFTER_RESTORE.format(slug=campaign.study.slug)]
        campaign.save(update_fields=["restored", "problems"])
        note = f"From a backup of {backed_up_at:%Y-%m-%d %H:%M} UTC."
        campaign.entries.create(pk=pk, key=f"restore:{pk}", action="restore", state=State.DONE, note=note)
    return [campaign.study.slug for campaign in campaigns]


def reconcile(study: Study) -> None:
    """Write into the ledger what the marketplace shows and it lacks, then lift the hold. Nothing is sent."""
    campaign_of(study)
    with alone(study):
        market = market_of(Study.objects.get(pk=study.pk))
        campaign = market.campaign
        if not campaign.restored:
            raise Conflict("This study's ledger has not been restored since it was last reconciled.")
        for entry in ledger.open_entries(campaign).exclude(action="bonus").order_by("pk"):
            if (found := market.ledger.actions[entry.action].find(entry)) is not None:
                market.ledger.finish(entry, found, ledger.FOUND_NOTE)
        market.catch_up()
        market.progress()
        for submission in campaign.submissions.exclude(rater__market_id="").defer("raw").order_by("pk"):
            _take_in_bonuses(market, submission)
        if not market.ledger.actions["bonus"].repeatable:
            # Such a bonus takes a while to show, or may have gone out as another amount.
            note = "It may have been paid after the backup. Sending it could pay twice."
            ledger.open_entries(campaign).filter(action="bonus").update(state=State.UNCLEAR, note=note)
        Campaign.objects.filter(pk=campaign.pk).update(restored=False, problems=[], settled=False)


def _take_in_bonuses(market: Marketplace, submission: Submission) -> None:
    campaign, bonuses = market.campaign, submission.entries.filter(action="bonus")
    unknown = Counter(market.bonuses_paid(submission))
    unknown -= Counter(entry.params["amount"] for entry in bonuses.filter(state=State.DONE))
    # It may have been the pay for an unfinished sitting, which must then not be paid again.
    stands_in = market.pays_unfinished_by_bonus and submission.status != Submission.Status.PAID
    for amount in unknown.elements():
        entry = ledger.open_entries(campaign).filter(pk__in=bonuses, params__amount=amount).first()
        if entry:
            market.ledger.finish(entry, {}, ledger.FOUND_NOTE)
            continue
        with booking(campaign):
            key = f"{TIMED_OUT * stands_in}{FOUND}{submission.pk}:{bonuses.count()}"
            about: ledger.Result = {"submission": submission, "params": {"amount": amount, "reason": ""}}
            market.after_bonus(
                ledger.record_found(campaign, key, "bonus", market.bonus_cost(amount), **about)
            )
