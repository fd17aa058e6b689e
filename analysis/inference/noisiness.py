"""How much more or less each system's ratings vary than those of all systems.

Weak systems vary several times as much as those near the top of the scale. A pooled variance would
overstate the evidence between two weak systems, and understate it between two strong ones.
"""

from dataclasses import dataclass

import numpy as np

from analysis.coding import Floats, Ints, first_rows, means, sums
from analysis.inference.equations import Design


@dataclass(frozen=True)
class Noisiness:
    """Each system's variance over the pooled one, the variance of that `factor`, and its number of items."""

    factor: Floats
    doubt: Floats
    items: Ints

    def of_contrasts(self, transform: Floats) -> tuple[Floats, Floats]:
        """Return the factor and its variance for each difference, and on the diagonal for transform's rows.

        As in Welch's test, each system counts in proportion to 1 / items.
        """
        weight = 1 / np.maximum(self.items, 1)

        def total(values: Floats, power: int) -> Floats:
            totals = np.add.outer(values * weight**power, values * weight**power)
            np.fill_diagonal(totals, (transform**2 * weight) ** power @ values)
            return totals

        whole = np.maximum(total(np.ones(len(weight)), 1), 1e-100)
        return total(self.factor, 1) / whole, total(self.doubt, 2) / whole**2


def system_noisiness(design: Design, residuals: Floats, item_ratio: float) -> Noisiness:
    """Compare the systems' mean squared item residuals. `item_ratio` is item over residual variance.

    The factors are shrunk towards 1 by as much as chance explains their spread (empirical Bayes), so
    systems that vary alike lose nothing.
    """
    item, size = design.effects["item"], len(design.free)
    system = design.system[first_rows(item)]
    items = np.bincount(system, minlength=size)
    squares = sums(item, residuals) ** 2 * (1 / np.bincount(item) + item_ratio)
    if squares.mean() < 1e-12:
        return Noisiness(np.ones(size), np.zeros(size), items)
    squares /= squares.mean()
    excess = np.nan_to_num(means(system, squares, size) - 1)
    # 2 is the variance of a squared normal; real ratings have heavier tails.
    chance = max(float(squares.var()), 2) / np.maximum(items, 1)
    real = max(float(np.mean(excess**2 / chance - 1) / np.mean(1 / chance)), 0)
    trust = real / (real + chance)
    factor = 1 + trust * excess
    return Noisiness(factor, trust * chance * factor**2, items)
