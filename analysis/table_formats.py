"""From a file to rows of text cells, by its format. `analysis.table_layout` finds the table among them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from analysis.cells import TEXT_NAMES, header_key
from analysis.errors import InputError
from analysis.table_limits import MOST_COLUMNS, SAMPLE_ROWS, counted_lines, require_table_fits
from analysis.text_files import parse_json, read_json, text_lines

SEPARATOR_OF = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SEPARATORS = (",", ";", "\t", "|")
_NO_SEPARATOR = "\x1f"
_BLOCK_LINES = 10_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n]) *"((?:[^"]++|"")*+)"(?![^\t\n])')


@dataclass(frozen=True)
class Grid:
    rows: Callable[[], Iterator[list[str]]]
    """Reads every row from the first, blank ones included, so that a row's place is its number."""
    separator: str | None = None
    """None for a workbook, whose rows are all equally long."""
    lines: int = 0
    """How many will be in memory at once."""
    notes: tuple[str, ...] = ()


def read_grid(path: Path, name: str, suffix: str, *, whole: bool = True, tokenised: bool = False) -> Grid:
    """Read a workbook or delimited text. Any other suffix is taken for TSV.

    Args:
        whole: The rows will all be kept, so their number is limited.
        tokenised: Commas and quotation marks stand between spaces, and rows may be ragged.
    """
    if suffix in WORKBOOK_SUFFIXES:
        from analysis.workbooks.reading import main_sheet

        sheet, notes = main_sheet(path, name)
        return Grid(lambda: map(list, sheet), notes=notes)
    count = counted_lines(path, name, whole=whole)
    first = next(text_lines(path, name), "")
    declared = _SEP_LINE.match(first)

    def lines() -> Iterator[str]:
        return chain([first[declared.end() if declared else 0 :]], islice(text_lines(path, name), 1, None))

    csv.field_size_limit(2**31 - 1)
    sample = [line for line in islice(lines(), 5 * SAMPLE_ROWS) if line.strip()]
    separator = (
        declared[1] if declared else _find_separator(sample, SEPARATOR_OF.get(suffix, "\t"), tokenised)
    )
    quoted = separator != "\t" or _tsv_is_quoted(lines(), tokenised)
    return Grid(lambda: _delimited_rows(lines(), separator, quoted, name), separator, count)


def _delimited_rows(lines: Iterator[str], separator: str, quoted: bool, name: str) -> Iterator[list[str]]:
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


def _find_separator(sample: list[str], usual: str, tokenised: bool) -> str:
    """Choose the separator that splits the most rows into the same number of cells."""
    has_tabs = any("\t" in line for line in sample)
    if tokenised and usual == "\t" and (has_tabs or _is_prose(sample)):
        return "\t"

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

    best = max(_SEPARATORS, key=fit)
    if not has_tabs and sample and _is_prose(sample):
        # Where Excel separates with semicolons, it saves one column of sentences with their commas bare.
        named = any(header_key(line).strip('"') in TEXT_NAMES for line in sample[:SAMPLE_ROWS])
        if named or not (tokenised or fit(best)[0] or best in sample[0]):
            return _NO_SEPARATOR if usual == "," else usual
    return best


def _is_prose(lines: list[str]) -> bool:
    """Whether the commas and semicolons are a sentence's own, which a space follows."""
    return 2 * sum(bool(re.search(r"[,;|]\S(?<!\d.\d)", line)) for line in lines) <= len(lines)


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


def json_records(path: Path, name: str) -> Iterator[tuple[int, dict[str, object]]]:
    """Yield each object with its line number, or with its place if the file is one JSON array."""
    opening = "".join(islice(filter(str.strip, text_lines(path, name)), 2))
    records: Iterator[tuple[int, object]]
    if re.match(r"\s*\[\s*\{", opening):
        records = enumerate(read_json(path, name), 1)
    else:
        advice = "JSON Lines has one whole object on each line."
        numbered = enumerate(text_lines(path, name), 1)
        records = (
            (n, parse_json(line.rstrip(), name, n, advice)) for n, line in numbered if not line.isspace()
        )
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f'{name}, line {number}: expected an object such as {{"text": "…"}}.')
        yield number, record
