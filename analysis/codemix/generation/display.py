"""From words to the sentence that a rater reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import starmap

from analysis.codemix.generation.shape import Word, Words
from analysis.codemix.languages import OTHER
from analysis.codemix.pair import Pair

_CLITIC = re.compile(r"['’](?:s|d|m|ll|re|ve)|n['’]t|’", re.IGNORECASE)
_CLOSING = re.compile(r"[.,;:!?%…।॥،؟)\]}”’»]+")
_OPENING = re.compile(r"[(\[{¿¡“‘«$£#]")
_QUOTES = ('"', "“", "”", "„", "«", "»", "``", "''")
_PAUSES = (",", ";", ":")
_CAPITALISES_NOUNS = ("de", "lb")


def tags_of(words: Words, languages: Sequence[str]) -> list[str]:
    codes = (OTHER, *languages)
    return [codes[word.language] for word in words]


def with_whole_words(pair: Pair) -> Pair:
    """Link the parts of "e - mail" or "China 's" to the same partner, so that they are switched together."""
    pair = replace(pair, first=_with_clear_marks(pair, 0), second=_with_clear_marks(pair, 1))
    links = set(pair.links)
    for side, tokens in enumerate((pair.first, pair.second)):
        word: list[int] = []
        for position, token in enumerate((*tokens, "")):
            if word and not (token and ("-" in (token, tokens[position - 1]) or _CLITIC.fullmatch(token))):
                partners = [
                    link[1 - side] for link in pair.links if link[side] in word and tokens[link[side]] != "-"
                ]
                if len(word) > 1 and partners:
                    links |= {(at, partners[0]) if side == 0 else (partners[0], at) for at in word}
                word = []
            word.append(position)
    return replace(pair, links=tuple(sorted(links)))


def _with_clear_marks(pair: Pair, side: int) -> tuple[str, ...]:
    """Tell a dash from a hyphen, and the apostrophe of "the dogs ' bowl" from a quotation mark."""
    tokens, others = (pair.second, pair.first) if side else (pair.first, pair.second)

    def is_hyphen(at: int) -> bool:
        """The spaces are lost, but a dash is translated as a mark, and a hyphen seldom is."""
        if not (0 < at < len(tokens) - 1 and _is_word(tokens[at - 1]) and _is_word(tokens[at + 1])):
            return False
        partners = [others[link[1 - side]] for link in pair.links if link[side] == at]
        if partners == ["-"]:  # Names and numbers keep their hyphens in translation.
            return not tokens[at + 1].islower()
        return all(partner[0].isalnum() and partner[-1].isalnum() for partner in partners)

    def cleared(at: int, token: str) -> str:
        if token == "'" and at and tokens[at - 1].endswith("s") and tokens.count("'") == 1:
            return "’"
        return "–" if token == "-" and not is_hyphen(at) else token

    return tuple(starmap(cleared, enumerate(tokens)))


def detokenized(words: Words, pair: Pair, languages: Sequence[str]) -> Words:
    """Put punctuation against its word, and move the sentence's capital to its new first word."""
    merged: list[Word] = []
    glued = False
    for word in _punctuated(_recapitalised(words, pair, languages)):
        text = word.text
        if merged and (glued or text == "-" or _CLOSING.fullmatch(text) or _CLITIC.fullmatch(text)):
            last = merged.pop()
            word = last._replace(text=last.text + text, language=last.language or word.language)
        merged.append(word)
        glued = text == "-" or bool(_OPENING.fullmatch(text))
    return tuple(merged)


def _punctuated(words: list[Word]) -> Iterator[Word]:
    """The two sentences place and spell their marks differently, so a mixture can have strays."""
    quotes = [at for at, word in enumerate(words) if word.text in _QUOTES]
    inches = [at for at in quotes if len(quotes) == 1 and at and words[at - 1].text[-1].isdigit()]
    paired = dict(zip(quotes, "“”" * (len(quotes) // 2), strict=False))
    begun = False
    for at, (word, following) in enumerate(
        zip(words, [*(each.text for each in words[1:]), "."], strict=True)
    ):
        if word.text in _QUOTES and at not in inches:
            yield from [word._replace(text=paired[at])] if at in paired else []
        elif word.text not in _PAUSES or (begun and following not in (*_PAUSES, ".", "?", "!")):
            yield word
        begun = begun or _is_word(word.text)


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
