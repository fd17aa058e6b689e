"""Word alignments in the Pharaoh format: `0-0 1-2`, counted from 0, the first sentence's word first."""

import re

from analysis.errors import InputError

Link = tuple[int, int]

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


class LinkError(InputError):
    """Links that cannot be used. The message gives the cause; the caller adds the file and the place."""


def parse_links(text: str, first_length: int, second_length: int) -> list[Link]:
    """Return the links between two sentences with these numbers of tokens, sorted and without duplicates.

    Raises:
        LinkError: If a link is malformed, or points past the end of a sentence.
    """
    links = set()
    for written in text.split():
        if not (found := _LINK.fullmatch(written)):
            raise LinkError(f'the link "{written}" is malformed: write two positions as in "0-1"')
        first, second = int(found[1]), int(found[2])
        if first >= first_length or second >= second_length:
            side, length = ("first", first_length) if first >= first_length else ("second", second_length)
            raise LinkError(
                f'the link "{written}" is out of range: the {side} sentence has {length} '
                f"token{'s' * (length != 1)}, and positions count from 0"
            )
        links.add((first, second))
    return sorted(links)
