"""The tables about one question."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from analysis.ratings import LEFT_OUT_REASONS, Kind
from analysis.report import wording
from analysis.report.table import (
    COUNT,
    FINE_NUMBER,
    INTERVAL,
    NUMBER,
    P_VALUE,
    PERCENT,
    PERCENT_INTERVAL,
    RANK,
    TEXT,
    YES_NO,
    Column,
    Table,
    tabulate,
)
from analysis.results import (
    Analysis,
    Comparison,
    Correlations,
    OptionResult,
    QuestionResult,
    Share,
    ShareDifference,
    SystemLosses,
    SystemResult,
)
from analysis.settings import Settings

ALL_ITEMS = "All items"
_MEAN_TITLES = {Kind.SPANS: "Errors per item", Kind.PREFERENCE: "Share won", Kind.RANK: "Mean place"}
_EXTREMES = 5
_LONGEST_TEXT = 200
_COMPARATIVE = (Kind.PREFERENCE, Kind.RANK, Kind.BEST_WORST)


def systems_table(result: QuestionResult, settings: Settings) -> Table:
    note = ""
    if result.method:
        note = (
            f"Best first. The score is the test's estimate ({result.method.unit}), and higher is better. "
            "The rank is the range that the significant differences allow."
        )
        note += " Lower answers are better, so only the mean runs the other way." * result.lower_is_better
    columns: list[Column[SystemResult]] = [
        Column("system", wording.heading(settings.by), TEXT, lambda row: row.system),
        Column("rank", "Rank", RANK, lambda row: row.rank),
        Column("cluster", "Cluster", COUNT, lambda row: row.cluster),
        Column("score", "Score", FINE_NUMBER, lambda row: row.score),
        Column("interval", f"{wording.level(settings)} interval", INTERVAL, lambda row: row.interval),
        Column("z", "z", FINE_NUMBER, lambda row: row.z),
        Column("mean", _MEAN_TITLES.get(result.kind, "Mean"), NUMBER, lambda row: row.mean),
        Column("mean_interval", "Its interval", INTERVAL, lambda row: row.mean_interval),
        Column("items", "Items", COUNT, lambda row: row.items),
        Column("ratings", "Ratings", COUNT, lambda row: row.ratings),
    ]
    return tabulate(
        "systems", f"{wording.heading(wording.compared(settings))}s", note, result.systems, columns
    )


def _row_title(result: QuestionResult, settings: Settings) -> str:
    return wording.heading(settings.by) if result.systems else "Items"


def _pair_columns() -> list[Column[Comparison]]:
    return [Column("a", "A", TEXT, lambda row: row.a), Column("b", "B", TEXT, lambda row: row.b)]


def comparisons_table(pairs: Sequence[Comparison], settings: Settings) -> Table:
    note = "The difference is A's score minus B's."
    if any(pair.interval for pair in pairs):
        note += " Its interval and p are for that pair alone; the adjusted p decides if it is significant."
    columns: list[Column[Comparison]] = [
        *_pair_columns(),
        Column("difference", "Difference", FINE_NUMBER, lambda row: row.difference),
        Column("interval", f"{wording.level(settings)} interval", INTERVAL, lambda row: row.interval),
        Column("p", "p", P_VALUE, lambda row: row.p),
        Column("p_adjusted", "Adjusted p", P_VALUE, lambda row: row.p_adjusted),
        Column("significant", "Significant", YES_NO, lambda row: None if row.p is None else row.significant),
        Column("negligible", "Negligible", YES_NO, lambda row: row.negligible or None),
    ]
    tested = any(pair.difference is not None for pair in pairs)
    return tabulate("comparisons", "Differences", note, pairs if tested else (), columns)


def pair_counts_table(result: QuestionResult, pairs: Sequence[Comparison]) -> Table:
    columns = _pair_columns()
    if result.kind in _COMPARATIVE:
        note = "Judgments in which A's item beat, tied with or lost to B's."
        columns += [
            Column("total_better", "A won", COUNT, lambda row: row.total.better),
            Column("total_tie", "Tied", COUNT, lambda row: row.total.tie),
            Column("total_worse", "B won", COUNT, lambda row: row.total.worse),
        ]
    else:
        shared = f" with the same {wording.listed(result.match)}" if result.match else ""
        note = (
            f"Pairs of items{shared}. Partial order: all common raters preferred A's item (≻), tied them "
            "(≃) or preferred B's (≺), or they disagreed (?). Total order: A's item has the higher (>), "
            "the same (=) or the lower (<) z."
        )
        columns += [
            Column("partial_better", "≻", COUNT, lambda row: row.partial.better),
            Column("partial_tie", "≃", COUNT, lambda row: row.partial.tie),
            Column("partial_worse", "≺", COUNT, lambda row: row.partial.worse),
            Column("partial_incomparable", "?", COUNT, lambda row: row.partial.incomparable),
            Column("total_better", "z >", COUNT, lambda row: row.total.better),
            Column("total_tie", "z =", COUNT, lambda row: row.total.tie),
            Column("total_worse", "z <", COUNT, lambda row: row.total.worse),
        ]
    note += " The counts share items and raters, so they are not a test."
    return tabulate("pair-counts", "Pair counts", note, pairs, columns)


def distribution(result: QuestionResult) -> list[tuple[str, Sequence[int]]]:
    """Each system's count for each of the bins, or the overall counts where there are no systems."""
    rows: list[tuple[str, Sequence[int]]] = [
        (row.system, row.counts) for row in result.systems if any(row.counts)
    ]
    return rows or ([(ALL_ITEMS, result.counts)] if any(result.counts) else [])


