"""The one reader of tables: items, controls and ratings, as people really save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd

from analysis.cells import cell_text, header_key, unguard_formula
from analysis.errors import InputError
from analysis.table_formats import SAMPLE_ROWS, Grid, delimited_grid, json_records, xlsx_grid

_SEPARATOR_OF = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_XLSX_SUFFIXES = (".xlsx", ".xlsm")
_COMMA_NUMBER = re.compile(r"(?:[+-]?\d+(?:,\d+)?(?:[eE][+-]?\d+)?)?")
_CHUNK_ROWS = 500
_TEXT_HEADERS = {"text", "sentence", "utterance", "tweet", "prompt", "source", "hypothesis", "translation"}


def read_table(path: Path, *, name: str | None = None) -> pd.DataFrame:
    """Read a CSV, TSV, JSON Lines or xlsx file, by its extension, into a table of text.

    Cells are as typed ("NA" and "007" stay), less the space around them; a blank is "". In a file
    with semicolons, a column of numbers with decimal commas gets points. The index is the row's
    number in the file, and `attrs["notes"]` says what was skipped.

    Args:
        path: The file to read.
        name: What to call the file in messages. Its extension, if it has one, gives the format.

    Raises:
        InputError: With the file, the place and the cause.
    """
    path = Path(path)
    name = name or str(path)
    suffix = (Path(name).suffix or path.suffix).lower()
    try:
        if suffix in _SEPARATOR_OF:
            return _grid_table(delimited_grid(path, name, _SEPARATOR_OF[suffix]), name)
        if suffix in _XLSX_SUFFIXES:
            return _grid_table(xlsx_grid(path, name), name)
        if suffix in _JSON_SUFFIXES:
            return _records_table(json_records(path, name), name)
        path.open("rb").close()  # A missing file or a folder is the likelier mistake.
    except OSError as error:
        raise InputError(f"{name}: {(error.strerror or str(error)).lower()}.") from None
    raise InputError(f"{name}: cannot read this kind of file. Save it as .csv, .tsv, .jsonl or .xlsx.")


def find_column(frame: pd.DataFrame, *names: str) -> str | None:
    """Return the column with the first of these names, ignoring case and surrounding space."""
    columns = {header_key(str(column)): column for column in frame.columns}
    return next((columns[key] for key in map(header_key, names) if key in columns), None)


class _Cleaned(dict[str, str]):
    """Cleans each distinct cell once and shares the result, which keeps a long table small."""

    def __init__(self, guarded: bool) -> None:
        self.guarded = guarded

    def __missing__(self, cell: str) -> str:
        self[cell] = cleaned = (unguard_formula(cell) if self.guarded else cell).strip()
        return cleaned


def _grid_table(grid: Grid, name: str) -> pd.DataFrame:
    sample = list(islice(grid.rows, SAMPLE_ROWS))
    while len(sample) and not any(map(_filled, sample[-SAMPLE_ROWS:])):
        if not (more := list(islice(grid.rows, SAMPLE_ROWS))):
            break
        sample += more
    if not any(map(_filled, sample)):
        raise InputError(f"{name}: the file is empty.")
    top = _header_position(sample, grid.separator)
    cleaned = _Cleaned(guarded=grid.separator is not None)
    header = [cleaned[cell] for cell in sample[top]]
    rows: Iterator[list[str]] = chain(sample[top + 1 :], grid.rows)
    if grid.separator is None:
        # A sheet has no ragged rows: a cell beside the table is in a column without a name.
        sheet = list(rows)
        header += [""] * (max(map(len, sheet), default=0) - len(header))
        rows = (row + [""] * (len(header) - len(row)) for row in sheet)
    columns = _columns(rows, header, top + 2, cleaned, name)
    if grid.separator == ";":
        columns = [_with_decimal_points(column) for column in columns]
    named = [
        (title or f"column {position}", column)
        for position, (title, column) in enumerate(zip(header, columns, strict=True), 1)
        if title or any(column)
    ]
    table = _frame(named, range(top + 2, top + 2 + len(columns[0])), f"{name}, row {top + 1}")
    skipped = (f"Took row {top + 1} as the header.",) if any(map(_filled, sample[:top])) else ()
    table.attrs["notes"] = (*grid.notes, *skipped)
    return table


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _header_position(sample: list[list[str]], separator: str | None) -> int:
    """Skip titles and export details: rows that are far narrower than the table, or set apart from it."""
    counts = [_filled(row) for row in sample]
    used = [position for position, count in enumerate(counts) if count]
    usual = median_high(counts[position] for position in used[len(used) // 2 :])
    first_full = next(position for position in used if counts[position] >= usual)
    for position in used:
        narrow = 2 * counts[position] <= usual
        set_apart = 0 in counts[position:first_full] and not _is_header_of(sample, position)
        if position == first_full or not (narrow or set_apart):
            break
    first = used[0]
    if separator and len(sample[first]) == 1:
        # Not a title above a table, but one column of sentences with commas in them.
        named = header_key(sample[first][0]) in _TEXT_HEADERS
        wider_below = any(_filled(row[len(sample[position]) :]) for row in sample[position:])
        if named or (wider_below and used[1:2] == [first + 1]):
            return first
    return position


def _is_header_of(sample: list[list[str]], position: int) -> bool:
    """Whether the row names every column below it, except perhaps the first."""
    named = {column for column, cell in enumerate(sample[position]) if cell.strip()} | {0}
    below = (column for row in sample[position + 1 :] for column, cell in enumerate(row) if cell.strip())
    return named.issuperset(below)


def _columns(
    rows: Iterator[list[str]], header: list[str], first_number: int, cleaned: _Cleaned, name: str
) -> list[list[str]]:
    width = len(header)
    columns: list[list[str]] = [[] for _ in header]
    shortest = (width, 0)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        if set(map(len, chunk)) != {width}:
            for number, row in enumerate(chunk, first_number + len(columns[0])):
                if _filled(row[width:]):
                    raise InputError(
                        f"{name}, row {number}: {len(row)} cells, but the header has {width}. "
                        "A cell that contains the separator needs quotation marks around it."
                        + " A single column of sentences needs none in a file named .tsv."
                        * (width == 1)
                    )
                if len(row) < shortest[0] and _filled(row):
                    shortest = (len(row), number)
                row[:] = row[:width] + [""] * (width - len(row))
        for column, cells in zip(columns, zip(*chunk, strict=True), strict=True):
            column.extend(map(cleaned.__getitem__, cells))
    # MTurk leaves off a row's last blank cells. Elsewhere a short row may have lost any of its cells.
    length, number = shortest
    if any(map(any, columns[length:])) and list(map(header_key, header[-2:])) != ["approve", "reject"]:
        raise InputError(
            f"{name}, row {number}: {length} cell{'s' * (length != 1)}, but the header has {width}. "
            "Add the missing cells, even if they are blank, or remove the row."
        )
    return columns


def _with_decimal_points(column: list[str]) -> list[str]:
    if not all(map(_COMMA_NUMBER.fullmatch, set(column))):
        return column
    pointed = {cell: cell.replace(",", ".") for cell in set(column)}
    return list(map(pointed.__getitem__, column))


def _records_table(records: Iterable[tuple[int, dict[str, object]]], name: str) -> pd.DataFrame:
    cleaned = _Cleaned(guarded=False)
    columns: dict[str, list[str]] = {}
    numbers: list[int] = []
    records = iter(records)
    while chunk := list(islice(records, _CHUNK_ROWS)):
        for key in dict.fromkeys(key for _, record in chunk for key in record):
            if key not in columns:
                columns[key] = [""] * len(numbers)
        for key, column in columns.items():
            column.extend([cleaned[cell_text(record.get(key))] for _, record in chunk])
        numbers.extend(number for number, _ in chunk)
    if not columns:
        raise InputError(f"{name}: the file is empty.")
    return _frame([(key.strip(), column) for key, column in columns.items()], numbers, name)


def _frame(columns: list[tuple[str, list[str]]], numbers: Sequence[int], header_place: str) -> pd.DataFrame:
    seen: set[str] = set()
    for title, _ in columns:
        if header_key(title) in seen:
            raise InputError(f'{header_place}: two columns are named "{title}". Give each its own name.')
        seen.add(header_key(title))
    arrays = {title: np.array(column, dtype=object) for title, column in columns}
    blank = np.arange(len(numbers))
    for array in arrays.values():
        blank = blank[array[blank] == ""]
    table = pd.DataFrame(arrays, index=np.asarray(numbers, dtype=np.int64), dtype=str, copy=False)
    return table.drop(table.index[blank]) if len(blank) else table
