"""Krippendorff's α over pairs of items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.coding import first_rows, joint_codes
from analysis.judgments import judgments, numbers, scored
from analysis.orders.signs import SignPairs


@dataclass(frozen=True)
class SignAlpha:
    value: float | None
    exact: bool = True
    """False for a seeded estimate from a sample of pairs."""


def sign_alpha(table: pd.DataFrame, match: Sequence[str] = (), *, seed: int = 0) -> SignAlpha:
    """Return α on whether raters order pairs of items alike. `match` keeps only pairs that share columns.

    Section 4 of Pratapa and Choudhury (2021): each pair of items is a unit, the sign matrix holds the
    values, and d(x, y) = max(0, −sgn(xy)), so a tie disagrees with nothing. Each pair counts in both
    directions, or α would depend on the order of rows. Over unordered pairs with m ≥ 2 common raters,
    of whom p prefer one item and q the other, that is

        α = 1 − (2 Σm − 1) · 2 Σ[pq / (m − 1)] / (Σ(p + q))²
    """
    table = scored(table, *match)
    judged = judgments(table.assign(score=numbers(table)), joint_codes(table, ["item", *match])).shared()
    stratum = joint_codes(table, match)[judged.row[first_rows(judged.item)]]
    pairs = SignPairs(judged, stratum, np.zeros_like(stratum), min_common=2, seed=seed)
    values = decided = opposed = 0.0
    for signs in pairs:
        values += (signs.weight * signs.common).sum()
        decided += (signs.weight * (signs.positive + signs.negative)).sum()
        opposed += (signs.weight * signs.positive * signs.negative / (signs.common - 1)).sum()
    if not decided:
        return SignAlpha(None, pairs.exact)
    return SignAlpha(float(1 - (2 * values - 1) * 2 * opposed / decided**2), pairs.exact)
