"""Measures of a sentence's form, and of what it keeps, drops and adds of its context. No model is needed."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from operator import eq, ne

from analysis.transliteration import to_itrans

_WEAK_LETTERS = re.compile(r"[aeiouhmn]|[\W_]")
_SHARED_WORD = "<shared>"
_SHORT_WORD = 3


def tokens(text: str) -> list[str]:
    """Words and runs of punctuation, in lower case."""
    return [token for chunk in text.casefold().split() for token in _pieces(chunk)]


def words(text: str) -> list[str]:
    return [token for token in tokens(text) if _in_word(token[0])]


def frame(text: str, contexts: Iterable[str]) -> list[str]:
    """The tokens with those taken from the context masked: where content is put, whatever the content."""
    shared = {word for context in contexts for word in words(context)}
    return ["<start>", *(_SHARED_WORD if token in shared else token for token in tokens(text)), "<end>"]


def form(text: str) -> list[float]:
    own = words(text) or [text]
    counts = Counter(own)
    return [
        math.log(len(own)),
        math.log(len(text)),
        math.log(len(text) / len(own)),
        1 - len(counts) / len(own),
        math.log1p(len(own) - len(counts)),
        math.log1p(sum(count - 1 for word, count in counts.items() if len(word) > _SHORT_WORD)),
        math.log1p(sum(map(eq, own, own[1:]))),
        len(tokens(text)) / len(own),
        not _in_word(text[-1]),
        any(not _in_word(chunk[0]) for chunk in text.split()),
        sum(map(str.isupper, text)) / len(text),
        sum(map(str.isdigit, text)) / len(text),
    ]


def overlap(text: str, context: str) -> list[float]:
    """Compare by spelling, and again by sound, which also matches across scripts and inflections."""
    own, other = words(text) or [""], words(context) or [""]
    ratio = math.log(len(own) / len(other))
    return [
        ratio,
        abs(ratio),
        math.log(len(text) / max(1, len(context))),
        *_matches(own, other),
        *_matches(list(map(_sound, own)), list(map(_sound, other))),
    ]


def _matches(own: Sequence[str], other: Sequence[str]) -> list[float]:
    own_counts, other_counts = Counter(own), Counter(other)
    places = {word: place / len(other) for place, word in reversed(list(enumerate(other)))}
    shared = [word in places for word in own]
    switches = sum(map(ne, shared, shared[1:]))
    moves = [abs(places[word] - place / len(own)) for place, word in enumerate(own) if word in places]
    return [
        *_precision_and_recall(own, other),
        *_precision_and_recall(pairwise(own), pairwise(other)),
        *_precision_and_recall(_trigrams(own), _trigrams(other)),
        math.log1p(sum(shared)),
        math.log1p(len(own) - sum(shared)),
        math.log1p((other_counts - own_counts).total()),
        math.log1p(sum(count for word, count in (own_counts - other_counts).items() if word in places)),
        math.log1p(switches),
        switches / len(own),
        sum(moves) / max(1, len(moves)),
        shared[0],
        shared[-1],
        other[0] in own_counts,
        other[-1] in own_counts,
    ]


def _precision_and_recall(own: Iterable[Hashable], other: Iterable[Hashable]) -> tuple[float, float]:
    own_counts, other_counts = Counter(own), Counter(other)
    both = (own_counts & other_counts).total()
    return both / max(1, own_counts.total()), both / max(1, other_counts.total())


def _trigrams(sentence: Iterable[str]) -> list[str]:
    return [f" {word} "[start : start + 3] for word in sentence for start in range(len(word))]


@lru_cache(maxsize=100_000)
def _sound(word: str) -> str:
    """A skeleton of consonants, in the manner of Soundex: romanisations differ in vowels, h and nasals."""
    letters = unicodedata.normalize("NFD", to_itrans(word).casefold())
    return "".join(letter for letter, _ in groupby(_WEAK_LETTERS.sub("", letters))) or letters[:1]


@lru_cache(maxsize=100_000)
def _pieces(chunk: str) -> tuple[str, ...]:
    return tuple("".join(run) for _, run in groupby(chunk, _in_word))


def _in_word(character: str) -> bool:
    """Unlike \\w, this takes the vowel signs of Indic scripts."""
    return unicodedata.category(character)[0] in "LMN"
