"""Evalsite's own export, which says itself what its questions are and what was left out."""

import numpy as np

from analysis.cells import header_key
from analysis.measure_names import MEASURES
from analysis.ratings import STOP_COLUMNS, Kind, Question
from analysis.reading.layout import Layout, add_reason, no_reasons, read_reasons
from analysis.reading.options import Options
from analysis.reading.roles import find_roles
from analysis.reading.sheet import Cells, Sheet

_ROLES = ("rater", "item", "system", "source", "text", "assignment", "set", "seconds")
_LOWER_IS_BETTER = "lower_is_better"


def is_export(sheet: Sheet) -> bool:
    columns = _Columns(sheet)
    return all(map(columns.find, ("rater", "assignment", "task", "item"))) and (
        all(map(columns.find, ("position", "wording"))) or bool(columns.questions())
    )


def export_layout(sheet: Sheet, options: Options) -> Layout:
    columns = _Columns(sheet)
    own = {role: [role] for role in _ROLES if columns.find(role)}
    layout = Layout(sheet, find_roles(sheet, options, own), [])
    frame = sheet.frame.copy(deep=False)
    for question, raw in columns.questions().items():
        given, kept = sheet.cells(raw), sheet.cells(question)
        stated = columns.find(f"{question}_left_out")
        reasons = read_reasons(sheet, stated) if stated else no_reasons(len(sheet))
        layout.answer_reasons[question] = add_reason(reasons, given.filled & ~kept.filled, "filtered")
        # The question's own column wins, so a correction typed into it counts.
        codes = np.where(kept.filled, kept.codes, np.where(given.filled, given.codes + len(kept.values), -1))
        frame[question] = Cells.merged(codes, kept.values + given.values).categorical()
        kind = columns.find(f"{question}_kind")
        layout.declared[question] = _declared(sheet, question, kind)
        layout.spent |= {raw, stated or raw, kind or raw}
    chosen = [sheet.require(name, "--score") for name in options.score]
    layout.questions = list(dict.fromkeys(chosen or layout.declared))
    layout.metrics = [column for column in sheet.columns if _is_model_score(sheet, column)]

    if left_out := columns.find("left_out"):
        layout.reasons = read_reasons(sheet, left_out)
        layout.spent.add(left_out)
        for mark in ("control", "control_kind", "control_passed"):
            if column := columns.find(mark):
                layout.marks[mark] = (
                    sheet.checked_numbers(column, "It must be 1, 0 or blank.")
                    if mark == "control_passed"
                    else sheet.cells(column).categorical()
                )
                layout.spent.add(column)
    for mark in STOP_COLUMNS:
        if column := columns.find(mark):
            layout.marks[mark] = sheet.checked_numbers(column, "It is part of the study's stopping rule.")
            layout.spent.add(column)
    layout.sheet = sheet.reshaped(frame)
    return layout


class _Columns:
    """Finds the export's own names, also where their case was changed or spaces put for underscores."""

    def __init__(self, sheet: Sheet) -> None:
        self.by_key = {self._key(column): column for column in sheet.columns}

    @staticmethod
    def _key(name: str) -> str:
        return header_key(name).replace(" ", "_")

    def find(self, name: str) -> str | None:
        return self.by_key.get(self._key(name))

    def questions(self) -> dict[str, str]:
        """Each question's column, with its `_raw` column."""
        others = ((key, column) for key, column in self.by_key.items() if key not in _ROLES)
        return {column: raw for key, column in others if (raw := self.find(f"{key}_raw"))}


def _is_model_score(sheet: Sheet, column: str) -> bool:
    """A study names them by measure and model, as in `slor@gpt2`."""
    measure, _, model = column.partition("@")
    return bool(model) and measure in MEASURES and not sheet.numbers(column)[1].any()


def _declared(sheet: Sheet, question: str, column: str | None) -> Question:
    if column is None or not sheet.cells(column).values:
        return Question(question)
    cells = Cells.merged(sheet.cells(column).codes, map(header_key, sheet.cells(column).values))
    stated = cells.values
    known = (*Kind, _LOWER_IS_BETTER)
    sheet.refuse(
        column, cells.where(value not in known for value in stated), f"is not one of {', '.join(known)}."
    )
    sheet.refuse(
        column, cells.codes > 0, f'differs from "{stated[0]}" above it, but a question has one kind.'
    )
    if stated[0] == _LOWER_IS_BETTER:
        return Question(question, lower_is_better=True)
    return Question(question, Kind(stated[0]))
