"""WMT's rank-sum test and clusters, for comparing with published tables."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import (
    Bools,
    Floats,
    Ints,
    codes,
    compact,
    cross_table,
    first_rows,
    joint,
    means,
    named_codes,
    ratio,
)
from analysis.judgments import numbers, scored
from analysis.orders.z_scores import with_z


def rank_sum(table: pd.DataFrame, by: str = "system") -> pd.DataFrame:
    """Return one-sided p-values that the row's system has higher item z than the column's.

    The Wilcoxon–Mann–Whitney test in its normal approximation, corrected for ties and continuity. It takes
    items as independent, so it finds too many differences when raters have their own tastes in systems.
    """
    table = scored(with_z(table), by, "z")
    system, names = named_codes(table[by])
    item = joint(system, codes(table["item"]))
    owner = system[first_rows(item)]
    value = compact(means(item, numbers(table, "z")).round(9))
    tied = cross_table(value, owner)

    wins = np.zeros((len(names), len(names)))
    for other in range(len(names)):
        theirs = np.bincount(value[owner == other], minlength=tied.shape[0])
        wins[:, other] = tied.T @ (np.cumsum(theirs) - theirs / 2)
    items = np.bincount(owner).astype(float)
    pairs, both = np.outer(items, items), np.add.outer(items, items)
    # Σ (a + b)³ over tied values, expanded so that it is found for all pairs of systems at once.
    cubes = 3 * (tied.power(2).T @ tied).toarray() + tied.power(3).sum(axis=0)
    variance = pairs / 12 * (both + 1 - (cubes + cubes.T - both) / (both * (both - 1)))
    p: Floats = special.ndtr(-ratio(wins - pairs / 2 - 0.5, np.sqrt(np.maximum(variance, 0))))
    np.fill_diagonal(p, np.nan)
    return pd.DataFrame(p, index=names, columns=names)


def clusters(beats: Bools) -> Ints:
    """Number the clusters of systems listed best first: one ends at a system that beats all those below."""
    ends = [beats[place, place + 1 :].all() for place in range(len(beats) - 1)]
    return np.cumsum([1, *ends])[: len(beats)]
