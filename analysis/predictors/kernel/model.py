"""The default method once fitted: a set of named arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from analysis.errors import InputError
from analysis.predictors.kernel.blocks import Arrays, Block, feature_blocks, learn_scaling
from analysis.predictors.kernel.decision import decide, learn_decision
from analysis.predictors.kernel.gaussian_process import block_variances, kernel, posterior_weights, scores
from analysis.predictors.kernel.inputs import Dense, Inputs
from analysis.predictors.splits import folds, held_out
from analysis.predictors.targets import Target, Task
from analysis.reading.sheet import Codes, Floats

_FILE = "weights.safetensors"
_INNER_FOLDS = 5
_ROWS_FOR_VARIANCES = 1800
"""Learning the variances takes time in the cube of the rows, and a sample settles so few numbers."""
_PROBE_TOLERANCE = 1e-3
"""Well above what another processor or batch changes."""


@dataclass(frozen=True)
class KernelModel:
    target: Target
    arrays: Arrays

    @classmethod
    def fit(cls, inputs: Inputs, values: Floats, groups: Codes, target: Target, seed: int) -> "KernelModel":
        arrays = learn_scaling(inputs, seed)
        named = feature_blocks(inputs, arrays)
        blocks = list(named.values())
        classes = target.classes(target.answers(values))
        parts = _outputs(target, values, classes)
        outputs = np.hstack(parts)
        variances = _variances(blocks, parts, groups, seed)
        weights = posterior_weights(blocks, variances, outputs)
        arrays |= {f"{name}.weights": each for name, each in zip(named, weights, strict=True)}
        arrays |= {f"{role}.probe": probe for role, (_, probe) in inputs.probes.items()}
        if target.task is Task.REGRESSION:
            arrays["scale"] = np.array([values.mean(), values.std()])
        else:
            unseen = _held_out_scores(blocks, variances, outputs, groups, seed)
            arrays |= learn_decision(unseen, outputs, classes, ordered=not target.labels)
        return cls(target, arrays)

    def predict(self, inputs: Inputs) -> Floats:
        for role, (name, probe) in inputs.probes.items():
            if not _is_same(probe, self.arrays.get(f"{role}.probe")):
                raise InputError(
                    f"{name}: this {role} no longer answers as it did when the predictor was trained. "
                    "Restore the earlier model, or train the predictor again."
                )
        blocks = feature_blocks(inputs, self.arrays)
        found = scores(list(blocks.values()), [self.arrays[f"{name}.weights"] for name in blocks])
        if self.target.task is not Task.REGRESSION:
            return decide(found, self.arrays)
        mean, spread = self.arrays["scale"]
        return np.asarray(
            np.clip(mean + spread * found[:, 0].astype(np.float64), self.target.low, self.target.high)
        )

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(
            save({name: np.ascontiguousarray(each) for name, each in self.arrays.items()})
        )

    @classmethod
    def load(cls, folder: Path, target: Target) -> "KernelModel":
        return cls(target, load_file(folder / _FILE))


def _is_same(now: Dense, before: Dense | None) -> bool:
    return (
        before is not None
        and now.shape == before.shape
        and np.allclose(now, before, rtol=0, atol=_PROBE_TOLERANCE, equal_nan=True)
    )


def _outputs(target: Target, values: Floats, classes: Floats) -> list[Dense]:
    """What is regressed, centred: the number, which knows the order of the classes, and each class."""
    parts = [] if target.labels else [values[:, None] / (values.std() or 1)]
    if target.task is not Task.REGRESSION:
        names = np.unique(classes)
        parts.append((classes[:, None] == (names[1:] if len(names) == 2 else names)).astype(float))
    return [(part - part.mean(axis=0)).astype(np.float32) for part in parts]


def _variances(blocks: list[Block], parts: list[Dense], groups: Codes, seed: int) -> Dense:
    sample = np.arange(len(groups))
    if len(sample) > _ROWS_FOR_VARIANCES:
        sample = sample[held_out(groups, _ROWS_FOR_VARIANCES / len(sample), seed)][: 2 * _ROWS_FOR_VARIANCES]
    kernels = [kernel(block[sample]) for block in blocks]
    columns = [np.tile(block_variances(kernels, part[sample])[:, None], part.shape[1]) for part in parts]
    return np.hstack(columns)


def _held_out_scores(
    blocks: list[Block], variances: Dense, outputs: Dense, groups: Codes, seed: int
) -> Dense:
    found = np.zeros_like(outputs)
    for fold in folds(groups, _INNER_FOLDS, seed):
        rest, held = np.flatnonzero(~fold), np.flatnonzero(fold)
        centred = outputs[rest] - outputs[rest].mean(axis=0)
        weights = posterior_weights([block[rest] for block in blocks], variances, centred)
        found[held] = scores([block[held] for block in blocks], weights)
    return found
