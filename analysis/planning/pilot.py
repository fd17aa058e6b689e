"""The variances that a pilot's ratings show."""

from dataclasses import dataclass

from analysis.answer_tables import answered, coded_rows
from analysis.cells import header_key
from analysis.errors import InputError
from analysis.kinds.scales import rank_scale
from analysis.planning.power import TYPICAL, Variances
from analysis.ratings import Kind, Ratings
from analysis.results import QuestionResult, Settings

_FEW_RATINGS = 300


@dataclass(frozen=True)
class Pilot:
    question: str
    systems: int
    paired: bool
    variances: Variances
    notes: tuple[str, ...]


def pilot_variances(ratings: Ratings, question: str | None = None) -> Pilot:
    """What the pilot's design cannot show is taken from `TYPICAL`, with a note."""
    scales = [each for each in ratings.questions if each.kind == Kind.NUMBER]
    chosen = [each for each in scales if question is None or header_key(each.name) == header_key(question)]
    if len(chosen) != 1:
        names = ", ".join(each.name for each in scales) or "none"
        raise InputError(f"Name the one scale or slider to plan for, with --score. The pilot has: {names}.")
    table = answered(coded_rows(ratings, Settings()), ratings, chosen[0])
    kept = table[table["left_out"].isna()]
    result = QuestionResult(chosen[0].name, Kind.NUMBER, False, len(kept), 0, 0)
    result = rank_scale(result, kept, Settings()) if len(kept) else result
    if not (result.method and result.method.variances):
        raise InputError("A pilot needs enough ratings to compare at least two systems.")
    found, notes = result.method.variances, []
    item, residual, taste = found.get("item"), found["residual"], found.get("rater_by_system")
    if item is None:
        item = residual * TYPICAL.item / (TYPICAL.item + TYPICAL.residual)
        residual -= item
        notes.append("No item of the pilot has two raters, so how far raters agree is taken to be typical.")
    if taste is None:
        taste = TYPICAL.taste
        notes.append(
            "The pilot cannot show how raters' tastes in systems differ, so that is taken to be typical."
        )
    if len(kept) < _FEW_RATINGS:
        notes.append(f"The pilot has only {len(kept):,} ratings, so these sizes are rough.")
    paired = "source" in kept.columns and bool(
        (kept.groupby("source", observed=True)["system"].nunique() > 1).any()
    )
    variances = Variances(found.get("source", 0), item, taste, residual)
    return Pilot(chosen[0].name, len(result.systems), paired, variances, tuple(notes))
