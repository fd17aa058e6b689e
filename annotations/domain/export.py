"""The ratings table of a study: one row per rater and item, one column per question."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from analysis.ratings import STOP_COLUMNS
from annotations.definition.columns import IDS, MARKS, TIMING, is_reserved, kind_label, question_columns
from annotations.domain.jobs import Progress, no_progress
from annotations.domain.scoring.summary import scoring_notes
from annotations.models import Assignment, Item, Rating, Study, rater_name
from annotations.questions.base import Answer, Question

if TYPE_CHECKING:
    import pandas as pd

Status = Assignment.Status

_STORED = [
    *("pk", "assignment", "position", "panel", "answers", "passed"),
    *(f"assignment__{name}" for name in ("rater__number", "task__number", "wording", "status")),
    *(
        "assignment__started_at",
        "assignment__submitted_at",
        "assignment__incomplete",
        "assignment__rater__market_id",
    ),
    *(
        f"item__{name}"
        for name in ("key", "number", "text", "system", "source", "columns", "scores", "control", "role")
    ),
]
_REASONS: dict[str, str] = {
    Status.INVALID: "failed a control",
    Status.SURPLUS: "its place was already taken",
}


class RatingsTable:
    """Without `everything`, only the real items of valid assignments."""

    def __init__(self, study: Study, *, everything: bool, marketplace_ids: bool = False) -> None:
        self.study = study
        self.marketplace_ids = marketplace_ids
        self.definition = study.definition
        self.everything = everything
        self.in_sets = self.definition.set_size > 1
        self.roles = ["text"] + ["system"] * study.has_systems + ["source"] * study.has_sources
        self.score_columns = self.definition.scoring.columns

    @cached_property
    def exclusions(self) -> dict[tuple[str, int], str]:
        return _exclusion_reasons(self.study)

    @property
    def columns(self) -> list[str]:
        answers = [name for each in self.definition.questions for name in _answer_columns(each)]
        ids = [*IDS] + ["marketplace_id"] * self.marketplace_ids + ["set"] * self.in_sets
        return [
            *ids,
            *self.roles,
            *self._own_columns(),
            *self.score_columns,
            *answers,
            *TIMING,
            *(STOP_COLUMNS if self.study.rounds else ()),
            *(MARKS if self.everything else ()),
        ]

    def _own_columns(self) -> list[str]:
        """An item's column gives way to one of the table's own: `quality` becomes `quality_item`."""
        taken = {name.casefold() for each in self.definition.questions for name in question_columns(each)}
        taken |= {name.casefold() for name in self.score_columns}
        names = []
        for name in self.study.columns:
            while is_reserved(name) or name.casefold() in taken:
                name += "_item"
            taken.add(name.casefold())
            names.append(name)
        return names

    def assignments(self) -> QuerySet[Assignment]:
        """Those that have rows in the table."""
        if self.everything:
            return self.study.assignments.exclude(status__in=[Status.HELD, Status.EXPIRED])
        return self.study.assignments.filter(status=Status.VALID)

    def rows(
        self, progress: Progress = no_progress, assignments: Iterable[Assignment] | None = None
    ) -> Iterator[list[object]]:
        """One query, so the rows are one moment's state however long they take to write."""
        ratings = Rating.objects.filter(
            assignment__in=self.assignments() if assignments is None else assignments
        )
        if not self.everything:
            ratings = ratings.filter(item__control="")
        stored = ratings.order_by("assignment", "position").values(*_STORED)
        for count, rating in enumerate(stored.iterator(chunk_size=2000)):
            if count % 5000 == 0:
                progress(min(count / max(self.study.rating_count, 1), 0.95), f"{count:,} rows so far")
            yield self._row(rating)

    def _row(self, stored: Mapping[str, Any]) -> list[object]:
        task = stored["assignment__task__number"]
        rater = stored["assignment__rater__number"]
        row: list[object] = [
            rater_name(rater),
            stored["assignment"],
            task,
            stored["item__key"],
            stored["position"],
        ]
        if self.marketplace_ids:
            row.append(stored["assignment__rater__market_id"])
        if self.in_sets:
            row.append(f"t{task}s{stored['panel'] + 1}")
        row += [stored[f"item__{role}"] for role in self.roles]
        row += map(stored["item__columns"].get, self.study.columns)
        row += map(stored["item__scores"].get, self.score_columns)
        for question in self.definition.questions:
            row += self._answer_cells(question, stored["answers"])
        row.append(stored["assignment__wording"])
        row += _timing(stored["assignment__started_at"], stored["assignment__submitted_at"])
        if self.study.rounds:
            row += self._stopping_cells(stored["item__system"], stored["pk"])
        if self.everything:
            row += self._marks(stored)
        return row

    def _stopping_cells(self, system: str, rating_id: int) -> list[object]:
        """With these, the table alone is enough to test by the study's rule."""
        allocation = self.study.rounds["allocation"]
        was_seen = rating_id <= self.study.rounds.get("last_rating", 0)
        return [
            allocation["done"].get(system) if was_seen else None,
            allocation["limit"],
            allocation["negligible"],
        ]

    def _answer_cells(self, question: Question, answers: Mapping[str, Answer]) -> list[object]:
        answer = answers.get(question.name)
        raw = None if answer is None else question.cell(answer)
        if question.kind is None:
            return [raw]
        left_out = None
        if answer is not None:
            if question.keep_if and not self.definition.meets(question.keep_if, answers):
                left_out = "filtered"
            elif question.abstains(answer):
                left_out = "abstained"
        cells: list[object] = [None if left_out else raw, raw]
        if _can_leave_out(question):
            cells.append(left_out)
        if label := kind_label(question):
            cells.append(label)
        return cells

    def _marks(self, stored: Mapping[str, Any]) -> Sequence[object]:
        status, control, role = stored["assignment__status"], stored["item__control"], stored["item__role"]
        reason = _REASONS.get(status)
        if status == Status.INVALID and stored["assignment__incomplete"]:
            reason = "an answer or the consent was missing or impossible"
        if status == Status.EXCLUDED:
            by_rater = self.exclusions.get(("rater", stored["assignment__rater__number"]))
            reason = self.exclusions.get(("assignment", stored["assignment"]), by_rater)
        if not control:
            return (None if status == Status.VALID else status, reason, None, None, None)
        passed = None if stored["passed"] is None else int(stored["passed"])
        if stored["item__number"] in self.study.suspended:
            passed, reason = None, reason or "this control is suspended"
        return ("control", reason, control, "degraded" if role == Item.Role.COMPANION else role, passed)


