"""Reading a file of counts by token or word, or a corpus to count."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from analysis.cells import cell_number, column_numbers, has_doubtful_mark, header_key
from analysis.errors import InputError
from analysis.tables import Rows, read_rows
from analysis.text_files import read_json, text_lines

_WORD_NAMES = ("token", "word", "unigram")
_TEXT_NAMES = ("text", "sentence")
_COUNT_NAMES = ("count", "frequency", "freq")
_PLAIN_SUFFIXES = (".txt", "")
_OTHER_LAYOUTS = (
    "Any other layout needs a header, with the columns token and count, or with text for a corpus."
)


def read_unigram_file(path: Path) -> dict[str, float] | Iterable[str]:
    """Return counts by token or word, or else the lines of a corpus."""
    suffix = path.suffix.lower()
    if suffix == ".json" and isinstance(content := read_json(path), dict):
        texts = [str(count) for count in content.values()]
        return _summed(path, [f'at "{token}"' for token in content], list(content), texts, typed=True)
    if suffix in _PLAIN_SUFFIXES and not _is_word_list(path):
        return text_lines(path)
    table = read_rows(path, lambda cells: _named_columns(cells) is not None, words=True)
    columns = _named_columns(table.header)
    if columns is None and table.header:  # The keys of JSON objects.
        raise InputError(f"{path}: found neither the keys token and count, nor one named text to count.")
    rows = _fitting_rows(table, path) if columns else _words_and_counts(table, path)
    counted, count = columns or (0, 1)
    tokens = [cells[counted] for _, cells in rows]
    if count is None:
        return tokens
    return _summed(path, [f"row {number}" for number, _ in rows], tokens, [cells[count] for _, cells in rows])


def _is_word_list(path: Path) -> bool:
    """Plain text needs only to look like counts: read as a corpus, a flawed list would give wrong scores."""
    lines = islice(filter(str.strip, text_lines(path)), 50)
    rows = [re.split(r"[\s,;]+", line.strip()) for line in lines]
    short = (cells for cells in rows if 2 <= len(cells) <= 4)
    return 2 * sum(any(map(_is_number, (cells[0], cells[-1]))) for cells in short) > len(rows)


def _is_number(text: str) -> bool:
    return cell_number(text) is not None or has_doubtful_mark(text) or column_numbers([text]) != [None]


def _named_columns(header: Sequence[str]) -> tuple[int, int | None] | None:
    """The place of the tokens or sentences, and of their counts."""
    keys = list(map(header_key, header))

    def place(*names: str) -> int | None:
        return next((keys.index(name) for name in names if name in keys), None)

    # Beside sentences, a column named n is likelier to number them than to count them.
    count = place(*_COUNT_NAMES, *["n"] * (place(*_WORD_NAMES) is not None))
    counted = place(*_TEXT_NAMES) if count is None else place(*_WORD_NAMES, *_TEXT_NAMES)
    return None if counted is None or any(map(_is_number, header)) else (counted, count)


def _fitting_rows(table: Rows, path: Path) -> list[tuple[int, list[str]]]:
    width = len(table.header)
    if width == 1:
        return [(number, [" ".join(cells)]) for number, cells in table.rows]
    for number, cells in table.rows:
        if len(cells) > width:
            raise InputError(f"{path}, row {number}: {len(cells)} cells, but the header has {width}.")
    return [(number, cells + [""] * (width - len(cells))) for number, cells in table.rows]


def _words_and_counts(table: Rows, path: Path) -> list[tuple[int, list[str]]]:
    rows = table.rows
    if len(rows) > 1 and not any(map(_is_number, rows[0][1])) and _is_number(rows[1][1][-1]):
        rows = rows[1:]  # A header with other names.
    for number, cells in rows:
        if len(cells) != 2 or not _is_number(cells[1]):
            raise InputError(
                f'{path}, row {number}: expected a word and its count, not "{" ".join(cells)[:40]}". '
                + _OTHER_LAYOUTS
            )
    return rows


def _summed(
    path: Path, places: list[str], tokens: list[str], texts: list[str], *, typed: bool = False
) -> dict[str, float]:
    numbers = map(cell_number, texts) if typed else column_numbers(texts, counts=True)
    counts: dict[str, float] = {}
    for place, token, text, count in zip(places, tokens, texts, numbers, strict=True):
        if count is None and has_doubtful_mark(text):
            raise InputError(
                f'{path}, {place}: "{text}" could have decimals or thousands. Write counts as plain digits.'
            )
        if count is None or count < 0:
            raise InputError(f'{path}, {place}: "{text[:40]}" is not a count.')
        # A list that was cut short may keep the whole corpus's total, which then does not add up.
        if place == places[-1] and token in ("Total", "TOTAL") and count >= sum(counts.values()):
            raise InputError(f'{path}, {place}: "{token}" seems to be a sum, not a word. Remove it.')
        counts[token] = counts.get(token, 0) + count
    return counts
