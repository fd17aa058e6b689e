"""Pairs in one file: a row holds a sentence, its translation and perhaps their links."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low

from analysis.cells import cell_number, loose_key
from analysis.codemix.pair import Skipped
from analysis.codemix.reading.entries import TABLE_SUFFIXES, Entries, Entry
from analysis.errors import InputError
from analysis.tables import Rows, read_rows
from analysis.text_files import text_lines

_FIELDS = ("first", "second", "links", "back_translation", "key_phrases")
_NAMES = (
    "sentence source src first l1 text original sourcesentence sourcetext",
    "translation target tgt trg second l2 targetsentence targettext",
    "alignment alignments links align wordalignment wordalignments",
    "backtranslation backtranslations",
    "keyphrases keyphrase keywords",
)
_LINKS = re.compile(r"[0-9]+\D[0-9]+(?:\s+[0-9]+\D[0-9]+)*")
_OPENS_WITH_A_LINK = re.compile(r"[0-9]+-[0-9]")
_LAYOUT = "Give a sentence, its translation and, if you have them, their links, with tabs between the three"


def read_pair_table(path: Path, languages: Sequence[str]) -> Entries:
    table = _with_bars(path) or read_rows(path, lambda cells: _is_header(cells, languages))
    if not table.rows:
        raise InputError(f"{path}: the file has a header but no sentences.")
    if table.width < 2:
        raise InputError(
            f"{path}: there is only one column. {_LAYOUT}, or name a second file with --translations."
        )
    found = Entries(notes=list(table.notes))
    columns = _named_columns(table, languages, path) if table.header else _unnamed_columns(table, path)
    found.notes += _notes_on(columns, table)
    widest = len(table.header) or max(columns.get("links", columns["second"]) + 1, _usual_width(table))
    for number, cells in table.rows:
        # A tab inside a sentence moves the rest of the row.
        if cells[widest:] and (table.header or "links" not in columns or _LINKS.fullmatch(cells[-1])):
            reason = f"too many cells: the row has {len(cells)}, not {widest}. A sentence may contain a tab"
            found.skipped.append(Skipped(number, reason))
            continue
        cells = cells + [""] * table.width
        texts = (cells[columns[name]] if name in columns else "" for name in _FIELDS)
        first, second, links, back_translation, key_phrases = texts
        found.entries.append(Entry(number, first, second, links, back_translation, key_phrases))
    return found


def _with_bars(path: Path) -> Rows | None:
    """The layout of fast_align and awesome-align: `sentence ||| translation`."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return None
    opening = next(filter(str.strip, text_lines(path)), "")
    if " ||| " not in opening or "\t" in opening:
        return None
    lines = ((number, line) for number, line in enumerate(text_lines(path), 1) if line.strip())
    return Rows([], [(number, [cell.strip() for cell in line.split("|||")]) for number, line in lines])


def _usual_width(table: Rows) -> int:
    return median_low(len(cells) for _, cells in table.rows)


def _fields_named(header: Sequence[str], languages: Sequence[str]) -> dict[str, int]:
    keys = list(map(loose_key, header))
    columns: dict[str, int] = {}
    for field, names, code in zip(_FIELDS, _NAMES, [*languages, "", "", ""], strict=True):
        for name in f"{loose_key(code)} {names}".split():
            if name in keys and keys.index(name) not in columns.values():
                columns.setdefault(field, keys.index(name))
    return columns


def _is_header(cells: Sequence[str], languages: Sequence[str]) -> bool:
    named = _fields_named(cells, languages)
    if any(map(_LINKS.fullmatch, cells)) or sum(map(bool, cells)) < 2:
        return False
    return len(named) > 1 or any(place > 1 for place in named.values())


def _named_columns(table: Rows, languages: Sequence[str], path: Path) -> dict[str, int]:
    columns = {
        field: place
        for field, place in _fields_named(table.header, languages).items()
        if not _holds_only_numbers(table, place)
    }
    spare = [
        place
        for place, title in enumerate(table.header)
        if title and place not in columns.values() and not _holds_only_numbers(table, place)
    ]
    if "links" not in columns and (linked := [place for place in spare if _holds_links(table, place)]):
        columns["links"] = spare.pop(spare.index(linked[0]))
    unnamed = [field for field in _FIELDS[:2] if field not in columns]
    if unnamed and len(spare) != len(unnamed):
        raise InputError(
            f"{path}: cannot tell which of the columns {', '.join(filter(None, table.header))} hold the "
            f'sentences. Name them "{languages[0]}" and "{languages[1]}", or "sentence" and "translation".'
        )
    return {**dict(zip(unnamed, spare, strict=False)), **columns}


def _unnamed_columns(table: Rows, path: Path) -> dict[str, int]:
    # Ids and scores are not text.
    places = [place for place in range(table.width) if not _holds_only_numbers(table, place)]
    while places and not _column(table, places[0]):
        del places[0]
    if len(places) < 2:
        raise InputError(f"{path}: there is only one column of text. {_LAYOUT}.")
    linked = next((place for place in places if _holds_links(table, place)), None)
    third = _column(table, places[2]) if len(places) > 2 else []
    if linked is not None and linked not in places[2:3]:
        raise InputError(
            f"{path}: the links are in column {linked + 1}. {_LAYOUT}, in that order, "
            'or add a header with "sentence", "translation" and "alignment".'
        )
    if len(table.rows) > 1 and third and not any(map(_OPENS_WITH_A_LINK.match, third)):
        if 2 * len(third) <= len(table.rows):
            return dict(zip(_FIELDS[:2], places, strict=False))
        raise InputError(
            f'{path}: column {places[2] + 1} should hold links such as "0-0 1-2", but it begins '
            f'"{third[0][:40]}". If it is something else, add a header with "sentence" and "translation".'
        )
    return dict(zip(_FIELDS, places, strict=False))


def _notes_on(columns: dict[str, int], table: Rows) -> list[str]:
    if table.header:
        first, second = (table.header[columns[field]] for field in _FIELDS[:2])
        return [f'Took "{first}" as the first language and "{second}" as the second.']
    return [
        f"Took column {columns[field] + 1} as {meaning}."
        for field, meaning in (("back_translation", "the back-translation"), ("key_phrases", "key phrases"))
        if field in columns and _column(table, columns[field])
    ]


def _column(table: Rows, place: int) -> list[str]:
    return [cells[place] for _, cells in table.rows if place < len(cells) and cells[place]]


def _holds_only_numbers(table: Rows, place: int) -> bool:
    cells = _column(table, place)
    return 2 * len(cells) > len(table.rows) and all(cell_number(cell) is not None for cell in cells)


def _holds_links(table: Rows, place: int) -> bool:
    return 2 * sum(bool(_LINKS.fullmatch(cell)) for cell in _column(table, place)) > len(table.rows)
