"""How good predictions are, and how good guesses that ignore the sentence would be."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from pydantic import BaseModel

from analysis.predictors.targets import Target, Task
from analysis.reading.sheet import Floats


@dataclass(frozen=True)
class Measures:
    f1: float | None
    """Each class's F1, weighted by its true size."""
    kappa: float | None
    """Cohen's κ, unweighted. None where both sides always say the same one class."""
    mse: float | None
    """Before any rounding. None for labels, which have no distances."""


class Prior(BaseModel):
    """All that a guess may know of the training answers."""

    mean: float
    classes: list[float]
    shares: list[float]

    @classmethod
    def of(cls, target: Target, answers: Floats) -> "Prior":
        classes, counts = np.unique(target.classes(answers), return_counts=True)
        return cls(mean=answers.mean(), classes=classes.tolist(), shares=(counts / len(answers)).tolist())


def measure(target: Target, answers: Floats, predictions: Floats) -> Measures:
    f1, kappa = agreement(target.classes(answers), target.classes(predictions))
    return Measures(f1, kappa, float(np.mean((answers - predictions) ** 2)) if target.has_distances else None)


def agreement(true: Floats, said: Floats) -> tuple[float, float | None]:
    """Return weighted F1 and Cohen's κ."""
    classes, codes = np.unique([*true, *said], return_inverse=True)
    true_codes, said_codes = np.split(codes, 2)
    true_share, said_share, both = (
        np.bincount(each, minlength=len(classes)) / len(true)
        for each in (true_codes, said_codes, true_codes[true == said])
    )
    chance = true_share @ said_share
    f1 = float(true_share @ (2 * both / (true_share + said_share)))
    return f1, float((both.sum() - chance) / (1 - chance)) if len(classes) > 1 else None


def baselines(target: Target, prior: Prior, answers: Floats) -> dict[str, Measures]:
    """Always the commonest class, always the mean, and a class drawn in the training proportions."""
    constants = {"commonest": prior.classes[int(np.argmax(prior.shares))]}
    if target.task is not Task.BINARY and target.has_distances:
        constants["mean"] = prior.mean
    found = {name: measure(target, answers, np.full(len(answers), said)) for name, said in constants.items()}
    return found | {"random": _drawn_at_random(target, prior, answers)}


def _drawn_at_random(target: Target, prior: Prior, answers: Floats) -> Measures:
    """From the expected counts, so that no seed is involved."""
    classes, said = np.array(prior.classes), np.array(prior.shares)
    true = np.array([np.mean(target.classes(answers) == each) for each in classes])
    mse = said @ ((classes - answers.mean()) ** 2) + answers.var()
    return Measures(
        float(true @ (2 * true * said / (true + said))), 0.0, float(mse) if target.has_distances else None
    )


def mean_of(runs: Sequence[Measures]) -> Measures:
    return Measures(*(float(np.mean(values)) if values else None for values in _by_measure(runs)))


def deviation_of(runs: Sequence[Measures]) -> Measures:
    return Measures(*(float(np.std(values, ddof=1)) if values[1:] else None for values in _by_measure(runs)))


def _by_measure(runs: Sequence[Measures]) -> list[list[float]]:
    return [
        [value for value in values if value is not None] for values in zip(*map(astuple, runs), strict=True)
    ]
