import io
import zipfile

from annotations.domain import accounts
from annotations.domain.export import ratings_frame
from annotations.models import Study
from tests.support.raters import ScriptedRater
from tests.support.studies import NONSENSE, QUALITY, careless, item_rows, make_study, write_study

BASE = "/api/v1/studies/study/"


def everything(api, url):
    rows = []
    while url:
        page = api.get(url).json()
        rows += page["results"]
        url = page["next"]
    return rows


def test_a_program_designs_runs_and_exports_a_study(api, run_jobs):
    definition = {"title": "T", "slug": "study", "items": {"file": "items.csv"}, "questions": [QUALITY]}
    assert api.post("/api/v1/studies/", definition).json()["state"] == "draft"
    assert (
        api.patch(BASE, {"task": {"items": 4, "ratings": 1}}).json()["definition"]["task"]["lease_minutes"]
        == 30
    )
    assert api.post(f"{BASE}items/", {"rows": item_rows(4)}).status_code == 202
    job = api.post(f"{BASE}open/").json()
    run_jobs()
    assert api.get(f"{BASE}jobs/{job['id']}/").json()["result"] == {"items": 8, "tasks": 2, "notes": []}
    assert api.get(f"{BASE}results/").status_code == 404

    assert api.post(f"{BASE}pause/").json()["state"] == "paused"
    api.post(f"{BASE}resume/")
    api.post(f"{BASE}items/", {"rows": item_rows(2, first=5)})
    run_jobs()
    assert ScriptedRater().do_all() == 3
    export = api.post(f"{BASE}exports/", {"format": "jsonl"}).json()
    run_jobs()

    study = api.get(BASE).json()
    assert (study["state"], study["ratings"], study["progress"]["assignments_valid"]) == ("complete", 12, 3)
    assert len(api.get(f"{BASE}jobs/{export['id']}/file/").getvalue().splitlines()) == 12
    results = api.get(f"{BASE}results/").json()
    assert results["current"] and [each["mean"] for each in results["questions"]["quality"]["systems"]] == [
        5,
        3,
    ]
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"{BASE}report/files/").getvalue()))
    assert archive.read("report.html") == api.get(f"{BASE}report/").getvalue()
    assert [each["wording"] for each in everything(api, f"{BASE}revisions/")] == [1, 2]


def test_a_study_file_and_its_tables_go_up_in_one_request(api, tmp_path, upload, run_jobs):
    path = write_study(tmp_path, controls=[NONSENSE])
    tables = [upload(tmp_path / "items.csv"), upload(tmp_path / "nonsense.csv")]

    api.post("/api/v1/studies/", {"file": upload(path), "tables": tables}, format="multipart")
    api.post(f"{BASE}open/")
    run_jobs()

    assert [(each["slug"], each["state"], each["role"]) for each in everything(api, "/api/v1/studies/")] == [
        ("study", "open", "owner")
    ]


def test_pages_give_every_row_once_in_both_directions(api, owner, tmp_path):
    study = make_study(tmp_path, owner, sources=11, controls=[NONSENSE])
    ScriptedRater().do_task(careless)
    ScriptedRater().do_all()

    assert [item["text"] for item in everything(api, f"{BASE}items/?limit=5")] == [
        row["text"] for row in item_rows(11)
    ]
    assert len(everything(api, f"{BASE}ratings/?limit=9")) == 22
    assert everything(api, f"{BASE}ratings/?limit=9&all=true") == ratings_frame(study).to_dict("records")
    first = api.get(f"{BASE}items/?limit=5").json()
    assert api.get(api.get(first["next"]).json()["previous"]).json() == first


def test_rulings_need_a_reason_and_are_on_record(api, owner, tmp_path):
    make_study(tmp_path, owner)
    ScriptedRater().do_all()
    [first, _] = everything(api, f"{BASE}assignments/?rater=r0001")

    assert api.post(f"{BASE}raters/r0001/exclude/", {}).json()["problems"] == [
        {"place": ["reason"], "cause": "This field is required."}
    ]
    assert (
        api.post(f"{BASE}assignments/{first['id']}/exclude/", {"reason": "Too quick"}).json()["status"]
        == "excluded"
    )
    assert api.post(f"{BASE}raters/r0001/exclude/", {"reason": "A bot"}).json()["standing"] == "excluded"
    assert api.post(f"{BASE}assignments/{first['id']}/restore/", {"reason": "Fine"}).status_code == 409
    api.post(f"{BASE}raters/r0001/restore/", {"reason": "Not a bot"})

    assert [each["status"] for each in everything(api, f"{BASE}assignments/")] == ["excluded", "valid"]
    assert [(each["reason"], each["author"]) for each in everything(api, f"{BASE}decisions/")] == [
        ("Too quick", "owner"),
        ("A bot", "owner"),
        ("Not a bot", "owner"),
    ]


def test_a_refused_edit_names_its_place(api, owner, tmp_path):
    make_study(tmp_path, owner)

    answer = api.patch(BASE, {"questions": [QUALITY | {"better": "lower"}]})

    assert answer.status_code == 400 and answer.json()["problems"][0]["place"] == ["questions", 0, "better"]
    assert api.put(BASE, api.get(BASE).json()["definition"]).json()["wording"] == 1


def test_a_newcomers_slips_are_explained(api, client, owner, tmp_path):
    make_study(tmp_path, owner)

    no_slash = api.post(f"{BASE}pause")
    assert (no_slash.status_code, no_slash["Location"]) == (308, f"{BASE}pause/")
    assert "Authorization: Token" in client.get(BASE).json()["detail"]
    assert "application/json" in api.patch(BASE, "{}", content_type="text/plain").json()["detail"]
    renamed = api.patch(BASE, '{"title": "New"}', content_type="application/merge-patch+json")
    assert renamed.json()["title"] == "New"


def test_sharing_links_and_copies(api, owner, tmp_path):
    make_study(tmp_path, owner, access="invitation")
    accounts.create_user("ben")

    assert api.put(f"{BASE}members/ben/", {"role": "editor"}).json() == {"name": "ben", "role": "editor"}
    assert api.delete(f"{BASE}members/ben/").status_code == 204
    [invited] = api.post(f"{BASE}rater-links/", {"names": ["Ana"]}).json()
    assert ScriptedRater(invited["link"].removeprefix("http://127.0.0.1:8000")).do_all() == 2
    assert "Ana" not in api.get(f"{BASE}ratings/?all=true").text
    copy = api.post(f"{BASE}copy/").json()
    assert api.delete(f"/api/v1/studies/{copy['slug']}/").status_code == 204
    assert api.delete(BASE).status_code == 409 and Study.objects.count() == 1
