"""How each rater answered one question, beside the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.coding import (
    Bools,
    Floats,
    Ints,
    codes,
    compact,
    count,
    first_rows,
    joint,
    means,
    modes,
    named_codes,
    ratio,
    sums,
)
from analysis.judgments import Judgments, is_numeric, judgments, score_values, scored
from analysis.orders.z_scores import standardise


@dataclass(frozen=True)
class Habits:
    """One value for each rater of the whole table. See `RaterAnswers` for the fields that it shares.

    Attributes:
        same: How often they gave their favourite, most frequent, answer.
        usual: How often others give that answer to the same items.
        favours_lowest: The favourite is the scale's lowest score.
        favours_ceiling: It is the commonest answer of all, and a label or an end of the scale.
        shared: Their items that others rated too, which `agreement` is over.
    """

    answers: Ints
    mean: Floats
    same: Ints
    usual: Floats
    favours_lowest: Bools
    favours_ceiling: Bools
    shared: Ints
    agreement: Floats
    repeats: Ints
    consistency: Floats


def habits_of(table: pd.DataFrame, everyone: "pd.Index[Any]") -> Habits:
    """`everyone` names the raters that the result follows, some of whom may not be in the table."""
    table = scored(table)
    rater, names = named_codes(table["rater"])
    places = everyone.get_indexer(pd.Index(names, dtype=object))

    def for_everyone(values: NDArray[Any], absent: float) -> Any:
        spread = np.full(len(everyone), absent)
        spread[places] = values
        return spread

    numeric, judged = is_numeric(table), judgments(table)
    favourite = modes(judged.rater, judged.score)
    is_favourite = judged.score == favourite[judged.rater]
    lowest = table["lowest"].to_numpy(dtype=bool)[judged.row] if "lowest" in table.columns else False
    shared, agreement = _correlation(judged) if numeric else _kappa(judged)
    repeats, consistency = _consistency(rater, codes(table["item"]), score_values(table), numeric)
    return Habits(
        answers=for_everyone(np.bincount(judged.rater), 0),
        mean=for_everyone(means(judged.rater, np.where(numeric, judged.score, np.nan)), np.nan),
        same=for_everyone(sums(judged.rater, is_favourite), 0),
        usual=for_everyone(_others_share(judged, favourite), np.nan),
        favours_lowest=for_everyone(sums(judged.rater, is_favourite & lowest), False),
        favours_ceiling=for_everyone(favourite == _ceiling(judged.score, numeric), False),
        shared=for_everyone(shared, 0),
        agreement=for_everyone(agreement, np.nan),
        repeats=for_everyone(repeats, 0),
        consistency=for_everyone(consistency, np.nan),
    )


def _ceiling(score: Floats, numeric: bool) -> float:
    """Return the answer that a lenient or a harsh rater would pile up on, or NaN if there is none."""
    values, times = np.unique(score, return_counts=True)
    if not len(values) or (numeric and 0 < times.argmax() < len(values) - 1):
        return np.nan
    return float(values[times.argmax()])


def _others_share(judged: Judgments, favourite: Floats) -> Floats:
    """Return how often others give each rater's favourite answer: to the same items, or else to any."""
    domain, value = np.unique(judged.score, return_inverse=True)
    wanted = np.searchsorted(domain, favourite)
    own = value == wanted[judged.rater]
    anywhere = ratio(
        np.bincount(value)[wanted] - sums(judged.rater, own), len(value) - np.bincount(judged.rater)
    )

    given = np.sort(judged.item * len(domain) + value)
    asked = judged.item * len(domain) + wanted[judged.rater]
    alike = np.searchsorted(given, asked, side="right") - np.searchsorted(given, asked) - own
    on_item = ratio(alike, judged.raters_per_item[judged.item] - 1)
    return means(judged.rater, np.where(np.isnan(on_item), anywhere[judged.rater], on_item))


def _correlation(judged: Judgments) -> tuple[Floats, Floats]:
    """Return each rater's items shared with others, and Pearson's r with those others' mean z."""
    z = standardise(judged.score, judged.rater)
    known, filled = ~np.isnan(z), np.nan_to_num(z)
    others = ratio(
        sums(judged.item, filled)[judged.item] - filled, sums(judged.item, known)[judged.item] - known
    )
    own = np.where(np.isnan(others), np.nan, judged.score)
    shared = sums(judged.rater, ~np.isnan(others))
    products = standardise(own, judged.rater) * standardise(others.round(12), judged.rater)
    return shared, means(judged.rater, products) * ratio(shared, np.where(shared >= 3, shared - 1, 0))


def _kappa(judged: Judgments) -> tuple[Floats, Floats]:
    """Return each rater's items shared with others, and κ between their labels and those others'."""
    label = compact(judged.score)
    on_item, by_rater = joint(judged.item, label), joint(judged.rater, label)
    observed = ratio(np.bincount(on_item)[on_item] - 1, judged.raters_per_item[judged.item] - 1)
    elsewhere = len(label) - np.bincount(judged.rater)[judged.rater]
    by_chance = ratio(np.bincount(label)[label] - np.bincount(by_rater)[by_rater], elsewhere)
    expected = means(judged.rater, np.where(np.isnan(observed), np.nan, by_chance))
    return sums(judged.rater, ~np.isnan(observed)), ratio(
        means(judged.rater, observed) - expected, 1 - expected
    )


def _consistency(rater: Ints, item: Ints, score: Floats, numeric: bool) -> tuple[Floats, Floats]:
    """Return each rater's repeated items, and 1 − disagreement within them / within all their answers."""

    def disagreement(group: Ints) -> Floats:
        size = np.bincount(group)
        apart: Floats
        if numeric:
            apart = (score - means(group, score)[group]).round(12) ** 2
        else:
            cell = joint(group, compact(score))
            apart = 1 - np.bincount(cell)[cell] / size[group]
        return ratio(sums(group, apart), size - 1)

    judgment = joint(rater, item)
    owner = rater[first_rows(judgment)]
    within = disagreement(judgment)
    return sums(owner, ~np.isnan(within)), 1 - ratio(means(owner, within, count(rater)), disagreement(rater))
