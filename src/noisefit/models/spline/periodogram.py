"""The periodogram of readings at any times, and the peaks that stand out of it."""

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.special import gammaincc

from noisefit.checks import Array
from noisefit.noise.conventions import FALSE_ALARM
from noisefit.noise.readings import Readings
from noisefit.precision import NEGLIGIBLE, TINY

FEWEST_TURNS = 8  # a slower cycle is hard to tell from the trend, and cheap for a spline
HARMONIC_ALARM = 0.01  # chance of finding a given harmonic in noise
NEAR = 3  # turns to each side of a peak that it may leak into
FAR = 60  # turns to each side, at most, from which the background is read
HARMONICS = 6  # as many as a year of monthly readings has
STEADY = 0.4  # share of a peak's power that one sinusoid must explain; a burst's is lower
PEAKS = 4  # tried at each step, since a cycle may stand beside a taller, broader hump


def tapered_power(readings: Readings, residuals: Array, samples: float) -> Array:
    """The periodogram at every half turn, up to the fastest that so many samples can show.

    The readings are summed on an even grid, and tapered so that a peak leaks little.
    """
    cells = next_fast_len(int(2 * samples) + 1, real=True)
    places = (readings.t * (cells - NEGLIGIBLE)).astype(np.intp)
    sums = np.bincount(places, readings.weights * residuals, cells)
    x = np.linspace(0, 1, cells)
    spectrum = rfft(sums * x * (1 - x), 2 * cells)[: round(samples) + 1]
    return spectrum.real**2 + spectrum.imag**2


def clear_peaks(power: Array, known: Array) -> list[int]:
    """The places of the peaks that stand furthest out of their background, if clearly.

    What lies beside a `known` cycle is its drift, and no cycle of its own.
    """
    j = np.arange(2 * FEWEST_TURNS, len(power) - 2 * NEAR)
    j = j[(power[j] > power[j - 1]) & (power[j] >= power[j + 1])]
    j = j[np.all(np.abs(j[:, None] / 2 - known) > NEAR, axis=1)]
    blocks = np.add.reduceat(np.log(power + TINY), np.arange(0, len(power), FAR))
    sizes = np.diff(np.arange(0, len(power), FAR), append=len(power))
    heights = power[j] / np.exp(blocks / sizes)[j // FAR]
    tallest = j[np.argsort(heights)[: -PEAKS - 1 : -1]] if j.size else j
    tallest = sorted(tallest.tolist(), key=lambda peak: -power[peak])
    test = chance if known.size else with_harmonics
    return [peak for peak in tallest if len(power) * test(power, peak) < FALSE_ALARM]


def with_harmonics(power: Array, peak: int) -> float:
    """The `chance` of a peak alone or, by Fisher's method, together with its first multiples.

    It may itself be the second harmonic of a fainter cycle. But it must lead them, or it is more
    likely a late harmonic of something slow.
    """
    found = [chance(power, peak)]
    leads = found[0] < HARMONIC_ALARM and power[peak] >= power[peak // 2 :].max()
    for base in (peak, peak / 2) if leads else ():
        places = np.rint(base * np.arange(1, HARMONICS + 1)).astype(int)
        places = places[(places > 4 * NEAR) & (places <= len(power))].clip(max=len(power) - 1)
        logs = np.log([chance(power, each) + TINY for each in places])
        found.append(gammaincc(len(logs), -logs.sum()))
    return len(found) * min(found)


def chance(power: Array, peak: int) -> float:
    """That the background alone would give so much power at one place, by an F test."""
    level, worth = background(power, peak)
    return (1 + power[peak] / (level * worth + TINY)) ** -worth


def background(power: Array, peak: int) -> tuple[float, float]:
    """The mean power on the louder side of a peak, by its median, and the samples it is worth."""
    reach = min(2 * FAR, max(peak // 2, 4 * NEAR))
    sides = power[peak - reach : peak - 2 * NEAR], power[peak + 2 * NEAR : peak + reach]
    level = max(float(np.median(side)) for side in sides if side.size) / np.log(2)
    return level, max(sum(map(len, sides)) / 4, 1)


def explained(before: Array, after: Array, peak: int) -> bool:
    """Whether nearly all the power about a peak, above its background, has gone."""
    about = slice(peak - 2 * NEAR, peak + 2 * NEAR + 1)
    floor = (4 * NEAR + 1) * background(before, peak)[0]
    return bool(after[about].sum() - floor < (1 - STEADY) * (before[about].sum() - floor))
