"""The choices that a pair offers. One choice at every point is an arrangement, which spells one sentence.

Languages are numbered 1 and 2 here, and 0 is neither.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from analysis.codemix.pair import WordClass, key_of

NEITHER = 0


class Word(NamedTuple):
    key: str
    """What is compared."""
    text: str
    language: int
    side: int
    """The sentence that it came from."""
    position: int


Words = tuple[Word, ...]


class Edge(NamedTuple):
    """The word at one end of a stretch, and whether it is also at that end in its own sentence."""

    language: int
    outermost: bool


class Spelling(NamedTuple):
    """One way to a unit's text: the attached words of the language `frame` around the core of `core`."""

    frame: int
    core: int
    first: Edge
    last: Edge


class Option(NamedTuple):
    words: Words
    spellings: tuple[Spelling, ...] = ()


class Place(NamedTuple):
    """Which units a part covers, counted in the order of each language."""

    starts: tuple[int, int] = (0, 0)
    stops: tuple[int, int] = (0, 0)


@dataclass(eq=False, slots=True)
class Slot:
    """One of several texts."""

    options: tuple[Option, ...]
    classes: frozenset[WordClass] = frozenset()
    place: Place = field(default_factory=Place)


@dataclass(eq=False, slots=True)
class Phrase:
    """Parts that keep their order."""

    parts: tuple["Part", ...]
    labels: frozenset[str] = frozenset()
    place: Place = field(default_factory=Place)


@dataclass(eq=False, slots=True)
class Reordering:
    """Parts in the order of the first language, or in that of the second."""

    orders: tuple[tuple["Part", ...], tuple["Part", ...]]
    place: Place = field(default_factory=Place)


Part = Slot | Phrase | Reordering


def keys_of(words: Iterable[Word]) -> tuple[str, ...]:
    return tuple(word.key for word in words)


def words_of(tokens: Iterable[str], side: int) -> list[Words]:
    """Each token as words: several if it holds a space. One with no letter is in neither language."""
    return [
        tuple(
            Word(key_of(text), text, side if any(map(str.isalpha, text)) else NEITHER, side, position)
            for text in token.split()
        )
        for position, token in enumerate(tokens)
    ]


def neutral_where_shared(first: Sequence[Words], second: Sequence[Words]) -> tuple[list[Words], list[Words]]:
    """A form on both sides of one slot, such as a name, belongs to neither language."""
    shared = {word.key for words in first for word in words} & {
        word.key for words in second for word in words
    }

    def marked(side: Sequence[Words]) -> list[Words]:
        return [
            tuple(w._replace(language=NEITHER) if w.key in shared else w for w in words) for words in side
        ]

    return (marked(first), marked(second)) if shared else (list(first), list(second))


def joined(tokens: Iterable[Words]) -> Words:
    return sum(tokens, ())


def slot_of(texts: Iterable[Words]) -> Slot:
    """Equal texts are one option."""
    distinct: dict[tuple[str, ...], Option] = {}
    for words in texts:
        distinct.setdefault(keys_of(words), Option(words))
    return Slot(tuple(distinct.values()))


def arrangements(part: Part) -> int:
    known: dict[Part, int] = {}

    def count(part: Part) -> int:
        if isinstance(part, Slot):
            return len(part.options)
        if part not in known:
            orders = (part.parts,) if isinstance(part, Phrase) else part.orders
            known[part] = 0
            for order in orders:
                known[part] += math.prod(map(count, order))
        return known[part]

    return count(part)
