"""The parts of a result that several kinds of question share. Each function adds one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.agreement.alpha import Level
from analysis.agreement.summary import summarise_agreement
from analysis.coding import Ints, cross_table, named_codes
from analysis.inference.clustered import GroupMeans
from analysis.judgments import numbers
from analysis.metrics import metric_agreement
from analysis.results import QuestionResult, interval_of
from analysis.settings import Settings

MAX_BINS = 21


def of_systems(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that belong to a system."""
    return table[table["system"].notna()] if "system" in table.columns else table.iloc[:0].assign(system="")


def with_agreement(
    result: QuestionResult, table: pd.DataFrame, level: Level, settings: Settings, match: Sequence[str] = ()
) -> QuestionResult:
    summary = summarise_agreement(table, level, settings, match)
    estimated = result.estimated + summary.estimated
    return replace(result, alpha=summary.alpha, agreement=summary.agreement, estimated=estimated)


def with_means(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    """Add the overall mean score, and intervals for it and for each system's."""
    mean, low, high = GroupMeans(table, np.zeros(len(table), dtype=np.int64), settings.level).means(
        numbers(table)
    )
    result = replace(result, mean=float(mean[0]), mean_interval=interval_of(low[0], high[0]))
    table = of_systems(table)
    system, names = named_codes(table["system"])
    _, low, high = GroupMeans(table, system, settings.level).means(numbers(table))
    intervals = dict(zip(names, map(interval_of, low, high), strict=True))
    return replace(
        result, systems=tuple(replace(s, mean_interval=intervals[s.system]) for s in result.systems)
    )


def with_distribution(result: QuestionResult, table: pd.DataFrame) -> QuestionResult:
    """Add the counts of each score, or of ten ranges of a fine scale."""
    score = numbers(table)
    values, place = np.unique(score, return_inverse=True)
    if len(values) <= MAX_BINS:
        return with_counts(result, table, place, [f"{value + 0:.6g}" for value in values])
    edges = np.linspace(values[0], values[-1], 11)
    digits = next(n for n in range(3, 18) if len({f"{edge:.{n}g}" for edge in edges}) == len(edges))
    labels = [f"{np.format_float_positional(edge, digits, fractional=False, trim='-')}" for edge in edges]
    bins = [f"{labels[i]} to {labels[i + 1]}" for i in range(10)]
    return with_counts(result, table, np.searchsorted(edges[1:-1], score, side="right"), bins)


def with_counts(
    result: QuestionResult, table: pd.DataFrame, place: Ints, bins: Sequence[str]
) -> QuestionResult:
    """Add how many rows of the table fall in each bin, overall and per system."""
    rated = of_systems(table.assign(place=place))
    system, names = named_codes(rated["system"])
    per_system = cross_table(system, rated["place"].to_numpy(), width=len(bins)).toarray().astype(int)
    counts = dict(zip(names, per_system.tolist(), strict=True))
    return replace(
        result,
        bins=tuple(bins),
        counts=tuple(np.bincount(place, minlength=len(bins)).tolist()),
        systems=tuple(replace(s, counts=tuple(counts[s.system])) for s in result.systems),
    )


def with_metrics(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    """Add each metric's agreement with the table's `score`, in which higher must be better."""
    scores = {one.system: one.score for one in result.systems if one.score is not None}
    if len(result.components) > 1:
        largest = max(result.components, key=len)
        scores = {system: score for system, score in scores.items() if system in largest}
    metrics = tuple(
        replace(
            metric_agreement(table, metric_column(name), scores, level=settings.level, seed=settings.seed),
            metric=name,
        )
        for name in settings.metrics
    )
    return replace(result, metrics=metrics)


def metric_column(name: str) -> str:
    return f"metric:{name}"


def matched_columns(match: Sequence[str] | None) -> list[str]:
    """Name matched columns so that none can clash with `system`, which holds whatever is compared."""
    return [name if name == "source" else f"match:{name}" for name in match or ()]
