"""Backup, restore and erasure on real database files, with a real server and PostgreSQL."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from analysis.errors import InputError
from analysis.tables import read_table
from annotations.domain.backups.archive import verified
from tests.support.raters import ScriptedRater
from tests.support.server import Installation, wait_for
from tests.support.services import postgres
from tests.support.studies import EVERY_TYPE, QUALITY, careful, write_study

COMMENT = {"name": "comment", "type": "text", "prompt": "Anything else?"}
# Made at migration 0003, with the export that it gave then. Never make it again.
FIRST_FORMAT = Path(__file__).with_name("backup-format-1.zip")
EXPORT = "study export study --all --out"
TRACES = (b"Zelda Quist", b"zelda-wrote-this", b"zelda-reported-this")


def answers(words):
    return lambda text: careful(text) | {"comment": f"{words} ñ\t🙂 " * 40, "errors": "1-2 grammar"}


def installation(folder, **environment):
    folder.mkdir(exist_ok=True)
    return Installation(folder, **({"DATABASE_URL": "", "REDIS_URL": ""} | environment))


def run_all(evalsite, *lines):
    """Several commands in one process, since starting takes longer than they do."""
    script = (
        "import shlex, sys, evalsite.cli; [evalsite.cli.main(shlex.split(line)) for line in sys.argv[1:]]"
    )
    command = [sys.executable, "-c", script, *lines]
    options = {"env": evalsite.environment, "cwd": evalsite.folder, "capture_output": True, "text": True}
    result = subprocess.run(command, **options)
    assert result.returncode == 0, result.stderr
    return result


def traces_in(folder):
    found = set()
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # The server's messages and drafts come and go.
                content = Path(parent, name).read_bytes()
                found |= {(name, trace) for trace in TRACES if trace in content}
    return found


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Backed up under load (busy.zip) and at rest (backup.zip). Zelda was then erased while it served."""
    evalsite = installation(tmp_path_factory.mktemp("source"))
    questions = [QUALITY, COMMENT, next(each for each in EVERY_TYPE if each["name"] == "errors")]
    write_study(evalsite.folder, questions=questions, task={"ratings": 2000})
    printed = run_all(evalsite, "user create ana --json", "study create study.yaml").stdout
    evalsite.token = json.JSONDecoder().raw_decode(printed)[0]["token"]
    with evalsite.serving("serve", "--processes", "1"), evalsite.api(evalsite.token) as api:
        [invited] = api.post("studies/study/rater-links/", json={"names": ["Zelda Quist"]}).json()
        zelda = ScriptedRater(invited["link"])
        zelda.do_all(answers("zelda-wrote-this"))
        zelda.client.post(f"{zelda.address}?problem", data={"text": "zelda-reported-this"})
        with ThreadPoolExecutor() as pool:
            backup = pool.submit(evalsite.json, "backup", "busy.zip")
            while not backup.done():
                ScriptedRater(f"{evalsite.url}/s/study/").do_all(answers("others"))
                time.sleep(0.05)
            backup.result()
        at_rest = ["backup backup.zip", f"{EXPORT} ratings.csv", "restore busy.zip --replace"]
        evalsite.refusal = run_all(evalsite, *at_rest).stderr
        job = api.post("studies/study/exports/", json={}).json()
        wait_for(lambda: api.get(f"studies/study/jobs/{job['id']}/").json()["state"] == "done")
        evalsite.traces_before = traces_in(evalsite.folder / "home")
        api.post("studies/study/raters/r0001/erase/", json={})
        wait_for(lambda: api.get("studies/study/raters/r0001/").json()["erasure"] == "done")
        evalsite.traces_after = traces_in(evalsite.folder / "home")
    return evalsite


def test_erasure_leaves_no_byte_in_the_data_folder_of_a_running_server(source):
    assert {trace for _, trace in source.traces_before} == set(TRACES)
    assert any(name.startswith("export-") for name, _ in source.traces_before)
    assert source.traces_after == set()


