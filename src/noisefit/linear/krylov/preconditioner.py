"""Turn a gradient into a better direction, where a stiff penalty would make descent crawl."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, cg, splu

from noisefit.checks import Array
from noisefit.linear.krylov.quadrature import RANGE
from noisefit.linear.probes import PROBE_TOLERANCE, signs
from noisefit.linear.system import System

INNER_STEPS = 60  # with L alone, which together cost about one step of the subspace
LARGEST_GRID = 2**19  # unknowns in a picture whose penalty is factorised: half a gigabyte


class Preconditioner:
    """The matrix I + length²·LᵀL, for AᵀA + λ²LᵀL.

    The length is ‖x‖/‖Lx‖ for the x that A and λL weigh alike, so the two matrices are in
    proportion just where it matters. It acts only if L is sparse and cheap to factorise. The
    orthonormal columns of `null`, which are fitted apart, are taken out of every direction.
    """

    def __init__(self, system: System, L: Any, null: Array) -> None:
        self.L = L
        self.null = null
        self.rough = system.rough
        seen = system.adjoint(signs(len(system.b)))
        rough = system.rough(signs(system.size))
        # Typical sizes of L and of A, leaning toward the largest.
        self.roughness = np.sqrt(norm_ratio(system.rough(rough), rough))
        self.balance = norm_ratio(system.forward(seen), seen) / self.roughness
        self.squared = factorisable(L)
        self._factor = lru_cache(4)(partial(shifted_factor, self.squared))

    def solve(self, length: float, gradients: Array) -> Array:
        """One factor serves a tenfold range of lengths, and the shortest need none."""
        if self.squared is not None and (decade := self._decade(length)):
            gradients = self._factor(10**decade / self.roughness).solve(gradients)
        return gradients - self.null @ (self.null.T @ gradients)

    def solve_roughly(self, length: float, gradient: Array) -> Array:
        """For one column, and by some steps with L alone where there is no factor.

        That is not a linear map, so it suits a subspace but would upset conjugate gradients.
        """
        if self.squared is None and self._decade(length):
            weight = min(length, RANGE / self.roughness) ** 2
            shape = (len(gradient), len(gradient))
            matrix = LinearOperator(
                shape, lambda v: v + weight * self.rough(v[:, None])[:, 0], dtype=float
            )
            gradient = cg(matrix, gradient, rtol=PROBE_TOLERANCE, maxiter=INNER_STEPS)[0][:, None]
        return self.solve(length, gradient)

    def _decade(self, length: float) -> int:
        return round(np.log10(np.clip(length * self.roughness, 1, RANGE)))


def shifted_factor(squared: Any, length: float) -> Any:
    matrix = sparse.eye_array(squared.shape[0]) + length**2 * squared
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)


def factorisable(L: Any) -> Any:
    """LᵀL, if it links the unknowns no more densely than a chain or a flat grid does."""
    if not sparse.issparse(L) or np.diff(L.indptr).max() > 32:
        return None
    squared = (L.T @ L).tocsr()
    n = squared.shape[0]
    place = np.argsort(reverse_cuthill_mckee(squared, symmetric_mode=True))
    rows, columns = squared.nonzero()
    width = float(np.abs(place[rows] - place[columns]).max(initial=0))
    return squared if width <= 16 or (width**2 <= 20 * n and n <= LARGEST_GRID) else None


def norm_ratio(image: Array, source: Array) -> float:
    """‖image‖/‖source‖, or one if that says nothing."""
    return float(np.linalg.norm(image) / np.linalg.norm(source)) if image.any() else 1.0
