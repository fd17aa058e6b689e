"""Turn plain data into a definition, checking the rules that span its sections."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from analysis.conditions import parse_condition
from annotations.definition.columns import is_reserved, question_columns
from annotations.definition.errors import DefinitionError, Place, Problem, suggestion
from annotations.definition.study import StudyDefinition
from annotations.questions import QUESTION_TYPES

MOST_FIELDS_ON_A_PAGE = 5000
_CAUSES = {
    "missing": "this is required",
    "string_too_short": "this cannot be empty",
    "string_too_long": "this can have at most {max_length:,} characters",
    "too_short": "give at least {min_length:,}",
    "too_long": "give at most {max_length:,}",
    "greater_than": "this must be more than {gt:,}",
    "greater_than_equal": "this must be at least {ge:,}",
    "less_than": "this must be less than {lt:,}",
    "less_than_equal": "this must be at most {le:,}",
    "decimal_max_places": "use at most {decimal_places} decimal places",
    "literal_error": "expected {expected}",
    "string_type": "expected text",
    "list_type": "expected a list",
    **dict.fromkeys(("model_type", "dict_type"), "expected names with values, such as “name: value”"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "expected true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "expected a whole number"),
    **dict.fromkeys(
        ("float_type", "float_parsing", "decimal_type", "decimal_parsing"), "expected a number, such as 0.5"
    ),
}
"""By pydantic's type of error, whose own words are for programmers."""
_PATTERN_HINTS = {
    "slug": "use only the letters a to z, digits, hyphens and underscores",
    "name": "use only letters, digits and underscores, and start with a letter",
    "language": "use a language code such as en, es or pt-BR",
    "id_parameter": "use only letters, digits, hyphens and underscores",
    "redirect": "give an address that starts with https://",
    "screen_out_redirect": "give an address that starts with https://",
    "currency": "use three capital letters, such as USD",
}


def parse_definition(data: Any) -> StudyDefinition:
    try:
        definition = StudyDefinition.model_validate(data)
    except ValidationError as error:
        raise DefinitionError([_problem(detail) for detail in error.errors()]) from None
    problems = [
        *_question_problems(definition),
        *_control_problems(definition),
        *_page_problems(definition),
        *_scoring_problems(definition),
        *_stopping_problems(definition),
        *_null_characters(definition.to_data(), ()),
    ]
    if problems:
        raise DefinitionError(problems)
    return definition


def edited(definition: StudyDefinition, changes: Mapping[str, Any]) -> StudyDefinition:
    """The definition with some of its top-level sections replaced."""
    return parse_definition({**definition.to_data(), **changes})


def patched(definition: StudyDefinition, patch: Any) -> StudyDefinition:
    """The definition after a JSON merge patch (RFC 7396), where null restores a default."""

    def merged(old: Any, new: Any) -> Any:
        if not isinstance(new, dict):
            return new
        old = old if isinstance(old, dict) else {}
        both = old | {name: merged(old.get(name), value) for name, value in new.items()}
        return {name: value for name, value in both.items() if value is not None}

    return parse_definition(merged(definition.to_data(), patch))


