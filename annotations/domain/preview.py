"""What a study will look like and cost, worked out without storing anything."""

import math
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from annotations.design.tasks import Design, design_study
from annotations.domain.browse import items_in
from annotations.domain.files import require_file, sample_tables
from annotations.domain.layout import shuffled
from annotations.domain.sheet import Sheet, shown
from annotations.models import Study
from annotations.questions.base import Form


@dataclass(frozen=True)
class Quote:
    """Before replacements for invalid work, and before any marketplace's fees."""

    items: int
    tasks: int
    assignments: int
    hours: float
    cost: Decimal
    hourly_pay: Decimal
    currency: str
    estimated: bool
    """Compared sets were scaled up from the first rows, or scores have yet to choose the items."""
    notes: list[str]
    """What opening would remark on, while it can still be changed."""


def sample_design(study: Study) -> Design:
    return design_study(study.definition, sample_tables(study))


def quote(study: Study) -> Quote:
    """Raises InputError if a draft's files are missing, or their first rows would not make a study."""
    definition = study.definition
    items, estimated, notes = study.item_count, False, []
    tasks = math.ceil(study.most_places / study.definition.task.ratings)
    if study.mode == Study.Mode.DRAFT:
        design = sample_design(study)
        files = [require_file(study, name) for name in definition.items.file]
        items = sum(file.rows - file.repeats for file in files)
        scope = f"Among the first {len(design.items):,} items: " if items > len(design.items) else ""
        notes = [scope + note for note in design.notes()]
        scoring = definition.scoring
        items = min(scoring.best_count(items), scoring.sample or items)
        panels = sum(not panel[0].control for task in design.tasks for panel in task.panels)
        tasks = math.ceil(max(panels * items // len(design.items), 1) / definition.task.items)
        estimated = scoring.selects or (definition.set_size > 1 and items > len(design.items))
    assignments = tasks * definition.task.ratings
    minutes, reward = definition.task.expected_minutes, definition.pay.reward
    hourly = round(reward * 60 / Decimal(str(max(minutes, 0.01))), 2)
    hours = round(assignments * minutes / 60, 2)
    cost, currency = reward * assignments, definition.pay.currency
    return Quote(items, tasks, assignments, hours, cost, hourly, currency, estimated, notes)


def preview_sheet(study: Study, number: int, form: Form | None = None) -> Sheet:
    """Task `number` as a rater would get it, counting on from the first after the last."""
    definition = study.definition
    if study.mode == Study.Mode.DRAFT:
        design = sample_design(study)
        number = (number - 1) % len(design.tasks) + 1
        drafted = design.tasks[number - 1]
        panels, twins = drafted.numbers(), drafted.twins
        visible = {item.number: shown(definition, item) for panel in drafted.panels for item in panel}
    else:
        number = (number - 1) % study.task_count + 1
        task = study.tasks.get(number=number)
        panels, twins = task.panels, task.twins
        visible = {item.number: shown(definition, item) for item in items_in(task)}
    layout = shuffled(panels, twins, Random(number))
    ordered = [[visible[each] for each in panel] for _, panel in layout]
    return Sheet(definition, definition.questions_for(number), ordered, form)
