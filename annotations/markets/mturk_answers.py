"""From a HIT's fields to the form of an ordinary task."""

from collections.abc import Mapping

from annotations.definition.study import StudyDefinition
from annotations.domain.layout import Layout
from annotations.questions.base import Form


def as_shown(definition: StudyDefinition, layout: Layout, fields: Mapping[str, str]) -> tuple[Layout, Form]:
    """The layout in the order that this worker saw, and their answers under those positions.

    A HIT is one page for everyone, so its script shuffles the panels and reports their order as `shown`.
    """
    order = fields.get("shown", "").split()
    if sorted(order) != sorted(map(str, range(len(layout)))):
        order = list(map(str, range(len(layout))))
    counter = iter(range(1, sum(len(panel) for _, panel in layout) + 1))
    positions = [[str(next(counter)) for _ in panel] for _, panel in layout]
    in_order = [position for index in order for position in positions[int(index)]]
    moved = {old: new for new, old in enumerate(in_order, start=1)}
    form = {}
    for name, text in fields.items():
        position, _, rest = name.partition("-")
        if position in moved:
            question = definition.question.get(rest)
            # MTurk joins the values of a repeated field.
            form[f"{moved[position]}-{rest}"] = (
                text.split("|") if question and question.repeats_field else [text]
            )
    return [layout[int(index)] for index in order], form
