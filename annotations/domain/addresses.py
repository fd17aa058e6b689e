"""The links that Evalsite hands out. They are spelled out, as `reverse` would import every view."""

from pathlib import Path
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.models import User

from annotations.domain.accounts import RECOVERY_LINKS_LAST, SIGN_IN_LINKS_LAST, new_link
from annotations.models import Rater, Study

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def _last_served() -> Path:
    return Path(settings.HOME, "address")


def remember_address(address: str) -> None:
    _last_served().write_text(address)


def site_address() -> str:
    """EVALSITE_URL, or where `serve` last listened. Never the Host header, which a stranger chooses."""
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    return _last_served().read_text() if _last_served().exists() else DEFAULT_ADDRESS


def rater_link(study: Study, rater: Rater | None = None) -> str:
    """The open link, or an invited rater's own."""
    return f"{site_address()}/s/{study.slug}/" + (f"{rater.key}/" if rater else "")


def sign_in_link(user: User, then: str = "") -> str:
    link = f"{site_address()}/sign-in/{new_link(SIGN_IN_LINKS_LAST, user=user)}/"
    return f"{link}?{urlencode({'next': then}, safe='/')}" if then else link


def invitation_link(secret: str) -> str:
    return f"{site_address()}/join/{secret}/"


def recovery_link(user: User) -> str:
    return f"{site_address()}/recover/{new_link(RECOVERY_LINKS_LAST, user=user)}/"
