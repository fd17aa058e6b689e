"""How large a table may be. Each limit is checked before the memory that it guards is taken."""

import os
import zipfile
from pathlib import Path
from typing import IO

from analysis.errors import InputError
from analysis.text_files import opened, text_blocks

SAMPLE_ROWS = 60
"""How many rows decide the separator, the sheet and the header."""

MOST_BYTES = 4_000_000_000
MOST_LINES = 20_000_000
MOST_LINE_BYTES = 20_000_000
MOST_COLUMNS = 50_000
MOST_CELLS = 500_000_000
MOST_SHEET_ROWS = 1_048_576
MOST_SHEET_CELLS = 50_000_000
MOST_UNPACKED_BYTES = 2_000_000_000
MOST_COMPRESSION = 200
"""Of a workbook that unpacks to more than `_HARMLESS_BYTES`. A sheet of real data shrinks about tenfold."""
_HARMLESS_BYTES = 20_000_000
_LEAST_MEMORY, _MOST_MEMORY = 2_000_000_000, 8_000_000_000
"""For loading a workbook. The least holds `MOST_SHEET_CELLS` blank cells."""


def counted_lines(path: Path, name: str, *, whole: bool = True, any_length: bool = False) -> int:
    """Check a text file without parsing it, and return the lines that will be in memory at once."""
    with opened(path, name) as file:
        if whole and os.fstat(file.fileno()).st_size > MOST_BYTES:
            raise InputError(f"{name}: a table may be at most {MOST_BYTES / 1e9:g} GB. Split the file.")
    lines, unbroken = 1, 0
    for block in text_blocks(path, name):
        ends = block.count("\n")
        lines, unbroken = lines + ends, 0 if ends else unbroken + len(block)
        if unbroken > MOST_LINE_BYTES and not any_length:
            raise InputError(f"{name}, line {lines}: a line may be at most {MOST_LINE_BYTES / 1e6:g} MB.")
        if whole:
            require_table_fits(name, lines - 1, 1)
    return lines if whole else 0


def require_table_fits(name: str, lines: int, columns: int) -> None:
    if lines > MOST_LINES + 1:
        raise InputError(f"{name}: a table may have at most {MOST_LINES:,} lines. Split the file.")
    if columns > MOST_COLUMNS:
        raise InputError(f"{name}: a table may have at most {MOST_COLUMNS:,} columns.")
    if lines * columns > MOST_CELLS:
        raise InputError(
            f"{name}: {lines:,} lines of {columns:,} columns are over the limit of {MOST_CELLS:,} cells. "
            "Remove the columns that you do not need, or give each rating a row of its own."
        )


def workbook_memory(workbook: IO[bytes], name: str) -> int:
    """Check the unpacked size that a workbook declares, and return the bytes that loading it may take."""
    unpacked = packed = os.fstat(workbook.fileno()).st_size
    if zipfile.is_zipfile(workbook):  # All but .xls are.
        with zipfile.ZipFile(workbook) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
    if unpacked > min(MOST_UNPACKED_BYTES, max(_HARMLESS_BYTES, MOST_COMPRESSION * packed)):
        raise InputError(
            f"{name}: it unpacks to {unpacked / 1e6:,.0f} MB. A workbook may unpack to at most "
            f"{MOST_UNPACKED_BYTES / 1e9:g} GB, and {MOST_COMPRESSION} times its size. Save the sheet as CSV."
        )
    return min(_MOST_MEMORY, _LEAST_MEMORY + 30 * unpacked)


def require_sheet_fits(name: str, rows: int, cells: int, characters: int = 0) -> None:
    if rows > MOST_SHEET_ROWS or cells > MOST_SHEET_CELLS or characters > MOST_UNPACKED_BYTES:
        raise oversized_sheet(name)


def oversized_sheet(name: str) -> InputError:
    return InputError(
        f"{name}: a sheet may have at most {MOST_SHEET_ROWS:,} rows, and a workbook {MOST_SHEET_CELLS:,} "
        f"cells and {MOST_UNPACKED_BYTES / 1e9:g} GB of text, within the memory that its size allows. "
        "Remove any stray cells far from the table, or save it as CSV."
    )
