"""Integer codes for a table's columns, and arithmetic over the groups that they stand for.

Codes follow sorted labels, so nothing depends on the order of rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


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
    elif pd.api.types.is_string_dtype(column):
        # Python sorts text three times as fast as pandas does.
        found, distinct = pd.factorize(column)
        order = sorted(range(len(distinct)), key=distinct.tolist().__getitem__)
        found = np.append(np.argsort(order), -1)[found]
    else:
        found = pd.factorize(column, sort=True)[0]
    return compact(np.where(found < 0, found.max(initial=0) + 1, found))


def loose_codes(column: "pd.Series[Any]") -> Ints:
    """Like `codes`, but may leave numbers unused."""
    return column.to_numpy() if column.dtype == np.int64 and _is_small(column.to_numpy()) else codes(column)


def all_distinct(keys: Ints) -> bool:
    used = _used(keys)
    return bool(np.diff(np.sort(keys)).all() if used is None else np.count_nonzero(used) == len(keys))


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


def modes(groups: Ints, values: Floats) -> Floats:
    """Return each group's most frequent value; the lowest of them on a draw."""
    cell = joint(groups, compact(values))
    rows = first_rows(cell)
    order = np.lexsort((-np.bincount(cell), groups[rows]))
    return values[rows[order][first_rows(groups[rows][order])]]


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """Divide, giving NaN where the divisor is zero."""
    top, bottom = np.broadcast_arrays(top, bottom)
    quotient: Floats = np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0)
    return quotient


def cross_table(rows: Ints, columns: Ints, values: NDArray[Any] | None = None, *, width: int = 0) -> Any:
    """Return a sparse matrix of how often each row and column occur together, or of their values' sum."""
    data = np.ones(len(rows)) if values is None else values.astype(float)
    return sparse.csr_array((data, (rows, columns)), shape=(count(rows), max(width, count(columns))))
