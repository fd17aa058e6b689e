"""Scores standardised per rater, and their means per system."""

import numpy as np
import pandas as pd

from analysis.coding import Floats, Ints, codes, first_rows, joint, means, named_codes, ratio, sums
from analysis.judgments import numbers, require, scored


def z_scores(table: pd.DataFrame) -> "pd.Series[float]":
    """Return each rating's z-score, indexed like the table.

        z = (score − the rater's mean) / the rater's standard deviation

    Equation 6 of Pratapa and Choudhury (2021), with the sample deviation (n − 1), as WMT does.
    NaN for a rater whose scores do not vary.
    """
    require(table, "rater")
    return pd.Series(standardise(numbers(table), codes(table["rater"])), index=table.index, name="z")


def standardise(values: Floats, groups: Ints) -> Floats:
    """Return z within each group, skipping NaN."""
    centre = means(groups, values)
    deviation = values - centre[groups]
    known = ~np.isnan(values)
    spread = np.sqrt(ratio(sums(groups, np.where(known, deviation**2, 0)), sums(groups, known) - 1))
    # A constant such as 0.1 leaves rounding error, which is not variance.
    return ratio(deviation, np.where(spread > 1e-10 * np.abs(centre), spread, 0)[groups])


def system_means(table: pd.DataFrame, by: str = "system") -> pd.DataFrame:
    """Return `items`, `ratings`, `mean` and `z` for each value of `by`, sorted by its name.

    `mean` and `z` are means over the system's items of the item's mean, as in WMT's tables.
    A `z` column is used if the table has one.
    """
    table = scored(with_z(table), by)
    system, names = named_codes(table[by])
    item = joint(system, codes(table["item"]))
    owner = system[first_rows(item)]
    columns = {
        "items": np.bincount(owner),
        "ratings": np.bincount(system),
        "mean": means(owner, means(item, numbers(table))),
        "z": means(owner, means(item, numbers(table, "z"))),
    }
    return pd.DataFrame(columns, index=pd.Index(names, name=by))


def with_z(table: pd.DataFrame) -> pd.DataFrame:
    return table if "z" in table.columns else table.assign(z=z_scores(table))
