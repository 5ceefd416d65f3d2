"""Put the data's quadrature and the probes' on the same nodes, which makes them a spectrum."""

from functools import partial

import numpy as np

from noisefit.checks import Array
from noisefit.linear.krylov.quadrature import Quadrature
from noisefit.linear.spectrum import Spectrum
from noisefit.precision import EPSILON, ROOT_EPSILON, TINY

NODE_SPACING = 0.1  # in log σ, within which nodes are merged; half or twice does as well
GHOST = 0.01  # a node that counts for less is mostly one on its way to repeat another
SUM_ERROR = 0.02  # the relative error that is usual in a quadrature's sums
AT_FLOOR = 0.2  # what is added to that of a sharp sum, at the least λ that the nodes serve
POWER_STEP = 0.3  # the usual change in the log of the power per count, from one node to the next


def align(
    probes: list[Quadrature],
    data: list[Quadrature],
    floors: Array,
    samples: int,
    free: int,
    rank: int,
) -> Spectrum:
    """The probes' nodes and weights give σ and the counts, and each column of data the power.

    The counts add up as they must: to the samples that are not `free`, and to at most `rank`
    within the model's range. Below its floor a column's nodes say nothing of where its weight
    lies, so there it is taken to lie like the counts, as noise would.
    """
    probe = merged_nodes(probes)
    shares = np.column_stack(list(map(partial(calibrated, probe), data, floors)))
    inside = probe.weight.sum()
    count = min(rank, (samples - free) * (inside / (inside + probe.outside + TINY)))
    # As multiples of a power of two, the counts add up without rounding.
    counts = np.ceil(probe.weight * (count / (inside + TINY)) / ROOT_EPSILON) * ROOT_EPSILON
    spare = samples - free - counts.sum()
    if counts.size and spare < 1e-3:
        counts[counts.argmax()] += spare
        shares[1] += shares[0]
        shares[0] = 0
    sigma, lengths = probe.sigma[::-1], probe.lengths[::-1]
    return Spectrum(sigma, counts[::-1], shares[:0:-1], shares[0], samples, free, lengths)


def merged_nodes(probes: list[Quadrature]) -> Quadrature:
    """The mean of several, with near nodes joined at their centre of weight in log σ."""
    sigma, weight, lengths = np.hstack([[each.sigma, each.weight, each.lengths] for each in probes])
    depths = np.log(sigma / sigma.max(initial=0))
    cells = np.unique(np.round(depths / NODE_SPACING), return_inverse=True)[1]
    heavy = np.bincount(cells, weight) >= GHOST * len(probes)
    cells = np.maximum(np.cumsum(heavy) - 1, 0)[cells]  # a light cell joins the one below
    total = np.bincount(cells, weight)
    return Quadrature(
        np.exp(np.bincount(cells, weight * np.log(sigma)) / total),
        total / len(probes),
        np.sqrt(np.bincount(cells, weight * lengths**2) / total),
        float(np.mean([each.outside for each in probes])),
    )


def shared_out(data: Quadrature, probe: Quadrature) -> Array:
    """The data's weights at zero and at the probe's nodes.

    Each is shared among the counts that lie in its cell, as noise would be.
    """
    top = np.exp(NODE_SPACING / 2) * max(data.sigma[-1], probe.sigma[-1])
    below = np.cumsum(np.r_[0, data.outside, data.weight])
    ranks = np.cumsum(np.r_[0, probe.outside, probe.weight] + ROOT_EPSILON)
    bounds = np.interp(cell_edges(data.sigma, top), cell_edges(probe.sigma, top), ranks)
    return np.maximum(np.diff(np.interp(ranks, bounds, below)), EPSILON**2 * below[-1])


def calibrated(probe: Quadrature, data: Quadrature, floor: float) -> Array:
    """Adjust `shared_out` until it gives the data's sums, by Gauss–Newton in their logs.

    Sharing by cells is too coarse where nodes are few. The sums alone would leave ripples, so the
    power per count is also kept smooth, as far as the counts are large enough to expect that.
    """
    if not data.sigma.size or not probe.sigma.size:
        return np.r_[data.outside + data.weight.sum(), np.zeros(len(probe.sigma))]
    weights = shared_out(data, probe)
    counts = np.r_[probe.outside + ROOT_EPSILON, probe.weight]
    low = np.r_[0, probe.sigma] < floor
    weights[low] = weights[low].sum() * counts[low] / counts[low].sum()
    lams = np.r_[max(floor, probe.sigma[0] / 2), probe.sigma[~low[1:]], 3 * probe.sigma[-1]]
    target = sums(data.sigma, lams) @ np.r_[data.outside, data.weight]
    kernel = sums(probe.sigma, lams)
    doubt = AT_FLOOR * (floor / lams) ** 2
    slack = SUM_ERROR + np.r_[0 * lams, doubt, doubt]
    scatter = np.where(
        low[1:], SUM_ERROR, np.sqrt(POWER_STEP**2 + 2 / counts[1:] + 2 / counts[:-1])
    )
    if not low.any():  # the gap above zero is real
        scatter[0] = np.inf
    steps = np.diff(np.eye(len(weights)), axis=0) / scatter[:, None]
    stiffness = steps.T @ steps + np.eye(len(weights)) / 4
    pull = -steps.T @ (steps @ np.log(weights / counts))
    change = np.zeros(len(weights))
    for _ in range(30):
        parts = kernel * (weights * np.exp(change))
        total = parts.sum(axis=1)
        slopes = parts / (total * slack)[:, None]
        misfit = np.log(target / total) / slack + slopes @ change
        step = np.linalg.solve(slopes.T @ slopes + stiffness, slopes.T @ misfit + pull) - change
        change += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < SUM_ERROR:
            break
    return weights * np.exp(change)


def sums(sigma: Array, lams: Array) -> Array:
    """What weights at zero and at `sigma` add to the residual, the penalty and the power below λ.

    The strongest components can swamp the first two. Only the third then sees the weak ones.
    """
    ratios = (np.r_[0, sigma] / lams[:, None]) ** 2
    return np.vstack([1 / (1 + ratios) ** 2, ratios / (1 + ratios) ** 2, np.exp(-ratios / 2)])


def cell_edges(sigma: Array, top: float) -> Array:
    """The bounds of the cells round zero and round each node."""
    return np.r_[0, sigma[0] / 2, np.sqrt(sigma[1:] * sigma[:-1]), top]
