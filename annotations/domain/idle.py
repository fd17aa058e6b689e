"""Run a long computation on processor time that nothing else wants.

It gets a process of its own, which may be kept waiting for seconds at any point. So it must not write to the
database: raters would wait for its lock. A thread would not do, as it shares locks with threads that write.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")


def when_idle(function: Callable[..., T], *arguments: Any) -> T:
    """If the other process fails, the call is repeated in this one, so that its error is raised whole."""
    pipe, command = subprocess.PIPE, [sys.executable, "-P", "-m", __name__]
    # A traceback may quote answers, so it is kept out of the log.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        pickle.dump((function, arguments), child.stdin)
        child.stdin.flush()
        reply, status = child.stdout.read(), child.wait()
    if status:
        logger.warning("%s ended with status %s at low priority, and runs again", function.__name__, status)
        return function(*arguments)
    result: T = pickle.loads(reply)
    return result


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    os.nice(19)
    if sys.platform == "linux":
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))

    import django

    django.setup()
    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    pickle.dump(function(*arguments), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
