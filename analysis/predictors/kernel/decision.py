"""From regression scores to a class, learned on scores that training rows got while held out."""

from itertools import product

import numpy as np
from scipy.special import softmax

from analysis.predictors.kernel.blocks import Arrays
from analysis.predictors.kernel.inputs import Dense
from analysis.predictors.measures import agreement
from analysis.reading.sheet import Floats, Mask

_TILTS = (0.0, 0.25, 0.5)
"""Powers of its share by which the gain of naming a class is divided. At 0, rare ones are seldom named."""
_PENALTIES = (0.0, 0.02, 0.05, 0.1, 0.2)
"""What it costs to miss by one standard deviation."""
_FALSE_DISCOVERIES = 0.1


def learn_decision(scores: Dense, outputs: Dense, classes: Floats, *, ordered: bool) -> Arrays:
    """Estimate each class's probability by logistic regression, and choose the gains with the best F1.

    F1 alone would buy a few hits with wild misses. So on a scale, gains count only if their MSE is no
    worse than that of always naming the commonest class.
    """
    from sklearn.linear_model import LogisticRegression

    names, codes, counts = np.unique(classes, return_inverse=True, return_counts=True)
    slopes, offsets = np.zeros((scores.shape[1], len(names))), np.zeros(len(names))
    if len(names) > 1:
        scale = _informative(scores, outputs) / (scores.std(axis=0) + 1e-6)
        fitted = LogisticRegression(max_iter=1000).fit((scores * scale).astype(np.float64), codes)
        # With two classes there is one row, which is the second's.
        slopes[:, -len(fitted.coef_) :] = (fitted.coef_ * scale).T
        offsets[-len(fitted.coef_) :] = fitted.intercept_
    on_scale = ordered and len(names) > 2
    misses = (names[:, None] - names) ** 2 / (classes.var() or 1)
    allowed = misses[codes, counts.argmax()].mean()

    def merit(decision: Arrays) -> tuple[float, float]:
        said = decide(scores, decision)
        excess = np.mean((said - classes) ** 2) / classes.var() - allowed if on_scale else 0.0
        return -max(float(excess), 0.0), agreement(classes, said)[0]

    decisions: list[Arrays] = [
        {
            "decision.classes": names,
            "decision.slopes": slopes,
            "decision.offsets": offsets,
            "decision.gains": np.diag((counts.max() / counts) ** tilt) - penalty * misses,
        }
        for tilt, penalty in product(_TILTS, _PENALTIES if on_scale else [0.0])
    ]
    return max(decisions, key=merit)


def _informative(scores: Dense, outputs: Dense) -> Mask:
    """Which scores follow their own centred output better than chance, by Benjamini and Hochberg's rule.

    Without this, a small table's noise is scaled up and learned, often with the wrong sign.
    """
    from scipy import stats

    error = np.sqrt(len(scores)) * scores.std(axis=0) * outputs.std(axis=0) + 1e-12
    p = stats.norm.sf((scores * outputs).sum(axis=0) / error)
    return np.asarray(stats.false_discovery_control(p) < _FALSE_DISCOVERIES)


def decide(scores: Dense, decision: Arrays) -> Floats:
    """Name the class with the highest expected gain."""
    probabilities = softmax(scores @ decision["decision.slopes"] + decision["decision.offsets"], axis=1)
    best = (probabilities @ decision["decision.gains"]).argmax(axis=1)
    return np.asarray(decision["decision.classes"][best], dtype=np.float64)
