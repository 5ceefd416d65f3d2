"""Find a picture's hot and dead pixels, by predicting each from the median of those around it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.special import ndtri

from noisefit.checks import Array, Mask
from noisefit.linear.sweep import CHUNK, blocks
from noisefit.noise import spikes
from noisefit.noise.conventions import FEWEST, NEAREST
from noisefit.noise.level import at_ends
from noisefit.noise.patches import PIXEL_SAMPLE
from noisefit.noise.tails import gaussian_limit, outlying
from noisefit.precision import ARITHMETIC

RING_RADIUS = 2  # of a pixel's ring. At one, a short stroke or a bead would be most of it
DISTANCES = np.hypot(*np.mgrid[-RING_RADIUS : RING_RADIUS + 1, -RING_RADIUS : RING_RADIUS + 1])
RING = DISTANCES > 0
CROSS = DISTANCES == 1
STRIP = 17  # rows, which hold a pixel's ring and the rings of those around it
SAME_INK = 1.25  # ratio of heights within which a dot may belong with the strokes around it


def find_hot_pixels(picture: Array, cleaned: Array, level: float, psf: Array | None) -> Mask:
    """Mark the pixels that neither the noise's tail nor a narrow feature explains.

    Their neighbours are read from the picture as `cleaned` so far. `level` is that of the noise's
    bulk. Under a `psf`, no feature is narrower than that.
    """
    excess = overshoot(picture, cleaned) - overshoot(-picture, -cleaned)
    hot = np.zeros(picture.shape, bool)
    limit = gaussian_limit(picture.size, picture.size) * level
    tall = np.abs(excess) > limit
    rings = windows(cleaned)[tall][:, RING]
    # A quick screen spares smooth pictures the rest. Adding opposite neighbours cancels a slope.
    low, high = np.sort(rings + rings[:, ::-1])[:, [2 * RING_RADIUS, -1 - 2 * RING_RADIUS]].T
    tall[tall] = np.abs(excess[tall]) >= high - low
    if not tall.any():
        return hot

    # The rest needs only the rows near those, and a sample of the others to compare them with.
    sample = np.arange(len(picture)) % (STRIP * max(picture.size // PIXEL_SAMPLE, 1)) < STRIP
    rows = ndimage.maximum_filter1d(tall.any(axis=1), STRIP) | sample
    ends = at_ends(picture)[rows]
    picture, cleaned, excess = picture[rows], cleaned[rows], excess[rows]
    predicted = ring_medians(cleaned, RING)
    errors = picture - predicted
    scales = np.maximum(ring_medians(np.abs(cleaned - predicted), RING) / -ndtri(1 / 4), level)
    heights = np.abs(errors)
    extreme = np.abs(excess) > ARITHMETIC * level
    far = extreme & (heights > NEAREST * scales) & ends  # salt and pepper
    for unit in scales[extreme], level:  # beside its surroundings, and beside the whole picture
        far[extreme] |= outlying(excess[extreme] / unit, hot.size)
    far &= heights > limit
    # Each large error goes with whichever is commoner at its height: suspects, or strokes of ink.
    large = heights > NEAREST * level
    suspects = spikes.relatives(heights[large], heights[far], SAME_INK)
    joined = np.abs(excess) < heights / 2
    strokes = spikes.relatives(heights[large], heights[joined], SAME_INK)
    far[large] = (suspects > strokes) & (far[large] | (suspects > FEWEST))
    dots = far & ~ends
    far[dots] = ~spikes.on_a_level(picture[dots], picture[joined & large], level, np.ptp(cleaned))
    if far.any():
        hot[rows] = featureless(picture, cleaned, errors, scales, far, psf)
    return hot


def featureless(
    picture: Array, cleaned: Array, errors: Array, scales: Array, far: Mask, psf: Array | None
) -> Mask:
    """Mark those of the `far` pixels that belong to no cluster, and are no points of light."""
    heights = np.abs(errors)
    narrowest, shoulder = (2, spikes.SHOULDER) if psf is None else point_shape(psf)
    # Only a neighbour with a fair share of its height joins a suspect. Shoulders are weighed next.
    tops = np.where(errors > 0, *(ndimage.maximum_filter(each, 3) for each in (errors, -errors)))
    shares = tops / spikes.RELATED
    raised = np.maximum(scales, shares / spikes.LIFTED)
    found = spikes.lone(errors, raised, far & (heights > shares), narrowest)
    lifts = ring_medians(filled_in(picture, found), CROSS, found) - (picture - errors)[found]
    # An edge nearby lifts some neighbours too, and shows further out.
    doubts = np.maximum(
        windows(cleaned)[found][:, DISTANCES >= RING_RADIUS].std(axis=1), scales[found]
    )
    z = errors[found] / doubts
    found[found] = ~spikes.point_sources(lifts * np.sign(z) / doubts, shoulder * np.abs(z))
    return found


def overshoot(picture: Array, neighbours: Array) -> Array:
    """How far each pixel is above all its eight neighbours but one, which may be hot as well.

    A pixel on a line, an edge or a corner has two like itself, and so does not overshoot.
    """
    shifts = sliding_window_view(np.pad(neighbours, 1, constant_values=-np.inf), picture.shape)
    second = np.full(picture.shape, -np.inf)
    for rows in blocks(len(picture), CHUNK // picture.shape[1]):
        first = second[rows].copy()
        for i, j in np.argwhere(DISTANCES[1:-1, 1:-1]):
            np.maximum(second[rows], np.minimum(first, shifts[i, j, rows]), out=second[rows])
            np.maximum(first, shifts[i, j, rows], out=first)
    return np.maximum(picture - second, 0)


def point_shape(psf: Array) -> tuple[float, float]:
    """The width of a point of light, and the share of its height that its neighbours have."""
    point = np.pad(np.abs(psf), RING_RADIUS)
    base = ring_medians(point, RING)
    at = np.argmax(point - base)
    shoulder = (ring_medians(point, CROSS) - base).flat[at] / (point - base).flat[at]
    width = np.sqrt(np.sum(point > spikes.SHOULDER * point.max()))
    return max(width, 2), max(shoulder, spikes.SHOULDER / 4)


def windows(picture: Array) -> Array:
    return sliding_window_view(np.pad(picture, RING_RADIUS, "reflect"), RING.shape)


def ring_medians(picture: Array, footprint: Mask, where: Mask | None = None) -> Array:
    """The median of the `footprint` about each pixel, or about those marked."""
    squares = windows(picture) if where is None else windows(picture)[where]
    middle = footprint.sum() // 2
    strips = np.array_split(squares, 1 + squares[..., 0, 0].size // CHUNK)  # to stay in the cache
    ordered = (np.sort(np.ascontiguousarray(strip[..., footprint])) for strip in strips)
    return np.concatenate([(each[..., middle - 1] + each[..., middle]) / 2 for each in ordered])


def filled_in(pictures: Array, marked: Mask) -> Array:
    """Give each marked pixel the median of its nearest neighbours, which may be marked too."""
    if not marked.any():
        return pictures
    filled = pictures.copy()
    for index in np.ndindex(pictures.shape[:-2]):
        for footprint in RING, CROSS:
            filled[index][marked[index]] = ring_medians(filled[index], footprint, marked[index])
    return filled
