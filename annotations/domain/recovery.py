"""Getting back into an account by e-mail."""

import logging
import smtplib
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db.models import Q
from django.utils import timezone

from annotations.domain import broker
from annotations.domain.addresses import recovery_link
from annotations.domain.attempts import count_recovery_request, may_send_recovery
from annotations.domain.errors import Conflict
from annotations.models import OneTimeLink

logger = logging.getLogger(__name__)

BETWEEN_MESSAGES = timedelta(minutes=1)


def can_send_mail() -> bool:
    return bool(settings.EMAIL_HOST)


def request_recovery(name_or_email: str, origin: int) -> None:
    """The worker looks for the account, so not even the time that this takes shows whether there is one."""
    count_recovery_request(origin)
    if not broker.send("send_recovery", name_or_email):
        raise Conflict("The site cannot send mail just now. Please try again in a minute.")


def send_recovery(name_or_email: str) -> None:
    """Send a link to each account that matches."""
    accounts = User.objects.filter(Q(username__iexact=name_or_email) | Q(email__iexact=name_or_email))
    recent = OneTimeLink.objects.filter(user__isnull=False, created_at__gt=timezone.now() - BETWEEN_MESSAGES)
    for user in accounts.filter(is_active=True).exclude(email="").exclude(pk__in=recent.values("user")):
        if not may_send_recovery(user.pk):
            continue
        body = (
            f"Open this link within an hour to choose a new password for the account {user.username}:\n\n"
            f"{recovery_link(user)}\n\nIf you did not ask for it, you can ignore this message.\n"
        )
        try:
            send_mail("Your Evalsite account", body, None, [user.email])
        except (smtplib.SMTPException, OSError):
            logger.exception("Could not send a recovery message")
