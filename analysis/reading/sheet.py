"""A table on its way to becoming ratings: its columns as text or numbers, and errors that name a cell."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.cells import NO_NUMBER, cell_text, column_numbers, has_doubtful_mark, header_key, loose_key
from analysis.errors import InputError

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Codes = NDArray[np.integer[Any]]

MOST_LABELS = 30


@dataclass(frozen=True)
class Cells:
    """A column of text, held as its distinct values so that each is examined once."""

    codes: Codes
    """For each row, its place in `values`; -1 where blank."""
    values: list[str]

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> "Cells":
        try:
            codes, distinct = column.factorize()
        except TypeError:  # Lists cannot be hashed.
            codes, distinct = column.map(cell_text, na_action="ignore").factorize()
        return cls.merged(codes, map(str.strip, map(cell_text, distinct.tolist())))

    @classmethod
    def merged(cls, codes: Codes, texts: Iterable[str]) -> "Cells":
        """Build from texts that may repeat or be blank."""
        places = {"": -1}
        recoded = [places.setdefault(text, len(places) - 1) for text in texts]
        return cls(np.array([*recoded, -1], dtype=np.int64)[codes], list(places)[1:])

    @property
    def filled(self) -> Mask:
        return self.codes >= 0

    @property
    def are_labels(self) -> bool:
        """Whether a few values recur, as categories do and free text does not."""
        return 1 < len(self.values) <= min(MOST_LABELS, int(np.count_nonzero(self.filled)) / 2)

    def where(self, verdicts: Iterable[bool]) -> Mask:
        """Spread one verdict for each of `values` over the rows. A blank is False."""
        return np.array([*verdicts, False], dtype=bool)[self.codes]

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is not a number."""
        return np.array([*column_numbers(self.values), None], dtype=np.float64)[self.codes]

    def normalized(self) -> "Cells":
        """Make one name of those that look the same: any kind of space, and "é" as one character or two."""
        names = [unicodedata.normalize("NFC", " ".join(value.split())) for value in self.values]
        return self if names == self.values else Cells.merged(self.codes, names)

    def categorical(self) -> pd.Categorical:
        """Categories are sorted, so that nothing downstream depends on the order of the rows."""
        order = sorted(range(len(self.values)), key=self.values.__getitem__)
        places = np.append(np.argsort(order), -1).astype(np.int64)
        categories: pd.Index[Any] = pd.Index([self.values[place] for place in order], dtype=str)
        return pd.Categorical.from_codes(places[self.codes], categories=categories)


def group_codes(*columns: Codes) -> Codes:
    """Number the distinct combinations of several columns of codes, from 0."""
    combined = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        combined = pd.factorize(combined * (codes.max(initial=0) + 2) + codes + 1)[0].astype(np.int64)
    return combined


def first_rows(groups: Codes) -> Codes:
    """For each group, the first row that belongs to it."""
    first = np.zeros(groups.max(initial=-1) + 1, dtype=np.int64)
    first[groups[::-1]] = np.arange(len(groups))[::-1]
    return first


def is_constant_within(values: NDArray[Any], groups: Codes) -> bool:
    return bool((values == values[first_rows(groups)][groups]).all())


def joined(*columns: Cells) -> Cells:
    """One name for each combination of cells, blank where the last column is."""
    groups = group_codes(*(column.codes for column in columns))
    first = first_rows(groups)
    parts = [np.array([*column.values, ""], dtype=object)[column.codes[first]] for column in columns]
    names = (" | ".join(cell.replace("|", "||") for cell in cells) for cells in zip(*parts, strict=True))
    return Cells.merged(np.where(columns[-1].filled, groups, -1), names)


