"""Measure a picture's grain: the spectrum of its quietest patches, in bands.

A texture has a spectrum too. Noise differs in being Gaussian, and in being most of what the
quietest patches hold. Where that is true of the picture itself, the two cannot be told apart.
"""

import numpy as np
from scipy import fft

from noisefit.checks import Array
from noisefit.noise.correlation import OMEGA, WHITE, Bands, Correlation, judge_correlation
from noisefit.noise.patches import (
    CALMEST_SHARE,
    PATCH_SIDE,
    SLOW,
    cosines,
    gaussian_steps,
    patches,
)
from noisefit.ties import tie_labels

WIDE = 2 * PATCH_SIDE  # of a patch, in which grains up to a few pixels across can be told apart
OCTAVES = np.ceil(np.log2(np.arange(WIDE) + 1)).astype(int)  # of its cosines along an axis
WEAKEST_GRAIN = 0.3  # correlation, below which a grain is like a faint texture, and harmless
TEXTURE = 0.6  # the most power that the quiet patches may add to the noise's own, as a share
# There is a scene beneath the grain if the picture has this many times its variance, or the
# patches' means have that of their slowest cosines. A grain alone gives one to two for both.
SCENE = 2.5


def judge_grain(pictures: Array, known: float) -> tuple[Correlation, float]:
    """The noise's correlation along each axis, and its level if it has any.

    A grain that is all there is may be the signal, unless the `known` level is that high.
    """
    pieces = patches(pictures, WIDE)
    if pieces.shape[1:] != (WIDE, WIDE) or len(pieces) < 3 * WIDE:
        return WHITE, 0.0
    bands, quiet = quiet_bands(pieces)
    if not bands.power.all() or not gaussian_steps(quiet[None]).all():
        return WHITE, 0.0
    found = judge_correlation(bands)
    level = found.level * float(np.sqrt(bands.power[0]))
    expected = level**2 * bands.response(found.spectrum[None])[0]
    texture = (bands.power - (1 + TEXTURE) * expected) @ bands.errors**-2 > 0
    c = cosines(pieces)
    slow = c[:, 0, 0].var() / np.mean(c[:, [0, 1, 1], [1, 0, 1]] ** 2)
    scene = max(slow, pieces.var() / level**2) > SCENE
    vouched = scene or 2 * known**2 > pieces.var()
    return (found, level) if vouched and not texture and found.rho > WEAKEST_GRAIN else (WHITE, 0.0)


def grain_level(pictures: Array, correlation: Correlation) -> float:
    """The level of noise whose `correlation` is known, from the bands in which it is strong."""
    bands = quiet_bands(patches(pictures, WIDE))[0]
    expected = bands.response(correlation.spectrum[None])[0]
    return float(np.sqrt(np.median((bands.power / expected)[expected >= np.median(expected)])))


def quiet_bands(pieces: Array) -> tuple[Bands, Array]:
    """The power of the quietest patches in each pair of octaves, and those patches.

    They are chosen by half of their cosines and read from the other half, so as not to read low.
    """
    squares = cosines(pieces) ** 2
    orders = np.add.outer(np.arange(WIDE), np.arange(WIDE))
    spectrum = np.zeros((WIDE, WIDE))
    for half in orders % 2 == 0, orders % 2 == 1:
        power = tie_labels(squares[:, half & (orders > SLOW)].sum(axis=1))
        quiet = np.argsort(power, kind="stable")[: int(np.ceil(CALMEST_SHARE * len(pieces)))]
        spectrum += squares[quiet].mean(axis=0) * ~half
    sizes = np.bincount(OCTAVES)
    means = np.eye(len(sizes))[OCTAVES].T / sizes[:, None]
    waves = fft.dct(np.exp(1j * np.outer(np.arange(WIDE), OMEGA)), axis=0, norm="ortho")
    gains = means @ np.abs(waves) ** 2 / len(OMEGA)
    # From fast to slow, without the mean and the slopes. Rows and columns are pooled.
    i, j = (each[:1:-1] for each in np.triu_indices(len(sizes)))
    bands = Bands(
        power=(means @ (spectrum + spectrum.T) @ means.T)[i, j] / 2,
        errors=np.sqrt(np.where(i == j, 2, 1) / (len(quiet) * sizes[i] * sizes[j])),
        gains=np.stack([gains[i], gains[j]], axis=1),
        length=5 * WIDE,
        variance=np.inf,  # whether there is more than grain is judged afterwards
    )
    return bands, pieces[quiet]
