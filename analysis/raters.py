"""Evidence about each rater, and the grounds for doubting one. Nobody is dropped here.

A flag needs a figure that is both bad and too bad for chance, judged against the other raters, so that a
hard question or a lopsided scale does not make everyone doubtful.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import (
    Floats,
    Ints,
    Judgments,
    codes,
    compact,
    count,
    first_rows,
    is_numeric,
    joint,
    judgments,
    means,
    modes,
    named_codes,
    numbers,
    ratio,
    score_values,
    scored,
    sums,
)
from analysis.orders.z_scores import standardise
from analysis.results import RaterAnswers, RaterEvidence, finite

MIN_ANSWERS = 5
MIN_SHARED = 10
FAILED_CONTROLS = 1 / 3
FAST = 1 / 3
SAME_ANSWER = 0.9
CHANCE = 0.01

Doubt = tuple[str, str, str]
"""A rater, a flag and its reason."""


def rater_evidence(rows: pd.DataFrame, answers: Mapping[str, pd.DataFrame]) -> tuple[RaterEvidence, ...]:
    """Gather the evidence on every rater, doubtful ones first.

    Args:
        rows: Every row, with `rater` and, where known, `control`, `control_passed` and `seconds`.
        answers: For each question, a table of `rater`, `item` and `score` for real items and repeats of
            them, kept or not. An optional boolean column `lowest` marks the scale's lowest score.
    """
    rater, names = named_codes(rows["rater"])
    blank = np.full(len(rows), np.nan)
    passed = numbers(rows, "control_passed") if "control_passed" in rows.columns else blank
    times = numbers(rows, "seconds") if "seconds" in rows.columns else blank
    real = rows["control"].isna().to_numpy() if "control" in rows.columns else np.ones(len(rows), dtype=bool)
    ratings, controls, pass_rate = sums(rater, real), sums(rater, ~np.isnan(passed)), means(rater, passed)
    seconds = pd.Series(times).groupby(rater).median().to_numpy()

    doubts = [*_failing(names, controls, pass_rate), *_rushing(names, seconds, sums(rater, ~np.isnan(times)))]
    per_question: dict[str, dict[str, RaterAnswers]] = defaultdict(dict)
    for question, table in answers.items():
        habits = _Habits(scored(table), question)
        doubts += [*habits.straight_lining(), *habits.disagreeing(), *habits.inconsistent()]
        for name, summary in habits.summaries():
            per_question[name][question] = summary
    grounds = defaultdict(list)
    for name, flag, reason in doubts:
        grounds[name].append((flag, reason))

    evidence = [
        RaterEvidence(
            rater=name,
            ratings=int(ratings[i]),
            controls=int(controls[i]),
            control_pass_rate=finite(pass_rate[i]),
            seconds=finite(seconds[i]),
            questions=per_question[name],
            flags=tuple(dict.fromkeys(flag for flag, _ in grounds[name])),
            reasons=tuple(reason for _, reason in grounds[name]),
        )
        for i, name in enumerate(names)
    ]
    return tuple(sorted(evidence, key=lambda one: (not one.flags, one.rater)))


def _failing(names: list[str], controls: Floats, pass_rate: Floats) -> Iterator[Doubt]:
    failed = np.rint(controls * (1 - pass_rate))
    # Careful raters also fail controls that are subtle, but a crowd of cheats must not excuse itself.
    usual = np.clip(np.nan_to_num(_typical(1 - pass_rate)), 0.02, FAILED_CONTROLS)
    chance = special.bdtrc(np.nan_to_num(failed) - 1, controls.astype(int), usual)
    for i in np.flatnonzero((failed > FAILED_CONTROLS * controls) & (chance < CHANCE)):
        yield names[i], "controls", f"Failed {failed[i]:.0f} of {controls[i]:.0f} controls."


def _rushing(names: list[str], seconds: Floats, timed: Floats) -> Iterator[Doubt]:
    enough = timed >= MIN_ANSWERS
    typical = _typical(seconds[enough])
    for i in np.flatnonzero(enough & (seconds < FAST * typical)):
        yield names[i], "speed", f"Took {seconds[i]:.1f} s per item; the typical rater took {typical:.1f} s."


def _typical(values: Floats) -> float:
    """Return the median rater's figure, or NaN if there are too few raters for there to be a norm."""
    values = values[~np.isnan(values)]
    return float(np.median(values)) if len(values) >= 3 else np.nan


