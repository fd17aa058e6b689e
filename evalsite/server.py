"""The web server and the workers, run together until a signal stops them."""

import ipaddress
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, connections
from waitress.server import create_server

from analysis.errors import InputError
from annotations.domain.addresses import remember_address
from annotations.domain.jobs import MAIN_QUEUE, SCORING_QUEUE
from annotations.domain.scoring.computing import scoring_is_due
from evalsite.worker import Worker

THREADS = 4


def serve(host: str, port: int, announce: Callable[[], None]) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is called once the port is ours."""
    from evalsite.wsgi import application

    listener = _listen(host, port)
    remember_address(f"http://{_allow_host(host)}:{listener.getsockname()[1]}")
    # Behind https there is a proxy or a tunnel, which speaks plain http to this server.
    scheme = "https" if settings.PUBLIC_URL.startswith("https:") else "http"
    options: dict[str, Any] = {
        "sockets": [listener],
        "threads": THREADS,
        "url_scheme": scheme,
        "ident": "Evalsite",
        "connection_limit": 900,
        "asyncore_use_poll": True,
        "max_request_body_size": settings.MOST_UPLOAD_BYTES,
    }
    server = create_server(application, **options)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Worker(MAIN_QUEUE), Worker(SCORING_QUEUE, needed=_scoring_waits):
        announce()
        connections.close_all()
        server.run()  # On an interrupt it lets running requests finish.


def _scoring_waits() -> bool:
    try:
        return scoring_is_due()
    except DatabaseError:
        connection.close()  # The next look opens a new one.
        return False


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (")[0].rstrip(".")
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port.") from None


def _allow_host(host: str) -> str:
    """Accept requests addressed to `host`, and return its name for links."""
    try:
        everywhere = ipaddress.ip_address(host).is_unspecified
    except ValueError:
        everywhere = False
    name = socket.gethostname() if everywhere else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append("*" if everywhere and not settings.PUBLIC_URL else name)
    return name
