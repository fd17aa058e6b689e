"""Bradley–Terry scores from preferences and rankings."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import Floats, sums
from analysis.inference.contests import Contests
from analysis.inference.estimates import Estimates, centring
from analysis.results import Method

PRIOR_DUELS = 1.0
"""Each system also draws this many duels with an average opponent, so one that always wins stays finite."""


def bradley_terry(table: pd.DataFrame, by: str = "system") -> Estimates:
    """Fit P(a beats b) = 1 / (1 + exp(score b − score a)), after Bradley and Terry (1952).

    The table has a `set` column, and within a rater's set the higher `score` wins. A ranking counts as
    all of its pairs, and a tie as half a win each. Scores are log-odds, and average zero.
    """
    contests = Contests(table, by)
    first, second, points = contests.duels()
    wins = contests.by_pair(first, second, points) + contests.by_pair(second, first, 1 - points)
    score, curvature = _maximise(wins)

    surprise = points - special.expit(score[contests.system[first]] - score[contests.system[second]])
    entries = len(contests.system)
    residual = sums(first, surprise, entries) - sums(second, surprise, entries)
    centre = centring(contests.component)
    bread = centre @ np.linalg.inv(curvature)
    decisive = ((points != 0.5).sum() + 1) / (len(points) + 1)
    error, df = contests.errors(residual, bread, decisive * bread @ centre)
    description = (
        "Systems were scored by a Bradley–Terry model of all pairs within each judgment, with a tie as half "
        "a win and one drawn comparison per system as a weak prior. " + contests.describe_errors()
    )
    method = Method("bradley-terry", "log-odds", description, contests.raters_fixed)
    score = np.where((wins + wins.T).any(axis=1), centre @ score, np.nan)
    return Estimates(contests.systems, score, error, df, contests.component, method)


def _maximise(wins: Floats) -> tuple[Floats, Floats]:
    """Return the scores of highest penalised likelihood, and the information there, by Newton's method."""
    duels = wins + wins.T
    score = np.zeros(len(wins))
    for _ in range(200):
        chance, against_average = special.expit(np.subtract.outer(score, score)), special.expit(score)
        gradient = (wins - duels * chance).sum(axis=1) + PRIOR_DUELS * (0.5 - against_average)
        weight = duels * chance * chance.T
        prior = PRIOR_DUELS * against_average * (1 - against_average)
        curvature = np.diag(weight.sum(axis=1) + prior) - weight
        step = np.linalg.solve(curvature, gradient)
        longest = np.abs(step).max(initial=0)
        if longest < 1e-9:
            break
        # Far from the optimum a full step can overshoot.
        score += step * np.log1p(longest) / longest
    return score, curvature
