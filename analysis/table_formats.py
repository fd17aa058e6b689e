"""From a file to rows of text cells. `analysis.tables` finds the table among those rows."""

import csv
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from analysis.cells import cell_text
from analysis.errors import InputError
from analysis.table_limits import MOST_COLUMNS, require_sheet_fits, require_table_fits, require_unpacks

SAMPLE_ROWS = 60
"""How many rows decide the separator, the sheet and the header."""

_SEPARATORS = (",", ";", "\t", "|")
_BLOCK_LINES = 10_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n]) *"((?:[^"]++|"")*+)"(?![^\t\n])')


@dataclass(frozen=True)
class Grid:
    """Every row of a file from its first, blank ones included, so that a row's place is its number."""

    rows: Iterator[list[str]]
    separator: str | None = None
    """None for a spreadsheet."""
    notes: tuple[str, ...] = ()


def read_text(path: Path, name: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{name}, line {line}: the text is not UTF-8. Save the file as "CSV UTF-8" or as xlsx.'
        ) from None


def text_lines(path: Path, name: str) -> Iterator[str]:
    """The lines of a file of any size, with their ends."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError:
        read_text(path, name)  # Which names the line.
    except OSError as error:
        raise InputError(f"{name}: {(error.strerror or str(error)).lower()}.") from None


def delimited_grid(path: Path, name: str, usual_separator: str, *, tokenised: bool = False) -> Grid:
    """In `tokenised` text, commas and quotation marks stand between spaces, and rows may be ragged."""
    lines = text_lines(path, name)
    first = next(lines, "")
    if declared := _SEP_LINE.match(first):
        separator, first = declared[1], first[declared.end() :]
    elif tokenised and usual_separator == "\t" and _only_tabs_fit(text_lines(path, name)):
        separator = "\t"
    else:
        separator = _find_separator(text_lines(path, name), usual_separator)
    again = chain([first], islice(text_lines(path, name), 1, None))
    quoted = separator != "\t" or _tsv_is_quoted(again, tokenised)
    return Grid(_delimited_rows(chain([first], lines), separator, quoted, name), separator)


def _delimited_rows(lines: Iterator[str], separator: str, quoted: bool, name: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    finished = 0
    try:
        for row in reader:
            if len(row) > MOST_COLUMNS:
                require_table_fits(f"{name}, line {finished + 1}", 0, len(row))
            finished = reader.line_num
            yield row
    except csv.Error:
        raise InputError(
            f"{name}, line {finished + 1}: a cell opens with a quotation mark but does not end with one. "
            'Put quotation marks around the whole cell and double those inside it ("").'
        ) from None


def _only_tabs_fit(lines: Iterator[str]) -> bool:
    """Whether there are tabs, or else lines whose commas and semicolons are a sentence's own."""
    sample = [line.strip() for line in islice(lines, SAMPLE_ROWS) if line.strip()]
    separated = sum(bool(re.search(r"[,;|][^\s\d]", line)) for line in sample)
    return any("\t" in line for line in sample) or 2 * separated <= len(sample)


def _find_separator(lines: Iterator[str], usual: str) -> str:
    """Choose the separator that splits the most rows into the same number of cells."""
    csv.field_size_limit(2**31 - 1)
    sample = [line for line in islice(lines, 5 * SAMPLE_ROWS) if line.strip()]

    def fit(separator: str) -> tuple[float, int, bool, int]:
        quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        rows = csv.reader(sample, delimiter=separator, quoting=quoting, skipinitialspace=True)
        widths = [len(row) for row in rows]
        width, count = max(
            Counter(n for n in widths if n > 1).items(), key=lambda pair: pair[1], default=(1, 0)
        )
        # If the first line lacks it, it may be only punctuation in a single column of sentences.
        if not count or (widths[0] == 1 and (2 * count <= len(widths) or usual == "\t" != separator)):
            return 0, 0, separator == usual, 1
        # Under a wrong separator, a quotation mark can swallow the rows below it.
        return count / len(widths), count, count == len(widths) and separator == usual, width

    return max(_SEPARATORS, key=fit)


