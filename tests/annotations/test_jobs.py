import shutil

import pytest

from annotations.domain import jobs, work
from annotations.domain.drafts import draft_from_starter
from annotations.domain.errors import NotFound
from annotations.domain.files import keep_content, stored_path
from annotations.domain.results import latest_results, report_folder, studies_needing_results
from annotations.models import Job, Rater, Study
from tests.support.raters import ScriptedRater
from tests.support.studies import NONSENSE, careless, make_study


@pytest.fixture
def sent(monkeypatch):
    messages = []
    monkeypatch.setattr(jobs, "_send", messages.append)
    return messages


def export(study, owner):
    return work.request_export(study, "csv", everything=False, author_id=owner.pk)


def test_asking_twice_queues_once_and_two_messages_run_once(tmp_path, owner):
    study = make_study(tmp_path)
    job = export(study, owner)

    assert export(study, owner) == job
    work.run_job(job.pk)
    work.run_job(job.pk)
    assert list(Job.objects.values_list("state", "attempts")) == [("done", 1)]


def test_a_lost_message_is_sent_again(tmp_path, owner, later, sent):
    job = export(make_study(tmp_path), owner)

    work.tick()
    assert sent == []
    later(1)
    work.tick()
    assert sent == [job.pk]


@pytest.mark.parametrize(("attempts", "state"), [(1, "queued"), (3, "failed")])
def test_a_dead_workers_job_runs_again_but_not_for_ever(tmp_path, owner, later, sent, attempts, state):
    export(make_study(tmp_path), owner)
    Job.objects.update(state="running", attempts=attempts)

    later(1)
    work.tick()

    assert Job.objects.get().state == state


def test_an_opening_waits_for_the_upload_before_it(owner):
    study = draft_from_starter("acceptability", "", owner)
    upload = work.request_upload(study, "mine.csv", [b"text\none two\nthree four\n"], "items", owner.pk)
    opening = work.request_opening(study, owner.pk)

    work.run_job(opening.pk)
    assert Job.objects.get(pk=opening.pk).state == "queued"
    work.run_job(upload.pk)
    assert Study.objects.get().state == "open"


def test_a_bad_upload_fails_with_its_cause_and_keeps_the_old_file(owner, run_jobs):
    study = draft_from_starter("acceptability", "", owner)
    work.request_upload(study, "mine.csv", [b"text\none two\n"], "items", owner.pk)
    bad = work.request_upload(study, "mine.xlsx", [b"not a workbook"], "items", owner.pk)

    run_jobs()

    bad.refresh_from_db()
    assert bad.state == "failed" and bad.message.startswith("mine.xlsx: ")
    assert Study.objects.get().definition.items.file == ["mine.csv"]


def test_results_follow_the_ratings(tmp_path, run_jobs, later):
    study = make_study(tmp_path, sources=8, controls=[NONSENSE])
    assert not studies_needing_results()
    ScriptedRater().do_task()
    run_jobs()
    assert latest_results(study).summary["agreement"][0]["ratings"] == 4
    later(1)
    assert not studies_needing_results()

    ScriptedRater().do_all(careless)
    ScriptedRater().do_task()
    run_jobs()

    summary = latest_results(study).summary
    assert summary["agreement"][0]["ratings"] == 8
    assert summary["controls"] == [{"name": "nonsense", "shown": 5, "judged": 5, "met": 2}]
    assert [rater.name for rater in Rater.objects.filter(doubtful=True)] == ["r0002"]


def test_a_rater_who_gives_everything_the_lowest_score_passes_the_control_and_is_flagged(tmp_path, run_jobs):
    make_study(tmp_path, sources=12, controls=[NONSENSE], task={"ratings": 3})
    ScriptedRater().do_all(lambda text: {"quality": 1})
    ScriptedRater().do_all()
    ScriptedRater().do_all()

    run_jobs()

    doubted = Rater.objects.get(doubtful=True)
    assert (doubted.number, doubted.failed) == (1, 0) and "lowest-score" in doubted.evidence["flags"]


def test_a_report_that_was_deleted_is_made_again(tmp_path, run_jobs):
    study = make_study(tmp_path)
    ScriptedRater().do_task()
    run_jobs()
    shutil.rmtree(study.folder)

    with pytest.raises(NotFound):
        report_folder(study)
    run_jobs()
    assert (report_folder(study) / "report.html").exists()


def test_tidying_removes_old_exports_and_unused_uploads_only(tmp_path, owner, later, run_jobs):
    study = make_study(tmp_path)
    export(study, owner)
    run_jobs()
    path, _ = work.exported_file(Job.objects.get())
    unused = stored_path(keep_content([b"never attached"]))

    work.tidy()
    assert path.exists() and unused.exists()
    later(8 * 24 * 60)
    work.tidy()
    assert not path.exists() and not unused.exists()
    assert stored_path(study.files.get().stored_as).exists()
