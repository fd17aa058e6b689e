"""How well an automatic metric or a model judge agrees with the people."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import (
    Floats,
    Ints,
    codes,
    compact,
    count,
    first_rows,
    joint,
    means,
    named_codes,
    source_codes,
)
from analysis.judgments import numbers, scored
from analysis.results import Correlation, Correlations, MetricResult, finite, interval_of

JACKKNIFE_GROUPS = 30


def metric_agreement(
    table: pd.DataFrame,
    metric: str,
    system_scores: Mapping[str, float] | None = None,
    *,
    level: float = 0.95,
    seed: int = 0,
) -> MetricResult:
    """Correlate the column `metric` with `score`, over item means and over system means.

    Intervals are on Fisher's scale, atanh(r). For items they come from a jackknife over 30 seeded groups of
    sources. For systems they take the systems as a sample, with the variances of Fisher for Pearson,
    1 / (n − 3); of Bonett and Wright (2000) for Spearman, (1 + r² / 2) / (n − 3); and of Fieller, Hartley
    and Pearson (1957) for Kendall, 0.437 / (n − 4). `system_scores` replace the systems' mean scores.
    """
    table = scored(table, metric)
    item = codes(table["item"])
    human, automatic = (means(item, numbers(table, column)).round(12) for column in ("score", metric))
    source = compact(source_codes(table)[first_rows(item)])
    over_items = _over_items(human, automatic, source, level, seed)
    if "system" not in table.columns:
        return MetricResult(metric, over_items, Correlations(0))

    table = scored(table, "system")
    system, names = named_codes(table["system"])
    item = joint(system, codes(table["item"]))
    owner = system[first_rows(item)]
    human, automatic = (means(owner, means(item, numbers(table, column))) for column in ("score", metric))
    if system_scores is not None:
        human = np.array([system_scores.get(name, np.nan) for name in names])
    known = ~np.isnan(human)
    return MetricResult(
        metric, over_items, _over_systems(human[known].round(12), automatic[known].round(12), level)
    )


def _correlate(x: Floats, y: Floats) -> Floats:
    """Return Pearson's r, Spearman's ρ and Kendall's τ-b."""
    # Imported here because it takes longer than the whole analysis of a small file.
    from scipy import stats

    if len(x) < 3 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.full(3, np.nan)
    ranks = stats.rankdata(x), stats.rankdata(y)
    tau = stats.kendalltau(x, y, method="asymptotic").statistic
    return np.array([np.corrcoef(x, y)[0, 1], np.corrcoef(*ranks)[0, 1], tau])


def _over_items(human: Floats, automatic: Floats, source: Ints, level: float, seed: int) -> Correlations:
    values = _correlate(human, automatic)
    groups = min(count(source), JACKKNIFE_GROUPS)
    margins = np.full(3, np.nan)
    if groups >= 5:
        group = np.random.default_rng(seed).permutation(count(source))[source] % groups
        left_out = _fisher(
            np.array([_correlate(human[group != g], automatic[group != g]) for g in range(groups)])
        )
        margins = special.stdtrit(groups - 1, (1 + level) / 2) * np.sqrt((groups - 1) * left_out.var(axis=0))
    return _correlations(len(human), values, margins)


def _over_systems(human: Floats, automatic: Floats, level: float) -> Correlations:
    n, values = len(human), _correlate(human, automatic)
    margins = np.full(3, np.nan)
    if n >= 5:
        variances = [1 / (n - 3), (1 + values[1] ** 2 / 2) / (n - 3), 0.437 / (n - 4)]
        margins = special.ndtri((1 + level) / 2) * np.sqrt(variances)
    return _correlations(n, values, margins)


def _fisher(r: Floats) -> Floats:
    """Return atanh(r), or NaN for a perfect correlation, which has no interval on this scale."""
    return np.arctanh(np.where(np.abs(r) < 1 - 1e-12, r, np.nan))


def _correlations(n: int, values: Floats, margins: Floats) -> Correlations:
    lows, highs = np.tanh(_fisher(values) - margins), np.tanh(_fisher(values) + margins)
    parts = zip(values, lows, highs, strict=True)
    return Correlations(n, *(Correlation(finite(r), interval_of(low, high)) for r, low, high in parts))
