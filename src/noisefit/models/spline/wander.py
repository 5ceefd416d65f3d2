"""Let the cycles' amplitudes and phases drift, if the residuals show that they do.

Each complex amplitude is a random walk, with steps in proportion to its own size. Written as
Σₘ aₘ·cos πmt, a walk has independent aₘ of a size in proportion to 1/m, so to fit it is a ridge
regression. The walk's speed is that of greatest marginal likelihood.
"""

import numpy as np
from scipy.special import logsumexp

from noisefit.checks import Array
from noisefit.models.spline.banded import scaled_inverse
from noisefit.models.spline.sinusoids import Cycles, normal_equations, steady
from noisefit.noise.conventions import BAYES_FACTOR
from noisefit.noise.readings import Readings
from noisefit.precision import ROOT_EPSILON

MOST_TERMS = 32  # in an amplitude
SPEEDS = np.r_[0, np.geomspace(1e-5, 1, 16)]  # the variance of a₁, over |a₀|²
NOISES = np.geomspace(1e-3, 2, 12)  # the noise near a cycle, over all the residual power there
HELD = 1e30  # a ridge that holds a term at zero


def wandering(
    readings: Readings, cycles: Cycles, ridge: Array, least_noise: float
) -> tuple[Cycles, Array] | None:
    """The steady `cycles` with room to drift, and the ridge to fit them by; or None."""
    c = len(cycles.turns)
    # The m-th term lies m/2 turns from its cycle, and must stay nearer to that than to the trend.
    terms = int(min(cycles.turns.min(), MOST_TERMS))
    freed = steady(cycles.turns, cycles.amplitudes[0], terms)
    gram, right = normal_equations(readings, freed)
    places = np.arange(2 * terms * c).reshape(2, terms, c)
    ridges = np.r_[np.full(places.size + c, HELD * readings.weights.mean()), 0 * right][
        : len(right)
    ]
    ridges[places[:, 0]] = ridge[: 2 * c].reshape(2, c)
    left = right - gram @ scaled_inverse(gram + np.diag(ridges)) @ right

    # Noise that is correlated has its own level near each cycle, so that is read as well.
    sizes = np.tile(1 / np.arange(1, terms), 2)[:, None] * np.abs(cycles.amplitudes[0])
    drifts = places[:, 1:].reshape(-1, c)
    levels, logs = np.zeros((c, len(NOISES))), np.zeros((c, len(SPEEDS), len(NOISES)))
    for j, (at, size) in enumerate(zip(drifts.T, sizes.T, strict=True)):
        gains, vectors = np.linalg.eigh(size * gram[np.ix_(at, at)] * size[:, None])
        seen = gains > ROOT_EPSILON * gains.max(initial=0)
        squares = ((size * left[at]) @ vectors[:, seen]) ** 2 / gains[seen]
        levels[j] = NOISES * squares.sum() / max(len(squares), 1) + least_noise**2
        variances = SPEEDS[:, None, None] * gains[seen] + levels[j, :, None]
        logs[j] = -np.sum(np.log(variances) + squares / variances, axis=2) / 2
    evidence = logsumexp(logs, axis=2).sum(axis=0)
    if logsumexp(evidence[1:], b=1 / len(SPEEDS)) < evidence[0] + np.log(BAYES_FACTOR):
        return None
    best = evidence.argmax()
    ridges[drifts] = levels[range(c), logs[:, best].argmax(axis=1)] / (SPEEDS[best] * sizes**2)
    return freed, ridges[: places.size + c]
