"""What holds for every pair of a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from analysis.codemix.languages import language_pair
from analysis.codemix.languages.codes import standard_code
from analysis.codemix.pair import key_of
from analysis.errors import InputError

Script = Literal["original", "typed", "itrans"]
_POSTPOSITIONAL = "as bn et eu fi gu hi hu ja kk kn ko ml mn mr my ne or pa sd si ta te tr ur uz".split()  # noqa: SIM905


@dataclass(frozen=True)
class Settings:
    """Options for generating.

    Attributes:
        languages: The codes of the first (parsed) and the second language.
        dictionary: Translations of the first language's words, for `dict`.
        matrix: The only matrix language of `ml`. By default, either.
        postpositional: Languages whose unaligned words lean on the word before them. By default, known ones.
        script: How to spell Devanagari. By default `wac` and `pac` spell it as people type it, and the other
            methods keep it.
    """

    languages: Sequence[str]
    dictionary: Mapping[str, Sequence[str]] | None = None
    matrix: str | None = None
    postpositional: Sequence[str] | None = None
    script: Script | None = None

    def __post_init__(self) -> None:
        language_pair(self.languages)
        for code in (*filter(None, [self.matrix]), *(self.postpositional or ())):
            if code not in self.languages:
                raise InputError(f"{code} is not one of the languages, {' and '.join(self.languages)}.")

    @cached_property
    def leans_back(self) -> tuple[bool, ...]:
        if self.postpositional is not None:
            return tuple(code in self.postpositional for code in self.languages)
        return tuple(standard_code(code) in _POSTPOSITIONAL for code in self.languages)

    def notes(self) -> list[str]:
        return [
            f'"{code}" is not a language code like en or hi, so its unaligned words lean on the next word. '
            "For a postpositional language, give its code or --postpositional."
            for code in self.languages
            if self.postpositional is None and not standard_code(code)
        ]

    @cached_property
    def dictionaries(self) -> tuple[Mapping[str, Sequence[str]], ...]:
        """One for each direction."""
        if self.dictionary is None:
            raise InputError("The method dict needs a dictionary in Settings.")
        forward, backward = defaultdict(list), defaultdict(list)
        for word, translations in self.dictionary.items():
            for translation in translations:
                forward[key_of(word)].append(translation)
                backward[key_of(translation)].append(word)
        return dict(forward), dict(backward)
