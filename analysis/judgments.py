"""The table that the methods take, checked, and as one score for each rater of each item.

It has one row per rating: `rater`, `item` and `score`, and `system` or `source` where a method needs them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.coding import (
    Floats,
    Ints,
    all_distinct,
    codes,
    compact,
    count,
    first_rows,
    loose_codes,
    means,
    modes,
)
from analysis.errors import InputError


def require(table: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        if column not in table.columns:
            present = ", ".join(map(str, table.columns))
            raise InputError(f"There is no column '{column}'. The columns are: {present}.")


def scored(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Return the rows that have a rater, an item, a score and the other columns, which must exist."""
    columns = ("rater", "item", "score", *columns)
    require(table, *columns)
    present = np.ones(len(table), dtype=bool)
    for column in columns:
        present &= ~np.asarray(table[column].array.isna())
    return table if present.all() else table[present]


def numbers(table: pd.DataFrame, column: str = "score") -> Floats:
    require(table, column)
    try:
        values = table[column].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Column '{column}' must hold numbers: {error}.") from None
    if np.isinf(values).any():
        raise InputError(f"Column '{column}' holds an infinite number.")
    return values


def is_numeric(table: pd.DataFrame) -> bool:
    return pd.api.types.is_numeric_dtype(table["score"])


def score_values(table: pd.DataFrame) -> Floats:
    """Return the scores, or the codes of labels."""
    return numbers(table) if is_numeric(table) else codes(table["score"]).astype(float)


@dataclass(frozen=True)
class Judgments:
    """One score for each rater of each item, sorted by item and then rater.

    `row` is the position of one of the ratings behind each score, for looking up other columns.
    """

    item: Ints
    rater: Ints
    score: Floats
    row: Ints

    @cached_property
    def raters_per_item(self) -> Ints:
        return np.bincount(self.item)

    def shared(self) -> "Judgments":
        """Keep the items that have two raters or more."""
        several = self.raters_per_item > 1
        if several.all():
            return self
        keep = several[self.item]
        return Judgments(
            compact(self.item[keep]), compact(self.rater[keep]), self.score[keep], self.row[keep]
        )


def judgments(table: pd.DataFrame, item: Ints | None = None) -> Judgments:
    """Merge each rater's repeats on an item: the mean of numbers, the most frequent of labels.

    Labels become their codes. `item` replaces the table's own items. The table must have no gaps.
    """
    item = codes(table["item"]) if item is None else item
    rater = codes(table["rater"])
    score = score_values(table)
    key = item * count(rater) + rater
    if (key[1:] > key[:-1]).all():
        return Judgments(item, rater, score, np.arange(len(key)))
    key = compact(key)
    row = first_rows(key)
    if len(row) == len(key):
        merged = score[row]
    elif is_numeric(table):
        # Rounded so that equal means tie, whatever the order in which they were added up.
        merged = np.where(np.bincount(key) > 1, means(key, score).round(12), score[row])
    else:
        merged = modes(key, score)
    return Judgments(item[row], rater[row], merged, row)


def pairable(table: pd.DataFrame) -> tuple[Ints, Floats, Ints]:
    """Return the `item`, `score` and `raters_per_item` of `judgments(table).shared()`, in any order.

    Most tables have no repeats, and then need no sorting, which would take most of α's time.
    """
    item, rater = loose_codes(table["item"]), loose_codes(table["rater"])
    key = item * count(rater)
    key += rater
    if all_distinct(key):
        score = score_values(table)
    else:
        judged = judgments(table)
        item, score = judged.item, judged.score
    raters = np.bincount(item)
    several = raters > 1
    if several.all():
        return item, score, raters
    keep = several[item]
    return compact(item[keep]), score[keep], raters[several]
