"""The commands, run as a user runs them."""

import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest
from django.db import connections

from analysis.errors import InputError
from evalsite import bootstrap, environment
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


def test_a_backup_replaces_no_other_zip_file(evalsite):
    with zipfile.ZipFile(evalsite.folder / "bundle.zip", "w") as bundle:
        bundle.writestr("ratings.csv", "rater")

    assert "is not an earlier backup" in evalsite.run("backup", "bundle.zip").stderr


def test_a_database_that_cannot_be_used_gets_one_message(evalsite, tmp_path):
    other, database = Installation(tmp_path), tmp_path / "home" / "evalsite.sqlite3"
    shutil.copytree(evalsite.folder / "home", database.parent)
    assert other.json("user", "list") == {"users": [{"name": "local", "email": ""}]}
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "INSERT INTO django_migrations VALUES (999, 'annotations', '9999_next', '2030-01-01')"
        )
    assert other.run("study", "list").stderr.endswith("a newer Evalsite. Upgrade first.\n")

    database.write_text("Not a database. " * 20)
    assert other.run("study", "list").stderr.endswith("file is not a database\n")


def test_an_outage_stops_a_command_with_one_message(monkeypatch):
    monkeypatch.setattr(bootstrap, "start_django", lambda: None)

    @bootstrap.with_database
    def run(args):
        with connections["default"].wrap_database_errors, closing(sqlite3.connect(":memory:")) as database:
            database.executescript("PRAGMA max_page_count = 1; CREATE TABLE more (a)")

    with pytest.raises(InputError, match="disk is full"):
        run(None)


@pytest.mark.parametrize("command", ["study status study", "user link local", "crowd --help"])
def test_everyday_commands_load_no_heavy_library(evalsite, command):
    evalsite = Installation(evalsite.folder, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.split()[-1] for line in evalsite.run(*command.split()).stderr.splitlines()}

    assert "evalsite.bootstrap" in loaded
    assert not loaded & {"pandas", "numpy", "scipy", "celery", "annotations.views"}


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("DATABASE_URL", "evalsite:hunter2@localhost", lambda: environment.database(ROOT)),
        ("DATABASE_URL", "postgres://evalsite:hunter2@localhost:port/db", lambda: environment.database(ROOT)),
        ("REDIS_URL", "localhost", environment.redis_url),
        ("EMAIL_PORT", "smtp", environment.email_port),
        ("EVALSITE_URL", "https://example.org:port", environment.public_address),
        ("EVALSITE_URL", "https://example.org/ratings", environment.public_address),
        ("EVALSITE_HOME", str(ROOT / "README.md"), environment.data_home),
    ],
)
def test_a_bad_setting_is_named_without_its_password(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)

    with pytest.raises(InputError, match=name) as refusal:
        read()

    assert "hunter2" not in str(refusal.value)


def test_the_public_address_is_written_as_browsers_send_it(monkeypatch):
    monkeypatch.setenv("EVALSITE_URL", "https://Ratings.Example.org:443/")

    assert environment.public_address().geturl() == "https://ratings.example.org"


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
