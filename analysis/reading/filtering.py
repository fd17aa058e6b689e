"""Each question's answers, and why any of them does not count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.cells import cell_number
from analysis.conditions import parse_condition
from analysis.ratings import Kind, Question
from analysis.reading.layout import Layout, Reasons, add_reason, no_reasons
from analysis.reading.options import Options
from analysis.reading.questions import find_kind, is_json_list
from analysis.reading.sheet import Floats, Mask, Sheet

_LIST_MEMBERS = {Kind.LABELS: str, Kind.SPANS: dict}


@dataclass(frozen=True)
class Answers:
    question: Question
    values: Floats | pd.Categorical
    reasons: Reasons


def read_answers(layout: Layout, options: Options) -> list[Answers]:
    """An answer gets the first reason that applies: its row's, the table's, filtered, abstained, blank."""
    sheet = layout.sheet
    lower = _questions_named(layout, options.lower_is_better, "--lower-is-better")
    for column in sorted(lower - set(layout.questions)):
        sheet.notes.append(f'--lower-is-better has no effect on "{column}", which is not a question here.')
    labels = _questions_named(layout, options.labels, "--labels")
    row_reasons = no_reasons(len(sheet)) if layout.reasons is None else layout.reasons
    failing = _failing_rows(layout, options)
    answers = []
    for column in layout.questions:
        reasons = np.where(row_reasons >= 0, row_reasons, layout.answer_reasons.get(column, row_reasons))
        reasons = add_reason(reasons, failing, "filtered")
        abstained = abstentions(sheet, column, options)
        reasons = add_reason(reasons, abstained, "abstained")
        if column in labels:
            question = Question(column, Kind.LABEL)
        else:
            question = layout.declared.get(column) or Question(column, find_kind(sheet, column, reasons >= 0))
        if column in lower:
            if question.kind is not Kind.NUMBER:
                raise sheet.error(f'--lower-is-better needs scores, but "{column}" holds {question.kind}s.')
            question = replace(question, lower_is_better=True)
        values = _values(sheet, question, ignored=reasons >= 0)
        answers.append(Answers(question, values, add_reason(reasons, np.asarray(pd.isna(values)), "blank")))
    return answers


def _questions_named(layout: Layout, names: Sequence[str], option: str) -> set[str]:
    return {layout.sheet.require(name, option) for name in names}


def _failing_rows(layout: Layout, options: Options) -> Mask:
    sheet = layout.sheet
    met = np.ones(len(sheet), dtype=bool)
    for condition in map(parse_condition, options.keep):
        columns: dict[str, Floats | pd.Categorical] = {}
        for name in condition.names:
            column = sheet.require(name, "--keep")
            numbers, words = sheet.numbers(column)
            as_numbers = not words.any() and not any(
                isinstance(part.value, str)
                for clause in condition.clauses
                for part in clause
                if part.name == name
            )
            columns[name] = numbers if as_numbers else sheet.cells(column).categorical()
        met &= condition.mask(pd.DataFrame(columns))
    if len(sheet) and not met.any():
        raise sheet.error(f"no row meets --keep {' and '.join(options.keep)}.")
    return ~met


def abstentions(sheet: Sheet, column: str, options: Options) -> Mask:
    abstained = np.zeros(len(sheet), dtype=bool)
    for given in options.abstain:
        name, equals, value = (part.strip() for part in given.partition("="))
        if not equals:
            value = name
        elif sheet.require(name, "--abstain") != column:
            continue
        if (number := cell_number(value)) is not None:
            abstained |= sheet.numbers(column)[0] == number
        else:
            cells = sheet.cells(column)
            abstained |= cells.where(text.casefold() == value.casefold() for text in cells.values)
    return abstained


def _values(sheet: Sheet, question: Question, ignored: Mask) -> Floats | pd.Categorical:
    column = question.name
    if question.kind in (Kind.LABEL, *_LIST_MEMBERS):
        cells = sheet.cells(column)
        if member := _LIST_MEMBERS.get(question.kind):
            malformed = cells.where(not is_json_list(value, member) for value in cells.values)
            sheet.refuse(column, malformed & ~ignored, f"is not a JSON list of {question.kind}.")
        return (cells.normalized() if question.kind is Kind.LABEL else cells).categorical()
    advice = "Correct it, or use --abstain if it means no answer, or --labels if the answers are categories."
    numbers = sheet.checked_numbers(column, advice, ignored)
    missing = np.isnan(numbers) & ~ignored
    if missing.any() and (written := missing & sheet.cells(column).filled).any():
        example = sheet.cells(column).values[sheet.cells(column).codes[written.argmax()]]
        sheet.notes.append(f'In "{column}", took "{example}" as no answer ({written.sum():,} in all).')
    return numbers
