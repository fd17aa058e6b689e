"""Inputs as blocks of features, scaled by the training rows. The dot products of a block are one kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist

from analysis.predictors.kernel.inputs import Dense, Inputs, Sparse

Block = Dense | Sparse
Arrays = dict[str, NDArray[Any]]

_LANDMARKS = 500
_FARTHEST = 4
"""In standard deviations, so that one odd sentence cannot pull a prediction off the scale."""
_INTERACTIONS = "interactions"


def learn_scaling(inputs: Inputs, seed: int) -> Arrays:
    scaling: Arrays = {}
    for name, counts in inputs.counts.items():
        columns, rows_with = np.unique(counts.indices, return_counts=True)
        recurring = rows_with > 1
        scaling[f"{name}.columns"] = columns[recurring]
        scaling[f"{name}.idf"] = (1 + np.log(counts.shape[0] / rows_with[recurring])).astype(np.float32)
    for name, values in (inputs.measures | inputs.embeddings).items():
        known = np.ma.masked_invalid(values.astype(np.float64))
        spread = known.std(axis=0).filled(0)
        scaling[f"{name}.mean"] = known.mean(axis=0).filled(0).astype(np.float32)
        scaling[f"{name}.scale"] = np.divide(
            1, spread, out=np.zeros_like(spread), where=spread > 1e-6
        ).astype(np.float32)
    # Nyström's method: a radial kernel on all the measures together, as features.
    measures = _all_measures(inputs, scaling)
    landmarks = np.random.default_rng(seed).permutation(measures)[:_LANDMARKS]
    strengths, directions = np.linalg.eigh(_closeness(landmarks, landmarks).astype(np.float64))
    kept = strengths > 1e-4
    scaling["landmarks"] = landmarks
    scaling["whitening"] = (directions[:, kept] / np.sqrt(strengths[kept])).astype(np.float32)
    return scaling


def feature_blocks(inputs: Inputs, scaling: Arrays) -> dict[str, Block]:
    """A row of any block has a length of about 1."""
    blocks: dict[str, Block] = {
        name: _tf_idf(name, counts, scaling) for name, counts in inputs.counts.items()
    }
    for name, values in (inputs.measures | inputs.embeddings).items():
        blocks[name] = _standardised(name, values, scaling) / np.float32(np.sqrt(values.shape[1]))
    blocks[_INTERACTIONS] = (
        _closeness(_all_measures(inputs, scaling), scaling["landmarks"]) @ scaling["whitening"]
    )
    return blocks


def _tf_idf(name: str, counts: Sparse, scaling: Arrays) -> Sparse:
    block = counts[:, scaling[f"{name}.columns"]]
    block.data = (1 + np.log(block.data)) * scaling[f"{name}.idf"][block.indices]
    lengths = np.sqrt(block.power(2).sum(axis=1))
    block.data /= np.repeat(lengths, np.diff(block.indptr))
    return sparse.csr_array(block)


def _standardised(name: str, values: Dense, scaling: Arrays) -> Dense:
    scores: Dense = np.nan_to_num((values - scaling[f"{name}.mean"]) * scaling[f"{name}.scale"])
    return scores.clip(-_FARTHEST, _FARTHEST)


def _all_measures(inputs: Inputs, scaling: Arrays) -> Dense:
    return np.hstack([_standardised(name, values, scaling) for name, values in inputs.measures.items()])


def _closeness(measures: Dense, landmarks: Dense) -> Dense:
    """The width is twice the mean squared distance between standardised rows."""
    distances = cdist(measures, landmarks, "sqeuclidean")
    return np.asarray(np.exp(-distances / (4 * measures.shape[1])), dtype=np.float32)
