"""What every layout of file is brought to: one row per rater and item, with its columns understood."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.ratings import LEFT_OUT_REASONS, Question
from analysis.reading.sheet import Floats, Mask, Sheet

Reasons = NDArray[np.int8]
"""For each row, its place in `LEFT_OUT_REASONS`; -1 where it counts."""


@dataclass
class Layout:
    """A sheet, and what its columns mean.

    Attributes:
        sheet: One row per rater and item.
        roles: The column for each role, such as {"rater": "WorkerId"}.
        questions: The columns to analyse.
        declared: Questions whose kind the table states. The kind of the others is inferred.
        reasons: Why a whole row is left out.
        answer_reasons: Why one question's answer is left out.
        marks: Ready-made columns for `Ratings.rows`, such as `control`.
        metrics: Columns that the table marks as automatic scores.
        spent: Columns that have been turned into any of the above.
        made_roles: Roles whose columns are not in the user's table.
    """

    sheet: Sheet
    roles: dict[str, str]
    questions: list[str]
    declared: dict[str, Question] = field(default_factory=dict)
    reasons: Reasons | None = None
    answer_reasons: dict[str, Reasons] = field(default_factory=dict)
    marks: dict[str, pd.Categorical | Floats] = field(default_factory=dict)
    metrics: list[str] = field(default_factory=list)
    spent: set[str] = field(default_factory=set)
    made_roles: set[str] = field(default_factory=set)


def no_reasons(rows: int) -> Reasons:
    return np.full(rows, -1, dtype=np.int8)


def add_reason(reasons: Reasons, rows: Mask, reason: str) -> Reasons:
    """A row keeps the first reason that it was given."""
    return np.where(rows & (reasons < 0), LEFT_OUT_REASONS.index(reason), reasons).astype(np.int8)


def read_reasons(sheet: Sheet, column: str) -> Reasons:
    cells = sheet.cells(column)
    known = [value.lower() in LEFT_OUT_REASONS for value in cells.values]
    sheet.refuse(column, cells.filled & ~cells.where(known), f"is not one of {', '.join(LEFT_OUT_REASONS)}.")
    places = [LEFT_OUT_REASONS.index(value.lower()) for value in cells.values]
    return np.array([*places, -1], dtype=np.int8)[cells.codes]