class _Habits:
    """How each rater answered one question. Arrays follow `names`."""

    def __init__(self, table: pd.DataFrame, question: str) -> None:
        self.question = question
        rater, self.names = named_codes(table["rater"])
        numeric = is_numeric(table)
        score = score_values(table)
        judged = judgments(table)
        self.answers = np.bincount(judged.rater)
        self.mean = means(judged.rater, judged.score) if numeric else np.full(len(self.names), np.nan)

        favourite = modes(judged.rater, judged.score)
        is_favourite = judged.score == favourite[judged.rater]
        self.same = sums(judged.rater, is_favourite)
        lowest = table["lowest"].to_numpy(dtype=bool)[judged.row] if "lowest" in table.columns else False
        self.favours_lowest = sums(judged.rater, is_favourite & lowest) > 0
        self.usual = _others_share(judged, favourite)

        self.shared, self.agreement = _correlation(judged) if numeric else _kappa(judged)
        self.repeats, self.consistency = _consistency(rater, codes(table["item"]), score, numeric)

    def summaries(self) -> Iterator[tuple[str, RaterAnswers]]:
        for i, name in enumerate(self.names):
            yield (
                name,
                RaterAnswers(
                    answers=int(self.answers[i]),
                    mean=finite(self.mean[i]),
                    agreement=finite(self.agreement[i]),
                    same_answer=float(self.same[i] / self.answers[i]),
                    repeats=int(self.repeats[i]),
                    repeat_consistency=finite(self.consistency[i]),
                ),
            )

    def straight_lining(self) -> Iterator[Doubt]:
        # With nobody to compare with, any one answer is allowed to suit half of the items.
        usual = np.nan_to_num(self.usual, nan=0.5)
        chance = special.bdtrc(self.same - 1, self.answers, usual)
        unlikely = (self.same >= SAME_ANSWER * self.answers) & (usual <= 0.75) & (chance < CHANCE / 10)
        # This passes controls that expect a low score, so it needs less evidence.
        floored = self.favours_lowest & (self.same == self.answers) & (self.usual <= 0.5)
        for i in np.flatnonzero((self.answers >= MIN_ANSWERS) & (unlikely | floored)):
            flag, answer = (
                ("lowest-score", "the lowest score")
                if self.favours_lowest[i]
                else ("straight-lining", "the same answer")
            )
            others = "" if np.isnan(self.usual[i]) else f"; others give it to {self.usual[i]:.0%}"
            reason = f"Gave {answer} to {self.same[i]:.0f} of {self.answers[i]} items for {self.question}"
            yield self.names[i], flag, f"{reason}{others}."

    def disagreeing(self) -> Iterator[Doubt]:
        enough = self.shared >= MIN_SHARED
        typical = _typical(self.agreement[enough])
        gap = np.arctanh(np.clip(self.agreement, -0.99, 0.99)) - np.arctanh(np.clip(typical, -0.99, 0.99))
        chance = special.ndtr(gap * np.sqrt(np.maximum(self.shared - 3, 0)))
        for i in np.flatnonzero(
            enough & (typical >= 0.2) & (self.agreement < typical / 4) & (chance < CHANCE)
        ):
            reason = f"Agreement with the others on {self.question} is {self.agreement[i]:.2f}"
            yield self.names[i], "disagreement", f"{reason}; the typical rater's is {typical:.2f}."

    def inconsistent(self) -> Iterator[Doubt]:
        enough = self.repeats >= MIN_ANSWERS
        typical = _typical(self.consistency[enough])
        excess = (1 - self.consistency) / np.maximum(1 - typical, 0.05)
        chance = special.chdtrc(np.maximum(self.repeats, 1), self.repeats * excess)
        for i in np.flatnonzero(enough & (self.consistency < 0.2) & (chance < CHANCE)):
            reason = f"Consistency on {self.repeats[i]:.0f} repeats of {self.question}"
            figures = f"{self.consistency[i]:.2f}; the typical rater's is {typical:.2f}"
            yield self.names[i], "repeats", f"{reason} is {figures}."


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
        apart: Any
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
