"""Direct work on Evalsite's database, in a process of its own because Django is set up only once."""

import sys
from datetime import timedelta

from benchmarks.load.study import RATINGS_IN_A_TASK
from evalsite.bootstrap import start_django

TASKS_PER_EARLIER_RATER = 50
EARLIER = "earlier-"


def insert_selected(model, source: str, expressions: dict[str, str], **values) -> None:
    """INSERT ... SELECT. Columns without an expression get a value, or else the model's default."""
    from django.db import connection

    example = model(**values)
    fixed = [each for each in model._meta.concrete_fields if each.column not in ("id", *expressions)]
    columns = ", ".join(map(connection.ops.quote_name, [*expressions, *(each.column for each in fixed)]))
    selected = ", ".join([*expressions.values(), *["%s"] * len(fixed)])
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {selected} FROM {source}",
            [each.get_db_prep_save(getattr(example, each.attname), connection) for each in fixed],
        )


def fill(share: float) -> None:
    """Complete the first tasks. Handing them in through the pages would take minutes."""
    from django.db import connection, transaction
    from django.utils import timezone

    from annotations.models import Assignment, Item, Rater, Rating, Results, Study

    study, now = Study.objects.get(), timezone.now()
    tasks = list(study.tasks.order_by("number")[: round(study.task_count * share)])
    wanted = study.definition.task.ratings
    times = {"started_at": now - timedelta(minutes=2), "expires_at": now, "submitted_at": now}
    with transaction.atomic(), connection.cursor() as cursor:
        raters, assignments = [], []
        for first in range(0, len(tasks), TASKS_PER_EARLIER_RATER):
            theirs = tasks[first : first + TASKS_PER_EARLIER_RATER]
            for number in range(len(raters) + 1, len(raters) + wanted + 1):
                key = f"{EARLIER}{number:016}"
                raters.append(Rater(study=study, number=number, key=key, started_at=now, passed=len(theirs)))
                common = {"study": study, "rater": raters[-1], "wording": study.wording, "status": "valid"}
                assignments += [
                    Assignment(task=task, layout=list(enumerate(task.panels)), **common, **times)
                    for task in theirs
                ]
        Rater.objects.bulk_create(raters)
        Assignment.objects.bulk_create(assignments, batch_size=2000)

        item_ids = dict(study.items.values_list("number", "pk"))
        cursor.execute("CREATE TEMPORARY TABLE places (task_id bigint, item_id bigint, place integer)")
        cursor.executemany(
            "INSERT INTO places VALUES (%s, %s, %s)",
            [
                (task.pk, item_ids[number], place)
                for task in tasks
                for place, [number] in enumerate(task.panels)
            ],
        )
        # Raters partly agree, and one system is better, so that the analysis has its usual work.
        score = (
            "1 + item.id %% 3 + (done.id * 7919 + item.id * 31) %% 101 %% 2 "
            "+ CASE WHEN item.system = 'alpha' THEN 1 ELSE 0 END"
        )
        as_json = "jsonb_build_object" if connection.vendor == "postgresql" else "json_object"
        insert_selected(
            Rating,
            f"places JOIN {Assignment._meta.db_table} AS done ON done.task_id = places.task_id "
            f"JOIN {Item._meta.db_table} AS item ON item.id = places.item_id ORDER BY done.id, place",
            {
                "assignment_id": "done.id",
                "item_id": "item.id",
                "position": "place + 1",
                "panel": "place",
                "answers": f"{as_json}('quality', {score})",
            },
        )

        study.tasks.filter(number__lte=tasks[-1].number).update(free=0)
        study.rater_count, study.rating_count = len(raters), Rating.objects.count()
        study.valid_count = study.submitted_count = study.changes = len(assignments)
        study.save()
        # The analysis waits for the measurement, which it then overlaps from the start.
        Results.objects.create(study=study, changes=0, made_at=now, next_at=now + timedelta(days=1))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "VACUUM ANALYZE"
            )  # As autovacuum would have, in the days that this work stands for.


def make_analysis_due() -> None:
    from django.utils import timezone

    from annotations.models import Results

    Results.objects.update(next_at=timezone.now())


def count_complete_tasks() -> int:
    from django.db.models import Count

    from annotations.models import Assignment

    ours = Assignment.objects.filter(status="valid").exclude(rater__key__startswith=EARLIER)
    return ours.values("pk").annotate(stored=Count("ratings")).filter(stored=RATINGS_IN_A_TASK).count()


if __name__ == "__main__":
    start_django()
    match sys.argv[1:]:
        case ["fill", share]:
            fill(float(share))
        case ["make-analysis-due"]:
            make_analysis_due()
        case ["count"]:
            print(count_complete_tasks())
