"""Testing a method on rows that it was not fitted to."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from analysis.predictors.measures import Measures, Prior, baselines, deviation_of, mean_of, measure
from analysis.predictors.method import Inputs, Method
from analysis.predictors.splits import Split
from analysis.predictors.targets import Target
from analysis.progress import progress
from analysis.reading.sheet import Codes, Floats


@dataclass(frozen=True)
class Run:
    tested: Codes
    """The places of the test rows among the rows used."""
    predictions: Floats
    measures: Measures
    baselines: dict[str, Measures]


@dataclass(frozen=True)
class Evaluation:
    split: Split
    runs: list[Run]

    @property
    def mean(self) -> Measures:
        return mean_of([run.measures for run in self.runs])

    @property
    def deviation(self) -> Measures:
        return deviation_of([run.measures for run in self.runs])

    @property
    def baselines(self) -> dict[str, Measures]:
        return {name: mean_of([run.baselines[name] for run in self.runs]) for name in self.runs[0].baselines}

    def to_dict(self) -> dict[str, Any]:
        return {
            "split": self.split.description(),
            **asdict(self.mean),
            "deviation": asdict(self.deviation),
            "baselines": {name: asdict(measures) for name, measures in self.baselines.items()},
            "runs": [{"tested": len(run.tested), **asdict(run.measures)} for run in self.runs],
        }


def evaluate(
    method: Method[Inputs],
    inputs: Inputs,
    values: Floats,
    groups: Codes,
    target: Target,
    split: Split,
    seed: int,
) -> Evaluation:
    """Fit afresh for each run. The method is never shown a test row before it has finished."""
    answers = target.answers(values)
    runs = []
    with progress("Test runs", split.seeds or split.folds) as advance:
        for run_seed, is_test in split.tests(groups, seed):
            learned, tested = np.flatnonzero(~is_test), np.flatnonzero(is_test)
            fitted = method.fit(inputs.take(learned), values[learned], groups[learned], target, run_seed)
            said = fitted.predict(inputs.take(tested))
            guesses = baselines(target, Prior.of(target, answers[learned]), answers[tested])
            runs.append(Run(tested, said, measure(target, answers[tested], said), guesses))
            advance(1)
    return Evaluation(split, runs)
