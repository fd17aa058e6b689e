"""A real installation for a test: the `evalsite` command, its server and worker, in their own folder."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.needs import program


def wait_for(check, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {check}"
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Installation:
    def __init__(self, folder, command=None, **environment):
        self.folder = Path(folder)
        self.program = str(command or Path(sys.executable).with_name("evalsite"))
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.environment = inherited | {"EVALSITE_HOME": str(self.folder / "home"), **environment}

    def run(self, *arguments):
        command = [self.program, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=300
        )

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    @contextmanager
    def serving(self, command="serve", *options):
        """Sets `links` (those that it printed), `url` and `process`."""
        with (self.folder / "serve.log").open("w") as log:
            arguments = [self.program, command, "--port", "0", *options]
            self.process = subprocess.Popen(
                arguments, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        try:
            wait_for(lambda: "/sign-in/" in self.log or self.process.poll() is not None)
            self.links = re.findall(r"https?://\S+", self.log)
            assert self.links, self.log
            self.url = (self.folder / "home" / "address").read_text()
            assert httpx.get(f"{self.url}/healthz", trust_env=False, timeout=60).status_code == 200
            yield self
        finally:
            self.process.terminate()
            self.process.wait(30)

    def api(self, token):
        headers = {"Authorization": f"Token {token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, trust_env=False, timeout=60)


def current_results(api, slug):
    def ready():
        response = api.get(f"studies/{slug}/results/")
        return response.status_code == 200 and response.json()["current"] and response.json()

    return wait_for(ready)


def workers_of(process):
    listed = subprocess.run(
        [program("ps"), "-A", "-o", "pid=,ppid=,pgid=,stat="], capture_output=True, text=True
    ).stdout
    alive = [list(map(int, line.split()[:3])) for line in listed.splitlines() if "Z" not in line.split()[3]]
    groups = {pid for pid, parent, _ in alive if parent == process.pid} | set(getattr(process, "groups", ()))
    process.groups = groups
    return [pid for pid, _, group in alive if group in groups]
