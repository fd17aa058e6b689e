"""A table of results, described once and shown in the terminal, the page, CSV and LaTeX."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from analysis.report import wording

Row = TypeVar("Row")


@dataclass(frozen=True)
class Style:
    """How a value is shown. A CSV file has the value itself, a pair being split over `parts`."""

    show: Callable[[Any], str]
    is_text: bool = False
    parts: tuple[str, ...] = ()


TEXT = Style(wording.printable, is_text=True)
COUNT = Style("{:,}".format)
NUMBER = Style(wording.number)
FINE_NUMBER = Style(lambda value: wording.number(value, 3))
PERCENT = Style(wording.percent)
P_VALUE = Style(wording.p_value)
YES_NO = Style(lambda value: "yes" if value else "no", is_text=True)
INTERVAL = Style(wording.span, parts=("low", "high"))
PERCENT_INTERVAL = Style(lambda ends: "[{}, {}]".format(*map(wording.percent, ends)), parts=("low", "high"))
RANK = Style(wording.rank_range, parts=("best", "worst"))


@dataclass(frozen=True)
class Column(Generic[Row]):
    key: str
    """The column's name in a CSV file."""
    title: str
    style: Style
    value: Callable[[Row], object]


@dataclass(frozen=True)
class Table:
    """`name` is the table's part of a file name; `note` says how to read it."""

    name: str
    title: str
    note: str
    columns: tuple[Column[Any], ...]
    rows: Sequence[Sequence[object]]

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def titles(self) -> list[str]:
        return [wording.printable(column.title) for column in self.columns]

    def shown(self) -> list[list[str]]:
        return [
            [
                column.style.show(value)
                if value is not None
                else ""
                if column.style.is_text
                else wording.NOTHING
                for column, value in zip(self.columns, row, strict=True)
            ]
            for row in self.rows
        ]

    def head(self, most: int) -> "Table":
        if len(self.rows) <= most:
            return self
        note = (
            f"{self.note} These are the first {most:,} of {len(self.rows):,} rows; the CSV file has them all."
        )
        return replace(self, rows=self.rows[:most], note=note.strip())

    def without(self, *keys: str) -> "Table":
        kept = [place for place, column in enumerate(self.columns) if column.key not in keys]
        rows = [[row[place] for place in kept] for row in self.rows]
        return replace(self, columns=tuple(self.columns[place] for place in kept), rows=rows)

    def csv_columns(self) -> list[str]:
        return [
            name
            for column in self.columns
            for name in [f"{column.key}_{part}" for part in column.style.parts] or [column.key]
        ]

    def csv_rows(self) -> Iterator[tuple[object, ...]]:
        filled: list[Sequence[object]] = []
        for column, values in zip(self.columns, zip(*self.rows, strict=True), strict=False):
            unknown = (None,) * len(column.style.parts)
            filled += zip(*(value or unknown for value in values), strict=True) if unknown else [values]
        return zip(*filled, strict=True)


def tabulate(
    name: str, title: str, note: str, source: Iterable[Row], columns: Sequence[Column[Row]]
) -> Table:
    """Make one row from each element of `source`, leaving out the columns that no row fills."""
    elements = list(source)
    every = ((column, list(map(column.value, elements))) for column in columns)
    filled = [(column, values) for column, values in every if any(value is not None for value in values)]
    rows = list(zip(*(values for _, values in filled), strict=True))
    return Table(name, title, note, tuple(column for column, _ in filled), rows)
