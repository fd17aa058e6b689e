"""One web process. `serve` is the first, and starts the others on its port."""

import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher

from evalsite.supervision import interrupt_on_signals, stop_with_parent

THREADS = 4
_RATER_PAGES = "/s/"


class _Lanes(ThreadedTaskDispatcher):
    """Raters' pages are served one at a time, and all other requests by threads of their own.

    Those pages are short, and threads that take turns at the interpreter after every query serve 40% fewer. A
    rater's request with a query may wait for a marketplace, so it goes with the others.
    """

    def __init__(self) -> None:
        super().__init__()
        self.set_thread_count(THREADS)
        self.raters = ThreadedTaskDispatcher()
        # PostgreSQL is waited for, so a second thread has something to do.
        self.raters.set_thread_count(1 if "sqlite" in str(settings.DATABASES["default"]["ENGINE"]) else 2)

    def add_task(self, task: Any) -> None:
        request = task.requests[0]
        is_rating = not request.error and request.path.startswith(_RATER_PAGES) and not request.query
        if is_rating:
            self.raters.add_task(task)
        else:
            super().add_task(task)

    def shutdown(self, cancel_pending: bool = True, timeout: int = 5) -> bool:
        self.raters.shutdown(cancel_pending, timeout)
        return super().shutdown(cancel_pending, timeout)


def web_server(listener: socket.socket, allowed_host: str) -> Callable[[], None]:
    """Return the function that serves until it is interrupted, and then lets running requests finish."""
    from evalsite.wsgi import application

    # isort: split
    from evalsite.body_limit import LimitedRequest  # It needs Django to have started.

    HTTPChannel.parser_class = LimitedRequest
    settings.ALLOWED_HOSTS.append(allowed_host)
    options: dict[str, Any] = {
        "sockets": [listener],
        "threads": 0,  # The lanes have their own.
        # Behind https there is a proxy or a tunnel, which speaks plain http to this server.
        "url_scheme": "https" if settings.PUBLIC_URL.startswith("https:") else "http",
        "clear_untrusted_proxy_headers": False,  # The application decides which to believe.
        "ident": "Evalsite",
        "connection_limit": 900,
        "asyncore_use_poll": True,
        "max_request_body_size": settings.MOST_UPLOAD_BYTES,
    }
    server = create_server(application, **options)
    server.task_dispatcher = _Lanes()
    return server.run


if __name__ == "__main__":
    stop_with_parent()
    with suppress(KeyboardInterrupt):
        serve = web_server(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
        interrupt_on_signals()
        serve()
