"""Language codes, as users write them."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from analysis.errors import InputError

_LISTED_AS = {"no": "nb", "sr": "sh", "hr": "sh", "bs": "sh"}
_COMMON_WORDS = 100
_TOKENS_TO_JUDGE = 2000
_FEWEST_CLUES = 10


def standard_code(language: str) -> str | None:
    """Return `es` for `ES`, `spa` or `es-MX`, and None for what is no language's code."""
    import langcodes

    if not langcodes.tag_is_valid(language):
        return None
    return langcodes.Language.get(language).language


def word_list_code(language: str) -> str | None:
    """wordfreq's name for the language, or None. Left to itself, it would offer a language nearby."""
    import wordfreq

    code = standard_code(language) or ""
    code = _LISTED_AS.get(code, code)
    return code if code in wordfreq.available_languages() else None


def check_order(languages: Sequence[str], sides: Sequence[Iterable[Sequence[str]]], name: str) -> None:
    """Refuse two codes in the wrong order, which would give every word the other's language.

    Args:
        sides: The tokens of each first sentence, and those of each translation.
    """
    first, second = (
        [token.casefold() for token in islice(chain.from_iterable(side), _TOKENS_TO_JUDGE)] for side in sides
    )
    one, two = map(_commonest_words, languages)
    fitting = sum(map(one.__contains__, first)) + sum(map(two.__contains__, second))
    swapped = sum(map(two.__contains__, first)) + sum(map(one.__contains__, second))
    if swapped >= max(_FEWEST_CLUES, 2 * fitting):
        raise InputError(
            f"{name}: the languages seem to be in the other order. Name that of the first sentences first: "
            f"--languages {languages[1]} {languages[0]}"
        )


def _commonest_words(language: str) -> set[str]:
    import wordfreq

    code = word_list_code(language)
    return set(wordfreq.top_n_list(code, _COMMON_WORDS, "small")) if code else set()
