"""Tagging with no set-up: script, word frequencies, spelling and context."""

import numpy as np
from numpy.typing import NDArray

from analysis.codemix.languages.base import Languages, Sentences
from analysis.codemix.languages.batches import NEITHER, Batch, batches
from analysis.codemix.languages.chain import context_log_odds
from analysis.codemix.languages.codes import standard_code
from analysis.codemix.languages.evidence import Evidence, WordLists
from analysis.codemix.languages.spelling import Indices
from analysis.errors import InputError

_NAME_LOG_ODDS = 1.5
_COMMON = np.log(2e-4)


class FrequencyTagger:
    description = "word frequencies"

    def __init__(self, languages: Languages) -> None:
        self._lists = WordLists(languages)
        for language, lexicon in zip(languages, self._lists.lexicons, strict=True):
            if lexicon is None:
                raise InputError(
                    f'There is no word list for the language "{language}". Use a code such as en, es or hi; '
                    "for a language that wordfreq lacks, give --tagged or --model."
                )

    def tag(self, sentences: Sentences) -> list[list[str]]:
        languages = self._lists.languages
        return [tags for batch in batches(sentences) for tags in batch.tags(self._sides(batch), languages)]

    def _sides(self, batch: Batch) -> Indices:
        evidence = self._lists.weigh(batch.distinct)
        positions = np.flatnonzero(evidence.in_either[batch.tokens])
        words, sentences = batch.tokens[positions], batch.sentences[positions]
        log_odds = evidence.log_odds[words]
        if "de" not in map(standard_code, self._lists.languages):  # German capitalises every noun.
            names = _like_names(evidence)[words] & (np.diff(sentences, prepend=-1) == 0)
            log_odds[names] = np.clip(log_odds[names], -_NAME_LOG_ODDS, _NAME_LOG_ODDS)
        if (side := self._lists.romanisable) is not None:
            # Whoever writes Hindi in Devanagari is not also romanising it.
            native = ~evidence.possible[words, 1 - side]
            log_odds[~native & np.isin(sentences, sentences[native])] = np.inf if side else -np.inf
        before, after = context_log_odds(log_odds, positions, sentences)
        sides = np.full(len(batch.tokens), NEITHER)
        sides[positions] = before + log_odds + after < 0
        return sides


def _like_names(evidence: Evidence) -> NDArray[np.bool_]:
    """Inside a sentence, an uncommon word with a capital is likely a name, and no reason to see a switch."""
    capitalised = np.array([len(words) == 1 and words[0].istitle() for words in evidence.words], dtype=bool)
    uncommon = evidence.log_probabilities.max(axis=1) < _COMMON
    return np.asarray(capitalised & uncommon & evidence.in_both)
