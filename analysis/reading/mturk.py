"""Results files from Amazon Mechanical Turk's requester site: one row per assignment."""

import json
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.cells import cell_text, header_key, loose_key
from analysis.reading.layout import Layout, add_reason, no_reasons
from analysis.reading.options import Options
from analysis.reading.roles import USUAL_NAMES, find_roles
from analysis.reading.sheet import Sheet

_QUESTION = "score"
_USUAL_NAMES = {
    "rater": ["Turkle.Username", "WorkerId"],
    "assignment": ["AssignmentId"],
    "seconds": ["WorkTimeInSeconds"],
    "system": USUAL_NAMES["system"],
    "source": USUAL_NAMES["source"],
}
_KEPT = ("HITId", "AssignmentId", "AssignmentStatus", "WorkerId", "Turkle.Username", "WorkTimeInSeconds")
# Each run is tried only from its start, or a long header would take minutes.
_NUMBERED = re.compile(r"(.*?)(?<![\s._-])[\s._-]*+(?<!\d)(\d{1,9})")


def is_mturk(sheet: Sheet) -> bool:
    return bool(sheet.find(["HITId"]) and sheet.find(_USUAL_NAMES["rater"]) and _fields(sheet, "answer."))


def mturk_layout(sheet: Sheet, options: Options) -> Layout:
    inputs, answers = _fields(sheet, "input."), _fields(sheet, "answer.")
    shown = {header_key(name): column for name, column in inputs.items()}
    slots = {shown[header_key(name)]: column for name, column in answers.items() if header_key(name) in shown}
    if slots and all(loose_key(name) == _QUESTION for name in options.score):
        layout = _rated_inputs(sheet, options, slots)
    else:
        layout = _rated_hits(sheet, options)
    if status := layout.sheet.find(["AssignmentStatus"]):
        cells = layout.sheet.cells(status)
        rejected = cells.where(value.lower() == "rejected" for value in cells.values)
        layout.reasons = add_reason(no_reasons(len(rejected)), rejected, "excluded")
        if rejected.any():
            sheet.notes.append("Rejected assignments are left out as excluded.")
    return layout


def _fields(sheet: Sheet, prefix: str) -> dict[str, str]:
    return {
        column[len(prefix) :]: column for column in sheet.columns if header_key(column).startswith(prefix)
    }


def _about_assignment(sheet: Sheet, options: Options) -> list[str]:
    """MTurk's own columns that matter. The rest would only be copied for every item."""
    named = (
        options.rater,
        options.item,
        options.system,
        options.source,
        *options.described,
        *options.keep_names,
    )
    found = (sheet.find([name]) for name in (*_KEPT, *named) if name)
    fields = {*_fields(sheet, "input.").values(), *_fields(sheet, "answer.").values()}
    return [column for column in dict.fromkeys(found) if column and column not in fields]


def _rated_inputs(sheet: Sheet, options: Options, slots: Mapping[str, str]) -> Layout:
    """Each `Answer.X` rates its `Input.X`, so an assignment becomes one row for each of them."""
    details = _slot_details(list(_fields(sheet, "input.").values()), list(slots))
    in_slots = {*slots, *slots.values(), *(column for own in details.values() for column in own.values())}
    fields = [*_fields(sheet, "input.").values(), *_fields(sheet, "answer.").values()]
    shared = _about_assignment(sheet, options) + [column for column in fields if column not in in_slots]
    parts, origins = [], []
    for shown, answer in slots.items():
        used = sheet.frame[sheet.cells(shown).filled]
        own = {**details[shown], "text": shown, _QUESTION: answer}
        parts.append(used[shared].assign(**{name: used[column] for name, column in own.items()}))
        origins.append(pd.Series(answer, index=used.index))
    stacked = sheet.reshaped(pd.concat(parts), {_QUESTION: pd.concat(origins)})
    roles = find_roles(stacked, options, _USUAL_NAMES | {"text": ["text"]})
    made = {"item"} - roles.keys()
    if made:
        identity = [
            stacked.frame[roles[role]].map(cell_text) for role in ("system", "source") if role in roles
        ]
        stacked.frame["item"] = [
            " | ".join(cells) for cells in zip(*identity, stacked.frame["text"].map(cell_text), strict=True)
        ]
        roles["item"] = "item"
    sheet.notes.append(
        f"An MTurk results file: {', '.join(slots.values())} rate the inputs of the same name, "
        f'as the question "{_QUESTION}".'
    )
    return Layout(stacked, roles, [_QUESTION], made_roles=made)


