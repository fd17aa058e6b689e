"""All allowed arrangements in polynomial space: those of a stretch that are judged alike share one entry.

An entry's counts by switch points are the digits of one large integer, so that joining two stretches is one
multiplication and a switch between them is a shift.
"""

from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from typing import Any

from analysis.codemix.generation.judge import Judge
from analysis.codemix.generation.shape import Part, Phrase, Slot, Word, Words, arrangements, keys_of

_serials = count()


class Entry:
    """Either some words, or several ways to make them from other entries."""

    __slots__ = ("counts", "serial", "switches", "ways", "words")

    def __init__(self, counts: int, ways: list["Way"], words: Words = (), switches: int = 0) -> None:
        self.counts, self.ways, self.words, self.switches = counts, ways, words, switches
        self.serial = next(_serials)
        """Higher than that of any entry that it is made from."""


Way = tuple[Entry, Entry | None, bool, int]
"""An entry, the one that follows it if any, whether the language changes between them, and the counts."""
_Table = dict[int, Entry]


def either(entries: Iterable[Entry]) -> Entry:
    ways: list[Way] = [(entry, None, False, entry.counts) for entry in entries]
    return ways[0][0] if len(ways) == 1 else Entry(sum(way[3] for way in ways), ways)


class Forest:
    def __init__(self, shape: Part, judge: Judge) -> None:
        self.judge = judge
        self.width = arrangements(shape).bit_length()
        """Bits per digit: enough for any count."""
        self._tables: dict[Part, _Table] = {}
        self.roots = [(judge.allowing(state), entry) for state, entry in self._table(shape).items()]

    def digits(self, counts: int) -> list[int]:
        """The number of arrangements with 0, 1, 2… switch points."""
        mask = (1 << self.width) - 1
        return [counts >> shift & mask for shift in range(0, counts.bit_length(), self.width)]

    def arrangement(self, root: Entry, switches: int, index: int) -> Words:
        """Decode one of an entry's arrangements with that many switch points, by its number."""
        width, mask = self.width, (1 << self.width) - 1
        words: list[Word] = []
        pending = [(root, switches, index)]
        while pending:
            entry, switches, index = pending.pop()
            words += entry.words
            for left, right, switch, counts in entry.ways:
                if index >= (here := counts >> switches * width & mask):
                    index -= here
                    continue
                switches -= switch
                on_right = right.counts if right else 0
                for spent in range(switches + 1) if right else ():
                    rights = on_right >> spent * width & mask
                    if index < (
                        here := rights and rights * (left.counts >> (switches - spent) * width & mask)
                    ):
                        index, right_index = divmod(index, rights)
                        pending.append((right, spent, right_index))  # type: ignore[arg-type]
                        switches -= spent
                        break
                    index -= here
                pending.append((left, switches, index))
                break
        return tuple(words)

    def spellings(self, root: Entry, keys: tuple[str, ...]) -> int:
        """The counts of an entry's arrangements that spell exactly these words."""
        known: dict[tuple[Entry, int], dict[int, int]] = {}

        def ends(entry: Entry, start: int) -> dict[int, int]:
            if (found := known.get((entry, start))) is not None:
                return found
            found = known[entry, start] = {}
            if entry.words and keys[start : start + len(entry.words)] == keys_of(entry.words):
                found[start + len(entry.words)] = entry.counts
            for left, right, switch, _ in entry.ways:
                for middle, before in ends(left, start).items():
                    for end, after in ends(right, middle).items() if right else ((middle, 1),):
                        found[end] = found.get(end, 0) + (before * after << switch * self.width)
            return found

        return ends(root, 0).get(len(keys), 0)

    def _table(self, part: Part) -> _Table:
        if part in self._tables:
            return self._tables[part]
        if isinstance(part, Slot):
            judged = ((option.words, *self.judge.option(option, part.classes)) for option in part.options)
            table = _merged(
                (state, Entry(1 << sp * self.width, [], words, sp)) for words, state, sp in judged
            )
        elif isinstance(part, Phrase):
            table = self._joined(part.parts, list(map(self._table, part.parts)))
            table = self._revised(table, "phrase", part.labels) if part.labels else table
        else:
            entries: list[tuple[int, Entry]] = []
            for language, order in enumerate(part.orders, 1):
                tables = list(map(self._table, order))
                table = self._joined(order, [self._revised(one, "in_order_of", language) for one in tables])
                opens, closes = (
                    _equal(order[0].place.starts, part.place.starts),
                    _equal(order[-1].place.stops, part.place.stops),
                )
                entries += (
                    (self.judge.revise(state, "reordered", opens, closes), entry)
                    for state, entry in table.items()
                )
            table = _merged(entries)
        self._tables[part] = table
        return table

    def _revised(self, table: _Table, step: str, detail: Any) -> _Table:
        return _merged((self.judge.revise(state, step, detail), entry) for state, entry in table.items())

    def _joined(self, parts: Sequence[Part], tables: list[_Table]) -> _Table:
        join, width, so_far = self.judge.join, self.width, tables[0]
        for (before, part), table in zip(pairwise(parts), tables[1:], strict=True):
            neighbours = _equal(before.place.stops, part.place.starts)
            longer: _Table = {}
            for left_state, left in so_far.items():
                for right_state, right in table.items():
                    state, switch = join(left_state, right_state, neighbours)
                    if state:
                        counts = left.counts * right.counts << width * switch
                        if entry := longer.get(state):
                            entry.counts += counts
                            entry.ways.append((left, right, switch, counts))
                        else:
                            longer[state] = Entry(counts, [(left, right, switch, counts)])
            so_far = longer
        return so_far


def _equal(first: tuple[int, int], second: tuple[int, int]) -> tuple[bool, bool]:
    return first[0] == second[0], first[1] == second[1]


def _merged(entries: Iterable[tuple[int, Entry]]) -> _Table:
    table: _Table = {}
    for state, entry in entries:
        if state:
            table[state] = either((table[state], entry)) if state in table else entry
    return table
