"""Pairs as their files give them, before tokens, links and trees are checked against each other."""

from dataclasses import dataclass, field

from analysis.codemix.pair import Skipped
from analysis.codemix.reading.conllu import Sentence
from analysis.table_formats import JSON_SUFFIXES, WORKBOOK_SUFFIXES

TABLE_SUFFIXES = (".csv", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES)
"""Files that are never read as lines."""


@dataclass
class Entry:
    source: int
    first: str
    second: str
    links: str = ""
    back_translation: str = ""
    key_phrases: str = ""
    first_conllu: Sentence | None = None
    second_is_tokenised: bool = False


@dataclass
class Entries:
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
