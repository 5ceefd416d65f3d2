"""The standard deviation of the bulk of some errors, and how well a level is known."""

import numpy as np
from scipy.special import chdtr, chdtri, ndtri

from noisefit.checks import Array
from noisefit.precision import ARITHMETIC

CUT = 2.5  # standard deviations, past which a value may be signal; a wider cut lets more of it in
COVERAGE = 0.9  # of the noise level's interval, and of a band unless another is asked for
TAILS = np.array([1 - COVERAGE, 1 + COVERAGE]) / 2


def robust_std(values: Array, innocent: float = 0.0) -> float:
    """The spread about zero of the Gaussian bulk: a median, refined by trimmed squares.

    Values no larger than `innocent` are never trimmed. Coarsely rounded noise needs that, since
    it comes in rare, whole steps.
    """
    if not values.size:
        return 0.0
    innocent *= 1 + ARITHMETIC  # a value of just that size may come out on either side
    sizes = np.sort(np.abs(values), axis=None)
    unit = max(float(sizes[sizes.size // 2]) / -ndtri(1 / 4), innocent)
    if not unit:
        return 0.0
    sizes = np.minimum(sizes, unit / ARITHMETIC) / unit  # so that no square overflows
    sums = np.cumsum(sizes**2)
    kept_variance = chdtr(3, CUT**2) / chdtr(1, CUT**2)
    scale, count = 1.0, 0
    while (kept := np.searchsorted(sizes, max(CUT * scale, innocent / unit), "right")) != count:
        count = int(kept)
        scale = np.sqrt(sums[count - 1] / count / kept_variance)
    return float(scale * unit)


def chi2_interval(samples: Array) -> Array:
    """The 90% range of a true standard deviation over its estimate from so many samples."""
    return np.sqrt(samples / chdtri(samples, TAILS[:, None]))


def with_interval(level: float, samples: float) -> Array:
    """A level between the ends of its 90% interval, if it rests on so many Gaussian samples."""
    low, high = chi2_interval(np.array([max(samples, 1.0)]))[:, 0]
    return level * np.array([low, 1, high])


def kurtosis(errors: Array) -> float:
    """It is three for Gaussian errors, and more for those with long tails or an uneven level."""
    squares = (errors / (np.abs(errors).max(initial=0) or 1)) ** 2
    return max(float(squares.size * np.sum(squares**2) / (squares.sum() ** 2 or 1)), 3)


def effective_samples(errors: Array, dof: float) -> float:
    """How many Gaussian samples would fix a variance as well as these errors with `dof` do."""
    return 2 * dof / (kurtosis(errors) - 1)
