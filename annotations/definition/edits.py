"""Which edits a study that has opened can take."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import reduce
from typing import Any

from annotations.definition.errors import DefinitionError, Problem
from annotations.definition.saving import StopEarly
from annotations.definition.scoring import SELECTION_FIELDS, Scoring
from annotations.definition.study import Control, Items, StudyDefinition, TaskSettings
from annotations.fields import Section
from annotations.questions.base import Question

_ADVICE = "Copy the study to run it differently."
_FIXED = f"this was fixed when the tasks were built. {_ADVICE}"
_MEANING = f"this would change what the stored ratings mean. {_ADVICE}"
_NEARLY_THE_SAME = 0.8
_ALIKE = 0.5
"""Enough where two labels have both moved."""
_FIXED_FIELDS: dict[type[Section], tuple[str, ...]] = {
    StudyDefinition: ("slug", "seed", "stop_early"),
    Items: tuple(name for name in Items.model_fields if name != "headings"),
    Control: tuple(name for name in Control.model_fields if name != "expect"),
    StopEarly: tuple(StopEarly.model_fields),
    TaskSettings: ("items", "set_size"),
    Scoring: (*SELECTION_FIELDS, "unigrams"),
}


def fixed_fields(section: type[Section]) -> frozenset[str]:
    """The fields of a section that cannot change once the study has opened."""
    if issubclass(section, Question):
        return frozenset(section.model_fields) - section.wording_fields
    return frozenset(_FIXED_FIELDS.get(section, ()))


def check_edit(old: StudyDefinition, new: StudyDefinition) -> None:
    """Refuse an edit that would change the tasks, or the meaning of ratings already given."""
    if problems := list(_problems(old, new)):
        raise DefinitionError(problems)


def check_published_edit(old: StudyDefinition, new: StudyDefinition, market: str, *, listed: bool) -> None:
    """Refuse a change to what a marketplace and its raters were promised.

    Until the study is `listed` there, the marketplace's settings can change: it may have refused them.
    """
    promised: list[tuple[str, ...]] = [("pay", name) for name in ("reward", "currency", "tasks_per_sitting")]
    promised += [(market,)] if listed else []
    promised += [("qualification",)] if market == "mturk" else []
    cause = f"this was fixed when the study was published. {_ADVICE}"
    if changed := [place for place in promised if reduce(getattr, place, old) != reduce(getattr, place, new)]:
        raise DefinitionError([Problem(place, cause) for place in changed])


def _problems(old: StudyDefinition, new: StudyDefinition) -> Iterator[Problem]:
    for place in ((), ("items",), ("task",), ("scoring",)):
        before, after = (reduce(getattr, place, each) for each in (old, new))
        for name in _FIXED_FIELDS[type(before)]:
            if getattr(before, name) != getattr(after, name):
                yield Problem((*place, name), _FIXED)
    if old.scoring.selects and not new.scoring.keeps_scores_of(old.scoring):
        yield Problem(("scoring",), f"these scores chose the items, so you can only add models. {_ADVICE}")
    if [each.model_dump(exclude={"expect"}) for each in old.controls] != [
        each.model_dump(exclude={"expect"}) for each in new.controls
    ]:
        yield Problem(("controls",), f"apart from what they expect, {_FIXED}")
    if old.set_size != new.set_size:
        yield Problem(("questions",), f"this would change how many texts are shown together. {_ADVICE}")
    if old.stop_early and new.task.ratings != old.task.ratings:
        yield Problem(("task", "ratings"), f"this is part of the rule for stopping early. {_ADVICE}")
    elif new.task.ratings < old.task.ratings:
        yield Problem(("task", "ratings"), "this can only rise. To stop sooner, close the study.")
    if [each.name for each in new.questions[: len(old.questions)]] != [each.name for each in old.questions]:
        yield Problem(("questions",), f"removing, renaming or moving a question is not possible: {_MEANING}")
        return
    if old.stop_early and len(old.deciding_questions) != len(new.deciding_questions):
        yield Problem(("questions",), f"this would change which questions decide when to stop. {_ADVICE}")
    for index, pair in enumerate(zip(old.questions, new.questions, strict=False)):
        for name in _changes_of_meaning(*pair):
            yield Problem(("questions", index, name), _MEANING)


def _changes_of_meaning(old: Question, new: Question) -> Iterator[str]:
    if old.type != new.type:
        yield "type"
        return
    before, after = old.model_dump(), new.model_dump()
    texts = [name for name in old.wording_fields if isinstance(before[name], str)]
    if _label_moved(*({name: each[name] for name in texts} for each in (before, after))):
        yield next(name for name in after if name in texts and before[name] != after[name])
    for name in before:
        if name not in old.wording_fields:
            changed = before[name] != after[name]
        else:
            changed = name not in texts and (
                before[name].keys() != after[name].keys() or _label_moved(before[name], after[name])
            )
        if changed:
            yield name


def _label_moved(old: Mapping[Any, str], new: Mapping[Any, str]) -> bool:
    """Whether a label now reads like one that belonged to another value, as when a scale is turned around."""
    nearest = {}
    for key, label in new.items():
        if label and label != old[key]:
            likeness = {
                other: SequenceMatcher(None, label.casefold(), was.casefold()).ratio()
                for other, was in old.items()
            }
            other = max(likeness, key=likeness.__getitem__)
            if likeness[other] >= _ALIKE and likeness[other] > likeness[key]:
                nearest[key] = (other, likeness[other])
    return any(ratio >= _NEARLY_THE_SAME or other in nearest for other, ratio in nearest.values())
