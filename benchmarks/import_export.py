"""Time an import and what it costs raters, and measure the memory of an export.

    python -m benchmarks.import_export [import] [export] [--items 100000 1000000] [--ratings 30000 300000]
        [--formats csv jsonl xlsx] [--postgres]

All goes through the real command, server and worker. Needs Linux, for the memory of a running process.
"""

import argparse
import os
import re
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from statistics import median

import httpx

from tests.support.server import Installation, wait_for, workers_of
from tests.support.services import postgres
from tests.support.studies import item_rows, write_rows, write_study

TASK = {"items": 10, "ratings": 3}
FILL = """
from django.db import connection, transaction
from django.utils import timezone
from annotations.domain.locking import locked
from annotations.models import Assignment, Rater, Rating, Study
study, now = Study.objects.get(slug="{slug}"), timezone.now()
ids = dict(study.items.values_list("number", "pk"))
with locked(study):
    for number in range(1, 4):
        rater = Rater.objects.create(study=study, number=number, key=number)
        times = dict(started_at=now, expires_at=now, submitted_at=now)
        done = Assignment.objects.bulk_create(
            Assignment(study=study, task=task, rater=rater, wording=1, layout=[], status="valid", **times)
            for task in study.tasks
        )
        rows = [
            (each.pk, ids[item], place + 1, place, '{{"quality": 3}}')
            for each in done for place, [item] in enumerate(each.task.panels)
        ]
        connection.cursor().executemany(
            "INSERT INTO annotations_rating (assignment_id, item_id, position, panel, answers) "
            "VALUES (%s, %s, %s, %s, %s)", rows
        )
        study.rating_count += len(rows)
"""
"""Leaves `submitted_count` at 0, so that the worker does no analysis beside the export."""


@contextmanager
def installation(server):
    with tempfile.TemporaryDirectory() as folder:
        evalsite = Installation(folder, **({"DATABASE_URL": server.new_database()} if server else {}))
        evalsite.token = evalsite.json("user", "create", "owner")["token"]
        yield evalsite


def measured(evalsite, *arguments):
    """Run a command. Returns its seconds, its processor seconds and its peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [evalsite.program, *map(str, arguments)], env=evalsite.environment, stdout=subprocess.DEVNULL
    )
    peak = 0
    # The kernel's own maximum would include this process, from which the command was forked.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, peak_megabytes(process.pid))
        time.sleep(0.01)
    _, process.returncode, usage = ended
    assert process.returncode == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def peak_megabytes(pid):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0


def study_file(evalsite, slug, items):
    (evalsite.folder / slug).mkdir()
    return write_study(evalsite.folder / slug, rows=item_rows(items // 2), slug=slug, task=TASK)


@contextmanager
def rater_waits(evalsite):
    """One rater does a task of the study `live` every 50 ms. Yields the seconds of each request."""
    waits, stop = [], threading.Event()

    def rate(client):
        def request(method, form=None):
            started = time.perf_counter()
            reply = client.request(method, "/s/live/", data=form)
            waits.append(time.perf_counter() - started)
            assert reply.status_code < 400
            return reply.text

        request("GET")
        while not stop.wait(0.05):
            request("POST", {})
            token = re.search(r'name="assignment" value="([^"]+)"', request("GET"))[1]
            request("POST", {"assignment": token} | {f"{place}-quality": 3 for place in range(1, 11)})

    client = httpx.Client(base_url=evalsite.url, trust_env=False, timeout=120)
    with client, ThreadPoolExecutor(1) as pool:
        rating = pool.submit(rate, client)
        try:
            yield waits
        finally:
            stop.set()
        rating.result()


def measure_import(server, items):
    with installation(server) as evalsite:
        path = study_file(evalsite, "alone", items)
        seconds, processor, peak = measured(evalsite, "study", "create", path)
        print(f"create {items:,} items: {seconds:.2f} s, {processor:.2f} s of processor, {peak:.0f} MB")
        path.write_text(path.read_text().replace('"alone"', '"beside"'))
        more = write_rows(evalsite.folder / "more.csv", item_rows(items // 2, first=items))
        evalsite.json("study", "create", study_file(evalsite, "live", 50_000))
        steps = {
            "warming up": lambda: time.sleep(3),
            "no import": lambda: time.sleep(3),
            "another study is created": lambda: measured(evalsite, "study", "create", path),
            "their study is added to": lambda: measured(evalsite, "study", "add", "live", more),
        }
        with evalsite.serving("serve", "--no-worker", "--processes", "1"):
            for name, step in steps.items():
                with rater_waits(evalsite) as waits:
                    step()
                print(
                    f"  {name}: {len(waits):,} rater requests, median {median(waits) * 1000:.0f} ms, "
                    f"longest {max(waits) * 1000:.0f} ms"
                )


def export_by_site(evalsite, api, file_format):
    """Returns the download's megabytes, and the peaks of the web process and of the largest worker."""
    processes = {evalsite.process.pid: 0}

    def look():
        for pid in (evalsite.process.pid, *workers_of(evalsite.process)):
            with suppress(OSError):
                processes[pid] = max(processes.get(pid, 0), peak_megabytes(pid))

    def finished():
        look()
        state = api.get(f"studies/rated/jobs/{job['id']}/").json()["state"]
        assert state != "failed"
        return state == "done"

    job = api.post("studies/rated/exports/", json={"format": file_format}).json()
    wait_for(finished, 1200)
    with api.stream("GET", f"studies/rated/jobs/{job['id']}/file/") as download:
        assert download.status_code == 200
        size = sum(map(len, download.iter_bytes()))
    look()
    return size / 1e6, processes.pop(evalsite.process.pid), max(processes.values())


def measure_export(server, ratings, formats):
    with installation(server) as evalsite:
        evalsite.json("study", "create", study_file(evalsite, "rated", ratings // 3))
        filled = evalsite.run("shell", "-c", FILL.format(slug="rated"))
        assert filled.returncode == 0, filled.stderr
        with evalsite.serving("serve", "--processes", "1"), evalsite.api(evalsite.token) as api:
            for name in formats:
                out = evalsite.folder / f"out.{name}"
                _, processor, peak = measured(evalsite, "study", "export", "rated", "--out", out)
                size, web, worker = export_by_site(evalsite, api, name)
                print(
                    f"export {ratings:,} ratings as {name} ({size:.0f} MB): the command {peak:.0f} MB and "
                    f"{processor:.1f} s of processor; the site {web:.0f} MB, its worker {worker:.0f} MB"
                )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["import", "export"])
    parser.add_argument("--items", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--ratings", type=int, nargs="+", default=[30_000, 300_000])
    parser.add_argument("--formats", nargs="+", default=["csv"], choices=["csv", "jsonl", "xlsx"])
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL, not SQLite")
    args = parser.parse_args()

    with postgres() if args.postgres else nullcontext() as server:
        for items in args.items if "import" in args.parts else ():
            measure_import(server, items)
        for ratings in args.ratings if "export" in args.parts else ():
            measure_export(server, ratings, args.formats)


if __name__ == "__main__":
    main()
