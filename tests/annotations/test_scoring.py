"""Scoring in a study, with real tiny models."""

import csv
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from scipy import stats

from analysis import extras
from analysis.acceptability import MEASURES, Scorer
from analysis.errors import InputError
from analysis.pipeline import analyze
from analysis.reading import read_ratings
from annotations.definition.checks import patched
from annotations.domain import work
from annotations.domain.drafts import copy_study
from annotations.domain.editing import edit_study
from annotations.domain.export import export_ratings, ratings_frame
from annotations.domain.files import keep_file
from annotations.domain.opening import add_items, create_from_file
from annotations.domain.scoring import computing
from annotations.domain.scoring.on_request import score_here
from annotations.models import ComputedScore, Job, Study
from evalsite.cli import main
from tests.support.raters import ScriptedRater
from tests.support.studies import NONSENSE, item_rows, make_study, write_rows, write_study
from tests.support.tiny_models import tiny_causal, tiny_masked

API = "/api/v1/studies/study/"
CORPUS = "sentence one of kind two\nthe cat sat on 12 mats\n"
TOO_LONG = {"text": "word " * 200 + "kind 1", "system": "alpha", "source": "long"}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {"causal": tiny_causal(folder / "causal"), "masked": tiny_masked(folder / "masked")}


@pytest.fixture
def offered(models, settings):
    settings.SCORING_MODELS = list(models.values())


@pytest.fixture
def scoring(tmp_path, models):
    """A corpus of its own spares each test the seconds that the default unigrams take."""
    (tmp_path / "corpus.txt").write_text(CORPUS)
    return {"model": models["causal"], "unigrams": "corpus.txt"}


@pytest.fixture
def scored_texts(monkeypatch):
    texts, score = [], Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda self, *given: texts.extend(given[0]) or score(self, *given))
    return texts


def upload_draft(api, upload, tmp_path, **definition):
    path = write_study(tmp_path, **definition)
    tables = [upload(tmp_path / name) for name in ("items.csv", "corpus.txt") if (tmp_path / name).exists()]
    assert (
        api.post("/api/v1/studies/", {"file": upload(path), "tables": tables}, "multipart").status_code == 201
    )


def change(study, **scoring):
    edit_study(study, lambda old: patched(old, {"scoring": scoring}), None)


def test_raters_start_at_once_and_the_report_compares_the_scores_with_them(
    tmp_path, owner, api, site, scoring, models, run_jobs
):
    rows = [row | {"prompt": f"about {row['source']}"} for row in item_rows(6)]
    scoring |= {"model": list(models.values()), "context": "prompt"}
    study = make_study(tmp_path, owner, rows=rows, scoring=scoring, controls=[NONSENSE])
    ScriptedRater().do_task()
    assert api.get(API).json()["progress"]["scoring"]["state"] == "queued"
    assert "causal has yet to score 12 of 12 items" in ratings_frame(study).attrs["cautions"][0]

    run_jobs()
    assert ratings_frame(study).attrs["cautions"] == []
    ScriptedRater().do_all()
    study.results.delete()
    run_jobs()

    table = ratings_frame(Study.objects.get()).query("control.isna()")
    for name, model in models.items():
        scorer = Scorer(model, unigrams=tmp_path / "corpus.txt")
        direct = scorer.score(list(table["text"]), list(table["prompt"]))
        for measure in MEASURES:
            assert list(table[f"{measure}@{name}"]) == pytest.approx(list(direct[measure]), abs=1e-3)
    found = api.get(f"{API}results/").json()["questions"]
    export_ratings(study, tmp_path / "export.csv", everything=False)
    assert analyze(read_ratings(tmp_path / "export.csv")).to_dict()["questions"] == found
    metrics = {each["metric"]: each["item"] for each in found["quality"]["metrics"]}
    assert len(metrics) == 10
    # Each item has one rating, so its score is that rating's z.
    z = table.groupby("rater")["quality"].transform(lambda given: stats.zscore(list(given), ddof=1))
    expected = stats.pearsonr(z.astype(float), table["slor@masked"].astype(float)).statistic
    assert metrics["slor@masked"]["pearson"]["value"] == pytest.approx(expected)
    assert b"slor@causal" in site.get("/studies/study/results/").content
    assert b"slor" not in api.get(f"{API}preview/").content


