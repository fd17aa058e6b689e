"""The one writer of tables. What it writes is safe to open in a spreadsheet and reads back unchanged."""

import csv
import json
import math
import numbers
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from analysis.cells import cell_text, guard_formula
from analysis.errors import InputError

XLSX_ROWS = 1_048_576
XLSX_COLUMNS = 16_384
XLSX_CELL_LENGTH = 32_767

# What XML cannot hold or would alter, and text that looks like the escape for it.
_XLSX_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Rows = Iterable[Sequence[object]]


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> int:
    """Stream rows to a CSV, TSV, JSON Lines or xlsx file, by its extension, and return their number.

    The file appears whole or not at all. None is blank, and lists and dicts are written as JSON.

    Raises:
        InputError: If the extension is unknown, the file cannot be written, or xlsx cannot hold the table.
    """
    path = Path(path)
    write = _writer(path)
    try:
        with replacing(path) as draft:
            return write(draft, columns, rows)
    except _TooLarge as error:
        raise InputError(f"{path}: {error}. Write a .csv or .jsonl file instead.") from None


def check_writable(path: Path) -> None:
    """Refuse before long work what `write_table` would refuse after it."""
    path = Path(path)
    _writer(path)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written. Name a file in a folder that you may write to.")


def _writer(path: Path) -> Callable[[Path, Sequence[str], Rows], int]:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"{path}: cannot write this kind of file. End its name in .csv, .tsv, .jsonl or .xlsx."
        )
    return _WRITERS[path.suffix.lower()]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path that becomes `path` if the block succeeds, so no reader sees half a file."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({(error.strerror or str(error)).lower()}).") from None


class _TooLarge(Exception):
    pass


def _write_delimited(path: Path, columns: Sequence[str], rows: Rows, *, separator: str) -> int:
    count = 0
    # Without the byte-order mark, Excel reads UTF-8 as a Windows code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(guard_formula, columns))
        for row in rows:
            writer.writerow([guard_formula(cell_text(value)) for value in row])
            count += 1
    return count


def _write_json_lines(path: Path, columns: Sequence[str], rows: Rows) -> int:
    count = 0
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            file.write(encode(dict(zip(columns, map(_plain, row), strict=True))) + "\n")
            count += 1
    return count


def _plain(value: object) -> object:
    """Turn NumPy's numbers into Python's, and those that JSON and xlsx lack into blank or text."""
    if isinstance(value, str | bool) or not isinstance(value, numbers.Real):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if math.isfinite(value) else cell_text(value) or None


def _write_xlsx(path: Path, columns: Sequence[str], rows: Rows) -> int:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: object, column: str, number: int) -> object:
        value = _plain(value)
        if type(value) is float and float(f"{value:.16g}") != value:
            return literal(repr(value), "n")  # openpyxl would round off the last digit.
        # A spreadsheet keeps 15 digits, so a longer whole number, such as an id, goes in as text.
        if value is None or type(value) is float or (type(value) is int and abs(value) < 10**15):
            return value
        text = _XLSX_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", cell_text(value))
        if len(text) > XLSX_CELL_LENGTH:
            raise _TooLarge(
                f'row {number}, column "{column}" is longer than the {XLSX_CELL_LENGTH:,} characters '
                "that an xlsx cell holds"
            )
        # openpyxl would store these as a formula or an error value.
        return literal(text, "s") if text.startswith(("=", "#")) else text or None

    def literal(text: str, data_type: Any) -> object:
        exact = WriteOnlyCell(sheet, text)
        exact.data_type = data_type
        return exact

    if len(columns) > XLSX_COLUMNS:
        raise _TooLarge(f"an xlsx sheet holds at most {XLSX_COLUMNS:,} columns")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"
    number = 1
    try:
        sheet.append([cell(column, column, 1) for column in columns])
        for number, row in enumerate(rows, 2):
            if number > XLSX_ROWS:
                raise _TooLarge(f"an xlsx sheet holds at most {XLSX_ROWS:,} rows")
            sheet.append([cell(value, column, number) for value, column in zip(row, columns, strict=True)])
    finally:
        book.save(path)  # Also after an error: saving is what removes openpyxl's own temporary file.
    return number - 1


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], int]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".xlsx": _write_xlsx,
}
