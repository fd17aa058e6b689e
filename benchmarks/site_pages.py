"""Time every page and API route on a study of 1,000 items and on one of 100,000.

    python -m benchmarks.site_pages

Both studies are 90% done, by simulated raters whose number grows with the study, and each has a draft copy.
The targets: no page needs more queries on the large study, and none takes more than three times as long.
Downloads of whole files are listed apart, as they must grow with what they hold.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from random import Random

MOST_SLOWDOWN = 3
ASSIGNMENTS_PER_RATER = 6
WHOLE_FILES = (
    ".zip",
    ".csv",
    "bundle/",
    "payment-sheet/",
    "report/files/",
    "/file/",
    "exports/<int:job_id>/",
)


def simulated_study(folder, owner, items):
    """Rows are written directly: handing in 34,000 tasks through the pages would take minutes."""
    from django.db import transaction
    from django.utils import timezone

    from annotations.domain.raters import invite_raters
    from annotations.models import (
        Assignment,
        Campaign,
        Decision,
        Entry,
        ProblemReport,
        Rater,
        Rating,
        Study,
        Submission,
    )
    from tests.support.studies import NONSENSE, item_rows, make_study

    random, now = Random(0), timezone.now()
    rows, task = item_rows(items // 4, "abcd"), {"items": 8, "ratings": 3}
    study = make_study(
        folder, owner, slug=f"of-{items}", rows=rows, nonsense=20, controls=[NONSENSE], task=task
    )
    tasks = list(study.tasks.order_by("number"))[: study.task_count * 9 // 10]
    stored = {item.number: item for item in study.items.only("number", "system", "control", "study")}
    count = len(tasks) * 3 // ASSIGNMENTS_PER_RATER
    with transaction.atomic():
        raters = Rater.objects.bulk_create(
            Rater(study=study, number=n, key=f"{n:024}", started_at=now, passed=ASSIGNMENTS_PER_RATER)
            for n in range(1, count + 1)
        )
        times = {"started_at": now, "expires_at": now, "submitted_at": now}
        assignments = Assignment.objects.bulk_create(
            Assignment(study=study, task=each, rater=rater, wording=1, layout=[], status="valid", **times)
            for each in tasks
            for rater in random.sample(raters, 3)
        )
        Rating.objects.bulk_create(
            Rating(
                assignment=each,
                item=stored[number],
                position=place + 1,
                panel=place,
                answers={
                    "quality": 1
                    if stored[number].control
                    else random.randint(1, 4) + (stored[number].system < "c")
                },
                passed=True if stored[number].control else None,
            )
            for each in assignments
            for place, [number] in enumerate(each.task.panels)
        )
        ProblemReport.objects.bulk_create(
            ProblemReport(study=study, rater=each, text="Slow") for each in raters
        )
        Decision.objects.bulk_create(
            Decision(study=study, rater=each, action="restore", reason="Fine") for each in raters
        )
        study.tasks.filter(number__lte=len(tasks)).update(free=0)
        study.rater_count, study.rating_count = count, len(assignments) * 8
        study.valid_count = study.submitted_count = len(assignments)
        study.save()
    invite_raters(study, [f"panel-{n}" for n in range(count // 2)])
    with transaction.atomic():
        Study.objects.filter(pk=study.pk).update(market="panel")
        campaign = Campaign.objects.create(
            study=study, currency="USD", reward=25, place_cost=25, cap=10**7, sitting_tasks=5
        )
        paid = Submission.objects.bulk_create(
            Submission(
                campaign=campaign, rater=each.rater, remote_id=each.pk, status="paid", cost=25, ended_at=now
            )
            for each in assignments
        )
        Entry.objects.bulk_create(
            Entry(campaign=campaign, key=each.pk, action="pay", submission=each, state="done", paid=25)
            for each in paid
        )
    study.refresh_from_db()
    return study


def addresses(study, owner):
    """Every route that a GET can read, by its pattern, and the far ends of the long lists."""
    from annotations.domain import work
    from annotations.domain.drafts import copy_study
    from annotations.domain.results import refresh_results
    from tests.support.routes import routes

    refresh_results(study)
    job = work.request_export(study, "csv", everything=False, author_id=owner.pk)
    work.run_job(job.pk)
    last = study.assignments.latest("pk").pk
    values = {"slug": study.slug, "name": "r0001", "index": 0, "number": 1, "part": "task"}
    found = {}
    asks_a_marketplace = ("offer/", "<slug:market>/")
    for route in (
        route
        for route in routes()
        if "studies/<slug:slug>/" in route and not route.endswith(asks_a_marketplace)
    ):
        known = values | ({"part": "questions"} if "index" in route else {})
        row = (
            last
            if "assignments" in route
            else study.campaign.submissions.last().pk
            if "submissions" in route
            else job.pk
        )
        found[route] = "/" + re.sub(r"<\w+:(\w+)>", lambda match: str(known.get(match[1], row)), route)  # noqa: B023
    site, api, draft = (
        f"/studies/{study.slug}/",
        f"/api/v1/studies/{study.slug}/",
        copy_study(study, owner).slug,
    )
    return found | {
        "home": "/",
        "rater: welcome": f"/s/{study.slug}/?id=newcomer",
        "rater: task": f"/s/{study.slug}/?id=starter",
        "items, last page": f"{site}items/?after={study.item_count - 50}",
        "items, by id": f"{site}items/?id={study.item_count}",
        "items of a control": f"{site}items/?control=nonsense",
        "a control": f"{site}items/{study.item_count + 1}/",
        "raters, doubtful": f"{site}raters/?doubtful=yes",
        "preview of a task": f"{site}preview/?page=task",
        "api ratings, last page": f"{api}ratings/?all=true&after={last - 12}",
        "api flagged tasks": f"{api}tasks/?flagged=true",
        "api a rater's assignments": f"{api}assignments/?rater=r0001",
        "draft: design": f"/studies/{draft}/design/",
        "draft: columns": f"/studies/{draft}/design/items/",
        "draft: preview": f"/studies/{draft}/preview/?page=task",
    }


def measure(client, urls, repeats):
    """Median milliseconds and query count for each address, taken in turns so that noise hits both alike."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    queries, times = [], [[] for _ in urls]
    for url in urls:
        client.get(url, follow=True)  # A first visit compiles templates and sets a cookie.
        with CaptureQueriesContext(connection) as captured:
            status = client.get(url, follow=True).status_code
        if status == 405:
            return None
        assert status == 200, (url, status)
        queries.append(len(captured))
    for _ in range(repeats):
        for url, taken in zip(urls, times, strict=True):
            started = time.perf_counter()
            client.get(url, follow=True).getvalue()
            taken.append(1000 * (time.perf_counter() - started))
    return [statistics.median(taken) for taken in times], queries


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--items", type=int, nargs=2, default=[1000, 100_000])
    sizes = parser.parse_args().items
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVALSITE_HOME"] = folder
        from evalsite.bootstrap import start_django

        start_django()
        from django.test import Client

        from annotations.domain.accounts import create_user, new_api_token

        owner = create_user("owner")
        client = Client(HTTP_HOST="localhost", HTTP_AUTHORIZATION=f"Token {new_api_token(owner)}")
        client.force_login(owner)
        small, large = (addresses(simulated_study(Path(folder), owner, size), owner) for size in sizes)
        missed, worst = [], 0
        print(f"{'':58}{'small ms':>9}{'large ms':>9}{'ratio':>7}  queries")
        for name in small:
            urls, whole_file = (small[name], large[name]), name.endswith(WHOLE_FILES)
            for url in urls if name == "rater: task" else ():
                client.post(client.get(url)["Location"])
            if result := measure(client, urls, 1 if whole_file else 11):
                (before, after), (few, many) = result
                label = name.replace("studies/<slug:slug>", "…") + (" (file)" if whole_file else "")
                print(f"{label:58}{before:9.1f}{after:9.1f}{after / before:7.1f}  {few}, {many}")
                if not whole_file:
                    worst = max(worst, after / before)
                    missed += [name] * (after > MOST_SLOWDOWN * before or many > few)
    print(f"\nWorst ratio: {worst:.1f}. Over a target: {', '.join(missed) or 'none'}.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
