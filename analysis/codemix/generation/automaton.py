"""Exact counts of sentences where arrangements repeat, or where two methods share no tree.

A deterministic automaton has one path for each sentence. Its weights add up to the fewest switch points with
which the sentence can be read. It can grow exponentially, so the work is limited.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce

from analysis.codemix.generation.forest import Entry, Way, either

MOST_STEPS = 60_000

_Reached = tuple[int, int]
"""A weight and a state."""
_END = ""
"""The word after a sentence's last."""


class TooLarge(Exception):
    pass


class Automaton:
    def __init__(self) -> None:
        self._moves: list[dict[str, _Reached]] = [{}]
        self._numbers: dict[frozenset[tuple[str, _Reached]], int] = {}
        self._unions: dict[tuple[int, int, int], _Reached] = {}
        self._built: dict[tuple[Entry, int], _Reached] = {}
        self._steps = 0

    def counts(self, needed: Sequence[Entry], barred: Entry, width: int) -> int:
        """Count the sentences that all of `needed` spell and `barred` does not, by switch points."""
        if not all(entry.counts for entry in needed):
            return 0
        end = self._state({_END: (0, 0)})[1]
        starts = [self._before(entry, end) for entry in needed]
        known: dict[tuple[tuple[int, ...], int], int] = {}

        def paths(states: tuple[int, ...], banned: int) -> int:
            if (states, banned) not in known:
                self._step()
                total, (leader, *others), bans = (
                    0,
                    [self._moves[state] for state in states],
                    self._moves[banned],
                )
                for word, (weight, target) in leader.items():
                    if all(word in moves for moves in others):
                        targets = (target, *(moves[word][1] for moves in others))
                        onward = (
                            word not in bans if word == _END else paths(targets, bans.get(word, (0, 0))[1])
                        )
                        total += onward << weight * width
                known[states, banned] = total
            return known[states, banned]

        barred = self._read_from(starts[0][1], barred)
        banned = self._before(barred, end)[1] if barred.counts else 0
        return paths(tuple(state for _, state in starts), banned) << starts[0][0] * width

    def _read_from(self, start: int, root: Entry) -> Entry:
        """Those of an entry's sentences that a state reads. Their automaton is far smaller."""

        @cache
        def by_end(entry: Entry, state: int) -> dict[int, Entry]:
            if entry.words:
                for word in entry.words:
                    if word.key not in self._moves[state]:
                        return {}
                    state = self._moves[state][word.key][1]
                return {state: entry}
            self._step()
            ways: dict[int, list[Way]] = defaultdict(list)
            for left, right, _, _ in entry.ways:
                for middle, before in by_end(left, state).items():
                    for end, after in by_end(right, middle).items() if right else ((middle, None),):
                        ways[end].append((before, after, False, 1))
            return {end: Entry(1, each) for end, each in ways.items()}

        return either(entry for end, entry in by_end(root, start).items() if _END in self._moves[end])

    def _step(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise TooLarge

    def _state(self, moves: dict[str, _Reached]) -> _Reached:
        """Equal states are one, once their least weight is taken out."""
        least = min(weight for weight, _ in moves.values())
        moves = {word: (weight - least, target) for word, (weight, target) in moves.items()}
        number = self._numbers.setdefault(frozenset(moves.items()), len(self._moves))
        if number == len(self._moves):
            self._moves.append(moves)
        return least, number

    def _union(self, first: _Reached, second: _Reached) -> _Reached:
        (weight, one), (other_weight, two) = sorted((first, second))
        if one == two:
            return weight, one
        key = (one, two, extra := other_weight - weight)
        if key not in self._unions:
            self._step()
            moves = dict(self._moves[one])
            for word, (cost, target) in self._moves[two].items():
                reached = (cost + extra, target)
                moves[word] = self._union(moves[word], reached) if word in moves else reached
            self._unions[key] = self._state(moves)
        return weight + self._unions[key][0], self._unions[key][1]

    def _before(self, root: Entry, after: int) -> _Reached:
        """The state that reads one of an entry's stretches and goes on to `after`."""
        if (root, after) in self._built:
            return self._built[root, after]
        # All that can follow an opening entry is gathered first, so that each is expanded once.
        follows, queue, results = {root: (0, after)}, [(-root.serial, root)], []
        while queue:
            entry = heapq.heappop(queue)[1]
            weight, state = follows[entry]
            if entry.words:
                for word in reversed(entry.words):
                    state = self._state({word.key: (0, state)})[1]
                results.append((weight + entry.switches, state))
            for left, right, switch, _ in entry.ways:
                self._step()
                cost, target = self._before(right, state) if right else (0, state)
                reached = (weight + cost + switch, target)
                if left not in follows:
                    heapq.heappush(queue, (-left.serial, left))
                follows[left] = self._union(follows[left], reached) if left in follows else reached
        self._built[root, after] = reduce(self._union, results)
        return self._built[root, after]
