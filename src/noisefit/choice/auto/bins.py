"""A spectrum pooled into at most a hundred or so bins, with what an error in each costs in x."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisefit.checks import Array, Indices
from noisefit.choice.search import search_range
from noisefit.linear.spectrum import complements, filter_factors
from noisefit.models.protocol import Bound, Decomposed
from noisefit.precision import ARITHMETIC

BIN_COUNT = 100  # across the whole spectrum
LEAST_BIN_WIDTH = 0.05  # a bin's least width in log(rank/σ): finer ones would only cost time
# A gain below this leaves a component in plain view, as in smoothing: noise that is kept there
# does little harm. It is a tenfold rise in amplitude, and was not tuned.
UNDAMPED = 100


@dataclass(frozen=True)
class Bins:
    """Runs of components so alike, in singular value and in rank, that they can be pooled."""

    starts: Indices  # (g,) each bin's first component
    counts: Array  # (g,) how many components it holds
    sigma: Array  # (g,) their geometric mean singular value
    gain: Array  # (g,) squared change in x for a unit change in a coefficient; the first is 1
    unseen: float  # directions of x that a wide table of regressors does not see at all
    loadings: Array | None  # (n, r) squared right singular vectors, if A may be such a table

    @cached_property
    def rank(self) -> Array:
        """The mean position of each bin's components, counting from one."""
        # The counts of an estimated spectrum may be fractions.
        return np.maximum(np.cumsum(self.counts) - (self.counts - 1) / 2, 1)

    @property
    def damped(self) -> bool:
        """Whether A hides some of x, so that noise taken for signal would be magnified."""
        return bool(self.gain.max() > UNDAMPED)

    @property
    def quartiles(self) -> Array:
        """The singular values a quarter and three quarters of the way down the spectrum."""
        return np.interp(np.array([1, 3]) * self.counts.sum() / 4, self.rank, self.sigma)

    @cached_property
    def lams(self) -> Array:
        """Values of λ from as good as no penalty to as good as no fit."""
        return search_range(self.sigma, below=1e-3, above=10)

    @cached_property
    def trials(self) -> Array:
        return factors(self.sigma, self.lams)

    def total(self, values: Array) -> Array:
        """Sum the rows of `values` within each bin."""
        return np.add.reduceat(values, self.starts)


def factors(sigma: Array, lams: Array) -> Array:
    """λ's part of (f − F)² = (f(1 − F) − (1 − f)F)², which stays accurate multiplied out."""
    kept = filter_factors(sigma, lams)
    rest = complements(sigma, lams)
    return np.hstack([kept**2, -2 * kept * rest, rest**2])


def pool(bound: Bound) -> Bins:
    """Cut a non-empty spectrum into bins of even width in log(rank/σ)."""
    spectrum = bound.spectrum
    sigma, counts = spectrum.sigma, spectrum.counts
    depth = np.log(sigma[0] / sigma)
    # Equal singular values come in no particular order, so they share a rank and a bin.
    rank = np.cumsum(counts)[np.searchsorted(depth, depth + ARITHMETIC) - 1]
    position = depth + np.log(rank / rank[0])
    width = np.hypot(LEAST_BIN_WIDTH, position[-1] / BIN_COUNT)
    starts = np.unique(position // width, return_index=True)[1]
    sizes = np.add.reduceat(counts, starts)
    gain = np.add.reduceat(counts * (spectrum.lengths * sigma[0] / sigma) ** 2, starts) / sizes
    mean_depth = np.add.reduceat(counts * depth, starts) / sizes
    # One bin cannot show its noise. The unseen error would then make any shrinking seem harmless.
    flat = len(starts) == 1
    loadings = bound.loadings() if isinstance(bound, Decomposed) else None
    unseen = 0 if loadings is None or flat else len(loadings) - len(sigma)
    return Bins(starts, sizes, sigma[0] * np.exp(-mean_depth), gain / gain[0], unseen, loadings)
