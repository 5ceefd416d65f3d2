"""A dense matrix, bound to its data."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr

from noisefit.checks import Array, Indices, squarable
from noisefit.linear.shortcut import loo_squares
from noisefit.linear.spectrum import Spectrum, complements, filter_factors, relative_complements
from noisefit.linear.svd import column_norms
from noisefit.linear.system import Solution, System
from noisefit.models.protocol import (
    Bound,
    Densities,
    Residuals,
    Response,
    Shares,
    Variance,
)
from noisefit.models.stationary import Cosines, lagged, stationary_response
from noisefit.models.tikhonov import Tikhonov
from noisefit.precision import TINY


class BoundMatrix(Bound):
    """Everything here is exact, and comes from the model's one decomposition."""

    def __init__(self, model: Tikhonov, b: ArrayLike) -> None:
        b = model.as_columns(b)[0]
        squarable("b", b)
        self.model = model
        self.data = b.copy()
        self.weights = model.weights
        self.L = model.L
        self._white = model.whiten(self.data)

    @cached_property
    def spectrum(self) -> Spectrum:
        return self.model.parts.spectrum(*self._split, self.model.shape[1])

    def loadings(self) -> Array | None:
        X, spectrum = self.model.parts.X, self.spectrum
        # Short of full rank, a faint column more likely means a blind spot than a small unit.
        full_rank = len(spectrum.sigma) + spectrum.free == min(len(X), spectrum.samples)
        lengths = spectrum.lengths
        if not (full_rank and np.allclose(lengths, lengths[:1], atol=0)):
            return None
        return (X[: self.model.shape[1]] / lengths) ** 2

    def places(self) -> Array:
        squares = self.model.design[:, : self.model.shape[1]] ** 2
        return squares @ np.arange(squares.shape[1]) / np.maximum(squares.sum(axis=1), TINY)

    def solve(self, lam: Array) -> Solution:
        parts, n = self.model.parts, self.model.shape[1]
        x = parts.solve(self._white, filter_factors(parts.sigma, lam).T)
        return Solution(x[:n], x[n:].sum(axis=0))  # the intercept is zero if there is none

    def fitted(self, solution: Solution) -> Array:
        return self.model.design[:, : len(solution.x)] @ solution.x + solution.intercept

    def loo(self, lams: Array) -> Array:
        return loo_squares(self.model.factored, self._white, lams) / len(self._white)

    def kfold(self, lams: Array, **folding: Any) -> Array:
        return self.model.kfold(self.data, lams, **folding)

    def periodograms(self, lams: Array) -> Iterator[Array]:
        parts = self.model.parts
        c, outside = self._split
        waves = np.fft.rfft(parts.U, axis=0)[1:]
        rest = np.fft.rfft(outside, axis=0)[1:]
        for g in relative_complements(parts.sigma, lams, parts.spare):
            real = (waves.real * g) @ c + rest.real
            imaginary = (waves.imag * g) @ c + rest.imag
            yield real**2 + imaginary**2

    def excess_correlation(self, lam: Array) -> Array:
        """The `lagged` products of any orthonormal basis add up to one."""
        parts, g = self.model.parts, complements(self.spectrum.sigma, lam).T
        inside = lagged(parts.U)
        outside = 1 - inside.sum() - lagged(parts.Q).sum() if parts.spare else 0
        white = (inside @ g + outside) / self.spectrum.residual_df(lam)
        residual = self._residual(g)
        return lagged(residual) / column_norms(residual) ** 2 - white

    def response(self, densities: Densities) -> Response:
        return stationary_response(self._cosines, densities, self._split[1])

    def residuals(self, lam: Array) -> Residuals:
        g = complements(self.spectrum.sigma, lam).T
        values, slack = np.zeros((2, *self.data.shape))
        values[self.model.rows] = self._residual(g)
        slack[self.model.rows] = self.model.factored.slack(g)
        return Residuals(values, slack)

    def variance(self, lam: Array) -> Variance:
        sigma, shares = self.spectrum.sigma, self.shares()
        noise = shares.seen @ (filter_factors(sigma, lam) / sigma).T ** 2 + shares.free[:, None]
        held_back = shares.seen @ complements(sigma, lam).T ** 2 + shares.unseen[:, None]
        return Variance(noise, held_back / np.maximum(lam**2, TINY**0.5))

    def shares(self) -> Shares:
        parts, n = self.model.parts, self.model.shape[1]
        hidden = len(parts.X) - parts.X.shape[1] - parts.Z.shape[1]
        free = np.sum(parts.Z[:n] ** 2, axis=1)
        return Shares(parts.X[:n] ** 2, free, self.model.factored.unseen()[:n], hidden)

    def scattered(self, variances: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """A random x for each row of `variances`, and the variance of each entry over the rows.

        A row is for the data along the free directions, then Lx along each singular vector, and
        last Lx along the unseen ones. White noise is projected on those, so that their signs,
        which rounding decides, play no part.
        """
        parts, shares, n = self.model.parts, self.shares(), self.model.shape[1]
        free, seen, unseen = np.split(np.sqrt(variances.T), [1, -1])
        L = np.eye(n) if self.L is None else self.L
        white = rng.standard_normal((len(L), len(variances)))
        x = parts.X[:n] @ ((seen - unseen) * ((L @ parts.X[:n]).T @ white))
        x += parts.Z[:n] @ (parts.Q.T @ rng.standard_normal((len(parts.Q), len(variances)))) * free
        if shares.hidden:
            inverse = self.model.factored.penalty[0]
            whole = np.eye(len(parts.X), n) if inverse is None else inverse
            any_x = whole @ ((L @ whole[:n]).T @ white)
            x += unseen * (any_x - parts.Z @ (parts.Q.T @ self.model.factored.A @ any_x))[:n]
        table = np.column_stack([shares.free, shares.seen, shares.unseen])
        return x.T, table @ variances.mean(axis=0)

    def recovered(self, x: Array, lam: Array) -> Array:
        V = self.model.parts.X[: len(x)]
        return V @ (filter_factors(self.spectrum.sigma, lam).T * (V.T @ x))

    def reweighted(self, factors: Array, columns: Indices) -> "BoundMatrix":
        return BoundMatrix(self.model.reweighted(factors), self.data[:, columns])

    def signatures(self, probes: Callable[[int], Array]) -> Array:
        design = self.model.design
        sizes = column_norms(design)  # so that a column in small units counts too
        return design @ (probes(len(sizes)) / np.where(sizes > 0, sizes, 1)[:, None])

    def with_intercept(self, columns: Indices) -> "BoundMatrix":
        model = self.model
        return BoundMatrix(
            Tikhonov(model.design, model.L, model.weights, True), self.data[:, columns]
        )

    def dependent_rows(self) -> Indices:
        basis = np.hstack([self.model.parts.U, self.model.parts.Q])
        rank = basis.shape[1]
        # Rows derived from others are usually appended to them.
        if np.linalg.cond(basis[:rank]) < len(basis):
            return self.model.rows[rank:]
        return self.model.rows[qr(basis.T, mode="r", pivoting=True)[1][rank:]]

    def system(self) -> System:
        model, n = self.model, self.model.shape[1]
        A, L = model.whiten(model.design[:, :n]), model.L
        penalty = None if L is None else lambda x: L.T @ (L @ x)
        constant = model.root_weights[:, 0] if model.design.shape[1] > n else None
        return System(A.__matmul__, A.T.__matmul__, penalty, self._white, n, constant)

    @cached_property
    def _split(self) -> tuple[Array, Array]:
        return self.model.parts.split(self._white)

    @cached_property
    def _cosines(self) -> Cosines:
        parts = self.model.parts
        return Cosines(parts.U, parts.Q, len(parts.U))

    def _residual(self, g: Array) -> Array:
        return self.model.parts.residual(g, *self._split)
