"""What a word list says about how often a language uses a word."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np
import wordfreq
from wordfreq.preprocess import preprocess_text

from analysis.codemix.languages.spelling import Floats, Spelling
from analysis.codemix.languages.words import script_of

_SPELLING_WORDS = 30_000
_UNLISTED_SHARE = 0.02
_STRETCHED_SHARE = 0.01
_STRETCHED = re.compile(r"(.)\1{2,}|(.)\2$")
_SCRIPT_WORDS = 2000
_SCRIPT_SHARE = 0.08


class Lexicon:
    """Word frequencies, commonest first, and a model of spelling for all other words."""

    def __init__(self, frequencies: Mapping[str, float], fold: Callable[[str], str] = str.casefold) -> None:
        self.frequencies = frequencies
        self._fold = fold
        # Every list has some foreign words, mostly English ones.
        scripts = Counter(script_of(word[0]) for word in islice(frequencies, _SCRIPT_WORDS))
        self.scripts = {script for script, n in scripts.items() if n >= _SCRIPT_SHARE * scripts.total()}

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(list(islice(self.frequencies, _SPELLING_WORDS)))

    def log_probabilities(self, words: Sequence[str]) -> Floats:
        folded = list(map(self._fold, words))
        listed = np.array([self._frequency(word) for word in folded])
        spelled = self._spelling.log_probabilities([_STRETCHED.sub(r"\1\2", word) for word in folded])
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log(listed), np.log(_UNLISTED_SHARE) + spelled)

    def _frequency(self, word: str) -> float:
        frequency = self.frequencies.get(word, 0.0)
        if _STRETCHED.search(word):  # holaaaa, goooood
            plain = {_STRETCHED.sub(kept, word) for kept in (r"\1\2", r"\1\1\2")}
            frequency += _STRETCHED_SHARE * sum(self.frequencies.get(form, 0.0) for form in plain)
        return frequency


def load_lexicon(language: str) -> Lexicon:
    return Lexicon(wordfreq.get_frequency_dict(language), partial(preprocess_text, language=language))
