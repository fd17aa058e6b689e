"""Context as a Markov chain: a word tends to be in the language of its neighbours."""

import numpy as np

from analysis.codemix.languages.spelling import Floats, Indices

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
    switches[np.diff(sentences) != 0] = 0.5  # An even chance carries nothing over.
    odds = np.exp(np.clip(log_odds, -_SUREST, _SUREST))
    return _carried(odds, switches), _carried(odds[::-1], switches[::-1])[::-1]


def _carried(odds: Floats, switches: Floats) -> Floats:
    expected = 1.0
    carried = [expected]
    for own, inertia in zip(odds[:-1].tolist(), (1 / switches - 1).tolist(), strict=True):
        own *= expected
        expected = (inertia * own + 1) / (own + inertia)
        carried.append(expected)
    return np.log(carried[: len(odds)])
