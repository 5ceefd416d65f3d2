"""The inner loop shared by leave-one-out, k-fold and the oracle's error."""

from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisefit.checks import Array

BLOCK_ENTRIES = 2**17  # residuals that are made at a time, which keeps them in the cache
CHUNK = 2**14  # or so many rows, where each takes several arrays
BLOCK_SIDE = 512  # the most rows or columns of residuals
PILOT_ROWS = 200  # on which to choose among a few rival predictors
ENOUGH = 2**14  # rows from which to read a spread or a trend; more are sampled evenly


@dataclass(frozen=True)
class PredictionErrors:
    """`target − basis·diag(factors[l])·c` for every l, kept in parts. See `sweep` for shapes."""

    target: Array
    basis: Array
    factors: Array
    c: Array

    def values(self) -> Array:
        """All of them, (p, m, k)."""
        return self.target - filtered_products(self.basis, self.factors, self.c)

    def squares(self, weights: Array | None = None) -> Array:
        """Their sum of squares over rows, (p, k)."""
        return sweep(self.target, self.basis, self.factors, self.c, weights)


def sweep(
    target: Array, basis: Array, factors: Array, c: Array, weights: Array | None = None
) -> Array:
    """Sum the squares of `target − basis·diag(factors[l])·c` over rows, for every l.

    `target` is (m, k), `basis` (m, r), `factors` (p, r), `c` (r, k), and the result (p, k).
    `weights` (p, m) multiply the squares. The p × m × k residuals are never held at once.
    """
    (m, r), p, k = basis.shape, len(factors), c.shape[1]
    total = np.zeros((p, k))
    for rows, columns in product(blocks(m, BLOCK_SIDE), blocks(k, BLOCK_SIDE)):
        part = target[rows, columns]
        for lams in blocks(p, BLOCK_ENTRIES // max(part.size, r * min(part.shape))):
            errors = filtered_products(basis[rows], factors[lams], c[:, columns])
            errors -= part
            if weights is None:
                total[lams, columns] += np.einsum("pmk,pmk->pk", errors, errors)
            else:
                errors *= errors
                total[lams, columns] += (weights[lams, None, rows] @ errors)[:, 0]
    return total


def blocks(length: int, most: int = CHUNK) -> list[slice]:
    """Cut a range into nearly equal slices, of `most` entries at most. There is always one."""
    count = ceil(length / max(most, 1)) or 1
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def thinned(values: NDArray[Any], enough: int = ENOUGH) -> NDArray[Any]:
    """At most about `enough` rows. The stride is odd, so that it crosses a picture's columns."""
    return values[:: len(values) // enough | 1]


def filtered_products(basis: Array, factors: Array, c: Array) -> Array:
    """basis·diag(f)·c for each row f of `factors`, as one matrix product; (p, m, k)."""
    (m, r), p, k = basis.shape, len(factors), c.shape[1]
    if k < m:  # scale whichever side is smaller
        scaled = (factors[:, None, :] * c.T).reshape(p * k, r)
        return (scaled @ basis.T).reshape(p, k, m).transpose(0, 2, 1)
    return ((factors[:, None, :] * basis).reshape(p * m, r) @ c).reshape(p, m, k)
