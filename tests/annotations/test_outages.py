"""What jobs and the health check do when the disk or the database is out."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.db import DatabaseError, connection, transaction
from django.test import Client
from django.utils import timezone

from annotations.domain import broker, jobs, work
from annotations.domain.drafts import draft_from_starter
from annotations.domain.outages import outage_behind
from annotations.models import Job
from tests.support.raters import ScriptedRater
from tests.support.studies import make_study


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_jobs_outlast_a_full_disk_however_often_they_meet_it(tmp_path, owner, monkeypatch, run_jobs):
    study = make_study(tmp_path)
    ScriptedRater().do_task()
    work.request_export(study, "csv", everything=False, author_id=owner.pk)

    with monkeypatch.context() as full:
        full.setattr(Path, "mkdir", no_room)
        for _ in range(jobs.MOST_ATTEMPTS + 1):
            run_jobs()
    assert set(Job.objects.values_list("kind", "state")) == {("export", "queued"), ("results", "queued")}

    run_jobs()
    assert list(Job.objects.values_list("state", "attempts")) == [("done", 1)]
    assert study.results.error == ""


def test_a_job_that_waits_out_an_outage_keeps_its_turn(owner):
    study = draft_from_starter("acceptability", "", owner)
    upload = work.request_upload(study, "mine.csv", [b"text\none two\n"], "items", owner.pk)
    opening = work.request_opening(study, owner.pk)

    jobs.run(upload.pk, {"upload": no_room}, broker.MAIN_QUEUE)
    work.run_job(opening.pk)

    assert list(Job.objects.values_list("state", flat=True)) == ["queued", "queued"]


def test_a_wrong_query_is_no_outage():
    with pytest.raises(DatabaseError) as raised, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT * FROM nowhere")

    assert outage_behind(raised.value) is None


def test_the_health_check_tells_whether_the_worker_is_heard_from(tmp_path, owner, later):
    def health():
        plain, strict = Client().get("/healthz"), Client().get("/healthz?strict")
        return plain.status_code, plain.json()["worker"], strict.status_code

    assert health() == (200, "silent", 503)
    work.tick()
    assert health() == (200, "ok", 200)
    later(1)
    assert health() == (200, "silent", 503)

    Job.objects.create(study=make_study(tmp_path), kind="export", state="running", seen_at=timezone.now())
    assert health() == (200, "ok", 200)


def test_a_silent_job_is_not_run_twice_while_its_process_lives(tmp_path, settings, later):
    job = Job.objects.create(study=make_study(tmp_path), kind="export", state="running", attempts=1)
    script = (
        "import sys; from django.conf import settings; settings.configure(HOME=sys.argv[1])\n"
        "from annotations.domain.job_locks import holding\n"
        f"with holding({job.pk}): print(flush=True); sys.stdin.read()"
    )
    later(1)

    command = [sys.executable, "-c", script, settings.HOME]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        jobs.recover()
        assert Job.objects.get().state == "running"
    jobs.recover()
    assert Job.objects.get().state == "queued"