def _tsv_is_quoted(lines: Iterator[str], tokenised: bool) -> bool:
    """Tell a spreadsheet's TSV, where quotation marks wrap cells, from one where they are plain text."""
    needed = None
    while text := "".join(islice(lines, _BLOCK_LINES)):
        open_cell = text.count('"') % 2
        rest: list[str] = []
        while open_cell and len(rest) < _BLOCK_LINES:
            rest.append(next(lines, ""))
            open_cell ^= rest[-1].count('"') % 2
        text += "".join(rest)
        if needed is None:
            needed = text.lstrip().startswith('"')
        wrapping_marks = 0
        for cell in _QUOTED_TSV_CELL.finditer(text) if '"' in text else ():
            if tokenised and cell[1].strip() and cell[1] != cell[1].strip(" ") and '"' not in cell[1]:
                return False
            wrapping_marks += cell[0].count('"')
            needed = needed or any(mark in cell[1] for mark in '"\t\n,') or not cell[1]
            if "\n" in cell[1] and _spans_whole_rows(text, cell):
                return False
        if wrapping_marks != text.count('"'):
            return False
    return bool(needed)


def _spans_whole_rows(text: str, cell: re.Match[str]) -> bool:
    """Two stray quotation marks in different rows look like one cell, but each line has all its tabs."""
    start = text.rfind("\n", 0, cell.start()) + 1
    end = text.find("\n", cell.end())
    lines = text[start : end if end >= 0 else len(text)].split("\n")
    widest = max(line.count("\t") for line in text[:100_000].split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS])
    return lines[0].count("\t") == lines[-1].count("\t") >= min(widest, text.count("\t", 0, text.find("\n")))


def xlsx_grid(path: Path, name: str) -> Grid:
    """Read the first visible sheet that is about as full as any: the others hold notes."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions, which hold no data.
        try:
            title, rows, others = _main_sheet(file, name)
        except InputError:
            raise
        except Exception as error:  # A damaged workbook fails in zipfile, zlib, XML or openpyxl.
            raise InputError(
                f"{name}: not a readable xlsx workbook ({error}). "
                "If it opens in a spreadsheet, save it again as xlsx, without a password."
            ) from None
    notes = (f'Read the sheet "{title}", not {", ".join(others)}.',) if others else ()
    return Grid(iter(rows), notes=notes)


def _main_sheet(file: Any, name: str) -> tuple[str, list[list[str]], list[str]]:
    from openpyxl import load_workbook

    require_unpacks(file, name)
    book = load_workbook(file, read_only=True, data_only=True)
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    sheets = {sheet.title: _sheet_rows(sheet, name) for sheet in visible}
    samples = {title: list(islice(rows, SAMPLE_ROWS)) for title, rows in sheets.items()}
    filled = {title: sum(bool(cell) for row in rows for cell in row) for title, rows in samples.items()}
    main = next(title for title in sheets if 2 * filled[title] >= max(filled.values()))
    others = [title for title in sheets if title != main and filled[title]]
    for title in others:
        if next(filter(any, samples[title])) == next(filter(any, samples[main])):
            raise InputError(
                f'{name}: the sheets "{main}" and "{title}" start with the same row. '
                "Put all the rows in one sheet, or save the sheet you want as its own file."
            )
    return main, list(chain(samples[main], sheets[main])), [f'"{title}"' for title in others]


def _sheet_rows(sheet: Any, name: str) -> Iterator[list[str]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    cells = characters = 0
    # A few bytes can name a far row or column, or repeat a long text, so the unpacked size bounds nothing.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = [
            "" if value is None else unescape(value) if isinstance(value, str) else cell_text(value)
            for value in values
        ]
        cells, characters = cells + len(row), characters + sum(map(len, filter(None, row)))
        require_sheet_fits(name, number, cells, characters)
        yield row


def json_records(path: Path, name: str) -> Iterator[tuple[int, dict[str, object]]]:
    """Yield each object with its line number, or with its place if the file is one JSON array."""
    opening = "".join(islice(filter(str.strip, text_lines(path, name)), 2))
    records: Iterator[tuple[int, object]]
    if re.match(r"\s*\[\s*\{", opening):
        records = enumerate(_parse_json(read_text(path, name), name, 1), 1)
    else:
        numbered = enumerate(text_lines(path, name), 1)
        records = ((n, _parse_json(line.rstrip(), name, n)) for n, line in numbered if not line.isspace())
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f'{name}, line {number}: expected an object such as {{"text": "…"}}.')
        yield number, record


def _parse_json(text: str, name: str, first_line: int) -> Any:
    try:
        value = json.loads(text)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, character {error.colno}"
        raise InputError(
            f"{name}, {place}: not valid JSON ({error.msg}). JSON Lines has one whole object on each line."
        ) from None
    except UnicodeEncodeError:
        raise InputError(f"{name}, line {first_line}: a \\u escape is only half of a character.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {first_line}: not valid JSON ({error}).") from None
    return value
