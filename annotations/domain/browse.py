"""Finding a study's items, raters and assignments. Every lookup is within one study, and uses an index."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet, Window
from django.db.models.functions import RowNumber

from annotations.domain.errors import NotFound
from annotations.models import (
    Assignment,
    Campaign,
    Decision,
    Entry,
    Item,
    ProblemReport,
    Rater,
    Rating,
    Study,
    Submission,
    Task,
)

M = TypeVar("M", bound=Model)


def one(candidates: QuerySet[M], **lookup: Any) -> M:
    if found := candidates.filter(**lookup).first():
        return found
    raise NotFound(f"This study has no such {candidates.model._meta.verbose_name}.")


def rater_named(study: Study, name: str) -> Rater:
    number = re.fullmatch(r"r(\d{1,9})", name)
    return one(study.raters.all(), number=int(number[1]) if number else 0)


def items_of(study: Study, *, control: str = "", key: str = "") -> QuerySet[Item]:
    """The real items, or those of one control. With `key`, whatever has that id."""
    key, control = key.replace("\0", "").strip(), control.replace("\0", "")
    if key:
        # As a subquery, or the database walks the items in order instead of using the index on ids.
        return Item.objects.filter(pk__in=study.items.filter(key=key).values("pk"))
    return study.items.filter(control=control)


def items_in(task: Task) -> QuerySet[Item]:
    numbers = [number for panel in task.panels for number in panel]
    return task.study.items.filter(number__in=numbers).order_by("number")


def raters_of(study: Study, *, doubtful: bool = False) -> QuerySet[Rater]:
    return study.raters.filter(doubtful=True) if doubtful else study.raters.all()


def assignments_of(about: Study | Rater | Submission | Task) -> QuerySet[Assignment]:
    return about.assignments.select_related("rater", "task").defer("layout", "rater__evidence")


def ratings_of(item: Item) -> QuerySet[Rating]:
    return item.ratings.select_related("assignment__rater").defer(
        "assignment__layout", "assignment__rater__evidence"
    )


def first_answers(items: Iterable[Item], most: int) -> dict[int, list[dict[str, Any]]]:
    """Some valid ratings of each item, by its primary key."""
    ratings = Rating.objects.filter(item__in=items, assignment__status=Assignment.Status.VALID)
    place = Window(RowNumber(), partition_by="item", order_by="pk")
    answers = defaultdict(list)
    for item, given in ratings.annotate(place=place).filter(place__lte=most).values_list("item", "answers"):
        answers[item].append(given)
    return answers


def problems_of(study: Study) -> QuerySet[ProblemReport]:
    return study.problems.select_related("rater").defer("rater__evidence")


def campaign_of(study: Study) -> Campaign:
    if not study.market:
        raise NotFound("The study has not been published at a marketplace.")
    return study.campaign


def submissions_of(study: Study, status: str = "") -> QuerySet[Submission]:
    submissions = campaign_of(study).submissions.select_related("rater").defer("raw", "rater__evidence")
    return submissions.filter(status=status) if status in Submission.Status.values else submissions


def entries_of(study: Study) -> QuerySet[Entry]:
    return campaign_of(study).entries.select_related("author")


def decisions_of(about: Study | Assignment | Item | Rater) -> QuerySet[Decision]:
    return about.decisions.select_related("author", "rater", "item", "task").defer("rater__evidence")
