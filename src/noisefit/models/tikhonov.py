"""The public face of a dense model: it checks and weights the input, and shapes the results."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisefit.checks import Array, aligned, finite, lambdas, right_hand_sides, row_weights
from noisefit.linear.decomposition import check_size
from noisefit.linear.factored import Factored
from noisefit.linear.folds import fold_labels
from noisefit.linear.penalties import split_penalty
from noisefit.linear.refit import fold_squares
from noisefit.linear.shortcut import loo_residuals, loo_squares
from noisefit.linear.spectrum import Spectrum, filter_factors
from noisefit.linear.sweep import filtered_products


class Tikhonov:
    """Minimise Σ wᵢ(Ax + β − b)ᵢ² + λ²‖Lx‖² for any b and λ, from one decomposition.

    Every method takes `b` as (m,) or (m, k) and λ as a number or (p,). Its result gains
    an axis of p, and then one of k. λ = 0 and λ = ∞ give the limiting fits.
    Scores are means of wᵢ × squared error over the rows of positive weight.

    Parameters
    ----------
    A : (m, n) array
        Tall, square or wide. A sparse matrix is made dense.
    L : (q, n) array, optional
        The penalty, which may have a null space; see `difference`. Default: the identity.
    weights : (m,) array, optional
        Row i has noise variance noise_std²/wᵢ. A zero weight drops the row from the fit.
    intercept : bool
        Whether to fit an unpenalised constant β.

    Other Parameters
    ----------------
    b : (m,) or (m, k) array
        In the methods below, the data.
    lam : float or (p,) array
        The λ at which to fit, or several.
    lams : float or (p,) array
        The values of λ to score.
    paired : bool
        Whether `lam` holds one λ for each column of b, in which case it adds no axis.

    Examples
    --------
    >>> model = Tikhonov([[1, 0], [1, 1], [1, 2], [1, 4]])
    >>> print(model.loo([1, 3, 4, 9], [0, 1]).round(4))
    [1.1806 1.9956]
    """

    def __init__(
        self,
        A: Any,
        L: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        intercept: bool = False,
    ) -> None:
        check_size("A", getattr(A, "shape", ()))
        aligned(A=A, weights=weights)
        self._labelled = A.iloc[:, :0] if hasattr(A, "columns") else None  # a table's index alone
        A = finite("A", A, (2,))
        m, n = self.shape = A.shape
        if L is not None:
            check_size("L", (max((n, *getattr(L, "shape", ()))), n))
            L = finite("L", L, (2,))
            if L.shape[1] != n:
                raise ValueError(f"L has {L.shape[1]} columns but A has {n}; they must agree")
        w = row_weights(weights, m)
        self.design = np.column_stack([A, np.ones(m)]) if intercept else A.copy()
        self.L = None if L is None else L.copy()
        self._penalty = split_penalty(L, n, intercept)
        self._decompose(w)

    def _decompose(self, weights: Array) -> None:
        self.weights = weights
        self.rows = np.flatnonzero(weights)
        self.root_weights = np.sqrt(weights[self.rows])[:, None]
        self._uneven = bool((weights != 1).any())
        self.factored = Factored(self.whiten(self.design), self._penalty, self.rows)
        self.parts = self.factored.parts

    def reweighted(self, factors: Array) -> "Tikhonov":
        """The same design and penalty, with each row's weight multiplied by its factor."""
        if (factors == 1).all():
            return self
        model = copy(self)
        model._decompose(self.weights * factors)
        return model

    def whiten(self, b: Array) -> Array:
        """Scale the rows of (m, k) data to equal noise, dropping those of zero weight."""
        return b[self.rows] * self.root_weights if self._uneven else b

    def spectrum(self, b: ArrayLike) -> Spectrum:
        """The singular values, with the data's power along each singular vector."""
        split = self.parts.split(self.whiten(self.as_columns(b)[0]))
        return self.parts.spectrum(*split, self.shape[1])

    def df(self, lam: ArrayLike) -> Array:
        """Degrees of freedom: the trace of the hat matrix."""
        lams, shape = lambdas(lam)
        return self.spectrum(np.zeros(self.shape[0])).df(lams).reshape(shape)[()]

    def leverage(self, lam: ArrayLike) -> Array:
        """The diagonal of the hat matrix, (m,) for each λ."""
        lams, shape = lambdas(lam)
        U, Q = self.parts.U, self.parts.Q
        h = np.zeros((self.shape[0], len(lams)))
        h[self.rows] = U**2 @ filter_factors(self.parts.sigma, lams).T + (Q**2).sum(axis=1)[:, None]
        return h.reshape(len(h), *shape)

    def coefficients(self, b: ArrayLike, lam: ArrayLike, *, paired: bool = False) -> Array:
        """The solution x, followed by the intercept if there is one."""
        (B, columns), (lams, shape) = self.as_columns(b), lambdas(lam)
        parts, B = self.parts, self.whiten(B)
        f = filter_factors(parts.sigma, lams)
        if paired:
            if len(lams) != B.shape[1]:
                raise ValueError(f"lam has {len(lams)} values but b has {B.shape[1]} columns")
            return parts.solve(B, f.T).reshape(-1, *columns)
        x = filtered_products(parts.X, f / parts.sigma, parts.U.T @ parts.centre(B))
        return (x + parts.Z @ (parts.Q.T @ B)).swapaxes(0, 1).reshape(-1, *shape, *columns)

    def solution(self, b: ArrayLike, lam: ArrayLike, *, paired: bool = False) -> Array:
        """The solution x, (n,) for each λ and column of b."""
        return self.coefficients(b, lam, paired=paired)[: self.shape[1]]

    def fitted(self, b: ArrayLike, lam: ArrayLike, *, paired: bool = False) -> Array:
        """The fitted values Ax + β."""
        return np.tensordot(self.design, self.coefficients(b, lam, paired=paired), 1)

    def loo_residuals(self, b: ArrayLike, lam: ArrayLike) -> Array:
        """Each bᵢ less its prediction from all the other rows, in the units of b."""
        (B, columns), (lams, shape) = self.as_columns(b), lambdas(lam)
        errors = loo_residuals(self.factored, self.whiten(B), lams)
        errors = (errors / self.root_weights).swapaxes(0, 1)
        if len(self.rows) < len(B):  # a row of zero weight was never in the fit
            kept, errors = errors, B[:, None] - self.fitted(B, lams)
            errors[self.rows] = kept
        return errors.reshape(len(B), *shape, *columns)

    def loo(self, b: ArrayLike, lams: ArrayLike) -> Array:
        """The exact leave-one-out mean square."""
        (B, columns), (lams, shape) = self.as_columns(b), lambdas(lams)
        total = loo_squares(self.factored, self.whiten(B), lams)
        return (total / len(self.rows)).reshape(shape + columns)[()]

    def gcv(self, b: ArrayLike, lams: ArrayLike) -> Array:
        """Generalised cross-validation: leave-one-out with every leverage set to the mean."""
        (B, columns), (lams, shape) = self.as_columns(b), lambdas(lams)
        return self.spectrum(B).gcv(lams).reshape(shape + columns)[()]

    def kfold(
        self,
        b: ArrayLike,
        lams: ArrayLike,
        folds: int | ArrayLike = 4,
        *,
        scheme: str = "interleaved",
        rng: Any = 0,
    ) -> Array:
        """The k-fold mean square, by refitting without each fold at the same λ.

        Parameters
        ----------
        folds : int or (m,) array
            The number of folds, or one label for each row.
        scheme : str
            How rows are dealt into that many folds: "interleaved", "random" or "blocked".
        rng : int or Generator
            The seed or generator for random folds.
        """
        (B, columns), (lams, shape) = self.as_columns(b), lambdas(lams)
        if np.ndim(folds):
            folds = fold_labels(len(B), folds)[self.rows]
        labels = fold_labels(len(self.rows), folds, scheme, rng)
        total = fold_squares(self.factored, self.whiten(B), labels, lams)
        return (total / len(self.rows)).reshape(shape + columns)[()]

    def as_columns(self, b: ArrayLike) -> tuple[Array, tuple[int, ...]]:
        """Return b as (m, k), with the trailing shape that results should have."""
        aligned(A=self._labelled, b=b)
        return right_hand_sides(b, self.shape[0])
