"""Intraclass correlations."""

import pandas as pd

from analysis.coding import count, means
from analysis.judgments import judgments, numbers, scored
from analysis.results import Icc


def icc(table: pd.DataFrame) -> Icc | None:
    """Return the six intraclass correlations of Shrout and Fleiss (1979), over items with two raters or more.

    With mean squares between items (B), within items (W), between raters (J) and residual (E):

        ICC(1,1) = (B − W) / (B + (k − 1) W)                    ICC(1,k) = (B − W) / B
        ICC(2,1) = (B − E) / (B + (k − 1) E + k (J − E) / n)    ICC(2,k) = (B − E) / (B + (J − E) / n)
        ICC(3,1) = (B − E) / (B + (k − 1) E)                    ICC(3,k) = (B − E) / B

    Form 1 allows unequal numbers of raters, with k = (N − Σm² / N) / (n − 1). Forms 2 and 3 are given
    only if every rater rated every item.
    """
    table = scored(table)
    judged = judgments(table.assign(score=numbers(table))).shared()
    n, total = count(judged.item), len(judged.score)
    if n < 2 or judged.score.min() == judged.score.max():
        return None
    score = (judged.score - judged.score.mean()) / judged.score.std()
    raters = judged.raters_per_item
    item_means = means(judged.item, score)
    between = float(raters @ item_means**2) / (n - 1)
    within_sum = float(((score - item_means[judged.item]) ** 2).sum())
    within = within_sum / (total - n)
    k = (total - float(raters @ raters) / total) / (n - 1)
    one_way = _share(between - within, between + (k - 1) * within), _share(between - within, between)
    if total != n * count(judged.rater):
        return Icc(icc1_1=one_way[0], icc1_k=one_way[1], k=k)

    rater_sum = n * float((means(judged.rater, score) ** 2).sum())
    residual = (within_sum - rater_sum) / ((n - 1) * (k - 1))
    leniency = (rater_sum / (k - 1) - residual) / n
    signal = between - residual
    return Icc(
        icc1_1=one_way[0],
        icc2_1=_share(signal, between + (k - 1) * residual + k * leniency),
        icc3_1=_share(signal, between + (k - 1) * residual),
        icc1_k=one_way[1],
        icc2_k=_share(signal, between + leniency),
        icc3_k=_share(signal, between),
        k=k,
    )


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole > 1e-12 else None
