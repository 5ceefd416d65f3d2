"""Fit a table for prediction. Every result ends in an axis for the k targets."""

from dataclasses import dataclass, replace

import numpy as np

from noisefit.checks import Array
from noisefit.choice import prediction
from noisefit.choice.estimates import corrected
from noisefit.choice.search import search_range
from noisefit.linear.factored import Factored
from noisefit.linear.shortcut import loo_squares
from noisefit.linear.spectrum import Spectrum
from noisefit.models.tikhonov import Tikhonov
from noisefit.sklearn.table import TrainingTable


@dataclass(frozen=True)
class Spread:
    """The noise in a new reading, and the doubt about the fit, for each of k targets.

    The doubt is in units of the noise variance: xᵀ(XᵀWX + λ²I)⁻¹x, and the intercept's share.
    """

    noise_std: Array  # (k,)
    centre: Array  # (n,) of the training rows; zero without an intercept
    at_centre: float  # the doubt there
    directions: Array  # (n, r) orthonormal, and spanning the training rows
    along: Array  # (r, k) the doubt for a unit step along each
    across: Array  # (k,) and for one that leaves their span

    def __call__(self, X: Array) -> Array:
        """(rows, k)."""
        steps = X - self.centre
        inside = steps @ self.directions
        doubt = self.at_centre + inside**2 @ self.along
        if inside.shape != steps.shape:
            steps -= inside @ self.directions.T
            doubt += np.outer(np.einsum("ij,ij->i", steps, steps), self.across)
        return self.noise_std * np.sqrt(1 + doubt)


@dataclass(frozen=True)
class Regression:
    slopes: Array  # (n, k)
    intercept: Array
    alpha: Array
    df: Array
    spread: Spread


def regress_table(table: TrainingTable, intercept: bool) -> Regression:
    n = table.X.shape[1]
    samples = round(table.readings.sum())
    unit = table.weights.sum() / samples  # the mean weight of a reading
    weights = table.weights / unit
    # Measured from a row of its own, a constant column is exactly zero, and no offset costs digits.
    x_origin = table.X[0] * intercept
    y_origin = table.Y[0] * intercept
    model = Tikhonov(table.X - x_origin, weights=weights, intercept=intercept)
    parts = model.parts
    b = model.whiten(table.Y - y_origin)
    spectrum = replace(parts.spectrum(*parts.split(b), n), samples=samples)
    if parts.sigma.size:
        factors, lam, variance = average_fit(model.factored, b, spectrum, table.readings)
    else:
        factors, lam, variance = mean_alone(spectrum)
    slopes, constant = np.split(parts.solve(b, factors), [n])
    spread = Spread(
        noise_std=np.sqrt(variance),
        centre=weights @ table.X / samples * intercept,
        at_centre=intercept / samples,
        directions=parts.X[:n],
        along=1 / (parts.sigma[:, None] ** 2 + lam**2),
        across=1 / lam**2,
    )
    constant = constant.sum(axis=0) + y_origin - x_origin @ slopes
    return Regression(slopes, constant, lam**2 * unit, spectrum.df(lam), spread)


def average_fit(
    model: Factored, b: Array, spectrum: Spectrum, readings: Array
) -> tuple[Array, Array, Array]:
    """The filter factors with which to predict, the λ that is nearest, and the noise variance."""
    lams = search_range(spectrum.sigma)
    loo = loo_squares(model, b, lams, readings) / spectrum.samples
    loadings = model.parts.X[: len(model.parts.X) - spectrum.free] ** 2
    standard = prediction.standard_sigma(spectrum.sigma, loadings)
    first = prediction.by_loo(spectrum, standard, lams, loo)
    factors = (first + prediction.by_likelihood(spectrum, standard)) / 2
    lam = prediction.equivalent_lam(spectrum, lams, factors)
    scores = [np.interp(np.log(at), np.log(lams), c) for at, c in zip(lam, loo.T, strict=True)]
    return factors, lam, corrected(np.array(scores), spectrum, lam)


def mean_alone(spectrum: Spectrum) -> tuple[Array, Array, Array]:
    """The same when no column varies. A single row says nothing about the noise."""
    k = len(spectrum.outside)
    variance = spectrum.outside / spectrum.spare if spectrum.spare else np.full(k, np.inf)
    return np.empty((0, k)), np.full(k, np.inf), variance
