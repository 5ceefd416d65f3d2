"""What the residuals, row by row, say for and against correlated noise.

The spectrum cannot tell correlated noise from two things that mimic it: rows that were sorted by
their own values, and a few narrow features that the fit has missed.
"""

import numpy as np

from noisefit.checks import Array, Mask
from noisefit.models.protocol import Bound
from noisefit.noise.conventions import NEAREST, RARE

WORTH_NOTING = 0.1  # a lag-one correlation below this changes no result by much
# Gaussian noise has 28% of its power in the largest 5% of the rows, and even very smooth noise in
# a short record rarely has half. Edges and narrow peaks have most of theirs there.
MOST_POWER = 0.6


def looks_correlated(bound: Bound, lam: Array) -> Mask:
    """Whether neighbouring residuals are more alike, or less, than white noise would leave them."""
    with np.errstate(divide="ignore", invalid="ignore"):  # no residual at all
        excess = np.abs(bound.excess_correlation(lam))
        error = bound.spectrum.residual_df(lam) ** -0.5
    shown = (excess > WORTH_NOTING) & (excess > NEAREST * error)
    return shown & ~sorted_by_value(bound, lam) if shown.any() else shown


def sorted_by_value(bound: Bound, lam: Array) -> Mask:
    """Whether the rows were put in order of b, which makes neighbours of like errors.

    A record that climbs by itself must take steps well above those of its noise, or some would go
    the wrong way. In one that was sorted, the residual's steps are as large as the data's.
    """
    data = bound.data
    if data.ndim > 2 or len(data) < 3:
        return np.zeros(len(lam), bool)
    used = np.broadcast_to(bound.weights, len(data)) > 0
    steps = np.diff(data[used], axis=0)
    monotone = (steps.min(axis=0, initial=0) >= 0) | (steps.max(axis=0, initial=0) <= 0)
    if not monotone.any():
        return monotone
    roots = np.sqrt(np.broadcast_to(bound.weights, len(data))[used, None])
    residual_steps = np.diff(bound.residuals(lam).values[used] / roots, axis=0)
    return monotone & (np.mean(np.abs(residual_steps) > np.abs(steps) / 2, axis=0) > 0.5)


def in_few_rows(bound: Bound, lam: Array) -> Mask:
    """Whether most of the residual lies in a few rows, as stationary noise cannot."""
    squares = np.sort(bound.residuals(lam).values.reshape(-1, len(lam)) ** 2, axis=0)
    few = int(RARE * bound.spectrum.samples)
    return squares[len(squares) - few :].sum(axis=0) > MOST_POWER * squares.sum(axis=0)
