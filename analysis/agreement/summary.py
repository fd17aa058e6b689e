"""Every measure of agreement that suits a question, and what the figures mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.agreement.alpha import LEVELS, RATIO_VALUES, Level, alpha, alpha_interval
from analysis.agreement.icc import icc
from analysis.agreement.kappa import cohen_kappa, fleiss_kappa
from analysis.agreement.sign_alpha import SignAlpha, sign_alpha
from analysis.agreement.split_half import split_half
from analysis.coding import count
from analysis.judgments import Judgments, is_numeric, judgments, scored
from analysis.results import Agreement, Alpha, Interval
from analysis.settings import Settings

KAPPA_VALUES = 21
"""κ asks for identical scores, which says nothing about a scale with more values than this."""


@dataclass(frozen=True)
class AgreementSummary:
    alpha: Alpha
    agreement: Agreement
    estimated: tuple[str, ...]


def summarise_agreement(
    table: pd.DataFrame, level: Level, settings: Settings, match: Sequence[str] = ()
) -> AgreementSummary:
    """Measure agreement, with `level` as the headline α. `match` limits the pairs of sign α."""
    table = scored(table)
    numeric = is_numeric(table)
    shared = judgments(table).shared()
    values = len(pd.unique(shared.score))
    alphas: dict[str, float | None] = {name: alpha(table, name) for name in (LEVELS if numeric else [level])}
    sign = sign_alpha(table, match, seed=settings.seed) if numeric else SignAlpha(None)
    interval = alpha_interval(table, level, confidence=settings.level)
    coarse = not numeric or values <= KAPPA_VALUES
    agreement = Agreement(
        items=count(shared.item),
        level=level,
        alpha=alphas[level],
        interval=interval,
        fleiss_kappa=fleiss_kappa(table) if coarse else None,
        cohen_kappa=cohen_kappa(table) if coarse else None,
        icc=icc(table) if numeric else None,
        split_half=split_half(table, seed=settings.seed) if numeric else None,
        note=_explain(alphas[level], interval, shared),
    )
    estimated = []
    if not sign.exact:
        estimated.append("Sign α is estimated from a seeded sample of pairs of items.")
    if values > RATIO_VALUES and alphas.get("ratio") is not None:
        estimated.append(f"Ratio α is estimated with the scores rounded to {RATIO_VALUES:,} values.")
    return AgreementSummary(Alpha(**alphas, sign=sign.value), agreement, tuple(estimated))


def _explain(value: float | None, interval: Interval | None, shared: Judgments) -> str:
    if not len(shared.score):
        return "α is undefined because no item has two raters, so agreement cannot be measured."
    if value is None:
        return (
            "α is undefined because every answer to an item with two raters is the same. The raters agree, "
            "but with no variation that cannot be told from chance."
        )
    if interval is None and count(shared.item) < 5:
        return "Fewer than five items have two raters, so α says very little yet."
    if value < -0.1 and interval is not None and interval[1] < 0:
        return (
            "α is below zero: raters disagree more than chance would have them. Some may read the scale "
            "the other way round, or use different parts of it."
        )
    if value < 0.1:
        commonest = pd.Series(shared.score).value_counts(normalize=True).iloc[0]
        cause = (
            f"{commonest:.0%} of the answers are the same one, which leaves little to agree about"
            if commonest >= 0.6
            else "The items may hardly differ, or the raters may not share a standard"
        )
        return (
            f"α is near zero: raters agree on single items little more than by chance. {cause}. "
            "One item's score means little, though averages over many items can still differ."
        )
    if value < 0.667:
        return (
            "α is below the 0.667 that Krippendorff asks of single ratings, as is usual for subjective "
            "judgments. Rely on averages over many items; their intervals allow for this noise."
        )
    if value < 0.8:
        return "α is between 0.667 and 0.8, which Krippendorff accepts for tentative conclusions about items."
    return "α is at least 0.8, which Krippendorff counts as reliable."
