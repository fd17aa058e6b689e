"""Read a study's items and controls from their tables, checking every row."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, cast

from analysis.errors import InputError
from annotations.definition.checks import expectation_fault
from annotations.definition.study import Control, StudyDefinition

if TYPE_CHECKING:
    import pandas as pd

Tables = Callable[[str], "pd.DataFrame"]
"""Gives the table for a file that the definition names."""
Scores = dict[str, float | str]
"""By the columns of `Scoring.columns`."""

MOST_ITEMS = 5_000_000
MOST_CHARACTERS = 30_000
MOST_CELL_CHARACTERS = 1_000_000
MOST_ID_CHARACTERS = 200


@dataclass(slots=True)
class ItemData:
    """An item or a control before it is stored. `annotations.models.Item` describes the fields."""

    number: int
    key: str
    text: str
    system: str = ""
    source: str = ""
    context: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    control: str = ""
    role: str = ""
    expect: str = ""
    original: int | None = None
    scores: Scores = field(default_factory=dict)


def require_few_enough(name: str, items: int) -> None:
    if items > MOST_ITEMS:
        raise InputError(
            f"{name}: that makes {items:,} items, but a study may have at most {MOST_ITEMS:,}. "
            "Rate a sample, or split the study."
        )


class ItemFile:
    """One table, with the columns that play a role found by name."""

    def __init__(self, name: str, tables: Tables, definition: StudyDefinition) -> None:
        self.name = name
        self.table = tables(name)
        self.spec = definition.items
        if self.table.empty:
            raise InputError(f"{name}: there are no rows below the header.")
        require_few_enough(name, len(self.table))
        for column in self.table.columns:
            cells = self._cells(column)
            if "\0" in column:
                raise InputError(f"{name}: the header holds a null character.")
            if "\0" in "".join(cells):
                self.refuse_rows(column, lambda cell: "\0" in cell, "holds a null character")
            self._refuse_long(column, cells, MOST_CELL_CHARACTERS)

    def find(self, *names: str | None) -> str | None:
        from analysis.tables import find_column

        return find_column(self.table, *filter(None, names))

    def require(self, name: str, advice: str) -> str:
        if column := self.find(name):
            return column
        skipped = "".join(f" {note}" for note in self.table.attrs.get("notes", ()))
        raise InputError(
            f"{self.name}: there is no column named {name}. {advice} "
            f"The columns are: {', '.join(self.table.columns)}.{skipped}"
        )

    def role(self, role: str) -> str | None:
        chosen = getattr(self.spec, role)
        return self.require(chosen, f"It is named under items › {role}.") if chosen else self.find(role)

    def cells(self, column: str | None) -> list[str]:
        return list(map(str.strip, self._cells(column))) if column else [""] * len(self.table)

    def _cells(self, column: str) -> list[str]:
        import numpy as np

        # By way of the array, as pandas would first look at every cell for a missing value.
        return cast(list[str], np.asarray(self.table[column]).tolist())

    def refuse_blanks(self, column: str, cause: str) -> None:
        if not all(self.cells(column)):
            self.refuse_rows(column, lambda cell: not cell.strip(), cause)

    def _refuse_long(self, column: str, cells: list[str], most: int) -> None:
        if max(map(len, cells)) > most:
            self.refuse_rows(column, lambda cell: len(cell) > most, f"has over {most:,} characters")

    def refuse_rows(self, column: str, is_bad: Callable[[str], bool], cause: str) -> None:
        for place, cell in enumerate(self.table[column].tolist()):
            if is_bad(cell):
                raise InputError(f"{self.name}, row {self.table.index[place]}: the column {column} {cause}.")

    def texts(self, column: str) -> list[str]:
        self.refuse_blanks(column, "is empty, so there is nothing to rate")
        texts = self.cells(column)
        self._refuse_long(column, texts, MOST_CHARACTERS)
        return texts

    def contexts(self, advice: str) -> list[list[str]]:
        columns = [self.cells(self.require(name, advice)) for name in self.spec.context]
        return [list(row) for row in zip(*columns, strict=True)] or [[] for _ in range(len(self.table))]

    def other_columns(self, *used: str | None) -> list[dict[str, str]]:
        cells = {name: self._cells(name) for name in self.table.columns if name not in used}
        rows = zip(*cells.values(), strict=True)
        return [dict(zip(cells, row, strict=True)) for row in rows] or [{} for _ in range(len(self.table))]


@dataclass
class Known:
    """What a study has so far, which a further file must not bring again."""

    keys: set[str] = field(default_factory=set)
    contents: set[tuple[str, str, str]] = field(default_factory=set)
    skipped: int = 0

    def add(self, items: Iterable[tuple[str, str, str, str]]) -> None:
        """Each is an item's key, text, system and source."""
        for key, text, system, source in items:
            self.keys.add(key)
            self.contents.add((text, system, source))


