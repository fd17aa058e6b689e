"""Many raters at once over HTTP, who remember what the server acknowledged."""

import re
import secrets
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from random import Random
from threading import Barrier, Event
from urllib.parse import urlencode

from tests.support.studies import QUALITY, write_study

ITEMS_PER_TASK, RATINGS_PER_TASK = 10, 3
NOTE = {"name": "note", "type": "text", "prompt": "Anything else?"}


def write_rush_study(folder, tasks):
    task = {"items": ITEMS_PER_TASK, "ratings": RATINGS_PER_TASK}
    return write_study(folder, sources=tasks * ITEMS_PER_TASK // 2, questions=[QUALITY, NOTE], task=task)


class _Stopped(Exception):
    pass


class Rush:
    """While the block runs, raters do tasks, mark each with a note of its own, and retry what fails."""

    def __init__(self, port, raters, pause=0):
        self.port, self.raters, self.pause = port, raters, pause
        self.acknowledged, self.failures, self.seconds = [], [], []
        self.together, self.stopping = Barrier(raters), Event()

    def __enter__(self):
        self.pool = ThreadPoolExecutor(self.raters)
        self.running = [self.pool.submit(self._rate, number) for number in range(self.raters)]
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.pool.shutdown()
        for rater in self.running:
            if not isinstance(rater.exception(), _Stopped):
                rater.result()

    @property
    def finished(self):
        return all(rater.done() for rater in self.running)

    def _rate(self, number):
        connection, random = HTTPConnection("127.0.0.1", self.port, timeout=120), Random(number)
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        self.together.wait()
        try:
            while not self.stopping.wait(self.pause):
                page = self._request(connection, headers)
                if token := re.search(r'name="assignment" value="([^"]+)"', page):
                    form, note = {"assignment": token[1]}, f"note-{secrets.token_hex(8)}"
                    for position in range(1, ITEMS_PER_TASK + 1):
                        form |= {f"{position}-quality": random.randint(1, 5), f"{position}-note": note}
                    self._request(connection, headers, form)
                    self.acknowledged.append(note)
                elif 'id="start"' in page:
                    self._request(connection, headers, {})
                else:
                    return
        finally:
            connection.close()

    def _request(self, connection, headers, form=None):
        method, expected = ("GET", 200) if form is None else ("POST", 303)
        while True:
            started = time.perf_counter()
            try:
                connection.request(method, "/s/study/", urlencode(form or {}), headers)
                reply = connection.getresponse()
                page, outcome = reply.read().decode(), reply.status
            except (OSError, HTTPException) as error:
                connection.close()
                outcome = type(error).__name__
            if outcome == expected:
                self.seconds.append(time.perf_counter() - started)
                if cookie := reply.getheader("Set-Cookie"):
                    headers["Cookie"] = cookie.split(";")[0]
                return page
            self.failures.append(outcome)
            if self.stopping.wait(0.2):
                raise _Stopped


def stored_notes(rows):
    """How many times over each submission is stored, from an export of everything."""
    return {note: count / ITEMS_PER_TASK for note, count in Counter(row["note"] for row in rows).items()}


def raters_by_task(rows):
    """The rater of each stored assignment, by task."""
    found = defaultdict(dict)
    for row in rows:
        found[row["task"]][row["assignment"]] = row["rater"]
    return {task: list(assignments.values()) for task, assignments in found.items()}


def miscounted_tasks(rows, tasks):
    """How many tasks do not have exactly their count of assignments, each by another rater."""
    done = raters_by_task(rows).values()
    return tasks - sum(len(raters) == len(set(raters)) == RATINGS_PER_TASK for raters in done)
