"""What MTurk is told about a study as a whole: its HIT type, and who may work on it."""

import math
from datetime import timedelta

from django.db.models import Q

from annotations.domain.ledger import LISTING, Ledger, Result, booking
from annotations.domain.money import amount
from annotations.domain.standing import may_work
from annotations.markets import mturk_documents as documents
from annotations.markets.mturk_requests import MTurkRequests

# If Evalsite is switched off, MTurk pays by itself after this and the review time.
AUTO_APPROVAL = timedelta(days=3)
_APPROVAL_RATE, _APPROVED_HITS, _LOCALE = (
    "000000000000000000L0",
    "00000000000000000040",
    "00000000000000000071",
)


class MTurkListing:
    def __init__(self, requests: MTurkRequests, ledger: Ledger) -> None:
        self.requests, self.ledger = requests, ledger
        self.campaign, self.study = requests.campaign, requests.study

    def hit_type(self) -> str:
        definition = self.study.definition
        if "endpoint" not in self.campaign.remote:
            endpoint = self.requests.client.endpoint
            with booking(self.campaign):
                self.campaign.remote["endpoint"] = endpoint
        description = definition.wording.duration.replace(
            "{minutes}", f"{definition.task.expected_minutes:g}"
        )
        review = timedelta(hours=definition.pay.review_hours)
        return str(
            self.ledger.do(
                LISTING,
                "make HIT type",
                Title=documents.plain(definition.title)[:128],
                Description=documents.plain(f"{definition.title}. {description}"),
                Keywords=documents.plain(definition.mturk.keywords),
                Reward=str(amount(self.campaign.reward)),
                AssignmentDurationInSeconds=max(round(definition.task.lease_minutes * 60), 30),
                AutoApprovalDelayInSeconds=round((AUTO_APPROVAL + review).total_seconds()),
                QualificationRequirements=self._requirements(),
            )["id"]
        )

    def _requirements(self) -> list[Result]:
        def at_least(qualification: str, value: int) -> Result:
            return {
                "QualificationTypeId": qualification,
                "Comparator": "GreaterThanOrEqualTo",
                "IntegerValues": [value],
            }

        settings, test = self.study.definition.mturk, self.study.definition.qualification
        lowest = {_APPROVAL_RATE: settings.approval_rate, _APPROVED_HITS: settings.approved_hits}
        if test.questions:
            made = self.ledger.do("test", "make qualification", name="test")
            lowest[made["id"]] = math.ceil(test.pass_mark * len(test.questions) - 1e-9)
        requirements = [at_least(qualification, value) for qualification, value in lowest.items() if value]
        requirements.append(
            {"QualificationTypeId": self._barred_qualification(), "Comparator": "DoesNotExist"}
        )
        if settings.locales:
            locales = [
                dict(zip(("Country", "Subdivision"), each.upper().split("-"), strict=False))
                for each in settings.locales
            ]
            requirements.append({"QualificationTypeId": _LOCALE, "Comparator": "In", "LocaleValues": locales})
        return requirements

    def _barred_qualification(self) -> str:
        """A qualification keeps a stopped worker out of this study only. A block would mark their account."""
        return str(self.ledger.do("barred", "make qualification", name="done")["id"])

    def bar_stopped_workers(self) -> None:
        barred = self.campaign.remote.get("barred", {})
        suspects = Q(failed__gt=1) | Q(doubtful=True) | Q(excluded=True) | Q(pk__in=list(barred))
        for rater in self.study.raters.filter(suspects).exclude(market_id=""):
            changes = barred.get(str(rater.pk), 0)  # Odd while they are barred.
            if may_work(rater, self.study) == bool(changes % 2):
                about: Result = {
                    "rater": rater.pk,
                    "qualification": self._barred_qualification(),
                    "barred": not may_work(rater, self.study),
                }
                self.ledger.do(f"bar:{rater.pk}:{changes}", "bar worker", **about)
