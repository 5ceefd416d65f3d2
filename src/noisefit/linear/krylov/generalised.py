"""A generalised Krylov subspace, as a quadrature for any penalty.

With a general L, each λ has its own Krylov space. So one subspace is grown by the gradients at
several λ, and the small problem within it is decomposed.
"""

from collections import defaultdict

import numpy as np

from noisefit.checks import Array
from noisefit.linear.krylov.preconditioner import Preconditioner
from noisefit.linear.krylov.projected import Projected
from noisefit.linear.krylov.quadrature import RANGE, Quadrature, length_at
from noisefit.linear.svd import plain_svd
from noisefit.linear.system import System
from noisefit.precision import ROOT_EPSILON, TINY, rounding_error

# Directions that are kept, which bounds the memory. After 500 steps on a scan, so many still gave
# LSQR's iterate to within 1e-6.
DIMENSION = 48
# The subspace is grown at values of λ that are powers of three. This is how much each such rung
# matters, counted from the one nearest the λ in hand. The others give the spectrum its outline.
RUNGS = {0: 1.0, 1: 0.5, -1: 0.1, 2: 0.2, 3: 0.1, 5: 0.1}
PROMISE = 0.1  # the share of a gradient's promise that counts: it is nearly an upper bound
LEFT_TO_FALL = 0.02  # in the objective, in yardsticks, when the subspace is large enough


