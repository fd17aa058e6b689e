"""From a method's estimates to the ordered systems, comparisons and caveats of a result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from analysis.inference.estimates import Estimates, Verdicts, rank_ranges
from analysis.results import (
    Comparison,
    PartialCounts,
    QuestionResult,
    SystemResult,
    TotalCounts,
    all_finite,
    finite,
    interval_of,
)
from analysis.settings import Settings
from analysis.stopping.verdicts import rule_of, sequential_verdicts

NAMES_LISTED = 8


def tested(
    table: pd.DataFrame, settings: Settings, estimate: Callable[[pd.DataFrame], Estimates]
) -> tuple[Estimates, Verdicts]:
    """By the stopping rule if the ratings were collected under one, and otherwise as a single look."""
    if rule := rule_of(table):
        return sequential_verdicts(table, rule, estimate, settings.level)
    estimates = estimate(table)
    return estimates, Verdicts.corrected(estimates)


def ranked(
    result: QuestionResult, estimates: Estimates, summary: pd.DataFrame, verdicts: Verdicts, level: float
) -> QuestionResult:
    """Add the systems, best first, and their comparisons. `summary` is as from `system_means`."""
    names, score = estimates.systems, estimates.score
    margin = np.diag(estimates.margin(level if verdicts.level is None else verdicts.level))
    significant = verdicts.adjusted <= 1 - level
    ranks = rank_ranges(significant & (estimates.difference > 0))
    facts = summary.loc[list(names)].to_dict("records")
    turn = -1 if result.lower_is_better else 1

    def standing(i: int) -> tuple[bool, float]:
        unscored = bool(np.isnan(score[i]))
        return unscored, -round(turn * facts[i]["mean"] if unscored else score[i], 12)

    order = sorted(range(len(names)), key=standing)
    systems = tuple(
        SystemResult(
            system=names[i],
            items=int(facts[i]["items"]),
            ratings=int(facts[i]["ratings"]),
            mean=finite(facts[i]["mean"]),
            z=finite(facts[i].get("z")),
            score=finite(score[i]),
            interval=interval_of(score[i] - margin[i], score[i] + margin[i]),
            rank=(int(ranks[i, 0]), int(ranks[i, 1])),
        )
        for i in order
    )
    comparisons = tuple(Comparison(**pair) for pair in pair_figures(estimates, verdicts, order, level))
    groups: dict[int, list[str]] = {}
    for i in order:
        groups.setdefault(int(estimates.component[i]), []).append(names[i])
    components = tuple(map(tuple, groups.values()))
    marks = [
        "≻" if significant[a, b] else "?" if np.isnan(verdicts.p[a, b]) else "≈" for a, b in pairwise(order)
    ]
    simulated = "The model's variances, and so its intervals and p-values, come from seeded Monte Carlo REML."
    return replace(
        result,
        systems=systems,
        comparisons=comparisons,
        method=None if np.isnan(score).all() else estimates.method,
        components=components,
        order=_chain([names[i] for i in order], marks),
        estimated=result.estimated + (() if estimates.exact else (simulated,)),
        notes=result.notes + _caveats(estimates, components, tested=not np.isnan(verdicts.p).all()),
    )


def pair_figures(
    estimates: Estimates, verdicts: Verdicts, order: Sequence[int], level: float
) -> Iterator[dict[str, Any]]:
    """Yield the tested fields of a `Comparison` for each pair of systems, which `order` lists by place."""
    pairs = tuple(np.array(order)[side] for side in np.triu_indices(len(order), 1))
    difference = estimates.difference[pairs]
    margin = estimates.margin(level if verdicts.level is None else verdicts.level)[pairs]
    fields: dict[str, Iterable[Any]] = {
        "a": [estimates.systems[i] for i in pairs[0].tolist()],
        "b": [estimates.systems[i] for i in pairs[1].tolist()],
        "difference": all_finite(difference),
        "interval": map(interval_of, (difference - margin).tolist(), (difference + margin).tolist()),
        "p": all_finite(verdicts.p[pairs]),
        "p_adjusted": all_finite(verdicts.adjusted[pairs]),
        "significant": (verdicts.adjusted[pairs] <= 1 - level).tolist(),
    }
    if verdicts.negligible is not None:
        fields["negligible"] = (verdicts.negligible[pairs] <= 1 - level).tolist()
    return (dict(zip(fields, pair, strict=True)) for pair in zip(*fields.values(), strict=True))


def with_pair_counts(
    result: QuestionResult,
    partial: Callable[[str, str], PartialCounts],
    total: Callable[[str, str], TotalCounts],
    *,
    exact: bool,
) -> QuestionResult:
    """Add the counts of pairs of items to each comparison, and the order that their majorities give."""
    comparisons = tuple(
        replace(c, partial=partial(c.a, c.b), total=total(c.a, c.b)) for c in result.comparisons
    )
    lead = {}
    wins = dict.fromkeys((system.system for system in result.systems), 0)
    for pair in comparisons:
        if any(vars(pair.partial).values()):
            sign = (pair.partial.better > pair.partial.worse) - (pair.partial.better < pair.partial.worse)
            lead[pair.a, pair.b], lead[pair.b, pair.a] = sign, -sign
            wins[pair.a] += sign
            wins[pair.b] -= sign
    names = sorted(wins, key=lambda name: -wins[name])
    marks = [{1: "≻", 0: "≈", -1: "≺", None: "?"}[lead.get(pair)] for pair in pairwise(names)]
    sampled = "The partial order's counts are estimated from a seeded sample of pairs of items."
    return replace(
        result,
        comparisons=comparisons,
        pair_order=_chain(names, marks),
        estimated=result.estimated + (() if exact else (sampled,)),
    )


def listed(names: Sequence[str], separator: str = ", ") -> str:
    rest = len(names) - NAMES_LISTED
    return separator.join(names[:NAMES_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _chain(names: list[str], marks: list[str]) -> str:
    return "".join(f"{name} {mark} " for name, mark in zip(names, marks, strict=False)) + "".join(names[-1:])


def _caveats(
    estimates: Estimates, components: tuple[tuple[str, ...], ...], *, tested: bool
) -> tuple[str, ...]:
    if len(estimates.systems) < 2:
        return ("There is only one system, so there is nothing to compare.",)
    if np.isnan(estimates.score).all():
        return ("No rater's answers tell one system from another, so the systems cannot be compared.",)
    notes = []
    if len(components) > 1:
        groups = listed([f"({listed(group)})" for group in components], "; ")
        notes.append(
            f"The design is disconnected: systems can be compared within these groups, but not between "
            f"them: {groups}. Have some raters judge systems from different groups."
        )
    if not tested and len(components) < len(estimates.systems):
        notes.append("There are too few ratings to test the differences between systems.")
    if tested and estimates.method.raters_fixed:
        notes.append(
            "Fewer than five raters compared systems, so they are treated as fixed: the conclusion holds "
            "for these raters, and may not for others."
        )
    return tuple(notes)
