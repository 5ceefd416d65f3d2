"""One column's constrained fit, at whatever λ it was last asked for."""

from functools import cached_property
from typing import Any

import numpy as np

from noisefit.checks import Array
from noisefit.linear.krylov.conjugate import conjugate_gradients
from noisefit.linear.nonnegative import LOOSE_GAP, PROBE_STEPS, ActiveSet, Splitting
from noisefit.linear.system import Trial
from noisefit.models.protocol import Bound
from noisefit.models.select import WRITTEN_ENTRIES
from noisefit.precision import ARITHMETIC, ROUNDING_ERROR

SMALL_SIZE = 400  # unknowns that are always solved for exactly, and refitted for a band
MEDIUM_SIZE = 4_000  # and that are, if the condition number promises an iteration for each of them


class ConstrainedProblem:
    """A bound model as products, with the intercept taken out, and the solver that suits it."""

    def __init__(self, bound: Bound, lam: float, seed: int, progress: bool | None) -> None:
        self.bound = bound
        self.lam = lam
        self.seed = seed
        self.progress = progress
        self.whole = bound.system()
        self.system = self.whole.centred()
        self.rows = int(np.count_nonzero(np.broadcast_to(bound.weights, bound.data.shape[:-1])))
        size = self.system.size
        stiff = size <= MEDIUM_SIZE and 10 * condition(bound, lam) > size
        self.exact = (size <= SMALL_SIZE or stiff) and size * len(self.system.b) <= WRITTEN_ENTRIES
        # With so few rows to spare, only the constraint may be able to show the noise.
        self.few_spare_rows = self.exact and bound.spectrum.spare <= self.rows / 10

    def __reduce__(self) -> tuple[Any, ...]:
        """Its products are closures, so another process makes them anew."""
        return type(self), (self.bound, self.lam, self.seed, self.progress)

    @cached_property
    def solver(self) -> ActiveSet | Splitting:
        system = self.system
        return ActiveSet(system) if self.exact else Splitting(system, self.seed, self.progress)


def condition(bound: Bound, lam: float) -> float:
    """About the condition number of A stacked on λL."""
    sizes = np.hypot(bound.spectrum.sigma, lam) / bound.spectrum.lengths
    if not sizes.size:
        return 1.0
    least = min(sizes.min(), lam / bound.spectrum.lengths.min())
    return float(sizes.max() / max(least, ARITHMETIC * sizes.max()))


class ColumnFit:
    """It starts as the unconstrained solution `x` at `lam`, whose sums it keeps as `free`."""

    def __init__(self, problem: ConstrainedProblem, j: int, lam: float, x: Array) -> None:
        self.problem = problem
        self.j = j
        self.b = problem.system.b[:, j]
        self.u = x.ravel()
        if x.size != problem.system.size:  # a blur's unknowns reach beyond the frame
            right = problem.system.adjoint(self.b[:, None])
            found, _ = conjugate_gradients(
                problem.system, right, np.r_[lam], LOOSE_GAP, steps=PROBE_STEPS
            )
            self.u = found[:, 0]
        self.free = self.fit = self._trial(lam, self._free_df(lam))
        self.converged = True
        self.overruled = False  # whether the default's reading of the noise proved plainly wrong

    def move(self, lam: float) -> Trial:
        """Fit at `lam`, roughly if that is quicker."""
        problem = self.problem
        self.u, self.converged = problem.solver.minimise(self.b, lam, self.u, rough=True)
        positive = self.u > ROUNDING_ERROR * self.u.max()
        df = problem.solver.df(positive, lam) + (problem.whole.constant is not None)
        self.fit = self._trial(lam, df)
        return self.fit

    def polish(self) -> None:
        if not self.problem.exact:
            self.u, self.converged = self.problem.solver.minimise(self.b, self.fit.lam, self.u)
            self.fit = self._trial(self.fit.lam, self.fit.df)

    def cost(self) -> tuple[float, float]:
        """The residual that the constraint adds at the present λ, and the df that it saves."""
        before, now = self.problem.bound.spectrum.rss(np.array([self.free.lam, self.fit.lam]))
        free_rss = self.free.rss * now[self.j] / (before[self.j] or 1)
        return max(self.fit.rss - free_rss, 0), max(self._free_df(self.fit.lam) - self.fit.df, 0)

    def variance(self, default: float) -> float:
        """The noise variance, given the `default` reading of it without the constraint.

        That reading is pooled with the residual that the constraint frees. A residual that is
        smaller still, for its degrees of freedom, is believed instead.
        """
        added, saved = self.cost()
        dof = self.problem.rows - self.fit.df
        if self.u.min() > 0 or dof < 1:
            return default
        return min(max(dof - saved, 0) * default + added, self.fit.rss) / dof

    def _free_df(self, lam: float) -> float:
        spectrum = self.problem.bound.spectrum
        return float(spectrum.df(np.array(lam)) * self.problem.rows / spectrum.samples)

    def _trial(self, lam: float, df: float) -> Trial:
        system, u = self.problem.system, self.u[:, None]
        residual = self.b - system.forward(u)[:, 0]
        penalty = lam**2 * max(float(np.vdot(u, system.rough(u))), 0)
        return Trial(lam, float(residual @ residual), df, penalty)
