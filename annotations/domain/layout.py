"""The order in which one rater sees a task."""

from collections.abc import Sequence
from random import Random

Layout = list[tuple[int, list[int]]]
"""In page order: each panel's place in its task, and its item numbers."""

_TRIES = 20


def shuffled(panels: Sequence[Sequence[int]], twins: Sequence[Sequence[int]], random: Random) -> Layout:
    """Shuffle panels, and the items within each, keeping a copy off its original's side where possible."""
    order = list(range(len(panels)))
    for _ in range(_TRIES):
        random.shuffle(order)
        if all(abs(order.index(original) - order.index(copy)) > 1 for original, copy in twins):
            break
    return [(place, random.sample(panels[place], len(panels[place]))) for place in order]
