"""The one reader of tables: items, controls, ratings, pairs and word lists, as people really save them."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice, starmap, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.cells import cell_text, header_key, unguard_formula
from analysis.errors import InputError
from analysis.table_formats import (
    JSON_SUFFIXES,
    SEPARATOR_OF,
    WORKBOOK_SUFFIXES,
    Grid,
    json_records,
    read_grid,
)
from analysis.table_layout import (
    CHUNK_ROWS,
    Chunk,
    body_chunks,
    filled_cells,
    header_position,
    opening_rows,
    optional_header,
)
from analysis.table_limits import counted_lines, require_table_fits
from analysis.text_files import opened

_COMMA_NUMBER = re.compile(r"(?:[+-]?\d+(?:,\d+)?(?:[eE][+-]?\d+)?)?")
_NO_ROWS = np.empty(0, dtype=np.int64)
_Columns = tuple[NDArray[np.int64], list[tuple[str, ...]]]
"""Some rows: their numbers, and their cells by column, in tuples that the garbage collector passes over."""


def read_table(path: Path, *, name: str | None = None) -> pd.DataFrame:
    """Read CSV, TSV, JSON Lines or a workbook, by its extension, into a table of text.

    Cells are as typed ("NA" and "007" stay), less the space around them; a blank is "". In a file
    with semicolons, a column of numbers with decimal commas gets points. The index is the row's
    number in the file, and `attrs["notes"]` says what was skipped.

    Args:
        path: The file to read.
        name: What to call the file in messages. Its extension, if it has one, gives the format.

    Raises:
        InputError: With the file, the place and the cause.
    """
    scan = _scanner(Path(path), name, whole=True)()
    chunks = list(scan.chunks)
    columns: list[list[str]] = [[] for _ in scan.header]
    for numbers, part in chunks:
        # In JSON Lines, a column may first appear far down.
        for column, cells in zip_longest(columns, part):
            column.extend(cells or [""] * len(numbers))
    return scan.table(np.concatenate([_NO_ROWS, *(numbers for numbers, _ in chunks)]), columns)


def table_parts(path: Path, *, name: str | None = None) -> Callable[[], Iterator[pd.DataFrame]]:
    """Check a whole file, and return a function that yields `read_table`'s result a few rows at a time.

    Memory does not grow with a CSV, TSV or JSON Lines file. There is always a first part, with the columns.
    """
    scan = _scanner(Path(path), name, whole=False)
    checked = scan()
    deque(checked.chunks, maxlen=0)
    header = checked.table(_NO_ROWS, [])

    def parts() -> Iterator[pd.DataFrame]:
        yield header
        yield from starmap(checked.table, scan().chunks)

    return parts


@dataclass(frozen=True)
class Rows:
    header: list[str]
    """Empty if the file has none."""
    rows: list[tuple[int, list[str]]]
    """Each row that is not blank: its number, and its cells up to the last that is filled."""
    notes: tuple[str, ...] = ()

    @cached_property
    def width(self) -> int:
        return max([len(self.header), *(len(cells) for _, cells in self.rows)])


def read_rows(path: Path, is_header: Callable[[Sequence[str]], bool], *, words: bool = False) -> Rows:
    """Read a table of tokenised text, which may lack a header and whose rows may differ in length.

    Args:
        path: The file. One with an unknown extension is read as TSV.
        is_header: Says whether these cells are a header.
        words: It is a list of words, so a row of one cell is split at its spaces.

    Raises:
        InputError: With the file, the place and the cause.
    """
    name, suffix = str(path), path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        table = read_table(path)
        records = zip(table.index, table.to_numpy().tolist(), strict=True)
        return Rows(list(table.columns), [(int(number), _trimmed(cells)) for number, cells in records])

    def cells(row: list[str]) -> list[str]:
        trimmed = _trimmed(row)
        return trimmed[0].split() if words and len(trimmed) == 1 else trimmed

    grid = read_grid(path, name, suffix, tokenised=True)
    sample = _sample(grid, name)
    top, has_header = optional_header(sample, lambda row: is_header(cells(row)))
    header = cells(sample[top]) if has_header else []
    notes = _notes_above(grid, sample[:top], "the header" if has_header else "the first of the table")
    chunks = body_chunks(lambda: map(cells, grid.rows()), top + has_header, header, notes)
    rows = [(number, row) for first, chunk in chunks for number, row in enumerate(chunk, first) if row]
    if has_header and grid.separator:  # Only then can Evalsite have written it.
        rows = [(number, list(map(unguard_formula, row))) for number, row in rows]
    return Rows(header, rows, tuple(notes))


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def check_overwriting(path: Path, table: pd.DataFrame, out: Path) -> None:
    """Refuse to write a table over the file that it was read from, if the file may hold more than that."""
    may_hold_more = path.suffix.lower() in WORKBOOK_SUFFIXES or table.attrs.get("notes")
    if may_hold_more and out.exists() and out.samefile(path):
        raise InputError(
            f"{out}: writing over it would lose all but the table, such as titles, formulas and other "
            "sheets. Name another file with --out."
        )


def find_column(frame: pd.DataFrame, *names: str) -> str | None:
    """Return the column with the first of these names, ignoring case and surrounding space."""
    columns = {header_key(str(column)): column for column in frame.columns}
    return next((columns[key] for key in map(header_key, names) if key in columns), None)


class _Cleaned(dict[str, str]):
    """Cleans each distinct cell once and shares the result, which keeps a long table small."""

    def __init__(self, guarded: bool, share_cells: bool) -> None:
        self.guarded, self.share_cells = guarded, share_cells

    def __missing__(self, cell: str) -> str:
        cleaned = (unguard_formula(cell) if self.guarded and cell[:1] == "'" else cell).strip()
        if self.share_cells:
            self[cell] = cleaned
        return cleaned


@dataclass
class _Scan:
    """One pass over a file. Some things about a column are known only when all its cells have gone by."""

    header: list[str]
    header_place: str
    notes: list[str] = field(default_factory=list)
    chunks: Iterator[_Columns] = field(init=False)
    used: set[int] = field(default_factory=set)
    """The columns that are kept: those with a name or a cell."""
    decimal_commas: set[int] = field(default_factory=set)

    def table(self, numbers: NDArray[np.int64], columns: Sequence[Sequence[str]]) -> pd.DataFrame:
        named = []
        for place in sorted(self.used):
            cells = columns[place] if place < len(columns) else [""] * len(numbers)
            if place in self.decimal_commas:
                pointed = {cell: cell.replace(",", ".") for cell in set(cells)}
                cells = list(map(pointed.__getitem__, cells))
            named.append((self.header[place] or f"column {place + 1}", cells))
        table = _frame(named, numbers, self.header_place)
        table.attrs["notes"] = tuple(self.notes)
        return table


def _scanner(path: Path, name: str | None, *, whole: bool) -> Callable[[], _Scan]:
    """Return what starts a pass. `whole` says that the rows will all be kept."""
    name = name or str(path)
    suffix = (Path(name).suffix or path.suffix).lower()
    if suffix in JSON_SUFFIXES:
        return partial(
            _scan_records, path, name, whole, counted_lines(path, name, whole=whole, any_length=True)
        )
    if suffix in SEPARATOR_OF or suffix in WORKBOOK_SUFFIXES:
        return partial(_scan_grid, read_grid(path, name, suffix, whole=whole), name, whole)
    with opened(path, name):  # A missing file or a folder is the likelier mistake.
        raise InputError(f"{name}: cannot read this kind of file. Save it as .csv, .tsv, .jsonl or .xlsx.")


def _sample(grid: Grid, name: str) -> list[list[str]]:
    if sample := opening_rows(grid.rows()):
        return sample
    raise InputError(f"{name}: the file is empty.")


def _notes_above(grid: Grid, skipped: list[list[str]], role: str) -> list[str]:
    notes = list(grid.notes)
    if any(map(filled_cells, skipped)):
        notes.append(f"Took row {len(skipped) + 1} as {role}.")
    return notes


def _scan_grid(grid: Grid, name: str, share_cells: bool) -> _Scan:
    sample = _sample(grid, name)
    top = header_position(sample, grid.separator)
    cleaned = _Cleaned(grid.separator is not None, share_cells)
    header = [cleaned[cell] for cell in sample[top]]
    require_table_fits(name, grid.lines, len(header))
    scan = _Scan(header, f"{name}, row {top + 1}", _notes_above(grid, sample[:top], "the header"))
    scan.used = {place for place, title in enumerate(header) if title}
    scan.decimal_commas = set(range(len(header))) if grid.separator == ";" else set()
    scan.chunks = _grid_columns(scan, body_chunks(grid.rows, top + 1, sample[top], scan.notes), cleaned, name)
    return scan


def _grid_columns(scan: _Scan, chunks: Iterator[Chunk], cleaned: _Cleaned, name: str) -> Iterator[_Columns]:
    width = len(scan.header)
    blank = set(range(width))
    shortest = (width, 0)
    for first_number, chunk in chunks:
        if set(map(len, chunk)) != {width}:
            for number, row in enumerate(chunk, first_number):
                if filled_cells(row[width:]):
                    raise InputError(
                        f"{name}, row {number}: {len(row)} cells, but the header has {width}. "
                        "A cell that contains the separator needs quotation marks around it."
                        + (" One column of sentences needs none in a file named .tsv." if width == 1 else "")
                    )
                if len(row) < shortest[0] and filled_cells(row):
                    shortest = (len(row), number)
                row[:] = row[:width] + [""] * (width - len(row))
        columns = [tuple(map(cleaned.__getitem__, cells)) for cells in zip(*chunk, strict=True)]
        blank = {place for place in blank if not any(columns[place])}
        scan.decimal_commas = {
            place for place in scan.decimal_commas if all(map(_COMMA_NUMBER.fullmatch, set(columns[place])))
        }
        yield np.arange(first_number, first_number + len(chunk)), columns
    scan.used |= set(range(width)) - blank
    # MTurk leaves off a row's last blank cells. Elsewhere a short row may have lost any of its cells.
    length, number = shortest
    is_mturk = list(map(header_key, scan.header[-2:])) == ["approve", "reject"]
    if not blank.issuperset(range(length, width)) and not is_mturk:
        raise InputError(
            f"{name}, row {number}: {length} cell{'s' * (length != 1)}, but the header has {width}. "
            "Add the missing cells, even if they are blank, or remove the row."
        )


def _scan_records(path: Path, name: str, share_cells: bool, lines: int) -> _Scan:
    scan = _Scan([], name)
    scan.chunks = _record_columns(scan, json_records(path, name), _Cleaned(False, share_cells), name, lines)
    return scan


def _record_columns(
    scan: _Scan, records: Iterator[tuple[int, dict[str, object]]], cleaned: _Cleaned, name: str, lines: int
) -> Iterator[_Columns]:
    keys: dict[str, None] = {}
    while chunk := list(islice(records, CHUNK_ROWS)):
        keys.update(dict.fromkeys(key for _, record in chunk for key in record))
        # In an array, a record's number is its place, and the lines say nothing.
        require_table_fits(name, lines and max(lines, chunk[-1][0]), len(keys))
        columns = [tuple(cleaned[cell_text(record.get(key))] for _, record in chunk) for key in keys]
        yield np.array([number for number, _ in chunk]), columns
    if not keys:
        raise InputError(f"{name}: the file is empty.")
    scan.header = [key.strip() for key in keys]
    scan.used = set(range(len(keys)))


def _frame(
    columns: list[tuple[str, Sequence[str]]], numbers: NDArray[np.int64], header_place: str
) -> pd.DataFrame:
    seen: set[str] = set()
    for title, _ in columns:
        if header_key(title) in seen:
            raise InputError(f'{header_place}: two columns are named "{title}". Give each its own name.')
        seen.add(header_key(title))
    arrays = {title: np.array(column, dtype=object) for title, column in columns}
    blank = np.arange(len(numbers))
    for array in arrays.values():
        blank = blank[array[blank] == ""]
    table = pd.DataFrame(arrays, index=numbers, dtype=str, copy=False)
    return table.drop(table.index[blank]) if len(blank) else table
