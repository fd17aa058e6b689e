"""Splitting a text into the pieces that can be marked or replaced."""

import re

# Scripts written without spaces go by the character, with its vowel and tone signs.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
_SIGNS = (
    "\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3\u3099\u309a"
)
_WORD = re.compile(f"(?!\\s)[{_UNSPACED}][{_SIGNS}]*|[^\\s{_UNSPACED}]+")


def words_of(text: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(text))
