"""Whether the sentences that a predictor gets wrong differ from those that it gets right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.codemix.features import mixing_features
from analysis.codemix.languages import WordTagger
from analysis.inference.estimates import holm
from analysis.reading.sheet import Floats, Mask

LEVEL = 0.05


@dataclass(frozen=True)
class Factor:
    """A mean over right and over wrong predictions. The test is None where it has too little to go on."""

    factor: str
    right: float | None
    wrong: float | None
    t: float | None
    p: float | None
    p_adjusted: float | None
    significant: bool | None


def factors_of(
    texts: Sequence[str], tagger: WordTagger | None = None, languages: Sequence[str] = ()
) -> dict[str, Floats]:
    """Length in words and, given a tagger, the first language's share and the switch points."""
    tokens = [text.split() for text in texts]
    factors = {"length": np.array([len(sentence) for sentence in tokens], dtype=float)}
    if tagger:
        features = [mixing_features(tags, languages) for tags in tagger.tag(tokens)]
        for name in (f"share_{languages[0]}", "switch_points"):
            factors[name] = np.array([each[name] for each in features], dtype=float)
    return factors


def error_analysis(factors: Mapping[str, Floats], is_right: Mask) -> list[Factor]:
    """Compare each factor between right and wrong predictions, after Orlov and Artemova (2022), section 6.1.

    The test is Welch's, two-sided, and `significant` follows Holm's correction for the factors. It takes the
    sentences as independent.
    """
    sides = {
        name: (values[is_right & ~np.isnan(values)], values[~is_right & ~np.isnan(values)])
        for name, values in factors.items()
    }
    tests = {name: test for name, pair in sides.items() if (test := _welch(*pair))}
    adjusted = dict(zip(tests, _corrected([p for _, p in tests.values()]), strict=True))
    return [
        Factor(
            name,
            _mean(right),
            _mean(wrong),
            t=tests[name][0] if name in tests else None,
            p=tests[name][1] if name in tests else None,
            p_adjusted=adjusted.get(name),
            significant=adjusted[name] < LEVEL if name in tests else None,
        )
        for name, (right, wrong) in sides.items()
    ]


def _corrected(p_values: list[float]) -> list[float]:
    """`holm` takes a matrix of pairs, of which these fill one row."""
    pairs = np.full((len(p_values) + 1,) * 2, np.nan)
    pairs[0, 1:] = p_values
    return [float(p) for p in holm(pairs)[0, 1:]]


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None


def _welch(right: Floats, wrong: Floats) -> tuple[float, float] | None:
    if min(len(right), len(wrong)) < 2 or np.ptp(right) == np.ptp(wrong) == 0:
        return None
    from scipy import stats

    test = stats.ttest_ind_from_stats(
        right.mean(),
        right.std(ddof=1),
        len(right),
        wrong.mean(),
        wrong.std(ddof=1),
        len(wrong),
        equal_var=False,
    )
    return float(test.statistic), float(test.pvalue)
