"""How often a language uses a word, from wordfreq's lists."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np
import wordfreq
from wordfreq.preprocess import preprocess_text

from analysis.codemix.languages.codes import word_list_code
from analysis.codemix.languages.spelling import Spelling
from analysis.codemix.languages.words import script_of
from analysis.reading.sheet import Floats

_SPELLING_WORDS = 30_000
_UNLISTED_SHARE = 0.02
_STRETCHED_SHARE = 0.01
_STRETCHED = re.compile(r"(.)\1{2,}|(.)\2$")
_SCRIPT_WORDS = 2000
_SCRIPT_SHARE = 0.08


class Lexicon:
    """Word frequencies, commonest first, and a model of spelling for all other words."""

    def __init__(self, code: str, frequencies: Mapping[str, float]) -> None:
        self.code = code
        self.frequencies = frequencies
        # Every list has some foreign words, mostly English ones, whose script is not the language's.
        scripts = Counter(script_of(word[0]) for word in islice(frequencies, _SCRIPT_WORDS))
        self.scripts = {script for script, n in scripts.items() if n >= _SCRIPT_SHARE * scripts.total()}

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(list(islice(self.frequencies, _SPELLING_WORDS)))

    def log_probabilities(self, words: Sequence[str]) -> Floats:
        # A code is far quicker to look up than the Language that wordfreq declares.
        language: Any = self.code
        folded = [
            word if word.isascii() and word.islower() else preprocess_text(word, language) for word in words
        ]
        listed = np.array([self.frequencies.get(word, 0.0) for word in folded])
        for row, word in enumerate(folded):
            if _STRETCHED.search(word):  # holaaaa, goooood
                folded[row] = _STRETCHED.sub(r"\1\2", word)
                plain = {folded[row], _STRETCHED.sub(r"\1\1\2", word)}
                listed[row] += _STRETCHED_SHARE * sum(self.frequencies.get(form, 0.0) for form in plain)
        with np.errstate(divide="ignore"):
            spelled = np.log(_UNLISTED_SHARE) + self._spelling.log_probabilities(folded)
            return np.asarray(np.logaddexp(np.log(listed), spelled))


@cache
def load_lexicon(language: str) -> Lexicon | None:
    code = word_list_code(language)
    return Lexicon(code, wordfreq.get_frequency_dict(code)) if code else None


@cache
def romanised_hindi() -> Lexicon:
    from analysis.codemix.languages.romanisation import romanised_frequencies

    return Lexicon("hi", romanised_frequencies(wordfreq.get_frequency_dict("hi")))
