"""Researcher accounts, their one-time links and their API tokens."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.errors import NotFound
from annotations.models import ApiToken, OneTimeLink

FIRST_ACCOUNT = "local"
SIGN_IN_LINKS_LAST = timedelta(days=1)
INVITATIONS_LAST = timedelta(days=14)
RECOVERY_LINKS_LAST = timedelta(hours=1)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_user(name: str, email: str = "", password: str | None = None) -> User:
    """Without a password, the account is entered by a one-time link."""
    user = User(username=User.normalize_username(name), email=email)
    user.set_password(password)
    try:
        user.clean_fields()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    try:
        with transaction.atomic():
            if not User.objects.filter(username__iexact=user.username).exists():
                user.save()
                return user
    except IntegrityError:
        pass
    raise InputError(f"There is already an account named {name}.")


def get_user(name: str) -> User:
    if user := User.objects.filter(username__iexact=name.replace("\0", "").strip(), is_active=True).first():
        return user
    raise NotFound(f"There is no account named {name}.")


def first_user() -> User:
    """Whoever runs this installation: its oldest account, which is made if there is none."""
    with transaction.atomic():
        return User.objects.order_by("pk").first() or create_user(FIRST_ACCOUNT)


def new_api_token(user: User) -> str:
    """Replace the user's token. It cannot be shown again."""
    token = secrets.token_hex(20)
    fresh = {"digest": _digest(token), "created_at": timezone.now()}
    ApiToken.objects.update_or_create(user=user, defaults=fresh)
    return token


def user_with_token(token: str) -> User | None:
    found = (
        ApiToken.objects.select_related("user").filter(digest=_digest(token), user__is_active=True).first()
    )
    return found.user if found else None


def new_link(lasts: timedelta, **purpose: Any) -> str:
    """Return the secret of a new one-time link. `purpose` holds the fields of `OneTimeLink`."""
    secret = secrets.token_urlsafe(24)
    OneTimeLink.objects.create(digest=_digest(secret), expires_at=timezone.now() + lasts, **purpose)
    return secret


def find_link(secret: str, *, signs_in: bool) -> OneTimeLink:
    links = OneTimeLink.objects.filter(user__isnull=not signs_in, expires_at__gt=timezone.now())
    if link := links.filter(digest=_digest(secret)).first():
        return link
    raise NotFound("This link has been used or has expired. Please ask for a new one.")


def use_link(secret: str, *, signs_in: bool) -> OneTimeLink:
    link = find_link(secret, signs_in=signs_in)
    deleted, _ = OneTimeLink.objects.filter(pk=link.pk).delete()
    # Of two requests at once, only the one that deleted it may use it.
    return link if deleted else find_link(secret, signs_in=signs_in)


def remove_expired_links() -> None:
    OneTimeLink.objects.filter(expires_at__lte=timezone.now()).delete()
