"""Tell pixels that are at the end of the camera's scale from a part of the scene that is flat.

Clipping comes after the blur, so it leaves a sharp crease round a plateau, and deblurring turns
that into ripples. The pixels are then better left out: all they say is "at least this". A stuck
pixel, blot or line says nothing at all.
"""

import numpy as np
from scipy import ndimage

from noisefit.checks import Array, Mask
from noisefit.models.blur.canvas import PILOT, Canvas
from noisefit.noise.conventions import CROWD, NEAREST
from noisefit.noise.level import noise_level
from noisefit.ties import equal_to, resolution

# Both lie between their values on 25 photographs cut steeply after the blur and 40 flat scenes.
CREASE = 1.2  # the residual on the plateau's rim, over that away from it
LEAN = 0.6  # how far, from −1 to 1, the other pixels carry the fit past the plateau
# A stuck pixel's distance from its sound neighbours is at least this share of that from the ones
# beyond them. The peak of a star has less, under any Gaussian wider than 0.65 pixels.
SHEER = 0.7
WIDEST = 4  # pixels across a dead line or a blot


def clipped(canvas: Canvas, b: Array) -> tuple[Mask, Mask]:
    """Mark the pixels that are cut off at a picture's least or greatest value, and those stuck."""
    cut, dead = np.zeros((2, *b.shape), bool)
    plateaus = {end: equal_to(b, end) for end in (b.min(), b.max())}
    plateaus = {end: each for end, each in plateaus.items() if WIDEST <= each.sum() < b.size}
    if plateaus and canvas.convolution.blurs and b.ndim > 1:
        noise = noise_level(b.reshape(-1, *b.shape[-2:]))
        for limit, plateau in plateaus.items():
            dead |= stuck(np.abs(b - limit), plateau, noise)
    for limit, plateau in plateaus.items():
        if cut_off(canvas, b, plateau & ~dead, limit, dead):
            cut |= plateau
    return cut, dead & ~cut


def stuck(distance: Array, plateau: Mask, noise: float) -> Mask:
    """The narrow parts of a plateau that have sheer sides."""
    narrow = plateau & ~ndimage.grey_opening(plateau, WIDEST + 1)
    nearest = ndimage.minimum_filter(np.where(plateau, np.inf, distance), 3)
    furthest = ndimage.maximum_filter(distance, 5)
    sheer = narrow & (nearest > np.maximum(2 * NEAREST * noise, SHEER * furthest))
    sheer &= furthest > nearest + resolution(distance)  # it has neighbours, and they have noise
    labels = ndimage.label(narrow, np.ones((3,) * narrow.ndim))[0]
    counts = np.bincount(labels[sheer], minlength=labels.max() + 1)
    # A crowd of sheer pixels, or a fifth of them, condemn a line that also crosses dark places.
    return (counts > np.minimum(np.bincount(labels.ravel()) / 5, CROWD))[labels]


def cut_off(canvas: Canvas, b: Array, plateau: Mask, limit: float, missing: Mask) -> bool:
    """Whether a plateau has a crease round it, and the scene seems to carry on past it."""
    inside = ndimage.minimum_filter(plateau, 3)
    solid = ndimage.maximum_filter(inside, 3)  # without the pixels that noise alone put there
    near = ndimage.maximum_filter(solid, 3)
    away = ~near & ~missing
    if not 0 < solid.mean() < 0.5 or not away.any():  # more than that is a background
        return False
    lam = PILOT * canvas.convolution.largest
    residual = b - canvas.solve(b, lam, missing)[1]
    rim = residual[near & ~inside]
    if rim.std() <= (CREASE + NEAREST / np.sqrt(2 * rim.size)) * residual[away].std():
        return False
    past = (canvas.solve(b, lam, solid | missing)[1][solid] - limit) * np.sign(limit - b.mean())
    return bool(past.sum() > LEAN * np.abs(past).sum())
