"""Whether two arrangements might spell the same sentence, which takes repeated words.

If they do, they part at some choice, and what one alternative spells begins what the other spells.
"""

from itertools import permutations

from analysis.codemix.generation.shape import Part, Phrase, Slot, keys_of

_MOST_STEPS = 2000
_Pending = tuple[Part | str, ...]


def may_repeat(shape: Part) -> bool:
    """False is certain. True means only that a repeat could not be ruled out."""
    return _Search().may_repeat(shape, frozenset())


def _alternatives(part: Part) -> tuple[_Pending, ...]:
    if isinstance(part, Slot):
        return tuple(keys_of(option.words) for option in part.options)
    return (part.parts,) if isinstance(part, Phrase) else part.orders


class _Search:
    def __init__(self) -> None:
        self._openings: dict[Part | str, frozenset[str]] = {}
        self._cleared: dict[Part, frozenset[str]] = {}

    def openings(self, part: Part | str) -> frozenset[str]:
        if isinstance(part, str):
            return frozenset((part,))
        if part not in self._openings:
            self._openings[part] = frozenset().union(
                *map(self.openings, [way[0] for way in _alternatives(part)])
            )
        return self._openings[part]

    def may_repeat(self, part: Part, following: frozenset[str]) -> bool:
        """`following` holds the words that can come right after the part."""
        if part in self._cleared:
            if not (following := following - self._cleared[part]):
                return False
            self._cleared[part] |= following
        else:
            self._cleared[part] = following
        ways = _alternatives(part)
        if isinstance(part, Slot):
            pairs = permutations(ways, 2)
            return any(len(a) < len(b) and b[len(a)] in following and b[: len(a)] == a for a, b in pairs)
        if len(ways) == 2 and self._may_agree(ways[0], ways[1], following):
            return True
        for way in ways:
            for place, child in enumerate(way, 1):
                assert not isinstance(child, str)
                if self.may_repeat(child, self.openings(way[place]) if place < len(way) else following):
                    return True
        return False

    def _may_agree(self, first: _Pending, second: _Pending, following: frozenset[str]) -> bool:
        pending, seen = [(first, second)], set()
        while pending:
            a, b = state = pending.pop()
            if state in seen:
                continue
            seen.add(state)
            if len(seen) > _MOST_STEPS:
                return True
            if not (a and b):
                if not (rest := a or b) or self.openings(rest[0]) & following:
                    return True
            elif self.openings(a[0]) & self.openings(b[0]):
                if not isinstance(a[0], str):
                    pending += ((way + a[1:], b) for way in _alternatives(a[0]))
                elif not isinstance(b[0], str):
                    pending += ((a, way + b[1:]) for way in _alternatives(b[0]))
                else:
                    pending.append((a[1:], b[1:]))
        return False
