"""Mixed-model equations that are too many to factorise, solved in time proportional to the ratings.

Ratings that have the same row in the design form a cell. With T those rows, the equations are

    C = T' (diag(ratings) − K'K) T + diag(penalty)

If K'K were only its diagonal, C could be inverted exactly, since effects nest. That inverse is close enough
for conjugate gradients to need about five steps.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from analysis.coding import Floats, ratio

MAX_STEPS = 2_000
MAX_DENSE = 1_500


class Solver:
    """Solves C · x = right by preconditioned conjugate gradients.

    Args:
        rows: T. Its columns are the systems, then at most one crossed effect, then the nested ones.
        ratings: How many each cell has.
        absorbed: K, with a row for each level of the absorbed effects.
        crossed: The columns of the crossed effect.
        nested: The columns of each nested effect, the finest last.
    """

    def __init__(
        self,
        rows: Any,
        ratings: Floats,
        absorbed: Any,
        penalty: Floats,
        crossed: slice | None,
        nested: Sequence[slice],
    ) -> None:
        diagonal = np.maximum(ratings - absorbed.power(2).sum(axis=0), 1e-9 * ratings)
        self._rows, self._penalty = rows, penalty[:, None]
        self._absorbed = absorbed[np.diff(absorbed.indptr) > 1]  # The others touch only the diagonal.
        self._ratings = (diagonal + self._absorbed.power(2).sum(axis=0))[:, None]

        near = rows.T @ sparse.diags_array(diagonal) @ rows + sparse.diags_array(penalty)
        if crossed and crossed.stop > MAX_DENSE:
            others = np.ones(len(penalty))
            others[crossed] = 0
            untied = sparse.diags_array(others)
            near = untied @ near @ untied + sparse.diags_array(near.diagonal() * (1 - others))
            nested = [crossed, *nested]
        self._near = _NestedInverse(near.tocsr(), nested)

        # Absorbed raters take up a shift of all cells. The diagonal misses that, at a cost of three steps.
        total = rows.T @ diagonal
        shift = self._near.solve(total[:, None])
        left = diagonal.sum() - total @ shift[:, 0]
        taken_up = (absorbed @ np.ones(len(ratings))) ** 2
        matters = taken_up.sum() > (1 - 1e-6) * ratings.sum() and left > 1e-9 * diagonal.sum()
        self._shift = shift / np.sqrt(left) if matters else shift[:, :0]

    def solve(self, right: Floats, tolerance: float) -> Floats:
        solution, residual = np.zeros_like(right), right.copy()
        direction = self._precondition(residual)
        size = np.einsum("ij,ij->j", residual, direction)
        target = size * tolerance**2
        for _ in range(MAX_STEPS):
            if (size <= target).all():
                return solution
            image = self._multiply(direction)
            step = np.nan_to_num(ratio(size, np.einsum("ij,ij->j", direction, image)))
            residual -= np.multiply(image, step, out=image)
            solution += np.multiply(direction, step, out=image)
            scaled = self._precondition(residual)
            previous, size = size, np.einsum("ij,ij->j", residual, scaled)
            direction *= np.nan_to_num(ratio(size, previous))
            direction += scaled
        raise np.linalg.LinAlgError("The mixed-model equations did not converge.")

    def _multiply(self, vectors: Floats) -> Floats:
        in_cells = self._rows @ vectors
        lost = self._absorbed.T @ (self._absorbed @ in_cells)
        in_cells *= self._ratings
        in_cells -= lost
        image: Floats = self._rows.T @ in_cells
        image += self._penalty * vectors
        return image

    def _precondition(self, vectors: Floats) -> Floats:
        scaled = self._near.solve(vectors)
        scaled += self._shift @ (self._shift.T @ vectors)
        return scaled


class _NestedInverse:
    """Each block is diagonal once the finer ones after it are eliminated, so only the rest is inverted."""

    def __init__(self, matrix: Any, blocks: Sequence[slice]) -> None:
        self._steps = []
        for block in reversed(blocks):
            diagonal, coupling = matrix.diagonal()[block], matrix[block, : block.start]
            factor = sparse.diags_array(1 / diagonal) @ coupling
            matrix = matrix[: block.start, : block.start] - coupling.T @ factor
            self._steps.append((block, diagonal[:, None], factor))
        self._first = np.linalg.inv(matrix.toarray())

    def solve(self, right: Floats) -> Floats:
        vectors, first = right.copy(), slice(len(self._first))
        for block, _, factor in self._steps:
            vectors[: block.start] -= factor.T @ vectors[block]
        vectors[first] = self._first @ vectors[first]
        for block, diagonal, factor in reversed(self._steps):
            vectors[block] /= diagonal
            vectors[block] -= factor @ vectors[: block.start]
        return vectors
