"""Find cycles, such as the seasons, and fit each as one sinusoid that may grow or wander.

A spline pays for a cycle turn by turn, and may rather take a fast or faint one for noise. A
sinusoid costs three numbers, and carries on through a gap.
"""

import numpy as np

from noisefit.checks import Array
from noisefit.linear.sweep import thinned
from noisefit.models.spline import periodogram
from noisefit.models.spline.periodogram import FEWEST_TURNS, HARMONIC_ALARM, tapered_power
from noisefit.models.spline.sinusoids import NO_CYCLES, Cycles, refitted, steady
from noisefit.models.spline.wander import HELD, wandering
from noisefit.noise.readings import Readings

MOST_CYCLES = 10  # cycles. More are the harmonics of something sharp, which a spline fits better.
SEARCHED = 2**16  # readings at most
STEPS = 4  # that bring a frequency from the nearest half turn to its best value
CELLS = 2**21  # at most, in the grid on which the periodogram is taken


def find_cycles(readings: Readings, least_noise: float) -> Cycles:
    """Search a random sample of a long record, which unlike an even one has no aliases."""
    gaps = np.diff(readings.t)
    gaps = gaps[gaps > 0.05 / len(gaps)]  # near ties show nothing of a cycle but its aliases
    if len(gaps) < 4 * FEWEST_TURNS:
        return NO_CYCLES
    spacing = np.median(thinned(gaps))
    samples = min(1 / spacing, 8 * len(gaps), CELLS / 2)  # that would fill the record
    sample = readings
    if len(readings.t) > SEARCHED:
        rows = np.random.default_rng(0).choice(len(readings.t), SEARCHED, replace=False)
        sample = readings[np.sort(rows)]
    cycles, residuals = search(sample, samples, least_noise)
    if not cycles.df:
        return NO_CYCLES
    if sample is not readings:
        cycles = refitted(readings, cycles)[0]

    more = harmonics(cycles.turns, tapered_power(sample, residuals, samples))
    cycles = steady(np.r_[cycles.turns, more], np.r_[cycles.amplitudes[0], 0 * more])
    # A harmonic keeps its frequency. At two readings a turn they fix only one of its two parts.
    harmonic = np.isin(cycles.turns, more) * readings.weights.mean()
    ridge = np.r_[harmonic / MOST_CYCLES, harmonic / MOST_CYCLES, HELD * harmonic]
    cycles = refitted(readings, cycles, ridge)[0]
    freed = wandering(sample, cycles, ridge, least_noise)
    return refitted(readings, *freed)[0] if freed else cycles


def search(readings: Readings, samples: float, least_noise: float) -> tuple[Cycles, Array]:
    """Add the cycle at the clearest peak of the residual's periodogram, until none is left."""
    cycles, residuals = refitted(readings, NO_CYCLES)
    while np.mean(readings.weights * residuals**2) > least_noise**2:
        power = tapered_power(readings, residuals, samples)
        for peak in periodogram.clear_peaks(power, cycles.turns):
            trial = steady(np.r_[cycles.turns, peak / 2], np.r_[cycles.amplitudes[0], 0])
            for _ in range(STEPS):
                trial, left = refitted(readings, trial)
            if periodogram.explained(power, tapered_power(readings, left, samples), peak):
                break
        else:
            return cycles, residuals
        if len(trial.turns) > MOST_CYCLES:
            return NO_CYCLES, residuals
        cycles, residuals = trial, left
    return cycles, 0 * residuals


def harmonics(turns: Array, power: Array) -> Array:
    """The multiples of these frequencies at which the residuals have power."""
    found = list(turns)
    for each in np.outer(np.sort(turns), range(2, MOST_CYCLES)).ravel():
        peak = round(2 * each)
        new = peak <= len(power) and np.abs(np.subtract(found, each)).min() > periodogram.NEAR
        if new and periodogram.chance(power, min(peak, len(power) - 1)) < HARMONIC_ALARM:
            found.append(min(each, (len(power) - 1) / 2))
    return np.array(found[len(turns) : MOST_CYCLES])
