"""Share an error that is known along the spectrum among the entries of x."""

import numpy as np

from noisefit.checks import Array
from noisefit.choice.auto.bins import Bins
from noisefit.linear.spectrum import complements, filter_factors
from noisefit.models.protocol import Bound, Decomposed, Products
from noisefit.precision import ACCUMULATED_ERROR, ARITHMETIC, TINY


class ExactShares:
    """For a model that has its singular vectors: each bin's error is shared as its own are."""

    def __init__(self, bound: Decomposed, bins: Bins, lam: Array) -> None:
        shares = bound.shares()
        self.table = np.column_stack([shares.free, bins.total(shares.seen.T).T, shares.unseen])
        # Rounding mixes the faintest vectors with the unseen ones, but leaves their span alone.
        mixed = np.r_[False, bins.sigma < min(ACCUMULATED_ERROR * bins.sigma[0], lam.min()), True]
        self.table[:, mixed] = self.table[:, mixed].sum(axis=1, keepdims=True)
        self.free = float(shares.free.sum())
        self.unseen = float(shares.hidden)

    def __call__(self, errors: Array) -> Array:
        """Each entry's noise and bias, (2, n, k), from those along the spectrum, (2, g + 2, k)."""
        return self.table / np.maximum(self.table.sum(axis=0), TINY) @ errors


class ApproximateShares:
    """For any other model: the totals are shared as they would be if the penalty were right."""

    def __init__(self, bound: Bound, lam: Array, size: int) -> None:
        spectrum = bound.spectrum
        variance = bound.variance(lam)
        self.shapes = np.array(np.broadcast_arrays(variance.noise, variance.bias))
        self.axes = tuple(range(1, self.shapes.ndim - 1))
        self.totals = size * self.shapes.mean(axis=self.axes)
        gains = filter_factors(spectrum.sigma, lam) * spectrum.lengths / spectrum.sigma
        left = np.min(self.totals[0] - gains**2 @ spectrum.counts)
        self.free = max(float(left), 0) if spectrum.free else 0
        self.unseen = max(size - spectrum.free - spectrum.counts.sum(), 0)
        if self.unseen < 1:  # any bias that the spectrum does not know of comes from an open edge
            seen = complements(spectrum.sigma, lam) ** 2 @ (spectrum.counts * spectrum.lengths**2)
            self.totals[1] = np.minimum(self.totals[1], seen / lam**2)

    def __call__(self, errors: Array) -> Array:
        scale = errors.sum(axis=1) / np.maximum(self.totals, TINY)
        return self.shapes * np.expand_dims(scale, self.axes)


def intercept_bias(bound: Bound, bins: Bins, lam: Array) -> Array | float:
    """The squared bias from the part of x that an intercept can imitate, such as x's own mean.

    The intercept moves that direction far down the spectrum, where the explanations expect little.
    But x is as large along it as if it had stayed among the components that are seen as strongly.
    """
    if not isinstance(bound, Products):
        return 0
    system = bound.system()
    if system.constant is None or system.penalty:  # differences leave x's mean free already
        return 0
    direction = system.adjoint(system.constant[:, None]) / np.linalg.norm(system.constant)
    strength = np.linalg.norm(direction)
    weaker = bins.sigma <= strength * (1 + ARITHMETIC)
    if not weaker.any():
        return 0
    direction /= strength
    gains = filter_factors(bins.sigma, lam) / bins.sigma
    squares = gains.T**2 * bins.total(bound.spectrum.power) / bins.counts[:, None]
    size = squares[weaker].max(axis=0)
    return size * (direction - bound.recovered(direction, lam)) ** 2
