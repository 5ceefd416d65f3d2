"""Two ways to minimise a penalised sum of squares over unknowns that cannot be negative.

Where the solution is positive it is an ordinary penalised fit on those unknowns alone, and a
small change in the data leaves that set as it is. So its df is that fit's df.
"""

from functools import partial

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.optimize import nnls

from noisefit.checks import Array, Mask
from noisefit.linear.admm import SIGN, Copy, admm, ridge_by_products
from noisefit.linear.krylov.conjugate import conjugate_gradients
from noisefit.linear.probes import probes_for, signs
from noisefit.linear.svd import column_norms
from noisefit.linear.system import System
from noisefit.precision import ACCUMULATED_ERROR, ROOT_EPSILON, ROUNDING_ERROR
from noisefit.progress import reported

# The disagreement, as a share of the penalty, that ends ADMM during a search and after it.
ROUGH = 3e-5
LOOSE_GAP = 0.02  # the gradient that conjugate gradients may leave, as a share of the penalty's
PROBE_STEPS = 200  # steps of conjugate gradients, whose sums settle long before their solution does

Minimum = tuple[Array, bool]  # the unknowns, and whether they converged


class ActiveSet:
    """Lawson and Hanson's active-set method, which is exact, on the problem written out."""

    def __init__(self, system: System) -> None:
        identity = np.eye(system.size)
        self.Q, self.R = np.linalg.qr(system.forward(identity))
        self.root = identity if system.penalty is None else root_of(system.penalty(identity))
        sizes, roughness = column_norms(self.R), column_norms(self.root).max() or 1
        self.least = ACCUMULATED_ERROR * min(sizes[sizes > 0], default=0) / roughness

    def minimise(self, b: Array, lam: float, start: Array, rough: bool = False) -> Minimum:
        return self.moved(b, lam, start, np.zeros((1, len(start))))[0], True

    def df(self, positive: Mask, lam: float) -> float:
        Q = np.linalg.qr(self._stacked(lam)[:, positive])[0]
        return float(np.sum(Q[: len(self.R)] ** 2))

    def moved(self, b: Array, lam: float, u: Array, moves: Array) -> Array:
        """What u becomes if the unconstrained minimum is shifted by each row of `moves`."""
        M = self._stacked(lam)
        targets = np.r_[self.Q.T @ b, np.zeros(len(self.root))] + moves @ M.T
        # The solver's tolerances are absolute, so it is given columns and data of size one.
        sizes, scale = column_norms(M), np.abs(targets).max() or 1
        sizes[sizes == 0] = 1
        M /= sizes
        found = [nnls_by_working_set(M, each, u > 0) for each in targets / scale]
        return np.array(found) * scale / sizes

    def _stacked(self, lam: float) -> Array:
        return np.vstack([self.R, max(lam, self.least) * self.root])


def nnls_by_working_set(M: Array, target: Array, free: Mask) -> Array:
    """Solve for the `free` unknowns alone, and free any others that would gain, until none would.

    The solver's cost grows with the rows and unknowns that it is shown, so it sees few of both.
    """
    u = np.zeros(len(free))
    while True:
        if free.any():
            R = np.asarray(np.linalg.qr(np.column_stack([M[:, free], target]), mode="r"))
            u[free] = nnls(R[:, :-1], R[:, -1], maxiter=50 * len(free))[0]
        gaining = ~free & ((target - M @ u) @ M > -ROUNDING_ERROR)
        if not gaining.any():
            return u
        free = free | gaining


def root_of(squared: Array) -> Array:
    """A matrix L with this LᵀL, by Cholesky's method with pivoting."""
    triangle, order, rank, _ = dpstrf(squared)
    return np.triu(triangle)[:rank, np.argsort(order)]


class Splitting:
    """ADMM, which needs only products and a few vectors."""

    def __init__(self, system: System, seed: int, progress: bool | None) -> None:
        self.system = system
        self.seed = seed
        self.progress = progress

    def minimise(self, b: Array, lam: float, start: Array, rough: bool = False) -> Minimum:
        system, b, u = self.system, b[:, None], start[:, None]
        first = system.adjoint(b)
        if not np.any(first > 0):
            return np.zeros(system.size), True
        gain = np.linalg.norm(system.forward(first)) / np.linalg.norm(first)
        copy = Copy(SIGN, u, gain * max(lam, ROOT_EPSILON * gain))
        pull = lam**2 * system.rough(u)
        gradient = system.adjoint(system.forward(u) - b) + pull
        copy.v = np.where(u > 0, u, -np.maximum(gradient, 0) / copy.tie)  # were u the answer
        scale = float(np.vdot(u, pull) + ROOT_EPSILON * np.vdot(b, b))
        enough = (ROUGH if rough else ROOT_EPSILON) * scale
        ridge = (system.ridge or partial(ridge_by_products, system))(b, u)
        clock = reported(iter(int, 1), "Solving for x >= 0, step", self.progress)
        _, gap = admm(lambda pull, hold: ridge(pull, lam**2, hold), [copy], lam, enough, clock)
        return copy.z[:, 0], gap <= ROUGH * scale

    def df(self, positive: Mask, lam: float) -> float:
        """zᵀHz for random signs z, and for more of them if the first finds few df."""
        system = self.system.restricted(positive)
        rng = np.random.default_rng(self.seed)

        def probed(count: int) -> Array:
            right = system.adjoint(signs(len(system.b), count, rng))
            u, _ = conjugate_gradients(system, right, lam, 5 * LOOSE_GAP, steps=PROBE_STEPS)
            return np.sum(right * u, axis=0)

        readings = probed(1)
        if more := probes_for(readings[0]) - 1:
            readings = np.r_[readings, probed(more)]
        return min(float(readings.mean()), float(positive.sum()))
