"""What publishing a study would cost, and a researcher's yes to it. `syncing` then carries it out."""

import hashlib
import math
from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.models import User

from analysis.errors import InputError
from annotations.domain import ledger
from annotations.domain.accounts import first_user
from annotations.domain.errors import Conflict, Forbidden
from annotations.domain.locking import locked
from annotations.domain.marketplace import markets
from annotations.domain.money import cents, money
from annotations.domain.studies import require_opened
from annotations.models import Campaign, Study

DEFAULT_CAP_OVER_QUOTE = 1.5


@dataclass(frozen=True)
class Offer:
    """What publishing would commit to. Amounts are in cents."""

    market: str
    production: bool
    currency: str
    places: int
    tasks_per_place: int
    reward: int
    place_cost: int
    total: int
    cap: int
    already_reserved: int
    minutes: float
    balance: int | None

    @property
    def hourly_pay(self) -> int:
        return round(self.reward * 60 / max(self.minutes, 0.01))

    @property
    def rewards(self) -> int:
        return self.reward * self.places

    @property
    def fees(self) -> int:
        return self.total - self.rewards

    @property
    def acceptance(self) -> str:
        """A yes quotes this, so it cannot apply to terms that changed after they were shown."""
        terms = (self.market, self.production, self.currency, self.places, self.reward, self.total, self.cap)
        return hashlib.sha256(repr(terms).encode()).hexdigest()[:16]

    @property
    def notice(self) -> str:
        return markets()[self.market].notice

    def lines(self) -> list[tuple[str, str]]:
        """The terms in words, for the terminal and the site."""

        def shown(in_cents: int) -> str:
            return money(in_cents, self.currency)

        each = "" if self.tasks_per_place == 1 else f" for {self.tasks_per_place} tasks"
        lines = [
            ("Rewards", f"{shown(self.rewards)} ({self.places:,} × {shown(self.reward)}{each})"),
            ("Fees", shown(self.fees)),
            ("Total", shown(self.total)),
            ("Hourly pay", f"{shown(self.hourly_pay)}, if tasks take as long as expected"),
            ("Spending cap", f"{shown(self.cap)}, replacements and bonuses included"),
        ]
        lines += [("Already bought", shown(self.already_reserved))] * bool(self.already_reserved)
        return lines + ([] if self.balance is None else [("Balance", shown(self.balance))])

    @property
    def destination(self) -> str:
        return _destination(self.market, self.production)


def _destination(market: str, production: bool) -> str:
    return markets()[market].label + ("" if production else "'s sandbox")


def require_payer(user: User, market: str) -> None:
    """The credentials are the installation's, so sharing a study does not hand over its owner's wallet."""
    payers = settings.PAYERS or [first_user().username]
    if markets()[market].uses_credentials and user.username.casefold() not in map(str.casefold, payers):
        raise Forbidden(
            "Your account may not spend this site's money. Whoever runs it can add you to EVALSITE_PAYERS."
        )


def make_offer(study: Study, market: str, *, production: bool = False) -> Offer:
    """Ask the marketplace what the study costs, and refuse now whatever would fail later."""
    require_opened(study)
    production = production or not markets()[market].has_sandbox
    campaign = (
        study.campaign
        if study.market
        else Campaign(study=Study.objects.get(pk=study.pk), production=production)
    )
    if study.market and (study.market != market or (production and not campaign.production)):
        where = _destination(study.market, campaign.production)
        raise Conflict(f"The study is published at {where}. Copy it to publish elsewhere.")
    if not study.market and study.state != "open":
        raise Conflict(f"The study is {study.state}, so it needs no raters.")
    price, pay = markets()[market](campaign).price(), study.definition.pay
    reward = cents(pay.reward) * price.tasks_per_place
    minutes = price.minutes or study.definition.task.expected_minutes
    cap = (
        max(math.ceil(price.total * DEFAULT_CAP_OVER_QUOTE), campaign.cap or 0)
        if pay.cap is None
        else cents(pay.cap)
    )
    offer = Offer(
        market=market,
        production=campaign.production,
        currency=pay.currency,
        places=price.places,
        tasks_per_place=price.tasks_per_place,
        reward=reward,
        place_cost=price.place_cost,
        total=price.total,
        cap=cap,
        already_reserved=campaign.reserved,
        minutes=minutes,
        balance=price.balance,
    )
    _require_funds(offer)
    return offer


def _require_funds(offer: Offer) -> None:
    total, to_come = money(offer.total, offer.currency), offer.total - offer.already_reserved
    if offer.cap < offer.total:
        raise InputError(
            f"The study costs {total}, which is over its cap of {money(offer.cap, offer.currency)}."
        )
    if offer.balance is not None and offer.balance < to_come:
        raise InputError(
            f"The study costs {total}, but the balance is only {money(offer.balance, offer.currency)}."
        )


def accept_offer(study: Study, offer: Offer, acceptance: str, author_id: int | None) -> None:
    """Commit to an offer, which closes the study's own links. `sync` then publishes it."""
    if acceptance != offer.acceptance:
        raise Conflict("The cost has changed since it was shown. Please look at it again.")
    wording = study.wording
    with locked(study):
        if study.wording != wording or study.market not in ("", offer.market):
            raise Conflict("The study has just been changed. Please look at the cost again.")
        terms = {
            name: getattr(offer, name)
            for name in ("production", "currency", "reward", "place_cost", "cap", "minutes")
        }
        by_task = markets()[offer.market].pays_by_task
        terms["sitting_tasks"] = study.definition.pay.tasks_per_sitting if by_task else offer.tasks_per_place
        study.campaign, _ = Campaign.objects.update_or_create(
            study=study, defaults={"cap": offer.cap, "settled": False}, create_defaults=terms
        )
        study.market = offer.market
        agreed: ledger.Result = {
            "state": "done",
            "author_id": author_id,
            "params": {"total": offer.total, "cap": offer.cap},
        }
        ledger.record(study.campaign, f"yes:{offer.acceptance}", "agree to cost", **agreed)
