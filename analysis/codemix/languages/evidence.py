"""What the two languages' word lists say about each distinct token, before any context."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.codemix.languages.base import Languages
from analysis.codemix.languages.lexicon import Lexicon, load_lexicon, romanised_hindi
from analysis.codemix.languages.words import LATIN, script_of, words_in
from analysis.reading.sheet import Floats

_IMPOSSIBLE = -1e9


@dataclass(frozen=True)
class Evidence:
    words: list[list[str]]
    scripts: NDArray[np.str_]
    """Of each token's first word, or blank."""
    log_probabilities: Floats
    """A row for each token and a column for each language."""

    @property
    def log_odds(self) -> Floats:
        """Of the first language against the second."""
        return self.log_probabilities[:, 0] - self.log_probabilities[:, 1]

    @property
    def possible(self) -> NDArray[np.bool_]:
        """Whether the token has a word in a script that the language uses."""
        return self.log_probabilities > _IMPOSSIBLE

    @property
    def in_either(self) -> NDArray[np.bool_]:
        return self.possible[:, 0] | self.possible[:, 1]

    @property
    def in_both(self) -> NDArray[np.bool_]:
        return self.possible[:, 0] & self.possible[:, 1]


class WordLists:
    """The lists of two languages. A language that wordfreq lacks has none, and no token is possible in it."""

    def __init__(self, languages: Languages) -> None:
        self.languages = languages
        self.lexicons = [load_lexicon(language) for language in languages]
        codes = [lexicon.code for lexicon in self.lexicons if lexicon]
        has_latin = any(LATIN in lexicon.scripts for lexicon in self.lexicons if lexicon)
        self.romanisable = codes.index("hi") if "hi" in codes and has_latin else None
        """The side, if any, whose language may also be typed in the other's Latin letters."""

    def lexicon(self, side: int, script: str) -> Lexicon | None:
        if side == self.romanisable and script == LATIN:
            return romanised_hindi()
        lexicon = self.lexicons[side]
        return lexicon if lexicon and script in lexicon.scripts else None

    def weigh(self, tokens: Sequence[str]) -> Evidence:
        words = list(map(words_in, tokens))
        scripts = np.array([script_of(found[0][0]) if found else "" for found in words], dtype=np.str_)
        totals = np.full((len(tokens), 2), _IMPOSSIBLE)
        for script in set(scripts.tolist()) - {""}:
            rows = np.flatnonzero(scripts == script).tolist()
            owned = [(row, word) for row in rows for word in words[row] if script_of(word[0]) == script]
            owners, written = zip(*owned, strict=True)
            for side in (0, 1):
                if lexicon := self.lexicon(side, script):
                    totals[rows, side] = np.bincount(owners, lexicon.log_probabilities(written))[rows]
        return Evidence(words, scripts, totals)
