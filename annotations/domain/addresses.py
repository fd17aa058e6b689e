"""The links that Evalsite hands out. They are spelled out, as `reverse` would import every view."""

from pathlib import Path
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.models import User

from annotations.domain.accounts import RECOVERY_LINKS_LAST, SIGN_IN_LINKS_LAST, new_link
from annotations.models import Rater, Study

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def remember_address(listening_at: str) -> None:
    """For commands, which are often run in another terminal, without the server's EVALSITE_URL."""
    Path(settings.HOME, "address").write_text(listening_at)
    Path(settings.HOME, "public-address").write_text(settings.PUBLIC_URL)


def _remembered(name: str) -> str:
    path = Path(settings.HOME, name)
    return path.read_text() if path.exists() else ""


def public_address() -> str:
    """EVALSITE_URL, here or when `serve` last started. Empty if there is none."""
    return settings.PUBLIC_URL or _remembered("public-address")


def site_address() -> str:
    """Never the Host header, which a stranger chooses."""
    return public_address() or _remembered("address") or DEFAULT_ADDRESS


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
