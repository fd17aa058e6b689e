"""From `Ratings` to the tables that the methods take, in an order that does not depend on the input's."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.coding import codes, first_rows, joint, joint_codes, set_codes
from analysis.errors import InputError
from analysis.judgments import numbers, require
from analysis.kinds import ANALYSERS
from analysis.kinds.descriptions import matched_columns, metric_column
from analysis.ratings import STOP_COLUMNS, Kind, Question, Ratings
from analysis.settings import Settings

MAX_SYSTEMS = 500


def coded_rows(ratings: Ratings, settings: Settings) -> pd.DataFrame:
    """Return the columns that the analysis uses: names as sorted categories, `settings.by` as `system`."""
    rows = ratings.rows.reset_index(drop=True)
    match = settings.match or ()
    require(rows, "rater", "item", *match, *settings.metrics, *[settings.by] * (settings.by != "system"))
    compared = ratings.columns.get(settings.by, settings.by)
    if settings.by in match:
        raise InputError(f"Column '{compared}' cannot be both compared and held equal.")
    roles = {name: name for name in ("rater", "item", "source", "set", "control", "control_kind")}
    roles |= {"system": settings.by} | dict(zip(matched_columns(match), match, strict=True))
    table = pd.DataFrame({role: _names(rows[name]) for role, name in roles.items() if name in rows.columns})
    for role in ("rater", "item"):
        if table[role].isna().any():
            raise InputError(f"Row {int(table[role].isna().argmax()) + 1} of the ratings has no {role}.")
    if "system" in table.columns and (systems := len(table["system"].cat.categories)) > MAX_SYSTEMS:
        raise InputError(
            f"Column '{compared}' has {systems:,} different values, but "
            f"at most {MAX_SYSTEMS} can be compared. Group its values into ranges, or compare another column."
        )
    stopping = STOP_COLUMNS if settings.by == "system" and "system" in table.columns else ()
    measures = {name: name for name in ("seconds", "control_passed", *stopping) if name in rows.columns}
    for role, name in (measures | {metric_column(name): name for name in settings.metrics}).items():
        table[role] = _numeric(rows[name], name)
    return table


def answered(rows: pd.DataFrame, ratings: Ratings, question: Question) -> pd.DataFrame:
    """Return the rows with an answer to the question, sorted, with `score` and `left_out` added.

    Where answers are text, `score` is what the kind makes of them and `answer` is the text.
    """
    analyser = ANALYSERS[question.kind]
    given = ratings.answers[question.name].reset_index(drop=True)
    table = rows.assign(left_out=left_out(ratings, question))
    table = table[given.notna() & ~table["left_out"].isin(["abstained", "blank"])]
    if analyser.parse is None:
        table["score"] = _numeric(given[table.index], question.name)
    else:
        table["answer"] = _names(given[table.index])
        table = table[table["answer"].notna()]
        table["score"] = _parsed(table, question)
    if analyser.in_sets:
        table["set"] = _sets(table, question)
    keys = [name for name in ("item", "rater", "system", "source", "set", "score", "answer") if name in table]
    return table.iloc[np.argsort(joint_codes(table, keys), kind="stable")].reset_index(drop=True)


def left_out(ratings: Ratings, question: Question) -> "pd.Series[Any]":
    """Return why each row does not count. A missing answer with no stated reason is `blank`."""
    reason = ratings.left_out[question.name].reset_index(drop=True).astype("category")
    unexplained = reason.isna().to_numpy() & ratings.answers[question.name].isna().to_numpy()
    reason = reason.cat.set_categories(sorted({*reason.cat.categories, "blank"}))
    return reason.mask(unexplained, "blank")


def rater_view(table: pd.DataFrame, question: Question) -> pd.DataFrame:
    """Return the answers that are evidence about raters: real items and repeats, kept or not."""
    real = table["left_out"] != "control"
    if "control" in table.columns:
        real &= table["control"].isna()
    if question.kind == Kind.NUMBER:
        # Controls show the end of the scale even where no real item got it.
        table = table.assign(lowest=(table["score"] == table["score"].min()) & (table["score"].nunique() > 1))
    table = table[real | (table["control_kind"] == "repeat") if "control_kind" in table.columns else real]
    if not ANALYSERS[question.kind].in_sets:
        return table
    # A repeated set has a new name, so sets are known here by the items in them.
    item, contest = codes(table["item"]), joint_codes(table, ["set", "rater"])
    return table.assign(item=joint(set_codes(contest, item)[contest], item))


def _sets(table: pd.DataFrame, question: Question) -> "pd.Series[Any]":
    """Return the column that says which items were compared at once: `set`, or failing that `source`."""
    kept = table[table["left_out"].isna()]
    for name in ("set", "source"):
        if name in table.columns and kept[name].notna().all():
            return table[name]
    if kept.empty:
        return table["item"]
    raise InputError(
        f"Question '{question.name}' compares items, so each answer needs a `set` that says which."
    )


def _names(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a column as categories of text in sorted order. Empty text is missing, and 2.0 is "2"."""
    found, values = pd.factorize(column)
    text = [
        str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
        for value in values.tolist()
    ]
    categories = pd.Index(sorted(set(text) - {""}), dtype=object)
    places = np.append(categories.get_indexer(pd.Index(text, dtype=object)), -1)
    return pd.Series(pd.Categorical.from_codes(places[found], categories), index=column.index)


def _numeric(column: "pd.Series[Any]", name: str) -> "pd.Series[float]":
    if not pd.api.types.is_numeric_dtype(column):
        text = _names(column)
        values = pd.to_numeric(text.astype(object), errors="coerce")
        if (wrong := text.notna() & values.isna()).any():
            row = int(text.index[wrong][0])
            raise InputError(f"Column '{name}' must hold numbers, but row {row + 1} has '{text[row]}'.")
        column = values
    return pd.Series(numbers(column.to_frame(name), name), index=column.index)


def _parsed(table: pd.DataFrame, question: Question) -> "pd.Series[Any]":
    """Parse each distinct answer once."""
    parse = ANALYSERS[question.kind].parse
    assert parse is not None
    answer = codes(table["answer"])
    rows = first_rows(answer)
    scores = []
    for row, text in zip(table.index[rows], table["answer"].iloc[rows].tolist(), strict=True):
        try:
            scores.append(parse(text))
        except InputError as error:
            raise InputError(f"Question '{question.name}', row {row + 1}: {error}.") from None
    distinct: pd.Series[Any] = pd.Series(scores)
    distinct = distinct.astype(float) if pd.api.types.is_numeric_dtype(distinct) else _names(distinct)
    return distinct.iloc[answer].set_axis(table.index)
