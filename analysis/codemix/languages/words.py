"""The words inside a token of real text, which comes with punctuation, emoji and links attached."""

import re
import unicodedata
from functools import cache

LATIN = "LATIN"

_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|[\w.+-]{0,64}@\w\S*|&#?\w+;", re.IGNORECASE)
_DOMAIN = re.compile(r"\W*+[\w-]++(?:\.[\w-]++)*\.(?:com|org|net|edu|gov|[a-z]{2}(?=/))(?:/\S*|\W*)")
_EMOTICON_OR_RETWEET = re.compile(r">?[:;=]['-]?([DPpOoSsbcv])\1*|[xX]D+|D:|[oO0T][._-]+[oO0T]|RT")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class _Letters(dict[int, str]):
    """A table for `str.translate` that keeps letters, their marks and apostrophes."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in "'’´ʼ":
            kept = "'"
        elif category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, ""):
            kept = ""
        else:
            kept = character if category[0] == "L" or category in ("Mn", "Mc") else " "
        self[code] = kept
        return kept


_LETTERS = _Letters()


def words_in(token: str) -> list[str]:
    """Return the token's runs of letters: none for a number, an emoji, a mention or a link."""
    if token.isalpha() and token.islower():
        return [token]
    if token.isdecimal():
        return []
    if _EMOTICON_OR_RETWEET.fullmatch(token) or _DOMAIN.fullmatch(token):
        return []
    text = _ADDRESS.sub(" ", unicodedata.normalize("NFKC", token.replace("´", "'")))
    if "#" in text:
        text = _HUMP.sub(" ", text)
    runs = (run.strip("'") for run in text.translate(_LETTERS).split())
    return [run for run in runs if run and run[0].isalpha()]


@cache
def script_of(letter: str) -> str:
    """Such as LATIN, DEVANAGARI or CJK: how the letter's Unicode name begins."""
    return unicodedata.name(letter, "").partition(" ")[0]
