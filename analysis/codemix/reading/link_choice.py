"""From the similarities of subwords to links that are safe to generate from."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.codemix.links import Link

_PAIRED_CATEGORIES = ("Ps", "Pe", "Pi", "Pf")


def mutual_best(
    similarity: NDArray[np.float32], first_words: Sequence[int], second_words: Sequence[int]
) -> dict[Link, float]:
    """Link two words if a subword of each is the other's best match: Argmax of Jalili Sabet et al. (2020).

    Args:
        similarity: A row for each subword of the first sentence, and a column for each of the second.
        first_words: For each row, the position of its word.
        second_words: For each column, the position of its word.

    Returns:
        Each link, with the summed similarity of the matches behind it.
    """
    strengths: dict[Link, float] = defaultdict(float)
    if similarity.size:
        best_rows = similarity.argmax(axis=0)
        for row, column in enumerate(similarity.argmax(axis=1)):
            if best_rows[column] == row:
                strengths[first_words[row], second_words[column]] += float(similarity[row, column])
    return dict(strengths)


def safe_links(strengths: Mapping[Link, float], first: Sequence[str], second: Sequence[str]) -> list[Link]:
    """Drop the links that would tie distant words together, since a generator switches those only as one.

    A word's second link must be beside its first, and punctuation is linked only to punctuation. A comma
    or a stop keeps its link only if that crosses no word's; brackets and quotation marks move with theirs.
    """
    kept: list[Link] = []
    for i, j in sorted(strengths, key=lambda link: (-strengths[link], link)):
        gaps = ([abs(j - q) for p, q in kept if p == i], [abs(i - p) for p, q in kept if q == j])
        if _is_mark(first[i]) == _is_mark(second[j]) and all(min(gap, default=1) == 1 for gap in gaps):
            kept.append((i, j))
    of_words = [(i, j) for i, j in kept if not _is_mark(first[i])]
    return sorted(
        (i, j)
        for i, j in kept
        if not (_is_separator(first[i]) and any((i - p) * (j - q) < 0 for p, q in of_words))
    )


def _is_mark(token: str) -> bool:
    """Unicode calls % and & punctuation, but they translate as words."""
    return all(unicodedata.category(mark)[0] == "P" and mark not in "%&@#§" for mark in token)


def _is_separator(token: str) -> bool:
    paired = token[0] in "\"'" or unicodedata.category(token[0]) in _PAIRED_CATEGORIES
    return _is_mark(token) and not paired
