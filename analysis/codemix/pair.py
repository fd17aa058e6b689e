"""A sentence and its translation: what every generator starts from."""

import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from analysis.codemix.links import Link

MOST_TOKENS = 150


class WordClass(StrEnum):
    """What decides whether a word may be switched."""

    LEX = "LEX"
    V = "V"
    CC = "CC"
    DT = "DT"
    IN = "IN"
    FIX = "FIX"


class WordKind(NamedTuple):
    word_class: WordClass
    is_nominal: bool = False
    """A noun, a name or an adjective."""
    is_name: bool = False
    is_punctuation: bool = False


class Span(NamedTuple):
    """The phrase `words[start:stop]`, with a Penn Treebank label such as NP."""

    start: int
    stop: int
    label: str


@dataclass(frozen=True)
class Parse:
    """The syntax of a pair's first sentence. Two spans are nested or apart."""

    words: tuple[str, ...]
    kinds: tuple[WordKind, ...]
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Pair:
    first: tuple[str, ...]
    second: tuple[str, ...]
    links: tuple[Link, ...] = ()
    parse: Parse | None = None
    back_translation: tuple[str, ...] | None = None
    key_phrases: tuple[tuple[str, ...], ...] | None = None
    """For PAC, as tokens of the first sentence."""
    source: int = 1
    """Its line in the file, or its place among a CoNLL-U file's sentences."""
    link_problem: str = ""
    """Why there are no links, if some were given. Methods that need none can still use the pair."""
    parse_problem: str = ""
    """Why there is no parse, if one was given."""


@dataclass(frozen=True)
class Skipped:
    """A pair that cannot be used. `reason` is "kind: detail", and pairs are counted by kind."""

    source: int
    reason: str


@lru_cache(maxsize=100_000)
def key_of(token: str) -> str:
    """What is compared of a token: not its case, nor how its accents are encoded."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", token).casefold())
