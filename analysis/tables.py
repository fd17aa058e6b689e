"""The one reader of tables: items, controls and ratings, as people really save them."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice, starmap
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.cells import cell_text, header_key, unguard_formula
from analysis.errors import InputError
from analysis.table_formats import SAMPLE_ROWS, Grid, delimited_grid, json_records, xlsx_grid
from analysis.table_limits import counted_lines, require_sheet_fits, require_table_fits

_SEPARATOR_OF = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_XLSX_SUFFIXES = (".xlsx", ".xlsm")
_COMMA_NUMBER = re.compile(r"(?:[+-]?\d+(?:,\d+)?(?:[eE][+-]?\d+)?)?")
_CHUNK_ROWS = 500
_NO_ROWS = np.empty(0, dtype=np.int64)
_Chunk = tuple[NDArray[np.int64], list[list[str]]]
"""Some rows: their numbers, and their cells by column."""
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
    with _scanning(Path(path), name) as scan:
        numbers: list[NDArray[np.int64]] = []
        columns: list[list[str]] = []
        for chunk_numbers, chunk in scan.chunks:
            columns += ([""] * sum(map(len, numbers)) for _ in chunk[len(columns) :])
            for column, cells in zip(columns, chunk, strict=True):
                column += cells
            numbers.append(chunk_numbers)
        return scan.table(np.concatenate([_NO_ROWS, *numbers]), columns)


def table_parts(path: Path, *, name: str | None = None) -> Callable[[], Iterator[pd.DataFrame]]:
    """Check a whole file, and return a function that yields `read_table`'s result a few rows at a time.

    Memory does not grow with a CSV, TSV or JSON Lines file. There is always a first part, with the columns.
    """
    with _scanning(Path(path), name, whole=False) as whole:
        deque(whole.chunks, maxlen=0)
        header = whole.table(_NO_ROWS, [])

    def parts() -> Iterator[pd.DataFrame]:
        yield header
        with _scanning(Path(path), name, whole=False) as scan:
            yield from starmap(whole.table, scan.chunks)

    return parts


@dataclass(frozen=True)
class Rows:
    header: list[str]
    """Empty if the file has none."""
    rows: list[tuple[int, list[str]]]
    """Each row that is not blank: its number, and its cells up to the last that is filled."""
    notes: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return max(len(self.header), *(len(cells) for _, cells in self.rows))


def read_rows(path: Path, is_header: Callable[[Sequence[str]], bool]) -> Rows:
    """Read a table of tokenised text, which may lack a header and whose rows may differ in length.

    A file with an unknown extension is read as TSV. Rows above the header are left out.

    Raises:
        InputError: With the file, the place and the cause.
    """
    name, suffix = str(path), path.suffix.lower()
    if suffix in _JSON_SUFFIXES:
        table = read_table(path)
        records = zip(table.index, table.to_numpy().tolist(), strict=True)
        return Rows(list(table.columns), [(int(number), _trimmed(cells)) for number, cells in records])
    try:
        if suffix in _XLSX_SUFFIXES:
            grid = xlsx_grid(path, name)
        else:
            counted_lines(path, name)
            grid = delimited_grid(path, name, _SEPARATOR_OF.get(suffix, "\t"), tokenised=True)
    except OSError as error:
        raise InputError(f"{name}: {(error.strerror or str(error)).lower()}.") from None
    rows = [(number, cells) for number, row in enumerate(grid.rows, 1) if (cells := _trimmed(row))]
    if not rows:
        raise InputError(f"{name}: the file is empty.")
    sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
    usual = median_high(map(_filled, sample))
    for top, cells in enumerate(sample):
        if is_header(cells):
            skipped = (f"Took row {rows[top][0]} as the header.",) if top else ()
            guarded = grid.separator is not None
            below = [(n, list(map(unguard_formula, row)) if guarded else row) for n, row in rows[top + 1 :]]
            return Rows(cells, below, (*grid.notes, *skipped))
        if _filled(cells) >= usual:
            break
    return Rows([], rows, grid.notes)


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def check_overwriting(path: Path, table: pd.DataFrame, out: Path) -> None:
    """Refuse to write a table over the file that it was read from, if the file may hold more than that."""
    may_hold_more = path.suffix.lower() in _XLSX_SUFFIXES or table.attrs.get("notes")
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
    notes: tuple[str, ...] | None = None
    chunks: Iterator[_Chunk] = field(init=False)
    used: set[int] = field(default_factory=set)
    """The columns that are kept: those with a name or a cell."""
    decimal_commas: set[int] = field(default_factory=set)

    def table(self, numbers: NDArray[np.int64], columns: list[list[str]]) -> pd.DataFrame:
        named = []
        for place in sorted(self.used):
            cells = columns[place] if place < len(columns) else [""] * len(numbers)
            if place in self.decimal_commas:
                pointed = {cell: cell.replace(",", ".") for cell in set(cells)}
                cells = list(map(pointed.__getitem__, cells))
            named.append((self.header[place] or f"column {place + 1}", cells))
        table = _frame(named, numbers, self.header_place)
        if self.notes is not None:
            table.attrs["notes"] = self.notes
        return table


@contextmanager
def _scanning(path: Path, name: str | None, *, whole: bool = True) -> Iterator[_Scan]:
    """`whole` says that the rows will all be kept, so that their number is limited."""
    name = name or str(path)
    suffix = (Path(name).suffix or path.suffix).lower()
    try:
        if suffix in _SEPARATOR_OF:
            lines = counted_lines(path, name, whole=whole)
            yield _scan_grid(delimited_grid(path, name, _SEPARATOR_OF[suffix]), name, whole, lines)
        elif suffix in _XLSX_SUFFIXES:
            yield _scan_grid(xlsx_grid(path, name), name, whole, 0)
        elif suffix in _JSON_SUFFIXES:
            lines = counted_lines(path, name, whole=whole, any_length=True)
            scan = _Scan([], name)
            scan.chunks = _record_chunks(scan, json_records(path, name), _Cleaned(False, whole), name, lines)
            yield scan
        else:
            path.open("rb").close()  # A missing file or a folder is the likelier mistake.
            raise InputError(
                f"{name}: cannot read this kind of file. Save it as .csv, .tsv, .jsonl or .xlsx."
            )
    except OSError as error:
        raise InputError(f"{name}: {(error.strerror or str(error)).lower()}.") from None


def _scan_grid(grid: Grid, name: str, share_cells: bool, lines: int) -> _Scan:
    sample = list(islice(grid.rows, SAMPLE_ROWS))
    while len(sample) and not any(map(_filled, sample[-SAMPLE_ROWS:])):
        if not (more := list(islice(grid.rows, SAMPLE_ROWS))):
            break
        sample += more
    if not any(map(_filled, sample)):
        raise InputError(f"{name}: the file is empty.")
    top = _header_position(sample, grid.separator)
    cleaned = _Cleaned(grid.separator is not None, share_cells)
    header = [cleaned[cell] for cell in sample[top]]
    rows: Iterator[list[str]] = chain(sample[top + 1 :], grid.rows)
    if grid.separator is None:
        # A sheet has no ragged rows: a cell beside the table is in a column without a name.
        sheet = list(rows)
        header += [""] * (max(map(len, sheet), default=0) - len(header))
        require_sheet_fits(name, len(sheet), len(sheet) * len(header))
        rows = (row + [""] * (len(header) - len(row)) for row in sheet)
    require_table_fits(name, lines, len(header))
    skipped = (f"Took row {top + 1} as the header.",) if any(map(_filled, sample[:top])) else ()
    scan = _Scan(header, f"{name}, row {top + 1}", (*grid.notes, *skipped))
    scan.used = {place for place, title in enumerate(header) if title}
    scan.decimal_commas = set(range(len(header))) if grid.separator == ";" else set()
    scan.chunks = _grid_chunks(scan, rows, top + 2, cleaned, name)
    return scan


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


def _grid_chunks(
    scan: _Scan, rows: Iterator[list[str]], first_number: int, cleaned: _Cleaned, name: str
) -> Iterator[_Chunk]:
    width = len(scan.header)
    blank = set(range(width))
    shortest = (width, 0)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        if set(map(len, chunk)) != {width}:
            for number, row in enumerate(chunk, first_number):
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
        columns = [list(map(cleaned.__getitem__, cells)) for cells in zip(*chunk, strict=True)]
        blank = {place for place in blank if not any(columns[place])}
        scan.decimal_commas = {
            place for place in scan.decimal_commas if all(map(_COMMA_NUMBER.fullmatch, set(columns[place])))
        }
        yield np.arange(first_number, first_number + len(chunk)), columns
        first_number += len(chunk)
    scan.used |= set(range(width)) - blank
    # MTurk leaves off a row's last blank cells. Elsewhere a short row may have lost any of its cells.
    length, number = shortest
    is_mturk = list(map(header_key, scan.header[-2:])) == ["approve", "reject"]
    if not blank.issuperset(range(length, width)) and not is_mturk:
        raise InputError(
            f"{name}, row {number}: {length} cell{'s' * (length != 1)}, but the header has {width}. "
            "Add the missing cells, even if they are blank, or remove the row."
        )


def _record_chunks(
    scan: _Scan, records: Iterator[tuple[int, dict[str, object]]], cleaned: _Cleaned, name: str, lines: int
) -> Iterator[_Chunk]:
    keys: dict[str, None] = {}
    while chunk := list(islice(records, _CHUNK_ROWS)):
        keys.update(dict.fromkeys(key for _, record in chunk for key in record))
        # In an array, a record's number is its place, and the lines say nothing.
        require_table_fits(name, lines and max(lines, chunk[-1][0]), len(keys))
        columns = [[cleaned[cell_text(record.get(key))] for _, record in chunk] for key in keys]
        yield np.array([number for number, _ in chunk]), columns
    if not keys:
        raise InputError(f"{name}: the file is empty.")
    scan.header = [key.strip() for key in keys]
    scan.used = set(range(len(keys)))


def _frame(
    columns: list[tuple[str, list[str]]], numbers: NDArray[np.int64], header_place: str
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
