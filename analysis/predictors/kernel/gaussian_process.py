"""Regression with a weighted sum of kernels: how much to trust each block, and the weights that follow."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from analysis.predictors.kernel.blocks import Block
from analysis.predictors.kernel.inputs import Dense

_UPDATES = 12
_PRIOR_SIGNAL = 0.5
"""The share of the variance that the blocks are expected to explain together, before any data."""
_LEAST_NOISE = 0.02
_TOLERANCE = 1e-3
_MOST_STEPS = 300


def kernel(block: Block) -> Dense:
    from sklearn.utils.extmath import safe_sparse_dot

    return np.asarray(safe_sparse_dot(block, block.T, dense_output=True), dtype=np.float32)


def block_variances(kernels: Sequence[Dense], outputs: Dense) -> Dense:
    """Return each kernel's variance over that of the noise, by the marginal likelihood of centred outputs.

    With C = Σ vₖ Kₖ and a = C⁻¹y, the likelihood is stationary where aᵀKₖa = tr(C⁻¹Kₖ). MacKay's update
    multiplies vₖ by their ratio. One degree of freedom of prior keeps it steady on a small table.
    """
    size, width = outputs.shape
    outputs = outputs / np.float32(outputs.std() or 1)
    stacked = np.stack([*kernels, np.eye(size, dtype=np.float32)]).reshape(len(kernels) + 1, -1)
    prior = np.array([*[_PRIOR_SIGNAL / len(kernels)] * len(kernels), 1 - _PRIOR_SIGNAL], dtype=np.float32)
    variances = prior
    for _ in range(_UPDATES):
        inverse = _inverse((variances @ stacked).reshape(size, size))
        pulls = inverse @ outputs
        explained = stacked @ (pulls @ pulls.T).ravel() * variances**2
        freedom = stacked @ inverse.ravel() * variances * width
        variances = (explained + prior) / (freedom + 1)
        variances[-1] = max(variances[-1], _LEAST_NOISE * variances.sum())
    ratios: Dense = variances[:-1] / variances[-1]
    return ratios


def posterior_weights(blocks: Sequence[Block], variances: Dense, outputs: Dense) -> list[Dense]:
    """Solve (Σ vₖ XₖXₖᵀ + I) a = y by conjugate gradients, and return each block's weights vₖ Xₖᵀ a.

    `variances` has a row for each block and a column for each output. No kernel is built, so time and
    memory grow in step with the rows.
    """

    def weights(duals: Dense) -> list[Dense]:
        return [(block.T @ duals) * variance for block, variance in zip(blocks, variances, strict=True)]

    def squares(columns: Dense) -> Dense:
        return np.asarray((columns**2).sum(axis=0))

    tiny = np.finfo(np.float32).tiny
    duals, residual, direction = np.zeros_like(outputs), outputs, outputs
    for _ in range(_MOST_STEPS):
        left = squares(residual)
        if (left <= _TOLERANCE**2 * squares(outputs)).all():
            break
        image = direction + scores(blocks, weights(direction))
        step = left / ((direction * image).sum(axis=0) + tiny)
        duals, residual = duals + step * direction, residual - step * image
        direction = residual + direction * (squares(residual) / (left + tiny))
    return weights(duals)


def scores(blocks: Sequence[Block], weights: Sequence[Dense]) -> Dense:
    return np.asarray(
        sum(block @ each for block, each in zip(blocks, weights, strict=True)), dtype=np.float32
    )


def _inverse(matrix: Dense) -> Dense:
    factor, _ = lapack.spotrf(matrix.T, lower=True)
    lower, _ = lapack.spotri(factor, lower=True)
    inverse: Dense = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse
