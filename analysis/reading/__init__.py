"""From any ratings table (long, wide, MTurk's or Evalsite's own) to `Ratings`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.cells import loose_key
from analysis.errors import InputError
from analysis.ratings import LEFT_OUT_REASONS, ROLE_COLUMNS, Ratings
from analysis.reading.export import export_layout, is_export
from analysis.reading.filtering import read_answers
from analysis.reading.layout import Layout
from analysis.reading.long import long_layout
from analysis.reading.mturk import is_mturk, mturk_layout
from analysis.reading.options import Options
from analysis.reading.roles import identify, split_items
from analysis.reading.sheet import Cells, Floats, Mask, Sheet, group_codes, is_constant_within, joined
from analysis.reading.wide import wide_layout
from analysis.tables import read_table

__all__ = ["Options", "ratings_from_table", "read_ratings"]

_A_WEEK = 7 * 24 * 3600


def read_ratings(path: Path | str, **options: Any) -> Ratings:
    """Read a ratings file. The options are the fields of `Options`; usual headers need none.

    Raises:
        InputError: With the file, the place and the cause.
    """
    return ratings_from_table(read_table(Path(path)), name=str(path), **options)


def ratings_from_table(frame: pd.DataFrame, *, name: str = "the table", **options: Any) -> Ratings:
    """Like `read_ratings`, for a table of text or of typed values. The table is not changed.

    Args:
        frame: The ratings. Messages call a row by its index; a named index counts as columns.
        name: What messages call the table.
    """
    chosen = Options(**options)
    layout = _layout(_sheet(frame, name), chosen)
    sheet = layout.sheet
    answers = read_answers(layout, chosen)
    answered = np.logical_or.reduce([np.zeros(len(sheet), bool), *(each.reasons < 0 for each in answers)])
    counted = np.ones(len(sheet), dtype=bool) if layout.reasons is None else layout.reasons < 0
    names = identify(sheet, layout.roles, counted, answered)
    if chosen.by:
        split_items(sheet, names, chosen.by, counted)
    if "set" not in layout.roles:  # An item is met again in each set that holds it.
        _note_repeats(layout, names, answered)
    index = pd.RangeIndex(len(sheet))
    rows = pd.DataFrame(_row_columns(layout, names, chosen), index=index)
    shown = {*rows, "text"} - layout.made_roles
    roles = {role: column for role, column in layout.roles.items() if role in shown}
    left_out = {
        each.question.name: pd.Categorical.from_codes(each.reasons, pd.Index(LEFT_OUT_REASONS))
        for each in answers
    }
    ratings = Ratings(
        rows=rows,
        answers=pd.DataFrame({each.question.name: each.values for each in answers}, index=index),
        left_out=pd.DataFrame(left_out, index=index),
        questions=tuple(each.question for each in answers),
        columns=roles,
        notes=tuple(sheet.notes),
        metrics=tuple(layout.metrics),
        cautions=tuple(frame.attrs.get("cautions", ())),
    )
    # A row without a rater or an item got this far only because none of its answers counts.
    known = names["rater"].filled & names["item"].filled
    return ratings if known.all() else ratings.subset(known)


def _sheet(frame: pd.DataFrame, name: str) -> Sheet:
    notes = list(frame.attrs.get("notes", ()))
    if levels := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.set_axis([str(column).strip() for column in frame.columns], axis="columns")
    frame.attrs = {}
    if frame.columns.has_duplicates:
        raise InputError(f'{name}: two columns are named "{frame.columns[frame.columns.duplicated()][0]}".')
    return Sheet(frame, name, notes=notes)


def _layout(sheet: Sheet, options: Options) -> Layout:
    if not options.wide and is_export(sheet):
        return export_layout(sheet, options)
    if not len(sheet):
        raise sheet.error("there is a header, but no ratings below it.")
    if options.wide:
        return wide_layout(sheet, options)
    return mturk_layout(sheet, options) if is_mturk(sheet) else long_layout(sheet, options)


def _note_repeats(layout: Layout, names: dict[str, Cells], answered: Mask) -> None:
    """Rows pasted twice, and different items under one name, both look like repeated ratings."""
    sheet = layout.sheet
    ratings = group_codes(names["rater"].codes[answered], names["item"].codes[answered])
    repeated = pd.Index(ratings).duplicated()
    if not repeated.any():
        return
    first = sheet.frame.index[answered][int(repeated.argmax())]
    advice = (
        "If the rows are copies, remove them; if the items differ, name the column that tells them apart "
        "with --item."
    )
    if turn := layout.roles.get("assignment"):
        turns = group_codes(ratings, sheet.cells(turn).codes[answered])
        advice = advice if pd.Index(turns).has_duplicates else "Each repeat is in another assignment."
    sheet.notes.append(
        f"A rater rates the same item again in {repeated.sum():,} of the rows, first in row {first}. "
        f"Each counts as a rating, but agreement and the default test merge a rater's repeats. {advice}"
    )


def _row_columns(layout: Layout, names: dict[str, Cells], options: Options) -> dict[str, Any]:
    sheet, roles = layout.sheet, layout.roles
    for role in ("assignment", "set"):
        if role in roles:
            names[role] = sheet.cells(roles[role])
    if "assignment" in roles and not loose_key(roles["assignment"]).startswith("assignment"):
        names["assignment"] = joined(names["rater"], names["assignment"])  # Several raters do one HIT.
    columns: dict[str, Any] = {role: cells.categorical() for role, cells in names.items()}
    if "seconds" in roles and (seconds := _seconds_per_item(sheet, roles["seconds"], names)) is not None:
        columns["seconds"] = seconds
    columns |= layout.marks

    facts = [(options.by, "--by"), *((name, "--match") for name in options.features)]
    named = {sheet.require(name, option) for name, option in facts if name and name.lower() not in columns}
    metrics = {sheet.require(metric, "--metric") for metric in options.metrics} | {*layout.metrics}
    used = {column for role, column in roles.items() if role in columns}
    used |= {*layout.spent, *layout.questions} - named - metrics
    for column in sheet.columns:
        if column not in used:
            title = f"{column} (input)" if column in ROLE_COLUMNS else column
            columns[title] = (
                sheet.checked_numbers(column, "A metric's scores must be numbers or blank.")
                if column in metrics
                else sheet.cells(column).categorical()
            )
    return columns


def _seconds_per_item(sheet: Sheet, column: str, names: dict[str, Cells]) -> Floats | None:
    """A time that is the same throughout an assignment is the whole assignment's."""
    seconds, words = sheet.numbers(column)
    if words.any() or np.isnan(seconds).all() or np.nanmedian(seconds) > _A_WEEK:
        if sheet.cells(column).values:
            sheet.notes.append(f'"{column}" does not hold durations in seconds, so speed is not checked.')
        return None
    if "assignment" not in names:
        return seconds
    turns = group_codes(names["rater"].codes, names["assignment"].codes)
    if is_constant_within(np.nan_to_num(seconds, nan=-1), turns):
        return seconds / np.bincount(turns)[turns]
    return seconds
