"""Hindi as people type it in Latin letters, with frequencies derived from the Devanagari word list."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from analysis.transliteration import replace_devanagari

Choices = tuple[tuple[str, float], ...]

# Sounds are in SLP1, one letter each. The weights are rough shares of each spelling, likeliest first.
_TYPED: dict[str, Choices] = {
    "a": (("a", 0.78), ("", 0.16), ("e", 0.03), ("u", 0.03)),
    "A": (("a", 0.7), ("aa", 0.3)),
    "i": (("i", 0.95), ("e", 0.05)),
    "I": (("i", 0.7), ("ee", 0.25), ("e", 0.05)),
    "U": (("u", 0.65), ("oo", 0.35)),
    "E": (("ai", 0.7), ("e", 0.25), ("ei", 0.05)),
    "O": (("au", 0.6), ("o", 0.3), ("ou", 0.1)),
    "f": (("ri", 0.9), ("ru", 0.1)),
    "M": (("n", 0.8), ("", 0.15), ("m", 0.05)),
    "K": (("kh", 0.9), ("k", 0.1)),
    "G": (("gh", 0.9), ("g", 0.1)),
    "c": (("ch", 0.95), ("c", 0.05)),
    "C": (("ch", 0.6), ("chh", 0.4)),
    "j": (("j", 0.85), ("z", 0.15)),
    "J": (("jh", 0.8), ("j", 0.2)),
    "W": (("th", 0.8), ("t", 0.2)),
    "T": (("th", 0.9), ("t", 0.1)),
    "q": (("d", 0.85), ("r", 0.15)),
    "Q": (("dh", 0.7), ("d", 0.2), ("rh", 0.1)),
    "D": (("dh", 0.85), ("d", 0.15)),
    "P": (("f", 0.55), ("ph", 0.45)),
    "B": (("bh", 0.85), ("b", 0.15)),
    "v": (("v", 0.5), ("w", 0.5)),
    "S": (("sh", 0.85), ("s", 0.15)),
    "z": (("sh", 0.85), ("s", 0.15)),
    "k": (("k", 0.97), ("q", 0.03)),
    "H": (("", 0.5), ("h", 0.5)),
    "w": (("t", 1.0),),
    "N": (("n", 1.0),),
    "Y": (("n", 1.0),),
    "R": (("n", 1.0),),
    # Sounds whose spelling depends on their place in the word, as marked by `_IN_PLACE`.
    "ə": (("", 0.8), ("a", 0.2)),
    "ø": (("", 0.96), ("a", 0.04)),
    "ā": (("a", 0.95), ("aa", 0.05)),
    "ī": (("i", 0.9), ("ee", 0.03), ("e", 0.03), ("y", 0.02), ("ii", 0.02)),
    "ē": (("e", 0.88), ("", 0.06), ("ey", 0.03), ("ei", 0.03)),
    "ñ": (("", 0.65), ("n", 0.3), ("in", 0.05)),
    "ĥ": (("h", 0.6), ("", 0.4)),
    "ŷ": (("y", 0.6), ("", 0.4)),
    "ģ": (("gy", 1.0),),
    "æ": (("ai", 0.7), ("e", 0.15), ("", 0.1), ("ae", 0.025), ("ei", 0.025)),
}
_VOWEL, _CONSONANT = "[aAiIuUeEoOfāīēæ]", "[^aAiIuUeEoOfāīēæñøəM\n]"
_IN_PLACE = (
    ("jY", "ģ"),
    ("M$", "ñ"),
    ("A(?=ñ?$)", "ā"),
    ("I(?=ñ?$)", "ī"),
    ("e(?=ñ?$)", "ē"),
    ("E(?=ñ?$)", "æ"),
    (r"(?<=[^\n]{2})a$", "ø"),
    # Hindi does not say the vowel in the middle of करना: karna.
    (f"({_VOWEL}M?{_CONSONANT})a(?={_CONSONANT}{_VOWEL})", r"\1ə"),
    (f"(?<={_VOWEL})h(?=ø)", "ĥ"),
    ("(?<=i)y(?=ā)", "ŷ"),
    (f"(?<={_VOWEL})y?(?=[eē])|(?<={_VOWEL})y(?=ī)", "ŷ"),
)
# Dots and signs for borrowed sounds, which people leave out or type like the plain letters.
_PLAIN_LETTERS = str.maketrans({"़": "", "ँ": "ं", "ॉ": "ो", "ऑ": "ओ", "ॅ": "े", "ऍ": "ए"})
_DEVANAGARI_WORD = re.compile("[\u0900-\u0963]+")
_RAREST = 1e-7

# One spelling to show people: that of careful typing, without the shortcuts that are counted above.
_WRITTEN = {"ñ": "n", "L": "z"}
_IN_FULL = (
    ("M(?=[pPbBm])", "m"),
    (f"(?<={_CONSONANT}[yrv])ø", "a"),
    ("^A", "aa"),
    (f"(?<=^{_CONSONANT})A(?={_CONSONANT}ø$)", "aa"),
    ("(?<=[uU])ŷ", ""),
    ("^P", "ph"),
)
_CONVENTIONAL = {"में": "mein", "यह": "yeh", "वह": "woh", "वो": "wo", "नहीं": "nahi"}


def romanised_frequencies(devanagari: Mapping[str, float]) -> dict[str, float]:
    """Share each word's frequency among its likely Latin spellings, and return those commonest first."""
    words = list(filter(_DEVANAGARI_WORD.fullmatch, devanagari))
    frequencies: dict[str, float] = defaultdict(float)
    for word, sounds in zip(words, _sounds(words), strict=True):
        for spelling, frequency in _spellings(sounds, devanagari[word]):
            if spelling.isascii() and spelling.isalpha():
                frequencies[spelling] += frequency
    return dict(sorted(frequencies.items(), key=lambda entry: -entry[1]))


def as_typed(text: str) -> str:
    """Spell the Devanagari in a text as Hindi is commonly typed, and leave the rest as it is."""
    return replace_devanagari(text, _common_spelling)


@lru_cache(maxsize=50_000)
def _common_spelling(word: str) -> str:
    word = unicodedata.normalize("NFC", word)
    if word in _CONVENTIONAL:
        return _CONVENTIONAL[word]
    # Hindi has no ळ, so that letter can carry the z of ज़, whose dot would be dropped.
    [sounds] = _sounds([word.replace("ज़", "ळ").replace("।", ".")])
    for pattern, written in _IN_FULL:
        sounds = re.sub(pattern, written, sounds)
    return "".join(_WRITTEN.get(sound) or _TYPED.get(sound, ((sound, 1),))[0][0] for sound in sounds)


def _sounds(words: list[str]) -> list[str]:
    from indic_transliteration import sanscript

    text: str = sanscript.transliterate(
        "\n".join(words).translate(_PLAIN_LETTERS), sanscript.DEVANAGARI, sanscript.SLP1
    )
    for pattern, marked in _IN_PLACE:
        text = re.sub(pattern, marked, text, flags=re.MULTILINE)
    return text.split("\n")


def _spellings(sounds: str, frequency: float) -> list[tuple[str, float]]:
    spellings = [("", frequency)]
    for sound in sounds:
        choices = _TYPED.get(sound) or ((sound, 1.0),)
        spellings = [
            (start + letters, share * weight)
            for start, share in spellings
            for letters, weight in choices
            if share * weight >= _RAREST
        ]
    return spellings
