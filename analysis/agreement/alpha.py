"""Krippendorff's α over items."""

from typing import Literal

import krippendorff
import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import Floats, Ints, compact, count, cross_table, first_rows, joint, source_codes, sums
from analysis.errors import InputError
from analysis.judgments import is_numeric, judgments, pairable, scored
from analysis.results import Interval, interval_of

Level = Literal["nominal", "ordinal", "interval", "ratio"]
LEVELS: tuple[Level, ...] = ("nominal", "ordinal", "interval", "ratio")

PACKAGE_CELLS = 250_000
"""The `krippendorff` package allocates items × values² several times over, so it gets only small tables."""
RATIO_VALUES = 2_000
"""Ratio α needs every pair of distinct values. Above this many they are rounded to a geometric grid."""


def alpha(table: pd.DataFrame, level: Level = "interval") -> float | None:
    """Return Krippendorff's α: 1 is perfect agreement and 0 is chance.

        α = 1 − (n − 1) · Σ_items [Σ_{i≠j in item} δ(x_i, x_j) / (m_item − 1)] / Σ_{all i, j} δ(x_i, x_j)

    Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability". A rater's repeats are merged first.
    None if no item has two raters, if their scores never vary, or for ratio α of negative scores.
    """
    table = scored(table)
    _check_level(table, level)
    item, score, raters = pairable(table)
    if not len(score) or score.min() == score.max() or (level == "ratio" and score.min() < 0):
        return None
    if _fits_package(len(raters), score):
        domain, value = np.unique(score, return_inverse=True)
        value_counts = np.bincount(item * len(domain) + value, minlength=count(item) * len(domain))
        return float(
            krippendorff.alpha(
                value_counts=value_counts.reshape(-1, len(domain)),
                value_domain=domain,
                level_of_measurement=level,
            )
        )
    if level == "ratio":
        return _ratio_alpha(item, score)
    within, overall = _disagreements(item, score, raters, level)
    return float(1 - (len(score) - 1) * within.sum() / overall.sum())


def alpha_interval(
    table: pd.DataFrame, level: Level = "interval", *, confidence: float = 0.95
) -> Interval | None:
    """Return a confidence interval for nominal, ordinal or interval α, for these raters on new sources.

    A t interval for log(1 − α), whose variance comes from the infinitesimal jackknife over sources, or
    over items where there are none. None below five of them, and when agreement is perfect.
    """
    if level == "ratio":
        raise InputError("Intervals are given for nominal, ordinal and interval α, not for ratio α.")
    table = scored(table)
    _check_level(table, level)
    judged = judgments(table).shared()
    source = compact(source_codes(table)[judged.row[first_rows(judged.item)]])
    sources = count(source)
    if sources < 5:
        return None
    within, overall = _disagreements(judged.item, judged.score, judged.raters_per_item, level)
    if within.sum() <= 1e-12 * overall.sum() / len(judged.score) or np.ptp(judged.score) == 0:
        return None
    n = len(judged.score)
    influence = judged.raters_per_item / n + within / within.sum() - 2 * overall / overall.sum()
    error = np.sqrt((sums(source, influence) ** 2).sum()) * sources / (sources - 1)
    stretch = np.exp(special.stdtrit(sources - 1, (1 + confidence) / 2) * error)
    disagreement = (n - 1) * within.sum() / overall.sum()
    return interval_of(max(1 - disagreement * stretch, -1), 1 - disagreement / stretch)


def _check_level(table: pd.DataFrame, level: Level) -> None:
    if level not in LEVELS:
        raise InputError(f"α has no level '{level}'. Choose from: {', '.join(LEVELS)}.")
    if level != "nominal" and len(table) and not is_numeric(table):
        raise InputError(f"The scores are text, so α can only be nominal, not {level}.")


def _fits_package(items: int, score: Floats) -> bool:
    most_values = (PACKAGE_CELLS / items) ** 0.5
    # The first few scores usually settle it.
    return all(len(pd.unique(scores)) <= most_values for scores in (score[:500], score))


def _disagreements(item: Ints, score: Floats, raters: Ints, level: Level) -> tuple[Floats, Floats]:
    """Return each item's part of the two sums in α's formula, without listing any pair."""
    n = len(score)
    if level == "nominal":
        value = compact(score)
        cell = joint(item, value)
        within = raters**2 - sums(item, np.bincount(cell)[cell])
        return within / (raters - 1), sums(item, n - np.bincount(value)[value])
    if level == "ordinal":
        # The ordinal distance is the interval distance between mid-ranks.
        value = compact(score)
        frequency = np.bincount(value)
        score = (np.cumsum(frequency) - frequency / 2)[value]
    centred = score - score.mean()
    total = sums(item, centred)
    squares = sums(item, np.square(centred, out=centred))
    return 2 * (raters * squares - total**2) / (raters - 1), n * squares + raters * squares.sum()


def _ratio_alpha(item: Ints, score: Floats) -> float:
    domain, value = np.unique(score, return_inverse=True)
    if len(domain) > RATIO_VALUES:
        # The distance depends only on the quotient of two values, so a geometric grid distorts it least.
        positive = domain > 0
        logs = np.log(domain[positive])
        step = np.ptp(logs) / (RATIO_VALUES - 2)
        domain[positive] = np.exp(logs[0] + step * np.rint((logs - logs[0]) / step))
        domain, rounded = np.unique(domain, return_inverse=True)
        value = rounded[value]
    total = np.add.outer(domain, domain)
    distance = (np.subtract.outer(domain, domain) / np.where(total > 0, total, 1)) ** 2
    weighted = cross_table(item, value, 1 / (np.bincount(item) - 1)[item])
    coincidences = (cross_table(item, value).T @ weighted).toarray()
    frequency = np.bincount(value).astype(float)
    return float(1 - (len(score) - 1) * (coincidences * distance).sum() / (frequency @ distance @ frequency))
