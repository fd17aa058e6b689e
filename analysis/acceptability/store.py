"""A file's sentences and their scores, on disk: memory stays flat, and a run can go on where it stopped.

Scores are kept by sentence and scorer, not by row, so an edited file or another model never gets a stale one.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.errors import InputError
from analysis.measure_names import MEASURES

FIELDS = ("tokens", *MEASURES, "unknown", "problem")
Sentence = tuple[str, str]
"""A context and a text."""

_SCHEMA = f"""
PRAGMA locking_mode = EXCLUSIVE;
CREATE TABLE IF NOT EXISTS scores (
    scorer, context, text, {", ".join(FIELDS)}, PRIMARY KEY (scorer, context, text)
) WITHOUT ROWID;
DROP TABLE IF EXISTS wanted;
CREATE TABLE wanted (context, text, PRIMARY KEY (context, text)) WITHOUT ROWID;
"""
_UNSCORED = """FROM wanted WHERE NOT EXISTS (
    SELECT 1 FROM scores WHERE scorer = ? AND scores.context = wanted.context AND scores.text = wanted.text
)"""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def want(self, sentences: Iterable[Sentence]) -> int:
        """Note which sentences need a score, and return how many distinct ones there are."""
        with self._database:
            return self._database.executemany(
                "INSERT OR IGNORE INTO wanted VALUES (?, ?)", sentences
            ).rowcount

    def count_unscored(self, scorer: str) -> int:
        return int(self._database.execute(f"SELECT count(*) {_UNSCORED}", [scorer]).fetchone()[0])

    def unscored(self, scorer: str, start: Sentence, most: int) -> list[Sentence]:
        """In alphabetical order, which puts sentences that begin alike into one batch."""
        query = (
            f"SELECT context, text {_UNSCORED} AND (context, text) >= (?, ?) ORDER BY context, text LIMIT ?"
        )
        return self._database.execute(query, [scorer, *start, most]).fetchall()

    def add(self, scorer: str, sentences: Sequence[Sentence], scores: pd.DataFrame) -> None:
        values = scores[list(FIELDS)].itertuples(index=False)
        with self._database:
            self._database.executemany(
                f"INSERT INTO scores VALUES (?, ?, ?{', ?' * len(FIELDS)})",
                ((scorer, *sentence, *row) for sentence, row in zip(sentences, values, strict=True)),
            )

    def scores(self, scorer: str, sentence: Sentence) -> tuple[Any, ...] | None:
        query = f"SELECT {', '.join(FIELDS)} FROM scores WHERE scorer = ? AND context = ? AND text = ?"
        found: tuple[Any, ...] | None = self._database.execute(query, [scorer, *sentence]).fetchone()
        return found

    def is_empty(self) -> bool:
        return self._database.execute("SELECT 1 FROM scores").fetchone() is None


@contextmanager
def store_beside(out: Path) -> Iterator[Store]:
    """The store is removed once `out` is written, or if the run fails before anything is scored."""
    path = out.with_name(f"{out.name}.resume")
    out.parent.mkdir(parents=True, exist_ok=True)
    worth_keeping = True
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(_SCHEMA)
            store = Store(database)
            try:
                yield store
                worth_keeping = False
            except (InputError, KeyboardInterrupt):
                worth_keeping = not store.is_empty()
                raise
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"{out}: another run is already scoring into this file.") from None
        raise InputError(f"{path}: progress cannot be kept in this file ({error}).") from None
    finally:
        if not worth_keeping:
            path.unlink()