def _can_leave_out(question: Question) -> bool:
    return bool(question.keep_if) or question.allows_abstention


def _answer_columns(question: Question) -> list[str]:
    name, raw, left_out, kind = question_columns(question)
    if question.kind is None:
        return [name]
    return [name, raw] + [left_out] * _can_leave_out(question) + [kind] * bool(kind_label(question))


@lru_cache(maxsize=4)
def _timing(started: datetime, submitted: datetime) -> tuple[str, str, float]:
    seconds = round((submitted - started).total_seconds(), 3)
    return started.isoformat(timespec="seconds"), submitted.isoformat(timespec="seconds"), seconds


def _exclusion_reasons(study: Study) -> dict[tuple[str, int], str]:
    reasons = {}
    decisions = study.decisions.filter(rater__isnull=False).order_by("pk")
    for action, assignment, rater, reason in decisions.values_list(
        "action", "assignment", "rater__number", "reason"
    ):
        about = ("assignment", assignment) if assignment else ("rater", rater)
        reasons[about] = reason
        if action != "exclude":
            del reasons[about]
    return reasons


def export_ratings(
    study: Study,
    path: Path,
    *,
    everything: bool,
    marketplace_ids: bool = False,
    progress: Progress = no_progress,
) -> int:
    from analysis.table_writer import write_table

    table = RatingsTable(study, everything=everything, marketplace_ids=marketplace_ids)
    return write_table(path, table.columns, table.rows(progress))


def ratings_frame(study: Study) -> "pd.DataFrame":
    """The whole table, with what is left out marked, as the analysis reads it."""
    import pandas as pd

    table = RatingsTable(study, everything=True)
    frame = pd.DataFrame(table.rows(), columns=table.columns, dtype=object)
    frame.attrs["cautions"] = scoring_notes(study)
    return frame
