"""The stopping rule applied to a ratings table. The study's worker and its report both come here."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import Floats, ratio
from analysis.errors import InputError
from analysis.inference.estimates import Estimates, Verdicts, holm
from analysis.ratings import STOP_COLUMNS
from analysis.stopping.rule import Rule

ROUND, LIMIT, NEGLIGIBLE = STOP_COLUMNS


def rule_of(table: pd.DataFrame) -> Rule | None:
    if ROUND not in table.columns:
        return None
    stated = table.reindex(columns=[LIMIT, NEGLIGIBLE]).drop_duplicates().to_numpy(dtype=float)
    if len(stated) != 1 or not (1 <= stated[0, 0] <= 10**12 and 1e-6 <= stated[0, 1] <= 10):
        raise InputError(
            f"{LIMIT} and {NEGLIGIBLE} must each hold one positive number in every row: the study's "
            "stopping rule."
        )
    return Rule(int(stated[0, 0]), float(stated[0, 1]))


def sequential_verdicts(
    table: pd.DataFrame, rule: Rule, estimate: Callable[[pd.DataFrame], Estimates], level: float
) -> tuple[Estimates, Verdicts]:
    """Test the ratings of finished rounds. Before the first, all are described and none is tested."""
    seen = table[table[ROUND].notna()]
    has_looked = seen["system"].nunique() == table["system"].nunique()
    estimates = estimate(seen if has_looked else table)
    # A system with too few items for even one round is tested as strictly as in the first.
    done = seen.groupby("system", observed=True)[ROUND].max().clip(lower=1).reindex(estimates.systems)
    rounds = np.minimum.outer(*[done.fillna(0).to_numpy(dtype=int)] * 2) * has_looked
    if estimates.method.raters_fixed:
        # The first few raters' tastes cannot be told from a difference, so they must not end the study.
        rounds[rounds < len(rule.sizes)] = 0
    p = rule.overall_p(estimates.p_values(), rounds)
    small = (
        _negligible_p(estimates, rule, rounds) if estimates.method.unit == "z" else np.full(p.shape, np.nan)
    )
    description = (
        f"{estimates.method.description} Ratings were collected in up to {len(rule.sizes)} rounds, to at "
        f"most {rule.limit:,} a system, and a system was dropped, at the latest, once each of its "
        f"differences was significant or shown to be under {rule.negligible:g} z. All p-values and "
        "intervals allow for these looks, by a group-sequential boundary fixed in advance."
    )
    method = replace(estimates.method, description=description, negligible=rule.negligible)
    verdicts = Verdicts(p, holm(p), negligible=holm(small), level=1 - rule.nominal_level(1 - level, rounds))
    return replace(estimates, method=method), verdicts


def _negligible_p(estimates: Estimates, rule: Rule, rounds: np.ndarray) -> Floats:
    """Two one-sided tests. A one-sided chance is half the two-sided one, where it is small."""
    room = ratio(rule.negligible - np.abs(estimates.difference), estimates.error)
    two_sided = rule.overall_p(np.minimum(2 * special.stdtr(estimates.df, -room), 1), rounds)
    p = np.where(two_sided > 0.3, 1, two_sided / 2)
    np.fill_diagonal(p, np.nan)
    return p
