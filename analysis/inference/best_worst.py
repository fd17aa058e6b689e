"""Best–worst scaling."""

import numpy as np
import pandas as pd

from analysis.coding import cross_table, means, sums
from analysis.errors import InputError
from analysis.inference.contests import Contests
from analysis.inference.estimates import Estimates
from analysis.results import Method


def best_worst(table: pd.DataFrame, by: str = "system") -> Estimates:
    """Score each system as (times best − times worst) / times shown, from −1 to 1.

    The table has a `set` column, and `score` is 1 for the best item, −1 for the worst and 0 otherwise.
    The count does not allow for who a system met, so sets should mix the systems evenly.
    """
    contests = Contests(table, by)
    system, value, contest = contests.system, contests.value, contests.contest
    if (np.abs(value) > 1).any():
        raise InputError("A best–worst answer must be 1 (best), -1 (worst) or 0, but some are beyond that.")
    score = means(system, value, contests.size)
    bread = np.diag(1 / np.bincount(system))

    # The covariance if each contest's answers were dealt to its items at random, shrunk by how decided
    # the answers are. One imagined random answer per system keeps it above zero.
    size = np.bincount(contest)
    spread = sums(contest, (value - means(contest, value)[contest]) ** 2) / np.maximum(size - 1, 1)
    shown = cross_table(contest, system, width=contests.size)
    together = (shown.multiply((spread / size)[:, None]).T @ shown).toarray()
    at_random = np.diag(together.sum(axis=1)) - together
    residual = value - score[system]
    undecided = (residual @ residual + contests.size) / (value @ value + contests.size)
    error, df = contests.errors(residual, bread, undecided * bread @ at_random @ bread)
    description = (
        "Each system's score is the number of times it was chosen best, less the times it was chosen worst, "
        "over the times it was shown. " + contests.describe_errors()
    )
    method = Method("best-worst", "best–worst score", description, contests.raters_fixed)
    return Estimates(contests.systems, score, error, df, contests.component, method)
