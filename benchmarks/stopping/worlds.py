"""The variances of real raters, scaled so that one rater's ratings of one system have a variance of 1."""

from functools import cache
from pathlib import Path

from analysis import read_ratings
from analysis.planning import Variances, pilot_variances

RATINGS = Path(__file__).resolve().parents[3] / "shared" / "data" / "ratings"
WORLDS = {
    "WebNLG": ("webnlg2020.csv", {"score": ["Fluency"]}),
    "WMT22": ("wmt22_de-en.tsv", {"keep": ['type == "SYSTEM"']}),
}


@cache
def variances_of(world):
    file, options = WORLDS[world]
    found = vars(pilot_variances(read_ratings(RATINGS / file, **options)).variances)
    return Variances(**{name: value / sum(found.values()) for name, value in found.items()})


def named(effects):
    """Centred, so that the best systems are not all at the top of the scale."""
    middle = sum(effects) / len(effects)
    return {f"s{number}": float(effect - middle) for number, effect in enumerate(effects)}