def distribution_table(result: QuestionResult, settings: Settings) -> Table:
    def count_of(place: int) -> Callable[[tuple[str, Sequence[int]]], int]:
        return lambda row: row[1][place]

    columns: list[Column[tuple[str, Sequence[int]]]] = [
        Column("system", _row_title(result, settings), TEXT, lambda row: row[0]),
        *(Column(label, label, COUNT, count_of(place)) for place, label in enumerate(result.bins)),
    ]
    return tabulate(
        "distribution", "Answers", "How often each answer was given.", distribution(result), columns
    )


def options_table(result: QuestionResult, settings: Settings) -> Table:
    spans = result.kind is Kind.SPANS
    shares = [
        (option, share)
        for option in result.options
        for share in (option.overall, *(option.systems if len(option.systems) > 1 else ()))
    ]
    by_system = len(shares) > len(result.options)
    columns: list[Column[tuple[OptionResult, Share]]] = [
        Column("option", "Category" if spans else "Answer", TEXT, lambda row: row[0].option),
        Column(
            "system",
            wording.heading(settings.by),
            TEXT,
            lambda row: (row[1].system or ALL_ITEMS) if by_system else None,
        ),
        Column(
            "value",
            "Errors per item" if spans else "Share",
            NUMBER if spans else PERCENT,
            lambda row: row[1].value,
        ),
        Column(
            "interval",
            f"{wording.level(settings)} interval",
            INTERVAL if spans else PERCENT_INTERVAL,
            lambda row: row[1].interval,
        ),
        Column("alpha", "α", FINE_NUMBER, lambda row: row[0].alpha if row[1].system is None else None),
    ]
    title = "Errors by category" if spans else "How often each answer was chosen"
    return tabulate("options", title, "α is the raters' agreement on that one alone.", shares, columns)


def share_differences(result: QuestionResult) -> list[tuple[str, ShareDifference]]:
    """Each option's tested pairs, the clearest difference first."""
    pairs = [(one.option, pair) for one in result.options for pair in one.differences if pair.p is not None]
    return sorted(pairs, key=lambda row: round(math.log(row[1].p or 1e-300), 6))


def share_differences_table(result: QuestionResult, settings: Settings) -> Table:
    columns: list[Column[tuple[str, ShareDifference]]] = [
        Column("option", "Answer", TEXT, lambda row: row[0]),
        Column("a", "A", TEXT, lambda row: row[1].a),
        Column("b", "B", TEXT, lambda row: row[1].b),
        Column("difference", "Difference", FINE_NUMBER, lambda row: row[1].difference),
        Column("interval", f"{wording.level(settings)} interval", INTERVAL, lambda row: row[1].interval),
        Column("p", "p", P_VALUE, lambda row: row[1].p),
        Column("p_adjusted", "Adjusted p", P_VALUE, lambda row: row[1].p_adjusted),
        Column("significant", "Significant", YES_NO, lambda row: row[1].significant),
    ]
    note = (
        "A's share of that answer minus B's, among the same raters; the clearest first. The adjusted p "
        "allows for all answers and pairs, and decides if it is significant."
    )
    return tabulate("share-differences", "Differences in shares", note, share_differences(result), columns)


def metrics_table(result: QuestionResult, settings: Settings) -> Table:
    rows = [
        (metric.metric, level, found)
        for metric in result.metrics
        for level, found in (("item", metric.item), (settings.by, metric.system))
        if found.n
    ]
    ends = f"{wording.level(settings)} interval"
    columns: list[Column[tuple[str, str, Correlations]]] = [
        Column("metric", "Metric", TEXT, lambda row: row[0]),
        Column("level", "Per", TEXT, lambda row: row[1]),
        Column("n", "n", COUNT, lambda row: row[2].n),
        Column("pearson", "Pearson", NUMBER, lambda row: row[2].pearson.value),
        Column("pearson_interval", ends, INTERVAL, lambda row: row[2].pearson.interval),
        Column("spearman", "Spearman", NUMBER, lambda row: row[2].spearman.value),
        Column("spearman_interval", ends, INTERVAL, lambda row: row[2].spearman.interval),
        Column("kendall", "Kendall", NUMBER, lambda row: row[2].kendall.value),
        Column("kendall_interval", ends, INTERVAL, lambda row: row[2].kendall.interval),
    ]
    note = "Correlation with the raters. Positive means that the metric is higher for better items."
    return tabulate("metrics", "Automatic metrics", note, rows, columns)


