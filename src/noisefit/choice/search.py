"""Where to look for λ, and how to place a choice between the points of that grid."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from noisefit.checks import Array, Indices, Mask
from noisefit.choice.grid import pick
from noisefit.linear.spectrum import Spectrum, complements
from noisefit.precision import ROOT_EPSILON, TINY

PER_DECADE = 10
STENCIL = 4  # grid points on each side of a minimum through which a polynomial is passed
OFFSETS = np.arange(-STENCIL, STENCIL + 1)
TO_POLYNOMIAL = np.linalg.inv(np.vander(OFFSETS, increasing=True))


def search_range(sigma: Array, below: float = 1e-5, above: float = 1e3) -> Array:
    """Values of λ, even in log λ, from `below`·min σ or less to just past `above`·max σ.

    By default the first is as good as no penalty and the last as good as an infinite one. They are
    counted from the least σ that has half its digits, so that rounding error cannot shift them.
    """
    if not sigma.size:
        return np.ones(1)
    origin = below * max(sigma.min(), ROOT_EPSILON * sigma.max())
    ends = np.array([below * sigma.min(), above * sigma.max()])
    first, last = (PER_DECADE * np.log10(ends / origin)).round(6)
    return origin * 10 ** (np.arange(np.floor(first), np.ceil(last) + 1) / PER_DECADE)


def common_grid(grids: Sequence[Array]) -> Array:
    """The one grid of λ that several searches used, or else a range that covers them all."""
    lams = np.unique(np.concatenate(grids))
    return lams if len(lams) == len(grids[0]) else search_range(lams, 1, 1)


def refine(lams: Array, curves: Array, index: Indices) -> tuple[Array, Array]:
    """Move each column's minimum off a `search_range` grid; return its λ and its value.

    Every criterion is smooth in log λ, so the points already computed fix the minimum to
    several digits, and no rule has to be evaluated again at a different λ for each column.
    """
    lam, value = lams[index], pick(curves, index)
    if len(lams) < len(OFFSETS):
        return lam, value
    centre = np.minimum(np.maximum(index, STENCIL), len(lams) - 1 - STENCIL)
    window = pick(curves, centre + OFFSETS[:, None])
    inside = (index > 0) & (index < len(lams) - 1) & np.isfinite(window).all(axis=0)
    terms = TO_POLYNOMIAL @ (window[:, inside] - value[inside])
    slopes = polyder(terms)
    bends = polyder(slopes)
    start = (index - centre)[inside]
    shift = np.zeros(len(start))
    for _ in range(4):  # Newton's method, kept between the neighbouring points
        first = polyval(start + shift, slopes, tensor=False)
        second = polyval(start + shift, bends, tensor=False)
        shift = (shift - first / np.where(second > 0, second, np.inf)).clip(-1.0, 1.0)
    lam[inside] *= 10 ** (shift / PER_DECADE)
    value[inside] += polyval(start + shift, terms, tensor=False)
    return lam, value


def match_residual(spectrum: Spectrum, target: Array) -> Array:
    """The λ at which each column's residual sum of squares is `target`, or the nearer limit."""
    sigma, power = spectrum.sigma, spectrum.power.T
    wanted = target - spectrum.outside

    def too_large(lam: Array) -> Mask:
        return np.einsum("kr,kr->k", complements(sigma, lam) ** 2, power) > wanted

    low = np.full(len(target), TINY)
    lam = bisect(too_large, low, 1 / low, 60)  # to the last digits
    return np.where(wanted >= power.sum(axis=1), np.inf, np.where(wanted > 0, lam, 0))


def bisect(beyond: Callable[[Array], Mask], low: Array, high: Array, halvings: int) -> Array:
    """Where each entry of `beyond` turns true, by halving the log of the range between limits."""
    for _ in range(halvings if np.any(high > low) else 0):
        middle = np.sqrt(low) * np.sqrt(high)
        passed = beyond(middle)
        low, high = np.where(passed, low, middle), np.where(passed, middle, high)
    return high
