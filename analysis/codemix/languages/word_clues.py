"""What a trained tagger sees in a token alone: its letters, its shape and its frequencies."""

import re
from zlib import crc32

import numpy as np
from scipy import sparse

from analysis.codemix.languages.evidence import WordLists
from analysis.codemix.languages.spelling import HASH_BITS, letter_ngrams, letter_owners
from analysis.reading.sheet import Floats

NUMBER = "number"

_LONGEST_NGRAM = 5
_DIGITS = re.compile(r"[^\w@]*\d[\W\d]*")


class WordClues:
    """One row for each distinct token."""

    def __init__(self, tokens: list[str], lists: WordLists) -> None:
        self.evidence = evidence = lists.weigh(tokens)
        self.forms = [
            (token if not words or any(map(str.isdigit, token)) else " ".join(words)).casefold()
            for token, words in zip(tokens, evidence.words, strict=True)
        ]
        """Without case and the punctuation around it."""
        self.kinds = np.where([bool(_DIGITS.fullmatch(token)) for token in tokens], NUMBER, evidence.scripts)
        """A script, `number`, or blank for punctuation, emoji and links."""
        self.measures = self._measures(tokens)
        self.matrix = sparse.hstack([self._letters(), sparse.csr_array(self.measures)], format="csr")

    def _measures(self, tokens: list[str]) -> Floats:
        """Each is scaled to about ±2, as the models penalise all weights alike."""
        log_odds = self.evidence.log_odds
        commonness = np.maximum(self.evidence.log_probabilities, -25)
        written = ["".join(words) for words in self.evidence.words]
        return np.column_stack(
            [
                np.clip(log_odds, -12, 12) / 4,
                np.tanh(log_odds / 2),
                (commonness + 12) / 5,
                np.clip(commonness.max(axis=1) + 10, -4, 4) / 3,
                [word.istitle() for word in written],
                [word.isupper() for word in written],
                [token.startswith("#") for token in tokens],
                [not word for word in written],
            ]
        )

    def _letters(self) -> sparse.csr_array:
        """Hashed n-grams of letters, weighing the same in long and short words, and the whole word."""
        owners = letter_owners(self.forms)
        ngrams = [slots for slots, _ in letter_ngrams(self.forms, _LONGEST_NGRAM)]
        weights = 2 / np.sqrt(_LONGEST_NGRAM * np.bincount(owners))
        wholes = [crc32(form.encode(errors="replace")) % (1 << HASH_BITS) for form in self.forms]
        rows = np.concatenate([*[owners] * _LONGEST_NGRAM, np.arange(len(wholes))])
        values = np.concatenate([*[weights[owners]] * _LONGEST_NGRAM, np.ones(len(wholes))])
        columns = np.concatenate([*ngrams, wholes])
        return sparse.csr_array((values, (rows, columns)), shape=(len(wholes), 1 << HASH_BITS))
