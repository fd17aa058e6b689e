"""The ledger: every outside action is recorded before it is sent, and reconciled afterwards.

An entry is committed as `sent` before its request leaves. If no reply is ever stored, because it was lost or
the process died, the action is looked up at the marketplace. One that is not found is sent again only if the
marketplace makes that safe; otherwise a person decides.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.errors import Conflict
from annotations.domain.locking import locked
from annotations.domain.money import cents, money
from annotations.models import Campaign, Entry

State = Entry.State
Result = dict[str, Any]

LISTING = "listing"
"""The key of the entry that tells a marketplace what the study is and whom it wants."""
FOUND, FOUND_NOTE = "found:", "Found at the marketplace after a restore."
TRIES = 3
SECONDS_BETWEEN_TRIES = 1.0
# By now, a request that the marketplace does not show is not still on its way.
SURELY_LOST_AFTER = timedelta(minutes=15)


class Refused(InputError):
    """The marketplace said no, so nothing happened there."""


class Unanswered(InputError):
    """There was no clear reply, so the action may or may not have happened."""


class OverCap(Conflict):
    """The action could take spending past the cap, so it was not recorded."""


@dataclass(frozen=True)
class Action:
    """How a marketplace does one kind of entry.

    Attributes:
        find: Looks up whether it has happened, and gives its result if so.
        repeatable: Whether the marketplace makes a second request harmless.
        buys: Whether it recruits raters, and so is dropped when the study no longer wants any.
        prepare: Before the first sending: further params, and what to reserve.
        done: Stores what follows from it, in the transaction that closes the entry.
    """

    send: Callable[[Entry], Result]
    find: Callable[[Entry], Result | None] = lambda entry: None
    repeatable: bool = True
    buys: bool = False
    prepare: Callable[[Entry], tuple[Result, int]] | None = None
    done: Callable[[Entry], None] = lambda entry: None


def cap_of(campaign: Campaign) -> int:
    """Lowering the cap in the study takes effect at once. Raising it needs a new yes."""
    written = campaign.study.definition.pay.cap
    return campaign.cap if written is None else min(campaign.cap, cents(written))


@contextmanager
def booking(campaign: Campaign) -> Iterator[None]:
    """Lock the study, with `campaign` current. What the block changes on either is saved."""
    with locked(campaign.study):
        campaign.refresh_from_db(fields=["cap", "reserved", "paid", "remote"])
        yield
        campaign.save(update_fields=["cap", "reserved", "paid", "remote"])


def record(campaign: Campaign, key: str, action: str, *, reserve: int = 0, **fields: Any) -> Entry:
    """Within `booking`: the entry for `key`, written now unless it exists. Raises OverCap."""
    entry = campaign.entries.filter(key=key).first()
    if entry and entry.state != State.CANCELLED:
        return entry
    _reserve(campaign, reserve)
    fresh = {
        "action": action,
        "reserved": reserve,
        "state": State.RECORDED,
        "note": "",
        "sent_at": None,
        **fields,
    }
    return campaign.entries.update_or_create(key=key, defaults=fresh)[0]


def record_found(campaign: Campaign, key: str, action: str, cost: int, **fields: Any) -> Entry:
    """Within `booking`: an entry for what happened after a backup. The cap cannot undo it."""
    entry = record(campaign, key, action, state=State.DONE, note=FOUND_NOTE, **fields)
    book(campaign, entry, released=-cost)
    return entry


def _reserve(campaign: Campaign, more: int) -> None:
    if more > 0 and campaign.reserved + more > cap_of(campaign):
        cap, needed = (
            money(each, campaign.currency) for each in (cap_of(campaign), campaign.reserved + more)
        )
        raise OverCap(
            f"The spending cap is {cap}, and going on needs {needed}. Raise pay › cap and publish again."
        )
    campaign.reserved += more


def book(campaign: Campaign, entry: Entry, *, paid: int = 0, released: int = 0) -> None:
    """Within `booking`: note what an entry cost, and what it frees under the cap."""
    entry.paid += paid
    entry.reserved -= released
    entry.save(update_fields=["paid", "reserved"])
    campaign.paid += paid
    campaign.reserved -= released


def cancel(campaign: Campaign, entry: Entry, note: str) -> None:
    """Within `booking`: close an entry that has not happened."""
    book(campaign, entry, released=entry.reserved)
    entry.state, entry.note = State.CANCELLED, note
    entry.save(update_fields=["state", "note"])


def withdraw_listing(campaign: Campaign) -> bool:
    """In a locked study, drop a listing that was refused. False if the marketplace may have it."""
    listing = campaign.entries.filter(key=LISTING).first()
    if listing and listing.state in (State.RECORDED, State.REFUSED):
        campaign.refresh_from_db(fields=["reserved", "paid"])
        cancel(campaign, listing, "The study was edited.")
        campaign.save(update_fields=["reserved"])
    return listing is None or listing.state == State.CANCELLED


def open_entries(campaign: Campaign) -> QuerySet[Entry]:
    return campaign.entries.filter(state__in=[State.RECORDED, State.SENT, State.REFUSED, State.UNCLEAR])


class Ledger:
    """Carries a campaign's entries out. No request is ever made inside a transaction."""

    def __init__(self, campaign: Campaign, actions: Mapping[str, Action]) -> None:
        self.campaign, self.actions = campaign, actions

    def do(self, key: str, action: str, *, reserve: int = 0, **params: Any) -> Result:
        """Record an action and carry it out, once however often this is called. Returns its result."""
        with booking(self.campaign):
            entry = record(self.campaign, key, action, reserve=reserve, params=params)
        self.carry_out(entry)
        if entry.state != State.DONE:
            raise Unanswered(f"Ledger entry {entry.pk} ({action}) is {entry.state}.")
        return dict(entry.result)

    def carry_out(self, entry: Entry) -> None:
        for tries_left in reversed(range(TRIES)):
            try:
                return self._try(entry, self.actions[entry.action])
            except (Refused, Unanswered, OverCap) as error:
                Entry.objects.filter(pk=entry.pk).update(note=str(error))
                if not isinstance(error, Unanswered) or not tries_left:
                    raise
                time.sleep(SECONDS_BETWEEN_TRIES)

    def _try(self, entry: Entry, action: Action) -> None:
        entry.refresh_from_db(fields=["state", "sent_at", "params", "result", "reserved"])
        if entry.state in (State.DONE, State.CANCELLED):
            return
        if entry.sent_at and (found := action.find(entry)) is not None:
            return self.finish(entry, found)
        if entry.state in (State.SENT, State.UNCLEAR) and not action.repeatable:
            note = "There was no reply, and the marketplace does not show it. Sending again could pay twice."
            self._move(entry, State.UNCLEAR, note=note)
            return
        if action.buys and self.campaign.study.state != "open":
            return self._drop(entry)
        if action.prepare and not entry.sent_at:
            self._prepare(entry, *action.prepare(entry))
        if not self._move(entry, State.SENT, sent_at=timezone.now()):
            return
        try:
            result: Result | None = action.send(entry)
        except Refused:
            # A marketplace also refuses what has already happened.
            result = action.find(entry) if action.repeatable else None
            if result is None:
                # One that cannot be repeated was not on its way before either, so it will start afresh.
                self._move(entry, State.REFUSED, sent_at=entry.sent_at if action.repeatable else None)
                raise
        self.finish(entry, result or {})

    def _move(self, entry: Entry, state: str, **fields: Any) -> bool:
        """Change an entry's state, unless somebody else just has."""
        moved = Entry.objects.filter(pk=entry.pk, state=entry.state).update(state=state, **fields)
        entry.refresh_from_db(fields=["state", *fields])
        return bool(moved)

    def _prepare(self, entry: Entry, params: Result, reserve: int) -> None:
        with booking(self.campaign):
            if Entry.objects.filter(pk=entry.pk, state=entry.state).exists():
                _reserve(self.campaign, reserve - entry.reserved)
                entry.params, entry.reserved = entry.params | params, reserve
                entry.save(update_fields=["params", "reserved"])

    def _drop(self, entry: Entry) -> None:
        on_its_way = (
            entry.state == State.SENT and entry.sent_at and timezone.now() - entry.sent_at < SURELY_LOST_AFTER
        )
        if not on_its_way:
            with booking(self.campaign):
                cancel(self.campaign, entry, "The study no longer needed it.")

    def finish(self, entry: Entry, result: Result, note: str = "") -> None:
        with booking(self.campaign):
            if (
                open_entries(self.campaign)
                .filter(pk=entry.pk)
                .update(state=State.DONE, result=result, note=note)
            ):
                entry.refresh_from_db()
                self.actions[entry.action].done(entry)
