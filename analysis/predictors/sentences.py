"""What a predictor reads: a sentence and its context for each row of a table."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.reading.sheet import Codes, Mask, Sheet
from analysis.report.wording import counted

_ROWS_NAMED = 5


@dataclass(frozen=True)
class Sentences:
    texts: list[str]
    contexts: list[list[str]]
    """One list for each context column, as long as `texts`."""
    rows: list[object]
    """What messages call each row."""

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, places: Codes) -> "Sentences":
        return Sentences(
            [self.texts[place] for place in places],
            [[context[place] for place in places] for context in self.contexts],
            [self.rows[place] for place in places],
        )

    def fingerprints(self) -> NDArray[np.int64]:
        """A number for each row, by which a predictor knows the rows that it was trained on."""
        digests = (
            hashlib.blake2b("\n".join(cells).encode(errors="replace"), digest_size=8).digest()
            for cells in zip(self.texts, *self.contexts, strict=True)
        )
        return np.frombuffer(b"".join(digests), dtype="<i8")

    def named(self, chosen: Mask) -> str:
        """Such as "2 rows (7, 9)"."""
        places = np.flatnonzero(chosen)
        shown = ", ".join(str(self.rows[place]) for place in places[:_ROWS_NAMED])
        return f"{counted(len(places), 'row')} ({shown}{', …' * (len(places) > _ROWS_NAMED)})"


def read_sentences(sheet: Sheet, text: str, context: Sequence[str]) -> Sentences:
    """Spacing and Unicode composition are made uniform, so that how a file was saved changes nothing."""
    texts, *contexts = (_uniform(sheet, column) for column in (text, *context))
    return Sentences(texts, contexts, list(sheet.frame.index))


def note_blank_contexts(sentences: Sentences, columns: Sequence[str], notes: list[str]) -> None:
    for column, context in zip(columns, sentences.contexts, strict=True):
        if (blank := np.array([not cell for cell in context])).any():
            notes.append(f'"{column}" is blank in {sentences.named(blank)}, used without it.')


def _uniform(sheet: Sheet, column: str) -> list[str]:
    cells = sheet.cells(column).normalized()
    values = [*cells.values, ""]
    return [values[code] for code in cells.codes]
