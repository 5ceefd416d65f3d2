"""Read the level of white noise from coefficients in which the signal is sparse.

Signal can only inflate a reading. Edges spare most of the finest wavelet coefficients, fast
oscillations spare most of a short-time spectrum, and textures spare a picture's calmest patches.
So the lowest reading is the best.
"""

from functools import reduce

import numpy as np
import pywt
from scipy import ndimage

from noisefit.checks import Array, Mask
from noisefit.noise.conventions import RARE
from noisefit.noise.patches import HIGH, MIDDLE, PATCH_SIDE, PIXEL_SAMPLE, calmest, cosines, patches
from noisefit.noise.rounding import SEVERAL, rounding_step
from noisefit.noise.scale import robust_std
from noisefit.precision import ARITHMETIC
from noisefit.ties import equal_to, resolution

SPECTRUM_SIDES = (32, 64, 256, 1024, 4096)  # of a record's short-time spectra, since it may chirp
TILE = 64  # the side of a picture's
LUCK = 5  # standard errors by which a second reading must be lower to replace the first
RUN = 4  # a square of equal pixels with this side has no noise
TEXTURED = 1.3  # median ratio of middle to high frequencies in a patch; white noise gives 1.04


def noise_level(pictures: Array, step: float = 0.0) -> float:
    """The standard deviation of the white noise that some pictures share; (k, h, w).

    Constant stretches (padding, saturation, a mask) are left out. If little else remains, the
    pictures are clean, unless they were rounded to a `step` that hides most of their noise.
    """
    pictures = sampled(pictures)
    live = ~constant_stretches(pictures)
    level = 0.0
    if live.mean() > RARE:
        shortest = min(pictures.shape[1:])
        details = finest_details(pictures, live, int(np.clip(shortest // PATCH_SIDE, 1, 3)))
        others = [short_time(pictures, live, min(shortest, TILE)), calm_cosines(pictures, live)]
        level = least_reading(robust_std(details), others)
    if level < step / 2:
        return robust_std(finest_details(pictures, np.ones_like(live), 1), step)
    return level


def oscillation_free(y: Array, level: float) -> float:
    """A record's `level`, unless its steps or a short-time spectrum read clearly lower."""
    steps = np.diff(y) / np.sqrt(2)
    if len(y) < 2 * PATCH_SIDE:  # one jump spoils most of so few longer differences
        return min(level, robust_std(steps))
    live = np.ones((1, len(y)), bool)
    spectra = [
        short_time(y[None], live, side) for side in SPECTRUM_SIDES if max(side, TILE) <= len(y)
    ]
    return least_reading(level, [steps, *spectra])


def least_reading(level: float, others: list[Array]) -> float:
    readings = [(level, np.inf)] + [(robust_std(c), c.size) for c in others if c.size]
    return min(readings, key=lambda pair: pair[0] * (1 + LUCK / np.sqrt(pair[1])))[0]


def sampled(pictures: Array) -> Array:
    return pictures if pictures.size <= PIXEL_SAMPLE else patches(pictures, TILE, overlap=1)


def picture_step(pictures: Array) -> float:
    """The step in which pictures were rounded or counted, or zero if its steps are a drawing's.

    Rounding leaves many levels, or else pixels that stand alone. A line has neighbours like itself.
    """
    pictures = sampled(pictures)
    step = rounding_step(pictures.ravel())
    moves = np.abs(np.diff(pictures)) / (step or np.inf)
    if not step or np.median(np.abs(moves - np.rint(moves))) > np.sqrt(ARITHMETIC):
        return 0.0  # only some pixels tie, as stuck or clipped ones do
    if np.ptp(pictures) > (SEVERAL - 0.5) * step:
        return step
    ring = np.arange(9).reshape(1, 3, 3) != 4
    alone = pictures - ndimage.maximum_filter(pictures, footprint=ring) > step / 2
    return step if alone.sum() > RARE * np.sum(moves > 0.5) else 0.0


def at_ends(values: Array) -> Mask:
    """Mark the samples that share the least or the greatest value, as clipped or stuck ones do."""
    ends = [equal_to(values, end) for end in (values.min(), values.max())]
    return np.logical_or(*(each & (np.count_nonzero(each) > RUN) for each in ends))


def constant_stretches(pictures: Array) -> Mask:
    """Mark the pixels in or beside a flat square."""
    tolerance = resolution(pictures).min()
    if not np.any(np.abs(np.diff(pictures)) <= tolerance):
        return np.zeros(pictures.shape, bool)
    ranges = ndimage.morphological_gradient(pictures, (1, RUN, RUN), mode="wrap")
    return ndimage.maximum_filter(ranges <= tolerance, 2 * RUN + 1, axes=(1, 2))


def finest_details(pictures: Array, live: Mask, order: int) -> Array:
    """The diagonal detail at every shift, by the Daubechies wavelet of this order."""
    taps = pywt.Wavelet(f"db{order}").dec_hi
    details = ndimage.correlate1d(ndimage.correlate1d(pictures, taps, 1), taps, 2)
    inside = slice(order, 1 - order or None)
    return details[:, inside, inside][live[:, inside, inside]]


def calm_cosines(pictures: Array, live: Mask) -> Array:
    """The highest frequencies of the calmest patches, if most patches have a texture to avoid.

    Otherwise this would only seek out where the noise is weakest, as it is where it was clipped.
    """
    pieces = patches(pictures, PATCH_SIDE)[
        patches(live & ~at_ends(pictures), PATCH_SIDE).all(axis=(1, 2))
    ]
    if pieces.shape[1:] != HIGH.shape or not len(pieces):
        return np.empty(0)
    c = cosines(pieces)
    textured = np.mean(c[:, MIDDLE] ** 2, axis=1) > TEXTURED * np.mean(c[:, HIGH] ** 2, axis=1)
    return c[calmest(c, len(c))][..., HIGH] if textured.mean() > 0.5 else np.empty(0)


def short_time(batch: Array, live: Mask, side: int) -> Array:
    """Cosine coefficients of tapered, overlapping windows, without the slowest few."""
    axes = tuple(range(1, batch.ndim))
    pieces = patches(batch, side)[patches(live, side).all(axis=axes)]
    if side < PATCH_SIDE or not len(pieces):
        return np.empty(0)
    taper = np.hanning(side) / np.sqrt(np.mean(np.hanning(side) ** 2))
    c = cosines(pieces * reduce(np.multiply.outer, [taper] * len(axes)))
    return c[:, *[slice(4, -2)] * len(axes)]
