"""Damaged copies of a text, for controls that must score below their original."""

from random import Random


def degrade(text: str, other: str, random: Random) -> str:
    """Overwrite about half of `text` with scrambled words from `other`.

    The length and the first word stay, so that the copy is only told apart by reading it.
    Text without spaces is treated character by character.
    """
    spaced = len(text.split()) > 1
    words = text.split() if spaced else list(text)
    filler = other.split() if spaced else [character for character in other if not character.isspace()]
    count = max(1, len(words) // 2)
    start = random.randint(
        min(1, len(words) - count), max(len(words) - count - 1, min(1, len(words) - count))
    )
    for place in range(start, start + count):
        different = [word for word in random.sample(filler, min(len(filler), 5)) if word != words[place]]
        words[place] = different[0] if different else words[place] * 2
    return (" " if spaced else "").join(words)