def _problem(detail: ErrorDetails) -> Problem:
    place = tuple(step for step in detail["loc"] if step != "[key]")
    if place[:1] == ("questions",) and len(place) > 2 and place[2] in QUESTION_TYPES:
        place = place[:2] + place[3:]
    match detail["type"]:
        case "int_parsing" if detail["loc"][-1] == "[key]":
            return Problem(place, "a scale's levels are whole numbers")
        case kind if kind in _CAUSES:
            return Problem(place, _CAUSES[kind].format(**detail.get("ctx", {})))
        case "extra_forbidden":
            meant = suggestion(str(place[-1]), _settings_beside(detail["loc"]))
            return Problem(place, f"there is no such setting{meant}")
        case "string_pattern_mismatch":
            return Problem(place, _PATTERN_HINTS[str(place[-1])])
    cause = detail["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return Problem(place, cause[0].lower() + cause[1:])


def _settings_beside(location: Place) -> list[str]:
    """The names that the section holding this place does know."""
    section: Any = StudyDefinition
    for step in location[:-1]:
        if step in QUESTION_TYPES:
            section = QUESTION_TYPES[str(step)]
        elif isinstance(step, str):
            annotation = section.model_fields[step].annotation
            section = next(iter(get_args(annotation)), annotation)
    return list(section.model_fields)


def condition_fault(definition: StudyDefinition, text: str, usable: Collection[str]) -> str | None:
    """Say why a condition cannot work, if it cannot. `usable` are the questions that it may name."""
    condition = parse_condition(text)
    for name in sorted(condition.names):
        if name not in definition.question:
            return f"there is no question named {name}{suggestion(name, definition.question)}"
        if name not in usable:
            return f"{name} is not always answered by then, so it cannot be used here"
    for name in sorted(condition.names):
        question = definition.question[name]
        parts = [part for clause in condition.clauses for part in clause if part.name == name]
        values = question.possible_values([part.value for part in parts])
        for part in parts if values is not None else ():
            # With !=, a mistyped value would hold for every answer.
            wanted = replace(part, operator="==") if part.operator == "!=" else part
            if not any(map(wanted.holds, values or ())):
                value = f"{part.value:g}" if isinstance(part.value, float) else part.value
                return f"no answer to {name} can meet “{name} {wanted.operator} {value}”"
    return None


def expectation_fault(definition: StudyDefinition, text: str) -> str | None:
    """Say why raters could not be held to a condition, if they could not."""
    if fault := condition_fault(definition, text, asked_in_every_task(definition)):
        return fault
    named = [definition.question[name] for name in sorted(parse_condition(text).names)]
    if all(question.show_if or not question.required for question in named):
        return f"a careful rater may leave {named[0].name} unanswered, so name a question that all answer too"
    return None


def asked_in_every_task(definition: StudyDefinition) -> set[str]:
    return {question.name for question in definition.questions if not question.first_tasks}


def _condition_problems(
    definition: StudyDefinition, place: Place, text: str, usable: Collection[str]
) -> Iterator[Problem]:
    if text and (fault := condition_fault(definition, text, usable)):
        yield Problem(place, fault)


def _question_problems(definition: StudyDefinition) -> Iterator[Problem]:
    columns = Counter(column.casefold() for each in definition.questions for column in question_columns(each))
    for index, question in enumerate(definition.questions):
        place = ("questions", index)
        if is_reserved(question.name):
            yield Problem((*place, "name"), f"the exported table already has a column named {question.name}")
        elif columns[question.name.casefold()] > 1:
            yield Problem((*place, "name"), f"another question already uses the name {question.name}")
        beside = [each.name for each in definition.questions_for(question.first_tasks or 10**10)]
        earlier = beside[: beside.index(question.name)]
        yield from _condition_problems(definition, (*place, "show_if"), question.show_if, earlier)
        yield from _condition_problems(definition, (*place, "keep_if"), question.keep_if, beside)
        if question.keep_if and question.kind is None:
            yield Problem((*place, "keep_if"), "free text is not analysed, so it cannot be filtered")
        if question.exact_set_size not in (None, definition.set_size):
            yield Problem(
                ("task", "set_size"), f"{question.name} compares exactly {question.exact_set_size} texts"
            )


def _control_problems(definition: StudyDefinition) -> Iterator[Problem]:
    usable = asked_in_every_task(definition)
    for index, control in enumerate(definition.controls):
        place = ("controls", index)
        if definition.control[control.name] is not control:
            yield Problem((*place, "name"), f"another control is also named {control.name}")
        if fault := control.expect and expectation_fault(definition, control.expect):
            yield Problem((*place, "expect"), fault)
        elif control.expect and any(
            definition.question[name].compares for name in parse_condition(control.expect).names
        ):
            advice = "Give the file a column named expect, and fill it in for the text that should win"
            yield Problem((*place, "expect"), f"the texts of a set cannot all meet this. {advice}")
        if control.kind == "degraded" or control.tolerance is not None or control.question:
            question = definition.compared_question(control)
            if question is None or question.name not in usable:
                yield Problem((*place, "question"), "name a question that is asked in every task")
            elif control.kind == "degraded" and not question.ordered:
                yield Problem((*place, "question"), f"answers to {question.name} have no better or worse")


def _page_problems(definition: StudyDefinition) -> Iterator[Problem]:
    size = definition.set_size
    for index, practice in enumerate(definition.practice):
        place = ("practice", index)
        yield from _condition_problems(
            definition, (*place, "expect"), practice.expect, asked_in_every_task(definition)
        )
        if not min(2, size) <= len(practice.text) <= size:
            wanted = {1: "one text", 2: "two texts"}.get(size, f"2 to {size} texts")
            yield Problem((*place, "text"), f"this study shows {wanted} at a time")
    panels = definition.task.items + sum(control.per_task for control in definition.controls)
    if panels * size * len(definition.questions) > MOST_FIELDS_ON_A_PAGE:
        yield Problem(("task", "items"), f"a task may ask for at most {MOST_FIELDS_ON_A_PAGE:,} answers")


def _scoring_problems(definition: StudyDefinition) -> Iterator[Problem]:
    tables = [*definition.items.file, *(control.file for control in definition.controls)]
    if definition.scoring.unigrams and definition.scoring.unigrams in tables:
        yield Problem(("scoring", "unigrams"), "this file already holds items or controls")


def _stopping_problems(definition: StudyDefinition) -> Iterator[Problem]:
    if definition.stop_early is None:
        return
    usable = [question.name for question in definition.deciding_questions]
    if definition.set_size > 1:
        yield Problem(("stop_early",), "a study that shows texts side by side cannot stop early")
    elif unfit := [name for name in definition.stop_early.questions if name not in usable]:
        yield Problem(
            ("stop_early", "questions"), f"{unfit[0]} is not a scale or slider that every task asks"
        )
    elif not usable:
        yield Problem(("stop_early",), "this needs a scale or slider that every task asks")


def _null_characters(value: Any, place: Place) -> Iterator[Problem]:
    if isinstance(value, str) and "\0" in value:
        yield Problem(place, "text cannot hold a null character")
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _null_characters(key, place)
            yield from _null_characters(inner, (*place, key))
