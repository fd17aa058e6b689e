"""Henderson's mixed-model equations, for two crossed families of nested effects.

Items nest in sources, and rater-by-system cells nest in raters. Either family alone can be inverted in
closed form, so the larger is absorbed, and equations are left only for the smaller and the systems.
These are factorised if they are few, and otherwise left to `iterative`.

Notation: W is the design of the effects that are left, H the inverse covariance of the absorbed family
plus the residual, C = W'HW + diag(1 / ratio) the equations, and P = H − H W C⁻¹ W'H the REML projection.
A ratio is an effect's variance over the residual's: 0 if the effect is absent, infinite if it is fixed.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from analysis.coding import Bools, Floats, Ints, count, cross_table, first_rows, joint, sums
from analysis.inference.inverses import FEW_UNKNOWNS, blocked_inverse, plain_inverse
from analysis.inference.iterative import Solver

EXACT_UNKNOWNS = 1_500
ROUGH, FINE = 1e-3, 1e-6
"""Tolerances of conjugate gradients: for variances, which it moves by about 1e-4, and for scores."""

Family = tuple[str, str]
FAMILIES: tuple[Family, Family] = (("source", "item"), ("rater", "rater_by_system"))


class Design:
    """The parts of the equations that do not depend on the variances.

    Args:
        system: Each rating's system.
        free: The systems that get an effect: all but one in each component.
        effects: Each rating's level of every effect in `FAMILIES`, and of any other.
        modelled: The effects that are in the model. `rater` is fixed and the rest are random.
    """

    def __init__(self, system: Ints, free: Bools, effects: Mapping[str, Ints], modelled: list[str]) -> None:
        self.system = system
        self.effects = effects
        self.ratings = len(system)
        self.free = free
        self.residual_df = self.ratings - count(effects["rater"]) - int(free.sum())
        rows = np.arange(self.ratings)
        self.indicator = {name: cross_table(rows, level) for name, level in effects.items()}

        def unknowns(family: Family) -> int:
            return sum(count(effects[name]) for name in family if name in modelled)

        (self.outer, self.inner), smaller = sorted(FAMILIES, key=unknowns, reverse=True)
        self.nested = [name for name in smaller if name in modelled]
        self.left = [name for name in modelled if name not in (self.outer, self.inner, *self.nested)]
        self.left += self.nested
        blocks = [cross_table(rows, system, width=len(free))[:, np.flatnonzero(free)]]
        blocks += [self.indicator[name] for name in self.left]
        edges = np.cumsum([block.shape[1] for block in blocks])
        self.columns = {name: slice(edges[i], edges[i + 1]) for i, name in enumerate(self.left)}
        self.unknowns = int(edges[-1])
        self.exact = self.unknowns <= EXACT_UNKNOWNS

        self.matrix: Any = sparse.hstack(blocks, format="csr")
        self.inner_size = np.bincount(effects[self.inner]).astype(float)
        self.parent = effects[self.outer][first_rows(effects[self.inner])]
        self.children = cross_table(self.parent, np.arange(len(self.parent)))

    @cached_property
    def gram(self) -> Any:
        return self.matrix.T @ self.matrix

    @cached_property
    def by_inner(self) -> Any:
        return (self.indicator[self.inner].T @ self.matrix).tocsr()

    @cached_property
    def blocks(self) -> list[Ints]:
        """Each system's unknowns of the finest effect that is left. Only outer effects tie two systems'."""
        finest = next((inner for _, inner in FAMILIES if inner in self.left), None)
        if finest is None:
            return []
        owner = self.system[first_rows(self.effects[finest])]
        return [self.columns[finest].start + np.flatnonzero(owner == one) for one in np.unique(owner)]

    @cached_property
    def cells(self) -> tuple[Any, Any]:
        """Ratings that have the same row of W form a cell. Return these rows, and inner groups × cells."""
        cell = joint(*(self.effects[name] for name in reversed(self.left)), self.system)
        return self.matrix[first_rows(cell)], cross_table(self.effects[self.inner], cell)


class Equations:
    """The equations at given variance ratios. Vectors over ratings come as columns of a matrix."""

    def __init__(self, design: Design, ratios: Mapping[str, float]) -> None:
        self.design = design
        ratios = {**ratios, "rater": np.inf}
        inner, outer = ratios.get(design.inner, 0), ratios.get(design.outer, 0)
        # H = I − Z diag(inner_shrink) Z' − U diag(outer_shrink) U', with Z the inner groups' indicators and U
        # the outer groups', each rating weighted by its inner group's `weight`.
        self._weight = 1 / (1 + design.inner_size * inner)
        self._inner_shrink = inner * self._weight
        self._outer_size = sums(design.parent, design.inner_size * self._weight)
        self._outer_shrink = 1 / (self._outer_size + 1 / outer) if outer else np.zeros(len(self._outer_size))
        self._gather = _scale_columns(design.children, self._weight)
        self._penalty = np.zeros(design.unknowns)
        for name, columns in design.columns.items():
            self._penalty[columns] = 1 / ratios[name]
        self._inverse = self._invert() if design.exact else None

    def whiten(self, vectors: Floats) -> Floats:
        """Return H · vectors."""
        inner = self.design.indicator[self.design.inner]
        return np.asarray(vectors - inner @ self._absorbed(inner.T @ vectors))

    def effects(self, vectors: Floats, tolerance: float = ROUGH) -> Floats:
        """Return the effects that are left, systems first, fitted to each vector."""
        return self.solve(self.design.matrix.T @ self.whiten(vectors), tolerance)

    def project(self, vectors: Floats) -> Floats:
        """Return P · vectors."""
        return self.whiten(vectors - self.design.matrix @ self.effects(vectors))

    def solve(self, right: Floats, tolerance: float = ROUGH) -> Floats:
        """Return C⁻¹ · right."""
        if self._inverse is None:
            return self._solver.solve(right, tolerance)
        return self._inverse @ right

    def trace(self, name: str) -> float:
        """Return tr(Z'PZ) for a random effect's indicators Z. Only for an exact design."""
        design, inverse = self.design, self._inverse
        assert inverse is not None
        if name in design.columns:
            penalty = self._penalty[design.columns[name]]
            return float(penalty @ (1 - penalty * np.diag(inverse)[design.columns[name]]))
        by_outer, shrink = self._by_outer, self._outer_shrink
        if name == design.outer:
            kept = 1 - self._outer_size * shrink
            return float(self._outer_size @ kept - self._against_outer(_scale_rows(by_outer, kept**2)))
        size = design.inner_size * self._weight
        squares = sums(design.parent, size**2)
        mixed = _scale_columns(self._gather, size) @ design.by_inner
        correction = _scale_rows(by_outer, shrink**2 * squares) - _scale_rows(mixed, 2 * shrink)
        explained = _inner(inverse, _scale_rows(design.by_inner, self._weight**2), design.by_inner)
        return float(size.sum() - shrink @ squares - explained - self._against_outer(correction))

    def _against_outer(self, left: Any) -> float:
        """Return tr(C⁻¹ · left' · by_outer)."""
        assert self._inverse is not None
        if _is_full(self._by_outer):
            return float(np.vdot(left.toarray(), self._solved_outer))
        return _inner(self._inverse, left, self._by_outer)

    @cached_property
    def _solved_outer(self) -> Floats:
        return self.solve(self._by_outer.toarray().T).T

    @cached_property
    def _by_outer(self) -> Any:
        return self._gather @ self.design.by_inner

    def _absorbed(self, inner_sums: Floats) -> Floats:
        outer = self._outer_shrink[:, None] * (self._gather @ inner_sums)
        return np.asarray(self._inner_shrink[:, None] * inner_sums + self._gather.T @ outer)

    def _invert(self) -> Floats:
        design = self.design
        matrix = design.gram.toarray()
        matrix -= _dense(_product(_scale_rows(design.by_inner, self._inner_shrink), design.by_inner))
        matrix[np.diag_indices(design.unknowns)] += self._penalty
        less = _scale_rows(self._by_outer, np.sqrt(self._outer_shrink))
        unblocked = less.shape[0] + design.unknowns - sum(map(len, design.blocks))
        if design.unknowns > max(FEW_UNKNOWNS, 2 * unblocked):
            return blocked_inverse(matrix, less.toarray(), design.blocks)
        matrix -= _dense(_product(less, less))
        return plain_inverse(matrix)

    @cached_property
    def _solver(self) -> Solver:
        design = self.design
        rows, counts = design.cells
        parts = (
            _scale_rows(counts, np.sqrt(self._inner_shrink)),
            _scale_rows(self._gather @ counts, np.sqrt(self._outer_shrink)),
        )
        absorbed = sparse.vstack(parts, format="csr")
        absorbed.eliminate_zeros()
        nested = [design.columns[name] for name in design.nested]
        return Solver(
            rows, counts.sum(axis=0), absorbed, self._penalty, design.columns.get("stratum"), nested
        )


def _scale_rows(matrix: Any, weights: Floats) -> Any:
    data = matrix.data * np.repeat(weights, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _scale_columns(matrix: Any, weights: Floats) -> Any:
    data = matrix.data * weights[matrix.indices]
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _is_full(matrix: Any) -> bool:
    """Say whether dense arithmetic is faster."""
    return bool(16 * matrix.nnz > matrix.shape[0] * matrix.shape[1])


def _product(left: Any, right: Any) -> Any:
    """Return left' · right."""
    return left.toarray().T @ right.toarray() if _is_full(right) else left.T @ right


def _dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.T.toarray()


def _inner(symmetric: Floats, left: Any, right: Any) -> float:
    """Return tr(symmetric · left' · right)."""
    product = _product(left, right)
    if isinstance(product, np.ndarray):
        return float(np.vdot(symmetric, product))
    entries = product.tocoo()
    return float(symmetric[entries.col, entries.row] @ entries.data)
