"""The variances that a pilot's ratings show."""

from collections.abc import Mapping
from dataclasses import dataclass

from analysis.cells import header_key
from analysis.errors import InputError
from analysis.pipeline import rank_systems
from analysis.planning.power import TYPICAL, Variances
from analysis.ratings import Kind, Ratings

_FEW_RATINGS = 300


@dataclass(frozen=True)
class Pilot:
    question: str
    systems: int
    paired: bool
    variances: Variances
    notes: tuple[str, ...]


def pilot_variances(ratings: Ratings, question: str | None = None) -> Pilot:
    scales = [each for each in ratings.questions if each.kind == Kind.NUMBER]
    chosen = [each for each in scales if question is None or header_key(each.name) == header_key(question)]
    if len(chosen) != 1:
        names = ", ".join(each.name for each in scales) or "none"
        raise InputError(f"Name the one scale or slider to plan for, with --score. The pilot has: {names}.")
    result = rank_systems(ratings, chosen[0])
    if not (result.method and result.method.variances):
        raise InputError("A pilot needs enough ratings to compare at least two systems.")
    variances, notes = completed_variances(result.method.variances)
    if result.ratings < _FEW_RATINGS:
        notes.append(f"The pilot has only {result.ratings:,} ratings, so these sizes are rough.")
    rows = ratings.rows
    paired = "source" in rows and bool((rows.groupby("source", observed=True)["system"].nunique() > 1).any())
    return Pilot(chosen[0].name, len(result.systems), paired, variances, tuple(notes))


def completed_variances(found: Mapping[str, float]) -> tuple[Variances, list[str]]:
    """From those that the default test could estimate. The notes say which are taken to be typical."""
    item, residual, taste, notes = found.get("item"), found["residual"], found.get("rater_by_system"), []
    if item is None:
        item = residual * TYPICAL.item / (TYPICAL.item + TYPICAL.residual)
        residual -= item
        notes.append("No item of the pilot has two raters, so how far raters agree is taken to be typical.")
    if taste is None:
        taste = TYPICAL.taste
        notes.append("The pilot cannot show how raters' tastes differ, so that is taken to be typical.")
    return Variances(found.get("source", 0), item, taste, residual), notes
