"""Let a few entries of x tower over the rest, as in a spike-and-slab prior.

A penalty expects all of x to be of one size. A point mass beside a broad distribution, such as a
capacitor among relaxation times, then forces λ so low that the broad part breaks into false
peaks. So such entries go unpenalised, and λ is chosen for the others.
"""

from copy import copy

import numpy as np
from scipy.linalg import null_space

from noisefit.checks import Indices
from noisefit.choice.nonnegative.column_fit import ColumnFit
from noisefit.choice.nonnegative.lam_search import barely_penalised
from noisefit.models.dense import BoundMatrix
from noisefit.models.tikhonov import Tikhonov
from noisefit.noise.conventions import FEWEST

# With next to no penalty, any distribution breaks into spikes, but they are of much the same
# height. Of those from smooth design problems, few were this many times the next.
TALLER = 4
MOST_MASSES = 4  # two that each fall between grid points
FALSE_PEAK = 2  # degrees of freedom, its place and its height: the least that is worth saving


def towering(column: ColumnFit) -> Indices:
    """The few entries of a barely penalised fit that are far above all the others, if any are."""
    spiky = copy(column)
    barely_penalised(spiky)
    order = np.argsort(-spiky.u)[: min(MOST_MASSES + 1, np.count_nonzero(spiky.u))]
    heights = spiky.u[order]
    counts = 1 + np.flatnonzero(heights[:-1] > TALLER * heights[1:])
    return np.sort(order[: counts.max(initial=0)])


def exempting(bound: BoundMatrix, j: int, entries: Indices) -> BoundMatrix | None:
    """Column j on a model whose penalty is the least that any change of these entries can give."""
    model = bound.model
    n = model.shape[1]
    L = np.eye(n) if model.L is None else model.L
    rest = null_space(L[:, entries].T).T @ L
    try:
        exempt = Tikhonov(model.design[:, :n], rest, model.weights, model.design.shape[1] > n)
    except ValueError:  # the data cannot tell these entries apart, so they need their penalty
        return None
    return BoundMatrix(exempt, bound.data[:, [j]])


def relieved(before: ColumnFit, after: ColumnFit) -> bool:
    """Whether the entries had held λ down, at the cost of a rest whose shape the data can show.

    With no such rest, they are more likely the top of one peak that is too narrow to resolve.
    """
    shaped = after.fit.df - after.problem.bound.spectrum.free >= FEWEST
    return shaped and before.fit.df - after.fit.df >= FALSE_PEAK
