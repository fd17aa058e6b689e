"""The layout of agreement studies: one row per item, one column per rater."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.cells import loose_key
from analysis.reading.layout import Layout
from analysis.reading.options import Options
from analysis.reading.roles import USUAL_NAMES, find_roles
from analysis.reading.sheet import Cells, Sheet

_QUESTION = "score"
_ITEM_NAMES = (*USUAL_NAMES["item"], "target", "subject", "subject_id", "case", "patient", "task", "id")
_RATER_NAMES = ("rater", "rater_id", "worker_id", "annotator_id")
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "median", "sd", "majority"}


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
    totals = first.where(loose_key(value) in _SUMMARIES for value in first.values)
    totals[:-3] = False
    sheet.refuse(
        sheet.columns[0], totals & (sheet.columns[0] not in raters), "is not an item. Remove the row."
    )

    items = sheet.frame.drop(columns=raters)
    if not roles.keys() & {"item", "source", "text"}:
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
    return Layout(stacked, roles | {"rater": "rater"}, [_QUESTION])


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
    answered = [
        column for column in free if loose_key(column) not in _SUMMARIES and sheet.cells(column).values
    ]
    numeric = [column for column in answered if not np.isnan(sheet.numbers(column)[0]).all()]
    if 2 * len(numeric) >= len(answered):
        raters = numeric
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
