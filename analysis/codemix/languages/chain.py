"""Context: a word tends to be in the language of its neighbours."""

from collections.abc import Iterable, Sequence

SWITCH_CHANCE = 0.1
"""Between two words of real mixed text (Pratapa and Choudhury 2021)."""


def odds_from_before(word_odds: Iterable[float], switch: float = SWITCH_CHANCE) -> list[float]:
    """The odds of the first language at each word, given only the words before it, in a Markov chain."""
    stay = 1 - switch
    expected = [1.0]
    for odds in word_odds:
        odds *= expected[-1]
        expected.append((stay * odds + switch) / (switch * odds + stay))
    return expected[:-1]


def odds_in_context(word_odds: Sequence[float], switch: float = SWITCH_CHANCE) -> list[float]:
    """The odds of the first language at each word, given the whole sentence."""
    before = odds_from_before(word_odds, switch)
    after = reversed(odds_from_before(reversed(word_odds), switch))
    return [left * own * right for left, own, right in zip(before, word_odds, after, strict=True)]
