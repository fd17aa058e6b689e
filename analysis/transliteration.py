"""Devanagari in Latin letters."""

import re
import unicodedata
from functools import lru_cache

# Joiners shape conjuncts, so they belong to the word.
_DEVANAGARI = re.compile("[\u0900-\u097f][\u0900-\u097f\u200c\u200d]*")
# ITRANS has no letters for the vowels of English loans, nor for a nukta on most consonants.
_PLAINER = str.maketrans({"ऑ": "ओ", "ॉ": "ो", "ऍ": "ए", "ॅ": "े", "\u200c": None, "\u200d": None})


def to_itrans(text: str) -> str:
    """Spell the Devanagari in a text in ITRANS, and leave the rest as it is."""
    return _DEVANAGARI.sub(lambda word: _itrans_word(word[0]), text)


@lru_cache(maxsize=50_000)
def _itrans_word(word: str) -> str:
    from indic_transliteration import sanscript

    plain = unicodedata.normalize("NFC", word).translate(_PLAINER)
    return _DEVANAGARI.sub("", sanscript.transliterate(plain, sanscript.DEVANAGARI, sanscript.ITRANS))