class GeneralisedKrylov:
    """Orthonormal rows V, U and W with A·Vᵀ = Uᵀ·R and L·Vᵀ = Wᵀ·S, and the data b = Uᵀc + rest."""

    def __init__(self, system: System, b: Array, preconditioner: Preconditioner) -> None:
        self.system = system
        self.b = b
        self.preconditioner = preconditioner
        self.V = np.empty((DIMENSION, system.size))
        self.U = np.empty((DIMENSION, len(b)))
        self.W = np.empty((DIMENSION, preconditioner.L.shape[0]))
        self.R = np.zeros((DIMENSION, DIMENSION))
        self.S = np.zeros((DIMENSION, DIMENSION))
        self.size = self.steps = 0
        self.falls: dict[int, list[float]] = defaultdict(list)  # of the objective, on each rung
        self.promises: dict[int, float] = {}  # the fall that the gradient last promised there
        self._decompose(preconditioner.balance)

    def step(self, lam: float) -> None:
        """Descend at whichever λ near `lam` has most to gain."""
        doubts = self._doubts(lam)
        rung = max(doubts, key=doubts.__getitem__)
        at = self._lam(np.array([rung]))
        if self.size == DIMENSION:
            self._restart(lam)
        before = self._quadrature
        length = length_at(at[0], before.sigma, before.lengths)
        gradient = self._gradient(at)
        direction = self.preconditioner.solve_roughly(length, gradient)
        # AᵀA + λ²LᵀL is about (λ/length)² times the preconditioner's matrix, or more.
        self.promises[rung] = np.vdot(gradient, direction) * (length / at[0]) ** 2
        self._extend(direction[:, 0])
        self._decompose(lam)
        self.falls[rung].append(max((before.objective(at) - self._quadrature.objective(at))[0], 0))
        self.steps += 1

    def quadrature(self) -> Quadrature:
        return self._quadrature

    def projected(self) -> Projected:
        return self._projected

    def resolves(self, lam: float) -> bool:
        return max(self._doubts(lam).values()) <= LEFT_TO_FALL

    def reach(self, lam: float) -> tuple[float, float]:
        """The values of λ that the nodes serve, or very nearly, given that `lam` is one."""
        return lam / 3, lam * 9

    def _doubts(self, lam: float) -> dict[int, float]:
        """The fall still to come on each rung, guessed to be that of its last third of steps.

        Descent can stall long before the end, so the gradient must be small as well.
        """
        doubts = {}
        for offset, importance in RUNGS.items():
            rung = self._rung(lam) + offset
            falls = self.falls.get(rung, [np.inf])
            left = max(sum(falls[-1 - len(falls) // 3 :]), PROMISE * self.promises.get(rung, 0))
            at = self._lam(np.array(rung))
            scale = self._quadrature.yardstick(at) + ROOT_EPSILON * self._quadrature.objective(at)
            doubts[rung] = float(importance * left / (scale + TINY))
        return doubts

    def _rung(self, lam: float) -> int:
        """The nearest. Far below every node all λ give the same x, and so nothing to grow by."""
        balance = self.preconditioner.balance
        if self.size:
            lam = max(lam, self._quadrature.sigma.min(initial=balance) / 3)
        return round(np.log(lam / balance) / np.log(3))

    def _lam(self, rungs: Array) -> Array:
        return self.preconditioner.balance * np.clip(np.float_power(3, rungs), 1 / RANGE, RANGE)

    def _gradient(self, lam: Array) -> Array:
        """The direction of steepest descent from the best x in the subspace."""
        k = self.size
        y = self._projected.coordinates(lam)
        residual = self.b[:, None] - self.U[:k].T @ (self.R[:k, :k] @ y)
        return self.system.adjoint(residual) - lam**2 * self.system.rough(self.V[:k].T @ y)

    def _extend(self, direction: Array) -> None:
        """Take in whatever is new in `direction`."""
        k, null = self.size, self.preconditioner.null
        v, _ = orthonormalised(direction, self.V[:k])
        # Rounding must not bring back a free direction, which neither A nor L now sees.
        v -= null @ (v @ null)
        if v.any():
            self.V[k] = v
            image = self.system.forward(v[:, None])[:, 0]
            self.U[k], self.R[: k + 1, k] = orthonormalised(image, self.U[:k])
            image = (self.preconditioner.L @ v[:, None])[:, 0]
            self.W[k], self.S[: k + 1, k] = orthonormalised(image, self.W[:k])
            self.size += 1

    def _restart(self, lam: float) -> None:
        """Keep only the solutions at the rungs around `lam`, and halfway between them."""
        rungs = self._rung(lam) + np.arange(min(RUNGS) - 1, max(RUNGS) + 1, 0.5)
        solutions = self._projected.solutions(self._lam(rungs))
        self.size = 0
        for x in solutions:
            self._extend(x)
        self._decompose(lam)

    def _decompose(self, lam: float) -> None:
        """Renew the small decomposition, which is most accurate near `lam`, and its nodes."""
        k = self.size
        Q, T = np.linalg.qr(np.vstack([self.R[:k, :k], lam * self.S[:k, :k]]))
        P, seen, Zt = plain_svd(Q[:k])
        rough = np.maximum(np.linalg.norm(Q[k:] @ Zt.T, axis=0), 1 / RANGE) / lam
        Y = np.linalg.solve(T, Zt.T)
        c = P.T @ (self.U[:k] @ self.b)
        self._projected = Projected(self.V[:k], Y, seen, rough, c)

        sigma = seen / rough
        kept = np.flatnonzero((sigma > lam / RANGE) & (c != 0))
        kept = kept[np.argsort(sigma[kept])]
        lengths = np.linalg.norm(Y, axis=0) / rough
        rest = self.b - P[:, kept] @ c[kept] @ self.U[:k]
        self._quadrature = Quadrature(sigma[kept], c[kept] ** 2, lengths[kept], float(rest @ rest))


def orthonormalised(vector: Array, basis: Array) -> tuple[Array, Array]:
    """What is new in `vector` at length one, or zeros; and its coefficients, the new one last."""
    size = np.linalg.norm(vector)
    parts = basis @ vector
    new = vector - parts @ basis
    if np.linalg.norm(new) < size / 10:  # so much has cancelled that rounding shows
        new -= basis @ new @ basis
    length = np.linalg.norm(new)
    real = length > rounding_error(basis.shape) * size
    return new / length if real else 0 * new, np.r_[parts, length]
