"""What weighted explanations say together: of the noise level, of λ, and of the error in x."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisefit.checks import Array, Indices
from noisefit.choice.auto.bins import Bins
from noisefit.choice.auto.data import MISFIT, Data
from noisefit.choice.auto.evidence import Explanations, log_sum, normalised
from noisefit.choice.auto.risk import Errors, least_risk
from noisefit.choice.grid import pick
from noisefit.linear.spectrum import Spectrum
from noisefit.noise.scale import TAILS, chi2_interval, with_interval
from noisefit.precision import NEGLIGIBLE, TINY

# The `caution` of the risk. At 100, square problems with faint noise are often smoothed ten times
# too much; at 100,000, noisy ones begin to suffer.
CAUTION = 1e4
# Much of a smooth noise lies hidden under the signal, where its power is an extrapolation that is
# wrong by about this much in the log. It was set so that the interval covers 80% on
# `studies.families.coloured`.
EXTRAPOLATION = 0.7
MIXTURE_SIZE = 32  # enough that the most cautious speaks for the top 3% of the weight
# Most of the rule's prior is on signals that fade along the spectrum. Where the singular values
# are much alike, as in a table of regressors, their order says little of x, and the band must
# respect an x that is as large in every direction. The odds were set on random designs, whose
# coverage they lift from about 82% to 90%.
ALIKE = 10  # the most that σ may fall from its first quartile to its third
EVEN_ODDS = 50


@dataclass(frozen=True)
class Summary:
    """What the explanations say of k columns. Its arrays are the caller's to change."""

    evidence: Array  # (k,) log probability of the data
    levels: Array  # (3, k) τ between the ends of its interval
    rho: Array  # (k,) lag-one correlation of the noise
    lam: Array  # (k,) of least risk, to a tenth of a decade
    risk: Array  # (3g, k) terms of a `Risk`
    mixtures: NDArray[np.object_]  # (k,) an `ErrorMixture` each, or None with no signal


@dataclass(frozen=True, slots=True)
class ErrorMixture:
    """The explanations chosen for one column, as rows of tables that many columns share."""

    rows: Indices  # (s,)
    signal: Array  # (e, g) z
    noise: Array  # (e, g) v
    variance: Array  # (s,) τ², in the units of the data
    samples: float  # what those estimates of it are worth; infinite if it is known


def sum_up(found: Explanations, bins: Bins, data: Data, beliefs: Array, doubts: Array) -> Summary:
    """Both sets of log weights are for `found`. The `doubts` set only the interval."""
    weights = normalised(beliefs)
    rho = found.rho @ weights
    variance, samples = variances(found, bins.counts, data)
    levels = level_quantiles(weights, normalised(doubts), variance, samples)
    if data.variance is not None:
        variance = data.variance
        samples = np.full_like(samples, np.inf)
    risk = least_risk(Errors(found, bins, data.power, variance), weights, bins.trials, CAUTION)
    return Summary(
        evidence=log_sum(beliefs),
        levels=levels * np.sqrt(data.energy),
        rho=rho,
        lam=bins.lams[np.argmin(bins.trials @ risk, axis=0)],
        risk=risk,
        mixtures=mixtures(found, bins, weights, variance * data.energy, samples),
    )


def pure_noise(spectrum: Spectrum, bins: int) -> Summary:
    """With nothing to fit, or nothing to fit it to, the data are noise and any λ will do."""
    k = len(spectrum.outside)
    samples = max(spectrum.samples - spectrum.free, 1)
    return Summary(
        evidence=np.zeros(k),
        levels=np.outer(with_interval(1, samples), np.sqrt(spectrum.outside / samples)),
        rho=np.zeros(k),
        lam=np.ones(k),
        risk=np.zeros((3 * bins, k)),
        mixtures=np.full(k, None),
    )


def variances(found: Explanations, counts: Array, data: Data) -> tuple[Array, Array]:
    """Each explanation's estimate of τ², (e, k), and the samples that it is worth, (e,).

    The estimate is the residual sum of squares over its expectation for τ = 1, which is m − df
    for white noise. Its relative variance is 2/samples.
    """
    rest = found.noise / (found.signal + found.noise)  # 1 − F
    left = rest * found.noise
    expected = left @ counts + found.trace
    estimates = (rest**2 @ data.power + data.outside) / expected[:, None]
    scatter = 2 * (left**2 @ counts + found.trace_square) / expected**2
    # More samples cure neither a wrong shape, in the bins that hold both parts, nor a wrong colour.
    mixed = (left * (1 - rest)) @ counts / expected
    hidden = (1 - expected / (found.noise @ counts + found.trace)) * (found.rho != 0)
    return estimates, 2 / (scatter + (MISFIT * mixed) ** 2 + (EXTRAPOLATION * hidden) ** 2)


def level_quantiles(weights: Array, doubts: Array, estimates: Array, samples: Array) -> Array:
    """The median τ under `weights`, between the ends of a 90% interval under `doubts`; (3, k).

    Two doubts add in squares: which explanation is right, and the scatter of its own samples.
    """
    order = estimates.argsort(axis=0)
    rising = np.take_along_axis(estimates, order, axis=0)

    def quantiles(mass: Array, *shares: float) -> Array:
        below = np.take_along_axis(mass, order, axis=0).cumsum(axis=0)
        return np.log([pick(rising, np.argmax(below >= share, axis=0)) for share in shares]) / 2

    (median,) = quantiles(weights, 0.5)
    low, middle, high = quantiles(doubts, TAILS[0], 0.5, TAILS[1])
    # With under half a sample, χ² quantiles would underflow.
    down, up = np.log(chi2_interval(np.maximum(1 / (1 / samples @ weights), 0.5)))
    bottom = np.minimum(middle - np.hypot(middle - low, down), median + down)
    top = np.maximum(middle + np.hypot(high - middle, up), median + up)
    return np.exp([bottom, median, top])


def mixtures(
    found: Explanations, bins: Bins, weights: Array, variance: Array, samples: Array
) -> NDArray[np.object_]:
    """An `ErrorMixture` for each of k columns: the quantiles of the error in x that is expected.

    `weights` and `variance` broadcast to (e, k), and `samples` is (e,).
    """
    weights = weights * favour(found, bins)[:, None]
    weights /= weights.sum(axis=0)
    errors = (found.signal * found.noise / (found.signal + found.noise)) @ (bins.counts * bins.gain)
    order = np.argsort(errors)
    shares = (np.arange(MIXTURE_SIZE) + 0.5) / MIXTURE_SIZE
    members = order[[np.searchsorted(below, shares) for below in weights[order].T.cumsum(axis=1)]]
    variances = np.take_along_axis(np.broadcast_to(variance, weights.shape).T, members, axis=1)
    worth = 1 / np.maximum(1 / samples @ weights, TINY)
    used, rows = np.unique(members, return_inverse=True)
    signal = found.signal[used]
    noise = found.noise[used]
    each = zip(rows.reshape(members.shape), variances, worth, strict=True)
    return np.array([ErrorMixture(row, signal, noise, *rest) for row, *rest in each])


def favour(found: Explanations, bins: Bins) -> Array:
    """The factor, (e,), by which each explanation counts for more in a band than in the rule."""
    upper, lower = bins.quartiles
    first, last = (found.signal[:, j] / (bins.sigma[j] / bins.sigma[0]) ** 2 for j in (0, -1))
    even = (np.abs(first - last) < NEGLIGIBLE * first) & (upper < ALIKE * lower)
    return np.where(even, EVEN_ODDS, 1)
