"""A throwaway PostgreSQL and Redis on loopback, which a test may stop, kill and start again."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.needs import missing, program
from tests.support.server import free_port, wait_for


class _Service:
    """Subclasses give `command`, `is_ready`, and the signals for a clean stop and for a crash."""

    user = {}

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, stdout=log, stderr=log, **self.user
            )
        wait_for(lambda: self.process.poll() is not None or self.is_ready())
        assert self.process.poll() is None, self.log

    def stop(self, *, crash=False):
        self.process.send_signal(self.crash_signal if crash else self.stop_signal)
        self.process.wait(60)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    @contextmanager
    def running(self):
        self.start()
        try:
            yield self
        finally:
            self.stop(crash=True)


class Postgres(_Service):
    """`url` names an empty database, and `new_database()` gives another."""

    # SIGQUIT is its "immediate" shutdown: nothing is written, and the next start replays the log.
    stop_signal, crash_signal = signal.SIGINT, signal.SIGQUIT

    def __init__(self, folder, data=None):
        super().__init__(folder)
        self.programs, self.numbers = _postgres_programs(), count(1)
        data = data or folder / "data"
        data.mkdir(mode=0o700)
        if os.geteuid() == 0:  # It refuses to run as root.
            self.user = {"user": "nobody", "group": pwd.getpwnam("nobody").pw_gid, "extra_groups": []}
            shutil.chown(folder, "nobody")
            shutil.chown(data, "nobody")
        create = [self.programs / "initdb", "-D", data, "-U", "evalsite", "-A", "trust", "-E", "UTF8"]
        create += ["--locale=C", "--no-sync", "--wal-segsize=1"]
        subprocess.run(create, cwd=folder, check=True, capture_output=True, **self.user)
        self.command = [self.programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", str(self.port)]
        self.command += ["-k", ""]
        self.url = self._url("postgres")

    def _url(self, database):
        return f"postgres://evalsite@127.0.0.1:{self.port}/{database}"

    def is_ready(self):
        return subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url]).returncode == 0

    def new_database(self):
        name = f"database{next(self.numbers)}"
        subprocess.run([self.programs / "psql", "-qXc", f"CREATE DATABASE {name}", self.url], check=True)
        return self._url(name)


def _postgres_programs():
    """Debian keeps the server off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else missing("needs PostgreSQL's initdb")


class Redis(_Service):
    """It saves nothing, so a restart loses every message."""

    stop_signal, crash_signal = signal.SIGTERM, signal.SIGKILL

    def __init__(self, folder):
        super().__init__(folder)
        self.command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port)]
        self.command += ["--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def _throwaway(service, *arguments):
    # Not under pytest's folder, which only its owner may enter.
    with (
        tempfile.TemporaryDirectory(prefix="evalsite-service-") as folder,
        service(Path(folder), *arguments).running() as running,
    ):
        yield running


def postgres(data=None):
    """`data` is a folder to create for its files, as on a small disk."""
    return _throwaway(Postgres, data)


def redis():
    return _throwaway(Redis)
