"""A bilingual word list."""

from collections.abc import Sequence
from pathlib import Path

from analysis.cells import cell_number, loose_key
from analysis.codemix.pair import key_of
from analysis.errors import InputError
from analysis.tables import read_rows

_HEADERS = (("word", "translation"), ("source", "translation"), ("source", "target"), ("src", "tgt"))


def read_dictionary(path: Path, languages: Sequence[str] = ()) -> dict[str, tuple[str, ...]]:
    """Map each word of the first language, in NFC and case-folded, to its translations as they are written.

    A row has a word and one translation, with a space or a tab between them or in two columns of a table.
    A number after them, such as a probability, is ignored.

    Args:
        path: The file to read.
        languages: The two codes, which a header may use to name the columns.

    Raises:
        InputError: With the file, the line and the cause.
    """
    table = read_rows(Path(path), lambda cells: bool(_named_columns(cells, languages)), words=True)
    named = _named_columns(table.header, languages)
    translations: dict[str, dict[str, str]] = {}
    for number, cells in table.rows:
        entry = [" ".join(cells[place].split()) for place in named or (0, 1) if place < len(cells)]
        has_more_text = not named and any(cell_number(cell) is None for cell in cells[2:])
        if len(entry) < 2 or not all(entry) or has_more_text:
            raise InputError(
                f'{path}, line {number}: expected a word and one translation, not "{" ".join(cells)[:60]}". '
                "Give each translation its own line, with a tab before it if it has several words."
            )
        word, translation = entry
        translations.setdefault(key_of(word), {}).setdefault(key_of(translation), translation)
    if not translations:
        raise InputError(f"{path}: the file has a header but no words.")
    return {word: tuple(written.values()) for word, written in translations.items()}


def _named_columns(cells: Sequence[str], languages: Sequence[str]) -> list[int]:
    keys = list(map(loose_key, cells))
    for names in (tuple(map(loose_key, languages)), *_HEADERS):
        if names and all(name in keys for name in names):
            return list(map(keys.index, names))
    return []
