"""A sample with equally many sentences from each method, spread evenly over the buckets of some features."""

import random
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

from analysis.codemix.generation.run import Row, Run
from analysis.codemix.pair import Pair
from analysis.errors import InputError

_PAIRS_COMPARED = 24

Thing = TypeVar("Thing")


def balanced_sample(run: Run, total: int, per_pair: int, features: Sequence[str]) -> list[Row]:
    """Choose `total` sentences, or fewer if a method has too few for its share.

    A bucket that runs out leaves its share to the method's other buckets. All methods go through the pairs in
    one order, so they are compared on the same sources wherever they can be.

    Args:
        per_pair: The most sentences from one pair and method, in each bucket of switch points if those count.
        features: Some of `BALANCED_FEATURES`. A pair outside all the buckets of one is not used.
    """
    if total < len(run.methods):
        raise InputError(f"{total} sentences cannot be shared among {len(run.methods)} methods.")
    ranges = list(run.buckets().values()) if "switch_points" in features else [run.switch_points]
    groups = [_Group(run, pairs, ranges, per_pair) for pairs in _grouped(run, features)]
    cells = [(group, place) for group in groups for place in range(len(ranges))]
    random.Random(run.seed).shuffle(cells)
    rows: list[Row] = []
    for number, method in enumerate(run.methods):
        share = len(range(number, total, len(run.methods)))
        for row in islice(_in_turn([group.items(method, place) for group, place in cells]), share):
            rows.append(row)
            run.advance(1)
    return sorted(rows, key=lambda row: row["source"])


def _grouped(run: Run, features: Sequence[str]) -> list[list[Pair]]:
    """The pairs of each combination of buckets, in random order."""
    names = [name for name in features if name != "switch_points"]
    if lacking := [name for name in names if name not in run.pair_columns]:
        needs = "back-translations" if lacking[0] == "pfms" else "links"
        raise InputError(f"The sample cannot be balanced by {lacking[0]}, since the pairs have no {needs}.")
    groups = defaultdict(list)
    for pair in random.Random(run.seed).sample(run.pairs, len(run.pairs)):
        labels = tuple(run.features[pair.source][f"{name}_bucket"] for name in names)
        if None in labels:
            name = names[labels.index(None)]
            value = run.features[pair.source][name]
            reason = (
                f"outside the buckets of {name}: "
                + f"its {name} is {'unknown' if value is None else round(value, 2)}"
            )
            run.passed_over.update({(pair.source, method): reason for method in run.methods})
        else:
            groups[labels].append(pair)
    return list(groups.values())


class _Group:
    """Pairs with the same buckets. They are generated from a few at a time, as they are needed."""

    def __init__(self, run: Run, pairs: list[Pair], ranges: list[range], per_pair: int) -> None:
        self.run, self.pairs, self.ranges, self.per_pair = run, pairs, ranges, per_pair
        self._made: dict[int, dict[tuple[str, int], list[Row]]] = {}

    def items(self, method: str, place: int) -> Iterator[Row]:
        """Among each few pairs, those that serve the most methods come first."""
        for start in range(0, len(self.pairs), _PAIRS_COMPARED):
            made = list(map(self._sentences, self.pairs[start : start + _PAIRS_COMPARED]))
            made.sort(key=lambda rows: -sum(at == place for _, at in rows))
            yield from chain.from_iterable(rows.get((method, place), ()) for rows in made)

    def _sentences(self, pair: Pair) -> dict[tuple[str, int], list[Row]]:
        if pair.source not in self._made:
            run, mixer = self.run, self.run.mixer(pair)
            made = self._made[pair.source] = {}
            for method in run.methods:
                if sentences := run.sentences(mixer, method):
                    for place, switch_points in enumerate(self.ranges):
                        if rows := list(
                            islice(run.items(mixer, method, sentences, switch_points), self.per_pair)
                        ):
                            made[method, place] = rows
        return self._made[pair.source]


def _in_turn(streams: list[Iterator[Thing]]) -> Iterator[Thing]:
    waiting = deque(streams)
    while waiting:
        for thing in islice(stream := waiting.popleft(), 1):
            yield thing
            waiting.append(stream)
