"""The interface that every marketplace has. The setting MARKETS names those in `annotations.markets`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from django.conf import settings
from django.utils.module_loading import import_string

from annotations.domain import ledger, submissions
from annotations.domain.browse import campaign_of
from annotations.domain.errors import Conflict, NotFound
from annotations.domain.ledger import Action, Ledger, Result
from annotations.models import Campaign, Entry, Study, Submission

TIMED_OUT = "timed out:"
"""Starts the key of a bonus that stands in for a reward."""


@dataclass(frozen=True)
class Price:
    """What the whole study costs at a marketplace, before replacements."""

    places: int
    tasks_per_place: int
    place_cost: int
    total: int
    balance: int | None
    minutes: float | None = None
    """That a place takes, if not those of one task."""


@dataclass(frozen=True)
class Exit:
    """How a participant gets back to where they came from."""

    code: str = ""
    address: str = ""
    automatic: bool = False


class Marketplace(ABC):
    """One campaign's marketplace. Whatever changes something there goes through `self.ledger`."""

    label: ClassVar[str]
    notice: ClassVar[str] = ""
    """Said wherever this marketplace is offered."""
    uses_credentials: ClassVar[bool] = True
    rejection_frees_money: ClassVar[bool] = False
    pays_unfinished_by_bonus: ClassVar[bool] = False
    pays_by_task: ClassVar[bool] = False
    """It sells no places, so each task that is handed out counts against the cap by itself."""
    has_sandbox: ClassVar[bool] = False

    def __init__(self, campaign: Campaign) -> None:
        """For `price`, the campaign need not be saved."""
        self.campaign, self.study = campaign, campaign.study
        self.problems: list[str] = []
        """What this run could not do, for the researcher."""
        verdict = Action(self._send_verdict, self._find_verdict, done=self._after_verdict)
        self.ledger = Ledger(campaign, {"pay": verdict, "reject": verdict, **self.actions()})

    @abstractmethod
    def actions(self) -> Mapping[str, Action]:
        """Its own kinds of ledger entry, `bonus` among them."""

    @abstractmethod
    def price(self) -> Price:
        """Ask what the study costs, changing nothing. Raises InputError if it cannot be published."""

    @abstractmethod
    def publish(self) -> None:
        """Make the marketplace offer what the study still needs, and no more."""

    @abstractmethod
    def progress(self) -> bool:
        """Take in new and changed submissions. Returns whether raters may still be at work."""

    @abstractmethod
    def close(self) -> None:
        """Stop recruiting, for now if the study is paused."""

    @abstractmethod
    def pay(self, submission: Submission) -> None: ...

    @abstractmethod
    def reject(self, submission: Submission, params: Result) -> None: ...

    @abstractmethod
    def status_of(self, submission: Submission) -> str:
        """Its `Submission.Status` at the marketplace now."""

    def review(self, submission: Submission) -> Result:
        """The grounds on which the marketplace allows rejecting this. Raises Conflict if it allows none."""
        return {}

    def reward_for(self, submission: Submission, tasks: int) -> int:
        """What its rater gets, having handed in so many tasks."""
        return self.campaign.reward

    def unreserved(self, submission: Submission) -> int:
        """The part of its cost that no place has already counted against the cap."""
        return 0

    def record_pay(self, key: str, action: str, submission: Submission, reserve: int, params: Result) -> None:
        """Record pay that is due. If the cap does not allow it, tell the researcher who is owed."""
        try:
            with ledger.booking(self.campaign):
                ledger.record(
                    self.campaign, key, action, reserve=reserve, submission=submission, params=params
                )
        except ledger.OverCap as error:
            self.problems.append(f"{submission.rater.name} is owed pay. {error}")

    def owed_by_bonus(self, submission: Submission) -> int:
        """For finished tasks that the marketplace itself will not pay, less what is in the ledger."""
        return 0

    def bonuses_paid(self, submission: Submission) -> list[int]:
        """The amounts that the marketplace shows."""
        return []

    def catch_up(self) -> None:  # noqa: B027 - not every marketplace sells places
        """After a restore, record what was bought since the backup. Raises Conflict if it cannot."""

    def require_no_more_buying(self, unknown: str) -> None:
        if self.study.mode != Study.Mode.CLOSED:
            raise Conflict(
                f"{self.label} has {unknown} that this backup does not know, and going on would buy the same "
                "work again. Restore a later backup, or close the study and reconcile again."
            )

    def bonus_cost(self, bonus: int) -> int:
        return bonus

    def for_researcher(self) -> tuple[str | None, str | None]:
        """A link and a completion code that the researcher has to enter at the marketplace by hand."""
        return None, None

    def arrive(self, query: Mapping[str, str]) -> Submission:
        """The sitting of someone who has followed the marketplace's link."""
        raise NotFound("There is no such study.")

    def way_out(self, sitting: Submission, ending: str) -> Exit | None:
        """`ending` is a `Submission.Ending`."""
        return None

    def observe(self, submission: Submission, status: str) -> None:
        """Within `booking`: take in a status that the marketplace shows."""
        earns = self.reward_for(submission, submissions.handed_in(submission).count())
        submissions.observe(self.campaign, submission, status, earns=earns, frees=self.rejection_frees_money)

    def after_bonus(self, entry: Entry) -> None:
        assert entry.submission
        ledger.book(self.campaign, entry, paid=entry.reserved)
        entry.submission.earned += entry.params["amount"]
        entry.submission.save(update_fields=["earned"])

    def _send_verdict(self, entry: Entry) -> Result:
        assert entry.submission
        if entry.action == "pay":
            self.pay(entry.submission)
            return {"status": Submission.Status.PAID}
        self.reject(entry.submission, entry.params)
        return {"status": Submission.Status.REJECTED}

    def _find_verdict(self, entry: Entry) -> Result | None:
        """Whatever became of the submission counts, even if it is not what this entry asked for."""
        assert entry.submission
        status = self.status_of(entry.submission)
        return (
            None if status in (Submission.Status.WORKING, Submission.Status.WAITING) else {"status": status}
        )

    def _after_verdict(self, entry: Entry) -> None:
        submission = Submission.objects.get(entries=entry)
        earns, frees = (
            self.reward_for(submission, submissions.handed_in(submission).count()),
            self.rejection_frees_money,
        )
        submissions.conclude(
            self.campaign, submission, entry.result["status"], entry, earns=earns, frees=frees
        )


@cache
def markets() -> dict[str, type[Marketplace]]:
    return {name: import_string(path) for name, path in settings.MARKETS.items()}


def market_of(study: Study) -> Marketplace:
    campaign = campaign_of(study)
    return markets()[study.market](campaign)


def make_sync_due(study: Study) -> None:
    """After a change that the study's marketplace, if it has one, must follow."""
    Campaign.objects.filter(study=study).update(settled=False, synced_at=None)
