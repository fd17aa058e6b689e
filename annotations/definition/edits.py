"""Which edits a study that has opened can take."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from annotations.definition.errors import DefinitionError, Problem
from annotations.definition.fields import Section
from annotations.definition.study import Control, Items, StudyDefinition, TaskSettings
from annotations.questions.base import Question

_ADVICE = "Copy the study to run it differently."
_FIXED = f"this was fixed when the tasks were built. {_ADVICE}"
_MEANING = f"this would change what the stored ratings mean. {_ADVICE}"
_NEARLY_THE_SAME = 0.8
_FIXED_FIELDS: dict[type[Section], tuple[str, ...]] = {
    StudyDefinition: ("slug", "items", "controls", "seed"),
    TaskSettings: ("items", "set_size"),
}


def fixed_fields(section: type[Section]) -> frozenset[str]:
    """The fields of a section that cannot change once the study has opened."""
    if issubclass(section, Question):
        return frozenset(section.model_fields) - section.wording_fields
    if section in (Items, Control):
        return frozenset(section.model_fields)
    return frozenset(_FIXED_FIELDS.get(section, ()))


def check_edit(old: StudyDefinition, new: StudyDefinition) -> None:
    """Refuse an edit that would change the tasks, or the meaning of ratings already given."""
    if problems := list(_problems(old, new)):
        raise DefinitionError(problems)


def _problems(old: StudyDefinition, new: StudyDefinition) -> Iterator[Problem]:
    for place, before, after in (((), old, new), (("task",), old.task, new.task)):
        for name in _FIXED_FIELDS[type(before)]:
            if getattr(before, name) != getattr(after, name):
                yield Problem((*place, name), _FIXED)
    if old.set_size != new.set_size:
        yield Problem(("questions",), f"this would change how many texts are shown together. {_ADVICE}")
    if new.task.ratings < old.task.ratings:
        yield Problem(("task", "ratings"), "this can only rise. To stop sooner, close the study.")
    if [each.name for each in new.questions[: len(old.questions)]] != [each.name for each in old.questions]:
        yield Problem(("questions",), f"removing, renaming or moving a question is not possible: {_MEANING}")
        return
    for index, pair in enumerate(zip(old.questions, new.questions, strict=False)):
        for name in _changes_of_meaning(*pair):
            yield Problem(("questions", index, name), _MEANING)


def _changes_of_meaning(old: Question, new: Question) -> Iterator[str]:
    if old.type != new.type:
        yield "type"
        return
    before, after = old.model_dump(), new.model_dump()
    for name in before:
        if name not in old.wording_fields:
            changed = before[name] != after[name]
        elif isinstance(before[name], dict):
            changed = before[name].keys() != after[name].keys() or _label_moved(before[name], after[name])
        else:
            siblings = {key: before[key] for key in old.wording_fields if isinstance(before[key], str)}
            changed = _label_moved(siblings, {name: after[name]})
        if changed:
            yield name


def _label_moved(old: Mapping[Any, str], new: Mapping[Any, str]) -> bool:
    """Whether a label now reads like one that belonged to another value, as when a scale is turned around."""
    for key, label in new.items():
        if label and label != old[key]:
            likeness = {
                other: SequenceMatcher(None, label.casefold(), was.casefold()).ratio()
                for other, was in old.items()
            }
            if max(likeness.values()) >= _NEARLY_THE_SAME and max(likeness.values()) > likeness[key]:
                return True
    return False
