"""Scales and sliders."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.coding import codes, count, joint, means, named_codes
from analysis.inference.anchoring import anchored_z
from analysis.inference.estimates import Estimates, Verdicts
from analysis.inference.linkage import components
from analysis.inference.mixed_model import mixed_model
from analysis.inference.rank_sum import clusters, rank_sum
from analysis.judgments import numbers
from analysis.kinds.descriptions import (
    matched_columns,
    of_systems,
    with_agreement,
    with_distribution,
    with_means,
    with_metrics,
)
from analysis.kinds.ranking import listed, ranked, tested, with_pair_counts
from analysis.orders.partial_order import partial_order
from analysis.orders.total_order import total_order
from analysis.orders.z_scores import system_means, z_scores
from analysis.results import Method, QuestionResult
from analysis.settings import Settings, Test
from analysis.stopping.verdicts import ROUND

MOST_WITHOUT_Z = 0.1
RANK_SUM = Method(
    "rank-sum",
    "z",
    "Scores were standardised per rater and averaged per item, then per system. As in WMT, systems were "
    "compared by one-sided Wilcoxon rank-sum tests on item z-scores, without correction, and a cluster ends "
    "at a system that beats every one below it.",
)


def rank_scale(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    table = of_systems(with_oriented_z(result, table))
    if table.empty:
        return result
    if settings.test == Test.RANK_SUM:
        return _rank_as_wmt(result, table, settings.level)

    def estimate(rows: pd.DataFrame) -> Estimates:
        # A round's verdict must not move with the ratings that come after it.
        rows = rows if len(rows) == len(table) else with_oriented_z(result, rows)
        return mixed_model(
            rows, match=matched_columns(settings.match), anchored=ROUND in rows, seed=settings.seed
        )

    estimates, verdicts = tested(table, settings, estimate)
    return ranked(result, estimates, system_means(table), verdicts, settings.level)


def _rank_as_wmt(result: QuestionResult, table: pd.DataFrame, level: float) -> QuestionResult:
    summary = system_means(table)
    system, names = named_codes(table["system"])
    has_z = table["z"].notna().to_numpy()
    component = components(system[has_z], codes(table["rater"])[has_z], len(names))
    unknown = np.full((len(names), len(names)), np.nan)
    estimates = Estimates(tuple(names), summary["z"].to_numpy(), unknown, unknown, component, RANK_SUM)

    # Each pair is tested in the direction of its difference in mean z.
    one_sided, gap = rank_sum(table).reindex(index=names, columns=names).to_numpy(), estimates.difference
    p = np.select(
        [gap > 0, gap < 0, gap == 0], [one_sided, one_sided.T, np.maximum(one_sided, one_sided.T)], np.nan
    )
    result = ranked(result, estimates, summary, Verdicts(p, p), level)
    order = [names.index(one.system) for one in result.systems]
    cluster = clusters((p <= 1 - level)[np.ix_(order, order)])
    caution = (
        "The rank-sum test is uncorrected and takes items as independent, so it finds too many differences. "
        "Use it to compare with published tables, and the default test for new claims."
    )
    systems = tuple(replace(one, cluster=int(n)) for one, n in zip(result.systems, cluster, strict=True))
    return replace(result, systems=systems, notes=(*result.notes, caution))


def describe_scale(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    table = with_oriented_z(result, table)
    result = with_agreement(result, table, "interval", settings)
    result = with_distribution(with_means(result, table, settings), table)
    oriented = table.assign(score=-table["score"]) if result.lower_is_better else table
    result = with_orders(result, oriented, settings)
    result = _with_metrics(result, table, oriented, settings)

    rater, names = named_codes(table["rater"])
    flat = tuple(names[i] for i in np.flatnonzero(np.isnan(means(rater, numbers(table, "z")))))
    note = (
        f"No z-scores exist for {len(flat):,} of {len(names):,} raters, who gave one rating or always the "
        f"same: {listed(flat)}. Their ratings count in means, α and the partial order, but not in z, the "
        "total order or the test."
    )
    matters = bool(flat and result.comparisons)
    return replace(result, raters_without_z=flat, notes=result.notes + (note,) * matters)


def _with_metrics(
    result: QuestionResult, table: pd.DataFrame, oriented: pd.DataFrame, settings: Settings
) -> QuestionResult:
    """In a crowd of one-time raters, z would leave a metric to be judged by the few who came back."""
    if not settings.metrics:
        return result
    if np.isnan(means(codes(table["item"]), numbers(table, "z"))).mean() <= MOST_WITHOUT_Z:
        return with_metrics(result, table.assign(score=table["z"]), settings)
    note = "Many items have no z, so metrics are set against the items' mean answers."
    return with_metrics(replace(result, notes=(*result.notes, note)), oriented, settings)


def with_orders(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    """Add the counts of the partial and total orders, from a `score` and a `z` in which higher is better."""
    if not result.comparisons:
        return result
    table = of_systems(table)
    match = _default_match(table) if settings.match is None else settings.match
    columns = matched_columns(match)
    partial = partial_order(table, match=columns, seed=settings.seed)
    total = total_order(table, match=columns, total=settings.total)
    return with_pair_counts(replace(result, match=match), partial.counts, total.counts, exact=partial.exact)


def with_oriented_z(result: QuestionResult, table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(z=0 - z_scores(table) if result.lower_is_better else z_scores(table))
    return table.assign(z=anchored_z(table)) if ROUND in table.columns else table


def _default_match(table: pd.DataFrame) -> tuple[str, ...]:
    if "source" not in table.columns:
        return ()
    table = table[table["source"].notna()]
    source = codes(table["source"])
    return ("source",) if count(joint(source, codes(table["system"]))) > count(source) else ()
