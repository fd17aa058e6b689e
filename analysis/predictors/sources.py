"""Which rows share a source, so that no test sentence has a near copy among the training ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.reading.options import NO_COLUMN
from analysis.reading.roles import USUAL_NAMES
from analysis.reading.sheet import Codes, Sheet, is_constant_within

_FEWEST_SOURCES = 5
_WORDS_IN_A_SENTENCE = 3


@dataclass(frozen=True)
class Sources:
    groups: Codes
    """A number for each row's source, from 0."""
    columns: tuple[str, ...]
    """Rows with the same cell in any of these are one source. The text column is always among them."""

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1


def find_sources(
    sheet: Sheet, *, text: str, target: str, context: Sequence[str], given: str | None
) -> Sources:
    """Use the first of: the given column, one with a usual name, the context, other columns of sentences."""
    if given is not None:
        return _linked(
            sheet, [text] if given.lower() == NO_COLUMN else [sheet.require(given, "--source"), text]
        )
    named = sheet.find(USUAL_NAMES["source"], skip=[text, target])
    others = [column for column in sheet.columns if column not in (text, target)]
    sentences = [column for column in others if _holds_sentences(sheet, column)]
    for candidates in ([named] if named else [], context, sentences):
        columns = [column for column in candidates if _could_be_source(sheet, column, text)]
        if columns:
            found = _linked(sheet, [*columns, text])
            _note_divided_contexts(sheet, found, context, text)
            return found
    sheet.notes.append(
        "Found no column that says which sentences share a source. If some do, name it with --source, "
        "or the measures will be too good."
    )
    return _linked(sheet, [text])


def _note_divided_contexts(sheet: Sheet, sources: Sources, context: Sequence[str], text: str) -> None:
    """A column named source may say who wrote a sentence, and then keeps no near copies apart."""
    for column in context:
        cells = sheet.cells(column).normalized()
        is_divided = not is_constant_within(sources.groups[cells.filled], cells.codes[cells.filled])
        if is_divided and _could_be_source(sheet, column, text):
            sheet.notes.append(
                f'Rows with the same "{column}" differ in "{sources.columns[0]}", so a test row may share it '
                f'with training rows and flatter the measures. To prevent that, use --source "{column}".'
            )


def _holds_sentences(sheet: Sheet, column: str) -> bool:
    values = sheet.cells(column).values
    return bool(values) and np.median([len(value.split()) for value in values]) >= _WORDS_IN_A_SENTENCE


def _could_be_source(sheet: Sheet, column: str, text: str) -> bool:
    """A source joins different sentences. A column with very few values is a genre or a system."""
    cells = sheet.cells(column).normalized()
    texts = sheet.cells(text).normalized().codes[cells.filled]
    return len(cells.values) >= _FEWEST_SOURCES and not is_constant_within(texts, cells.codes[cells.filled])


def _linked(sheet: Sheet, columns: Sequence[str]) -> Sources:
    links = sparse.coo_array((len(sheet), len(sheet))).tocsr()
    for column in columns:
        cells = sheet.cells(column).normalized()
        rows = np.flatnonzero(cells.filled)
        _, first, value = np.unique(cells.codes[rows], return_index=True, return_inverse=True)
        links = links + sparse.coo_array((np.ones(len(rows)), (rows, rows[first][value])), shape=links.shape)
    return Sources(connected_components(links, directed=False)[1], tuple(columns))
