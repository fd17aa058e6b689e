"""What filtering left out, and whether it fell unequally on the systems."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.coding import cross_table, named_codes
from analysis.results import Losses, SystemLosses

KEPT = "kept"
ABOUT_THE_ITEM = ("abstained", "filtered", "blank")
NOTABLE_GAP = 0.05


def count_losses(left_out: "pd.Series[Any]", system: "pd.Series[Any] | None" = None) -> Losses:
    """Count rows by the reason they were left out (missing where they count), overall and per system.

    Losses are unequal when two systems' shares of abstained, filtered and blank answers are five points
    apart or more, and a χ² test finds the shares different at 5%.
    """
    reason, reasons = named_codes(left_out.astype("category").cat.add_categories(KEPT).fillna(KEPT))
    systems: list[SystemLosses] = []
    if system is not None:
        known = system.notna().to_numpy()
        owner, names = named_codes(system[known])
        counts = cross_table(owner, reason[known], width=len(reasons)).toarray()
        for name, own in zip(names, counts, strict=True):
            kept, lost = _split(reasons, own)
            if kept or set(lost) != {"control"}:
                usable = kept + _about_the_item(lost)
                systems.append(SystemLosses(name, kept, lost, 1 - kept / usable if usable else None))
    note = _unequal(systems)
    return Losses(*_split(reasons, np.bincount(reason)), tuple(systems), bool(note), note)


def _split(reasons: list[str], counts: Iterable[float]) -> tuple[int, dict[str, int]]:
    lost = {reason: int(rows) for reason, rows in sorted(zip(reasons, counts, strict=True)) if rows}
    return lost.pop(KEPT, 0), lost


def _about_the_item(left_out: Mapping[str, int]) -> int:
    return sum(left_out.get(reason, 0) for reason in ABOUT_THE_ITEM)


def _unequal(systems: list[SystemLosses]) -> str:
    rated = [
        (s.share, s.kept + _about_the_item(s.left_out), s.system) for s in systems if s.share is not None
    ]
    if not rated:
        return ""
    (least, _, luckiest), (most, _, hardest_hit) = min(rated), max(rated)
    if most - least < NOTABLE_GAP:
        return ""
    overall = sum(share * rows for share, rows, _ in rated) / sum(rows for _, rows, _ in rated)
    chi_square = sum(rows * (share - overall) ** 2 for share, rows, _ in rated) / (overall * (1 - overall))
    if special.chdtrc(len(rated) - 1, chi_square) > 0.05:
        return ""
    return (
        f"Losses are unequal: {most:.0%} of the answers about {hardest_hit} were filtered out, abstentions "
        f"or blank, against {least:.0%} for {luckiest}. Scores rest on the answers that remain, which can "
        "flatter a system that lost many."
    )
