"""Predict the noise in a new reading from the residuals beside it, which is simple kriging.

A share of the noise is correlated, with a Matérn covariance, and the rest is white. The share, the
range and the smoothness are those under which the residuals best predict each other.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import stdtrit

from noisefit.checks import Array, Indices
from noisefit.linear.sweep import PILOT_ROWS, blocks, thinned
from noisefit.precision import TINY

SIDE_COUNT = 3  # residuals to each side
SHARES = (0.3, 0.6, 0.9, 0.995)
RANGES = np.geomspace(0.5, 50, 6)  # in spacings


@dataclass(frozen=True)
class Matern:
    share: float = 0.0
    length: float = 1.0
    smooth: bool = False  # of order 3/2, or else 1/2, which is AR(1)

    def __call__(self, lags: Array) -> Array:
        distances = np.abs(lags) / self.length
        return self.share * (1 + self.smooth * distances) * np.exp(-distances)


class Kriging:
    """Residuals `z` of one variance, at rising times `t`."""

    def __init__(self, t: Array, z: Array) -> None:
        self.t, self.z = t, z
        self.reach = min(2 * SIDE_COUNT, len(t) - 1)
        spacing = np.median(np.diff(np.unique(t)))
        rivals = [Matern(*each) for each in product(SHARES, spacing * RANGES, (False, True))]
        rows = thinned(np.arange(len(t)), PILOT_ROWS)

        def deviance(covariance: Matern) -> float:
            errors, variances = self.held_out(covariance, rows)
            misfit = len(rows) * np.log(np.mean(errors**2 / variances) + TINY)
            # White noise has as much of the prior as all its rivals together.
            return (
                misfit + np.log(variances).sum() + 2 * np.log(len(rivals)) * (covariance.share > 0)
            )

        self.covariance = min([Matern(), *rivals], key=deviance)
        errors, variances = self.held_out(self.covariance, thinned(np.arange(len(t))))
        self.errors = np.sort(errors / np.sqrt(variances))

    def __call__(self, at: Array) -> Array:
        """The expected residual, the share of the variance that is left, and the weights' sum."""
        first = np.clip(np.searchsorted(self.t, at) - SIDE_COUNT, 0, len(self.t) - self.reach)
        window = first[:, None] + np.arange(self.reach)
        return np.hstack([self.kriged(self.covariance, at[i], window[i]) for i in blocks(len(at))])

    def quantiles(self, shares: Array) -> Array:
        """Of the standardised errors, whatever their law. Beyond those seen, it is Student's."""
        n = len(self.errors)
        seen = stdtrit(n, np.arange(1, n + 1) / (n + 1))
        wanted = stdtrit(n, shares)
        return np.interp(wanted, seen, self.errors) * np.maximum(np.abs(wanted) / seen[-1], 1)

    def held_out(self, covariance: Matern, rows: Indices) -> tuple[Array, Array]:
        first = np.clip(rows - SIDE_COUNT, 0, len(self.t) - self.reach - 1)
        window = first[:, None] + np.arange(self.reach)
        means, variances, _ = self.kriged(
            covariance, self.t[rows], window + (window >= rows[:, None])
        )
        return self.z[rows] - means, variances

    def kriged(self, covariance: Matern, at: Array, window: Indices) -> Array:
        near = self.t[window]
        among = covariance(near[:, None] - near[..., None])
        among += (1 - covariance.share) * np.eye(self.reach)
        with_new = covariance(near - at[:, None])
        weights = np.linalg.solve(among, with_new[..., None])[..., 0]
        explained = np.vecdot(weights, with_new)
        return np.array([np.vecdot(weights, self.z[window]), 1 - explained, weights.sum(axis=1)])
