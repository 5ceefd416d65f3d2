"""Shrink each wavelet band by SURE, then blend several estimates by SURE.

The blend is a linear expansion of thresholds, as in Blu and Luisier (2007), "The SURE-LET approach
to image denoising", but with weights that are positive and sum to one.
"""

from collections.abc import Sequence
from itertools import islice
from math import prod
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from noisefit.checks import Array
from noisefit.linear.sweep import ENOUGH
from noisefit.sure import bands, rules
from noisefit.sure.cosines import remove_by_cosines
from noisefit.sure.rules import Removed


class Plan(NamedTuple):
    """How data with some number of axes are transformed."""

    wavelets: tuple[str, ...]
    depth: int  # levels, at most
    dense: tuple[int, ...]  # levels that are kept at every sample, along each axis
    denser: int  # more of them for Haar, whose bands are so broad that thinning lets noise through
    margins: tuple[int, ...]  # samples mirrored at each edge, at most
    windows: tuple[int, ...] = ()  # sides of the windows in which cosines are tried as well,
    busy: float = 1.0  # if the wavelets spend this share of the degrees of freedom


PLANS = {
    1: Plan(("haar", "db2", "sym4", "sym8"), 14, (4,), 4, (2**11,), windows=(128, 1024), busy=0.1),
    2: Plan(("haar", "sym4"), 5, (2, 2), 1, (12, 12), windows=(64,), busy=0.35),
    3: Plan(("haar", "sym4"), 4, (4, 2, 2), 0, (0, 12, 12)),
}
SINGLE = 1e3  # up to this many noise levels, single precision's rounding is lost in the noise
GRAM_RIDGE = 1e-5  # outweighs the rounding in sums of products in single precision


def remove_noise(y: Array, wavelet: str, power: Array | None = None) -> Removed:
    """What one wavelet takes out of `y`, whose noise has unit variance.

    The noise is white, or has this table of `power` by frequency. The divergence treats the
    mirrored margins as fresh data.
    """
    plan = PLANS[y.ndim]
    depths = [min(plan.depth, max(1, int(np.log2(n)) - 1)) for n in y.shape]
    padded, inside = _mirrored(y, plan, depths)
    denser = plan.denser if wavelet == "haar" else 0
    axes = [
        bands.splits(wavelet, n, depths[axis], plan.dense[axis] + denser, axis == y.ndim - 1)
        for axis, n in enumerate(padded.shape)
    ]
    spectrum = fft.rfftn(padded, norm="forward")
    removed = np.zeros_like(spectrum)
    divergences: list[float] = []
    # Edges suit Haar, one coefficient at a time. Textures raise whole neighbourhoods.
    together = y.ndim > 1 and wavelet != "haar"

    def keep_noise(c: Array, band: bands.Band) -> None:
        variance = 1.0 if power is None else bands.variance(level, band, power)
        divergences.append(_keep_noise(c, variance, level, inside, together))

    for level in islice(zip(*axes, strict=True), max(depths)):
        window = bands.passband(level)
        removed[window] += bands.through(spectrum[window], level, keep_noise)
    noise = fft.irfftn(removed, padded.shape, norm="forward")
    return Removed(noise[inside], sum(divergences))


def _keep_noise(
    c: Array, variance: float, level: bands.Level, inside: tuple[slice, ...], together: bool
) -> float:
    """Scale a band down, in place, to its part in what is removed. Return its divergence."""
    strides = [split.stride // split.thinning for split in level]
    sizes = rules.neighbourhood(c, strides) if together else np.abs(c)
    cells = rules.table_columns(sizes, variance)
    # An odd step meets every shift of the transform.
    step = 3 if c.ndim > 1 and c.size >= ENOUGH * 3**c.ndim else 1
    sample = tuple(
        slice(part.start // split.thinning, -(-part.stop // split.thinning), step)
        for part, split in zip(inside, level, strict=True)
    )
    scored = cells[sample].ravel()
    redundancy = prod(split.stride for split in level)
    worth = prod(part.stop - part.start for part in inside) / redundancy / scored.size
    counts = np.bincount(scored, minlength=rules.TABLE_LENGTH) * worth
    squares = counts * rules.TABLE_SIZES**2
    if together:
        squares = worth / variance * np.bincount(scored, c[sample].ravel() ** 2, rules.TABLE_LENGTH)
    share, divergence = (rules.TOGETHER if together else rules.ALONE).average(counts, squares)
    c *= (share / redundancy).astype(c.dtype).take(cells, mode="wrap")
    return divergence * variance


def _mirrored(y: Array, plan: Plan, depths: list[int]) -> tuple[Array, tuple[slice, ...]]:
    """`y` with mirrored margins, in a shape that is quick to transform, and where it lies."""
    widths = []
    for n, depth, dense, margin in zip(y.shape, depths, plan.dense, plan.margins, strict=True):
        unit = 2 ** max(0, depth - dense)
        least = n + 2 * min((n + 1) // 2, margin)
        spare = unit * fft.next_fast_len(-(-least // unit), real=True) - n if margin else 0
        widths.append((spare // 2, spare - spare // 2))
    inside = tuple(slice(m, m + n) for n, (m, _) in zip(y.shape, widths, strict=True))
    precision = np.float32 if max(y.max(), -y.min()) < SINGLE else np.float64
    return np.pad(y.astype(precision, copy=False), widths, mode="symmetric"), inside


def mixture(parts: Sequence[Removed]) -> Array:
    """The weights, positive and summing to one, whose mixture of `parts` has the lowest SURE.

    The score is quadratic in the weights.
    """
    size = parts[0].noise.size
    removed = [part.noise for part in parts]
    gram = np.array([[np.vecdot(a, b).sum(dtype=float) for a in removed] for b in removed]) / size
    linear = np.array([part.divergence for part in parts]) / size
    gram += GRAM_RIDGE * (gram.max() + GRAM_RIDGE) * np.eye(len(parts))  # equal parts then share
    root = cholesky(gram)
    target = solve_triangular(root, linear, trans="T")
    # The nearest point of a convex hull: a row of ones scales the weights but does not bend them.
    corners = np.vstack([root - target[:, None], np.ones(len(parts))])
    weights = nnls(corners, np.eye(len(corners))[-1])[0]
    return weights / weights.sum()


def sure_blend(parts: Sequence[Removed]) -> Removed:
    """The best `mixture` of `parts`."""
    weights = mixture(parts).tolist()
    return Removed(
        np.asarray(sum(w * part.noise for w, part in zip(weights, parts, strict=True))),
        sum(w * part.divergence for w, part in zip(weights, parts, strict=True)),
    )


def shrink(y: Array, power: Array | None = None) -> Removed:
    """What the best mixture of wavelets takes out of `y`, whose noise has unit variance."""
    plan = PLANS[y.ndim]
    parts = [remove_noise(y, wavelet, power) for wavelet in plan.wavelets]
    spent = 1 - max(part.divergence for part in parts) / y.size  # the least share of df
    if spent > plan.busy and power is None and min(y.shape) >= 16:
        longest = 2 ** int(np.log2(min(y.shape)))
        parts += [
            remove_by_cosines(y, side) for side in sorted({min(w, longest) for w in plan.windows})
        ]
    return sure_blend(parts)
