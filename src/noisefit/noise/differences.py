"""Divided differences, which take a smooth signal out of a record and leave its noise."""

from dataclasses import replace
from math import comb

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from noisefit.checks import Array
from noisefit.linear.sweep import blocks
from noisefit.noise.readings import Readings
from noisefit.precision import ARITHMETIC

ORDER = 4  # so that a cubic gives zeros
# Neighbouring differences share readings. So many are worth one: the sum of their squared
# correlations at every lag.
OVERLAP = comb(4 * ORDER, 2 * ORDER) / comb(2 * ORDER, ORDER) ** 2


def taps(runs: Readings) -> Array:
    """The multiples of a run's readings that add up to its divided difference.

    A run is a column. The multiples are scaled so that white noise keeps its level.
    """
    t = (runs.t - runs.t[0]) / (runs.t[-1] - runs.t[0])
    products = np.ones(t.shape)
    for lag in range(1, len(t)):
        spans = t[lag:] - t[:-lag]
        products[lag:] *= spans
        products[:-lag] *= -spans
    found = 1 / products
    return found / np.sqrt(np.sum(found**2 / runs.weights, axis=0))


def differences(runs: Readings, multiples: Array) -> Array:
    """They are taken from the first reading, so that a flat run gives exactly zero."""
    return np.einsum("ij,ij->j", multiples, runs.y - runs.y[0])


def details(readings: Readings, order: int = ORDER) -> Array:
    """The differences of each run of neighbouring readings. No times may tie."""
    found = np.empty(max(len(readings.t) - order, 0))
    for rows in blocks(len(found)) if found.size else ():
        part = readings[rows.start : rows.stop + order]
        runs = Readings(*(sliding_window_view(a, order + 1).T for a in vars(part).values()))
        steps = np.diff(part.t)
        alike = np.ptp(steps) < ARITHMETIC * steps[0] and not np.ptp(part.weights)
        found[rows] = differences(runs, taps(runs[:, :1] if alike else runs))
    return found


def untied(readings: Readings) -> Readings:
    """Spread the readings of one time a little apart, so that they are differenced together."""
    t = readings.t
    new = np.r_[True, t[1:] > t[:-1]]
    if new.all():
        return readings
    starts = np.flatnonzero(new)
    counts = np.diff(starts, append=len(t))
    gaps = np.diff(t[starts], append=t[-1] + 1)
    turns = np.arange(len(t)) - np.repeat(starts, counts)
    nudges = turns * np.repeat(np.minimum(gaps, np.median(gaps)) / counts / 100, counts)
    return replace(readings, t=t + np.maximum(nudges, turns * np.spacing(t[-1])))
