"""A language for each word of a text that mixes two."""

from collections.abc import Sequence
from pathlib import Path

from analysis.codemix.languages.base import OTHER, WordTagger

__all__ = ["OTHER", "WordTagger", "word_tagger"]


def word_tagger(languages: Sequence[str], tagged: Path | None = None, model: str | None = None) -> WordTagger:
    from analysis.codemix.languages.frequencies import FrequencyTagger

    if tagged or model:
        raise NotImplementedError
    first, second = languages
    return FrequencyTagger((first, second))