def test_scores_that_choose_items_hold_back_the_tasks_and_run_only_on_their_queue(
    tmp_path, api, client, upload, scoring, offered, scored_texts
):
    upload_draft(api, upload, tmp_path, sources=6, scoring=scoring | {"model": "causal", "best": 0.5})
    opening = api.post(f"{API}open/").json()["id"]

    for job in Job.objects.order_by("pk"):
        work.run_job(job.pk)
    work.run_job(opening)
    assert (scored_texts, Job.objects.get(pk=opening).queue) == ([], "scoring")
    assert api.get(API).json()["tasks"] == 0 and b'id="start"' not in client.get("/s/study/").content

    work.run_scoring_job(opening)
    assert api.get(f"{API}jobs/{opening}/").json()["result"]["items"] == 6
    assert api.get(f"{API}scores/").json()["systems"] == [
        {"system": system, "candidates": 6, "kept": 3, "dropped": 3} for system in ("alpha", "beta")
    ]
    sheet = list(csv.DictReader(io.StringIO(api.get(f"{API}scores/file/").getvalue().decode())))
    sums = {"": [], "not among the best": []}
    for first, second in zip(sheet[::2], sheet[1::2], strict=True):
        sums[first["dropped"]].append(float(first["slor@causal"]) + float(second["slor@causal"]))
    assert min(sums[""]) > max(sums["not among the best"])
    assert (
        zipfile.ZipFile(io.BytesIO(api.get(f"{API}bundle/").getvalue())).read("corpus.txt") == CORPUS.encode()
    )


def test_unequal_losses_and_unscored_items_are_in_the_conclusion(tmp_path, owner, api, scoring, run_jobs):
    rows = [*item_rows(4), TOO_LONG]
    rows[1]["text"] = rows[3]["text"] = "rambling on " * 4
    rule = {"keep_if": "tokens < 25", "unit": "item"}
    make_study(tmp_path, owner, rows=rows, scoring=scoring | rule)
    ScriptedRater().do_all()
    run_jobs()

    conclusion = " ".join(api.get(f"{API}results/").json()["summary"]["conclusion"])
    assert "chose 7 of 9 items" in conclusion
    assert "beta 2 of 4, alpha 0 of 5" in conclusion and "may flatter beta" in conclusion
    assert "1 rated all the same, 0 dropped. One is item 9 (causal: too long" in conclusion
    assert api.get(f"{API}scores/").json()["models"] == [
        {"model": "causal", "scored": 6, "unscored": 1, "waiting": 0}
    ]


