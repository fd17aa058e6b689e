"""The order in which one rater sees a task."""

from collections.abc import Sequence
from random import Random

from annotations.definition.study import StudyDefinition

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


def with_one_control(definition: StudyDefinition, layout: Layout, random: Random) -> Layout:
    """Keep one of the controls that can be failed, so that a trusted rater is still checked in every task."""
    controls = [control for control in definition.controls for _ in range(control.per_task)]
    first = len(layout) - len(controls)
    judged = [
        place
        for place, control in enumerate(controls, first)
        if control.expect
        or control.attention_check
        or control.kind == "degraded"
        or control.tolerance is not None
    ]
    if not judged:
        return layout
    kept = random.choice(judged)
    return [(place, items) for place, items in layout if place < first or place == kept]
