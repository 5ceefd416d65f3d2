"""How stationary noise looks to a model whose singular vectors are known along the rows.

The noise is taken to be independent from one frequency to the next, which is the approximation of
Whittle (1953), "The analysis of multiple stationary time series". Cosines stand for his waves.
"""

import numpy as np
from scipy.fft import dct, next_fast_len

from noisefit.checks import Array
from noisefit.models.protocol import Densities, Response
from noisefit.precision import NEGLIGIBLE

FREQUENCIES = 512  # beyond which neighbouring cosines are pooled


class Cosines:
    """F pools of cosines along the rows. U and Q hold the penalised and the free directions."""

    def __init__(self, U: Array, Q: Array, samples: int) -> None:
        self.size = next_fast_len(samples, real=True)
        self.starts = np.arange(0, self.size, 1 + self.size // FREQUENCIES)
        widths = np.diff(self.starts, append=self.size)
        self.shares = widths / self.size  # (F,) of all the cosines
        self.widths = self.shares * samples  # (F,) in samples
        self.omega = np.pi * (self.starts + widths / 2) / self.size  # (F,) radians a sample
        self.inside = self.power(U)  # (F, r)
        # How much of each pool lies outside the range; together they make up the spare samples.
        left = self.widths - self.inside.sum(axis=1) - self.power(Q).sum(axis=1)
        left = np.maximum(left, NEGLIGIBLE**2)
        self.left = left * (samples - U.shape[1] - Q.shape[1]) / left.sum()

    def power(self, columns: Array) -> Array:
        """The squared norm of each column within each pool."""
        return np.add.reduceat(dct(columns, n=self.size, axis=0, norm="ortho") ** 2, self.starts)


def lagged(columns: Array) -> Array:
    """Each column's products of neighbours, mirrored at the ends: Σ cos ω × a cosine's power."""
    return (
        np.einsum("ij,ij->j", columns[1:], columns[:-1]) + (columns[0] ** 2 + columns[-1] ** 2) / 2
    )


def stationary_response(cosines: Cosines, densities: Densities, outside: Array) -> Response:
    """Each kind is a variance for every cosine, and a singular vector takes the mean of its own.

    `outside` is the (m, k) data outside the model's range.
    """
    shapes, floors = densities(cosines.omega, cosines.size)
    density = shapes + floors[:, None]
    density /= (density @ cosines.shares)[:, None]
    variance = density @ cosines.inside
    # Taking the range out of the noise moves power to wherever the singular vectors reach.
    taken = np.minimum(cosines.inside.sum(axis=1) / cosines.widths, 1)
    each = variance / cosines.inside.sum(axis=0)  # a node of an operator stands for many vectors
    seen = (1 - taken) * density + each @ cosines.inside.T / cosines.widths
    return Response(
        rho=density @ (np.cos(cosines.omega) * cosines.shares),
        floored=floors > 0,
        variance=variance,
        log_det=np.log(seen) @ cosines.left,
        trace=density @ cosines.left,
        trace_square=density**2 @ cosines.left,
        outside=1 / seen @ cosines.power(outside),
    )
