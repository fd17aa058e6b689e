"""Context as a Markov chain: a word tends to be in the language of its neighbours."""

import numpy as np
from numpy.typing import NDArray

from analysis.codemix.languages.spelling import Indices
from analysis.reading.sheet import Floats

_SWITCH_CHANCE = 0.15
_SWITCH_CHANCE_AT_BREAK = 0.3
_SUREST = 30


def context_log_odds(log_odds: Floats, positions: Indices, sentences: Indices) -> tuple[Floats, Floats]:
    """Return what the words before each word, and those after it, say about its language.

    Adding both to the word's own log odds gives those in view of the whole sentence.

    Args:
        log_odds: Of one language against the other, for each word alone.
        positions: Each word's place among all tokens. A gap means punctuation or the like.
        sentences: Each word's sentence.
    """
    switches = np.where(np.diff(positions) > 1, _SWITCH_CHANCE_AT_BREAK, _SWITCH_CHANCE)
    joined = np.diff(sentences) == 0
    odds = np.exp(np.clip(log_odds, -_SUREST, _SUREST))
    return _carried(odds, switches, joined), _carried(odds[::-1], switches[::-1], joined[::-1])[::-1]


def _carried(odds: Floats, switches: Floats, joined: NDArray[np.bool_]) -> Floats:
    """Walk through all sentences at once, a word at a time."""
    expected = np.ones(len(odds))
    inertia, goes_on = 1 / switches - 1, np.append(joined, False)
    words = np.flatnonzero(np.append(True, ~joined))
    while len(words := words[goes_on[words]]):
        known = odds[words] * expected[words]
        expected[words + 1] = (inertia[words] * known + 1) / (known + inertia[words])
        words += 1
    return np.log(expected)
