"""Withdrawal, erasure and the publishable bundle. tests/evalsite/test_backups.py searches real files."""

import csv
import io
import json
import zipfile

import pytest

from analysis.pipeline import analyze
from analysis.reading import ratings_from_table
from analysis.tables import read_table
from annotations.domain import accounts, sharing, work
from annotations.domain.opening import create_from_file
from annotations.domain.pay_records import write_payment_sheet
from annotations.domain.privacy.erasing import erase_rater, finish_erasures
from annotations.domain.raters import invite_raters
from annotations.domain.results import findings
from annotations.models import Assignment, Job, Rating
from tests.annotations.test_access import client_for, everything_stored
from tests.support.crowd import PAY, arrive, publish
from tests.support.raters import Page, ScriptedRater
from tests.support.studies import NONSENSE, QUALITY, careful, make_study

COMMENT = {"name": "comment", "type": "text", "prompt": "Anything else?", "required": False}


def saying(words):
    return lambda text: careful(text) | {"comment": words}


def stored():
    return "".join(everything_stored())


def withdraw(rater):
    return Page(rater.client.post(f"{rater.address}?withdraw", {"sure": "on"}))


def test_a_rater_withdraws_in_the_studys_words_and_their_places_are_offered_again(tmp_path, run_jobs):
    study = make_study(tmp_path, questions=[QUALITY, COMMENT], wording={"withdrawn": "Borrado."})
    rater = ScriptedRater()
    rater.do_task(saying("I live on Elm Street"))
    rater.client.post("/s/study/?problem", {"text": "Call me on 555"})
    unfinished = rater.start().filled(saying("Elm Street again"))

    assert Page(rater.client.post("/s/study/?withdraw")).form == "withdraw" and Rating.objects.count() == 4
    assert "Borrado." in withdraw(rater)

    assert rater.client.post("/s/study/", unfinished).status_code == 404
    for trace in ("Elm Street", "Call me", rater.client.cookies["evalsite_rater"].value):
        assert trace not in stored()
    run_jobs()
    assert not study.jobs.filter(state=Job.State.FAILED)
    assert ScriptedRater().do_all() == 2
    study.refresh_from_db()
    assert (study.state, study.rating_count, Rating.objects.count()) == ("complete", 8, 8)


def test_no_address_is_stored_and_its_bucket_goes_with_the_lease(tmp_path):
    make_study(tmp_path)
    rater = ScriptedRater()
    rater.client.defaults.update(REMOTE_ADDR="203.0.113.77", HTTP_USER_AGENT="Rare browser")

    rater.start()
    assert Assignment.objects.get().origin in range(4096)
    assert "203.0.113" not in stored() and "Rare browser" not in stored()

    rater.hand_in()
    assert Assignment.objects.get().origin is None


def test_an_editor_gets_one_raters_data_and_only_the_owner_erases(tmp_path, owner, api, run_jobs):
    study = make_study(tmp_path, owner, questions=[QUALITY, COMMENT], task={"ratings": 2})
    for invited in invite_raters(study, ["Ana Ruiz", "Ben Oduya"]):
        ScriptedRater(f"/s/study/{invited.key}/").do_task(saying(f"From {invited.invited_as}"))
    sharing.share(study, editor := accounts.create_user("editor"), "editor")
    export = work.request_export(study, "csv", everything=True, author_id=owner.pk)
    api.post("/api/v1/studies/study/raters/r0002/restore/", {"reason": "Works with Ana Ruiz."})
    run_jobs()

    data = json.loads(client_for(editor).get("/studies/study/raters/r0001/data.json").getvalue())
    assert [each["answers"]["comment"] for each in data["assignments"][0]["ratings"]] == ["From Ana Ruiz"] * 4
    assert "Ben" not in str(data)
    assert client_for(editor).post("/studies/study/raters/r0001/erase/", {"sure": "on"}).status_code == 403

    assert api.post("/api/v1/studies/study/raters/r0001/erase/", {}).json()["erasure"] == "under way"
    assert api.get(f"/api/v1/studies/study/jobs/{export.pk}/file/").status_code == 404
    run_jobs()
    run_jobs()

    assert api.get("/api/v1/studies/study/raters/r0001/").json()["erasure"] == "done"
    assert "Ana Ruiz" not in stored() and "From Ben Oduya" in stored()
    assert findings(study)["questions"]["quality"]["raters"] == 1
    files = b"".join(path.read_bytes() for path in study.folder.rglob("*") if path.is_file())
    assert b"r0002" in files and b"r0001" not in files and b"Ana Ruiz" not in files
    assert api.post("/api/v1/studies/study/raters/r0001/restore/", {"reason": "x"}).status_code == 409


