"""From words to the sentence that a rater reads."""

import re
from collections.abc import Sequence

from analysis.codemix.generation.shape import Word, Words
from analysis.codemix.languages import OTHER
from analysis.codemix.pair import Pair

_CLOSING = re.compile(r"[.,;:!?%…।॥،؟)\]}”’»]+|['’](?:s|d|m|ll|re|ve)|n['’]t", re.IGNORECASE)
_OPENING = re.compile(r"[(\[{¿¡“‘«$£#]")
_CAPITALISES_NOUNS = ("de", "lb")


def tags_of(words: Words, languages: Sequence[str]) -> list[str]:
    codes = (OTHER, *languages)
    return [codes[word.language] for word in words]


def detokenized(words: Words, pair: Pair, languages: Sequence[str]) -> Words:
    """Put punctuation against its word, and move the sentence's capital to its new first word."""
    merged: list[Word] = []
    glued, quoted = False, False
    for word in _recapitalised(words, pair, languages):
        opens = not quoted if word.text == '"' else bool(_OPENING.fullmatch(word.text))
        closes = quoted if word.text == '"' else bool(_CLOSING.fullmatch(word.text))
        quoted ^= word.text == '"'
        if merged and (glued or closes or word.text == "-"):
            last = merged.pop()
            word = last._replace(text=last.text + word.text, language=last.language or word.language)
        merged.append(word)
        glued = opens or word.text.endswith("-")
    return tuple(merged)


def _recapitalised(words: Words, pair: Pair, languages: Sequence[str]) -> list[Word]:
    sentences = (pair.first, pair.second)
    openers = [next((at for at, token in enumerate(tokens) if _is_word(token)), 0) for tokens in sentences]
    capital = all(tokens[at][0].isupper() for tokens, at in zip(sentences, openers, strict=True))
    opening = next((word for word in words if _is_word(word.text)), None)
    shown = []
    for word in words:
        opened = sentences[word.side - 1][word.position : word.position + 1] == (word.text,)
        opened &= word.position == openers[word.side - 1]
        if word is opening and capital:
            word = word._replace(text=word.text[0].upper() + word.text[1:]) if word.text.islower() else word
        elif opened and not _keeps_capital(word, pair, languages):
            word = word._replace(text=word.text.lower())
        shown.append(word)
    return shown


def _keeps_capital(word: Word, pair: Pair, languages: Sequence[str]) -> bool:
    """Whether a sentence's first word would have its capital anywhere."""
    if (
        word.text == "I"
        or word.text[1:] != word.text[1:].lower()
        or languages[word.side - 1] in _CAPITALISES_NOUNS
    ):
        return True
    if pair.parse:
        places = [word.position] if word.side == 1 else [i for i, j in pair.links if j == word.position]
        return any(pair.parse.kinds[at].is_name for at in places)
    return word.text in (pair.first, pair.second)[2 - word.side]


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, token))
