"""Inverses of the positive definite matrices of a mixed model that is small enough to solve exactly."""

from collections.abc import Sequence

import numpy as np

from analysis.coding import Floats, Ints

FEW_UNKNOWNS = 300
"""Up to here, SciPy's quicker inverse would not make up for the time that it takes to import."""


def plain_inverse(matrix: Floats) -> Floats:
    """May overwrite the matrix."""
    if len(matrix) <= FEW_UNKNOWNS:
        return np.asarray(np.linalg.inv(matrix), dtype=float)
    from scipy import linalg

    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse: Floats = lower + lower.T
    inverse[np.diag_indices(len(matrix))] /= 2
    return inverse.T if inverse.flags.f_contiguous else inverse


def blocked_inverse(matrix: Floats, less: Floats, blocks: Sequence[Ints]) -> Floats:
    """Return the inverse of matrix − less' · less, where `less` has few rows.

    The last unknowns of the matrix fall into `blocks` that have no ties to each other. The result is a corner
    of the inverse of [[I, less], [less', matrix]], where eliminating the blocks leaves little to factorise.
    """
    extra, first = len(less), len(matrix) - sum(map(len, blocks))
    ties = np.hstack([less.T, matrix[:, :first]])
    inverses = [plain_inverse(matrix[np.ix_(block, block)]) for block in blocks]
    reach = np.eye(len(matrix), extra + first, extra)
    reach[first:] = 0
    for block, inverse in zip(blocks, inverses, strict=True):
        reach[block] = -inverse @ ties[block]
    rest = np.vstack([np.hstack([np.eye(extra), less[:, :first]]), ties[:first]])
    rest += ties[first:].T @ reach[first:]
    half = reach @ np.linalg.inv(np.linalg.cholesky(rest)).T
    whole: Floats = half @ half.T
    for block, inverse in zip(blocks, inverses, strict=True):
        whole[np.ix_(block, block)] += inverse
    return whole
