"""Streaming a table into an xlsx file of one sheet."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from analysis.cells import cell_text, plain_value
from analysis.table_limits import MOST_SHEET_ROWS

MOST_SHEET_COLUMNS = 16_384
MOST_CELL_CHARACTERS = 32_767


class TooLarge(Exception):
    """Says what xlsx cannot hold."""


class _Exact(float):
    """XlsxWriter would round off the last digit."""

    def __format__(self, _: str) -> str:
        return repr(self)


def write_xlsx(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    import xlsxwriter  # type: ignore[import-untyped]

    if len(columns) > MOST_SHEET_COLUMNS:
        raise TooLarge(f"an xlsx sheet holds at most {MOST_SHEET_COLUMNS:,} columns")
    try:
        with (
            TemporaryDirectory() as scratch,
            xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch}) as book,
        ):
            sheet = book.add_worksheet("Table")
            sheet.freeze_panes(1, 0)
            for position, row in enumerate(chain([columns], rows)):
                _write_row(sheet, position, columns, row)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # The OSError that it wraps.
    except xlsxwriter.exceptions.FileSizeError:
        raise TooLarge("an xlsx sheet holds at most 2 GB") from None
    return position


def _write_row(sheet: Any, position: int, columns: Sequence[str], row: Sequence[object]) -> None:
    if position >= MOST_SHEET_ROWS:
        raise TooLarge(f"an xlsx sheet holds at most {MOST_SHEET_ROWS:,} rows")
    for place, (value, column) in enumerate(zip(map(plain_value, row), columns, strict=True)):
        if type(value) is float:
            sheet.write_number(position, place, _Exact(value))
        # A spreadsheet keeps 15 digits, so a longer whole number, such as an id, goes in as text.
        elif type(value) is int and abs(value) < 10**15:
            sheet.write_number(position, place, value)
        elif len(text := cell_text(value)) > MOST_CELL_CHARACTERS:
            raise TooLarge(
                f'row {position + 1}, column "{column}" is longer than the {MOST_CELL_CHARACTERS:,} '
                "characters that an xlsx cell holds"
            )
        elif text:
            sheet.write_string(position, place, text)  # Which is never run as a formula.
