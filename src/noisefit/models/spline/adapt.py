"""Choose a spline's stiffness: first one for the whole curve, then one for each place.

The second is the Fellner-Schall update, with a smoothing parameter for every difference (Wood and
Fasiolo 2017, "A generalized Fellner-Schall method for smoothing parameter optimization").
"""

from collections.abc import Iterator
from dataclasses import replace
from math import comb

import numpy as np
from scipy.linalg import lapack

from noisefit.checks import Array
from noisefit.models.spline.penalty import Penalty
from noisefit.models.spline.system import STIFFEST, Equations, Spline
from noisefit.precision import NEGLIGIBLE

NARROWEST = 0.2  # bandwidth, in knots, at which a spline all but interpolates
SUPPLE = 2  # knots: a fit that starts much stiffer may never bend to a lone peak
GIVE_UP = 5.0  # a rise in deviance, or in a score, that further steps will not undo
# The rest were set on the design curves, where a third more or less moves the error by 2%.
STRIDE = 1.5  # times the plain update, so that fewer rounds are needed
LEAST_RATIO = 0.01  # a round stiffens a place by at most this ratio's inverse, to that power
ROUNDS = 6


def stiffness_for(system: Equations, order: int, bandwidth: float) -> float:
    """The stiffness at which a fit averages over about so many typical knots."""
    return system.mass * comb(2 * order, order) * bandwidth ** (2 * order)


def evenly_stiff(system: Equations, penalty: Penalty, bandwidth: float) -> Spline:
    return system.fit(penalty, stiffness_for(system, penalty.order, bandwidth) * penalty.even)


def bandwidths(penalty: Penalty) -> Array:
    """A ladder that doubles from where a fit interpolates to where it is as stiff as can be."""
    power = 0.5 / penalty.order
    narrowest = NARROWEST / penalty.even.max() ** power
    widest = (STIFFEST / penalty.even.min()) ** power
    return 2 ** np.arange(np.floor(np.log2(narrowest)), np.log2(widest))


def likeliest(system: Equations, penalty: Penalty, variance: float) -> float:
    """The bandwidth of greatest restricted likelihood (REML).

    There may be two peaks, as for a trend with a cycle, so the search goes on past the first.
    """
    ladder = bandwidths(penalty)
    simplest = evenly_stiff(system, penalty, ladder[-1]).complexity
    deviances = []
    for bandwidth in ladder:
        fit = evenly_stiff(system, penalty, bandwidth)
        deviances.append(fit.deviance(variance))
        # Stiffening raises the objective and lowers the complexity, which bounds what is to come.
        if fit.objective / variance + simplest > min(deviances):
            break
    # The deviance climbs steeply once the fit is too stiff, so look halfway to each side too.
    trials = ladder[np.argmin(deviances)] * np.sqrt([1 / 2, 1, 2])
    before, after = (evenly_stiff(system, penalty, each).deviance(variance) for each in trials[::2])
    bend = before + after - 2 * min(deviances)  # of the parabola through the three
    shift = np.clip((before - after) / bend / 2, -1, 1) if bend > 0 else 0
    return float(min(trials[1] * 2 ** (shift / 2), ladder[-1]))


def supple(system: Equations, penalty: Penalty, variance: float) -> Spline:
    """A fit that averages over a few knots at most, however wide or narrow they are.

    A lone narrow peak in a long record, or times that span decades, are too far from any fit of
    even stiffness to be reached from it.
    """
    masses = np.convolve(system.gram[:, 0], np.ones(5), "same")
    filled = masses / system.masses
    masses = system.masses * np.maximum(filled, filled[filled > NEGLIGIBLE * filled.max()].min())
    shape = masses[penalty.order // 2 :][: len(penalty.even)]
    shape = shape / np.exp(np.log(shape).mean())
    bandwidth = min(likeliest(system, replace(penalty, even=shape), variance), SUPPLE)
    return system.fit(penalty, stiffness_for(system, penalty.order, bandwidth) * shape)


def adapting(fit: Spline, variance: float) -> Iterator[Spline]:
    """Ever more uneven fits, each softer where the last one bent more than it expected to.

    At the likelihood's peak, the penalty equals the noise variance times the degrees of freedom
    that it controls. Each round moves toward that balance in every neighbourhood,
    which is about one degree of freedom wide.
    """
    for _ in range(ROUNDS):
        costs, shares = nearby(fit.shares, np.array([fit.costs / variance, fit.shares]))
        ratio = np.maximum(costs / shares, LEAST_RATIO)
        fit = fit.system.fit(fit.penalty, fit.stiffness / ratio**STRIDE)
        if not fit.sound:
            return
        yield fit


def nearby(dfs: Array, values: Array) -> Array:
    """For each entry of each row, Σ values·exp(−distance), with distance counted in `dfs`.

    That kernel is the covariance of a Markov process, so its inverse is tridiagonal.
    """
    decay = np.exp(-np.maximum((dfs[1:] + dfs[:-1]) / 2, NEGLIGIBLE))
    link = decay / (1 - decay**2)
    diagonal = np.ones(len(dfs))
    diagonal[1:] += link * decay
    diagonal[:-1] += link * decay
    return lapack.dptsv(diagonal, -link, values.T)[2].T