@dataclass
class Sheet:
    """A table with a name, whose columns are found however the user spells them.

    Attributes:
        frame: The table, indexed by the row numbers that messages use.
        name: What messages call the table.
        origins: For a column that was stacked from several, the file's column of each row.
        notes: What has been decided on the user's behalf.
    """

    frame: pd.DataFrame
    name: str
    origins: dict[str, "pd.Series[str]"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _cells: dict[str, Cells] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def reshaped(self, frame: pd.DataFrame, origins: dict[str, "pd.Series[str]"] | None = None) -> "Sheet":
        return Sheet(frame, self.name, origins or {}, self.notes)

    def cells(self, column: str) -> Cells:
        if column not in self._cells:
            self._cells[column] = Cells.of(self.frame[column])
        return self._cells[column]

    def find(self, names: Sequence[str], skip: Iterable[str | None] = ()) -> str | None:
        """Return the column with the first of these names, however it is spelled."""
        skipped = set(skip)
        columns = [column for column in reversed(self.columns) if column not in skipped]
        spellings = [(key, {key(column): column for column in columns}) for key in (header_key, loose_key)]
        matches = (known.get(key(name)) for name in names for key, known in spellings if key(name))
        return next((column for column in matches if column is not None), None)

    def find_each(self, names: Iterable[str]) -> list[str]:
        """Return the columns for those of the names that have one."""
        return [column for name in names if (column := self.find([name]))]

    def require(self, name: str, option: str) -> str:
        column = self.find([name])
        if column is None:
            raise self.error(f'no column is named "{name}" ({option}). {self.listing()}')
        return column

    def listing(self) -> str:
        shown = ", ".join(_shortened(column) for column in self.columns[:40])
        return f"The columns are: {shown}{', …' if len(self.columns) > 40 else '.'}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    def refuse(self, column: str, bad: Mask, cause: str) -> None:
        """Raise for the first bad cell, if there is one. `cause` follows the cell's text."""
        if not bad.any():
            return
        row = int(bad.argmax())
        cells = self.cells(column)
        shown = f'"{_shortened(cells.values[cells.codes[row]])}"' if cells.filled[row] else "the cell"
        origin = self.origins[column].iloc[row] if column in self.origins else column
        more = f" ({bad.sum() - 1:,} more like it.)" if bad.sum() > 1 else ""
        raise InputError(
            f'{self.name}, row {self.frame.index[row]}, column "{origin}": {shown} {cause}{more}'
        )

    def numbers(self, column: str) -> tuple[Floats, Mask]:
        """Return a column's numbers, and where it has a word instead. "NA" is blank, not a word."""
        series = self.frame[column]
        if pd.api.types.is_numeric_dtype(series) and not pd.api.types.is_bool_dtype(series):
            numbers = series.to_numpy(dtype=np.float64, na_value=np.nan)
            return np.where(np.isinf(numbers), np.nan, numbers), np.isinf(numbers)
        cells = self.cells(column)
        numbers = cells.numbers
        words = cells.filled & np.isnan(numbers)
        if words.any():
            words &= ~cells.where(value.casefold() in NO_NUMBER for value in cells.values)
        return numbers, words

    def is_mostly_numbers(self, column: str) -> bool:
        numbers, words = self.numbers(column)
        count = np.count_nonzero(~np.isnan(numbers))
        if count == 0 and words.any():  # Numbers such as 1,234 are refused later, with the reason.
            return all(map(has_doubtful_mark, self.cells(column).values))
        return bool(count > 0 and count >= words.sum())

    def checked_numbers(self, column: str, advice: str, ignore: Mask | None = None) -> Floats:
        numbers, words = self.numbers(column)
        if ignore is not None:
            words &= ~ignore
        if words.any():
            cells = self.cells(column)
            unclear = cells.where(map(has_doubtful_mark, cells.values))
            self.refuse(
                column,
                words & unclear,
                "could have a decimal comma or thousands. Use a decimal point, and no mark for thousands.",
            )
            self.refuse(column, words, f"is not a number. {advice}")
        return numbers


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 40 else f"{text[:39]}…"
