"""Reading the environment for the settings. A bad value stops start-up, with a message that names it."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from platformdirs import user_data_path

from analysis.errors import InputError


def data_home() -> Path:
    home = Path(os.environ.get("EVALSITE_HOME") or user_data_path("evalsite")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the data folder {home} ({error.strerror}). Set EVALSITE_HOME."
        ) from None
    return home


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    if not path.exists():
        # Linking a finished file means that processes which start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()


def log_level() -> str:
    level = os.environ.get("EVALSITE_LOG", "").strip() or "warning"
    if level.lower() not in ("info", "warning"):
        raise InputError(f"EVALSITE_LOG is {level}, but must be info or warning.")
    return level.upper()


def public_address() -> SplitResult | None:
    text = os.environ.get("EVALSITE_URL", "").strip().rstrip("/")
    if not text:
        return None
    # Forms are checked against it, and browsers send it in small letters and without the usual port.
    usual = re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", text.lower())
    with suppress(ValueError):  # A port that is no number.
        address = urlsplit(usual)
        if re.fullmatch(r"https?://[^/?#@\s]+", usual) and address.hostname and address.port != 0:
            return address
    raise InputError(f"EVALSITE_URL is {text}, but must look like https://ratings.example.org, with no path.")


def database(home: Path) -> dict[str, Any]:
    """The URL may hold a password, so no message repeats it."""
    if not (url := os.environ.get("DATABASE_URL", "").strip()):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": home / "evalsite.sqlite3"}
    refusal = InputError("DATABASE_URL must look like postgres://user:password@host/name.")
    if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise refusal
    if url.startswith("postgres") and not find_spec("psycopg"):
        raise InputError(
            'DATABASE_URL needs the postgres extra. In the checkout, run: pip install ".[postgres]"'
        )
    try:
        found = dict(dj_database_url.parse(url))
    except ValueError:
        raise refusal from None
    if not found["NAME"]:
        raise refusal
    return found


def redis_url() -> str:
    url = os.environ.get("REDIS_URL", "").strip()
    if url and not url.startswith(("redis://", "rediss://", "redis+socket://", "sentinel://")):
        raise InputError("REDIS_URL must look like redis://host:6379/0.")
    return url


def email_port() -> int:
    port = os.environ.get("EMAIL_PORT", "").strip() or "587"
    if not port.isdecimal():
        raise InputError(f"EMAIL_PORT is {port}, but must be a number such as 587.")
    return int(port)
