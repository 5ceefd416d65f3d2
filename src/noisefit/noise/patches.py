"""Cut an array into patches, spread evenly over it, so that any size is judged in the same time."""

from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from noisefit.checks import Array, Indices, Mask
from noisefit.linear.probes import GOLDEN_STRIDE
from noisefit.ties import tie_labels

PIXEL_SAMPLE = 2**16  # enough to read a noise level to within one per cent
PATCH_SIDE = 8  # of the patches in which a picture's texture is avoided
ORDERS = np.indices((PATCH_SIDE, PATCH_SIDE)).sum(axis=0)  # how fast each of their cosines varies
SLOW = 2  # cosines up to this order are left to the signal
HIGH = ORDERS >= 10  # and texture seldom reaches these
MIDDLE = (ORDERS > SLOW) & ~HIGH
CALMEST_SHARE = 0.25  # of the patches are read: fewer hold less texture, and more luck
GEARY = 0.95 * np.sqrt(2 / np.pi)  # the least mean size over root mean square, for a Gaussian


def patches(batch: NDArray[Any], side: int, overlap: int = 2) -> Array:
    """Patches of this `side` from a `batch` of arrays, as many as hold about `PIXEL_SAMPLE`.

    Each axis is covered `overlap` times over. The first axis of the result counts the patches.
    """
    lengths = batch.shape[1:]
    sides = tuple(min(side, n) for n in lengths)
    starts = [
        np.linspace(0, n - side, overlap * (n - side) // side + 1).astype(int)
        for n, side in zip(lengths, sides, strict=True)
    ]
    grid = (len(batch), *map(len, starts))
    chosen = np.arange(prod(grid))
    wanted = max(1, PIXEL_SAMPLE // prod(sides))
    if chosen.size > wanted:
        # One patch from each stretch of the grid, placed so as not to fall into columns.
        steps = np.arange(wanted)
        chosen = ((steps + steps * GOLDEN_STRIDE % 1) * chosen.size / wanted).astype(int)
    which, *places = np.unravel_index(chosen, grid)
    corners = [start[place] for start, place in zip(starts, places, strict=True)]
    return sliding_window_view(batch, sides, tuple(range(1, batch.ndim)))[(which, *corners)]


def cosines(pieces: Array) -> Array:
    """The orthonormal cosine transform of each patch."""
    return fft.dctn(pieces, axes=range(1, pieces.ndim), norm="ortho")


def calmest(c: Array, size: int) -> Indices:
    """In each group of `size` equally bright patches, those with least at middle frequencies.

    `c` holds their cosines. In white noise the choice says nothing of the high frequencies, so
    those can be read without bias. This is the method of Ponomarenko and others.
    """
    # Patches of rounded data tie, and are then left in their order.
    groups = np.argsort(tie_labels(c[:, 0, 0]), kind="stable")[len(c) % size :].reshape(-1, size)
    order = np.argsort(tie_labels(np.sum(c[:, MIDDLE] ** 2, axis=1))[groups], kind="stable")
    return np.take_along_axis(groups, order[:, : int(np.ceil(CALMEST_SHARE * size))], 1)


def gaussian_steps(groups: Array) -> Mask:
    """For each group of patches, whether neighbours differ as they do in Gaussian noise.

    This is Geary's test. Ink, dots and edges make a few large steps among many small ones.
    """
    steps = np.hstack([np.diff(groups, axis=k).reshape(len(groups), -1) for k in (2, 3)])
    return np.mean(np.abs(steps), axis=1) > GEARY * np.sqrt(np.mean(steps**2, axis=1))
