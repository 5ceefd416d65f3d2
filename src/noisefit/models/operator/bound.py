"""A matrix too large to decompose, or an operator, bound to its data."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from noisefit.checks import Array, Indices
from noisefit.linear.spectrum import Spectrum
from noisefit.linear.system import Solution, System
from noisefit.models.dense import BoundMatrix
from noisefit.models.operator import evidence
from noisefit.models.operator.products import times
from noisefit.models.operator.reduced import Reduced
from noisefit.models.operator.solver import Solver
from noisefit.models.protocol import Bound, Densities, Residuals, Response, Variance
from noisefit.models.stationary import Cosines, stationary_response

REMEDY = (
    "The data call for a lam far below A's largest singular value: they have almost no noise, or "
    "A's columns or rows differ widely in size. Rescale those, give larger lams, or pass A as a "
    "dense array"
)


@dataclass(frozen=True, eq=False)
class BoundOperator(Bound):
    """Everything here is estimated or iterated, from products with A and its transpose."""

    A: Any  # with `shape`, `T` and `@`; it is not copied
    L: Any  # likewise, or None for the identity
    data: Array  # (m, k)
    weights: Array  # (m,)
    intercept: bool
    seed: int
    progress: bool | None
    wanted: Array | None = None  # (k,) values of λ that the spectrum must serve

    @property
    def spectrum(self) -> Spectrum:
        return self._solver.estimate.spectrum

    def focused(self, lam: Array) -> "BoundOperator":
        """The same model, with a spectrum that is accurate at `lam`; itself, if it is already."""
        found, sigma = self._solver.estimate, self.spectrum.sigma
        tried = self.wanted is not None and np.array_equal(lam, self.wanted)
        if not sigma.size or not found.resolved or tried:
            return self
        low, high = found.reach[:, :-1]
        # A rule that looks only among the nodes, and stops at the last, would have gone further.
        stopped = np.isclose(lam, sigma[-1], atol=0) & (low > 0)
        blank = ~self._reduced.system.b.any(axis=0)
        if np.all(blank | ((low <= lam) & (lam <= high) & ~stopped)):
            return self
        return replace(self, wanted=np.where(blank, sigma[0], np.where(stopped, lam / 8, lam)))

    def __getstate__(self) -> dict[str, Any]:
        """Its solver holds closures, so another process works that out again if it needs it."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def caveat(self) -> str | None:
        if not self._solver.estimate.resolved:
            return (
                "the estimate of the spectrum has not converged, so lam and the noise level may "
                f"be too high, and x too smooth. {REMEDY}"
            )
        if not self._solver.converged:
            return f"the iteration for x has not converged, so x is too smooth for lam. {REMEDY}"
        return None

    def solve(self, lam: Array) -> Solution:
        return self._reduced.completed(self._solver.minimiser(lam))

    def fitted(self, solution: Solution) -> Array:
        return self.A @ solution.x + solution.intercept

    def system(self) -> System:
        A, At, L, Lt = self.A, self.A.T, self.L, getattr(self.L, "T", None)
        rows, root = self._rows, np.sqrt(self.weights[self._rows])[:, None]

        def forward(u: Array) -> Array:
            return times(A, u)[rows] * root

        def adjoint(residual: Array) -> Array:
            return times(At, self._in_all_rows(residual * root))

        even = (self.weights == 1).all()
        return System(
            partial(times, A) if even else forward,
            partial(times, At) if even else adjoint,
            None if L is None else lambda u: times(Lt, times(L, u)),
            self.data[rows] * root,
            A.shape[1],
            root[:, 0] if self.intercept else None,
        )

    def residuals(self, lam: Array) -> Residuals:
        errors = self.data - self.fitted(self._reduced.completed(self._solver.roughly(lam)))
        reached = np.maximum(lam, self._solver.estimate.reach[0, :-1])
        slack = evidence.slack(self._solver, reached, self.weights[self._rows])
        return Residuals(errors * np.sqrt(self.weights)[:, None], self._in_all_rows(slack), errors)

    @property
    def resolved(self) -> bool:
        """Whether its residuals are accurate enough to judge rows by."""
        return self._solver.estimate.resolved

    def excess_correlation(self, lam: Array) -> Array:
        return evidence.excess_correlation(self._solver, lam)

    def response(self, densities: Densities) -> Response:
        return stationary_response(self._colouring[0], densities, self._colouring[1])

    def variance(self, lam: Array) -> Variance:
        noise, bias = self._solver.variance(lam)
        return Variance(noise + self._reduced.free_variance(), bias)

    def recovered(self, x: Array, lam: Array) -> Array:
        return self._solver.recovered(x, lam)

    def signatures(self, probes: Callable[[int], Array]) -> Array:
        v = probes(self.A.shape[1] + self.intercept)
        return self.A @ v[: self.A.shape[1]] + v[self.A.shape[1] :].sum(axis=0)

    def reweighted(self, factors: Array, columns: Indices) -> "BoundOperator":
        weights = self.weights * factors
        return replace(self, data=self.data[:, columns], weights=weights, wanted=None)

    @cached_property
    def _rows(self) -> Indices:
        return np.flatnonzero(self.weights)

    def _in_all_rows(self, values: Array) -> Array:
        spread = np.zeros((len(self.data), values.shape[1]))
        spread[self._rows] = values
        return spread

    @cached_property
    def _reduced(self) -> Reduced:
        return Reduced(self.system(), self.L)

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._reduced, self.seed, self.wanted, self.progress)

    @cached_property
    def _colouring(self) -> tuple[Cosines, Array]:
        return evidence.colouring(self._solver)


class SmallOperator(BoundMatrix):
    """An operator so small that it was written out and decomposed.

    It refuses what a large one must, so that a trial on a small case does not mislead.
    """
