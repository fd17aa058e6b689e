"""Damaged copies of a text, for controls that must score below their original."""

from random import Random

from annotations.words import words_of


def degrade(text: str, other: str, random: Random) -> str:
    """Overwrite about half of `text` with scrambled words from `other`.

    Its spaces, line breaks and first word stay, so that the copy is only told apart by reading it.
    """
    words, filler = words_of(text), [word[0] for word in words_of(other)]
    count = max(1, len(words) // 2)
    earliest = min(1, len(words) - count)
    start = random.randint(earliest, max(len(words) - count - 1, earliest))
    for word in reversed(words[start : start + count]):
        different = [each for each in random.sample(filler, min(len(filler), 5)) if each != word[0]]
        text = text[: word.start()] + (different[0] if different else word[0] * 2) + text[word.end() :]
    return text
