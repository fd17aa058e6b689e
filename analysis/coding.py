"""Integer codes for a table's columns, which the methods share.

The methods take a long table with one row per rating: `rater`, `item` and `score`, and `system` or
`source` where they need them. Codes follow sorted labels, so nothing depends on the order of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from analysis.errors import InputError

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def require(table: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        if column not in table.columns:
            present = ", ".join(map(str, table.columns))
            raise InputError(f"There is no column '{column}'. The columns are: {present}.")


def complete(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Return the rows that have a value in each of the columns, which must exist."""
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


def compact(keys: NDArray[Any]) -> Ints:
    """Renumber keys as 0, 1, 2… in their sorted order."""
    used = _used(keys)
    if used is None:
        return np.unique(keys, return_inverse=True)[1].astype(np.int64, copy=False)
    return keys.astype(np.int64, copy=False) if used.all() else (np.cumsum(used) - 1)[keys]


def _is_small(keys: NDArray[Any]) -> bool:
    """Say whether the keys can index an array, which beats sorting them."""
    return bool(len(keys) and keys.dtype.kind == "i" and keys.min() >= 0 and keys.max() <= 8 * len(keys))


def _used(keys: NDArray[Any]) -> Bools | None:
    """Mark which of 0, 1, 2… occur, if the keys are small."""
    if not _is_small(keys):
        return None
    used = np.zeros(count(keys), dtype=bool)
    used[keys] = True
    return used


def codes(column: "pd.Series[Any]") -> Ints:
    """Number a column's values in sorted order. Missing values share the last code."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        found = column.cat.codes.to_numpy(dtype=np.int64)
    elif isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        return compact(column.to_numpy())
    else:
        found = pd.factorize(column, sort=True)[0]
    return compact(np.where(found < 0, found.max(initial=0) + 1, found))


def named_codes(column: "pd.Series[Any]") -> tuple[Ints, list[str]]:
    """Return `codes`, and the name that each code stands for."""
    found = codes(column)
    return found, [str(name) for name in column.iloc[first_rows(found)].tolist()]


def positions(names: Sequence[str]) -> dict[str, int]:
    return {name: position for position, name in enumerate(names)}


def joint(first: Ints, *others: Ints) -> Ints:
    """Number the combinations of several codes, in sorted order."""
    for other in others:
        first = compact(first * count(other) + other)
    return first


def joint_codes(table: pd.DataFrame, columns: Sequence[str]) -> Ints:
    return joint(np.zeros(len(table), dtype=np.int64), *(codes(table[column]) for column in columns))


def set_codes(groups: Ints, members: Ints) -> Ints:
    """Number the groups so that those with the same members, in any order, get the same code.

    Each member has a random 64-bit key, and a group is known by their sum (tabulation hashing).
    """
    keys = np.random.default_rng(0).integers(2**64, size=count(members), dtype=np.uint64)
    totals = np.zeros(count(groups), dtype=np.uint64)
    np.add.at(totals, groups, keys[members])
    return compact(totals)


def source_codes(table: pd.DataFrame) -> Ints:
    """Number the sources. An item without one is a source of its own."""
    if "source" not in table.columns:
        return codes(table["item"])
    sources, missing = codes(table["source"]), table["source"].isna().to_numpy()
    if not missing.any():
        return sources
    return compact(np.where(missing, count(sources) + codes(table["item"]), sources))


def count(coded: Ints) -> int:
    return int(coded.max(initial=-1)) + 1


def first_rows(coded: Ints) -> Ints:
    """Return the position of each code's first row."""
    rows = np.zeros(count(coded), dtype=np.int64)
    rows[coded[::-1]] = np.arange(len(coded))[::-1]
    return rows


def sums(groups: Ints, values: NDArray[Any], size: int = 0) -> Floats:
    return np.bincount(groups, weights=values, minlength=size).astype(float, copy=False)


def means(groups: Ints, values: Floats, size: int = 0) -> Floats:
    """Return each group's mean, skipping NaN; NaN for a group with no value."""
    known = ~np.isnan(values)
    return ratio(sums(groups, np.where(known, values, 0), size), sums(groups, known, size))


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """Divide, giving NaN where the divisor is zero."""
    top, bottom = np.broadcast_arrays(top, bottom)
    quotient: Floats = np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0)
    return quotient


def cross_table(rows: Ints, columns: Ints, values: NDArray[Any] | None = None, *, width: int = 0) -> Any:
    """Return a sparse matrix of how often each row and column occur together, or of their values' sum."""
    data = np.ones(len(rows)) if values is None else values.astype(float)
    return sparse.csr_array((data, (rows, columns)), shape=(count(rows), max(width, count(columns))))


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
    item, rater = _small_integers(table["item"]), _small_integers(table["rater"])
    key = item * count(rater)
    key += rater
    used = _used(key)
    if np.diff(np.sort(key)).all() if used is None else np.count_nonzero(used) == len(key):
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


def _small_integers(column: "pd.Series[Any]") -> Ints:
    """Like `codes`, but may leave numbers unused."""
    return column.to_numpy() if column.dtype == np.int64 and _is_small(column.to_numpy()) else codes(column)


def score_values(table: pd.DataFrame) -> Floats:
    """Return the scores, or the codes of labels."""
    return numbers(table) if is_numeric(table) else codes(table["score"]).astype(float)


def scored(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Return the rows that have a rater, an item, a score and the other columns."""
    return complete(table, "rater", "item", "score", *columns)


def is_numeric(table: pd.DataFrame) -> bool:
    return pd.api.types.is_numeric_dtype(table["score"])


def modes(groups: Ints, values: Floats) -> Floats:
    """Return each group's most frequent value; the lowest of them on a draw."""
    cell = joint(groups, compact(values))
    rows = first_rows(cell)
    order = np.lexsort((-np.bincount(cell), groups[rows]))
    return values[rows[order][first_rows(groups[rows][order])]]
