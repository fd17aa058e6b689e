"""What a predictor reads: a sentence and its context for each row of a table."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.reading.sheet import Codes, Sheet
from analysis.row_notes import RowNotes


@dataclass(frozen=True)
class Sentences:
    texts: list[str]
    contexts: list[list[str]]
    """One list for each context column, as long as `texts`."""
    rows: NDArray[Any]
    """What messages call each row."""

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, places: Codes) -> "Sentences":
        return Sentences(
            [self.texts[place] for place in places],
            [[context[place] for place in places] for context in self.contexts],
            self.rows[places],
        )

    def fingerprints(self) -> NDArray[np.int64]:
        """A number for each row, by which a predictor knows the rows that it was trained on."""
        digests = (
            hashlib.blake2b("\n".join(cells).encode(errors="replace"), digest_size=8).digest()
            for cells in zip(self.texts, *self.contexts, strict=True)
        )
        return np.frombuffer(b"".join(digests), dtype="<i8")


def read_sentences(sheet: Sheet, text: str, context: Sequence[str]) -> Sentences:
    """Spacing and Unicode composition are made uniform, so that how a file was saved changes nothing."""
    texts, *contexts = (_uniform(sheet, column) for column in (text, *context))
    return Sentences(texts, contexts, sheet.frame.index.to_numpy())


def note_blank_contexts(sentences: Sentences, columns: Sequence[str], notes: RowNotes) -> None:
    for column, context in zip(columns, sentences.contexts, strict=True):
        blank = sentences.rows[[not cell for cell in context]]
        notes.add(f'"{column}" is blank in ', blank, ", used without it.")


def _uniform(sheet: Sheet, column: str) -> list[str]:
    cells = sheet.cells(column).normalized()
    values = [*cells.values, ""]
    return [values[code] for code in cells.codes]
