"""What every word tagger offers."""

from collections.abc import Sequence
from typing import Protocol

OTHER = "other"
"""The tag of a token in neither language: punctuation, a number, a link, a name."""

Languages = tuple[str, str]
Sentences = Sequence[Sequence[str]]


class WordTagger(Protocol):
    description: str
    """Where the tags come from and what was assumed, for the user."""

    def tag(self, sentences: Sentences) -> list[list[str]]:
        """Return one of the two language codes, or `other`, for each token of each sentence."""
