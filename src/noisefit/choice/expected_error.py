"""The squared error in x that each explanation of the data expects along the spectrum.

An explanation would keep the share F of a coefficient c, and even then expects the squared error
ξ²(1 − F), for a signal of mean square ξ². A fit that keeps the share f is further off by
(f − F)·c/σ. These are the R and D of `auto.risk`, with more care for what the data cannot see.
"""

import numpy as np
from scipy.special import exprel

from noisefit.checks import Array
from noisefit.choice.auto.bins import Bins
from noisefit.choice.auto.summary import ErrorMixture
from noisefit.linear.penalties import spans_axes
from noisefit.linear.spectrum import complements, filter_factors
from noisefit.models.protocol import Bound, Products
from noisefit.precision import ACCUMULATED_ERROR, TINY

# Fine detail is allowed for where the gain is this many times that of the last resolved component,
# so that the data say nothing. It starts at a share of that one's ξ², and falls as a power of the
# rank. A line may hide a jump. The shares were set so that the worst of the problems tried, which
# are the severe ones, keep 75% coverage. A difference penalty makes the explanations smoother, and
# then needs the whole share.
BLIND = 10
JUMP_DETAIL = 0.3, -2
# A picture hides edges and texture. These were set so that bands for the photographs on which the
# blur was developed hold 90%. A share of one costs a point.
PICTURE_DETAIL = 1.5, -1.2


def expected_errors(
    bound: Bound, bins: Bins, mixtures: list[ErrorMixture], power: Array, lam: Array, unseen: float
) -> Array:
    """What s explanations of each of k columns expect of the fit at `lam`, (k, s, g + 2).

    First comes the noise variance in the directions fitted at no penalty, which are the slowest.
    Then the squared error in each bin, given the data's (k, g) `power` in it. Last is that in the
    directions that are `unseen`.
    """
    spectrum = bound.spectrum
    gain = bins.total(spectrum.counts * (spectrum.lengths / spectrum.sigma) ** 2) / bins.counts
    variance = np.array([mixture.variance for mixture in mixtures])[..., None]
    signal = np.array([mixture.signal[mixture.rows] for mixture in mixtures])
    noise = np.array([mixture.noise[mixture.rows] for mixture in mixtures])
    keep = signal / (signal + noise)
    rest = noise / (signal + noise)
    sizes = variance * signal * gain
    share, fall = fine_detail(bound)
    last = np.argmax((keep > 0.5) * bins.rank, axis=-1, keepdims=True)  # that is resolved
    detail = share * np.take_along_axis(sizes, last, -1) * (bins.rank / bins.rank[last]) ** fall
    blind = (gain > BLIND * gain[last]) & (bins.rank > bins.rank[last])
    beyond = np.maximum(*(extrapolated(each, bins, unseen, fall) for each in (sizes, detail)))
    # This is f − F, in a form that stays accurate where both are nearly one.
    gap = filter_factors(bins.sigma, lam[:, None]) * rest
    gap -= complements(bins.sigma, lam[:, None]) * keep
    errors = rest * np.maximum(sizes, blind * detail) * bins.counts
    errors += gap**2 * (gain * power)[:, None]
    return np.dstack([variance * noise[..., :1], errors, beyond])


def fine_detail(bound: Bound) -> tuple[float, float]:
    """The share of the last resolved ξ² at which it starts, and its power of the rank."""
    if bound.data.ndim > 2 or (isinstance(bound, Products) and spans_axes(bound.L)):
        return PICTURE_DETAIL
    as_identity = np.allclose(bound.spectrum.lengths / bound.spectrum.lengths[0], 1, 0.01)
    return JUMP_DETAIL if as_identity else (1, JUMP_DETAIL[1])


def extrapolated(sizes: Array, bins: Bins, unseen: float, steepest: float) -> Array:
    """The sum of ξ² over the unseen directions, if it falls as in the last half of the rest."""
    rank = bins.rank[bins.sigma > ACCUMULATED_ERROR * bins.sigma[0]]
    half = max(int(np.searchsorted(rank, rank[-1] / 2)) - 1, 0)
    ends = np.maximum(sizes[..., [half, len(rank) - 1]], TINY)
    fall = np.clip(np.diff(np.log(ends)) / (np.log(rank[-1] / rank[half]) or 1), steepest, 0)
    # The sum of a power of the rank is taken as an integral.
    start = bins.counts.sum() + 0.5
    span = np.log1p(unseen / start)
    return ends[..., 1:] * (start / rank[-1]) ** fall * start * span * exprel((fall + 1) * span)
