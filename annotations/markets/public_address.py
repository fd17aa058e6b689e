"""Whether raters elsewhere could open this installation's links."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from django.utils.crypto import salted_hmac

from analysis.errors import InputError
from annotations.domain.addresses import public_address

_ADVICE = "Put an https proxy or tunnel in front of `evalsite serve`, and set EVALSITE_URL to its address."
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def proof(challenge: str) -> str:
    """What only this installation answers to a challenge on /healthz."""
    return salted_hmac("evalsite.reachable", challenge, algorithm="sha256").hexdigest()


def require_reachable() -> None:
    import httpx

    url = public_address()
    if not url:
        raise InputError(f"Raters need a public address, and none is set. {_ADVICE}")
    if not url.startswith("https:") or _is_local(urlsplit(url).hostname or ""):
        raise InputError(f"Raters could not open {url}, which is not a public https address. {_ADVICE}")
    challenge = secrets.token_hex(8)
    try:
        reply = httpx.get(f"{url}/healthz", params={"challenge": challenge}, timeout=15)
    except httpx.HTTPError as error:
        raise InputError(
            f"Raters could not open {url}: {error}. Are `evalsite serve` and the proxy running?"
        ) from None
    if proof(challenge) not in reply.text:
        raise InputError(
            f"{url} answers with status {reply.status_code}, but not as this installation. "
            "Start `evalsite serve` with the same EVALSITE_URL and EVALSITE_HOME."
        )


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_ENDINGS)
