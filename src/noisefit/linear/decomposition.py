"""The one decomposition: an SVD of the penalised part of a least-squares problem."""

from dataclasses import dataclass

import numpy as np

from noisefit.checks import Array
from noisefit.linear.spectrum import Spectrum
from noisefit.linear.svd import column_norms, plain_svd, svd

MEMORY_LIMIT = 8 * 2**30  # bytes of working memory that one decomposition may need


@dataclass(frozen=True)
class Decomposition:
    """Factors with which x = X diag(f/σ) Uᵀb + Z Qᵀb, for filter factors f.

    The columns of U and Q are orthonormal together. Q spans the data that are fitted at no
    penalty, and `sigma` holds the positive (generalised) singular values, largest first.
    """

    U: Array
    sigma: Array
    X: Array
    Q: Array
    Z: Array
    graded: bool  # whether the columns differ so much in size that each kept its own accuracy

    @property
    def spare(self) -> int:
        """How many directions of the data no choice of x can reach."""
        return len(self.U) - self.U.shape[1] - self.Q.shape[1]

    def centre(self, b: Array) -> Array:
        """Remove the part of b that is fitted at no penalty, lest it swamp the rest."""
        return b - self.Q @ (self.Q.T @ b) if self.Q.size else b

    def split(self, b: Array) -> tuple[Array, Array]:
        """Return the coefficients Uᵀb, and the part of b outside the model's range."""
        b = self.centre(b)
        c = self.U.T @ b
        return c, b - self.U @ c if self.spare else np.zeros_like(b)

    def residual(self, g: Array, c: Array, outside: Array) -> Array:
        """What is left of the data that `split` took, given (r, k) complements g = 1 − f."""
        return outside + self.U @ (g * c)

    def solve(self, b: Array, f: Array) -> Array:
        """x for each column of b, given a column of filter factors for each."""
        c = self.U.T @ self.centre(b)
        return self.X @ (f / self.sigma[:, None] * c) + self.Z @ (self.Q.T @ b)

    def spectrum(self, c: Array, outside: Array, unknowns: int) -> Spectrum:
        """Square what `split` returned. Any intercept comes after so many `unknowns`."""
        counts, lengths = np.ones(len(self.sigma)), column_norms(self.X[:unknowns])
        left = column_norms(outside) ** 2
        return Spectrum(self.sigma, counts, c**2, left, len(self.U), self.Q.shape[1], lengths)


def working_memory(m: float, n: float) -> float:
    """The bytes that it takes to decompose an m × n matrix."""
    return 8 * (4 * m * n + 5 * min(m, n) ** 2)


def fits_in_memory(m: float, n: float) -> bool:
    return working_memory(m, n) <= MEMORY_LIMIT


def check_size(name: str, shape: tuple[int, ...]) -> None:
    """Refuse a matrix that is too large to decompose, before anything is allocated."""
    if len(shape) == 2 and not fits_in_memory(*map(float, shape)):
        raise ValueError(
            f"{name} is too large: decomposing {shape[0]:,} × {shape[1]:,} takes about "
            f"{working_memory(*map(float, shape)) / 2**30:,.0f} GiB and the limit is "
            f"{MEMORY_LIMIT // 2**30} GiB. Use fewer rows or unknowns, give solve a sparse "
            "matrix or a LinearOperator, or use noisefit.Blur if the model is a convolution"
        )


def decompose(A: Array, inverse: Array | None, null: Array, error: float) -> Decomposition:
    """Decompose A, given the penalty's pseudo-inverse and a basis of its null space.

    `inverse=None` stands for an identity penalty on the leading columns of A. `error` is the
    relative rounding error in A, below which a singular value counts as zero.
    """
    n, free = null.shape
    penalised = A[:, : n - free] if inverse is None else A @ inverse
    norms = column_norms(penalised)
    if np.isinf(norms).any():
        raise ValueError("A is too large in its values, whose squares overflow; change its units")
    # Columns in very different units hide small singular values from an ordinary SVD.
    spread = norms.max(initial=0) / norms[norms > 0].min(initial=np.inf)
    graded = inverse is None and bool(spread > (1e3 if n <= 50 else 1e8))
    if not free:
        U, sigma, V = svd(penalised, norms, graded, error)
        X = V if inverse is None else inverse @ V
        return Decomposition(U, sigma, X, np.empty((len(A), 0)), null, graded)

    Q, Z = unpenalised(A, null, error)
    # Reflections, unlike a projection, keep even the last columns of U orthogonal to Q.
    W, T = reflections(Q)
    U, sigma, V = svd(penalised[free:] - W[free:] @ (T.T @ (W.T @ penalised)), norms, graded, error)
    U = np.vstack([np.zeros((free, len(sigma))), U])
    U -= W @ (T @ (W.T @ U))
    X = np.vstack([V, np.zeros((free, len(sigma)))]) if inverse is None else inverse @ V
    return Decomposition(U, sigma, X - Z @ ((Q.T @ penalised) @ V), Q, Z, graded)


def reflections(Q: Array) -> tuple[Array, Array]:
    """W and T for which I − WTWᵀ is orthogonal, and begins with ± the columns of Q."""
    raw, tau = np.linalg.qr(Q, mode="raw")  # Householder's vectors, and their factors
    W = np.tril(raw.T, -1) + np.eye(*Q.shape)
    return W, np.linalg.inv(np.eye(len(tau)) + tau[:, None] * np.triu(W.T @ W, 1)) * tau


def unpenalised(A: Array, null: Array, error: float) -> tuple[Array, Array]:
    """Return orthonormal Q, and Z in the span of `null`, such that AZ = Q."""
    sizes = column_norms(np.abs(A) @ np.abs(null))
    null = null / np.where(sizes > 0, sizes, 1)
    Q, s, Vt = plain_svd(A @ null)
    if len(s) < null.shape[1] or s[-1] <= 100 * error:
        raise ValueError(
            "the solution is not unique: the data say nothing about a direction that is not "
            "penalised. Add rows, drop the intercept, or use an L that penalises that direction"
        )
    return Q, null @ Vt.T / s
