"""A record's power at each scale, from differences of its running means."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage
from scipy.special import pdtrc

from noisefit.checks import Array
from noisefit.linear.sweep import thinned
from noisefit.noise.conventions import FALSE_ALARM, NEAREST
from noisefit.noise.correlation import OMEGA, Bands
from noisefit.noise.differences import ORDER, details, differences, taps
from noisefit.noise.readings import Readings
from noisefit.noise.scale import robust_std

MEAN_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # of the running means
FEWEST_MEANS = 8  # means that do not overlap, for a scale to be read
DIFFERENCES_READ = 4096  # differences at each scale
WINDOW_SIDE = 32  # of a window
CHANCE_JUMPS = 0.003  # the share of the moves of white Gaussian noise that pass for jumps


def bands_of(readings: Readings, innocent: float, least: float) -> Bands:
    """No times may tie. Differences no larger than `innocent` are never put down to signal.

    A band whose level is below the `least` has no power.
    """
    n = len(readings.t)
    power, errors, gains = [], [], []
    filters = [(1, ORDER), (1, 2 * ORDER)] + [
        (w, ORDER) for w in MEAN_WIDTHS[1:] if n >= FEWEST_MEANS * w
    ]
    for width, order in filters:
        starts = thinned(
            np.arange(0, n - (order + 1) * width + 1, 1 + width // 3), DIFFERENCES_READ
        )
        runs = running_means(readings, starts + width * np.arange(order + 1)[:, None], width)
        multiples = taps(runs)
        found = differences(runs, multiples)
        samples = min(len(starts) / 3, (n / width - order + 2) / 2)  # the runs overlap
        errors.append(np.sqrt(2 / samples))
        level = robust_std(found, innocent)
        power.append(level**2 * np.exp(1 / samples))  # so that its log is unbiased
        gains.append([gain(multiples / np.sqrt(runs.weights), width)])
    # No colour has more power in the finest details than in single steps, which jumps spoil least.
    steps = robust_std(thinned(details(readings, 1)), innocent) ** 2 * np.exp(errors[0])
    power[:2] = np.minimum(power[:2], steps)
    wide = len(power)
    spacings = np.diff(readings.t)
    if n >= 4 * WINDOW_SIDE and np.ptp(spacings) < np.median(spacings) / 2:
        narrow = narrow_bands(readings, innocent)
        # Frequent jumps spoil every window, and then lift its top band above the finest details.
        if narrow[0][-1] < power[1] * np.exp(2 * narrow[1][-1]):
            errors[0] = 5  # interpolated noise leaves most of those at zero, unlike any Gaussian
            for each, more in zip((power, errors, gains), narrow, strict=True):
                each += more
    variance = np.average(readings.y**2, weights=readings.weights)
    variance -= np.average(readings.y, weights=readings.weights) ** 2
    return Bands(
        np.where(np.greater(power, least**2), power, 0),
        np.array(errors),
        np.array(gains),
        n,
        variance * readings.weights.mean(),
        len(power) > wide,
    )


def without_jumps(readings: Readings, innocent: float) -> Readings:
    """Close up the sheer jumps, if there are more than chance would give.

    A jump is a move between readings that is unlike the moves on either side. Frequent ones lift
    the slow bands, just as correlation does.
    """
    moves = np.diff(readings.y)
    excess = moves - ndimage.median_filter(moves, ORDER + 1, mode="mirror")
    sizes = np.abs(excess) / np.sqrt(1 / readings.weights[1:] + 1 / readings.weights[:-1])
    jumps = sizes > NEAREST * robust_std(thinned(details(readings, 1)), innocent)
    if not jumps.any() or pdtrc(jumps.sum() - 1, CHANCE_JUMPS * len(moves)) > FALSE_ALARM:
        return readings
    return replace(readings, y=readings.y - np.r_[0, np.cumsum(excess * jumps)])


def narrow_bands(readings: Readings, innocent: float) -> tuple[list[Any], ...]:
    """The same for the tapered cosines of short windows, which show the notches of a filter."""
    filters = fft.dct(np.diag(np.hanning(WINDOW_SIDE + 2)[1:-1]), axis=0)[WINDOW_SIDE // 4 :]
    filters /= np.linalg.norm(filters, axis=1, keepdims=True)
    windows = thinned(
        sliding_window_view(readings.y, WINDOW_SIDE)[:: WINDOW_SIDE // 8], DIFFERENCES_READ // 8
    )
    roots = thinned(
        sliding_window_view(readings.weights, WINDOW_SIDE)[:: WINDOW_SIDE // 8],
        DIFFERENCES_READ // 8,
    )
    c = (windows - windows[:, :1]) @ filters.T / np.sqrt(1 / roots @ filters.T**2)
    squares = np.abs(filters @ np.exp(1j * np.outer(np.arange(WINDOW_SIDE), OMEGA))) ** 2
    groups = np.split(np.arange(len(filters)), 8)
    power = [robust_std(c[:, group], innocent) ** 2 for group in groups]
    errors = [np.sqrt(2 / (len(c) / 3))] * len(groups)
    return power, errors, [[squares[group].sum(axis=0) / squares[group].sum()] for group in groups]


def running_means(readings: Readings, starts: Array, width: int) -> Readings:
    """The weighted mean of the `width` readings from each of the `starts`, with its weight."""
    if width == 1:
        return readings[starts]
    runs = readings[starts + np.arange(width)[:, None, None]]
    total = runs.weights.sum(axis=0)
    t, y = (np.sum(runs.weights * each, axis=0) / total for each in (runs.t, runs.y))
    return Readings(t, y, total)


def gain(multiples: Array, width: int) -> Array:
    """The mean squared gain of these differences of running means, at each frequency."""
    products = multiples @ multiples.T
    lags = np.arange(1 - len(products), len(products))
    sums = np.array([np.trace(products, lag) for lag in lags])
    box = (np.sin(width * OMEGA / 2) / np.sin(OMEGA / 2)) ** 2
    squares = np.maximum(sums @ np.cos(np.outer(lags, width * OMEGA)), 0) * box
    return squares / squares.sum()
