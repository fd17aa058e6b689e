"""Split-half reliability."""

import numpy as np
import pandas as pd

from analysis.coding import count, first_rows, sums
from analysis.judgments import judgments, numbers, scored

MAX_SPLITS = 100
WORK = 500_000


def split_half(table: pd.DataFrame, *, seed: int = 0) -> float | None:
    """Return the reliability of item means: 2r / (1 + r), the Spearman–Brown correction.

    r is Pearson's correlation between the means of two random halves of each item's raters, averaged over
    100 splits (fewer on large tables, where one is already precise). Needs three items with two raters.
    """
    table = scored(table)
    judged = judgments(table.assign(score=numbers(table))).shared()
    item, score = judged.item, judged.score
    if count(item) < 3:
        return None
    raters, totals = judged.raters_per_item, sums(item, score)
    place = np.arange(len(item)) - first_rows(item)[item]
    random = np.random.default_rng(seed)
    splits = range(int(np.clip(WORK // len(item), 2, MAX_SPLITS)))
    draws = [(random.integers(2, size=len(raters)), random.random(len(item))) for _ in splits]
    rounding, luck = map(np.array, zip(*draws, strict=True))
    size = (raters + rounding) // 2
    shuffled = score[np.argsort(item + luck / 2, axis=1)]
    half = np.add.reduceat(shuffled * (place < size[:, item]), first_rows(item), axis=1)
    halves = np.array([half / size, (totals - half) / (raters - size)])
    varying = np.ptp(halves, axis=2).min(axis=0) > 1e-9 * np.abs(halves).max(axis=(0, 2))
    if not varying.any():
        return None
    one, other = (halves - halves.mean(axis=2, keepdims=True))[:, varying]
    r = float(np.mean((one * other).mean(axis=1) / (one.std(axis=1) * other.std(axis=1))))
    return max(2 * r / (1 + r), -1.0) if r > -1 else -1.0
