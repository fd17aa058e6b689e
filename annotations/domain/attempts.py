"""Limits on guessing passwords and on asking for recovery messages, shared by all processes.

Strangers can use up an account's allowance, but not that of a browser in which it has signed in before, and
one-time links have no limit. So nobody can keep a researcher out.
"""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from analysis.report.wording import counted
from annotations.domain.accounts import RECOVERY_LINKS_LAST
from annotations.domain.errors import TooOften
from annotations.models import Attempt

FAILURES_COUNT_FOR = timedelta(minutes=15)
MOST_FAILURES = 10
"""For one name, from one network or one known browser."""
MOST_FAILURES_OF_A_NETWORK = 100
MOST_FAILURES_FOR_A_NAME = 50
MOST_RECOVERY_REQUESTS = 20
MOST_RECOVERY_MESSAGES = 5
_TOO_MANY_PASSWORDS = "Too many wrong passwords. Use a sign-in or recovery link, or try again in {wait}."


@dataclass(frozen=True)
class _Allowance:
    whose: tuple[object, ...]
    most: int

    @property
    def counter(self) -> str:
        # A digest, since people type their password where the name belongs.
        return salted_hmac("attempts", repr(self.whose), algorithm="sha256").hexdigest()

    def used(self) -> QuerySet[Attempt]:
        return Attempt.objects.filter(counter=self.counter, expires_at__gt=timezone.now())


def count_sign_in(name: str, origin: int, known_browser: str | None) -> QuerySet[Attempt]:
    """Count an attempt before its password is looked at. Delete what is returned if it succeeds."""
    name = name.casefold()
    allowances = (
        [_Allowance(("browser", known_browser), MOST_FAILURES)]
        if known_browser
        else [
            _Allowance(("name from network", name, origin), MOST_FAILURES),
            _Allowance(("network", origin), MOST_FAILURES_OF_A_NETWORK),
            _Allowance(("name", name), MOST_FAILURES_FOR_A_NAME),
        ]
    )
    return _spend(allowances, FAILURES_COUNT_FOR, _TOO_MANY_PASSWORDS)


def count_password_change(user_id: int) -> QuerySet[Attempt]:
    """As `count_sign_in`, for somebody who has found a browser that is signed in."""
    allowance = _Allowance(("old password of", user_id), MOST_FAILURES)
    return _spend([allowance], FAILURES_COUNT_FOR, _TOO_MANY_PASSWORDS)


def count_recovery_request(origin: int) -> None:
    allowance = _Allowance(("recovery from network", origin), MOST_RECOVERY_REQUESTS)
    _spend([allowance], RECOVERY_LINKS_LAST, "Too many requests from your network. Try again in {wait}.")


def may_send_recovery(user_id: int) -> bool:
    """A message counts for as long as its link works, so whoever is refused one has a good link already."""
    try:
        _spend([_Allowance(("recovery of", user_id), MOST_RECOVERY_MESSAGES)], RECOVERY_LINKS_LAST, "")
    except TooOften:
        return False
    return True


def _spend(allowances: list[_Allowance], lasts: timedelta, refusal: str) -> QuerySet[Attempt]:
    """A refused attempt is not counted, so waiting always helps."""

    def require_room(for_more: int) -> None:
        for each in allowances:
            ends = list(each.used().order_by("expires_at").values_list("expires_at", flat=True))
            if len(ends) + for_more > each.most:
                minutes = max(math.ceil((ends[0] - timezone.now()) / timedelta(minutes=1)), 1)
                raise TooOften(refusal.format(wait=counted(minutes, "minute")))

    require_room(1)  # So that a flood only reads.
    added = Attempt.objects.bulk_create(
        Attempt(counter=each.counter, expires_at=timezone.now() + lasts) for each in allowances
    )
    own = Attempt.objects.filter(pk__in=[attempt.pk for attempt in added])
    try:
        require_room(0)  # Other processes may have seen the same room.
    except TooOften:
        own.delete()
        raise
    return own


def remove_old_attempts() -> None:
    Attempt.objects.filter(expires_at__lte=timezone.now()).delete()
