"""Find the λ at which the constrained fit is regularised as hard as a rule meant."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import brentq

from noisefit.checks import Array
from noisefit.choice.nonnegative.column_fit import ColumnFit
from noisefit.linear.system import Trial
from noisefit.noise.conventions import FEWEST, SETTLED
from noisefit.precision import ARITHMETIC, TINY

# About how many times a barely penalised fit understates noise with a correlation of 0.8.
HIDDEN_NOISE = 3.0
LEAST_PENALTY = 0.3  # per df, as a share of τ². From 0.1 to 0.6 the design problems score alike
DECADES = 8  # from a rule's λ, where a constrained fit is as good as its limit


def barely_penalised(column: ColumnFit) -> Trial:
    """Move λ so low that the constraint alone does the regularising."""
    lam = min(column.free.lam, column.problem.bound.spectrum.sigma.max(initial=0))
    return column.move(lam / 10 ** (DECADES / 2))


def residual_variance(column: ColumnFit, variance: float) -> float:
    """The noise variance that a barely penalised fit shows, if `variance` is plainly too high.

    With no rows to spare, sharp peaks can pass for noise. Under the constraint the zeros take no
    degrees of freedom, and the rows left over show the real level.
    """
    fit = barely_penalised(column)
    dof = column.problem.rows - fit.df
    quieter = dof >= FEWEST and HIDDEN_NOISE**2 * fit.rss < dof * variance
    return fit.rss / dof if quieter else variance


def balance(column: ColumnFit, variance: float, shown: float, floor: bool) -> None:
    """Move λ until the penalty per degree of freedom is what it was without the constraint.

    Were Lx white noise of size τ/λ, each degree of freedom would add τ² to the penalty (MacKay
    1992). The constraint saves degrees of freedom and sharpens x, and both raise that ratio.
    The rule took τ² to be `variance`, which gives way to one `shown` by `residual_variance`, or
    to a higher one that the constrained fit leaves, as it does if the model is a little wrong.

    A well-conditioned fit may need next to no penalty, and yet be wild on the columns that the
    constraint leaves it. So with a `floor`, the ratio is never far below τ².
    """
    free = column.free
    target = free.penalty / free.df if free.df else 0.0
    too_weak = floor and 0 < target < LEAST_PENALTY * variance
    if too_weak:
        target = LEAST_PENALTY * variance
    # The constraint itself is no reason for more penalty, and beyond σ₁ nothing is left to be wild.
    highest = column.problem.bound.spectrum.sigma.max() if too_weak else 0

    def excess(fit: Trial) -> float:
        now = shown if column.overruled else max(column.variance(variance), variance)
        wanted = target * now / variance if variance else target
        if min(fit.penalty, fit.df, wanted) <= 0:
            return 0
        mismatch = np.log(fit.penalty / fit.df) - np.log(wanted)
        if fit.lam >= max(free.lam, highest):
            mismatch = max(mismatch, 0)
        return mismatch if abs(mismatch) > SETTLED else 0

    move_to_root(column, excess, SETTLED / 2)


def match_noise(column: ColumnFit, variance: float) -> bool:
    """Morozov's discrepancy principle: match the mean squared residual, or say it stays above."""
    target = column.problem.rows * variance
    tolerance = ARITHMETIC if column.problem.exact else 0.01
    return move_to_root(column, lambda fit: fit.rss - target, tolerance)


def move_to_root(column: ColumnFit, excess: Callable[[Trial], float], tolerance: float) -> bool:
    """Go to the zero of a rising `excess` that is nearest the rule's λ, by Brent's method.

    The `tolerance` is in decades. The answer is false if the excess is positive at every λ.
    """

    def lam_at(decades: float) -> float:
        return column.free.lam * 10**decades

    @cache
    def excess_at(decades: float) -> float:
        return excess(column.move(lam_at(decades)))

    step = -np.sign(excess_at(0)) / 2
    if not step:
        return True
    for near in step * np.arange(2 * DECADES):
        if step * excess_at(near + step) >= 0:
            lam = lam_at(brentq(excess_at, near, near + step, xtol=tolerance))
            if lam != column.fit.lam:
                column.move(lam)
            return True
    return step > 0


def move_to_nearest(column: ColumnFit, lams: Array, at_most: bool) -> None:
    """Move to the nearest of the `lams` that the user gave, or to the nearest that is no larger."""
    lam = column.fit.lam
    if at_most:
        nearest = lams[lams <= lam].max(initial=lams[0])
    else:
        nearest = lams[np.argmin(np.abs(lams - lam) / (lams + lam + TINY))]
    if nearest != lam:
        column.move(nearest)
