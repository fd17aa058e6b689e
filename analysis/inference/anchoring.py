"""z-scores that do not depend on the mix of systems that a rater happened to see."""

import numpy as np
import pandas as pd

from analysis.coding import Floats, Ints, codes, cross_table, first_rows, means, sums
from analysis.inference.linkage import components
from analysis.judgments import numbers


def anchored_z(table: pd.DataFrame) -> "pd.Series[float]":
    """Return the table's `z` as if every rater had seen every system equally often.

    Once a study drops its decided systems, later raters see only those that are alike. Their plain z would be
    centred on those, and stretched.
    """
    usable = table[table["z"].notna() & table["system"].notna()]
    if usable.empty:
        return table["z"]
    z, rater, system = numbers(usable, "z"), codes(usable["rater"]), codes(usable["system"])
    component = components(system, rater, int(system.max()) + 1)
    stretched, effect = on_one_scale(z, rater, system, component, equal_mix=True)
    centre = means(rater, (effect - means(component, effect)[component])[system])
    return pd.Series(stretched + centre[rater], index=usable.index).reindex(table.index)


def on_one_scale(
    z: Floats, rater: Ints, system: Ints, component: Ints, *, equal_mix: bool = False
) -> tuple[Floats, Floats]:
    """Undo the stretch that z gives to raters who saw a narrow mix of systems.

    A rater's variance is noise plus the variance of the systems they saw, so dividing by it magnifies the
    differences between similar systems. Each rater's z is multiplied by

        √((noise + variance of their systems) / (noise + variance of all systems))

    which is 1 when all raters saw the same mix. System effects and noise come from least squares, in turn.
    Returns the new z and the system effects.
    """
    size = len(component)
    seen, totals = cross_table(rater, system, width=size), cross_table(rater, system, z, width=size)
    ratings, per_system = np.bincount(rater), np.bincount(system, minlength=size)
    mix = cross_table(rater, system, 1 / ratings[rater], width=size)
    solver = np.linalg.pinv(np.diag(per_system) - (seen.T @ mix).toarray(), rcond=1e-10, hermitian=True)
    deviations = (totals - cross_table(rater, system, means(rater, z)[rater], width=size)).T
    squares = sums(rater, (z - means(rater, z)[rater]) ** 2)
    group = component[system[first_rows(rater)]]
    weight = np.minimum(per_system, 1) if equal_mix else per_system
    share = weight / np.maximum(sums(component, weight), 1)[component]

    stretch = np.ones(len(ratings))
    for _ in range(50):
        evidence = deviations @ stretch
        effect = solver @ evidence
        noise = max((squares @ stretch**2 - effect @ evidence) / len(z), 0.01)
        own = mix @ effect**2 - (mix @ effect) ** 2
        overall = sums(component, share * effect**2) - sums(component, share * effect) ** 2
        previous, stretch = stretch, np.sqrt((noise + own) / (noise + overall[group]))
        if np.abs(stretch - previous).max() < 1e-6:
            break
    return z * stretch[rater], effect
