"""Restricted maximum likelihood for the variances, and Satterthwaite's degrees of freedom."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.coding import Floats, count, cross_table, ratio
from analysis.inference.equations import FINE, Design, Equations
from analysis.inference.estimates import contrast_variances
from analysis.inference.noisiness import Noisiness, system_noisiness

MAX_STEPS = 40
NEGLIGIBLE = 1e-8
"""The variance that stands for zero, as a share of the response's."""
HELD_EQUAL = 100.0
"""The variance of `stratum`, in the same unit: so large that the effect is as good as fixed."""
BLOCK_CELLS = 4_000_000
SKETCH_ROWS = 4_096


@dataclass(frozen=True)
class Fit:
    """System effects against each component's reference, and what their uncertainty follows from.

    `slopes[k]` is the derivative of the effects' covariance by the k-th variance, and `spread` is half
    the covariance of the estimated variances. `noisiness` rescales what is due to items and the residual.
    """

    effects: Floats
    covariance: Floats
    variances: dict[str, float]
    slopes: Floats
    spread: Floats
    residual_df: int
    noisiness: Noisiness

    def errors(self, transform: Floats) -> tuple[Floats, Floats]:
        """Return standard errors and degrees of freedom for transform · effects and their differences.

        df = 2 v² / Var(v), with Var(v) by the delta method (Satterthwaite 1946).
        """
        variance = contrast_variances(transform @ self.covariance @ transform.T)
        slopes = np.array([contrast_variances(transform @ slope @ transform.T) for slope in self.slopes])
        factor, doubt = self.noisiness.of_contrasts(transform)
        local = np.isin(list(self.variances), ["item", "residual"])
        noise = np.tensordot(np.array(list(self.variances.values()))[local], slopes[local], 1)
        variance = np.maximum(variance + (factor - 1) * noise, 0)
        slopes[local] *= factor
        uncertainty = np.einsum("kab,kl,lab->ab", slopes, self.spread, slopes) + doubt * noise**2 / 2
        df = ratio(variance**2, uncertainty)
        return np.sqrt(variance), np.clip(df, 1, self.residual_df)


def fit_reml(design: Design, response: Floats, random: list[str], *, seed: int) -> Fit:
    """Fit the variances of the `random` effects and the residual by scoring, within their lower bounds.

    The information is the average information of Gilmour, Thompson and Cullis (1995), rescaled to its
    expectation so that it stays useful at a variance of zero. Where the design is too large for exact
    traces, they are estimated from responses simulated with the seed.
    """
    unit = float(response.std()) or 1.0
    model = _Likelihood(design, response / unit, random, seed)
    variances = model.start()
    tolerance = 1e-3 if design.exact else 2e-2
    pace, previous = 1.0, np.zeros(len(variances))
    for remaining in reversed(range(MAX_STEPS)):
        equations = model.equations(variances)
        gradient, information = model.derivatives(equations, variances)
        step = model.bounded_step(variances, gradient, information)
        # A variance matters through its sum with the noise in one of its levels' means.
        change = step / (variances + variances[-1] * model.levels / design.ratings)
        if np.abs(change).max() < tolerance or not remaining:
            break
        if change @ previous < -0.5 * previous @ previous:
            pace /= 2
        previous = change
        variances = variances + pace * step

    covariance, slopes = model.covariance(equations, variances)
    effects = np.zeros(len(design.free))
    effects[design.free] = equations.effects(response[:, None], FINE)[: design.free.sum(), 0]
    item_ratio = dict(zip(model.names, variances / variances[-1], strict=True)).get("item", 0)
    residuals = equations.project(model.response[:, None])[:, 0]
    free = model.estimated
    reported = np.where(variances > 2 * NEGLIGIBLE, variances * unit**2, 0)
    return Fit(
        effects=effects,
        covariance=covariance * unit**2,
        variances={name: float(v) for name, v, own in zip(model.names, reported, free, strict=True) if own},
        slopes=slopes[free],
        spread=_invert(information[np.ix_(free, free)]) * unit**4,
        residual_df=design.residual_df,
        noisiness=system_noisiness(design, residuals, item_ratio),
    )


