"""A program that loads the workbook on its standard input and writes its sheets out, pickled.

calamine lays a whole sheet out in memory, and aborts the process if that fails. A few bytes can name a far
cell or repeat a long text, so it runs apart, within the memory that the first argument allows.
"""

import pickle
import resource
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_BATCH_ROWS = 500


def _messages(book: CalamineWorkbook) -> Iterator[object]:
    """For each visible sheet, its title and size as a tuple, and then its rows in lists."""
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            try:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:
                sheet, merged = book.get_sheet_by_name(about.name, load_merged_cells=False), []
            if sheet.end:
                yield about.name, sheet.end[0] + 1, sheet.end[1] + 1
                rows = _rows(sheet, merged)
                while batch := list(islice(rows, _BATCH_ROWS)):
                    yield batch


def _rows(
    sheet: CalamineSheet, merged: list[tuple[tuple[int, int], tuple[int, int]]]
) -> Iterator[list[object]]:
    """The rows from cell A1 on. A cell that is merged downwards holds for each of its rows."""
    margin: list[object] = [""] * (sheet.start[1] if sheet.start else 0)
    starting = defaultdict(list)
    for (top, left), (bottom, _) in merged:
        starting[top].append((left, bottom))
    held: dict[int, tuple[int, object]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows):
        row = margin + [cell.value if type(cell) is CellError else cell for cell in values]
        if merged:
            held = {left: cell for left, cell in held.items() if cell[0] >= number}
            held |= {
                left: (bottom, row[left]) for left, bottom in starting.pop(number, ()) if left < len(row)
            }
            for left, (_, value) in held.items():
                row[left] = value
        yield row


def main() -> None:
    memory = int(sys.argv[1])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS refuses, and so does a system whose own limit is lower.
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        for message in _messages(CalamineWorkbook.from_filelike(sys.stdin.buffer)):
            pickle.dump(message, sys.stdout.buffer)
    except BaseException as error:  # A panic in Rust is not an Exception.
        pickle.dump(str(error) or type(error).__name__, sys.stdout.buffer)


if __name__ == "__main__":
    main()
