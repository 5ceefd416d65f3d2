"""Find a record's spikes, by predicting each reading from a polynomial through its neighbours."""

import numpy as np
from scipy import ndimage
from scipy.stats import ks_1samp

from noisefit.checks import Array, Indices, Mask
from noisefit.linear.sweep import PILOT_ROWS, blocks, thinned
from noisefit.noise import spikes
from noisefit.noise.conventions import FALSE_ALARM, NEAREST
from noisefit.noise.differences import OVERLAP
from noisefit.noise.readings import Readings
from noisefit.noise.rounding import off_the_mode
from noisefit.noise.tails import outlying
from noisefit.noise.variance import SAMPLE
from noisefit.precision import ARITHMETIC

DEGREES = (2, 4)  # a parabola, unless the record bends too fast for one
REACH = 5  # neighbours to each side
SPARED = 2  # of them may be spikes too
LOCAL = 0.8  # of the neighbours' scatter: the least noise there, allowing for its own luck
ONSET = 2  # readings at either end that may be a fast rise


def find_spikes(readings: Readings, level: float) -> Mask:
    """Mark the readings that neither the noise's tail nor a narrow feature explains.

    `level` is the standard deviation of the noise's bulk.
    """
    n = len(readings.y)
    if n <= 2 * REACH + SPARED:
        return np.zeros(n, bool)
    bends = np.abs(np.diff(readings.y, 2)) * np.sqrt(readings.weights[1:-1] / 6)
    suspect = ndimage.maximum_filter1d(np.pad(bends > NEAREST * level, 1), 3)
    if not suspect.any():
        return suspect
    counts = 1.0 * suspect
    ordinary = np.flatnonzero(~suspect)
    counts[thinned(ordinary, SAMPLE)] = len(ordinary) / max(len(thinned(ordinary, SAMPLE)), 1)
    rows = np.flatnonzero(counts)
    errors, scatters = np.zeros((2, n))
    scales = np.ones(n)
    beside = np.zeros((n, 2))
    degree = best_degree(readings, level)
    for some in blocks(len(rows)):
        at = rows[some]
        errors[at], scales[at], scatters[at], beside[at] = predicted(readings, at, level, degree)

    scales[[0, -1]] *= 2  # one of the two readings that might vouch for a feature is missing
    rows = rows[off_the_mode(readings.y)[rows]]
    z = errors[rows] / scales[rows] / np.maximum(LOCAL * scatters[rows], 1)
    far = np.zeros(n, bool)
    far[rows] = outlying(z, n / OVERLAP, counts[rows])
    # A neighbour's own polynomial bends toward a peak, so it is measured from the suspect's.
    rows = np.flatnonzero(far[1:-1]) + 1
    sides = rows[:, None] + np.array([-1, 1])
    errors[sides] = np.where(far[sides], errors[sides], beside[rows])
    found = spikes.lone(errors, scales, far) if far.any() else far
    noise = level / np.sqrt(np.median(readings.weights))
    sound = thinned(readings.y[~found])
    found[found] = ~spikes.on_a_level(readings.y[found], sound, noise, np.ptp(sound))
    if (
        found.sum() > ONSET
        and ks_1samp(np.flatnonzero(found) / n, np.positive).pvalue < FALSE_ALARM
    ):
        found[:] = False  # accidents strike anywhere; these are a second population
    if not found[ONSET:-ONSET].any():
        inner = readings.y[ONSET:-ONSET]
        found &= np.abs(readings.y - inner.mean()) > 2 * np.ptp(inner)
    return found


def best_degree(readings: Readings, level: float) -> int:
    """The one that leaves least of a typical window. Each degree must earn its place."""
    rows = thinned(np.arange(len(readings.y)), PILOT_ROWS)
    return min(DEGREES, key=lambda d: d * np.median(predicted(readings, rows, level, d)[2]))


def predicted(readings: Readings, rows: Indices, level: float, degree: int) -> tuple[Array, ...]:
    """What a polynomial through its neighbours says of each row, in units of the row's noise.

    That is its error, the standard deviation of that, the neighbours' scatter, and the errors
    of the two beside it.
    """
    first = np.clip(rows - REACH, 0, len(readings.y) - 2 * REACH - 1)
    window = first[:, None] + np.arange(2 * REACH)
    window += window >= rows[:, None]
    near, own = readings[window], readings[rows[:, None]]
    lags = near.t - own.t
    lags /= np.abs(lags).max(axis=1, keepdims=True)
    heights = (near.y - own.y) * np.sqrt(own.weights) / level
    weights = near.weights / own.weights

    residuals, sizes, errors, scales = polynomials(lags, heights, weights, degree)
    wild = np.flatnonzero(sizes.max(axis=1) > NEAREST)
    worst = sizes[wild].argmax(axis=1)
    for turn in range(SPARED + 1):
        weights[wild, worst] = 0
        if turn == SPARED:  # or the farther neighbours on one side lie beyond a jump
            weights[wild] = near.weights[wild] / own.weights[wild] * this_side(heights[wild])
        trial = polynomials(lags[wild], heights[wild], weights[wild], degree)
        calm = trial[1].max(axis=1) < NEAREST
        for found, new in zip((residuals, sizes, errors, scales), trial, strict=True):
            found[wild[calm]] = new[calm]
        wild, worst = wild[~calm], trial[1][~calm].argmax(axis=1)
    scatters = np.sqrt(np.sum(sizes**2, axis=1) / np.maximum(np.count_nonzero(sizes, axis=1), 1))
    beside = np.clip((rows - first)[:, None] + np.array([-1, 0]), 0, 2 * REACH - 1)
    return errors, scales, scatters, np.take_along_axis(residuals, beside, axis=1)


def this_side(heights: Array) -> Mask:
    """Mark the neighbours that the greatest step does not cut off. The nearest four are kept."""
    places = np.arange(2 * REACH)
    cuts = np.abs(np.diff(heights, axis=1)).argmax(axis=1)[:, None]
    return ((places > cuts) == (cuts < REACH)) | (np.abs(places - REACH + 0.5) < 2)


def polynomials(lags: Array, heights: Array, weights: Array, degree: int) -> tuple[Array, ...]:
    """Fit each row of `heights`, which are measured from a reading at lag zero.

    Return the residuals, their studentised sizes, that reading's error and its standard deviation.
    """
    design = np.polynomial.polynomial.polyvander(lags, degree)
    weighted = design.transpose(0, 2, 1) * weights[:, None]
    gram = weighted @ design
    ridge = gram[:, :1, :1] * ARITHMETIC * np.eye(degree + 1)  # neighbours may tie
    inverse = np.linalg.inv(gram + ridge)
    coefficients = inverse @ (weighted @ heights[..., None])
    slack = np.maximum(1 - weights * np.sum(design @ inverse * design, axis=2), ARITHMETIC)
    residuals = heights - (design @ coefficients)[..., 0]
    sizes = np.abs(residuals) * np.sqrt(weights / slack)
    # A reading that stands apart may be off by as much as the curve moves on the way there.
    apart = np.abs(lags).min(axis=1) * lags.shape[1] / np.ptp(lags, axis=1) - 1  # in spacings
    swing = np.ptp(np.where(weights > 0, heights, coefficients[:, 0]), axis=1) - 2 * NEAREST
    drift = np.maximum(apart, 0) * np.maximum(swing, 0) / 2
    return residuals, sizes, -coefficients[:, 0, 0], np.sqrt(1 + inverse[:, 0, 0] + drift**2)
