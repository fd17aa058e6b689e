"""Roughly where a request comes from, in a form that names nobody."""

import ipaddress
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

ORIGINS = 4096


def origin_of(request: HttpRequest) -> int:
    """One of 4,096 numbers, each shared by a million IPv4 addresses. The address itself is never kept."""
    # A public address means a proxy in front, and the last entry is the one that the proxy added.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.PUBLIC_URL else ""
    return _numbered(forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", ""))


@lru_cache(maxsize=1024)
def _numbered(address: str) -> int:
    try:
        parsed = ipaddress.ip_address(address)
        # One IPv6 customer has a whole network of addresses.
        network = (getattr(parsed, "ipv4_mapped", None) or parsed).packed[:7]
    except ValueError:
        network = b""
    return int.from_bytes(salted_hmac("origin", network, algorithm="sha256").digest()) % ORIGINS
