"""The tutorial and the API's page, typed into a shell beside a real server, with simulated raters."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.needs import program
from tests.support.manual import blocks, text_of, write_example_study
from tests.support.raters import ScriptedRater
from tests.support.server import Installation

ADDRESS = "http://127.0.0.1:8000"


def typed(evalsite, script, **variables):
    path = f"{Path(evalsite.program).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [program("bash"), "-ec", script],
        cwd=evalsite.folder,
        env=evalsite.environment | {"PATH": path, **variables},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def test_the_tutorial_ends_in_a_report_that_survives_a_backup(tmp_path):
    evalsite, page = Installation(tmp_path), "tutorial.md"
    files = [*blocks(page, "csv"), *blocks(page, "yaml")]
    for name, content in zip(re.findall(r"Save this as `(.*?)`", text_of(page)), files, strict=True):
        (tmp_path / name).write_text(content, encoding="utf-8")
    create, serve, read, plan = blocks(page, "sh")

    def answer(text):
        return {"fluency": 1 if text in files[1] else 3 if "It is" in text else 4 + len(text) % 2}

    assert "2 tasks" in typed(evalsite, create)
    with evalsite.serving(*serve.split()[1:]):
        link = re.search(rf"<{ADDRESS}(.*?)>", text_of(page))[1]
        assert [ScriptedRater(evalsite.url + link).do_all(answer) for _ in range(3)] == [2, 2, 0]
        results = typed(evalsite, read)

    assert "complete" in results and "neural ≻ template" in results
    assert "these raters" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert "you need" in typed(evalsite, plan)
    backup, restore = blocks("backups.md", "sh")[0].splitlines()
    typed(evalsite, backup)
    typed(evalsite, f"{restore}\nevalsite study export restaurants --out again.csv", EVALSITE_HOME="other")
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "ratings.csv").read_bytes()


def test_the_requests_on_the_apis_page_open_a_study(tmp_path):
    program("curl")
    evalsite = Installation(tmp_path)
    write_example_study(tmp_path)
    token = evalsite.json("user", "create", "ana")["token"]

    with evalsite.serving(), evalsite.api(token) as api:
        script = "".join(blocks("api.md", "sh")).replace(ADDRESS, evalsite.url)
        typed(evalsite, script.replace("curl ", "curl --fail-with-body --noproxy 127.0.0.1 "), TOKEN=token)
        study = api.get("studies/spanglish/").json()

    assert (study["state"], study["definition"]["task"]["ratings"]) == ("open", 5), json.dumps(study)
