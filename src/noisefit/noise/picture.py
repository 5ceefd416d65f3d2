"""Judge the noise of pictures from the pixels alone: hot pixels, variance, correlation.

Pictures come as (channels, ..., h, w). All the channels and slices share one judgement.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from noisefit.checks import Array, Mask
from noisefit.noise.conventions import PASSES
from noisefit.noise.correlation import WHITE, Correlation
from noisefit.noise.grain import grain_level, judge_grain
from noisefit.noise.hot_pixels import filled_in, find_hot_pixels
from noisefit.noise.layout import decorrelated
from noisefit.noise.level import noise_level, picture_step
from noisefit.noise.patches import (
    HIGH,
    MIDDLE,
    PATCH_SIDE,
    calmest,
    cosines,
    gaussian_steps,
    patches,
)
from noisefit.noise.record import RecordNoise
from noisefit.noise.variance import VarianceLaw, counting_law, variance_law
from noisefit.precision import ARITHMETIC

GROUP = 32  # patches that count as equally bright
# The power of calm patches at middle frequencies over that at high ones. White noise gives 0.7.
WHITISH = (0.4, 1.1)


def judge_picture(
    pictures: Array, white: bool = False, psf: Array | None = None, known: float = 0.0
) -> RecordNoise:
    """With `white`, only the level is read. A `known` level does not follow the signal."""
    batch = pictures.reshape(-1, *pictures.shape[-2:])
    step = picture_step(batch)
    level = noise_level(batch, step)
    hot, none = np.zeros((2, *pictures.shape), bool)
    law, correlation, variances = None, WHITE, np.ones(1)
    if not white and level > ARITHMETIC * np.ptp(batch):
        hot, batch, level = without_hot_pixels(batch, level, step, psf)
        law = None if known else brightness_law(batch, step)
        if not law:
            correlation, grain = judge_grain(batch, known)
            level = grain or level
    if law:
        variances = law(ndimage.uniform_filter(batch, 3, axes=(1, 2))).reshape(none.shape)
        level = float(np.sqrt(variances.mean()))
        variances /= level**2
        law = replace(law, by_mean=law.by_mean - 2 * np.log(level))
    elif len(pictures) > 1 and not correlation.rho:
        levels = plane_levels(batch.reshape(none.shape), step, WHITE)
        level = float(np.sqrt(np.mean(np.square(levels))))
    hot = hot.reshape(none.shape)
    return RecordNoise(level, level, 3, step, 1, none, hot, variances, law, correlation)


def without_hot_pixels(
    batch: Array, level: float, step: float, psf: Array | None
) -> tuple[Mask, Array, float]:
    """Mark the hot pixels, fill them in, and read the level again, since they hide one another."""
    hot, cleaned = np.zeros(batch.shape, bool), batch
    lowest = level
    for _ in range(PASSES):
        lowest = min(lowest, level)
        least = max(lowest, step)  # where counts are few, a lone photon is no hot pixel
        found = [find_hot_pixels(*pair, least, psf) for pair in zip(batch, cleaned, strict=True)]
        if np.array_equal(found, hot):
            break
        hot = np.array(found)
        cleaned = filled_in(batch, hot)
        level = noise_level(cleaned, step)
    return hot, cleaned, level


def plane_levels(channels: Array, step: float, correlation: Correlation) -> list[float]:
    """The level in the brightness and in each colour difference."""
    return [picture_level(plane, correlation, step) for plane in decorrelated(channels)]


def picture_level(plane: Array, correlation: Correlation, step: float = 0.0) -> float:
    """The level in a picture or a stack, of noise whose `correlation` is known."""
    batch = plane.reshape(-1, *plane.shape[-2:])
    return grain_level(batch, correlation) if correlation.rho else noise_level(batch, step)


def brightness_law(pictures: Array, step: float) -> VarianceLaw | None:
    """How the variance follows the brightness, wherever the calmest patches look like noise."""
    pieces = patches(pictures, PATCH_SIDE)
    pieces = pieces[np.ptp(pieces, axis=(1, 2)) > ARITHMETIC * np.ptp(pieces)]
    if pieces.shape[1:] != (PATCH_SIDE, PATCH_SIDE) or len(pieces) < GROUP:
        return None
    c = cosines(pieces)
    chosen = calmest(c, GROUP)
    calm, c = pieces[chosen], c[chosen]
    squares = np.mean(c[..., HIGH] ** 2, axis=2)
    fast = squares.mean(axis=1)
    slow = np.mean(c[..., MIDDLE] ** 2, axis=(1, 2))
    white = (WHITISH[0] * fast < slow) & (slow < WHITISH[1] * fast)
    white &= gaussian_steps(calm) | (fast < 4 * step**2)  # few counts are far from Gaussian
    if not white.any():
        return None
    squares = squares[white].ravel()
    means = calm[white].mean(axis=(2, 3)).ravel()
    span = np.array([means.min(), calm[white].max()])
    law = variance_law(squares, means, dof=HIGH.sum(), span=span)
    # A scene can only add to the noise, so any patches that are quieter than counts refute them.
    if not law and np.all(2 * fast > step * calm.mean(axis=(1, 2, 3))):
        law = counting_law(squares, means, step, span, pictures.min())
    if law is None:
        return None
    return replace(law, by_mean=law.by_mean + np.log(np.mean(squares / law(means))))