def test_an_interrupted_creation_stores_no_study_and_resumes(tmp_path, scoring, monkeypatch, scored_texts):
    monkeypatch.setattr(computing, "CHUNK", 3)
    path, outside = write_study(tmp_path, scoring=scoring | {"best": 4}), len(connection.atomic_blocks)

    def interrupt(share, doing):
        assert len(connection.atomic_blocks) == outside
        if doing.startswith("6 of 8"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        create_from_file(path, progress=interrupt)
    assert not Study.objects.exists()

    assert create_from_file(path)[0].item_count == 4
    assert scored_texts == [row["text"] for row in item_rows(4)]


def test_a_folder_that_was_trained_again_is_scored_again(tmp_path, scoring, scored_texts, later):
    scoring |= {"model": shutil.copytree(scoring["model"], tmp_path / "mine").name, "best": 2}
    make_study(tmp_path, slug="first", scoring=scoring)
    make_study(tmp_path, slug="second", scoring=scoring)
    assert len(scored_texts) == 8

    (tmp_path / "mine" / "model.safetensors").touch()
    study = make_study(tmp_path, slug="third", scoring=scoring)
    assert len(scored_texts) == 16

    later(8 * 24 * 60)
    work.tidy()
    assert not ComputedScore.objects.exists() and "slor@mine" in study.items.first().scores


@pytest.mark.parametrize(("progress", "state"), [(0.5, "queued"), (0.4, "failed")])
def test_a_job_that_gets_further_each_time_is_never_given_up(tmp_path, scoring, later, progress, state):
    make_study(tmp_path, scoring=scoring)
    Job.objects.update(state="running", attempts=9, resumed_from=0.4, progress=progress)

    later(1)
    work.tick()

    assert Job.objects.get().state == state


def test_added_rows_meet_the_same_rules_and_dropped_ones_stay_dropped(tmp_path, scoring):
    study = make_study(tmp_path, scoring=scoring | {"best": 0.5})

    added = add_items(study, "grown.csv", keep_file(write_rows(tmp_path / "grown.csv", item_rows(6))), None)

    assert added["items"] == 2 and "chose 6 of 12 items" in added["notes"][0]
    keys = [*study.items.values_list("key", flat=True), *study.dropped.values_list("key", flat=True)]
    assert sorted(map(int, keys)) == list(range(1, 13))
    assert not Job.objects.exists()


def test_an_open_study_takes_more_models_and_more_items(tmp_path, owner, api, scoring, offered, run_jobs):
    study = make_study(tmp_path, owner, scoring=scoring | {"model": []})
    assert api.post(f"{API}scores/").status_code == 409

    job = api.post(f"{API}scores/", {"model": ["masked"]}).json()
    run_jobs()
    assert api.get(f"{API}jobs/{job['id']}/").json()["result"] == {"items": 8}
    api.post(f"{API}items/", {"rows": item_rows(1, first=9)})
    run_jobs()

    assert all("slor@masked" in item["scores"] for item in api.get(f"{API}items/").json()["results"])
    assert study.items.count() == 10


def test_the_designer_scores_an_open_study_and_shows_the_progress(
    tmp_path, owner, site, scoring, offered, run_jobs
):
    make_study(tmp_path, owner, scoring=scoring | {"model": []})
    address = "/studies/study/design/scoring/"
    version = re.search(r'name="version" value="(\w+)"', site.get(address).text)[1]

    page = site.post(address, {"model": "causal", "precision": "exact", "version": version}, follow=True)

    assert "<progress" in page.text and "being scored" in site.get("/studies/study/").text
    run_jobs()
    assert "Download the scores" in site.get("/studies/study/scores/").text
    assert "slor@causal" in site.get("/studies/study/items/1/").text


def test_the_commands_score_without_a_worker(tmp_path, scoring, models, capsys):
    def run(*arguments):
        assert main(["study", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert "evalsite study score study" in run("create", write_study(tmp_path, scoring=scoring))["notes"][-1]
    summary = run("score", "study", "--model", models["masked"], "--out", tmp_path / "scores.csv")

    assert [(each["model"], each["scored"]) for each in summary["models"]] == [("causal", 8), ("masked", 8)]
    assert "slor@masked" in (tmp_path / "scores.csv").read_text()
    assert run("status", "study")["scoring"] is None


def test_other_settings_never_leave_old_scores_behind(tmp_path, scoring, run_jobs):
    study = make_study(tmp_path, scoring=scoring)
    run_jobs()
    before = study.items.get(number=1).scores

    change(study, context="source")
    assert study.items.get(number=1).scores == {}
    run_jobs()

    assert study.items.get(number=1).scores["lp@causal"] != before["lp@causal"]
    with pytest.raises(InputError, match=r"scoring › context: items\.csv has no column named absent"):
        change(study, context="absent")


def test_an_edit_stops_the_job_that_is_under_way(tmp_path, scoring, monkeypatch, run_jobs):
    study, score = make_study(tmp_path, scoring=scoring), Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda *given: change(study, model=[]) or score(*given))

    run_jobs()

    assert Job.objects.get().message == "Scoring stopped, because its settings were changed."
    assert not study.items.exclude(scores={}).exists()


def test_what_chose_the_items_is_fixed_once_the_study_opens(tmp_path, scoring, offered):
    study = make_study(tmp_path, scoring=scoring | {"best": 4})

    for edit in ({"best": 6}, {"model": "masked"}, {"context": "source"}):
        with pytest.raises(InputError, match="Copy the study"):
            change(study, **edit)
    change(study, model=[scoring["model"], "masked"])
    assert "slor@causal" in study.items.first().scores


def test_a_model_that_does_not_load_joins_no_study_and_shows_no_path(
    tmp_path, owner, api, site, settings, run_jobs
):
    study = make_study(tmp_path, owner)
    (broken := tmp_path / "broken").mkdir()
    with pytest.raises(InputError, match="holds no model"):
        score_here(study, [str(broken)], print)
    assert Study.objects.get().definition.scoring.model == []

    settings.SCORING_MODELS = [str(broken)]
    api.post(f"{API}scores/", {"model": ["broken"]})
    run_jobs()

    for page in (site.get("/studies/study/"), site.get("/studies/study/scores/"), api.get(API)):
        assert "broken: this folder holds no model" in page.text and str(tmp_path) not in page.text


@pytest.mark.parametrize("name", ["{folder}", "../causal", "./causal", "causal", "~/causal", "a/b/c"])
def test_an_account_cannot_name_a_folder(tmp_path, owner, api, models, monkeypatch, name):
    make_study(tmp_path, owner)
    monkeypatch.chdir(Path(models["causal"]).parent)
    model = [name.format(folder=models["causal"])]
    copy = api.post(f"{API}copy/").json()["slug"]
    api.patch(f"/api/v1/studies/{copy}/", {"scoring": {"model": model}})
    edited = write_study(tmp_path, scoring={"model": model}).read_bytes()

    for answer in (
        api.post(f"{API}scores/", {"model": model}),
        api.patch(API, {"scoring": {"model": model}}),
        api.put(f"{API}study-file/", {"file": SimpleUploadedFile("study.yaml", edited)}, "multipart"),
        api.post(f"/api/v1/studies/{copy}/open/"),
    ):
        assert answer.status_code == 400 and "as the Hugging Face hub does" in answer.json()["detail"]
    assert not Job.objects.exists()


def test_a_copy_inherits_no_folder_and_a_list_of_models_closes_the_hub(
    tmp_path, owner, api, scoring, offered
):
    copy = copy_study(make_study(tmp_path, owner, scoring=scoring), owner)

    assert api.post(f"/api/v1/studies/{copy.slug}/open/").status_code == 400
    assert api.post(f"{API}scores/", {"model": ["gpt2"]}).json()["detail"].endswith("offers: causal, masked.")


def test_an_account_cannot_name_a_file_on_the_server_as_unigrams(
    tmp_path, api, upload, offered, run_jobs, scored_texts
):
    (private := tmp_path / "private.txt").write_text(CORPUS)
    upload_draft(api, upload, tmp_path, scoring={"model": "causal", "unigrams": str(private)})

    opening = api.post(f"{API}open/").json()["id"]
    run_jobs()

    assert "has not been uploaded" in Job.objects.get(pk=opening).message and scored_texts == []


def test_without_the_extra_studies_work_and_scoring_says_what_to_install(
    tmp_path, owner, api, site, monkeypatch
):
    monkeypatch.setattr(extras, "has_lm", lambda: False)
    with pytest.raises(InputError, match="lm extra"):
        make_study(tmp_path, scoring={"model": "gpt2"})
    study = make_study(tmp_path, owner)
    ScriptedRater().do_task()
    copy = copy_study(study, owner)
    change(copy, model="gpt2")

    for answer in (
        api.post(f"{API}scores/", {"model": ["gpt2"]}),
        api.post(f"/api/v1/studies/{copy.slug}/open/"),
        site.get(f"/studies/{copy.slug}/design/"),
        site.post(f"/studies/{copy.slug}/open/"),
    ):
        assert "lm extra" in answer.text
    assert api.get(API).json()["definition"]["scoring"]["model"] == []
