"""A bilingual word list."""

from collections.abc import Sequence
from pathlib import Path

from analysis.cells import cell_number, loose_key
from analysis.codemix.generation.shape import key_of
from analysis.errors import InputError
from analysis.tables import read_rows

_HEADERS = {
    ("word", "translation"),
    ("source", "translation"),
    ("source", "target"),
    ("src", "tgt"),
    ("first", "second"),
    ("l1", "l2"),
}


def read_dictionary(path: Path) -> dict[str, tuple[str, ...]]:
    """Map each word of the first language, in NFC and case-folded, to its translations as they are written.

    A row has a word and one translation, with a space or a tab between them or in two columns of a table.
    A number after them, such as a probability, is ignored.

    Raises:
        InputError: With the file, the line and the cause.
    """
    translations: dict[str, dict[str, str]] = {}
    for number, cells in read_rows(Path(path), _is_header).rows:
        cells = cells[0].split() if len(cells) == 1 else cells
        if len(cells) < 2 or not all(cells[:2]) or any(cell_number(cell) is None for cell in cells[2:]):
            raise InputError(
                f'{path}, line {number}: expected a word and one translation, not "{" ".join(cells)[:60]}". '
                "Give each translation its own line, with a tab before it if it has several words."
            )
        word, translation = (" ".join(cell.split()) for cell in cells[:2])
        translations.setdefault(key_of(word), {}).setdefault(key_of(translation), translation)
    if not translations:
        raise InputError(f"{path}: the file has a header but no words.")
    return {word: tuple(written.values()) for word, written in translations.items()}


def _is_header(cells: Sequence[str]) -> bool:
    return tuple(map(loose_key, cells[:2])) in _HEADERS
