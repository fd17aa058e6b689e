"""An installation as a server runs it: web processes and workers started apart, on either database."""

import csv
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx

from tests.needs import program
from tests.support.server import Installation, free_port, wait_for
from tests.support.services import postgres, redis

DATABASES = ("sqlite", "postgresql")


def family_of(process):
    """The ids of a process and all its descendants."""
    listed = subprocess.run([program("ps"), "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
    parents = dict(map(int, line.split()) for line in listed.splitlines())
    family = [process.pid] if process.poll() is None else []
    for member in family:
        family.extend(pid for pid, parent in parents.items() if parent == member)
    return family


def kill(process):
    for pid in family_of(process):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


class Deployment(Installation):
    postgres = redis = web = None

    def __init__(self, folder, **environment):
        super().__init__(folder, **environment)
        self.port, self.workers = free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"

    def _start(self, *arguments):
        with (self.folder / "serve.log").open("a") as log:
            command = [self.program, *map(str, arguments)]
            return subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=log, stderr=log)

    def start_web(self):
        self.web = self._start("serve", "--port", self.port, "--processes", 2, "--no-worker")
        wait_for(lambda: self.web.poll() is not None or self.health() == 200)
        assert self.web.poll() is None, self.log

    def start_worker(self):
        self.workers.append(self._start("worker"))

    def health(self, query=""):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz{query}", trust_env=False, verify=False).status_code

    @property
    def processes(self):
        return [process for process in (self.web, *self.workers) if process]

    def stop(self):
        for process in self.processes:
            kill(process)

    def export(self, slug):
        """Every stored rating, with surplus and excluded work."""
        self.json("study", "export", slug, "--all", "--out", "all.csv")
        with (self.folder / "all.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@contextmanager
def deployment(folder, database, data_folder=None, **environment):
    """Nothing of Evalsite's runs yet. With PostgreSQL comes Redis. All data is under `data_folder`."""
    data_folder = data_folder or folder
    with ExitStack() as running:
        site = Deployment(folder, EVALSITE_HOME=str(data_folder / "home"), **environment)
        if database == "postgresql":
            site.postgres = running.enter_context(
                postgres(None if data_folder == folder else data_folder / "postgres")
            )
            site.redis = running.enter_context(redis())
            site.environment |= {"DATABASE_URL": site.postgres.url, "REDIS_URL": site.redis.url}
        running.callback(site.stop)
        yield site
