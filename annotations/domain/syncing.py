"""The periodic sync with a marketplace, which publishes, collects, pays and buys replacements."""

import fcntl
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db.models import Q
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain import ledger
from annotations.domain.browse import campaign_of
from annotations.domain.marketplace import Marketplace, market_of
from annotations.domain.payments import pay_what_is_due
from annotations.models import Campaign, Study, Submission

logger = logging.getLogger(__name__)

UNANSWERED_TO_GIVE_UP = 5
"""In a row. The marketplace is then taken to be down until the next sync."""
SYNC_EVERY = timedelta(seconds=30)


def studies_to_sync() -> Iterator[Study]:
    due = Q(synced_at=None) | Q(synced_at__lte=timezone.now() - SYNC_EVERY)
    for campaign in Campaign.objects.filter(due, restored=False).select_related("study"):
        # A sync that was under way when another became due may have marked it settled since.
        at_rest = campaign.settled and campaign.synced_at and campaign.study.state != "open"
        if not at_rest or ledger.open_entries(campaign).exists():
            yield campaign.study


def sync(study: Study) -> list[str]:
    """Bring the marketplace and the study into line, and return what could not be done.

    It can be cut off anywhere and run again. One failure does not stop the rest: raters are paid
    even when nothing more can be bought.
    """
    campaign_of(study)
    with alone(study):
        study = Study.objects.get(pk=study.pk)
        market = market_of(study)
        campaign = market.campaign
        if campaign.restored:
            return list(campaign.problems)
        # Set first, so that a sync which keeps crashing is not started again at once.
        Campaign.objects.filter(pk=campaign.pk).update(synced_at=timezone.now())
        _carry_out_open_entries(market)
        at_work = _attempt(market, market.progress)
        pay_what_is_due(market)
        _carry_out_open_entries(market, only_new=True)
        study.refresh_from_db(
            fields=["mode", "valid_count", "place_count", "rounds", "wording", "definition_json"]
        )
        _attempt(market, market.publish if study.state == "open" else market.close)
        unpaid = campaign.submissions.filter(status=Submission.Status.WAITING).exists()
        campaign.problems = list(dict.fromkeys(market.problems))[:20]
        campaign.settled = study.state != "open" and not (at_work or unpaid or campaign.problems)
        campaign.save(update_fields=["problems", "settled"])
        return list(campaign.problems)


def _carry_out_open_entries(market: Marketplace, *, only_new: bool = False) -> None:
    entries, unanswered = ledger.open_entries(market.campaign).order_by("pk"), 0
    for entry in entries.filter(state=ledger.State.RECORDED, note="") if only_new else entries:
        _attempt(market, partial(market.ledger.carry_out, entry))
        unanswered = unanswered + 1 if entry.state == ledger.State.SENT else 0
        if unanswered == UNANSWERED_TO_GIVE_UP:
            return


def _attempt(market: Marketplace, step: Callable[[], bool | None]) -> bool | None:
    try:
        return step()
    except InputError as error:
        market.problems.append(str(error))
    except (KeyError, TypeError, ValueError):
        logger.exception("A sync of %s failed", market.study.slug)
        market.problems.append(
            f"{market.label} gave a reply that Evalsite cannot read. The log has the details."
        )
    return None


@contextmanager
def alone(study: Study) -> Iterator[None]:
    """One sync of a study at a time, by command or by the worker. A killed one's lock goes with it."""
    study.folder.mkdir(parents=True, exist_ok=True)
    with (study.folder / "sync.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
