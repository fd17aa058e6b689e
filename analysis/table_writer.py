"""The one writer of tables. What it writes is safe to open in a spreadsheet and reads back unchanged."""

import csv
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from analysis.cells import cell_text, guard_formula, plain_value
from analysis.errors import InputError, cause_of
from analysis.workbooks.writing import TooLarge, write_xlsx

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
    except TooLarge as error:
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
        raise InputError(f"{path}: cannot be written ({cause_of(error)}).") from None


def _write_delimited(path: Path, columns: Sequence[str], rows: Rows, *, separator: str) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\ufeff")  # Without the byte-order mark, Excel reads UTF-8 as a Windows code page.
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(guard_formula, columns))
        for row in rows:
            writer.writerow(
                [
                    value
                    if value is None or type(value) is int  # Most cells, and `csv` spells them itself.
                    else guard_formula(value if type(value) is str else cell_text(value))
                    for value in row
                ]
            )
            count += 1
    return count


def _write_json_lines(path: Path, columns: Sequence[str], rows: Rows) -> int:
    count = 0
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            file.write(encode(dict(zip(columns, map(plain_value, row), strict=True))) + "\n")
            count += 1
    return count


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], int]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".xlsx": write_xlsx,
}
