"""A language for each word of a text that mixes two."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.codemix.languages.base import OTHER, Languages, WordTagger
from analysis.errors import InputError
from analysis.language_models import require_model

__all__ = ["OTHER", "WordTagger", "language_pair", "word_tagger"]

_CODE = re.compile(r"[^\W_]+(?:[_-][^\W_]+)*")


def language_pair(languages: Sequence[str]) -> Languages:
    """Return the two codes, which become tags and parts of column names.

    Raises:
        InputError: Unless they are two different codes.
    """
    distinct = {code.casefold() for code in languages if _CODE.fullmatch(code)} - {OTHER}
    if len(languages) != 2 or len(distinct) != 2:
        raise InputError(
            f'Name two different languages by their codes, as in "en es", not "{" ".join(languages)}".'
        )
    return languages[0], languages[1]


def word_tagger(
    languages: Sequence[str],
    tagged: Path | None = None,
    model: str | None = None,
    *,
    tags: Mapping[str, str] | None = None,
) -> WordTagger:
    """Return a tagger for two languages: from word frequencies, unless a file or a model is given.

    Args:
        languages: Two codes, such as `("en", "es")`.
        tagged: A file to learn from, with a token and its tag on each line.
        model: A token-classification model, by its name on the Hugging Face hub or its folder.
        tags: The language that a tag of the file or the model stands for, where that must be stated.

    Raises:
        InputError: If a language has no word list, or the file or the model cannot be used.
    """
    pair = language_pair(languages)
    if tagged and model:
        raise InputError("Give a tagged file or a model, not both.")
    if tagged:
        from analysis.codemix.languages.tagged_file import read_tagged
        from analysis.codemix.languages.trained import TrainedTagger

        return TrainedTagger(pair, read_tagged(tagged), str(tagged), tags)
    if model:
        require_model(model)
        from analysis.codemix.languages.pretrained import ModelTagger

        return ModelTagger(pair, model, tags)
    if tags:
        raise InputError("--tags explains the tags of --tagged or --model, so it needs one of them.")
    from analysis.codemix.languages.frequencies import FrequencyTagger

    return FrequencyTagger(pair)
