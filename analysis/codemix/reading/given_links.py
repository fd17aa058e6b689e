"""Checking the links that a file gives, for each pair and for the file as a whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.codemix.links import Link, LinkError, parse_links
from analysis.codemix.pair import Pair
from analysis.errors import InputError

_ANY_LENGTH = 10**9
_MISTAKES: dict[str, Callable[[int, int], Link]] = {
    "seem to give the translation's position first. Write each as i-j, with i in the first sentence": (
        lambda first, second: (second, first)
    ),
    "seem to count from 1. Count from 0, so that 0-0 links the first words": (
        lambda first, second: (first - 1, second - 1)
    ),
}


def with_links(pair: Pair, written: str) -> Pair:
    try:
        links = parse_links(written, len(pair.first), len(pair.second))
    except LinkError as error:
        return replace(pair, link_problem=f"bad link: {error}")
    return replace(pair, links=tuple(links), link_problem="" if links else "no links: the alignment is blank")


def check_convention(pairs: Sequence[Pair], written: Sequence[str], path: Path) -> None:
    """Refuse a file whose links only fit when read another way: those that do fit would be wrong as well."""
    linked = []
    for pair, text in zip(pairs, written, strict=True):
        try:
            if links := parse_links(text, _ANY_LENGTH, _ANY_LENGTH):
                linked.append((pair, links))
        except LinkError:
            continue  # Malformed links fit no convention, and `with_links` explains them.
    misfits = [pair for pair, links in linked if not _fit(pair, links)]
    if len(misfits) < max(2, len(linked) / 10):
        return
    for mistake, correct in _MISTAKES.items():
        remaining = sum(not _fit(pair, [correct(*link) for link in links]) for pair, links in linked)
        if remaining <= len(misfits) / 5:
            raise InputError(
                f"{path}: in {len(misfits):,} of {len(linked):,} pairs, from line {misfits[0].source} on, "
                f"a link points past the end of a sentence. The links {mistake}."
            )


def _fit(pair: Pair, links: Sequence[Link]) -> bool:
    return all(0 <= first < len(pair.first) and 0 <= second < len(pair.second) for first, second in links)
