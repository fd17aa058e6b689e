"""How likely a language is to spell a word this way, for words that its list lacks."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.reading.sheet import Floats

Indices = NDArray[np.intp]

HASH_BITS = 20
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ORDER = 5
_SMOOTHING = 8.0
_ALPHABET = 100


def letter_ngrams(words: Sequence[str], longest: int) -> Iterator[tuple[Indices, Indices]]:
    """For n from 1, hash the n-gram that ends at each letter and word end, and its first n − 1 letters.

    `letter_owners` says which word each position belongs to. Words are padded with spaces.
    """
    padding = " " * (longest - 1)
    text = "".join([f"{padding}{word} " for word in words])
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), dtype=np.uint32)
    owners = letter_owners(words)
    positions = np.arange(len(owners)) + (owners + 1) * len(padding)
    history = np.zeros(len(positions), dtype=np.uint64)
    for back in range(1, longest + 1):
        yield _slot(_mixed(history + np.uint64(1), codes[positions])), _slot(history)
        if back < longest:
            history = _mixed(history, codes[positions - back])


def letter_owners(words: Sequence[str]) -> Indices:
    return np.repeat(np.arange(len(words)), [len(word) + 1 for word in words])


def _mixed(hashes: NDArray[np.uint64], codes: NDArray[np.uint32]) -> NDArray[np.uint64]:
    return ((hashes ^ (hashes >> np.uint64(29))) * _MULTIPLIER + codes) * _MULTIPLIER


def _slot(hashes: NDArray[np.uint64]) -> Indices:
    return (hashes >> np.uint64(64 - HASH_BITS)).astype(np.intp)


class Spelling:
    """A model of each letter given those before it, with every shorter history as a prior."""

    def __init__(self, words: Sequence[str]) -> None:
        self._ngrams = np.zeros(1 << HASH_BITS, dtype=np.float32)
        self._histories = np.zeros(1 << HASH_BITS, dtype=np.float32)
        for ngrams, histories in letter_ngrams(words, _ORDER):
            self._ngrams += np.bincount(ngrams, minlength=1 << HASH_BITS)
            self._histories += np.bincount(histories, minlength=1 << HASH_BITS)

    def log_probabilities(self, words: Sequence[str]) -> Floats:
        owners = letter_owners(words)
        chances = np.full(len(owners), 1 / _ALPHABET)
        for ngrams, histories in letter_ngrams(words, _ORDER):
            seen = self._histories[histories]
            # Two n-grams may share a slot, but none is commoner than its own beginning.
            chances = (np.minimum(self._ngrams[ngrams], seen) + _SMOOTHING * chances) / (seen + _SMOOTHING)
        return np.bincount(owners, np.log(chances), minlength=len(words)).astype(np.float64)
