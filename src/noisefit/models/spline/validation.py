"""Check an adaptive fit against plain splines, by how well each predicts a reading left out.

The adaptive fit takes the noise level on trust. Where the noise is louder than that, or has long
tails, it bends to single readings. Leaving a reading out shows this, whatever the noise is like.
"""

import numpy as np
from scipy.special import softmax

from noisefit.checks import Array
from noisefit.models.spline.adapt import bandwidths, evenly_stiff
from noisefit.models.spline.blend import Mixture, blended, candidate
from noisefit.models.spline.estimate import Blend
from noisefit.models.spline.penalty import roughness
from noisefit.models.spline.system import Equations, Spline
from noisefit.noise.readings import Readings
from noisefit.precision import ARITHMETIC, TINY

# A plain spline may predict a rough signal as well as any, by calling it noise. So the more noise
# it claims, the better it must predict: by this power of the ratio of the variances.
MARGIN = 0.2
PLAIN_ODDS = 20  # on a plain spline, whose score is not flattered by choices made on the same data


def validated(
    adaptive: Mixture, system: Equations, readings: Readings, variance: float, shown: float
) -> Mixture:
    """Mix the adaptive fit with stiffer, plain ones, by their leave-one-out likelihoods."""
    counts, first_squares, by_neighbours = interval_sums(system, readings)
    n = counts.sum()

    def squares(misfits: Array) -> Array:
        return np.maximum(first_squares + misfits, 0) * (counts > 0)

    inner = np.arange(len(counts)) % (len(counts) - 1) > 0

    def loo(misfits: Array, dfs: Array) -> Array:
        """Each interval's sum of squares. A reading is given the mean leverage there.

        Those at the ends stay in. They could only be extrapolated, which favours a stiff fit.
        """
        leverages = inner * dfs / np.maximum(counts, 1)
        return squares(misfits) / np.maximum(1 - leverages, ARITHMETIC) ** 2

    own = blended(adaptive, system, variance)
    dfs = adaptive.weights @ [each.dfs for each in adaptive.parts]
    plain = [candidate(fit, variance, 0) for fit in plain_fits(system, n) if fit.dfs.sum() < own.df]
    # Past a mean leverage of a half, a plain spline too leans on single readings, and is no check.
    if not plain or plain[0].dfs.sum() > n / 2:
        return restrained(adaptive, readings)
    # Where a fit leans on each reading as much as on all the rest, it can predict one no better
    # than its neighbours do.
    leaning = np.minimum(2 * inner * dfs / np.maximum(counts, ARITHMETIC), 1)
    errors = np.maximum(loo(system.misfits(own.coefficients), dfs), leaning**2 * by_neighbours)
    # Nor does any reading show a swing between two of them, though a new one would.
    errors = np.maximum(errors, overshoots(own, readings))
    # A reading that stands apart must not decide alone.
    scores = [np.minimum(errors, 2 * loo(plain[0].misfits, plain[0].dfs).max()).sum()]
    for each in plain:
        claimed = squares(each.misfits).sum() / max(n - each.dfs.sum(), 1)
        scores.append(
            loo(each.misfits, each.dfs).sum()
            * np.clip((claimed / (2 * shown) ** 2) ** MARGIN, 1, 1.5)
        )
    prior = np.r_[1, PLAIN_ODDS * 0.5 ** np.arange(1, len(plain) + 1)]
    shares = softmax(np.log(prior) - n / 2 * np.log(np.add(scores, TINY)))
    mixed = Mixture(adaptive.parts + plain, np.r_[shares[0] * adaptive.weights, shares[1:]])
    return restrained(mixed, readings)


def restrained(mixture: Mixture, readings: Readings) -> Mixture:
    """Take weight from the fits whose range is beyond that of the readings.

    The prior is normal, with the readings' range as the standard deviation of the excess.
    """
    ranges = np.array([np.ptp(each.coefficients) for each in mixture.parts])
    excess = np.maximum(ranges / (np.ptp(readings.y) or 1) - 1, 0)
    return Mixture(mixture.parts, softmax(np.log(mixture.weights + TINY) - excess**2 / 2))


def overshoots(spline: Blend, readings: Readings) -> Array:
    """In each interval, the squares of how far the curve overshoots between two readings."""
    t, curve = readings.t, spline.basis.curve(spline.coefficients)
    halfway = (t[1:] + t[:-1]) / 2
    values, between = curve(t), curve(halfway)
    low, high = np.minimum(values[1:], values[:-1]), np.maximum(values[1:], values[:-1])
    beyond = between - np.clip(between, low, high)
    return spline.basis.moments(halfway, readings.weights[1:] * beyond**2, 1)[0]


def plain_fits(system: Equations, samples: float) -> list[Spline]:
    """Cubic smoothing splines, from the one that REML chooses with no level given to a line."""
    penalty = roughness(system.basis, 2)
    found: list[Spline] = []
    for bandwidth in bandwidths(penalty):
        found.append(evenly_stiff(system, penalty, bandwidth))
    deviances = [(samples - 2) * np.log(max(fit.objective, TINY)) + fit.complexity for fit in found]
    best = int(np.argmax(deviances < np.min(deviances) + 0.5))
    found = found[best:]
    for i, fit in enumerate(found):
        if fit.dfs.sum() < 2.1:
            return found[: i + 1]
    return found


def interval_sums(system: Equations, readings: Readings) -> list[Array]:
    """In each interval, the number of readings, and two sums of their squared errors.

    Those are the errors of the first fit, and of the line between each reading's neighbours.

    Readings of one time that all agree would predict each other perfectly, and count as one.
    """
    t, y, basis = readings.t, readings.y, system.basis
    counts = np.ones(len(t))
    starts = np.flatnonzero(np.r_[True, t[1:] > t[:-1]])
    if len(starts) < len(t):
        sizes = np.diff(starts, append=len(t))
        ranges = np.maximum.reduceat(y, starts) - np.minimum.reduceat(y, starts)
        counts = np.repeat(np.where(ranges > ARITHMETIC * np.ptp(y), 1, 1 / sizes), sizes)
    squares = readings.weights * (y - basis.curve(system.start)(t)) ** 2
    share = (t[1:-1] - t[:-2]) / np.maximum(t[2:] - t[:-2], TINY)
    between = np.r_[y[0], y[:-2] + share * (y[2:] - y[:-2]), y[-1]]
    sums = counts, squares, readings.weights * (y - between) ** 2
    return [basis.moments(t, each, 1)[0] for each in sums]
