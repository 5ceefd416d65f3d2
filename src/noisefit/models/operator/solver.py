"""Solve at any λ, starting from the directions that the estimate of the spectrum found."""

from functools import partial

import numpy as np

from noisefit.checks import Array
from noisefit.linear.krylov.conjugate import conjugate_gradients
from noisefit.linear.krylov.estimate import estimate_spectrum
from noisefit.linear.krylov.quadrature import RANGE, length_at
from noisefit.linear.krylov.sampling import sampled_variance
from noisefit.linear.probes import PROBE_TOLERANCE
from noisefit.models.operator.reduced import Reduced

SOLUTION_TOLERANCE = 3e-5  # the bound on the relative error of a solution
RESIDUAL_TOLERANCE = 0.05  # and on that of one whose residual only serves as evidence


class Solver:
    """The estimated spectrum of one reduced problem, and every iteration that follows from it."""

    def __init__(
        self, reduced: Reduced, seed: int, wanted: Array | None, progress: bool | None
    ) -> None:
        self.reduced = reduced
        self.seed = seed
        self.progress = progress
        self.estimate = estimate_spectrum(
            reduced.system, reduced.Q, reduced.preconditioner, seed, wanted, progress
        )
        self.converged = True  # whether the last call of `minimiser` did
        self._last: tuple[Array, Array] | None = None

    def minimiser(self, lam: Array) -> Array:
        """The penalised part of x, for each column of the data."""
        if self._last is None or np.any(lam != self._last[0]):
            # A λ that the estimate could not reach is not worth a far longer solve.
            steps = None if self.estimate.resolved else self.estimate.steps
            solved = [
                self._iterate(b, lam[j], SOLUTION_TOLERANCE, self._start(j, lam[j]), steps)
                for j, b in enumerate(self.reduced.system.b.T)
            ]
            self.converged = all(done for _, done in solved)
            self._last = lam.copy(), np.hstack([u for u, _ in solved])
        return self._last[1]

    def roughly(self, lam: Array) -> Array:
        """The same, well enough to judge its residual by. It seldom costs a product."""
        columns = enumerate(self.reduced.system.b.T)
        return np.hstack([self._near(b, j, lam[j], RESIDUAL_TOLERANCE) for j, b in columns])

    def residual(self, lam: Array) -> Array:
        return self.reduced.system.b - self.reduced.system.forward(self.roughly(lam))

    def probe_residual(self, lams: Array) -> Array:
        """What the fit leaves of the estimate's probe, with a column for each of `lams`."""
        z = self.estimate.probe
        u = np.hstack([self._near(z, -1, lam, PROBE_TOLERANCE) for lam in lams])
        return z[:, None] - self.reduced.system.forward(u)

    def variance(self, lam: Array) -> tuple[Array, Array]:
        """The two parts of a `Variance`, less what the free directions add."""
        rng = np.random.default_rng([self.seed, 1])
        problem = self.reduced.system, self.reduced.preconditioner
        return sampled_variance(*problem, lam, list(map(self._length_at, lam)), rng, self.progress)

    def recovered(self, x: Array, lam: Array) -> Array:
        """The fit at each λ to the noise-free data of one x."""
        b = self.reduced.system.forward(x)[:, 0]
        return np.hstack([self._iterate(b, each, RESIDUAL_TOLERANCE, 0 * x)[0] for each in lam])

    def _near(self, b: Array, column: int, lam: float, tolerance: float) -> Array:
        """The projected problem's solution will do if the estimate reached `lam`."""
        found = self.estimate
        u = self._start(column, lam)
        low, high = found.reach[:, column]
        if found.projections[column] is None or (found.resolved and not low <= lam <= high):
            u, _ = self._iterate(b, lam, tolerance, u, 2 * found.steps)
        return u

    def _start(self, column: int, lam: float) -> Array:
        projected = self.estimate.projections[column]
        if projected is None or np.isinf(lam):
            return np.zeros((self.reduced.system.size, 1))
        return projected.solutions(np.array([lam])).T

    def _iterate(
        self, b: Array, lam: float, tolerance: float, start: Array, steps: int | None = None
    ) -> tuple[Array, bool]:
        system, preconditioner = self.reduced.system, self.reduced.preconditioner
        right = system.adjoint(b[:, None]) * np.isfinite(lam)
        lam = min(lam, 100 * RANGE * preconditioner.balance)
        precondition = partial(preconditioner.solve, self._length_at(lam))
        return conjugate_gradients(
            system, right, lam, tolerance, precondition, start, self.progress, steps
        )

    def _length_at(self, lam: float) -> float:
        return length_at(lam, self.estimate.spectrum.sigma, self.estimate.spectrum.lengths)
