"""The commands, run as a user runs them."""

import subprocess
import sys

import pytest

from tests.needs import ROOT
from tests.support.server import Installation
from tests.support.studies import item_rows, write_rows, write_study


@pytest.fixture(scope="module")
def evalsite(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("commands"))
    installation.created = installation.json("study", "create", write_study(installation.folder, sources=5))
    return installation


def test_a_study_is_created_steered_and_exported(evalsite):
    assert [evalsite.created[key] for key in ("slug", "items", "tasks")] == ["study", 10, 3]
    status = evalsite.json("study", "status", "study")
    assert (status["state"], status["ratings"]) == ("open", 0)
    assert evalsite.json("study", "pause", "study")["state"] == "paused"
    more = write_rows(evalsite.folder / "more.csv", item_rows(2, first=9))
    assert evalsite.json("study", "add", "study", more)["tasks"] == 1
    edited = write_study(evalsite.folder, sources=5, task={"ratings": 2})
    assert evalsite.json("study", "edit", "study", edited) == {"wording": 3, "notes": []}
    write_rows(evalsite.folder / "items.csv", item_rows(6))
    assert "items.csv has changed" in evalsite.run("study", "edit", "study", edited).stdout
    assert evalsite.json("study", "resume", "study")["assignments_wanted"] == 8
    assert evalsite.json("study", "export", "study", "--out", "empty.csv")["rows"] == 0
    assert evalsite.json("analyze", "--study", "study")["questions"]["quality"]["ratings"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["study", "create", "absent.yaml"], "absent.yaml: No such file"),
        (["study", "create", "study.yaml"], "a study named study already exists"),
        (["study", "create", "study.yaml", "--owner", "nobody"], "no account named nobody"),
        (["study", "status", "studdy"], "no study named studdy. There are: study"),
        (["study", "export", "study", "--out", "out.pdf"], "out.pdf: cannot write this kind of file"),
        (["user", "create", "two words"], "valid username"),
        (["serve", "--port", "99999"], "Cannot listen on 127.0.0.1, port 99999"),
    ],
)
def test_bad_input_gets_one_message(evalsite, arguments, message):
    result = evalsite.run(*arguments)

    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr and len(result.stderr.splitlines()) == 1


def test_manage_py_is_the_same_command_and_the_migrations_are_current(evalsite):
    command = [sys.executable, ROOT / "manage.py"]
    listed = subprocess.run(
        [*command, "study", "list"], env=evalsite.environment, capture_output=True, text=True
    )

    assert listed.stdout == evalsite.run("study", "list").stdout != ""
    assert evalsite.run("makemigrations", "--check", "--dry-run").returncode == 0


def test_commands_that_start_together_share_one_new_database(tmp_path):
    evalsite = Installation(tmp_path)

    started = [
        subprocess.Popen(
            [evalsite.program, "user", "create", name], env=evalsite.environment, stdout=subprocess.DEVNULL
        )
        for name in "abc"
    ]

    assert [process.wait() for process in started] == [0, 0, 0]
    assert (tmp_path / "home").stat().st_mode & 0o077 == 0
