"""Symmetric banded matrices, stored as (n, WIDTH) arrays with band[j, d] = A[j, j + d]."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from noisefit.checks import Array
from noisefit.linear.sweep import BLOCK_ENTRIES
from noisefit.precision import ACCUMULATED_ERROR, ROUNDING_ERROR, TINY

WIDTH = 5  # a fourth difference ties five neighbouring coefficients together
TWICE = np.array([1.0, 2, 2, 2, 2])  # how often each diagonal occurs in the whole matrix

# In the recurrence for entry (j, j + d) of the inverse, the k-th term is entry (j + k, j + d).
# This is how much further on that entry lies in the flattened band.
_D, _K = np.mgrid[:WIDTH, 1:WIDTH].reshape(2, -1)
_AHEAD = np.minimum(_K, _D) * WIDTH + np.abs(_K - _D) - _D
_REACH = int(_AHEAD.max())
BLOCK = BLOCK_ENTRIES // (WIDTH * _REACH)  # rows of the inverse that are found at a time


def shifted(values: Array, count: int) -> Array:
    """Row a holds the values from the a-th onward, cut to one length."""
    values = np.ascontiguousarray(values)
    return np.ndarray((count, len(values) - count + 1), values.dtype, values, 0, values.strides * 2)


def overlapped(rows: Array) -> Array:
    """The transpose of `shifted`: add up the rows, with row a moved along by a."""
    count, length = rows.shape
    total = np.zeros(length + count - 1)
    for a, row in enumerate(rows):
        total[a : a + length] += row
    return total


def blocks_of(band: Array) -> Array:
    """The 4 × 4 blocks along the diagonal: [a, b, j] is A[j + a, j + b]."""
    count = len(band) - 3
    blocks = np.empty((4, 4, count))
    for a in range(4):
        blocks[a, a:] = blocks[a:, a] = band[a : a + count, : 4 - a].T
    return blocks


def from_blocks(blocks: Array) -> Array:
    """The band of the sum of such blocks."""
    count = blocks.shape[-1]
    band = np.zeros((count + 3, WIDTH))
    for a in range(4):
        band[a : a + count, : 4 - a] += blocks[a, a:].T
    return band


def multiply(band: Array, x: Array) -> Array:
    return blas.dsbmv(WIDTH - 1, 1.0, band.T, x, lower=1)


def outer(x: Array, y: Array) -> Array:
    """The band of xyᵀ, on and above its diagonal."""
    return x[:, None] * shifted(np.concatenate([y, np.zeros(WIDTH - 1)]), WIDTH).T


def scaled_inverse(matrix: Array) -> Array:
    """Of a small, full matrix whose unknowns come in different units, and may be undetermined."""
    sizes = np.sqrt(np.where(matrix.diagonal() > TINY, matrix.diagonal(), 1))
    scaled = matrix / sizes / sizes[:, None] + ACCUMULATED_ERROR * np.eye(len(sizes))
    return np.linalg.inv(scaled) / sizes / sizes[:, None]


def normal_draws(band: Array, count: int, rng: np.random.Generator) -> Array:
    """Normal vectors, a row each, whose covariance has this band.

    Each entry is regressed on the four after it. That is exact if the covariance has a banded
    inverse, as one spline's has. Otherwise it is the completion of greatest entropy.
    """
    n = len(band)
    sizes = np.sqrt(np.r_[band[:, 0], np.ones(WIDTH - 1)]) + TINY
    padded = np.vstack(
        [band / outer(sizes[:n], sizes[:n]).clip(TINY), np.eye(1, WIDTH).repeat(4, 0)]
    )
    a, b = np.indices((WIDTH, WIDTH))
    blocks = padded[np.arange(n)[:, None, None] + np.minimum(a, b), np.abs(a - b)]
    values, vectors = np.linalg.eigh(blocks)
    rows = np.einsum("jk,jak->ja", vectors[:, 0] / np.maximum(values, ROUNDING_ERROR), vectors)
    factor = rows / np.sqrt(rows[:, :1])
    white = rng.standard_normal((count, n))
    return lapack.dtbtrs(factor.T, white.T, uplo="L", trans="T")[0].T * sizes[:n]


@dataclass(frozen=True)
class Cholesky:
    """The factor of a positive definite banded matrix."""

    factor: Array

    @classmethod
    def of(cls, band: Array) -> "Cholesky":
        factor, failed = lapack.dpbtrf(band.T, lower=1)
        if failed:
            raise np.linalg.LinAlgError("the spline's equations are not positive definite")
        return cls(factor.T)

    def solve(self, right: Array) -> Array:
        return lapack.dpbtrs(self.factor.T, right, lower=1)[0]

    def log_det(self) -> float:
        return 2 * float(np.log(self.factor[:, 0]).sum())

    def inverse(self) -> Array:
        """The entries of the inverse S that lie within the band.

        With A = LDLᵀ, they obey S[j, i] + Σₖ L[j + k, j]·S[j + k, i] = 1/D[j] if i = j, and zero
        if i > j (the recurrence of Takahashi, Fagan and Chin 1973). That is itself a banded
        triangular system in the wanted entries, so BLAS can run it.
        """
        n = len(self.factor)
        inverse = np.zeros((n + WIDTH, WIDTH))
        inverse[:n, 0] = self.factor[:, 0] ** -2
        for stop in range(n, 0, -BLOCK):
            start = max(stop - BLOCK, 0)
            rows = self.factor[start:stop]
            # The rows just past the block are known already, and get empty equations.
            system = np.zeros((len(rows) + WIDTH, WIDTH, _REACH + 1))
            system[:-WIDTH, _D, _AHEAD] = (rows / rows[:, :1])[:, _K]
            entries = inverse[start : stop + WIDTH].reshape(-1)
            bands = system.reshape(len(entries), -1).T
            entries[:] = blas.dtbsv(_REACH, bands, entries, lower=1, trans=1, diag=1)
        return inverse[:n]
