"""Devanagari in Latin letters."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

# Joiners shape conjuncts, so they belong to the word.
_DEVANAGARI = re.compile("[\u0900-\u097f][\u0900-\u097f\u200c\u200d]*")
# ITRANS has no letters for the vowels of English loans, nor for a nukta on most consonants.
_PLAINER = str.maketrans({"ऑ": "ओ", "ॉ": "ो", "ऍ": "ए", "ॅ": "े"})
_NO_JOINERS = dict.fromkeys((0x200C, 0x200D))


def to_itrans(text: str) -> str:
    """Spell the Devanagari in a text in ITRANS, and leave the rest as it is."""
    return replace_devanagari(text, _itrans_word)


def replace_devanagari(text: str, spell: Callable[[str], str]) -> str:
    """Signs that `spell` has no letters for are left out."""
    return _DEVANAGARI.sub(lambda word: _DEVANAGARI.sub("", spell(word[0].translate(_NO_JOINERS))), text)


@lru_cache(maxsize=50_000)
def _itrans_word(word: str) -> str:
    from indic_transliteration import sanscript

    plain = unicodedata.normalize("NFC", word).translate(_PLAINER)
    return str(sanscript.transliterate(plain, sanscript.DEVANAGARI, sanscript.ITRANS))
