"""Cycles, which stand out of the spectrum as peaks and do not fade.

Without these, the only explanation of much power late in the spectrum is correlated noise.
They are confined to components that A leaves in plain view.
"""

import numpy as np
from scipy.special import chdtri

from noisefit.checks import Array, Mask
from noisefit.choice.auto.bins import UNDAMPED, Bins
from noisefit.choice.auto.signals import Signals, evenly
from noisefit.noise.scale import TAILS
from noisefit.precision import EPSILON

# A peak is a bin with this many times the power of a valley on each side, even after allowing
# for luck: the bin's power is taken at the low end of what it suggests, and a valley's at the high.
PROMINENCE = 5
VALLEY = 3  # bins
PEAK_PRIOR = 0.004  # the peaks' places are read from the data, which their prior must pay for
# A wave that does not fit the record exactly leaks into its neighbours as the inverse square of
# the distance. How much depends on its phase.
LEAKS = (0.02, 0.3)
TREND_POWER = 4  # of the rank, for what lies beneath the cycles
TREND_HEIGHTS = np.geomspace(1, 1e8, 10)
# The noise variance, which turns power into z, is guessed at these multiples of a typical bin's.
GUESSES = np.geomspace(0.1, 10, 5)


def peak_bins(bins: Bins, power: Array) -> Mask:
    """Mark the bins, (g, k), in which each column's spectrum rises and then falls again."""
    if len(power) <= 2 * VALLEY:
        return np.zeros(power.shape, bool)
    ceiling = running_sum(power) / chdtri(running_sum(bins.counts), TAILS[1])[:, None]
    wall = np.full((VALLEY, power.shape[1]), np.inf)
    before = np.vstack([wall, np.minimum.accumulate(ceiling)[:-1]])
    after = np.vstack([np.minimum.accumulate(ceiling[::-1])[-2::-1], wall])
    height = power / np.maximum(chdtri(bins.counts, TAILS[0]), 1)[:, None]
    return (height > PROMINENCE * np.maximum(before, after)) & (bins.gain < UNDAMPED)[:, None]


def lines(bins: Bins, power: Array, marked: Mask) -> Signals:
    """Signals for one column: its `marked` peaks with their leakage, on top of a trend."""
    rank = bins.rank
    mean = np.maximum(power / bins.counts, EPSILON**2)
    distance = (rank[:, None] - rank[marked]) ** 2 + bins.counts[marked] ** 2 / 4
    leakage = np.sum(power[marked] / (1 + distance), axis=1)
    leakage /= np.maximum(bins.gain / bins.gain[marked].max(), 1)
    shapes = np.array([mean * marked + leak * leakage for leak in LEAKS])
    typical = np.exp(np.average(np.log(mean), weights=bins.counts))
    cycles = shapes / (typical * GUESSES[:, None, None])
    trends = TREND_HEIGHTS[:, None] * rank**-TREND_POWER / bins.gain
    return evenly(cycles[:, :, None] + trends, PEAK_PRIOR)


def running_sum(values: Array) -> Array:
    count = len(values) - VALLEY + 1
    return np.sum([values[i : i + count] for i in range(VALLEY)], axis=0)
