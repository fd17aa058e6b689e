"""The ratings table of a study: one row per rater and item, one column per question."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import QuerySet
from pydantic_core import from_json

from analysis.ratings import STOP_COLUMNS
from annotations.definition.columns import IDS, MARKS, TIMING, is_reserved, kind_label, question_columns
from annotations.domain.garbage import without_collection
from annotations.domain.jobs import Progress, no_progress
from annotations.domain.rows import Rows, execute
from annotations.domain.scoring.summary import scoring_notes, unfinished_scoring
from annotations.models import Assignment, Item, Rating, Study, rater_name
from annotations.questions.base import Answer, Question

if TYPE_CHECKING:
    import pandas as pd

Status = Assignment.Status

ASSIGNMENTS_AT_ONCE = 300
_ITEMS = Rows(Item, "context", "expect")
_ASSIGNMENT_FIELDS = (
    *("pk", "wording", "started_at", "submitted_at", "incomplete"),
    *("task__number", "rater__number", "rater__market_id"),
)
_RATINGS = f"{Rating._meta.db_table} WHERE assignment_id IN ({{}})"
_REASONS: dict[str, str] = {
    Status.INVALID: "failed a control",
    Status.SURPLUS: "its place was already taken",
}


class _Work(NamedTuple):
    """The cells that all rows of an assignment share."""

    rater: str
    market_id: str
    task: int
    timing: list[object]
    left_out: str | None
    reason: str | None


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
        self._cached_answer_cells = lru_cache(maxsize=5000)(self._answer_cells)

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
        """Which work counts is read at one moment. The rest is read in short queries.

        While a long one ran, SQLite's log would grow, and slow every rater down.
        """
        if assignments is None:
            statuses = dict(self.assignments().values_list("pk", "status").iterator())
        else:
            statuses = {each.pk: each.status for each in assignments}
        order, count = sorted(statuses), 0
        for start in range(0, len(order), ASSIGNMENTS_AT_ONCE):
            progress(0.95 * start / len(order), f"{count:,} rows so far")
            rows = self._rows({pk: statuses[pk] for pk in order[start : start + ASSIGNMENTS_AT_ONCE]})
            count += len(rows)
            yield from rows

    def _rows(self, statuses: Mapping[int, str]) -> list[list[object]]:
        """The cells of an assignment, an item or an answer are worked out once, and not for each rating."""
        theirs = _RATINGS.format(", ".join(map(str, statuses)))
        ratings = execute(
            f"SELECT id, assignment_id, item_id, position, panel, answers, passed FROM {theirs} "
            "ORDER BY assignment_id, position"
        )
        items = {
            item.pk: (item, self._item_cells(item))
            for item in _ITEMS.where(f"id IN (SELECT item_id FROM {theirs})")
            if self.everything or not item.control
        }
        stored = Assignment.objects.filter(pk__in=list(statuses)).values_list(*_ASSIGNMENT_FIELDS)
        work = {each[0]: self._work(statuses[each[0]], each) for each in stored}
        rows, stops_early = [], bool(self.study.rounds)
        for pk, assignment, item_id, position, panel, answers, passed in ratings:
            if item_id not in items:
                continue
            (item, item_cells), done = items[item_id], work[assignment]
            row: list[object] = [done.rater, assignment, done.task, item.key, position]
            if self.marketplace_ids:
                row.append(done.market_id)
            if self.in_sets:
                row.append(f"t{done.task}s{panel + 1}")
            row += item_cells
            row += self._cached_answer_cells(answers)
            row += done.timing
            if stops_early:
                row += self._stopping_cells(item.system, pk)
            if self.everything:
                row += self._marks(done, item, passed)
            rows.append(row)
        return rows

    def _item_cells(self, item: Item) -> list[object]:
        return [
            *(getattr(item, role) for role in self.roles),
            *map(item.columns.get, self.study.columns),
            *map(item.scores.get, self.score_columns),
        ]

    def _work(self, status: str, stored: Sequence[Any]) -> _Work:
        pk, wording, started, submitted, incomplete, task, rater, market_id = stored
        reason = _REASONS.get(status)
        if status == Status.INVALID and incomplete:
            reason = "an answer or the consent was missing or impossible"
        elif status == Status.EXCLUDED:
            reason = self.exclusions.get(("assignment", pk), self.exclusions.get(("rater", rater)))
        times = (each.isoformat(timespec="seconds") for each in (started, submitted))
        timing = [wording, *times, round((submitted - started).total_seconds(), 3)]
        left_out = None if status == Status.VALID else status
        return _Work(rater_name(rater), market_id, task, timing, left_out, reason)

    def _stopping_cells(self, system: str, rating_id: int) -> list[object]:
        """With these, the table alone is enough to test by the study's rule."""
        allocation = self.study.rounds["allocation"]
        was_seen = rating_id <= self.study.rounds.get("last_rating", 0)
        return [
            allocation["done"].get(system) if was_seen else None,
            allocation["limit"],
            allocation["negligible"],
        ]

    def _answer_cells(self, stored: str) -> list[object]:
        answers = from_json(stored)
        return [cell for each in self.definition.questions for cell in self._question_cells(each, answers)]

    def _question_cells(self, question: Question, answers: Mapping[str, Answer]) -> list[object]:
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

    def _marks(self, work: _Work, item: Item, passed: bool | None) -> Sequence[object]:
        if not item.control:
            return (work.left_out, work.reason, None, None, None)
        reason, kind = work.reason, "degraded" if item.role == Item.Role.COMPANION else item.role
        if item.number in self.study.suspended:
            passed, reason = None, reason or "this control is suspended"
        return ("control", reason, item.control, kind, None if passed is None else int(passed))


def _can_leave_out(question: Question) -> bool:
    return bool(question.keep_if) or question.allows_abstention


def _answer_columns(question: Question) -> list[str]:
    name, raw, left_out, kind = question_columns(question)
    if question.kind is None:
        return [name]
    return [name, raw] + [left_out] * _can_leave_out(question) + [kind] * bool(kind_label(question))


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


@without_collection()
def ratings_frame(study: Study) -> "pd.DataFrame":
    """The whole table, with what is left out marked, as the analysis reads it."""
    import pandas as pd

    table = RatingsTable(study, everything=True)
    frame = pd.DataFrame(table.rows(), columns=table.columns, dtype=object)
    frame.attrs["cautions"] = scoring_notes(study) + unfinished_scoring(study)
    return frame
