"""A set of sentences that is counted, searched and sampled without being listed."""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from analysis.codemix.generation.automaton import Automaton, TooLarge
from analysis.codemix.generation.forest import Entry, Forest
from analysis.codemix.generation.shape import Words, keys_of
from analysis.codemix.pair import key_of

ANY = range(10**6)
MIXED = ANY[1:]
"""Numbers of switch points."""

_DRAWS_TO_ESTIMATE = 400
_MOST_MISSES = 2000


class Count(NamedTuple):
    value: int
    exact: bool = True


class Sentences:
    """The distinct sentences that some methods allow and others do not. `Mixer.sentences` makes one.

    A sentence that can be read in several ways has the fewest switch points of any.

    Args:
        candidates: Arrangements that include every one of these sentences.
        also_needed: Entries that must spell a sentence too.
        barred: An entry that must not.
        plain: Whether each candidate is known to be a sentence of its own, so that nothing needs checking.
    """

    def __init__(
        self, forest: Forest, candidates: Entry, also_needed: Sequence[Entry], barred: Entry, *, plain: bool
    ) -> None:
        self._forest, self._candidates = forest, candidates
        self._also_needed, self._barred, self._plain = also_needed, barred, plain
        self._arrangements = forest.digits(candidates.counts)

    def __contains__(self, text: str) -> bool:
        """Whether a sentence of tokens and spaces is one of these, mixed or not. Case does not matter."""
        return bool(self._readings(tuple(map(key_of, text.split()))))

    def count(self, switch_points: range = MIXED) -> Count:
        """Exact, or estimated from a sample if repeated words or an exclusion would take too long."""
        if self._by_switch_points is not None:
            return Count(sum(self._by_switch_points[switch_points.start : switch_points.stop]))
        total = sum(self._arrangements[switch_points.start : switch_points.stop])
        draws = list(islice(self._draws(switch_points, random.Random(0)), _DRAWS_TO_ESTIMATE))
        rivals = [self._rivals(words, switches) for words, switches in draws]
        found = round(2**40 * sum(1 / count for count in rivals if count))
        return Count((total * found // max(1, len(draws)) + 2**39) >> 40, exact=len(draws) == total)

    def sample(self, size: int, chance: random.Random, switch_points: range = MIXED) -> list[Words]:
        """Distinct and equally likely. Fewer if there are no more, or 2,000 draws in a row are barred."""
        return list(islice(self.shuffled(chance, switch_points), size))

    def shuffled(self, chance: random.Random, switch_points: range = MIXED) -> Iterator[Words]:
        """Every sentence once, in random order, each made when it is asked for."""
        waits: dict[tuple[tuple[str, ...], int], int] = {}
        misses = 0
        for words, switches in self._draws(switch_points, chance):
            if not self._plain:
                # Of the arrangements that spell a sentence, a random one stands for it.
                if (keys := (keys_of(words), switches)) not in waits:
                    rivals = self._rivals(words, switches)
                    waits[keys] = chance.randint(1, rivals) if rivals else 0
                waits[keys] -= 1
                if waits[keys]:
                    if (misses := misses + 1) > _MOST_MISSES:
                        return
                    continue
                misses = 0
            yield words

    @cached_property
    def _by_switch_points(self) -> list[int] | None:
        if self._plain:
            return self._arrangements
        try:
            needed = [self._candidates, *self._also_needed]
            return self._forest.digits(Automaton().counts(needed, self._barred, self._forest.width))
        except (TooLarge, RecursionError):
            return None

    def _draws(self, switch_points: range, chance: random.Random) -> Iterator[tuple[Words, int]]:
        """Arrangements without replacement: a shuffle that remembers only the places it has disturbed."""
        sizes = self._arrangements[switch_points.start : switch_points.stop]
        moved: dict[int, int] = {}
        remaining = sum(sizes)
        while remaining:
            place = chance.randrange(remaining)
            remaining -= 1
            index, moved[place] = moved.get(place, place), moved.get(remaining, remaining)
            for switches, size in enumerate(sizes, switch_points.start):
                if index < size:
                    yield self._forest.arrangement(self._candidates, switches, index), switches
                    break
                index -= size

    def _readings(self, keys: tuple[str, ...]) -> list[int]:
        """By switch points, the arrangements that spell a sentence. Empty if it is not one of these."""
        spell = self._forest.spellings
        if spell(self._barred, keys) or not all(spell(entry, keys) for entry in self._also_needed):
            return []
        return self._forest.digits(spell(self._candidates, keys))

    def _rivals(self, words: Words, switches: int) -> int:
        """How many arrangements could stand for this one's sentence, or 0 if this one cannot."""
        readings = self._readings(keys_of(words))
        return readings[switches] if readings and not any(readings[:switches]) else 0
