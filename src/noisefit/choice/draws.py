"""Plausible solutions: the fit, plus a random error of the size that its band expects.

Each draw takes one of the default rule's explanations of the data, and gives every singular vector
a normal error of the size that this explanation expects there.
"""

import numpy as np

from noisefit.checks import Array
from noisefit.choice.auto.bins import pool
from noisefit.choice.error_bars import ErrorBars, student_factors
from noisefit.choice.expected_error import expected_errors
from noisefit.choice.pointwise import intercept_bias
from noisefit.choice.rows.part import Part
from noisefit.choice.uncertainty import posterior_sample
from noisefit.models.blur.bound import BoundBlur
from noisefit.models.dense import BoundMatrix
from noisefit.precision import ACCUMULATED_ERROR, NEGLIGIBLE, TINY


def random_errors(
    part: Part, lam: Array, bars: ErrorBars, count: int, rng: np.random.Generator
) -> Array:
    """So many errors of the fit at `lam`, (count, ..., k), with the variances of its `bars`."""
    bound = part.case.bound
    if not isinstance(bound, BoundMatrix | BoundBlur):
        raise ValueError(
            "each draw for an operator or a large sparse matrix would cost a whole solve. "
            "Use fit.band, or pass A as a dense array"
        )
    variances = np.broadcast_to(bars.variances.sum(axis=0), bars.centre.shape)
    if np.isinf(variances).any():
        raise ValueError("the data say nothing of some entries of x, so a draw could be anything")
    sizes, shared = spectral_variances(part, lam, count, rng)
    found = np.empty((count, *variances.shape))
    for j, dof in enumerate(np.broadcast_to(bars.dof, len(lam))):
        errors, own = bound.scattered(sizes[j], rng)
        common = rng.standard_normal((count, *[1] * (errors.ndim - 1)))
        errors += common * np.sqrt(shared[..., j])
        errors *= np.sqrt(variances[..., j] / (own + shared[..., j] + TINY))
        found[..., j] = (errors.T * student_factors(dof, count, rng)).T
    return found


def spectral_variances(
    part: Part, lam: Array, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each draw's variances, as `scattered` takes them, (k, count, r + 2); and the intercept's."""
    bound, k = part.case.bound, len(lam)
    sigma = bound.spectrum.sigma
    with np.errstate(over="ignore"):
        least_squares = np.broadcast_to(np.r_[1, sigma**-2, 0], (k, count, len(sigma) + 2))
    if not sigma.size:
        return least_squares, np.zeros((1, k))

    bins, within = pool(bound), np.clip(lam, NEGLIGIBLE * sigma[-1], sigma[0] / NEGLIGIBLE)
    shares = bound.shares() if isinstance(bound, BoundMatrix) else None
    hidden = shares.hidden if shares else bound.spectrum.spare
    mixtures = posterior_sample(part.case.posterior, bins)
    power = bins.total(bound.spectrum.power).T
    expected = expected_errors(bound, bins, mixtures, power, within, hidden)

    # A bin's error in x is shared evenly along Lx. Rounding mixes the faintest vectors with the
    # unseen ones, so those all get one size.
    squares = bins.total(bound.spectrum.counts * bound.spectrum.lengths**2)
    squares = np.r_[1, squares, shares.unseen.sum() if shares else hidden]
    mixed = np.r_[False, bins.sigma < min(ACCUMULATED_ERROR * sigma[0], within.min()), True]
    expected[..., mixed] = expected[..., mixed].sum(axis=-1, keepdims=True)
    squares[mixed] = squares[mixed].sum() or np.inf
    members = np.r_[1, np.diff(bins.starts, append=len(sigma)), 1]
    chosen = rng.integers(expected.shape[1], size=count)
    sizes = np.repeat(expected / squares, members, axis=-1)[:, chosen]
    plain = (lam == 0) & (part.case.posterior.rho == 0) & (not hidden)
    shared = intercept_bias(bound, bins, within) * np.ones((1, k))
    return np.where(plain[:, None, None], least_squares, sizes), shared
