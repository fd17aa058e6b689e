"""Tagging with no set-up: word frequencies, spelling and context."""

from itertools import chain

import numpy as np

from analysis.codemix.languages.base import OTHER, Languages, Sentences
from analysis.codemix.languages.chain import odds_in_context
from analysis.codemix.languages.lexicon import load_lexicon
from analysis.codemix.languages.words import script_of, words_in


class FrequencyTagger:
    def __init__(self, languages: Languages) -> None:
        self.languages = languages
        self.description = "word frequencies"
        self._lexicons = [load_lexicon(language) for language in languages]

    def tag(self, sentences: Sentences) -> list[list[str]]:
        words = {token: found[0] for token in set(chain(*sentences)) if (found := words_in(token))}
        first, second = (
            np.where(
                [script_of(word[0]) in lexicon.scripts for word in words.values()],
                lexicon.log_probabilities(list(words.values())),
                -1000,
            )
            for lexicon in self._lexicons
        )
        odds = dict(zip(words, np.exp(np.clip(first - second, -30, 30)).tolist(), strict=True))
        tagged = []
        for tokens in sentences:
            found_odds = iter(odds_in_context([odds[token] for token in tokens if token in odds]))
            tagged.append([self.languages[next(found_odds) < 1] if t in odds else OTHER for t in tokens])
        return tagged
