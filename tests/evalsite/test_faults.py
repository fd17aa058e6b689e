"""Crowds and faults, on each database, with real processes."""

import io
import os
import signal
from itertools import cycle

import pandas as pd
import pytest

from tests.support.deployment import DATABASES, deployment, family_of, kill
from tests.support.disks import small_disk
from tests.support.rush import (
    ITEMS_PER_TASK,
    RATINGS_PER_TASK,
    Rush,
    miscounted_tasks,
    raters_by_task,
    stored_notes,
    write_rush_study,
)
from tests.support.server import current_results, wait_for

TASKS = 300


def more(events, count):
    enough = len(events) + count
    wait_for(lambda: len(events) >= enough)


class Exports:
    """The jobs that are asked for around each fault."""

    def __init__(self, api):
        self.api, self.ids = api, []
        # Asking for the same export twice would give one job.
        self.kinds = cycle(
            {"format": name, "all": whole} for name in ("xlsx", "csv") for whole in (True, False)
        )

    def ask(self):
        reply = self.api.post("studies/study/exports/", json=next(self.kinds))
        assert reply.status_code == 202, reply.text
        self.ids.append(reply.json()["id"])

    def states(self):
        return [self.api.get(f"studies/study/jobs/{job}/").json()["state"] for job in self.ids]


def kill_a_worker_in_a_job(site, exports):
    while "running" not in exports.states():  # Again, if the job was quicker than the kill.
        exports.ask()
        site.start_worker()
        wait_for(lambda: exports.states()[-1] != "queued")
        kill(site.workers[-1])


def fill_the_disk(site, disk, rush):
    database = [site.postgres.process] if site.postgres else []
    with disk.full([*site.processes, *database]):
        refused = rush.failures.count(503)
        wait_for(lambda: rush.failures.count(503) > refused + 40)
        assert site.health("?strict") == 503 or not disk.mounted
    if site.postgres:
        # It may have stopped for want of room for its log. Starting it is the service manager's part.
        site.postgres.restart(crash=True)


@pytest.mark.parametrize("database", DATABASES)
def test_faults_under_load_lose_no_answer_and_no_job(tmp_path, database):
    with small_disk() as disk, deployment(tmp_path, database, disk.folder) as site:
        token = site.json("user", "create", "ana")["token"]
        site.json("study", "create", write_rush_study(tmp_path, TASKS))
        site.start_web()
        with site.api(token) as api, Rush(site.port, raters=8, pause=0.4) as rush:
            exports = Exports(api)
            more(rush.acknowledged, 10)
            assert (site.health(), site.health("?strict")) == (200, 503)

            kill_a_worker_in_a_job(site, exports)
            kill(site.web)
            site.start_worker()
            site.start_web()
            more(rush.acknowledged, 10)

            if site.postgres:
                site.redis.stop(crash=True)
                exports.ask()
                more(rush.acknowledged, 5)
                site.redis.start()
                exports.ask()
                site.postgres.restart(crash=True)
                more(rush.acknowledged, 10)

            exports.ask()
            fill_the_disk(site, disk, rush)
            more(rush.acknowledged, 10)
            rush.stopping.set()
            wait_for(lambda: rush.finished)

            wait_for(lambda: set(exports.states()) <= {"done", "failed"})
            assert set(exports.states()) == {"done"}, site.log
            results = current_results(api, "study")
            first_export = api.get(f"studies/study/jobs/{exports.ids[0]}/file/").content
        assert site.health("?strict") == 200
        rows = site.export("study")

    assert stored_notes(rows) == dict.fromkeys(rush.acknowledged, 1)
    assert all(len(set(each)) == len(each) <= RATINGS_PER_TASK for each in raters_by_task(rows).values())
    assert results["questions"]["quality"]["ratings"] == len(rows)
    assert set(
        stored_notes(pd.read_excel(io.BytesIO(first_export), engine="openpyxl").to_dict("records")).values()
    ) == {1}
    assert 500 not in rush.failures, site.log
    assert not [secret for secret in ("note-", token) if secret in site.log]


@pytest.mark.parametrize("database", DATABASES)
def test_a_crowd_fills_every_task_exactly_while_it_is_analysed(tmp_path, database):
    with deployment(tmp_path, database) as site:
        token = site.json("user", "create", "ana")["token"]
        site.start_worker()
        site.start_worker()
        site.json("study", "create", write_rush_study(tmp_path, 60))
        site.start_web()
        with Rush(site.port, raters=50) as rush:
            wait_for(lambda: rush.finished)
        with site.api(token) as api:
            results = current_results(api, "study")
        rows = site.export("study")

    assert rush.failures == [] and "ERROR" not in site.log
    assert miscounted_tasks(rows, 60) == 0
    assert stored_notes(rows) == dict.fromkeys(rush.acknowledged, 1)
    assert results["questions"]["quality"]["ratings"] == 60 * ITEMS_PER_TASK * RATINGS_PER_TASK


def test_periodic_work_goes_on_after_the_scheduler_and_the_pool_are_killed(tmp_path):
    sign_of_life = tmp_path / "home" / "worker-seen"
    with deployment(tmp_path, "sqlite") as site:
        site.start_worker()
        wait_for(sign_of_life.exists)
        _command, _celery, *its_children = family_of(site.workers[0])
        for pid in its_children:
            os.kill(pid, signal.SIGKILL)

        for _ in range(3):  # More than could have been on their way.
            sign_of_life.unlink()
            wait_for(sign_of_life.exists)

    assert "Starting another" in site.log
