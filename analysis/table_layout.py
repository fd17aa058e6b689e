"""Where a table lies among a file's rows: below its titles, and above its totals and notes."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from statistics import median_high

from analysis.cells import NO_NUMBER, SUMMARY_NAMES, TEXT_NAMES, column_numbers, header_key, loose_key
from analysis.table_limits import SAMPLE_ROWS

Row = list[str]
Chunk = tuple[int, list[Row]]
"""Some neighbouring rows, and the number of the first."""

CHUNK_ROWS = 500
_MOST_TITLES = 8
_MOST_FOOTER_ROWS = 20
_REMARK = re.compile(r"\s*(#+ |(notes?|sources?):)", re.IGNORECASE)


def filled_cells(row: Sequence[str]) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def opening_rows(rows: Iterator[Row]) -> list[Row]:
    """The rows that decide where the table begins; none if the file is blank."""
    sample: list[Row] = []
    for row in rows:
        sample.append(row)
        if filled_cells(row):
            return [*sample, *islice(rows, SAMPLE_ROWS - 1)]
    return []


def header_position(sample: list[Row], separator: str | None) -> int:
    """Skip titles and export details: rows that are far narrower than the table, or set apart from it."""
    counts = [len(filled_cells(row)) for row in sample]
    used = [position for position, count in enumerate(counts) if count]
    usual = median_high(counts[position] for position in used[len(used) // 2 :])
    if max(counts) == 1:
        return _single_header_position(sample, used)
    first_full = next(position for position in used if counts[position] >= usual)
    for position in used:
        narrow = 2 * counts[position] <= usual
        set_apart = 0 in counts[position:first_full] and not _names_all_below(sample, position)
        if position == first_full or not (narrow or set_apart or _groups_columns(sample, position)):
            break
    first = used[0]
    if separator and len(sample[first]) == 1:
        # Not a title above a table, but one column of sentences with commas in them.
        wider_below = any(filled_cells(row[len(sample[position]) :]) for row in sample[position:])
        if header_key(sample[first][0]) in TEXT_NAMES or (wider_below and used[1:2] == [first + 1]):
            return first
    return position


def _single_header_position(sample: list[Row], used: list[int]) -> int:
    """A title is as wide as one column, so only its name marks the header. A word list may hold it too."""
    first = used[0]
    for position in used[:_MOST_TITLES]:
        below_a_title = not filled_cells(sample[position - 1]) or " " in filled_cells(sample[first])[0]
        if header_key("".join(sample[position])) in TEXT_NAMES and (position == first or below_a_title):
            return position
    return first


def _names_all_below(sample: list[Row], position: int) -> bool:
    """Whether the row names every column below it, except perhaps the first."""
    named = {column for column, cell in enumerate(sample[position]) if cell.strip()} | {0}
    below = (column for row in sample[position + 1 :] for column, cell in enumerate(row) if cell.strip())
    return named.issuperset(below)


def _groups_columns(sample: list[Row], position: int) -> bool:
    """Whether the row is the upper of two header rows: it has gaps, and the next has words above numbers."""
    names, *data = sample[position + 1 :]
    if _names_all_below(sample, position) or not data:
        return False
    words = filled_cells(names)
    if any(number is not None for number in column_numbers(words)) or NO_NUMBER & {*map(header_key, words)}:
        return False
    columns = (_column(data, place) for place, name in enumerate(names) if name.strip())
    return any(len(cells) > 2 and None not in column_numbers(cells) for cells in columns)


def optional_header(sample: list[Row], is_header: Callable[[Row], bool]) -> tuple[int, bool]:
    """Where a table that may lack a header begins, and whether that row is one."""
    counts = [len(filled_cells(row)) for row in sample]
    usual = median_high(filter(None, counts))
    start = 0
    for position, row in enumerate(sample):
        if counts[position] and is_header(row):
            return position, True
        if counts[position] > 1 and counts[position] >= usual:
            break
        if max(counts[: position + 1]) <= 1 < usual and (not counts[position] or _REMARK.match(row[0])):
            start = position + 1
    return start, False


def body_chunks(
    rows: Callable[[], Iterator[Row]], start: int, header: Row, notes: list[str]
) -> Iterator[Chunk]:
    """Yield the rows from position `start` on, with copies of the header, totals and notes made blank.

    Args:
        rows: Reads the file from its top.
        notes: Is told what was left out, before the last chunk is yielded.
    """
    repeats: list[int] = []
    held: deque[Chunk] = deque()  # Only at the end is it known which rows are the last.
    for chunk in _chunks(islice(rows(), start, None), start + 1):
        repeats += _blank_repeats(chunk, header)
        held.append(chunk)
        if len(held) > 2:
            yield held.popleft()
    if repeats:
        notes.append(f"Skipped the header where it is repeated, first in row {repeats[0]}.")
    numbered = (entry for first, chunk_rows in held for entry in enumerate(chunk_rows, first))
    last = [(number, row) for number, row in numbered if filled_cells(row)]
    if footer := _footer(last, lambda number: islice(rows(), start, number - 1)):
        (top, opening), (bottom, _) = footer[0], footer[-1]
        place = f"row {top}" if top == bottom else f"rows {top} to {bottom}"
        label = filled_cells(opening)[0][:40]
        notes.append(f'Took {place} as a total or a note below the table: "{label}".')
        for _, row in footer:
            row.clear()
    yield from held


def _chunks(rows: Iterator[Row], number: int) -> Iterator[Chunk]:
    while chunk := list(islice(rows, CHUNK_ROWS)):
        if any(map(filled_cells, chunk)):
            yield number, chunk
        number += len(chunk)


def _blank_repeats(chunk: Chunk, header: Row) -> list[int]:
    """Files that were joined end to end have a header each."""
    first, rows = chunk
    names = filled_cells(header)
    # One name may as well be an item, and raters called A and B, or 1 and 2, may as well be answers.
    if header not in rows or len(names) < 2 or all(len(name) == 1 or name.isdecimal() for name in names):
        return []
    places = [place for place, row in enumerate(rows) if row == header]
    for place in places:
        rows[place] = []
    return [first + place for place in places]


def _footer(last: list[tuple[int, Row]], rows_above: Callable[[int], Iterable[Row]]) -> list[tuple[int, Row]]:
    """The end of `last`, from a total that adds up or a note that is set apart."""
    counts = [len(filled_cells(row)) for _, row in last]
    top = len(last)
    while top > 1 and (counts[top - 1] == 1 or _is_labelled_summary(last[top - 1][1])):
        top -= 1
    if len(last) - top > _MOST_FOOTER_ROWS:
        return []
    fewest = min(counts[:top], default=0)
    for place, (number, row) in enumerate(last[top:], top):
        if counts[place] > 1:
            starts = _summarises(row, rows_above(number))
        else:
            # Of two columns, one may well be blank in some last rows that are data.
            set_apart = fewest > 2 and number > last[place - 1][0] + 1
            starts = set_apart or (fewest > 1 and bool(_REMARK.match(filled_cells(row)[0])))
        if starts:
            return last[place:]
        fewest = min(fewest, counts[place])
    return []


def _is_labelled_summary(row: Row) -> bool:
    label, *figures = filled_cells(row)
    return loose_key(label) in SUMMARY_NAMES and all(map(_readings, figures))


def _summarises(row: Row, above: Iterable[Row]) -> bool:
    """Whether each figure is its column's sum or mean: "total" and "average" may also be items or systems."""
    places = [place for place, cell in enumerate(row) if cell.strip()]
    columns: list[list[str]] = [[] for _ in places]
    for earlier in above:
        for place, cells in zip(places, columns, strict=True):
            cells += filled_cells(earlier[place : place + 1])
    (label, *figures), labels = filled_cells(row), columns.pop(0)
    statistics = [_total] if label in labels else [_total, _mean]
    return max(map(len, columns)) > 1 and any(
        all(map(_shows, figures, map(statistic, columns))) for statistic in statistics
    )


def _numbers(cells: list[str]) -> list[float]:
    return [number for number in column_numbers(cells) if number is not None]


def _total(cells: list[str]) -> float:
    """Of a column of text, Excel's total is the count."""
    return sum(_numbers(cells) or [len(cells)])


def _mean(cells: list[str]) -> float:
    numbers = _numbers(cells)
    return sum(numbers) / len(numbers) if numbers else math.nan


def _shows(figure: str, result: float) -> bool:
    decimals = re.search(r"[.,](\d+)$", figure)
    rounding = 0.5 * 0.1 ** len(decimals[1]) if decimals else 0
    return any(math.isclose(reading, result, abs_tol=rounding) for reading in _readings(figure))


def _readings(figure: str) -> list[float]:
    """Alone, "1,234" may be either of two numbers."""
    readings = (column_numbers([figure, neighbour])[0] for neighbour in ("1,000.5", "1.000,5"))
    return [number for number in readings if number is not None]


def _column(rows: Iterable[Row], place: int) -> list[str]:
    return [cell for row in rows for cell in filled_cells(row[place : place + 1])]
