"""Which tags of a file or a model, such as `lang1` or `HI`, mean which of the two languages."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from analysis.codemix.languages.base import OTHER
from analysis.codemix.languages.batches import NEITHER, Batch
from analysis.codemix.languages.codes import standard_code
from analysis.codemix.languages.evidence import WordLists
from analysis.codemix.languages.tagged_file import TaggedText
from analysis.errors import InputError

_SPAN_PREFIX = re.compile(r"^[bies]-(?=.)")
_COMMON = np.log(1e-5)
# A tag is a language's if this many of its words are common there, and it has this many of all such words.
_LEAST_PURITY = 0.4
_LEAST_COVERAGE = 0.7
_SHOWN_TAGS = 12


def tag_key(tag: str) -> str:
    """`EN`, `en`, `B-en` and `I-en` are one tag."""
    return _SPAN_PREFIX.sub("", tag.strip().casefold())


class TagMeanings:
    """The side of each tag: stated by the user, named by the tag, or else shown by the words under it.

    Raises:
        InputError: If that leaves a language without a tag, or a tag's words belie its name.
    """

    def __init__(
        self,
        name: str,
        tags: Collection[str],
        sample: TaggedText,
        lists: WordLists,
        stated: Mapping[str, str] | None = None,
    ) -> None:
        self._name = name
        self._languages = lists.languages
        self._written = {tag_key(tag): tag for tag in reversed(list(tags))}
        self._sides = self._stated(stated) if stated else {}
        if open_sides := {0, 1} - set(self._sides.values()):
            by_words = _sides_by_words(sample, lists)
            for side in sorted(open_sides):
                self._sides |= dict.fromkeys(self._found(side, by_words), side)

    def side(self, tag: str) -> int:
        return self._sides.get(tag_key(tag), NEITHER)

    def __str__(self) -> str:
        codes = (*self._languages, OTHER)
        meanings = [f"{self._written[key]} is {codes[side]}" for key, side in self._sides.items()]
        rest = [tag for key, tag in self._written.items() if key not in self._sides]
        return ", ".join(meanings) + (f"; read as other: {_listed(rest)}" if rest else "")

    def _stated(self, stated: Mapping[str, str]) -> dict[str, int]:
        codes = [code.casefold() for code in (*self._languages, OTHER)]
        for tag, language in stated.items():
            if tag_key(tag) not in self._written:
                raise InputError(
                    f'{self._name}: there is no tag "{tag}". The tags are {_listed(self._written.values())}.'
                )
            if language.casefold() not in codes:
                raise InputError(f'--tags {tag}={language}: after "=" write one of {", ".join(codes)}.')
        return {tag_key(tag): codes.index(language.casefold()) for tag, language in stated.items()}

    def _found(self, side: int, by_words: Mapping[str, int]) -> list[str]:
        language = self._languages[side]
        free = [key for key in self._written if key not in self._sides]
        code = standard_code(language)
        named = [key for key in free if key == language.casefold() or (code and standard_code(key) == code)]
        # "ne" is Nepali's code, but in these files it nearly always marks a named entity.
        named = [key for key in named if key != "ne"]
        shown = [key for key in free if by_words.get(key) == side]
        if belied := [key for key in named if by_words.get(key) == 1 - side]:
            cause = f'the words tagged "{self._written[belied[0]]}" look like {self._languages[1 - side]}'
        elif named or shown:
            return list(dict.fromkeys(named + shown))
        else:
            cause = f"cannot tell which tags mean {' and '.join(self._languages)}"
        raise InputError(
            f"{self._name}: {cause}. The tags are {_listed(self._written.values())}. Check the languages, "
            f"or say what the tags mean: --tags TAG={self._languages[0]} TAG={self._languages[1]}"
        )


def _sides_by_words(sample: TaggedText, lists: WordLists) -> dict[str, int]:
    """The tags, one for each language at most, whose words leave no doubt."""
    batch = Batch(sample.sentences)
    evidence = lists.weigh(batch.distinct)
    keys = np.array([tag_key(tag) for tags in sample.tags for tag in tags], dtype=object)
    words = Counter(keys[(evidence.scripts != "")[batch.tokens]])
    claims: dict[str, list[int]] = {}
    for side in (0, 1):
        own, rival = evidence.log_probabilities[:, side], evidence.log_probabilities[:, 1 - side]
        typical = Counter(keys[((own > _COMMON) & (own > rival + 1))[batch.tokens]])
        for key, count in typical.items():
            if count >= _LEAST_PURITY * words[key] and count >= _LEAST_COVERAGE * typical.total():
                claims.setdefault(key, []).append(side)
    return {key: sides[0] for key, sides in claims.items() if len(sides) == 1}


def _listed(tags: Collection[str]) -> str:
    more = len(tags) - _SHOWN_TAGS
    return ", ".join(sorted(tags)[:_SHOWN_TAGS]) + (f" and {more:,} more" if more > 0 else "")