def losses_table(analysis: Analysis, name: str) -> Table:
    def count_of(reason: str) -> Callable[[SystemLosses], int]:
        return lambda row: row.left_out.get(reason, 0)

    losses = analysis.losses[name]
    reasons = [reason for reason in LEFT_OUT_REASONS if losses.left_out.get(reason)]
    columns: list[Column[SystemLosses]] = [
        Column(
            "system", _row_title(analysis.questions[name], analysis.settings), TEXT, lambda row: row.system
        ),
        Column("kept", "Kept", COUNT, lambda row: row.kept),
        *(Column(reason, reason.capitalize(), COUNT, count_of(reason)) for reason in reasons),
        Column("share", "Lost", PERCENT, lambda row: row.share),
    ]
    rows = [*losses.systems, SystemLosses(ALL_ITEMS, losses.kept, losses.left_out)] if reasons else []
    note = "Ratings, by the reason they were left out."
    note += " Lost is the share of usable ratings that were abstained, filtered or blank." * bool(
        losses.systems
    )
    return tabulate("left-out", "What was left out", note, rows, columns)


def without_doubtful_table(analysis: Analysis, name: str) -> Table:
    outcome = analysis.without_doubtful.get(name)
    again = {row.system: row for row in outcome.systems} if outcome else {}
    rows = [(row, again.get(row.system)) for row in analysis.questions[name].systems] if again else []
    columns: list[Column[tuple[SystemResult, SystemResult | None]]] = [
        Column("system", wording.heading(analysis.settings.by), TEXT, lambda row: row[0].system),
        Column("rank", "Rank", RANK, lambda row: row[0].rank),
        Column("rank_without", "Rank without", RANK, lambda row: row[1] and row[1].rank),
        Column("score", "Score", FINE_NUMBER, lambda row: row[0].score),
        Column("score_without", "Score without", FINE_NUMBER, lambda row: row[1] and row[1].score),
    ]
    return tabulate(
        "without-doubtful", "Without the doubtful raters", outcome.note if outcome else "", rows, columns
    )


def extremes_table(analysis: Analysis, name: str) -> Table:
    """Without systems, the items themselves are what the reader wants to see."""
    result, items, mean = analysis.questions[name], analysis.items, f"{name}_mean"
    rows: list[tuple[Any, ...]] = []
    note = "By their mean answer."
    if items is not None and mean in items.columns and not result.systems:
        items = items[items[mean].notna()].sort_values(mean, ascending=False, kind="stable")
        if len(items) > 2 * _EXTREMES:
            note = (
                f"The {_EXTREMES} highest and lowest means of {len(items):,}; tables/items.csv has them all."
            )
            items = items.iloc[[*range(_EXTREMES), *range(-_EXTREMES, 0)]]
        texts = [
            text if isinstance(text, str) else item for item, text in items.get("text", items[mean]).items()
        ]
        rows = list(zip(texts, items[mean].tolist(), items[f"{name}_ratings"].tolist(), strict=True))
    columns: list[Column[tuple[Any, ...]]] = [
        Column(
            "item", "Item", TEXT, lambda row: row[0][:_LONGEST_TEXT] + "…" * (len(row[0]) > _LONGEST_TEXT)
        ),
        Column("mean", _MEAN_TITLES.get(result.kind, "Mean"), NUMBER, lambda row: row[1]),
        Column("ratings", "Ratings", COUNT, lambda row: int(row[2])),
    ]
    return tabulate("extremes", "Highest and lowest items", note, rows, columns)


def question_tables(analysis: Analysis, name: str) -> dict[str, Table]:
    """Every table about the question that has any rows, by its name."""
    result, settings = analysis.questions[name], analysis.settings
    tables = (
        systems_table(result, settings),
        options_table(result, settings),
        share_differences_table(result, settings),
        comparisons_table(result.comparisons, settings),
        pair_counts_table(result, result.comparisons),
        distribution_table(result, settings),
        extremes_table(analysis, name),
        metrics_table(result, settings),
        losses_table(analysis, name),
        without_doubtful_table(analysis, name),
    )
    return {table.name: table for table in tables if table}