def test_a_backup_under_load_is_one_moments_state_and_private(source):
    with verified(source.folder / "busy.zip") as (archive, manifest):
        tables = {table.model: table for table in manifest.tables}
        row = json.loads(archive.read("tables/annotations.study.jsonl"))
        whole = b"".join(map(archive.read, archive.namelist()))

    study = dict(zip(tables["annotations.study"].columns, row, strict=True))
    assert study["rating_count"] == tables["annotations.rating"].rows > 8
    assert study["rater_count"] == tables["annotations.rater"].rows
    assert (source.folder / "busy.zip").stat().st_mode & 0o777 == 0o600
    assert (
        source.folder / "home/secret-key"
    ).read_bytes() not in whole and source.token.encode() not in whole


def test_any_damage_that_matters_is_noticed(source, tmp_path):
    good, path, pick = (source.folder / "backup.zip").read_bytes(), tmp_path / "bad.zip", random.Random(1)
    with verified(source.folder / "backup.zip") as (_, original):
        refused = 0
    for at in pick.sample(range(len(good)), 150):
        for bad in (good[:at], good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1 :]):
            path.write_bytes(bad)
            try:
                with verified(path) as (_, manifest):
                    assert manifest == original and len(bad) == len(good)  # Such as a member's date.
            except InputError as error:
                refused += "damaged" in str(error)
    assert refused > 230


def test_a_restore_overwrites_nothing_unasked_or_halfway_and_keeps_the_erased_erased(source, tmp_path):
    assert "Stop it before you restore" in source.refusal
    shutil.copytree(source.folder / "home", tmp_path / "home")
    target, backup = installation(tmp_path), source.folder / "backup.zip"
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(tmp_path / "orphans.zip", "w") as orphans:
        manifest = json.loads(whole.read("manifest.json"))
        manifest["tables"] = [each for each in manifest["tables"] if each["model"] != "annotations.item"]
        for name in whole.namelist():
            orphans.writestr(name, json.dumps(manifest) if name == "manifest.json" else whole.read(name))

    shutil.copy(backup, tmp_path)
    attempts = ["restore backup.zip", "restore orphans.zip --replace"]
    restore = "restore backup.zip --replace"

    result = run_all(target, "backup before.zip", *attempts, "backup after.zip", restore)

    assert "pass --replace" in result.stderr and "Nothing was changed" in result.stderr
    with verified(tmp_path / "before.zip") as (_, before), verified(tmp_path / "after.zip") as (_, after):
        assert before.tables == after.tables
    assert "erased again: 1." in result.stdout and traces_in(tmp_path / "home") == set()


def test_a_move_to_postgresql_gives_the_same_export_and_goes_on_working(source, tmp_path):
    shutil.copy(source.folder / "backup.zip", tmp_path)
    with postgres() as server:
        result = run_all(
            installation(tmp_path, DATABASE_URL=server.url),
            "restore backup.zip",
            f"{EXPORT} ratings.csv",
            "study invite study Newcomer",  # Needs the next id.
            "rater erase study 'Zelda Quist' --yes",
            "backup from-postgresql.zip",
        )
        dump = subprocess.run([server.programs / "pg_dump", server.url], capture_output=True).stdout

    assert "evalsite:" not in result.stderr and "r0001 is erased." in result.stdout
    assert (tmp_path / "ratings.csv").read_bytes() == (source.folder / "ratings.csv").read_bytes()
    assert b"Newcomer" in dump and not any(trace in dump for trace in TRACES)
    with verified(tmp_path / "from-postgresql.zip") as (archive, manifest):
        assert archive.read(f"uploads/{manifest.uploads[0]}") == (source.folder / "items.csv").read_bytes()


def test_a_backup_from_before_later_migrations_still_gives_its_export(source, tmp_path):
    shutil.copytree(source.folder / "home", tmp_path / "home")
    shutil.copy(FIRST_FORMAT, tmp_path / "old.zip")

    run_all(installation(tmp_path), "restore old.zip --replace", f"{EXPORT} ratings.csv")

    then, now = read_table(FIRST_FORMAT.with_suffix(".csv")), read_table(tmp_path / "ratings.csv")
    assert len(then) == 10 and now[then.columns].equals(then)
