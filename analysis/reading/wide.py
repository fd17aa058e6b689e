"""The layout of agreement studies: one row per item, one column per rater."""

import re
from dataclasses import replace
from statistics import median_high

import numpy as np
import pandas as pd

from analysis.cells import SUMMARY_NAMES, header_key, loose_key
from analysis.reading.layout import Layout
from analysis.reading.options import Options
from analysis.reading.questions import is_bookkeeping
from analysis.reading.roles import USUAL_NAMES, find_roles
from analysis.reading.sheet import Cells, Sheet

_QUESTION = "score"
_ITEM_NAMES = (*USUAL_NAMES["item"], "target", "subject", "subject_id", "case", "patient", "task", "id")
_RATER_NAMES = ("rater", "rater_id", "worker_id", "annotator_id")
_ITEM_FACTS = {
    "length",
    "len",
    "words",
    "tokens",
    "characters",
    "chars",
    "bleu",
    "chrf",
    "rouge",
    "perplexity",
}
_ENOUGH_TO_JUDGE_A_SCALE = 4


def wide_layout(sheet: Sheet, options: Options) -> Layout:
    if options.rater:
        raise sheet.error("--wide takes the raters from the header, so it cannot be used with --rater.")
    usual = {role: USUAL_NAMES[role] for role in ("system", "source", "text")} | {"item": _ITEM_NAMES}
    roles = find_roles(sheet, replace(options, labels=()), usual)
    if not options.score and (column := sheet.find(_RATER_NAMES, skip=roles.values())):
        raise sheet.error(
            f'"{column}" seems to say who rated each row, so leave out --wide. '
            "If each rater does have a column, name those with --score."
        )
    if "item" not in roles and options.item is None and _first_column_names_items(sheet, roles, options):
        roles["item"] = sheet.columns[0]
    raters = [sheet.require(name, "--score") for name in options.score] or _rater_columns(
        sheet, roles, options
    )
    if not raters:
        raise sheet.error(f"found no raters' columns. Name them with --score. {sheet.listing()}")
    first = sheet.cells(sheet.columns[0])
    totals = first.where(loose_key(value) in SUMMARY_NAMES for value in first.values)
    totals[:-3] = False
    sheet.refuse(
        sheet.columns[0], totals & (sheet.columns[0] not in raters), "is not an item. Remove the row."
    )

    items = sheet.frame.drop(columns=raters)
    made = {"rater"}
    if not roles.keys() & {"item", "source", "text"}:
        made.add("item")
        roles["item"] = "row"
        items["row"] = np.arange(1, len(items) + 1)
    rated = [np.flatnonzero(sheet.cells(rater).filled) for rater in raters]
    answers = [np.array(sheet.cells(rater).values, dtype=object) for rater in raters]
    frame = items.iloc[np.concatenate(rated)].copy()
    frame["rater"] = Cells(np.repeat(np.arange(len(raters)), list(map(len, rated))), raters).categorical()
    frame[_QUESTION] = np.concatenate(
        [
            given[sheet.cells(rater).codes[rows]]
            for rater, rows, given in zip(raters, rated, answers, strict=True)
        ]
    )
    shown = (
        ", ".join(raters) if len(raters) <= 12 else f"{len(raters):,} columns, {raters[0]} to {raters[-1]}"
    )
    sheet.notes.append(f"The raters are {shown}.")
    stacked = sheet.reshaped(frame, {_QUESTION: pd.Series(frame["rater"])})
    return Layout(stacked, roles | {"rater": "rater"}, [_QUESTION], made_roles=made)


def _first_column_names_items(sheet: Sheet, roles: dict[str, str], options: Options) -> bool:
    """It does if it has no name, counts the rows, or holds distinct words that no rater ever gave."""
    column, *others = sheet.columns
    cells = sheet.cells(column)
    if column in roles.values() or column in sheet.find_each(options.score):
        return False
    if len(cells.values) < len(sheet) or not others:
        return False
    if column == "column 1" or loose_key(column).endswith("id"):
        return True
    if sheet.is_mostly_numbers(column):
        return len(sheet) > 5 and bool((np.diff(sheet.numbers(column)[0]) == 1).all())
    return all(set(cells.values).isdisjoint(sheet.cells(other).values) for other in others)


def _rater_columns(sheet: Sheet, roles: dict[str, str], options: Options) -> list[str]:
    named = sheet.find_each([*options.described, *options.keep_names])
    free = [column for column in sheet.columns if column not in (*roles.values(), *named)]
    answered = [column for column in free if _may_name_a_rater(column) and sheet.cells(column).values]
    numeric = [column for column in answered if not np.isnan(sheet.numbers(column)[0]).all()]
    if 2 * len(numeric) >= len(answered):
        raters = numeric
        _require_one_scale(sheet, raters)
    else:  # Raters use the same labels as each other; a column of remarks has its own words.
        labels = {column: set(sheet.cells(column).values) for column in answered}
        raters = [
            column
            for column in answered
            if len(answered) < 3
            or any(labels[column] & labels[other] for other in answered if other != column)
        ]
    if others := [column for column in free if column not in raters]:
        sheet.notes.append(f"Not taken as raters: {', '.join(others)}. To choose, name them with --score.")
    return raters


def _may_name_a_rater(column: str) -> bool:
    if len(column) == 1 or column.startswith("column "):  # Raters may go by letters, or have no names.
        return True
    words = {loose_key(column), *re.split(r"[\W_]+", header_key(column))}
    return words.isdisjoint(SUMMARY_NAMES | _ITEM_FACTS) and not is_bookkeeping(column)


def _require_one_scale(sheet: Sheet, raters: list[str]) -> None:
    """Refuse a column that is likelier a count or an average. Dropping it unasked might lose a rater."""
    numbers = {rater: sheet.numbers(rater)[0] for rater in raters}
    given = {rater: values[~np.isnan(values)] for rater, values in numbers.items()}
    judged = {rater: values for rater, values in given.items() if len(values) >= _ENOUGH_TO_JUDGE_A_SCALE}
    if len(judged) < 3:
        return
    highest = median_high(values.max() for values in judged.values())
    whole = 2 * sum(bool((values % 1 == 0).all()) for values in judged.values()) > len(judged)
    for rater, values in judged.items():
        if np.median(values) > 2 * highest >= 2:
            oddity = f"far larger numbers than most columns, which stop at {highest:g}"
        elif whole and np.median(values % 0.5 > 0) == 1:
            oddity = "fractions, where most columns have whole numbers"
        else:
            continue
        raise sheet.error(
            f'"{rater}" has {oddity}, so it may not be a rater. Remove it, or name the raters with --score.'
        )
