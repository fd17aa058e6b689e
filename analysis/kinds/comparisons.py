"""Preferences, rankings and best–worst choices: questions about a set of items at once."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.agreement.alpha import Level
from analysis.coding import joint_codes, positions, ratio
from analysis.inference.best_worst import best_worst
from analysis.inference.bradley_terry import bradley_terry
from analysis.inference.contests import Contests
from analysis.inference.estimates import Verdicts
from analysis.kinds.descriptions import (
    of_systems,
    with_agreement,
    with_distribution,
    with_means,
    with_metrics,
)
from analysis.kinds.ranking import ranked, with_pair_counts
from analysis.orders.partial_order import partial_order
from analysis.orders.total_order import TotalOrder
from analysis.orders.z_scores import system_means
from analysis.ratings import Kind
from analysis.results import QuestionResult
from analysis.settings import Settings

LEVELS: dict[Kind, Level] = {Kind.PREFERENCE: "nominal", Kind.RANK: "ordinal", Kind.BEST_WORST: "interval"}


def rank_comparisons(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    shown = of_systems(as_reported(result, table))
    if shown.empty:
        return result
    method = best_worst if result.kind == Kind.BEST_WORST else bradley_terry
    estimates = method(_oriented(result, shown))
    summary = system_means(shown.assign(z=np.nan))
    return ranked(result, estimates, summary, Verdicts.corrected(estimates), settings.level)


def describe_comparisons(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    shown = as_reported(result, table)
    # An item's answer depends on its rivals, so raters are compared on an item within one set.
    in_sets = shown.assign(item=joint_codes(shown, ["set", "item"]), source=shown["set"])
    result = with_agreement(result, in_sets, LEVELS[result.kind], settings, match=["set"])
    result = with_distribution(with_means(result, shown, settings), shown)
    oriented = _oriented(result, table)
    result = with_metrics(result, oriented.assign(score=_share_won(oriented)), settings)
    if not result.comparisons:
        return result

    oriented = of_systems(oriented)
    contests = Contests(oriented)
    first, second, points = contests.duels()
    won, tied, lost = (contests.by_pair(first, second, points == p).astype(np.int64) for p in (1, 0.5, 0))
    judged = TotalOrder(positions(contests.systems), won + lost.T, tied + tied.T)
    partial = partial_order(oriented, match=["set"], seed=settings.seed)
    return with_pair_counts(
        replace(result, match=("set",)), partial.counts, judged.counts, exact=partial.exact
    )


def as_reported(result: QuestionResult, table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as it is reported. A preference's values are arbitrary, so it shows the share won."""
    return table.assign(score=_share_won(table)) if result.kind == Kind.PREFERENCE else table


def _oriented(result: QuestionResult, table: pd.DataFrame) -> pd.DataFrame:
    turned = result.lower_is_better != (result.kind == Kind.RANK)
    return table.assign(score=0 - table["score"]) if turned else table


def _share_won(table: pd.DataFrame) -> "pd.Series[float]":
    """Return the share of its rivals that each row beat, with a tie as half."""
    contest = joint_codes(table, ["set", "rater"])
    beaten = table["score"].groupby(contest).rank().to_numpy() - 1
    return pd.Series(
        np.nan_to_num(ratio(beaten, np.bincount(contest)[contest] - 1), nan=0.5), index=table.index
    )
