"""From word links to units: the smallest stretches that translate each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from analysis.codemix.generation.shape import (
    NEITHER,
    Edge,
    Option,
    Spelling,
    Words,
    joined,
    keys_of,
    neutral_where_shared,
)
from analysis.codemix.links import Link

_CHOICES = ((1, 1), (2, 2), (1, 2), (2, 1))


class Half(NamedTuple):
    """A unit's words in one language: its core, and the unaligned words that lean on it."""

    before: Words
    core: Words
    after: Words


@dataclass(frozen=True, slots=True)
class Unit:
    halves: tuple[Half, Half]
    core: range
    """Its linked tokens in the first sentence."""
    rank: int
    """Its place in the second sentence."""

    def spelled(self, frame: int, core: int) -> Words:
        around = self.halves[frame - 1]
        return around.before + self.halves[core - 1].core + around.after

    def options(self) -> tuple[Option, ...]:
        found: dict[tuple[str, ...], Option] = {}
        own = self.spelled(1, 1), self.spelled(2, 2)
        for frame, core in _CHOICES:
            words = self.spelled(frame, core)
            first, last = words[0], words[-1]
            spelling = Spelling(
                frame,
                core,
                Edge(first.language, first.language != NEITHER and first is own[first.side - 1][0]),
                Edge(last.language, last.language != NEITHER and last is own[last.side - 1][-1]),
            )
            known = found.setdefault(key := keys_of(words), Option(words))
            found[key] = Option(known.words, (*known.spellings, spelling))
        return tuple(found.values())


def cores(links: Sequence[Link]) -> list[tuple[range, range]]:
    """Merge links that overlap on either side, and return the stretches in the first sentence's order."""
    boxes = [[(i, i + 1), (j, j + 1)] for i, j in links]
    settled = 0
    while settled < 2:
        for side in (1, 0):
            merged: list[list[tuple[int, int]]] = []
            for box in sorted(boxes, key=lambda box: box[side]):
                if merged and box[side][0] < merged[-1][side][1]:
                    both = zip(merged[-1], box, strict=True)
                    merged[-1] = [(min(a[0], b[0]), max(a[1], b[1])) for a, b in both]
                else:
                    merged.append(box)
            settled = settled + 1 if len(merged) == len(boxes) else 1
            boxes = merged
    return [(range(*first), range(*second)) for first, second in boxes]


def units_of(sides: Sequence[list[Words]], links: Sequence[Link], leans_back: Sequence[bool]) -> list[Unit]:
    """Return the units in the first sentence's order."""
    linked = cores(links)
    second_order = sorted((second for _, second in linked), key=lambda core: core.start)
    rank_of = {core: rank for rank, core in enumerate(second_order)}
    firsts = _halves(sides[0], [first for first, _ in linked], leans_back[0])
    seconds = _halves(sides[1], second_order, leans_back[1])
    units = []
    for first, (core, other_core) in zip(firsts, linked, strict=True):
        one, two = neutral_where_shared(first, seconds[rank_of[other_core]])
        units.append(Unit((Half(*one), Half(*two)), core, rank_of[other_core]))
    return units


def _halves(tokens: list[Words], cores: list[range], leans_back: bool) -> list[Half]:
    """Unaligned words lean on the next core or on the one before, and on punctuation only if they must."""

    def is_punctuation(core: range) -> bool:
        return not any(character.isalnum() for at in core for word in tokens[at] for character in word.text)

    cuts = [0]
    for before, after in pairwise(cores):
        back = leans_back
        if before.stop < after.start:
            preferred, other = (before, after) if leans_back else (after, before)
            back ^= is_punctuation(preferred) and not is_punctuation(other)
        cuts.append(after.start if back else before.stop)
    return [
        Half(*(joined(tokens[a:b]) for a, b in pairwise((start, core.start, core.stop, stop))))
        for core, (start, stop) in zip(cores, pairwise([*cuts, len(tokens)]), strict=True)
    ]
