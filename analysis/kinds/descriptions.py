"""The parts of a result that several kinds of question share. Each function adds one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.agreement.alpha import Level, alpha
from analysis.agreement.summary import summarise_agreement
from analysis.coding import Floats, Ints, cross_table, named_codes, numbers, positions
from analysis.inference.clustered import GroupMeans
from analysis.metrics import metric_agreement
from analysis.results import OptionResult, QuestionResult, Share, interval_of
from analysis.settings import Settings

MAX_BINS = 21
MAX_OPTIONS = 50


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


def with_options(
    result: QuestionResult,
    table: pd.DataFrame,
    answer: Ints,
    options_in: Sequence[Iterable[str]],
    settings: Settings,
    *,
    counted: bool = False,
) -> QuestionResult:
    """Add each option's share, or if `counted` its number per item, most frequent first.

    `answer` codes each row's answer, and `options_in` lists the options in each distinct answer.
    """
    mentions = pd.DataFrame(
        [(i, option) for i, options in enumerate(options_in) for option in options],
        columns=["answer", "option"],
    )
    if mentions.empty:
        return result
    option, names = named_codes(mentions["option"])
    times = cross_table(option, mentions["answer"].to_numpy(dtype=np.int64), width=len(options_in))
    commonest = np.argsort(-(times @ np.bincount(answer)), kind="stable")[:MAX_OPTIONS]
    rated = of_systems(table.assign(answer=answer))
    system, systems = named_codes(rated["system"])
    overall = GroupMeans(table, np.zeros(len(table), dtype=np.int64), settings.level)
    per_system = GroupMeans(rated, system, settings.level)
    shown = positions([one.system for one in result.systems])

    def shares(groups: GroupMeans, values: Floats, owners: Sequence[Any]) -> list[Share]:
        mean, low, high = groups.means(values) if counted else groups.shares(values)
        return list(map(Share, owners, mean.tolist(), map(interval_of, np.maximum(low, 0), high)))

    options = []
    for index in commonest:
        in_answer = times[[index]].toarray()[0]
        by_system = shares(per_system, in_answer[rated["answer"].to_numpy()], systems)
        options.append(
            OptionResult(
                option=names[index],
                overall=shares(overall, in_answer[answer], [None])[0],
                systems=tuple(sorted(by_system, key=lambda share: shown[str(share.system)])),
                alpha=alpha(table.assign(score=in_answer[answer]), "interval"),
            )
        )
    cut = f"Only the {MAX_OPTIONS} most frequent of {len(names):,} different answers are shown."
    return replace(result, options=tuple(options), notes=result.notes + (cut,) * (len(names) > MAX_OPTIONS))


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
