"""What is predicted: a column of numbers or labels, and how it falls into classes."""

from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from analysis.cells import NO_NUMBER, cell_text
from analysis.reading.sheet import MOST_LABELS, Floats, Mask, Sheet
from analysis.row_notes import RowNotes

_STEPS = (1.0, 0.5, 0.25, 0.2, 0.1)


class Task(StrEnum):
    CLASSES = "classes"
    REGRESSION = "regression"
    BINARY = "binary"


class Target(BaseModel):
    """A value is a number as typed, or a label's place in `labels`."""

    model_config = ConfigDict(frozen=True)

    column: str
    task: Task
    low: float
    high: float
    labels: tuple[str, ...] = ()
    step: float = 1.0
    """A number's class is the nearest multiple of this."""
    threshold: float | None = None
    """In a binary task on numbers, the least value of class 1."""

    @property
    def has_distances(self) -> bool:
        return not self.labels or self.task is Task.BINARY

    def answers(self, values: Floats) -> Floats:
        """What a perfect predictor would say."""
        return values if self.threshold is None else (values >= self.threshold).astype(float)

    def classes(self, answers: Floats) -> Floats:
        """Halves go up."""
        if self.threshold is not None:
            return answers
        return np.round(np.floor(np.round(answers / self.step, 6) + 0.5) * self.step, 6)

    def shown(self, answer: float) -> str | float | int:
        if self.labels:
            return self.labels[int(answer)]
        if self.task is not Task.REGRESSION and float(answer).is_integer():
            return int(answer)
        return float(f"{answer:.6g}")

    def description(self) -> str:
        if self.labels:
            return f"the labels {', '.join(self.labels)}"
        if self.threshold is not None:
            return f"1 from {cell_text(self.threshold)} up, and 0 below"
        scale = f"from {self.low:g} to {self.high:g}"
        if self.task is Task.CLASSES:
            return f"classes {scale}, in steps of {self.step:g}"
        return f"numbers {scale}, rounded to steps of {self.step:g} for F1 and κ"


def learn_target(
    sheet: Sheet, column: str, task: Task, usable: Mask, threshold: float | None = None
) -> tuple[Target, Floats]:
    """Return the target that the usable rows define, and each row's value: NaN where it is blank."""
    if threshold is not None and task is not Task.BINARY:
        raise sheet.error("--threshold goes with --task binary.")
    labels: tuple[str, ...] = ()
    if task is Task.REGRESSION or threshold is not None or sheet.is_mostly_numbers(column):
        values = _numbers(sheet, column)
    else:
        labels = _labels(sheet, column, task)
        values = _label_places(sheet, column, labels)
    known = values[usable & ~np.isnan(values)]
    if len(np.unique(known)) < 2:
        raise sheet.error(f'"{column}" has fewer than two different values, so there is nothing to learn.')
    if task is Task.BINARY and not labels and threshold is None:
        threshold = _most_even_threshold(known)
    target = Target(
        column=column,
        task=task,
        low=known.min(),
        high=known.max(),
        labels=labels,
        step=_step(known),
        threshold=threshold,
    )
    classes = len(np.unique(target.classes(target.answers(known))))
    if task is Task.BINARY and classes < 2:
        raise sheet.error(
            f'--threshold {threshold:g} puts every row in one class: "{column}" runs from {target.low:g} '
            f"to {target.high:g}, and class 1 starts at the threshold."
        )
    if task is Task.CLASSES and not 2 <= classes <= MOST_LABELS:
        raise sheet.error(
            f'rounded to whole numbers, "{column}" has {classes:,} classes, and 2 to {MOST_LABELS} can be '
            "learned. Use --task regression or binary."
        )
    return target, values


def read_values(sheet: Sheet, column: str, target: Target) -> Floats:
    """Read a column on a trained target's scale. Labels that are new to it make one more class."""
    return _label_places(sheet, column, target.labels) if target.labels else _numbers(sheet, column)


def note_unfamiliar(values: Floats, rows: NDArray[Any], column: str, target: Target, notes: RowNotes) -> None:
    if target.labels:
        new = rows[values == len(target.labels)]
        notes.add(f'"{column}" has a label that training lacked in ', new, ", counted as wrong.")
    else:
        notes.add(
            f'In training the target ran from {target.low:g} to {target.high:g}, and "{column}" is outside '
            "that in ",
            rows[(values < target.low) | (values > target.high)],
            ". Check that it is on the same scale.",
        )


def _numbers(sheet: Sheet, column: str) -> Floats:
    return sheet.checked_numbers(column, "Correct it or leave it blank; for labels, use --task classes.")


def _labels(sheet: Sheet, column: str, task: Task) -> tuple[str, ...]:
    labels = tuple(sorted(sheet.cells(column).normalized().values))
    if len(labels) > MOST_LABELS:
        raise sheet.error(f'"{column}" has {len(labels):,} labels, and at most {MOST_LABELS} can be learned.')
    if task is Task.BINARY and len(labels) > 2:
        raise sheet.error(
            f'"{column}" has {len(labels)} labels ({", ".join(labels)}), but --task binary takes two. '
            "Use --task classes."
        )
    if len({label.casefold() for label in labels}) < len(labels):
        sheet.notes.append(f'Some labels of "{column}" differ only in case, and are kept apart.')
    for label in labels:
        if label.casefold() in NO_NUMBER:
            sheet.notes.append(
                f'"{label}" is taken as a label. If it means no answer, leave those cells blank.'
            )
    return labels


def _label_places(sheet: Sheet, column: str, labels: tuple[str, ...]) -> Floats:
    cells = sheet.cells(column).normalized()
    places = {label: place for place, label in enumerate(labels)}
    known = [places.get(value, len(labels)) for value in cells.values]
    return np.array([*known, None], dtype=np.float64)[cells.codes]


def _most_even_threshold(values: Floats) -> float:
    """Orlov and Artemova (2022) split their ratings where the two classes are nearest in size."""
    levels, counts = np.unique(values, return_counts=True)
    below = np.cumsum(counts)[:-1]
    return float(levels[1:][np.abs(2 * below - len(values)).argmin()])


def _step(values: Floats) -> float:
    """A short scale in halves or tenths keeps its points. Anything finer is rounded to whole numbers."""
    levels = np.unique(values)
    fitting = (step for step in _STEPS if np.allclose(levels / step, np.round(levels / step)))
    return next(fitting, 1.0) if len(levels) <= MOST_LABELS else 1.0