def _slot_details(inputs: list[str], slots: list[str]) -> dict[str, dict[str, str]]:
    """Find the inputs that go with each rated one: `sent1_model` or `model1` beside `sent1`."""
    details: dict[str, dict[str, str]] = {slot: {} for slot in slots}
    for column in inputs:
        numbered = _NUMBERED.fullmatch(column[len("input.") :])
        for slot in [] if column in slots else sorted(slots, key=len, reverse=True):
            rest = column.removeprefix(slot)
            slot_number = _NUMBERED.fullmatch(slot)
            if rest != column and not rest[0].isdigit():
                details[slot][rest.strip(" ._-")] = column
            elif numbered and numbered[1] and slot_number and int(slot_number[2]) == int(numbered[2]):
                details[slot][numbered[1]] = column
            else:
                continue
            break
    return details


def _rated_hits(sheet: Sheet, options: Options) -> Layout:
    """Each answer is a question about the HIT."""
    answers = _answers(sheet)
    frame = sheet.frame[_about_assignment(sheet, options) + list(_fields(sheet, "input.").values())].copy()
    for name, given in answers.items():
        frame[name] = given
    flat = sheet.reshaped(frame)
    roles = find_roles(
        flat.reshaped(frame.drop(columns=list(answers))), options, _USUAL_NAMES | {"item": ["HITId"]}
    )
    questions = [_answer_column(flat, name, "--score", answers) for name in options.score]
    if not questions:
        named = flat.find_each([*options.described])
        questions = [name for name in answers if name not in named and _is_analysable(flat, name)]
        if skipped := [name for name in answers if name not in (*questions, *named)]:
            sheet.notes.append(f"Not analysed, as they are blank or free text: {', '.join(skipped)}.")
    if not questions:
        raise sheet.error("every answer is blank or free text. Name the one to analyse with --score.")
    sheet.notes.append("An MTurk results file: each answer is a question about its HIT.")
    return Layout(flat, roles, questions)


def _answer_column(flat: Sheet, name: str, option: str, answers: Mapping[str, object]) -> str:
    return flat.find([name], skip=set(flat.columns) - set(answers)) or flat.require(name, option)


def _answers(sheet: Sheet) -> dict[str, list[str]]:
    forms: list[dict[str, Any]] = [{} for _ in range(len(sheet))]
    for name, column in _fields(sheet, "answer.").items():
        cells = sheet.cells(column)
        values: list[Any] = list(cells.values)
        group, _, option = name.rpartition(".")
        if loose_key(name) == "taskanswers":
            values = list(map(_form_object, values))
            sheet.refuse(
                column, cells.where(value is None for value in values), "is not a form's JSON answers."
            )
        elif group and {value.lower() for value in values} <= {"true", "false"}:
            values = [{group: {option: value.lower() == "true"}} for value in values]
        else:
            values = [{name: value} for value in values]
        for form, code in zip(forms, cells.codes, strict=True):
            for key, answer in (values[code] if code >= 0 else {}).items():
                merges = isinstance(answer, dict) and isinstance(form.get(key), dict)
                form[key] = form[key] | answer if merges else answer
    names = dict.fromkeys(name for form in forms for name in form)
    return {name: _chosen([form.get(name) for form in forms]) for name in names}


def _form_object(text: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    objects = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(each, dict) for each in objects):
        return None
    return {name: answer for each in objects for name, answer in each.items()}


def _chosen(answers: list[Any]) -> list[str]:
    """A group of buttons arrives as {"1": false, "2": true}, and a classifier as {"label": "good"}."""
    groups = [answer for answer in answers if isinstance(answer, dict)]
    if not groups:
        return list(map(cell_text, answers))
    if all(len(group) == 1 for group in groups) and len({key for group in groups for key in group}) == 1:
        return [cell_text(*answer.values() if isinstance(answer, dict) else [answer]) for answer in answers]
    ticked = [
        [key for key, on in answer.items() if on is True] if isinstance(answer, dict) else None
        for answer in answers
    ]
    if any(keys and len(keys) > 1 for keys in ticked):
        return list(map(cell_text, ticked))
    return [keys[0] if keys else "" for keys in ticked]


def _is_analysable(sheet: Sheet, column: str) -> bool:
    return sheet.is_mostly_numbers(column) or sheet.cells(column).are_labels
