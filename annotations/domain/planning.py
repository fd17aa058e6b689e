"""Planning the size of a study that is being designed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.contrib.auth.models import User

from analysis.errors import InputError
from annotations.domain.preview import quote, sample_design
from annotations.domain.results import findings
from annotations.models import Membership, Study

if TYPE_CHECKING:
    from analysis.planning import Plan, Wish

MOST_PILOTS = 50
_ITEMS_SAMPLED = 2000


def pilots_for(user: User) -> dict[str, Study]:
    """The studies with results that this person can see, by slug."""
    memberships = Membership.objects.filter(user=user, study__submitted_count__gt=0).select_related("study")
    return {each.study.slug: each.study for each in memberships.order_by("-study")[:MOST_PILOTS]}


def wish_of(study: Study) -> "Wish":
    """What the study's own design and items say."""
    from analysis.planning import Wish

    definition = study.definition
    try:
        items: Iterable[tuple[str, str]] = (
            study.items.filter(control="").order_by("number").values_list("system", "source")[:_ITEMS_SAMPLED]
            if study.item_count
            else [(item.system, item.source) for item in sample_design(study).items]
        )
        count = quote(study).items
    except InputError:
        items, count = [], 0
    systems = {system for system, _ in items}
    unpaired = len(systems) > 1 and not any(source for _, source in items)
    return Wish(
        systems=min(max(len(systems), 2), 500),
        ratings=min(definition.task.ratings, 100),
        task_items=definition.task.items,
        controls=sum(control.per_task for control in definition.controls),
        reward=float(definition.pay.reward),
        paired=not unpaired,
        sources=count // len(systems) if len(systems) > 1 else None,
    )


def plan_study(wish: "Wish", pilot: Study | None) -> "Plan":
    """A pilot's variances are those of its latest report, for its first question that compares."""
    from analysis.planning import TYPICAL, plan
    from analysis.planning.pilot import completed_variances

    variances = TYPICAL
    if pilot:
        questions = findings(pilot)["questions"]
        methods = (questions.get(each.name, {}).get("method") for each in pilot.definition.deciding_questions)
        found = next((method["variances"] for method in methods if method and method["variances"]), None)
        if found is None:
            raise InputError(f"{pilot.title} has no scale or slider that compares systems yet.")
        variances = completed_variances(found)[0]
    return plan(wish, variances)
