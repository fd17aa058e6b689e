"""What the benchmark needs from a tool."""

import os
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path

from benchmarks.load.browser import Browser
from benchmarks.load.processes import Server, failure, free_port
from benchmarks.load.study import Study


class NoTaskLeft(Exception):
    """The tool has nothing more for this rater."""


class Rater(ABC):
    """Makes the requests that a rater's browser makes, less those for static files."""

    def __init__(self, browser: Browser, seat: int, turn: int) -> None:
        """`turn` counts those who sat in this seat before, until they had no task left."""
        self.browser, self.seat, self.turn = browser, seat, turn
        self.name = rater_name(seat, turn)
        self.acknowledged = 0

    @abstractmethod
    async def arrive(self) -> None:
        """Do what comes once, before the first task."""

    @abstractmethod
    async def do_task(self, scores: list[int]) -> None:
        """Claim a task, fetch it and hand it in. Add to `acknowledged` as soon as the tool says it has it."""


def rater_name(seat: int, turn: int) -> str:
    return f"rater-{seat}-{turn}"


class Tool(ExitStack, ABC):
    """One study in one installation, in its own folder. Leaving it stops whatever it started."""

    package: str
    rater: type[Rater]

    def __init__(self, python: str, folder: Path, study: Study, database_url: str | None = None) -> None:
        super().__init__()
        self.python, self.folder, self.study, self.database_url = python, folder, study, database_url
        self.port = free_port()
        # Nothing is inherited that could point a tool at a real account, database or proxy.
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}

    @property
    def turns(self) -> int:
        """When this many raters in one seat have found no task left, the study has run out."""
        return self.study.raters_per_task

    @abstractmethod
    def load(self) -> float:
        """Set the study up, and return the seconds that the command which imports it took."""

    @abstractmethod
    def start(self) -> None:
        """Serve on `port`."""

    def before_measuring(self) -> None:
        """Called between the warm-up and the measurement."""

    @abstractmethod
    def stored_tasks(self) -> int:
        """How many tasks from the benchmark's raters are on disk with all their ratings."""

    def version(self) -> str:
        return self.run("-c", f"import importlib.metadata as m; print(m.version({self.package!r}))").strip()

    def run(self, *arguments: object) -> str:
        command = [self.python, *map(str, arguments)]
        result = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        if result.returncode:
            raise failure(command, result.stdout + result.stderr)
        return result.stdout

    def timed(self, *arguments: object) -> float:
        started = time.perf_counter()
        self.run(*arguments)
        return time.perf_counter() - started

    def serve(self, *arguments: object, ready_path: str) -> None:
        self.server = Server([self.python, *map(str, arguments)], self.folder, self.environment)
        self.callback(self.server.stop)
        self.server.wait_until_it_answers(self.port, ready_path)

    def script(self, name: str) -> Path:
        """A command that is installed beside the interpreter."""
        return Path(self.python).with_name(name)
