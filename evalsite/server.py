"""The web server and the workers, run together until a signal stops them."""

import ipaddress
import os
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress

from django.conf import settings
from django.db import DatabaseError, connection, connections

from analysis.errors import InputError
from annotations.domain.addresses import remember_address
from annotations.domain.broker import MAIN_QUEUE, SCORING_QUEUE
from annotations.domain.scoring.computing import scoring_is_due
from evalsite.in_use import while_serving
from evalsite.supervision import Child, interrupt_on_signals
from evalsite.web import web_server

MOST_PROCESSES_BY_DEFAULT = 4


def serve(
    host: str, port: int, announce: Callable[[], None], *, processes: int | None = None, worker: bool = True
) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is called once the port is ours, and requests wait for it."""
    if processes is None:
        processes = min(os.cpu_count() or 1, MOST_PROCESSES_BY_DEFAULT)
    if not 1 <= processes <= 64:
        raise InputError("The number of web processes must be from 1 to 64.")
    listener, *theirs = _listen(host, port, processes)
    name, allowed = _names(host)
    remember_address(f"http://{name}:{listener.getsockname()[1]}")
    others = [Child("evalsite.web", str(each.fileno()), allowed, files=[each.fileno()]) for each in theirs]
    _run([*others, *(_workers() if worker else ())], announce, web_server(listener, allowed))


def work(announce: Callable[[], None]) -> None:
    """Run only the workers, until SIGINT or SIGTERM."""
    _run(_workers(), announce, signal.pause)


def _run(children: list[Child], announce: Callable[[], None], until_interrupted: Callable[[], None]) -> None:
    interrupt_on_signals()
    with suppress(KeyboardInterrupt), while_serving(), ExitStack() as running:
        announce()
        for child in children:
            running.enter_context(child)
        connections.close_all()
        until_interrupted()


def _workers() -> list[Child]:
    return [
        Child("evalsite.worker", MAIN_QUEUE),
        Child("evalsite.worker", SCORING_QUEUE, needed=_scoring_waits),
    ]


def _scoring_waits() -> bool:
    try:
        return scoring_is_due()
    except DatabaseError:
        connection.close()  # The next look opens a new one.
        return False


def _listen(host: str, port: int, processes: int) -> list[socket.socket]:
    """A socket for each process. On a shared one, whichever woke first would take a whole crowd."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as alone:  # Fails if anyone else has the port.
            port = alone.getsockname()[1]
        return [socket.create_server((host, port), family=family, reuse_port=True) for _ in range(processes)]
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (")[0].rstrip(".")
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Try another port, or 0 for any."
        ) from None


def _names(host: str) -> tuple[str, str]:
    """The name for links, and the one that requests may be addressed to."""
    try:
        everywhere = ipaddress.ip_address(host).is_unspecified
    except ValueError:
        everywhere = False
    name = socket.gethostname() if everywhere else f"[{host}]" if ":" in host else host
    return name, "*" if everywhere and not settings.PUBLIC_URL else name
