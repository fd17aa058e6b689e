"""What raters have really earned: the dashboard's figures and the payment sheet."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache
from pathlib import Path

from django.db.models import Count, Q, QuerySet

from annotations.domain import ledger
from annotations.domain.marketplace import market_of
from annotations.domain.money import amount, cents
from annotations.domain.rows import Rows
from annotations.domain.studies import definition_at
from annotations.domain.submissions import is_erased
from annotations.models import Assignment, Entry, Rater, Study, Submission, rater_name

Status = Submission.Status

RECENT_SUBMISSIONS = 100
_SUBMISSIONS = Rows(Submission, "raw")
_COUNTS = {
    "tasks": Count("assignments", filter=Q(assignments__submitted_at__isnull=False)),
    "valid": Count("assignments", filter=Q(assignments__status="valid")),
}
_SHEET = (
    "rater",
    "id",
    "submission",
    "status",
    "tasks",
    "valid_tasks",
    "minutes",
    "reward",
    "bonus",
    "total",
    "currency",
)


@dataclass(frozen=True)
class CampaignStatus:
    market: str
    production: bool
    currency: str
    cap: Decimal
    reserved: Decimal
    """The most that what has been bought can cost."""
    paid: Decimal
    hourly_pay: Decimal | None
    """The median over the latest paid submissions, bonuses included."""
    waiting: int
    unclear_entries: int
    problems: list[str]
    link: str | None
    code: str | None
    synced_at: datetime | None


def campaign_status(study: Study) -> CampaignStatus:
    market = market_of(study)
    campaign = market.campaign
    campaign.refresh_from_db()
    paid = campaign.submissions.filter(status=Status.PAID).defer("raw").order_by("-pk")[:RECENT_SUBMISSIONS]
    rates = [each.earned * 3600 / each.seconds for each in paid if each.seconds]
    link, code = market.for_researcher()
    return CampaignStatus(
        market=study.market,
        production=campaign.production,
        currency=campaign.currency,
        cap=amount(ledger.cap_of(campaign)),
        reserved=amount(campaign.reserved),
        paid=amount(campaign.paid),
        hourly_pay=amount(round(statistics.median(rates))) if rates else None,
        waiting=campaign.submissions.filter(status=Status.WAITING).count(),
        unclear_entries=campaign.entries.filter(state=Entry.State.UNCLEAR).count(),
        problems=campaign.problems,
        link=link,
        code=code,
        synced_at=campaign.synced_at,
    )


def write_payment_sheet(study: Study, path: Path) -> int:
    """One row for each invited rater and each submission. Unlike the ratings, it holds their real ids."""
    from analysis.table_writer import write_table

    return write_table(path, _SHEET, _payment_rows(study))


def promised_rewards(study: Study, raters: QuerySet[Rater]) -> Counter[int]:
    """By rater, for the tasks handed in. A raise covers earlier work too, but a cut does not."""
    rewards: Counter[int] = Counter()
    done = Assignment.objects.filter(rater__in=raters, submitted_at__isnull=False)
    reward_at = cache(
        lambda wording: max(definition_at(study, wording).pay.reward, study.definition.pay.reward)
    )
    for rater, wording, tasks in done.values_list("rater", "wording").annotate(Count("pk")):
        rewards[rater] += tasks * cents(reward_at(wording))
    return rewards


def _payment_rows(study: Study) -> Iterator[list[object]]:
    pay = study.definition.pay

    def money_cells(reward: int, bonus: int) -> list[object]:
        return [reward / 100, bonus / 100, (reward + bonus) / 100, pay.currency]

    invited = study.raters.exclude(invited_as="")
    counted = list(invited.order_by("number").values_list("pk", "number", "invited_as").annotate(**_COUNTS))
    rewards = promised_rewards(study, invited)
    for pk, number, name, tasks, valid in counted:
        if tasks:
            yield [rater_name(number), name, None, "to pay", tasks, valid, None, *money_cells(rewards[pk], 0)]
    if not study.market:
        return
    market = market_of(study)
    bonuses: Counter[int] = Counter()
    for pk, params in market.campaign.entries.filter(action="bonus", state="done").values_list(
        "submission", "params"
    ):
        bonuses[pk] += params["amount"]
    # Read first, so that none is put up for payment with tasks that were counted before it ended.
    listed = _SUBMISSIONS.where("campaign_id = %s ORDER BY id", market.campaign.pk)
    submissions = market.campaign.submissions
    about = {
        pk: rest
        for pk, *rest in submissions.values_list("pk", "rater__number", "rater__market_id").annotate(
            **_COUNTS
        )
    }
    for each in listed:
        number, market_id, tasks, valid = about[each.pk]
        unpaid = each.status in (Status.REJECTED, Status.RETURNED, Status.TIMED_OUT)
        to_pay = each.status == Status.PAID and not market.uses_credentials and not is_erased(each)
        yield [
            rater_name(number),
            market_id,
            None if is_erased(each) else each.remote_id,
            "to pay" if to_pay else each.status,
            tasks,
            valid,
            each.seconds and round(each.seconds / 60, 1),
            *money_cells(0 if unpaid else market.reward_for(each, tasks), bonuses[each.pk]),
        ]
