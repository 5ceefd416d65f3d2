"""What a part's constrained fits say of the noise, of the error in x, and of the constraint."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from noisefit.checks import Array, Mask
from noisefit.choice.draws import random_errors
from noisefit.choice.nonnegative.column_fit import ColumnFit
from noisefit.choice.rows.part import Part, noise_levels
from noisefit.choice.uncertainty import error_bars
from noisefit.linear.nonnegative import ActiveSet
from noisefit.noise.scale import TAILS, with_interval
from noisefit.precision import TINY

REFITS = 100  # for a band, whose width they fix to about a tenth
# The residual, in τ² for each degree of freedom and five more, that the constraint may add before
# the data are said to contradict it. Where x truly was non-negative, 99% added less than half this.
CONFLICT = 6.0


def constrained_levels(part: Part, columns: list[ColumnFit]) -> Array:
    """The noise level between the ends of its interval, (3, k).

    Correlated noise leaves less residual than its size, so there the default's level stands.
    """
    found = noise_levels(part)
    if part.case.noise_std is not None:
        return found
    for j, column in enumerate(columns):
        if part.case.posterior.rho[j] and not column.overruled:
            continue
        dof = max(column.problem.rows - column.fit.df, 1)
        # The share of the evidence that is new.
        fresh = 1 if column.overruled else min(column.cost()[1] / dof, 1)
        level = np.sqrt(column.variance(found[1, j] ** 2))
        before = np.log(np.maximum(found[::2, j], TINY) / max(found[1, j], TINY))
        luck = np.log(with_interval(1, dof)[::2])
        low, high = level * np.exp((1 - fresh) * before + fresh * luck)
        found[:, j] = min(low, level), level, max(high, level)
    return found


def refits(part: Part, columns: list[ColumnFit], count: int, rng: Any) -> Array:
    """Plausible non-negative solutions, (count, n, k), by randomise-then-optimise.

    Each is the fit to a problem whose unconstrained answer has been moved by a plausible error.
    """
    solver, rng = columns[0].problem.solver, np.random.default_rng(rng)
    assert isinstance(solver, ActiveSet)
    lams = np.array([column.free.lam for column in columns])
    x = np.column_stack([column.u for column in columns])
    errors = random_errors(part, lams, error_bars(part, lams, x), count, rng)
    # The constraint may have shown that the noise is lower than it seemed without.
    level, before = constrained_levels(part, columns)[1], part.case.posterior.noise_std
    errors *= level / np.maximum(np.maximum(before, level), TINY)
    each = zip(columns, np.moveaxis(errors, -1, 0), strict=True)
    return np.stack([solver.moved(c.b, c.fit.lam, c.u, moves) for c, moves in each], axis=-1)


def refit_variances(part: Part, columns: list[ColumnFit], x: Array) -> Array:
    """Those of the normal errors that would stray from x as far as one refit in ten does."""
    distances = np.abs(refits(part, columns, REFITS, columns[0].problem.seed) - x)
    variances = (np.quantile(distances, TAILS[1] - TAILS[0], axis=0) / ndtri(TAILS[1])) ** 2
    # An entry that is zero in every refit is not certain: the next might move it.
    return variances + variances.mean(axis=0) / REFITS


def conflicts(part: Part, columns: list[ColumnFit]) -> Mask:
    """Mark the columns to whose residual the constraint adds far more than noise would."""
    added = np.array([column.cost()[0] for column in columns])
    df = np.array([column.free.df for column in columns])
    return added > CONFLICT * (df + 5) * part.case.posterior.noise_std**2