class _Likelihood:
    """The restricted likelihood of a response of unit variance. Arrays follow `names`."""

    def __init__(self, design: Design, response: Floats, random: list[str], seed: int) -> None:
        self.design, self.response, self.random, self.seed = design, response, random, seed
        self.names = [*random, "residual"]
        self.indicators = [design.indicator[name] for name in random]
        self.levels = np.array([*(count(design.effects[name]) for name in random), design.ratings])
        self.estimated = np.array([name != "stratum" for name in self.names])
        self.lowest = np.where(self.estimated, NEGLIGIBLE, HELD_EQUAL)
        # Scales are coarse, so a few ratings can fit perfectly by luck. That must not look like certainty.
        self.lowest[-1] = max(1 / design.ratings, 1e-3)

    def start(self) -> Floats:
        return np.array([0.1] * len(self.random) + [0.6]).clip(self.lowest)

    def equations(self, variances: Floats) -> Equations:
        return Equations(self.design, dict(zip(self.random, variances[:-1] / variances[-1], strict=True)))

    def derivatives(self, equations: Equations, variances: Floats) -> tuple[Floats, Floats]:
        """Return twice the gradient and twice the information."""
        noise = variances[-1]
        residuals = equations.project(self.response[:, None]) / noise
        observed = self._squares(residuals)
        expected = self._traces(equations, variances)
        if noise <= 2 * self.lowest[-1]:
            # A near-perfect fit leaves no residuals to measure the information with.
            jitter = np.random.default_rng(0).standard_normal(residuals.shape)
            residuals = residuals + equations.project(jitter) / np.sqrt(noise)
        directions = np.hstack([*(z @ (z.T @ residuals) for z in self.indicators), residuals])
        scale = np.sqrt(expected / np.maximum(self._squares(residuals), 1e-12))
        information = directions.T @ equations.project(directions) / noise * np.outer(scale, scale)
        floor = np.maximum(expected**2 / self.levels, 1e-12)
        np.fill_diagonal(information, np.maximum(np.diag(information), floor))
        # An effect that the fixed ones absorb whole cannot be estimated: it sinks to its bound.
        hidden = expected * noise < 1e-6
        information[hidden, :] = information[:, hidden] = 0
        information[hidden, hidden] = 1e12
        return np.where(hidden, -1e24, observed - expected), information

    def bounded_step(self, variances: Floats, gradient: Floats, information: Floats) -> Floats:
        """Return the scoring step, pinning to its bound each variance that would cross it."""
        room = self.lowest - variances
        room[-1] = max(room[-1], -0.9 * variances[-1])
        pinned = ~self.estimated | ((room > -NEGLIGIBLE) & (gradient < 0))
        while True:
            step, free = np.where(pinned, room, 0.0), ~pinned
            step[free] = _invert(information[np.ix_(free, free)]) @ (gradient - information @ step)[free]
            crossing = free & (step < room)
            if not crossing.any():
                return step
            pinned[np.argmin(np.where(crossing, (step - room) * np.sqrt(np.diag(information)), 0))] = True

    def covariance(self, equations: Equations, variances: Floats) -> tuple[Floats, Floats]:
        """Return the system effects' covariance, and its derivative by each variance."""
        design = self.design
        systems = np.flatnonzero(design.free)
        size = len(design.free)
        sketches = [self._sketch(name, size) for name in self.random]
        totals = [np.zeros((sketch.shape[0], size)) for sketch in sketches]
        covariance = np.zeros((size, size))
        width = max(BLOCK_CELLS // design.ratings, 8)
        for start in range(0, len(systems), width):
            block = systems[start : start + width]
            solved = equations.solve(np.eye(design.unknowns, len(block), -start))
            covariance[np.ix_(systems, block)] = solved[: len(systems)] * variances[-1]
            # Each effect is a weighted sum of the ratings, with these weights.
            weights = equations.whiten(design.matrix @ solved)
            for sketch, total in zip(sketches, totals, strict=True):
                total[:, block] = sketch @ weights
        slopes = [total.T @ total for total in totals]
        explained = sum(variance * slope for variance, slope in zip(variances, slopes, strict=False))
        return covariance, np.array([*slopes, (covariance - explained) / variances[-1]])

    def _sketch(self, name: str, systems: int) -> Any:
        """Return Z', with its rows hashed into fewer (a count sketch) if levels × systems is too large."""
        level = self.design.effects[name]
        ratings = np.arange(len(level))
        if self.design.exact or count(level) * systems <= BLOCK_CELLS:
            return cross_table(level, ratings)
        signs = np.random.default_rng(self.seed).choice([-1.0, 1.0], count(level))
        return cross_table(level % SKETCH_ROWS, ratings, signs[level])

    def _squares(self, residuals: Floats) -> Floats:
        """Return |Z'r|² for each effect, averaged over the columns r."""
        parts = [*(z.T @ residuals for z in self.indicators), residuals]
        return np.array([np.vdot(part, part) / residuals.shape[1] for part in parts])

    def _traces(self, equations: Equations, variances: Floats) -> Floats:
        """Return what `_squares` of the residuals should be, if the variances are right."""
        design, noise = self.design, variances[-1]
        if design.exact:
            traces = np.array([equations.trace(name) for name in self.random]) / noise
            return np.append(traces, (design.residual_df - traces @ variances[:-1]) / noise).clip(0)
        random = np.random.default_rng(self.seed)
        probes = int(np.clip(BLOCK_CELLS // (4 * design.ratings), 3, 32))
        draws = [
            np.sqrt(variance) * random.choice([-1.0, 1.0], (levels, probes))
            for variance, levels in zip(variances, self.levels, strict=True)
        ]
        simulated = draws[-1] + sum(z @ draw for z, draw in zip(self.indicators, draws, strict=False))
        return self._squares(equations.project(simulated) / noise)


def _invert(information: Floats) -> Floats:
    """Invert on the scale of correlations, ignoring combinations that the design cannot tell apart."""
    scale = np.outer(*[np.sqrt(np.diag(information))] * 2)
    return np.asarray(np.linalg.pinv(information / scale, rcond=1e-8, hermitian=True) / scale)
