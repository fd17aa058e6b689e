"""The options in answers, such as labels or categories of error: how often each occurs, and for whom."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.agreement.alpha import alpha
from analysis.coding import Floats, Ints, cross_table, named_codes, positions
from analysis.inference.clustered import GroupMeans
from analysis.inference.estimates import Verdicts, holm
from analysis.inference.shares import ShareTest
from analysis.kinds.descriptions import of_systems
from analysis.kinds.ranking import pair_figures
from analysis.results import OptionResult, QuestionResult, Share, ShareDifference, interval_of
from analysis.settings import Settings
from analysis.stopping.verdicts import ROUND

MAX_OPTIONS = 50
MAX_TESTED_SYSTEMS = 50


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


def with_share_test(
    result: QuestionResult,
    table: pd.DataFrame,
    answer: Ints,
    options_in: Sequence[Sequence[str]],
    settings: Settings,
) -> QuestionResult:
    """Add the differences between systems to the options that `with_options` gave the result."""
    if len(result.systems) < 2 or not result.options:
        return result
    if len(result.systems) > MAX_TESTED_SYSTEMS or ROUND in table.columns:
        why = (
            "in a study that stops early"
            if ROUND in table.columns
            else f"among over {MAX_TESTED_SYSTEMS} systems"
        )
        return replace(result, notes=(*result.notes, f"Differences in shares are not tested {why}."))
    rated = of_systems(table.assign(answer=answer))
    test = ShareTest(rated)
    # One of two labels says all about the other.
    either_or = len(result.options) == 2 and all(len(options) == 1 for options in options_in)
    tested = list(result.options[: 1 if either_or else None])
    for place, option in enumerate(tested):
        chosen = np.array([option.option in options for options in options_in], dtype=float)
        estimates = test.estimates(chosen[rated["answer"].to_numpy()])
        p = estimates.p_values()
        verdicts = Verdicts(p, np.minimum(holm(p) * len(tested), 1))
        order = np.argsort(-estimates.score.round(12), kind="stable").tolist()
        pairs = pair_figures(estimates, verdicts, order, settings.level)
        tested[place] = replace(option, differences=tuple(ShareDifference(**pair) for pair in pairs))
    return replace(result, options=(*tested, *result.options[len(tested) :]), share_test=estimates.method)
