"""How much a request may send. Only a researcher may send much, and only as an upload."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse, JsonResponse, parse_cookie

from annotations.domain.accounts import user_with_token
from annotations.views.errors import error_page
from annotations.views.headers import View


def most_bytes(headers: Mapping[str, Any]) -> int:
    """`headers` are named as in WSGI."""
    is_upload = headers.get("CONTENT_TYPE", "").lower().startswith("multipart/form-data")
    may_upload = is_upload and _is_researcher(headers)
    return int(settings.MOST_UPLOAD_BYTES if may_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE)


def _is_researcher(headers: Mapping[str, Any]) -> bool:
    scheme, _, token = headers.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "token":
        return user_with_token(token.strip()) is not None
    key = parse_cookie(headers.get("HTTP_COOKIE", "")).get(settings.SESSION_COOKIE_NAME, "")
    return key.isalnum() and SESSION_KEY in SessionStore(key)


def too_large(path: str) -> HttpResponse:
    message = (
        f"That is too much to send. An upload may be at most {settings.MOST_UPLOAD_BYTES / 1e6:,g} MB, and "
        f"needs you to be signed in. Anything else may be {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 1e6:,g} MB."
    )
    if path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=413)
    return error_page(HttpRequest(), 413, message)


def limit_size(get_response: View) -> View:
    """Middleware that refuses a request by its headers, before any of its body is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        declared = str(request.META.get("CONTENT_LENGTH", ""))
        length = float(declared) if declared.isdecimal() else 0
        if length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and length > most_bytes(request.META):
            return too_large(request.path)
        return get_response(request)

    return middleware
