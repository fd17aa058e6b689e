"""Sentences as arrays, so that each distinct token is examined once."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, islice

import numpy as np

from analysis.codemix.languages.base import OTHER, Languages, Sentences
from analysis.codemix.languages.spelling import Indices

NEITHER = 2
"""A token's side is 0 for the first language, 1 for the second, or this."""

_BATCH_TOKENS = 100_000


class Batch:
    def __init__(self, sentences: Sentences) -> None:
        numbers: dict[str, int] = defaultdict(count().__next__)
        self.lengths = list(map(len, sentences))
        self.tokens: Indices = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sentences)), np.intp)
        """Each running token's place in `distinct`."""
        self.distinct = list(numbers)
        self.sentences: Indices = np.repeat(np.arange(len(sentences)), self.lengths)
        """The sentence that each running token is in."""

    def tags(self, sides: Indices, languages: Languages) -> list[list[str]]:
        tags = iter(np.array([*languages, OTHER], dtype=object)[sides].tolist())
        return [list(islice(tags, length)) for length in self.lengths]


def batches(sentences: Sentences) -> Iterator[Batch]:
    """Whole sentences, few enough at a time to keep the arrays small."""
    start = size = 0
    for end, tokens in enumerate(sentences, 1):
        size += len(tokens)
        if size >= _BATCH_TOKENS or end == len(sentences):
            yield Batch(sentences[start:end])
            start, size = end, 0
