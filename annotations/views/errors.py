"""Pages for refusals, and the health check."""

from collections.abc import Callable

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.log import log_response
from django.views.decorators.http import require_safe

from analysis.errors import InputError
from annotations.domain.errors import Conflict, Forbidden, NotFound, TooOften
from annotations.domain.health import conditions
from annotations.domain.ledger import Unanswered
from annotations.domain.outages import outage_behind
from annotations.markets.public_address import proof

_STATUS = {NotFound: 404, Forbidden: 403, Conflict: 409, TooOften: 429, Unanswered: 503}
_HEADINGS = {
    400: "That did not work",
    403: "Not allowed",
    404: "Not found",
    409: "That is not possible now",
    413: "That is too large",
    429: "Please wait",
}


def status_of(error: InputError) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 400)


def error_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    heading = _HEADINGS.get(status, "Something went wrong")
    return render(request, "error.html", {"heading": heading, "message": message}, status=status)


class RefusalPages:
    """Middleware that shows a domain function's refusal, where the view has no better place for it."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" in request.path:
            return not_found(request)
        if request.path.startswith("/api/") and not request.path.endswith("/"):
            return _add_slash(request)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if outage_behind(error):
            response = _unavailable(request)
            log_response("Unavailable", response=response, request=request, exception=error)
            return response
        return error_page(request, status_of(error), str(error)) if isinstance(error, InputError) else None


def _add_slash(request: HttpRequest) -> HttpResponse:
    """Django's own redirect is a 301, which turns a POST into a GET and shows nothing in curl."""
    headers = {"Location": request.get_full_path(force_append_slash=True)}
    return JsonResponse({"detail": "Every route ends with a slash."}, status=308, headers=headers)


def _unavailable(request: HttpRequest) -> HttpResponse:
    response: HttpResponse
    if request.path.startswith("/api/"):
        response = JsonResponse({"detail": "The server cannot store anything now. Try again."}, status=503)
    else:
        message = (
            "The server cannot store anything just now. Keep this page open and reload it in a minute. "
            "If your browser asks whether to send the form again, say yes: nothing is counted twice."
        )
        response = error_page(request, 503, message)
    response["Retry-After"] = "10"
    return response


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is no such route."}, status=404)
    return error_page(request, 404, "There is no such page.")


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    message = "The request was too large, or was sent to an address that this site does not answer to."
    return error_page(request, 400, message)


def server_error(request: HttpRequest) -> HttpResponse:
    return error_page(request, 500, "Please reload this page to try again.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(request, 403, "That form is out of date. Please go back, reload it and try again.")


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """200 if raters can be served. With `?strict`, only if the worker and the disk are well too."""
    try:
        parts = conditions()
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    if "strict" in request.GET and set(parts.values()) != {"ok"}:
        response = JsonResponse({"status": "needs attention"} | parts, status=503)
        # The monitor that asked reports it. Django would log an error at every look.
        log_response("Needs attention", response=response, request=request, level="info")
        return response
    challenge = request.GET.get("challenge")
    return JsonResponse({"status": "ok"} | parts | ({"proof": proof(challenge)} if challenge else {}))
