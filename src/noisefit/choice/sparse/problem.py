"""A bound model as ADMM needs it: a ridge fit, and the term that has corners."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from noisefit.checks import Array
from noisefit.linear.admm import ridge_by_factors, ridge_by_products, shorten
from noisefit.linear.penalties import difference
from noisefit.linear.system import Term
from noisefit.models.blur.bound import BoundBlur
from noisefit.models.blur.products import products
from noisefit.models.blur.splitting import first_scene
from noisefit.models.dense import BoundMatrix
from noisefit.models.protocol import Bound, Products
from noisefit.progress import reported

ECHOES = 32  # random vectors, which measure the norm of every column to about an eighth


class SparseProblem:
    """Its `system` has no intercept, and its unknowns are those of the `whole` times `sizes`.

    One tie must suit all of a lasso's unknowns, so its columns are scaled to one size, and its
    threshold scaled to match. That changes the number of steps, and not the answer.
    """

    def __init__(self, bound: Bound, nonnegative: bool, seed: int, progress: bool | None) -> None:
        self.nonnegative = nonnegative
        self.seed = seed
        self.clock = reported(iter(int, 1), 'Solving with norm "l1", step', progress)
        L = bound.L if isinstance(bound, Products) else None
        if isinstance(bound, BoundBlur):  # unlike its quadratic fit, this one heeds every weight
            self.whole = products(bound.canvas, bound.data, bound.weights)
        else:
            self.whole = bound.system()
        self.system = system = self.whole.centred()
        self.rows = int(np.count_nonzero(np.broadcast_to(bound.weights, bound.data.shape[:-1])))
        self.sizes: Any = 1.0
        if not (system.penalty or system.ridge):
            noise = np.random.default_rng(seed).standard_normal((len(system.b), ECHOES))
            sizes = system.adjoint(noise).std(axis=1, keepdims=True)
            self.sizes = np.where(sizes > 0, sizes, 1)
            self.system = replace(
                system,
                forward=lambda u: system.forward(u / self.sizes),
                adjoint=lambda rows: system.adjoint(rows) / self.sizes,
            )
        way = ridge_by_factors if isinstance(bound, BoundMatrix) else ridge_by_products
        self.ridge = system.ridge or partial(way, self.system)
        self.term = system.variation or (self._lasso() if L is None else matrix_term(L))
        # If L's rows are independent, df is a count (Tibshirani and Taylor 2012).
        self.intercepts = int(self.whole.constant is not None)
        self.free = self.intercepts if L is None else bound.spectrum.free
        independent = L is not None and L.shape[0] + self.free == system.size + self.intercepts
        self.counted = not system.penalty or (independent and not nonnegative)

    def _lasso(self) -> Term:
        high = 1 / self.sizes
        low = -np.inf if self.nonnegative else -high
        return Term(np.asarray, np.asarray, lambda v, t: v - v.clip(t * low, t * high))


def first_guesses(bound: Bound, lams: Array) -> list[Array]:
    """Each column's unknowns under the quadratic penalty."""
    if isinstance(bound, BoundBlur):
        return [first_scene(bound.canvas, bound.whole[..., j], lam) for j, lam in enumerate(lams)]
    return list(bound.solve(lams).x.T)


def matrix_term(L: Any) -> Term:
    """‖Lu‖₁. If L takes first differences on a grid, those from one point count as one vector.

    The first point's neighbours give the grid's strides, and two random vectors confirm it.
    """
    n = L.shape[1]
    strides = np.flatnonzero(L.T @ (L @ np.eye(n, 1)))[1:]
    shape = (np.r_[strides[1:], n] // np.maximum(strides, 1))[::-1].tolist()
    if len(shape) > 1 and np.prod(shape) == n and min(shape) > 1:
        D, probes = difference(shape), np.random.default_rng(0).standard_normal((n, 2))
        scales = np.abs(L @ probes).sum(axis=0) / np.abs(D @ probes).sum(axis=0)
        if np.isclose(scales[0], scales[1], atol=0):
            D, starts = scales[0] * D, D.minimum(0)
            together = starts @ starts.T
            return Term(D.dot, D.T.dot, lambda v, t: shorten(v, np.sqrt(together @ v**2), t))
    return Term(L.__matmul__, L.T.__matmul__, lambda v, t: shorten(v, np.abs(v), t))
