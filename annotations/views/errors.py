"""Pages for refusals, and the health check."""

from collections.abc import Callable

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from analysis.errors import InputError
from annotations.domain.errors import Conflict, Forbidden, NotFound
from annotations.domain.ledger import Unanswered
from annotations.markets.public_address import proof
from annotations.models import Study

_STATUS = {NotFound: 404, Forbidden: 403, Conflict: 409, Unanswered: 503}
_HEADINGS = {400: "That did not work", 403: "Not allowed", 404: "Not found", 409: "That is not possible now"}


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
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return error_page(request, status_of(error), str(error)) if isinstance(error, InputError) else None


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
    try:
        Study.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    challenge = request.GET.get("challenge")
    return JsonResponse({"status": "ok"} | ({"proof": proof(challenge)} if challenge else {}))
