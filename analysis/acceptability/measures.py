"""From a sentence's log probability to its acceptability."""

from analysis.coding import Floats
from analysis.measure_names import MEASURES

TITLES = dict(zip(MEASURES, ("LP", "MeanLP", "PenLP", "NormLP", "SLOR"), strict=True))
PENALTY_EXPONENT = 0.8


def measures(lp: Floats, unigram_lp: Floats, tokens: Floats) -> dict[str, Floats]:
    """Higher is more acceptable in each."""
    return {
        "lp": lp,
        "mean_lp": lp / tokens,
        "pen_lp": lp / ((5 + tokens) / 6) ** PENALTY_EXPONENT,
        "norm_lp": -lp / unigram_lp,
        "slor": (lp - unigram_lp) / tokens,
    }
