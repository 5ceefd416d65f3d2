"""Sinusoids whose amplitudes may change along the record, and their least-squares fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.polynomial.legendre import legval, legvander

from noisefit.checks import Array
from noisefit.linear.sweep import blocks
from noisefit.models.spline.banded import scaled_inverse
from noisefit.noise.readings import Readings

DEGREE = 7  # of the polynomial that stands in for the trend meanwhile


@dataclass(frozen=True, eq=False)
class Cycles:
    """c cycles on [0, 1]. Each has the complex amplitude Σₘ aₘ·cos πmt, held level beyond."""

    turns: Array  # (c,)
    amplitudes: Array  # (M, c) the aₘ. A steady cycle has only the first
    covariance: Array  # of the multiples of its `terms`, for noise of level one
    df: float

    def factors(self, t: Array, derivative: int) -> Iterator[tuple[Array, Array]]:
        """Pairs of slow cosines and fast waves, whose products add up to a derivative."""
        slow, fast = np.pi * np.arange(len(self.amplitudes)), 2j * np.pi * self.turns
        inside, waves = np.clip(t, 0, 1), np.exp(np.outer(t - 0.5, fast))
        for k in range(derivative + 1):
            envelopes = slow**k * np.cos(np.outer(inside, slow) + k * np.pi / 2)
            envelopes[t != inside] *= not k
            yield comb(derivative, k) * envelopes, waves * fast ** (derivative - k)

    def terms(self, t: Array, derivative: int = 0) -> Array:
        """How a derivative changes with each amplitude's two parts, and with each frequency."""
        waves = np.sum([a[..., None] * b[:, None] for a, b in self.factors(t, derivative)], axis=0)
        lags = t[:, None] - 0.5 + derivative / (2j * np.pi * self.turns)
        drift = self.amplitudes[0] * waves[:, 0] * 2j * np.pi * lags
        waves = waves.reshape(len(t), self.amplitudes.size)
        return np.hstack([waves.real, -waves.imag, drift.real])

    def values(self, t: Array, derivative: int = 0) -> Array:
        found = np.zeros(len(t))
        for rows in blocks(len(t)) if self.df else ():
            for envelopes, waves in self.factors(t[rows], derivative):
                found[rows] += np.sum(envelopes @ self.amplitudes * waves, axis=1).real
        return found

    def variances(self, t: Array, derivative: int) -> Array:
        each = (self.terms(t[rows], derivative) for rows in blocks(len(t)))
        return np.concatenate([np.sum(terms @ self.covariance * terms, axis=1) for terms in each])

    def errors(self, t: Array, derivative: int, count: int, rng: np.random.Generator) -> Array:
        """Plausible errors, a row each, with those `variances`."""
        values, vectors = np.linalg.eigh(self.covariance)
        root = vectors * np.sqrt(np.abs(values)) @ vectors.T
        multiples = rng.standard_normal((count, len(root))) @ root
        return np.hstack([multiples @ self.terms(t[rows], derivative).T for rows in blocks(len(t))])


def steady(turns: Array, amplitudes: Array, terms: int = 1) -> Cycles:
    """A first guess, with room for so many `terms` in each amplitude."""
    return Cycles(turns, np.eye(terms, 1) * amplitudes, np.zeros((0, 0)), 0)


NO_CYCLES = steady(np.zeros(0), np.zeros(0))


def normal_equations(readings: Readings, cycles: Cycles) -> tuple[Array, Array]:
    """For the cycles' terms, and then a polynomial."""
    gram, right = np.zeros((2, 1))
    for rows in blocks(len(readings.t)):
        part = readings[rows]
        design = np.vstack([cycles.terms(part.t).T, legvander(2 * part.t - 1, DEGREE).T])
        weighted = design * part.weights
        gram, right = gram + weighted @ design.T, right + weighted @ part.y
    return gram, right


def refitted(readings: Readings, cycles: Cycles, ridge: Array | float = 0) -> tuple[Cycles, Array]:
    """One Gauss-Newton step for the cycles and a polynomial together, and their residuals.

    A `ridge` penalises the multiple of each of the cycles' terms.
    """
    size = cycles.amplitudes.size
    count = 2 * size + len(cycles.turns)
    gram, right = normal_equations(readings, cycles)
    gram[range(count), range(count)] += ridge
    inverse = scaled_inverse(gram)
    cosines, sines, shifts, trend = np.split(inverse @ right, [size, 2 * size, count])
    cycles = Cycles(
        turns=cycles.turns + np.clip(shifts, -0.5, 0.5),
        amplitudes=(cosines + 1j * sines).reshape(cycles.amplitudes.shape),
        covariance=inverse[:count, :count],
        df=float(np.sum(1 - ridge * inverse.diagonal()[:count])),
    )
    return cycles, readings.y - cycles.values(readings.t) - legval(2 * readings.t - 1, trend)
