"""Studies of several shapes, 90% done by simulated raters."""

from dataclasses import dataclass
from random import Random

from django.db import transaction
from django.utils import timezone

from annotations.domain.drafts import copy_study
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
from tests.support.studies import NONSENSE, QUALITY, item_rows, make_study


@dataclass(frozen=True)
class Shape:
    items: int
    systems: int = 4
    questions: int = 1
    words: int = 0
    """Added to each text."""
    ratings: int = 3
    assignments_per_rater: int = 6
    studies: int = 1
    """In the owner's account."""


SHAPES = {
    "usual": Shape(1000),
    "tenfold": Shape(10_000),
    "large": Shape(100_000),
    "wide": Shape(
        2000, systems=40, questions=20, words=400, ratings=10, assignments_per_rater=1, studies=500
    ),
}


def simulated_study(folder, owner, name):
    """Rows are written directly: handing in 34,000 tasks through the pages would take minutes."""
    shape = SHAPES[name]
    random, now = Random(0), timezone.now()
    rows = item_rows(shape.items // shape.systems, [f"s{number:02}" for number in range(shape.systems)])
    names = ["quality", *(f"q{number}" for number in range(1, shape.questions))]
    study = make_study(
        folder,
        owner,
        slug=name,
        rows=[row | {"text": row["text"] + " lorem" * shape.words} for row in rows],
        nonsense=20,
        controls=[NONSENSE],
        questions=[QUALITY | {"name": each} for each in names],
        task={"items": 8, "ratings": shape.ratings},
    )
    for _ in range(shape.studies - 1):
        copy_study(study, owner)
    tasks = list(study.tasks.order_by("number"))[: study.task_count * 9 // 10]
    stored = {item.number: item for item in study.items.only("number", "system", "control", "study")}
    count = len(tasks) * shape.ratings // shape.assignments_per_rater
    with transaction.atomic():
        raters = Rater.objects.bulk_create(
            Rater(study=study, number=n, key=f"{n:024}", started_at=now, passed=shape.assignments_per_rater)
            for n in range(1, count + 1)
        )
        times = {"started_at": now, "expires_at": now, "submitted_at": now}
        assignments = Assignment.objects.bulk_create(
            Assignment(study=study, task=each, rater=rater, wording=1, layout=[], status="valid", **times)
            for each in tasks
            for rater in random.sample(raters, shape.ratings)
        )
        Rating.objects.bulk_create(
            Rating(
                assignment=each,
                item=stored[number],
                position=place + 1,
                panel=place,
                answers={
                    question: 1
                    if stored[number].control
                    else random.randint(1, 4) + (stored[number].system < "s02")
                    for question in names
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