def read_items(
    definition: StudyDefinition, name: str, tables: Tables, numbers: Iterator[int], known: Known
) -> list[ItemData]:
    """Read one items file, less its rows that are known. `numbers` counts the study's items."""
    file = ItemFile(name, tables, definition)
    text = file.role("text") or file.require("text", "Name the column to rate under items › text.")
    system, source = file.role("system"), file.role("source")
    if system:
        file.refuse_blanks(system, "is empty, but every item needs its system")
        if system in (text, *(file.find(shown) for shown in definition.items.context)):
            raise InputError(f"{name}: raters would see the column {system}, which names the system.")
    for setting in ("text", "context"):
        if scored := getattr(definition.scoring, setting):
            file.require(scored, f"It is named under scoring › {setting}.")
    if definition.scoring.best_of_each and not source:
        file.require("source", "It is needed for scoring › best_of_each.")
    if known.contents:
        is_new = [
            row not in known.contents for row in zip(*map(file.cells, (text, system, source)), strict=True)
        ]
        known.skipped += is_new.count(False)
        file.table = file.table[is_new]
        if file.table.empty:
            raise InputError(f"{name}: these rows are already in the study.")
    taken = known.keys
    require_few_enough(name, len(taken) + len(file.table))
    item_numbers = list(islice(numbers, len(file.table)))
    id_column = _id_column(file, taken)
    keys = file.cells(id_column) if id_column else list(map(str, item_numbers))
    if not id_column and taken:
        keys = [_free_key(key, taken) for key in keys]
    in_item_column = id_column if id_column == file.find("item") else None
    return list(
        map(
            ItemData,
            item_numbers,
            keys,
            file.texts(text),
            file.cells(system),
            file.cells(source),
            file.contexts("It is named under items › context."),
            file.other_columns(text, system, source, in_item_column),
        )
    )


def _free_key(key: str, taken: Collection[str]) -> str:
    while key in taken:
        key += "+"
    return key


def _id_column(file: ItemFile, taken: Collection[str]) -> str | None:
    """A column named `item` or `id` gives the ids if it can; one that the definition names must."""
    named = file.role("id") if file.spec.id else None
    column = named or file.find("item", "id")
    if column is None:
        return None
    seen = set(taken)
    for row, key in zip(file.table.index, file.cells(column), strict=True):
        if not key or key in seen or len(key) > MOST_ID_CHARACTERS:
            if not named:
                return None
            cause = f"{key} is already in use" if key in seen else "is empty or over 200 characters"
            raise InputError(f"{file.name}, row {row}: the id {cause}.")
        seen.add(key)
    return column


def read_controls(
    definition: StudyDefinition,
    control: Control,
    tables: Tables,
    numbers: Iterator[int],
    items: list[ItemData],
) -> list[ItemData]:
    assert control.file
    file = ItemFile(control.file, tables, definition)
    text = file.find(definition.items.text, "text") or file.require("text", "It holds the control's text.")
    source, expect = file.find(definition.items.source, "source"), file.find("expect")
    giveaway = "Raters see it beside every item, so a control without it would stand out"
    contexts = file.contexts(f"{giveaway}.")
    for place, shown in enumerate(definition.items.context):
        if all(item.context[place] for item in items):
            file.refuse_blanks(file.require(shown, ""), f"is empty. {giveaway}")
    expectations = file.cells(expect)
    for row, condition in zip(file.table.index, expectations, strict=True):
        if fault := condition and _expectation_fault(definition, condition):
            raise InputError(f"{file.name}, row {row}: {fault}")
    rows = zip(
        file.texts(text),
        file.cells(source),
        contexts,
        file.other_columns(text, source, expect, file.find(definition.items.system, "system")),
        expectations,
        strict=True,
    )
    return [
        ItemData(
            next(numbers),
            f"{control.name}-{place}",
            shown,
            source=group,
            context=context,
            columns=columns,
            control=control.name,
            role="file",
            expect=own_expectation or control.expect,
        )
        for place, (shown, group, context, columns, own_expectation) in enumerate(rows, start=1)
    ]


def _expectation_fault(definition: StudyDefinition, condition: str) -> str | None:
    try:
        return expectation_fault(definition, condition)
    except InputError as error:
        return str(error)
