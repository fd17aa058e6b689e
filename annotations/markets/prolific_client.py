"""Prolific's HTTP API, with its failures sorted into those that did nothing and those that may have."""

import os
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from annotations.domain.ledger import Refused, Unanswered
from annotations.markets.patience import Throttled, patiently

if TYPE_CHECKING:
    import httpx

API = "https://api.prolific.com/api/v1/"


class Absent(Refused):
    """Prolific has no such thing."""


def setting(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value or not value.isascii() or not value.isprintable():
        raise Refused(
            f"{name} is not set. Prolific needs PROLIFIC_TOKEN, PROLIFIC_WORKSPACE and PROLIFIC_PROJECT "
            "in the environment of both the command and `evalsite serve`."
        )
    return value


@cache
def _connections() -> "httpx.Client":
    import httpx

    return httpx.Client(timeout=20)


def call(method: str, path: str, body: Any = None, **query: Any) -> Any:
    return patiently(
        lambda: _call(method, path, body, query), reads=method == "GET" or path == "study-cost-calculator/"
    )


def pages(path: str, **query: Any) -> Iterator[dict[str, Any]]:
    """By page number, not by the `next` address, so that the token goes to no other host."""
    page = 1
    while True:
        reply = call("GET", path, page=page, page_size=100, **query)
        yield from reply["results"]
        if not ((reply.get("_links") or {}).get("next") or {}).get("href"):
            return
        page += 1


def _call(method: str, path: str, body: Any, query: dict[str, Any]) -> Any:
    import httpx

    token = setting("PROLIFIC_TOKEN")
    url = f"{(os.environ.get('PROLIFIC_API_URL') or API).rstrip('/')}/{path}"
    try:
        reply = _connections().request(
            method, url, json=body, params=query, headers={"Authorization": f"Token {token}"}
        )
        if reply.is_success:
            return reply.json() if reply.content else {}
    except (httpx.HTTPError, ValueError) as error:
        raise Unanswered(f"Prolific does not answer ({type(error).__name__}).") from None
    said = f"Prolific: {_complaint(reply).replace(token, '…')[:500]}"
    if reply.status_code >= 500 or reply.status_code == 408:
        raise Unanswered(said)
    raise {429: Throttled, 404: Absent}.get(reply.status_code, Refused)(said)


def _complaint(reply: "httpx.Response") -> str:
    try:
        error = reply.json()
        error = error.get("error", error)
        return _sentence(error.get("detail") or error.get("title") or error)
    except (ValueError, AttributeError):
        return f"status {reply.status_code}."


def _sentence(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_sentence(inner)}" for name, inner in detail.items())
    return " ".join(map(_sentence, detail)) if isinstance(detail, list) else str(detail)