def test_copies_are_not_called_cleared_while_an_earlier_export_is_still_being_written(tmp_path):
    study = make_study(tmp_path)
    ScriptedRater().do_task()
    export = study.jobs.create(kind="export", state=Job.State.RUNNING)
    erase_rater(study, study.raters.get())

    finish_erasures()
    assert study.raters.get().erasure == "under way"

    study.folder.mkdir(parents=True)
    (study.folder / "export-late.csv").write_text("r0001")
    study.jobs.filter(pk=export.pk).update(state=Job.State.DONE)
    finish_erasures()
    assert study.raters.get().erasure == "done" and not list(study.folder.iterdir())


def test_someone_paid_by_hand_stays_on_the_sheet_until_the_researcher_has_paid(tmp_path, owner, site, public):
    study = make_study(tmp_path, owner, pay=PAY | {"cap": "5"})
    publish(study, "panel")
    rater = arrive("/s/study/?id=panelist-77")
    rater.do_task()

    assert "completion code" in withdraw(rater)
    work.tidy()
    write_payment_sheet(study, tmp_path / "sheet.csv")
    [row] = csv.DictReader((tmp_path / "sheet.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["id"], row["total"], study.raters.get().erasure) == ("panelist-77", "0.25", "awaiting pay")
    assert not Rating.objects.exists()

    site.post("/studies/study/raters/r0001/erase/", {"sure": "on", "paid": "on"})
    assert "panelist-77" not in stored()
    assert rater.client.get("/s/study/?id=panelist-77").status_code == 409


@pytest.mark.parametrize("free_text", [False, True])
def test_the_bundle_names_nobody_and_reproduces_its_report_and_study(tmp_path, owner, api, site, free_text):
    definition = {"questions": [QUALITY, COMMENT], "controls": [NONSENSE], "panel": {"code": "PAYME"}}
    study = make_study(tmp_path, owner, task={"ratings": 3}, pay=PAY, consent="You may stop.", **definition)
    for invited in invite_raters(study, ["Ana Ruiz", "Ben Oduya", "Cy Park"]):
        rater = ScriptedRater(f"/s/study/{invited.key}/")
        rater.post({"consent": "yes"})
        rater.do_all(saying("Typed words"))
    api.post("/api/v1/studies/study/raters/r0003/exclude/", {"reason": "Cy Park is my cousin."})

    if free_text:
        site.post("/studies/study/exports/", {"format": "zip", "free_text": "on"})
    else:
        api.post("/api/v1/studies/study/exports/", {"format": "zip"})
    work.run_job(job := study.jobs.get(kind="export").pk)
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"/api/v1/studies/study/jobs/{job}/file/").getvalue()))

    whole = b"".join(map(archive.read, archive.namelist()))
    for trace in (b"Ana Ruiz", b"Cy Park", b"r0001", b"submitted_at", b"PAYME"):
        assert trace not in whole
    assert (b"Typed words" in whole) == free_text
    archive.extractall(folder := tmp_path / "bundle")
    again = analyze(ratings_from_table(read_table(folder / "ratings.csv"))).to_dict()["questions"]
    assert again == json.loads((folder / "report/results.json").read_text())["questions"]
    assert again["quality"]["ratings"] == 16
    sheet = (folder / "DATASHEET.md").read_text()
    for fact in ("alpha (4), beta (4)", "> You may stop.", "met 6 of 6 times", "excluded (2), valid (4)"):
        assert fact in sheet
    file = folder / "study/study.yaml"
    file.write_text(file.read_text().replace("slug: study", "slug: again"))
    assert create_from_file(file)[0].item_count == 8
