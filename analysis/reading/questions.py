"""Which columns of someone else's table are questions, and what their answers are."""

import json
import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from analysis.cells import header_key, loose_key
from analysis.ratings import Kind
from analysis.reading.options import Options
from analysis.reading.sheet import (
    MOST_LABELS,
    Cells,
    Codes,
    Mask,
    Sheet,
    first_rows,
    group_codes,
    is_constant_within,
)

_SCORE_NAMES = ("score", "rating", "raw_score")
_LABEL_NAMES = (*_SCORE_NAMES, "label", "judgment", "judgement", "annotation", "answer", "response", "choice")
_CRITERION_NAMES = ("criterion", "criteria", "dimension", "aspect", "attribute", "question")
_BOOKKEEPING = re.compile(
    r"(.*[\s._-])?(id|idx|index|time|timestamp|date|seconds|ms|duration|at)"
    r"|(column|unnamed:) \d+|task|hit|batch|session|trial|position|order|row|block|list|year|age|n|no|number"
)
_EVIDENCE_ROWS = 10
"""A column is taken to describe items or raters once this many repeats all agree with the first."""


def find_questions(sheet: Sheet, roles: Mapping[str, str], taken: Collection[str]) -> list[str]:
    """Choose the columns of numbers that are not ids or times and do not just describe the item or rater."""
    free = [column for column in sheet.columns if column not in taken and column not in roles.values()]
    numeric = [column for column in free if not is_bookkeeping(column) and sheet.is_mostly_numbers(column)]
    varying = _varying(sheet, numeric, roles) if len(numeric) > 1 else numeric
    scores = [column for column in varying if loose_key(column) in map(loose_key, _SCORE_NAMES)]
    label = sheet.find(_LABEL_NAMES, skip=set(sheet.columns) - set(free))
    if not varying and label:
        questions = [label]
    elif label and label not in numeric and loose_key(label) in _SCORE_NAMES:
        questions = [label]  # Whatever else has numbers, the column called "score" is the one to judge.
    else:
        questions = scores or varying or numeric
    worded = _varying(sheet, [c for c in free if c not in numeric and _holds_labels(sheet, c)], roles)
    if others := [column for column in (*numeric, *worded) if column not in questions]:
        sheet.notes.append(
            f"Not taken as questions: {', '.join(others)}. To analyse one, name it with --score."
        )
    return questions


def is_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(header_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))))


def _holds_labels(sheet: Sheet, column: str) -> bool:
    """A few words that recur, such as "good" and "bad", may be answers."""
    if is_bookkeeping(column) or loose_key(column) in _CRITERION_NAMES:
        return False
    return sheet.cells(column).are_labels


def _varying(sheet: Sheet, columns: list[str], roles: Mapping[str, str]) -> list[str]:
    if not columns:
        return columns
    item = [role for role in ("item", "system", "source", "document", "text") if role in roles]
    for parts in filter(None, (item if item != ["system"] else [], ["rater"])):
        groups = group_codes(*(sheet.cells(roles[role]).codes for role in parts))
        columns = [column for column in columns if not _describes(sheet, column, groups)]
    return columns


def _describes(sheet: Sheet, column: str, groups: Codes) -> bool:
    if sheet.is_mostly_numbers(column):
        values = sheet.numbers(column)[0]
    else:
        values = np.where(sheet.cells(column).filled, sheet.cells(column).codes, np.nan)
    given = ~np.isnan(values)
    groups = group_codes(groups[given])
    repeats = len(groups) - groups.max(initial=-1) - 1
    return bool(repeats >= _EVIDENCE_ROWS) and is_constant_within(values[given], groups)


def find_kind(sheet: Sheet, column: str, ignored: Mask) -> Kind:
    """Numbers if any answer is one, so that a stray word is refused and never turns a scale into labels."""
    numbers, words = sheet.numbers(column)
    if not (words & ~ignored).any() or not np.isnan(numbers[~ignored]).all():
        return Kind.NUMBER
    if sheet.is_mostly_numbers(column):
        return Kind.NUMBER
    return (
        Kind.LABELS if all(is_json_list(value, str) for value in sheet.cells(column).values) else Kind.LABEL
    )


def is_json_list(text: str, member: type) -> bool:
    try:
        members = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(members, list) and all(isinstance(each, member) for each in members)


def spread_criteria(
    sheet: Sheet, options: Options, roles: Mapping[str, str], score: str
) -> tuple[Sheet, list[str]] | None:
    """Turn a column that says which question a row answers into one column per question."""
    named = sheet.find_each([*options.described, *options.keep_names])
    column = sheet.find(_CRITERION_NAMES, skip=[*roles.values(), score, *named])
    if column is None:
        return None
    criteria = sheet.cells(column)
    identity = (
        roles[role] for role in ("rater", "item", "system", "source", "document", "text") if role in roles
    )
    ratings = group_codes(*(sheet.cells(part).codes for part in identity))
    if len(criteria.values) > MOST_LABELS or is_constant_within(criteria.codes, ratings):
        return None
    sheet.refuse(column, ~criteria.filled, "is blank, but it must say which question the row answers.")
    clash = criteria.where(sheet.find([name], skip=[score]) is not None for name in criteria.values)
    sheet.refuse(column, clash, "names a question, but is also the name of a column. Rename the column.")
    if find_kind(sheet, score, np.zeros(len(sheet), dtype=bool)) is Kind.NUMBER and not options.labels:
        skipped = sheet.cells(score).where(value in options.abstain for value in sheet.cells(score).values)
        sheet.checked_numbers(score, "Correct it or leave it blank.", skipped)

    turn = pd.Series(ratings).groupby([ratings, criteria.codes]).cumcount().to_numpy(dtype=np.int64)
    rows = group_codes(ratings, turn)
    frame = sheet.frame.iloc[first_rows(rows)].drop(columns=[column, score])
    answers = sheet.cells(score)
    questions = sorted(criteria.values)
    for name in questions:
        asked = criteria.codes == criteria.values.index(name)
        codes = np.full(len(frame), -1, dtype=np.int64)
        codes[rows[asked]] = answers.codes[asked]
        frame[name] = Cells(codes, answers.values).categorical().remove_unused_categories()
    sheet.notes.append(f'Each value of "{column}" is a question, answered in "{score}".')
    return sheet.reshaped(frame), questions
