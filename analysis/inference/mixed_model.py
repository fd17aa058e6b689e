"""The default test: a linear mixed model of the ratings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.coding import (
    Ints,
    codes,
    compact,
    count,
    first_rows,
    joint,
    joint_codes,
    means,
    named_codes,
    source_codes,
)
from analysis.inference.anchoring import on_one_scale
from analysis.inference.equations import Design
from analysis.inference.estimates import MIN_RANDOM_RATERS, Estimates, centring
from analysis.inference.linkage import components
from analysis.inference.reml import fit_reml
from analysis.judgments import judgments, numbers, scored
from analysis.orders.z_scores import with_z
from analysis.results import Method

EFFECT_NAMES = {"source": "sources", "item": "items", "rater_by_system": "each rater's taste in systems"}


def mixed_model(
    table: pd.DataFrame,
    by: str = "system",
    match: Sequence[str] = (),
    *,
    raw_unit: str | None = None,
    anchored: bool = False,
    seed: int = 0,
) -> Estimates:
    """Estimate the systems' scores by REML in the model

        z = system + rater + source + item + rater × system + noise

    Systems and raters have fixed effects, so a rater's leniency and the mix of systems they saw cancel.
    The rest are random, and are left out where the design cannot tell them from the noise; so is
    rater × system below five raters. Columns in `match` other than `source` are held equal.

    In a balanced design a score is the system's mean z. Its error is that of its distance from the
    average system. With `raw_unit`, the model is of the scores as they are, in that unit, and not of z.
    With `anchored`, the table's `z` allows for each rater's mix of systems already.
    """
    held = [column for column in match if column != "source"]
    table = scored(table if raw_unit else with_z(table), by)
    response = numbers(table, "score" if raw_unit else "z")
    system, names = named_codes(table[by])
    usable = ~np.isnan(response)
    table, system = table[usable].assign(score=response[usable]), system[usable]

    source = source_codes(table)
    judged = judgments(table, joint(source, codes(table["item"]), system, joint_codes(table, held)))
    system, size = system[judged.row], len(names)
    effects = {
        "source": compact(source[judged.row]),
        "item": judged.item,
        "rater": judged.rater,
        "rater_by_system": joint(judged.rater, system),
    }
    linked = component = components(system, judged.rater, size)
    if held:
        effects["stratum"] = joint_codes(table, held)[judged.row]
        component = joint(linked, components(system, effects["stratum"], size))
    systems_seen = np.bincount(judged.rater[first_rows(effects["rater_by_system"])])
    raters_fixed = int((systems_seen > 1).sum()) < MIN_RANDOM_RATERS
    random = _random_effects(effects, system, raters_fixed)

    score = means(system[first_rows(judged.item)], means(judged.item, judged.score), size)
    error, df = np.full((2, size, size), np.nan)
    free = np.ones(size, dtype=bool)
    free[first_rows(linked)] = False
    variances: dict[str, float] = {}
    exact = True
    if count(component) < size:
        design = Design(system, free, effects, ["rater", *random])
        response = judged.score
        if not (raw_unit or anchored):
            response = on_one_scale(response, judged.rater, system, linked)[0]
        centre = centring(component)
        if design.residual_df > 0:
            fit = fit_reml(design, response, random, seed=seed)
            score = score + centre @ (fit.effects - np.nan_to_num(score))
            error, df = fit.errors(centre)
            alone = np.bincount(component)[component] == 1
            unknown = np.not_equal.outer(component, component) | alone
            error[unknown] = df[unknown] = np.nan
            variances, exact = fit.variances, design.exact
    method = Method("mixed", raw_unit or "z", _describe(random, held, raw_unit), raters_fixed, variances)
    return Estimates(tuple(names), score, error, df, component, method, exact)


def _random_effects(effects: dict[str, Ints], system: Ints, raters_fixed: bool) -> list[str]:
    """Choose the effects that differ from the systems, from each other and from the noise."""
    ratings, systems = len(system), len(np.unique(system))
    sources, items = count(effects["source"]), count(effects["item"])
    source_cells = count(joint(effects["source"], system))
    wanted = {
        "source": 1 < sources < items and source_cells > systems,
        "item": systems < items < ratings,
        "rater_by_system": not raters_fixed and count(effects["rater_by_system"]) < ratings,
        "stratum": "stratum" in effects,
    }
    return [name for name, present in wanted.items() if present]


def _describe(random: list[str], held: list[str], raw_unit: str | None) -> str:
    effects = [EFFECT_NAMES[name] for name in random if name in EFFECT_NAMES]
    listed = " and ".join(filter(None, [", ".join(effects[:-1]), *effects[-1:]]))
    return (
        ("" if raw_unit else "Scores were standardised per rater, allowing for the mix of systems each saw. ")
        + "Systems were compared in a linear mixed model fitted by REML, with fixed effects for systems"
        + (", raters and the matched features" if held else " and raters")
        + (f", and random effects for {listed}" if effects else "")
        + ". Differences were tested by two-sided t-tests that allow for unequal variances, with "
        "Satterthwaite's degrees of freedom, and p-values were corrected by Holm's method."
    )
