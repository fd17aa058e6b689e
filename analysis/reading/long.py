"""The usual layout: one row per rater and item, one column per question."""

import numpy as np
import pandas as pd

from analysis.reading.layout import Layout, add_reason, no_reasons
from analysis.reading.options import Options
from analysis.reading.questions import find_questions, spread_criteria
from analysis.reading.roles import USUAL_NAMES, find_roles
from analysis.reading.sheet import Cells, Floats, Mask, Sheet, group_codes

# WMT and Appraise mark quality-control items in a column of their own.
_TYPE_NAMES = ("type", "item_type")
_REAL_TYPES = {"SYSTEM", "TGT"}
_CONTROL_TYPES = {
    "REPEAT": "repeat",
    "CHK": "repeat",
    "BAD_REF": "degraded",
    "BAD": "degraded",
    "REF": "file",
}
_FLAG_NAMES = ("is_control", "control", "is_gold", "golden", "attention_check")
_YES, _NO = {"true", "yes", "1"}, {"false", "no", "0"}


def long_layout(sheet: Sheet, options: Options) -> Layout:
    roles = find_roles(sheet, options, USUAL_NAMES)
    taken = sheet.find_each([*options.described, *options.score, *options.labels])
    flag = _control_column(sheet, [*roles.values(), *taken], options)
    named = sheet.find_each(options.score)
    # A name in --score that is not a column may be a criterion, so the score column is still needed.
    if options.score and len(named) == len(options.score):
        questions = named
    else:
        questions = find_questions(sheet, roles, [*taken, flag or ""])
    if len(questions) == 1 and (spread := spread_criteria(sheet, options, roles, questions[0])):
        sheet, questions = spread
    if len(named) < len(options.score):
        questions = [sheet.require(name, "--score") for name in options.score]
    questions += [sheet.require(name, "--labels") for name in options.labels]
    if not questions:
        raise sheet.error(f"found no column of scores. Name it with --score. {sheet.listing()}")
    layout = Layout(sheet, roles, list(dict.fromkeys(questions)))
    if flag:
        _mark_controls(layout, flag, options)
    return layout


def _control_column(sheet: Sheet, taken: list[str], options: Options) -> str | None:
    if column := sheet.find(_TYPE_NAMES, skip=taken):
        cells, known = sheet.cells(column), _REAL_TYPES | _CONTROL_TYPES.keys()
        types = {value.upper() for value in cells.values}
        if types & _REAL_TYPES and types <= known:
            return column
        mixed = types & _REAL_TYPES and types & _CONTROL_TYPES.keys()
        if mixed and column not in sheet.find_each(options.keep_names):
            sheet.refuse(
                column,
                cells.where(value.upper() not in known for value in cells.values),
                f"is not one of {', '.join(sorted(known))}, so it is unclear whether the row is a control. "
                "Correct it, or choose the real rows with --keep.",
            )
    column = sheet.find(_FLAG_NAMES, skip=taken)
    # A question about, say, "control" on a scale has other values than yes and no.
    return (
        column if column and {value.lower() for value in sheet.cells(column).values} <= _YES | _NO else None
    )


def _mark_controls(layout: Layout, column: str, options: Options) -> None:
    sheet = layout.sheet
    cells = sheet.cells(column)
    kinds = [
        "file" if value.lower() in _YES else _CONTROL_TYPES.get(value.upper(), "") for value in cells.values
    ]
    groups = [
        column if value.lower() in _YES else value if kind else ""
        for value, kind in zip(cells.values, kinds, strict=True)
    ]
    controls = cells.where(map(bool, kinds))
    if not controls.any():
        return
    layout.reasons = add_reason(no_reasons(len(sheet)), controls, "control")
    layout.marks["control"] = Cells.merged(cells.codes, groups).categorical()
    layout.marks["control_kind"] = kind_of_row = Cells.merged(cells.codes, kinds).categorical()
    degraded = np.asarray(kind_of_row == "degraded")
    layout.marks["control_passed"] = _scored_below_original(layout, options, degraded, ~controls)
    sheet.notes.append(
        f'"{column}" marks {controls.sum():,} rows as controls, which are left out of the scores.'
    )


def _scored_below_original(layout: Layout, options: Options, degraded: Mask, real: Mask) -> Floats:
    """A degraded copy is passed when its rater gave the original a better score on the first question."""
    sheet, question = layout.sheet, layout.questions[0]
    scores = sheet.numbers(question)[0]
    if question in sheet.find_each(options.lower_is_better):
        scores = -scores
    identity = [layout.roles.get(role) for role in ("rater", "item", "system", "source", "document")]
    groups = group_codes(*(sheet.cells(column).codes for column in identity if column))
    originals = pd.Series(np.where(real, scores, np.nan)).groupby(groups).transform("mean").to_numpy()
    return np.where(degraded & ~np.isnan(scores + originals), scores < originals, np.nan)
