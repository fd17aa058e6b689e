"""Streaming a table into an xlsx file of one sheet.

A sheet of plain values is a few lines of XML. Libraries make an object of each cell, and take ten times as
long.
"""

import re
import zipfile
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from itertools import chain, islice, product
from pathlib import Path
from string import ascii_uppercase

from analysis.cells import cell_text, plain_value
from analysis.table_limits import MOST_SHEET_ROWS, MOST_UNPACKED_BYTES

MOST_SHEET_COLUMNS = 16_384
MOST_CELL_CHARACTERS = 32_767

# What XML cannot hold or would alter, and text that looks like the escape for it.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats"
_SHEET = "xl/worksheets/sheet1.xml"
_POINTER = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_RELATIONS}/{{}}" Target="{{}}"/></Relationships>'
)
_OTHER_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPES}-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        '<Override PartName="/xl/workbook.xml" '
        f'ContentType="{_TYPES}-officedocument.spreadsheetml.sheet.main+xml"/>'
        f'<Override PartName="/{_SHEET}" ContentType="{_TYPES}-officedocument.spreadsheetml.worksheet+xml"/>'
        "</Types>"
    ),
    "_rels/.rels": _POINTER.format("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _POINTER.format("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        '<sheets><sheet name="Table" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
}
_SHEET_START = (
    f'{_XML}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews><sheetData>"
)


class TooLarge(Exception):
    """Says what xlsx cannot hold."""


def write_xlsx(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    if len(columns) > MOST_SHEET_COLUMNS:
        raise TooLarge(f"an xlsx sheet holds at most {MOST_SHEET_COLUMNS:,} columns")
    spellings = chain.from_iterable(product(ascii_uppercase, repeat=length) for length in (1, 2, 3))
    letters = list(map("".join, islice(spellings, len(columns))))
    text_cell = lru_cache(maxsize=64 + 4 * len(columns))(_text_cell)  # Neighbouring rows share much.

    def cell(value: object, column: str, letter: str, number: int) -> str:
        value = plain_value(value)
        # A spreadsheet keeps 15 digits, so a longer whole number, such as an id, goes in as text.
        if type(value) is float or (type(value) is int and abs(value) < 10**15):
            return f'<c r="{letter}{number}"><v>{value!r}</v></c>'
        if len(text := cell_text(value)) > MOST_CELL_CHARACTERS:
            raise TooLarge(
                f'row {number}, column "{column}" is longer than the {MOST_CELL_CHARACTERS:,} characters '
                "that an xlsx cell holds"
            )
        return text and f'<c r="{letter}{number}" {text_cell(text)}'

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as book:
        for part, content in _OTHER_PARTS.items():
            book.writestr(part, _XML + content)
        with book.open(_SHEET, "w") as sheet:
            size = sheet.write(_SHEET_START.encode())
            for number, row in enumerate(chain([columns], rows), 1):
                if number > MOST_SHEET_ROWS:
                    raise TooLarge(f"an xlsx sheet holds at most {MOST_SHEET_ROWS:,} rows")
                if size > MOST_UNPACKED_BYTES:
                    raise TooLarge(f"an xlsx sheet holds at most {MOST_UNPACKED_BYTES / 1e9:g} GB")
                cells = "".join([cell(*placed, number) for placed in zip(row, columns, letters, strict=True)])
                size += sheet.write(f'<row r="{number}">{cells}</row>'.encode())
            sheet.write(b"</sheetData></worksheet>")
    return number - 1


def _text_cell(text: str) -> str:
    """An inline string is never run as a formula."""
    escaped = escape(_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text), quote=False)
    return f't="inlineStr"><is><t xml:space="preserve">{escaped}</t></is></c>'
