"""From the similarities of subwords to links that are safe to generate from."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.codemix.languages.codes import standard_code
from analysis.codemix.links import Link

_PAIRED_CATEGORIES = ("Ps", "Pe", "Pi", "Pf")
# Encoders match "the" with whatever is left over in these languages, usually a postposition.
_NO_DEFINITE_ARTICLE = "hi ur pa gu mr ne bn ta te kn ml fa tr fi et ru uk pl cs zh ja ko th"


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


def safe_links(
    strengths: Mapping[Link, float], first: Sequence[str], second: Sequence[str], languages: Sequence[str]
) -> list[Link]:
    """Drop the links that would tie distant words together, since a generator switches those only as one.

    A word's second link must be beside its first, and punctuation is linked only to punctuation. A comma
    or a stop keeps its link only if that crosses no word's; brackets and quotation marks move with theirs.
    """
    codes = list(map(standard_code, languages))
    untranslated = _articles(first, *codes), _articles(second, *codes[::-1])
    candidates = [(i, j) for i, j in strengths if i not in untranslated[0] and j not in untranslated[1]]
    kept: list[Link] = []
    for i, j in sorted(candidates, key=lambda link: (-strengths[link], link)):
        gaps = ([abs(j - q) for p, q in kept if p == i], [abs(i - p) for p, q in kept if q == j])
        if _is_mark(first[i]) == _is_mark(second[j]) and all(min(gap, default=1) == 1 for gap in gaps):
            kept.append((i, j))
    of_words = [(i, j) for i, j in kept if not _is_mark(first[i])]
    return sorted(
        (i, j)
        for i, j in kept
        if not (_is_separator(first[i]) and any((i - p) * (j - q) < 0 for p, q in of_words))
    )


def _articles(tokens: Sequence[str], language: str | None, other: str | None) -> set[int]:
    """Where an English sentence has a "the" that the other language has no word for."""
    if language != "en" or other not in _NO_DEFINITE_ARTICLE.split():
        return set()
    return {place for place, token in enumerate(tokens) if token.lower() == "the"}


def _is_mark(token: str) -> bool:
    """Unicode calls % and & punctuation, but they translate as words."""
    return all(unicodedata.category(mark)[0] == "P" and mark not in "%&@#§" for mark in token)


def _is_separator(token: str) -> bool:
    paired = token[0] in "\"'" or unicodedata.category(token[0]) in _PAIRED_CATEGORIES
    return _is_mark(token) and not paired
