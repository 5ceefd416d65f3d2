"""The least-squares equations of a spline, and their solution under any penalty."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d

from noisefit.checks import Array
from noisefit.models.spline import banded
from noisefit.models.spline.basis import Basis
from noisefit.models.spline.penalty import Penalty, roughness
from noisefit.noise.readings import Readings
from noisefit.precision import ARITHMETIC, FRAGILE, ROUNDING_ERROR

# A difference's stiffness stays within these multiples of the data's weight on a
# coefficient, so that rounding never takes more than ten digits from the factorisation.
SOFTEST = ARITHMETIC
STIFFEST = 1e10
LOOSE = 1e-4  # the stiffness of the first fit


class Equations:
    """All that a fit needs from the samples, so that each further fit costs O(knots).

    Fits are found as changes to a first, close one. Sums of squares then involve only numbers
    of the size of the noise, however much larger the signal is.
    """

    def __init__(self, basis: Basis, readings: Readings) -> None:
        t, y, weights = readings.t, readings.y, readings.weights
        self.basis = basis
        self.grams = basis.grams(t, weights)
        self.gram = banded.from_blocks(self.grams)
        self.mass = float(weights.sum()) / basis.size
        # The same about each coefficient, if the readings on and beside its knots are lighter.
        near = np.interp(basis.padded[2:-2], t, weights) / weights.mean() * self.mass
        near += np.convolve(self.grams.sum(axis=(0, 1)), np.ones(4))
        self.masses = np.minimum(maximum_filter1d(near, 2 * banded.WIDTH - 1), self.mass)
        matrix = self.matrix(roughness(basis, 2), LOOSE * self.masses[1:-1])
        right = banded.overlapped(basis.projections(t, weights * y))
        self.start = banded.Cholesky.of(matrix).solve(right)
        residuals = y - basis.curve(self.start)(t)
        self.gradients = basis.projections(t, weights * residuals)
        self.gradient = banded.overlapped(self.gradients)
        self.start_rss = float(weights @ residuals**2)

    def misfits(self, coefficients: Array) -> Array:
        """Each interval's residual sum of squares, less that of the first fit."""
        change = banded.shifted(coefficients - self.start, 4)
        slope = np.einsum("abj,bj->aj", self.grams, change) - 2 * self.gradients
        return np.einsum("aj,aj->j", change, slope)

    def limited(self, stiffness: Array) -> Array:
        least = SOFTEST * self.masses[(len(self.masses) - len(stiffness)) // 2 :][: len(stiffness)]
        return np.minimum(np.maximum(stiffness, least), STIFFEST * self.mass)

    def matrix(self, penalty: Penalty, stiffness: Array) -> Array:
        band = self.gram + penalty.band(stiffness)
        band[:, 0] *= 1 + ROUNDING_ERROR  # so that the factor exists; it pulls toward the first fit
        return band

    def fit(self, penalty: Penalty, stiffness: Array) -> "Spline":
        stiffness = self.limited(stiffness)
        factor = banded.Cholesky.of(self.matrix(penalty, stiffness))
        pull = penalty.spread(stiffness * penalty.differences(self.start))
        change = factor.solve(self.gradient - pull)
        return Spline(self, penalty, stiffness, factor, self.start + change)


@dataclass(frozen=True, eq=False)
class Spline:
    """One penalised fit. Variances are in units of the noise's."""

    system: Equations
    penalty: Penalty
    stiffness: Array
    factor: banded.Cholesky
    coefficients: Array

    @cached_property
    def misfits(self) -> Array:
        return self.system.misfits(self.coefficients)

    @cached_property
    def differences(self) -> Array:
        return self.penalty.differences(self.coefficients)

    @cached_property
    def costs(self) -> Array:
        """What each difference adds to the penalty."""
        return self.stiffness * self.differences**2

    @cached_property
    def covariance(self) -> Array:
        """The band of the coefficients' posterior covariance."""
        return self.factor.inverse()

    @cached_property
    def shares(self) -> Array:
        """The degrees of freedom that each difference spends."""
        return np.maximum(1 - self.stiffness * self.penalty.variances(self.covariance), FRAGILE)

    @cached_property
    def dfs(self) -> Array:
        """The degrees of freedom, interval by interval: the sum of the leverages there."""
        return np.einsum("abj,abj->j", banded.blocks_of(self.covariance), self.system.grams)

    @property
    def sound(self) -> bool:
        """Whether two counts of the degrees of freedom agree, as they do unless rounding rules."""
        df = self.penalty.order + self.shares.sum()
        return bool(abs(self.dfs.sum() - df) < 0.1 + 0.01 * df)

    @cached_property
    def complexity(self) -> float:
        """The log-determinants in −2·log(restricted likelihood), up to the penalty's constant."""
        return self.factor.log_det() - float(np.log(self.stiffness).sum())

    @cached_property
    def objective(self) -> float:
        """The penalised sum of squares, which the fit minimises."""
        return self.system.start_rss + float(self.misfits.sum() + self.costs.sum())

    def deviance(self, variance: float) -> float:
        """−2·log(restricted likelihood), for noise of this variance."""
        return self.objective / variance + self.complexity
