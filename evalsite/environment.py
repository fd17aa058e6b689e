"""The data folder and the secret key, which settings need before anything else exists."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_data_path

from analysis.errors import InputError


def data_home() -> Path:
    home = Path(os.environ.get("EVALSITE_HOME") or user_data_path("evalsite")).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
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
    address = urlsplit(text)
    if address.scheme not in ("http", "https") or not address.hostname or address.path or address.query:
        raise InputError(
            f"EVALSITE_URL is {text}, but must look like https://ratings.example.org, with no path."
        )
    return address
