"""The grounds for doubting a rater.

A flag needs a figure that is both bad and too bad for chance, judged against the other raters, so that a
hard question or a lopsided scale does not make everyone doubtful.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.coding import Bools, Floats, ratio
from analysis.raters.habits import Habits
from analysis.results import MIN_ANSWERS

MIN_SHARED = 10
MIN_TYPICAL_AGREEMENT = 0.2
FAILED_CONTROLS = 1 / 3
FAST = 1 / 3
POOR_AGREEMENT = 1 / 4
POOR_CONSISTENCY = 0.2
SAME_ANSWER = 0.9
CHANCE = 0.01


class Doubt(NamedTuple):
    rater: int
    flag: str
    reason: str


def failing_controls(controls: Floats, pass_rate: Floats) -> Iterator[Doubt]:
    failed = np.rint(controls * (1 - pass_rate))
    # Careful raters also fail controls that are subtle, but a crowd of cheats must not excuse itself.
    usual = np.clip(np.nan_to_num(_typical(1 - pass_rate)), 0.02, FAILED_CONTROLS)
    chance = special.bdtrc(np.nan_to_num(failed) - 1, controls.astype(int), usual)
    for i in _those((failed > FAILED_CONTROLS * controls) & (chance < CHANCE)):
        yield Doubt(i, "controls", f"Failed {failed[i]:.0f} of {controls[i]:.0f} controls.")


def rushing(seconds: Floats, timed: Floats) -> Iterator[Doubt]:
    enough = timed >= MIN_ANSWERS
    typical = _typical(seconds[enough])
    for i in _those(enough & (seconds < FAST * typical)):
        yield Doubt(i, "speed", f"Took {seconds[i]:.1f} s per item; the typical rater took {typical:.1f} s.")


def doubting_answers(questions: Mapping[str, Habits]) -> Iterator[Doubt]:
    """Each question is another chance to flag a careful rater, so each is read in the light of the rest."""
    if not questions:
        return
    relative = np.array([_relative_agreement(habits) for habits in questions.values()])
    attentive = ratio(np.nansum(relative, axis=0), np.isfinite(relative).sum(axis=0)) >= POOR_AGREEMENT
    for question, habits in questions.items():
        yield from _straight_lining(question, habits, attentive)
        yield from _disagreeing(question, habits, np.where(attentive, CHANCE / 1000, CHANCE))
        yield from _inconsistent(question, habits, CHANCE / len(questions))


def _straight_lining(question: str, habits: Habits, attentive: Bools) -> Iterator[Doubt]:
    same, answers = habits.same, habits.answers
    # With nobody to compare with, any one answer is allowed to suit half of the items.
    usual = np.nan_to_num(habits.usual, nan=0.5)
    chance = special.bdtrc(same - 1, answers, usual)
    unlikely = (same >= SAME_ANSWER * answers) & (usual <= 0.75) & (chance < CHANCE / 10)
    # This passes controls that expect a low score, so it needs less evidence.
    floored = habits.favours_lowest & (same == answers) & (habits.usual <= 0.5)
    lenient = habits.favours_ceiling & attentive
    for i in _those((answers >= MIN_ANSWERS) & (unlikely | floored) & ~lenient):
        lowest = habits.favours_lowest[i]
        answer = "the lowest score" if lowest else "the same answer"
        others = "" if np.isnan(habits.usual[i]) else f"; others give it to {habits.usual[i]:.0%}"
        reason = f"Gave {answer} to {same[i]} of {answers[i]} items for {question}{others}."
        yield Doubt(i, "lowest-score" if lowest else "straight-lining", reason)


def _disagreeing(question: str, habits: Habits, limit: Floats) -> Iterator[Doubt]:
    own, typical = habits.agreement, _typical_agreement(habits)
    gap = np.arctanh(np.clip(own, -0.99, 0.99)) - np.arctanh(np.clip(typical, -0.99, 0.99))
    chance = special.ndtr(gap * np.sqrt(np.maximum(habits.shared - 3, 0)))
    for i in _those((_relative_agreement(habits) < POOR_AGREEMENT) & (chance < limit)):
        reason = f"Agreement with the others on {question} is {_beside(own[i], typical)}."
        yield Doubt(i, "disagreement", reason)


def _inconsistent(question: str, habits: Habits, limit: float) -> Iterator[Doubt]:
    own, repeats = habits.consistency, habits.repeats
    enough = repeats >= MIN_ANSWERS
    typical = _typical(own[enough])
    excess = (1 - own) / np.maximum(1 - typical, 0.05)
    chance = special.chdtrc(np.maximum(repeats, 1), repeats * excess)
    for i in _those(enough & (own < POOR_CONSISTENCY) & (chance < limit)):
        reason = f"Consistency on {repeats[i]} repeats of {question} is {_beside(own[i], typical)}."
        yield Doubt(i, "repeats", reason)


def _relative_agreement(habits: Habits) -> Floats:
    """Return each rater's agreement over the typical one, or NaN where either says too little."""
    typical = _typical_agreement(habits)
    telling = (habits.shared >= MIN_SHARED) & (typical >= MIN_TYPICAL_AGREEMENT)
    return ratio(habits.agreement, np.where(telling, typical, 0))


def _typical_agreement(habits: Habits) -> float:
    return _typical(habits.agreement[habits.shared >= MIN_SHARED])


def _typical(values: Floats) -> float:
    """Return the median rater's figure, or NaN if there are too few raters for there to be a norm."""
    values = values[~np.isnan(values)]
    return float(np.median(values)) if len(values) >= 3 else np.nan


def _beside(own: float, typical: float) -> str:
    return f"{own:z.2f}; the typical rater's is {typical:z.2f}".replace("-", "−")


def _those(raters: Bools) -> list[int]:
    return list(np.flatnonzero(raters).tolist())
