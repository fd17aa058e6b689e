"""Processor time and memory of the commands on a study that is 90% done by simulated raters.

    python -m benchmarks.commands [ITEMS ...] [--only WORD ...]

The study has 7 systems, 4 questions, 3 kinds of control, 7 items in a task, 5 ratings of each, and a panel.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from random import Random

from tests.support.studies import NONSENSE, QUALITY, write_rows, write_study

SYSTEMS, RATINGS, TASKS_PER_SITTING = 7, 5, 5
QUESTIONS = [
    {"name": "clear", "prompt": "Clear?", "options": {1: "No", 2: "Partly", 3: "Yes"}},
    QUALITY | {"keep_if": "clear > 1"},
    {"name": "score", "type": "slider", "prompt": "Score it"},
    {"name": "why", "type": "text", "prompt": "Why?", "show_if": "quality < 2"},
]
CONTROLS = [NONSENSE, {"name": "again", "kind": "repeat"}, {"name": "worse", "kind": "degraded"}]
COMMANDS = [
    "study --help",
    "user link ana",
    "study list",
    "study status study",
    "study export study --out out.csv",
    "study export study --all --out out.jsonl",
    "study bundle study --out bundle.zip",
    "study edit study more-ratings.yaml",
    "study add study more.csv",
    "study pause study",
    "crowd status study",
    "crowd sync study",
    "crowd submissions study",
    "crowd ledger study",
    "crowd sheet study --out sheet.csv",
    "rater export study r0003 --out rater.json",
    "rater erase study r0003 --paid --yes",
    "backup backup.zip",
    "restore backup.zip --replace",
]


def rows(items, first=0):
    random = Random(first)
    words = [f"wörd{number}" for number in range(5000)]
    return [
        {
            "text": " ".join(random.choices(words, k=random.randint(5, 40))),
            "system": f"system {number % SYSTEMS}",
            "source": f"doc-{number // SYSTEMS}",
            "original": " ".join(random.choices(words, k=15)),
            "domain": random.choice(["news", "chat", "law"]),
        }
        for number in range(first, first + items)
    ]


def write_files(folder, items):
    settings = {"questions": QUESTIONS, "controls": CONTROLS, "pay": {"reward": "0.25"}, "nonsense": 30}
    path = write_study(folder, rows=rows(items), task={"items": SYSTEMS, "ratings": RATINGS}, **settings)
    more = json.loads(path.read_text()) | {"task": {"items": SYSTEMS, "ratings": RATINGS + 1}}
    (folder / "more-ratings.yaml").write_text(json.dumps(more))
    write_rows(folder / "more.csv", rows(10 * SYSTEMS, items))


def fill():
    """Rows are written directly: handing the tasks in would take minutes."""
    from django.db import transaction
    from django.utils import timezone

    from annotations.domain.rows import ASSIGNMENTS
    from annotations.domain.rows import RATINGS as RATING_ROWS
    from annotations.models import Assignment, Campaign, Rating, Study

    study, random, now = Study.objects.get(), Random(0), timezone.now()
    tasks = list(study.tasks.order_by("number"))[: study.task_count * 9 // 10]
    items = {item.number: item for item in study.items.only("number", "system", "control", "study")}
    times = {"started_at": now - timedelta(minutes=2), "expires_at": now, "submitted_at": now}

    def rating(assignment, place, item):
        quality = 1 if item.control == "nonsense" else random.randint(1, 4) + (item.system < "system 3")
        answers = {"clear": random.choice([1, 2, 3, 3, 3]), "quality": quality}
        answers |= {"score": quality * 15 + random.randint(0, 25)} | ({"why": "Odd"} if quality < 2 else {})
        where = {"item_id": item.pk, "position": place + 1, "panel": place}
        return Rating(
            assignment_id=assignment.pk, answers=answers, passed=bool(item.control) or None, **where
        )

    with transaction.atomic():
        terms = {"reward": 25, "place_cost": 25, "cap": 10**8, "sitting_tasks": TASKS_PER_SITTING}
        campaign = Campaign.objects.create(study=study, currency="USD", **terms)
        for first in (first for first in range(0, len(tasks), TASKS_PER_SITTING) for _ in range(RATINGS)):
            theirs, study.rater_count = tasks[first : first + TASKS_PER_SITTING], study.rater_count + 1
            name, cost = f"panellist-{study.rater_count}", 25 * len(theirs)
            who = {"number": study.rater_count, "key": name, "market_id": name}
            rater = study.raters.create(started_at=now, passed=len(theirs), **who)
            ended = {"status": "paid", "ending": "complete", "ended_at": now, "cost": cost, "earned": cost}
            sitting = campaign.submissions.create(rater=rater, remote_id=name, **ended)
            campaign.entries.create(key=name, action="pay", submission=sitting, state="done", paid=cost)
            for task in theirs:
                about = {"study": study, "task": task, "rater": rater, "submission": sitting, "wording": 1}
                done = Assignment(layout=list(enumerate(task.panels)), status="valid", **about, **times)
                ASSIGNMENTS.insert([done])
                RATING_ROWS.insert([rating(done, at, items[n]) for at, [n] in enumerate(task.panels)])
        study.tasks.filter(number__lte=len(tasks)).update(free=0)
        study.valid_count = study.submitted_count = study.changes = len(tasks) * RATINGS
        study.market, study.rating_count = "panel", study.valid_count * SYSTEMS
        study.save()


def analyse():
    from annotations.domain.results import refresh_results
    from annotations.models import Study

    refresh_results(Study.objects.get())


def measure(folder, *command):
    environment = os.environ | {"EVALSITE_HOME": str(folder / "home"), "PYTHONPATH": str(Path.cwd())}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return f"{usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss / 1000:6.0f} MB"


def run(folder, items, only):
    evalsite, here = (sys.executable, Path("manage.py").absolute()), (sys.executable, __file__, "--step")
    print(f"\n{items:,} items")
    measure(
        folder, *here, "write", str(items)
    )  # Apart, as a command would inherit this process's peak memory.
    print(measure(folder, *evalsite, "user", "create", "ana"), " user create, in an empty home")
    print(measure(folder, *evalsite, "study", "create", "study.yaml"), " study create")
    measure(folder, *here, "fill")
    steps = {"the worker's analysis": (*here, "analyse")} | {
        each: (*evalsite, *each.split()) for each in COMMANDS
    }
    for name, command in steps.items():
        if not only or any(word in name for word in only):
            print(measure(folder, *command), "", name, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", nargs="*", type=int, default=[140, 21_000])
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the commands that have one of these")
    parser.add_argument("--step", choices=["write", "fill", "analyse"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step == "write":
        write_files(Path(), *options.items)
    elif options.step:
        from evalsite.bootstrap import start_django

        start_django()
        {"fill": fill, "analyse": analyse}[options.step]()
    for size in () if options.step else options.items:
        with tempfile.TemporaryDirectory(prefix="commands-") as temporary:
            run(Path(temporary), size, options.only)
