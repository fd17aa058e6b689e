"""Splitting plain text into tokens, in any script. Tokenised text comes through as it is."""

from collections.abc import Collection

import regex

_KANA = r"\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\p{{Cf}}_]--[\p{{Han}}{_KANA}\u200b]]"
_TOKEN = rf"""
      (?:https?://|www\.) \S* [\w/]
    | [\w.+-]{{1,64}} @ \w+ (?:[.-]\w+)+
    | (?:\p{{L}}{{1,2}}\.){{2,}} (?!\w)                         # U.S.
    | (?:\p{{Lu}}|Mrs?|Ms|Dra?|Sra?|St|Jr|Prof|vs) \. (?=\s+\w)
    | (?<!\S) ['’] (?i:s|m|d|re|ve|ll|em) (?!\S)                # split off by another tokeniser
    | (?:(?<!\w)[@\#])? {_LETTER}+ (?: (?:[-‐'’&/·.]|(?<=\d)[,:](?=\d)) {_LETTER}+ )*
    | \p{{Hiragana}}[\p{{Hiragana}}\p{{M}}ー]* | [\p{{Katakana}}ー][\p{{Katakana}}\p{{M}}ー]*
    | \.{{2,}} | -{{2,}} | [!?]+ | `` | ''
    | (?=[^\s\u200b]) \X
"""
_PLAIN = regex.compile(_TOKEN, regex.VERBOSE | regex.V1)
_SEGMENTED = regex.compile(rf"[\p{{Han}}{_KANA}][\p{{L}}\p{{M}}]* | {_TOKEN}", regex.VERBOSE | regex.V1)
_SPACED_CHARACTERS = regex.compile(rf"[\p{{Han}}{_KANA}] (?=[\p{{Han}}{_KANA}])")
_CHARACTER = regex.compile(rf"[\p{{Han}}{_KANA}]")
_LONG_RUN = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{25}")
_LONGEST_MEAN_WORD = 5


def tokenise(text: str, known: Collection[str] = ()) -> tuple[str, ...]:
    """Split at spaces and around punctuation, but not inside "don't", "well-kept", "3.5" or a `known` token.

    Chinese and Japanese without spaces are split at each Han character and each change of script.
    """
    pattern = _SEGMENTED if _is_segmented(text) else _PLAIN
    tokens: list[str] = []
    for chunk in regex.finditer(r"\S+", text):
        if chunk[0] in known or (chunk[0].isascii() and chunk[0].isalpha()):
            tokens.append(chunk[0])
            continue
        # The pattern looks beyond the chunk, to tell an initial from the end of a sentence.
        for found in pattern.finditer(text, chunk.start()):
            if found.start() >= chunk.end():
                break
            tokens += found[0].split()
    return tuple(tokens)


def lacks_word_breaks(text: str) -> bool:
    """Whether finding this text's words takes a segmenter for its language."""
    return not _is_segmented(text) or bool(_LONG_RUN.search(text))


def _is_segmented(text: str) -> bool:
    characters = len(_CHARACTER.findall(text))
    return characters <= _LONGEST_MEAN_WORD * len(_SPACED_CHARACTERS.findall(text)) + 2
