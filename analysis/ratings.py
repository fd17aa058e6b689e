"""The ratings table: the one thing that passes from collection to analysis."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from analysis.cells import header_key, loose_key
from analysis.errors import InputError

if TYPE_CHECKING:  # The site needs `Kind` on every page, and pandas only for reports.
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

LEFT_OUT_REASONS = ("control", "invalid", "excluded", "surplus", "abstained", "filtered", "blank")
STOP_COLUMNS = ("stop_round", "stop_limit", "stop_negligible")
"""In a study that stops early: the rounds that the row's system has finished, and the rule."""
ROLE_COLUMNS = (
    *STOP_COLUMNS,
    *("rater", "item", "system", "source", "assignment", "set", "seconds"),
    *("control", "control_kind", "control_passed"),
)
"""The columns of `Ratings.rows` that have a fixed meaning."""


class Kind(StrEnum):
    """What a question's answers are, which decides how they are analysed."""

    NUMBER = "number"
    """A scale or slider."""
    LABEL = "label"
    """One category, without order."""
    LABELS = "labels"
    """Any number of categories, as a JSON list of strings."""
    PREFERENCE = "preference"
    """Items of one `set` were compared: the higher value won, and equal values tied."""
    RANK = "rank"
    """Items of one `set` were ordered: 1 is best."""
    BEST_WORST = "best_worst"
    """Within one `set`, 1 marks the best item, -1 the worst and 0 the rest."""
    SPANS = "spans"
    """Marked errors, as a JSON list of {start, end, category, text}; offsets count code points."""


@dataclass(frozen=True)
class Question:
    name: str
    kind: Kind = Kind.NUMBER
    lower_is_better: bool = False


@dataclass(frozen=True)
class Ratings:
    """Every row that was read, and for each question the reason why a row does not count.

    Attributes:
        rows: One row per rater and item. Always `rater` and `item`; where known `system`, `source`,
            `assignment`, `set` (the items compared at once), `seconds` (time per item), `control`
            (its group, blank for a real item), `control_kind` (`file`, `repeat` or `degraded`) and
            `control_passed` (1, 0 or NaN). Then the input's other columns. Names and other columns
            are categoricals of text, missing where blank; times and metrics are floats.
        answers: One column per question, indexed like `rows`: floats for numeric kinds, otherwise
            text. Missing where there is no answer. Answers that were left out are still here.
        left_out: One categorical column per question, indexed like `rows`. Missing where the answer
            counts, otherwise `control`, `invalid`, `excluded`, `surplus`, `abstained`, `filtered`
            or `blank`.
        questions: The questions to analyse, in order.
        columns: The input's column for each role that was found, such as {"rater": "WorkerId"}.
        notes: What the reader decided on the user's behalf, in plain words.
        metrics: Columns of `rows` that the table itself marks as automatic scores.
        cautions: What the conclusion must say about how the items were chosen, which rows cannot show.
    """

    rows: "pd.DataFrame"
    answers: "pd.DataFrame"
    left_out: "pd.DataFrame"
    questions: tuple[Question, ...]
    columns: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    def column(self, name: str) -> str:
        """Return the column of `rows` that a user means by a name: a role, or any column of the input.

        Raises:
            InputError: If there is none.
        """
        meant = {column: role for role, column in self.columns.items() if role in self.rows}
        meant |= {column: column for column in self.rows.columns}
        for key in (str, header_key, loose_key):
            for spelling, column in meant.items():
                if key(spelling) == key(name) != "":
                    return column
        raise InputError(f'No column is named "{name}". The columns are: {", ".join(self.rows.columns)}.')

    def subset(self, keep: "NDArray[np.bool_]") -> "Ratings":
        """Return the same table with only these rows."""
        rows, answers, left_out = (
            frame[keep].reset_index(drop=True) for frame in (self.rows, self.answers, self.left_out)
        )
        return replace(self, rows=rows, answers=answers, left_out=left_out)
