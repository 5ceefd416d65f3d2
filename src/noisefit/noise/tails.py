"""Tell outliers from a long tail.

The far errors on each side are taken to be a mixture. Most come from the tail of the noise, a
generalised Pareto distribution whose scale and shape are read from the data. A few may be
accidents, which can be of any size. Skewed noise thins out gradually, and its tail explains all
of it. Gaussian noise stops short, and what lies beyond can only be an accident.
"""

import numpy as np
from scipy.special import softmax, stdtrit

from noisefit.checks import Array, Mask
from noisefit.noise.conventions import FALSE_ALARM, FEWEST, NEAREST
from noisefit.precision import TINY

# Half the accidents are all but even in the log of their size, and half lie just past one of these.
ONSETS = 4 * 2.0 ** np.arange(5)
# A Gaussian's upper quarter has about the first shape, an exponential's the second, and a tail
# beyond the fourth has no variance.
SHAPES = np.array([-0.15, 1e-3, 0.2, 0.45, 0.8])
SHAPE_PRIOR = np.array([0.5, 0.3, 0.12, 0.06, 0.02])
SCALES = np.geomspace(1 / 3, 3, 11)  # of the tail, over its median excess
# Of a side's outer half: more large errors are the noise, and not exceptions to it.
MOST_ACCIDENTS = 0.4
BINS = 20  # of excess, for each factor of e, so that any number of errors takes the same time


def gaussian_limit(count: float, dof: float) -> float:
    """The size that so many Gaussian errors hardly ever reach, if their level rests on `dof`."""
    return float(-stdtrit(dof, FALSE_ALARM / 2 / count))


def outlying(z: Array, dof: float, counts: Array | None = None) -> Mask:
    """Mark the errors that are more likely accidents than part of the tail.

    `z` is in units of the bulk's standard deviation. If it is a sample, each error stands for
    so many `counts`.
    """
    counts = np.ones(len(z)) if counts is None else counts
    marked = np.zeros(len(z), bool)
    if not z.size or np.abs(z).max() < gaussian_limit(counts.sum(), dof):
        return marked
    for side in z > 0, z < 0:
        marked[side] = accident_chances(np.abs(z[side]), counts[side]) > 0.5
    return marked


def accident_chances(sizes: Array, counts: Array) -> Array:
    """For each error on one side, the posterior probability that it is an accident."""
    chances = np.zeros(len(sizes))
    if len(sizes) < FEWEST or sizes.max() < NEAREST:
        return chances
    start, middle = np.quantile(sizes, [1 / 2, 3 / 4], weights=counts, method="inverted_cdf")
    outer = sizes > start
    unit = max(middle - start, start / BINS)
    bins, places = np.unique(
        np.rint(BINS * np.log1p((sizes[outer] - start) / unit)), return_inverse=True
    )
    if not bins.size:
        return chances
    excess = np.expm1(bins / BINS)
    members = np.bincount(places, counts[outer])

    shares = np.geomspace(min(0.5 / members.sum(), MOST_ACCIDENTS), MOST_ACCIDENTS, 5)[
        :, None, None, None, None
    ]
    accident = shares * unit * accident_density(start + unit * excess)[:, None, None]
    either = accident + (1 - shares) * pareto_density(excess) + TINY
    logs = np.log(either) @ members + np.log(SHAPE_PRIOR)[:, None] - np.log(shares[..., 0]) / 2
    chances[outer] = np.tensordot(softmax(logs), accident / either, 4)[places]
    return chances


def pareto_density(excess: Array) -> Array:
    """For every shape and scale, (shapes, scales, excesses)."""
    shape = SHAPES[:, None, None]
    scale = SCALES[:, None]
    base = np.maximum(1 + shape * excess / scale, 0)
    return base ** (-1 / shape - 1) / scale


def accident_density(sizes: Array) -> Array:
    """For every onset, (onsets, sizes)."""

    def pareto(onset: Array | float, fall: float) -> Array:
        relative = sizes / onset
        return (relative > 1) * fall / sizes * np.maximum(relative, 1) ** -fall

    return (pareto(ONSETS[0], 1 / 4) + pareto(ONSETS[:, None], 2)) / 2
