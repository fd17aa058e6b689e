"""Agreement on where errors are."""

import numpy as np
import pandas as pd

from analysis.coding import Ints, codes, first_rows, joint, sums
from analysis.judgments import require


def span_f1(spans: pd.DataFrame) -> float | None:
    """Return the F1 of marked characters between two raters of an item, pooled over all such pairs.

        F1 = Σ 2 |A ∩ B| / Σ (|A| + |B|)

    `spans` has columns `rater`, `item`, `start` and `end` (exclusive). A rater who marked nothing in an
    item needs a row with an empty span. Categories are ignored, and F1 is not corrected for chance.
    """
    require(spans, "rater", "item", "start", "end")
    item = codes(spans["item"])
    judgment = joint(item, codes(spans["rater"]))
    judged_item = item[first_rows(judgment)]
    start, end = (spans[column].to_numpy(dtype=np.int64) for column in ("start", "end"))

    # One rater's spans may overlap, and must still count once.
    judgment, start, end, depth = _stretches(judgment, start, end)
    item, start, end, depth = _stretches(judged_item[judgment], start, end)
    others = np.bincount(judged_item) - 1
    possible = float(sums(item, depth * (end - start), len(others)) @ others)
    return float((depth * (depth - 1)) @ (end - start)) / possible if possible else None


def _stretches(group: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Cut each group's spans into disjoint stretches, with the number of spans that cover each."""
    groups, positions = np.tile(group, 2), np.concatenate([start, end])
    order = np.lexsort((positions, groups))
    depth = np.cumsum(np.repeat([1, -1], len(group))[order])
    covered = np.flatnonzero(depth > 0)
    return groups[order][covered], positions[order][covered], positions[order][covered + 1], depth[covered]
