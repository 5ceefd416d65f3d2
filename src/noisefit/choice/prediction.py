"""Fit for predicting new rows: an average of ridge fits over λ, by the votes of two judges.

Leave-one-out assumes nothing about the coefficients, but is at the mercy of a few rows. The
restricted likelihood (REML) is steady, but assumes that they are alike in standard units. Each
judge averages the fits, as in Bayesian model averaging, and the two averages count equally.

The choices here were made on `studies.tables.DESIGN`, and on simulated tables.
"""

from dataclasses import replace

import numpy as np

from noisefit.checks import Array
from noisefit.choice.search import search_range
from noisefit.linear.spectrum import Spectrum, complements, filter_factors, standardised
from noisefit.precision import TINY
from noisefit.ties import tie_labels


def belief(prior: Array, scores: Array, samples: int) -> Array:
    """Shares in proportion to prior × score^(−samples/2), which add up to one in each column.

    That is the likelihood of so many normal errors, if the score is their mean square.
    """
    logs = np.log(np.maximum(scores, TINY))
    shares = (prior + TINY) * np.exp(-samples / 2 * (logs - logs.min(axis=0)))
    return shares / shares.sum(axis=0)


def standard_sigma(sigma: Array, loadings: Array) -> Array:
    """What stands for each singular value once the columns are scaled to one length.

    Their mean square is one. Equal singular values share a mean, as rounding decides their vectors.
    """
    labels = tie_labels(sigma, sigma)
    squares = np.bincount(labels, standardised(sigma, loadings)[0]) / np.bincount(labels)
    return np.sqrt(squares[labels] / squares[labels].mean())


def prior_weights(factors: Array, standard: Array) -> Array:
    """A column of weights for p fits, given their (p, r) filter factors with λ rising.

    It starts even in df, so a stretch of λ over which the fit does not change counts for nothing.
    It is then divided by one plus the coefficients' mean variance inflation factor. So a
    direction in which the columns barely differ, perhaps by rounding alone, is fitted only on
    evidence that is in proportion to the harm that it could do.
    """
    even = np.abs(np.gradient(factors.sum(axis=1)))
    inflation = np.mean((factors / standard) ** 2, axis=1)
    return (even / (1 + inflation))[:, None]


def by_loo(spectrum: Spectrum, standard: Array, lams: Array, loo: Array) -> Array:
    """The (r, k) filter factors of the average fit, given the leave-one-out mean squares."""
    factors = filter_factors(spectrum.sigma, lams)
    return factors.T @ belief(prior_weights(factors, standard), loo, spectrum.samples)


def by_likelihood(spectrum: Spectrum, standard: Array) -> Array:
    """The same average by the likelihood, for which the `standard` values take the place of σ."""
    lams = search_range(standard)
    factors = filter_factors(standard, lams)
    scores = replace(spectrum, sigma=standard).reml(lams)
    prior = prior_weights(factors, standard)
    return factors.T @ belief(prior, scores, spectrum.samples - spectrum.free)


def equivalent_lam(spectrum: Spectrum, lams: Array, factors: Array) -> Array:
    """The one λ that spends as many degrees of freedom as each column of `factors`, (k,)."""
    kept = filter_factors(spectrum.sigma, lams).sum(axis=1)
    stopped = complements(spectrum.sigma, lams).sum(axis=1)
    odds = np.maximum(np.sum(1 - factors, axis=0), stopped[0]) / factors.sum(axis=0)
    # These odds rise almost as a power of λ, even where the df have levelled off.
    return np.exp(np.interp(np.log(odds), np.log(stopped / kept), np.log(lams)))
