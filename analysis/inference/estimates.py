"""What every scoring method returns, and the intervals, tests and ranks that follow from it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.coding import Bools, Floats, Ints, ratio
from analysis.results import Method

MIN_RANDOM_RATERS = 5
"""With fewer raters than this, their differences cannot be estimated, and they are treated as fixed."""


@dataclass(frozen=True)
class Estimates:
    """Scores of `systems` with their uncertainty. NaN marks what the design cannot tell.

    Attributes:
        error: Standard errors: of score a minus score b at [a, b], and of score a itself at [a, a].
        df: The degrees of freedom of each standard error.
        component: Systems can be compared only if they have the same code here.
        exact: False if variances come from seeded simulation.
    """

    systems: tuple[str, ...]
    score: Floats
    error: Floats
    df: Floats
    component: Ints
    method: Method
    exact: bool = True

    @property
    def difference(self) -> Floats:
        linked = np.equal.outer(self.component, self.component)
        return np.where(linked, np.subtract.outer(self.score, self.score), np.nan)

    def margin(self, level: float | Floats = 0.95) -> Floats:
        """Return the half-widths of t intervals, laid out like `error`."""
        return np.asarray(special.stdtrit(self.df, (1 + level) / 2) * self.error)

    def p_values(self) -> Floats:
        """Return two-sided p-values for each pair, uncorrected."""
        p = np.asarray(2 * special.stdtr(self.df, -np.abs(ratio(self.difference, self.error))))
        np.fill_diagonal(p, np.nan)
        return p


@dataclass(frozen=True)
class Verdicts:
    """Which differences hold, as symmetric matrices over the systems of some `Estimates`.

    Attributes:
        negligible: Under a stopping rule, the adjusted p-values for the difference being too small to matter.
        level: Under a stopping rule, the higher confidence level that each interval needs.
    """

    p: Floats
    adjusted: Floats
    negligible: Floats | None = None
    level: Floats | None = None

    @classmethod
    def corrected(cls, estimates: Estimates) -> "Verdicts":
        p = estimates.p_values()
        return cls(p, holm(p))


def contrast_variances(covariance: Floats) -> Floats:
    """Turn a covariance of scores into variances laid out like `Estimates.error`."""
    own = np.diag(covariance)
    variances: Floats = np.add.outer(own, own) - covariance - covariance.T
    np.fill_diagonal(variances, own)
    return np.maximum(variances, 0)


def centring(component: Ints) -> Floats:
    """Return the matrix that subtracts from each score the mean of its component."""
    linked = np.equal.outer(component, component)
    return np.asarray(np.eye(len(component)) - linked / linked.sum(axis=1))


def holm(p: Floats) -> Floats:
    """Correct a symmetric matrix of p-values for the number of pairs tested (Holm 1979).

    The i-th smallest of m values is multiplied by m − i + 1, and never falls below the one before. The
    chance of any false difference is then at most the nominal level, however the tests are correlated.
    """
    a, b = np.nonzero(np.triu(~np.isnan(p), 1))
    order = np.argsort(p[a, b], kind="stable")
    a, b = a[order], b[order]
    adjusted = np.full(p.shape, np.nan)
    adjusted[a, b] = adjusted[b, a] = np.minimum(np.maximum.accumulate(p[a, b] * np.arange(len(a), 0, -1)), 1)
    return adjusted


def rank_ranges(beats: Bools) -> Ints:
    """Return each system's best and worst rank, given which systems significantly beat which."""
    return np.column_stack([1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)])
