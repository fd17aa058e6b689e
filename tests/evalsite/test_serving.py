"""`serve` with its real worker, over HTTP."""

import csv
import os
import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Barrier

import pytest

from tests.support.raters import ScriptedRater
from tests.support.server import Installation, current_results, wait_for, workers_of
from tests.support.studies import NONSENSE, careful, careless, rankme_by_item, write_rows, write_study

CRITERIA = ("informativeness", "naturalness", "quality")


@pytest.fixture(scope="module")
def evalsite(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("serving"))
    installation.token = installation.json("user", "create", "ana")["token"]
    with installation.serving():
        yield installation


def exported(evalsite, slug, *options):
    evalsite.json("study", "export", slug, "--out", f"{slug}.csv", *options)
    with (evalsite.folder / f"{slug}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_sixteen_raters_at_once_fill_every_task_exactly(evalsite):
    task = {"items": 8, "ratings": 3, "lease_minutes": 0.05}
    evalsite.json(
        "study",
        "create",
        write_study(evalsite.folder, slug="crowd", sources=240, nonsense=30, controls=[NONSENSE], task=task),
    )
    together = Barrier(16)

    def rate(number):
        """Three fail every control, and three leave their second task. Any failed request raises."""
        rater, random = ScriptedRater(f"{evalsite.url}/s/crowd/"), Random(number)
        together.wait()
        if number < 3:
            return rater.do_all(careless)
        if number < 6:
            rater.do_task()
            return rater.start()
        while rater.start().form == "task" or "come back later" in rater.page:
            if rater.page.form != "task":
                time.sleep(0.3)
                continue
            sent = rater.page.filled(careful)
            for _ in range(2 if random.random() < 0.2 else 1):
                rater.post(sent)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(rate, range(16)))

    status = evalsite.json("study", "status", "crowd")
    assert (status["state"], status["ratings"]) == ("complete", 480 * 3)
    raters_of = defaultdict(list)
    for row in exported(evalsite, "crowd"):
        raters_of[row["task"], row["item"]].append(row["rater"])
    assert len(raters_of) == 480 and all(len(set(each)) == len(each) == 3 for each in raters_of.values())
    with evalsite.api(evalsite.token) as api:
        assignments = api.get("studies/crowd/assignments/?limit=1000").json()["results"]
    statuses = Counter(each["status"] for each in assignments)
    assert (statuses["valid"], statuses["invalid"], statuses["held"]) == (180, 9, 0) and statuses[
        "expired"
    ] >= 3
    assert "ERROR" not in evalsite.log


def test_one_rater_clicking_twice_at_once_gets_one_task_and_is_counted_once(evalsite):
    evalsite.json("study", "create", write_study(evalsite.folder, slug="clicks", sources=20))
    rater = ScriptedRater(f"{evalsite.url}/s/clicks/")
    rater.get()

    with ThreadPoolExecutor(6) as pool:
        pages = list(pool.map(lambda _: rater.client.post(rater.address).text, range(6)))
        sent = rater.get().filled(careful)
        answers = list(pool.map(lambda _: rater.client.post(rater.address, data=sent).status_code, range(6)))

    assert len(set(pages)) == 1 and answers == [200] * 6
    assert len(exported(evalsite, "clicks", "--all")) == 4


def test_real_ratings_replayed_through_the_pages_give_the_same_analysis_as_their_file(evalsite):
    by_item = rankme_by_item()
    items = [
        {"text": rows[0]["ref"], "system": team, "source": source} for (source, team), rows in by_item.items()
    ]
    questions = [{"name": name, "prompt": name, "options": [1, 2, 3, 4, 5, 6]} for name in CRITERIA]
    # Tasks of one item, taken in order, let each scripted rater rate just what one real person rated.
    path = write_study(
        evalsite.folder, slug="rankme", rows=items, questions=questions, task={"items": 1, "ratings": 3}
    )
    assert evalsite.json("study", "create", path)["items"] == 300
    with evalsite.api(evalsite.token) as api:
        tasks = api.get("studies/rankme/tasks/?limit=1000").json()["results"]
    raters = defaultdict(lambda: ScriptedRater(f"{evalsite.url}/s/rankme/"))
    replayed = []
    for task in tasks:
        [[number]] = task["panels"]
        for row in list(by_item.values())[number - 1][:3]:
            rater = raters[row["_worker_id"]]
            page = rater.post() if rater.page else rater.start()
            assert page.texts == [row["ref"].strip()]
            rater.post(page.values | {f"1-{name}": row[name] for name in CRITERIA})
            replayed.append(row)

    assert evalsite.json("study", "status", "rankme")["state"] == "complete"
    assert sorted(
        (row["source"], row["system"], *map(row.get, CRITERIA)) for row in exported(evalsite, "rankme")
    ) == sorted((row["mr_id"], row["team"], *map(row.get, CRITERIA)) for row in replayed)
    from_study = evalsite.json("analyze", "--study", "rankme")["questions"]
    assert evalsite.json("analyze", "rankme.csv")["questions"] == from_study
    with evalsite.api(evalsite.token) as api:
        assert current_results(api, "rankme")["questions"] == from_study
    from_file = evalsite.json("analyze", write_rows(evalsite.folder / "real.csv", replayed))["questions"]
    for name in CRITERIA:
        assert from_study[name]["ratings"] == 900
        for part in ("raters", "items", "alpha", "systems", "comparisons"):
            assert leaves(from_study[name][part]) == pytest.approx(leaves(from_file[name][part]), abs=1e-6), (
                name,
                part,
            )


def leaves(value):
    if isinstance(value, dict | list):
        return [
            leaf for inner in (value.values() if isinstance(value, dict) else value) for leaf in leaves(inner)
        ]
    return [value]


def test_a_killed_worker_is_replaced_and_leases_run_out_unasked(tmp_path):
    evalsite = Installation(tmp_path)
    token = evalsite.json("user", "create", "ana")["token"]
    evalsite.json("study", "create", write_study(tmp_path, task={"lease_minutes": 0.01}))
    with evalsite.serving(), evalsite.api(token) as api:
        wait_for(lambda: len(workers_of(evalsite.process)) > 1)
        for pid in workers_of(evalsite.process):
            os.kill(pid, signal.SIGKILL)
        rater = ScriptedRater(f"{evalsite.url}/s/study/")
        rater.do_task()
        rater.start()

        assert current_results(api, "study")["questions"]["quality"]["ratings"] == 4
        wait_for(lambda: api.get("studies/study/assignments/").json()["results"][1]["status"] == "expired")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_server(tmp_path, stop):
    with Installation(tmp_path).serving() as evalsite:
        wait_for(lambda: len(workers_of(evalsite.process)) > 2)

        evalsite.process.send_signal(stop)

        assert evalsite.process.wait(30) == (-stop if stop == signal.SIGKILL else 0)
        wait_for(lambda: not workers_of(evalsite.process), 10)
        assert "Traceback" not in evalsite.log
