"""One log line for each request, if EVALSITE_LOG asks for it."""

import logging
import time

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

from annotations.views.headers import View
from evalsite.logs import route_of

logger = logging.getLogger(__name__)


def log_requests(get_response: View) -> View:
    if not logger.isEnabledFor(logging.INFO):
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        milliseconds = 1000 * (time.perf_counter() - started)
        logger.info("%s answered %s in %.0f ms", route_of(request), response.status_code, milliseconds)
        return response

    return middleware
