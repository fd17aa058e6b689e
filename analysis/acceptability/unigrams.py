"""How likely each token is by itself, which NormLP and SLOR take out of a sentence's probability."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from analysis.acceptability.encoding import token_ids
from analysis.acceptability.unigram_file import read_unigram_file
from analysis.coding import Floats
from analysis.errors import InputError
from analysis.table_writer import replacing
from analysis.text_files import opened

_SUBWORD_MARK = re.compile("Ġ|▁|##.")
_WORDS_PER_LANGUAGE, _WORDS_PER_MINOR_LANGUAGE = 50_000, 1_000
# Word lists hold neither capitals nor punctuation. These are rough rates per word of edited prose.
_CAPITALISED = 0.12
_PUNCTUATION = {",": 0.05, ".": 0.05, '"': 0.006, "-": 0.008, "'": 0.002} | dict.fromkeys("?!:;()", 0.002)

_UNLISTED = 0.1
"""Names, numbers and symbols, spread evenly over the vocabulary."""

Weighted = Iterable[tuple[str, float]]


def check_unigram_source(path: Path | None, languages: Sequence[str]) -> None:
    """Refuse a missing file or an unknown language before a model is loaded."""
    if path is not None:
        with opened(Path(path)):
            return
    if languages:
        import wordfreq

        known = wordfreq.available_languages()
        if unknown := [language for language in languages if language not in known]:
            raise InputError(
                f"There are no word frequencies for {unknown[0]}. Give a corpus for the unigrams, "
                f"or choose among {', '.join(sorted(known))}."
            )


def unigram_log_probabilities(
    tokenizer: Any, path: Path | None, languages: Sequence[str], prepare: Callable[[str], str]
) -> Floats:
    """Return a log probability for each token id. A token never seen is half as likely as the rarest seen."""
    if path is None:
        counts = _default_counts(tokenizer, languages, prepare)
        counts += _UNLISTED * counts.mean()
    else:
        counts = _file_counts(tokenizer, Path(path), prepare)
        if np.count_nonzero(counts) < 2:
            raise InputError(f"{path}: there is too little here to count. Give token counts or a corpus.")
    total = counts.sum()
    return np.asarray(np.log(np.maximum(counts, counts[counts > 0].min() / 2) / total))


def _count(tokenizer: Any, texts: Weighted, prepare: Callable[[str], str], lead: str = "") -> Floats:
    counts = np.zeros(len(tokenizer))
    remaining = iter(texts)
    while chunk := list(islice(remaining, 5_000)):
        ids = token_ids(tokenizer, [lead + prepare(text) for text, _ in chunk])
        weights = np.repeat([weight for _, weight in chunk], list(map(len, ids)))
        counts += np.bincount(np.fromiter(chain.from_iterable(ids), int), weights, len(counts))
    return counts


def _count_words(tokenizer: Any, words: Weighted, prepare: Callable[[str], str]) -> Floats:
    """Count words as they stand inside a sentence, which for some tokenizers is with their space."""
    alone, first, both = token_ids(tokenizer, ["the", "of", "of the"])
    return _count(tokenizer, words, prepare, lead="" if both == first + alone else " ")


def _default_counts(tokenizer: Any, languages: Sequence[str], prepare: Callable[[str], str]) -> Floats:
    # Tokenising every language's words takes seconds, so the result is kept.
    samples = token_ids(tokenizer, [prepare("Ça va, नमस्ते?")])
    recipe = (
        sorted(tokenizer.get_vocab().items()),
        samples,
        sorted(languages),
        version("wordfreq"),
        version("evalsite"),
    )
    kept = user_cache_path("evalsite") / f"unigrams-{hashlib.sha256(repr(recipe).encode()).hexdigest()}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(kept))
    bands = list(_word_bands(languages))
    inner = [(" ".join(words), rate * (1 - _CAPITALISED)) for words, rate in bands]
    names = [(" ".join(words).title(), rate * _CAPITALISED / 2) for words, rate in bands if rate > 1e-6]
    openings = [
        (word.title(), rate * _CAPITALISED / 2) for words, rate in bands if rate > 2e-5 for word in words
    ]
    counts = _count_words(tokenizer, inner + names, prepare) + _count(tokenizer, openings, prepare)
    vocabulary = tokenizer.get_vocab()
    for mark, rate in _PUNCTUATION.items():
        if mark in vocabulary:
            counts[vocabulary[mark]] += rate
    with suppress(InputError), replacing(kept) as draft, draft.open("wb") as file:
        np.save(file, counts)
    return counts


def _word_bands(languages: Sequence[str]) -> Iterator[tuple[list[str], float]]:
    """Equally frequent words, and the share of the mixed text that each of them has."""
    import wordfreq

    check_unigram_source(None, languages)
    known = wordfreq.available_languages()
    main = sorted(set(languages)) or ["en"]
    minor = [] if languages else sorted(set(known) - {"en"})
    for group, size in ((main, _WORDS_PER_LANGUAGE), (minor, _WORDS_PER_MINOR_LANGUAGE)):
        for language in group:
            share = (0.5 if minor else 1) / len(group)
            listing = known[language] if group is main else wordfreq.available_languages("small")[language]
            # wordfreq's own loaders would keep every list in memory.
            bands = wordfreq.read_cBpack(listing)
            for band, (words, so_far) in enumerate(zip(bands, accumulate(map(len, bands)), strict=True)):
                if words and so_far <= size:
                    yield words, share * wordfreq.cB_to_freq(-band)


def _file_counts(tokenizer: Any, path: Path, prepare: Callable[[str], str]) -> Floats:
    counted = read_unigram_file(path)
    if not isinstance(counted, Mapping):
        return _count(tokenizer, ((line, 1.0) for line in counted), prepare)
    vocabulary = tokenizer.get_vocab()
    marked = [token for token in counted if _SUBWORD_MARK.match(token)]
    if 20 * len(marked) < len(counted) and not any(token in vocabulary for token in marked):
        return _count_words(tokenizer, counted.items(), prepare)
    if 10 * sum(token in vocabulary for token in counted) < 9 * len(counted):
        raise InputError(
            f"{path}: these tokens were counted for another tokenizer than that of {tokenizer.name_or_path}. "
            "Give its own counts, counts of whole words, or a corpus."
        )
    counts = np.zeros(len(tokenizer))
    for token in counted.keys() & vocabulary.keys():
        counts[vocabulary[token]] = counted[token]
    return counts
