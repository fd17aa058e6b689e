"""Starting a server, telling when it is at rest, and stopping it."""

import os
import signal
import socket
import subprocess
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.load.browser import HOST

MOST_START_SECONDS = 180
MOST_SETTLING_SECONDS = 20
IDLE_SHARE_OF_A_CORE = 0.1


class ToolFailed(Exception):
    pass


def failure(command: list[str], output: str) -> ToolFailed:
    return ToolFailed(f"{' '.join(command)} failed:\n{output[-3000:]}")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, command: list[str], folder: Path, environment: dict[str, str]) -> None:
        self.command, self.log = command, folder / "server.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True
            )

    def wait_until_it_answers(self, port: int, path: str) -> None:
        deadline = time.monotonic() + MOST_START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), closing(HTTPConnection(HOST, port, MOST_START_SECONDS)) as connection:
                connection.request("GET", path)
                if connection.getresponse().status < 400:
                    return
                break
            time.sleep(0.05)
        raise failure(self.command, self.log.read_text())

    def wait_until_idle(self) -> None:
        deadline = time.monotonic() + MOST_SETTLING_SECONDS
        while time.monotonic() < deadline:
            before = self.processor_seconds()
            time.sleep(1)
            if self.processor_seconds() - before < IDLE_SHARE_OF_A_CORE:
                return

    def processor_seconds(self) -> float:
        """Used so far by the server and its descendants. Without Linux's /proc, always 0."""
        return _processor_ticks(self.process.pid) / os.sysconf("SC_CLK_TCK")

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def _processor_ticks(root: int) -> int:
    parents, ticks = {}, {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It may have ended meanwhile.
            fields = (path / "stat").read_text().rpartition(")")[2].split()
            parents[int(path.name)], ticks[int(path.name)] = int(fields[1]), sum(map(int, fields[11:15]))
    family = [root]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return sum(ticks.get(pid, 0) for pid in family)
