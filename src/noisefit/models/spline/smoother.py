"""The method of `smooth`, from readings in order of time to a curve.

1. Judge the noise from the readings alone, and leave out any copies and spikes.
2. Take out any cycles, and judge again what they hid.
3. Place knots where the readings show detail, and average splines of many kinds on them.
4. Read the level again from the residuals, and if that changes it much, go back one step.
"""

from dataclasses import dataclass, replace

import numpy as np

from noisefit.checks import Array
from noisefit.models.spline import knots
from noisefit.models.spline.basis import Basis
from noisefit.models.spline.blend import Mixture, best_mixture, blended
from noisefit.models.spline.cycles import find_cycles
from noisefit.models.spline.estimate import Blend
from noisefit.models.spline.gaps import anchored
from noisefit.models.spline.sinusoids import NO_CYCLES, Cycles
from noisefit.models.spline.system import Equations
from noisefit.models.spline.validation import validated
from noisefit.noise.conventions import PASSES, SETTLED, TOO_HIGH, TOO_LOW
from noisefit.noise.readings import Readings
from noisefit.noise.record import RecordNoise, judge_record, least_noise, rounding_noise

FIRST_WORTH = 4  # samples that the first reading of the level counts as, beside the residuals


@dataclass(frozen=True, eq=False)
class Smoothed:
    spline: Blend
    cycles: Cycles
    noise: RecordNoise
    levels: Array  # (3,) the noise level, between the ends of its interval
    felt: float  # the level of the white noise that would disturb the fit as much


def smooth_readings(readings: Readings, given: float | None, white: bool) -> Smoothed:
    """`given` is the noise level, if it is known."""
    noise = judge_record(readings, white)
    kept = weighted(readings, noise)
    # The sawtooth that rounding leaves of a slope is no cycle.
    cycles = NO_CYCLES if noise.run > 2 else find_cycles(kept, least_noise(kept))
    if cycles.df:
        readings = replace(readings, y=readings.y - cycles.values(readings.t))
        noise = judge_record(readings, white)
        kept = weighted(readings, noise)

    first = noise
    level = max(noise.level, noise.bulk) if given is None else given
    for turn in range(PASSES):
        felt = max(level * noise.slow_gain, least_noise(kept))
        system, mixture = adaptive_fit(kept, felt, noise.kurtosis)
        spline = blended(mixture, system, felt**2)
        before = noise
        noise, shown = revised(noise, readings, spline, cycles)
        if noise.law and noise.law.counts and not turn:
            # The curve shows the mean, and so the variance, better than the readings did.
            means = spline.basis.curve(spline.coefficients)(readings.t) + cycles.values(readings.t)
            noise = noise.following(means, readings.t)
            kept = weighted(readings, noise)
        elif given is not None or np.isclose(shown, level, SETTLED, least_noise(kept)):
            break
        level = shown if given is None else given
    if given is None:
        rough_level = first.bulk * first.slow_gain * np.sqrt(first.kurtosis / 3)
        mixture = validated(mixture, system, kept, felt**2, max(rough_level, least_noise(kept)))
        spline = blended(mixture, system, felt**2)
        noise, shown = revised(before, readings, spline, cycles)
        if shown * noise.slow_gain > 2 * felt:
            # Fits made for far less noise say nothing of the error under this much.
            felt = shown * noise.slow_gain
            mixture = best_mixture(system, felt**2, len(kept.distinct().t), noise.kurtosis / 3)
            spline = replace(spline, covariance=blended(mixture, system, felt**2).covariance)

    # The anchors in a gap are no readings.
    df = min(spline.df, len(kept.distinct().t))
    spline = replace(spline, covariance=spline.covariance / felt**2, df=df)
    levels = noise.levels(noise.level, len(kept.t) - df - cycles.df)
    if given is not None:
        if not white:
            refuse_if_contradicted(given, levels)
        levels = np.full(3, given)
    # Correlation that is possible but unproven would add to the error.
    doubt = noise.correlation.highest / noise.correlation.level
    felt = doubt * max(levels[1] * noise.slow_gain, least_noise(kept))
    spline = replace(spline, covariance=felt**2 * spline.covariance)
    return Smoothed(spline, cycles, noise, levels, felt)


def revised(
    noise: RecordNoise, readings: Readings, spline: Blend, cycles: Cycles
) -> tuple[RecordNoise, float]:
    """The noise as the residuals show it, unless a fit can hide it; and the level to fit for."""
    if noise.slow_gain > 1 or (noise.law and noise.law.counts):
        return noise, max(noise.level, noise.bulk)
    counted = noise.factors > 0
    fitted = spline.basis.curve(spline.coefficients)(readings.t)
    errors = ((readings.y - fitted) * np.sqrt(readings.weights))[counted]
    evened = errors / np.sqrt(noise.variances[counted])
    dof = max(len(errors) - spline.df - cycles.df, 0) + FIRST_WORTH
    squares = np.array([evened @ evened, errors @ errors]) + FIRST_WORTH * noise.level**2
    # Under uneven noise either sum can read low: a fit follows its loudest rows, and readings on
    # the floor of the scale are quieter than their weights say.
    pooled, level = np.sqrt(np.maximum.accumulate(squares) / dof).tolist()
    noise = replace(noise, level=level)
    return noise, max(pooled, rounding_noise(readings, noise.step))


def weighted(readings: Readings, noise: RecordNoise) -> Readings:
    """The readings that count, with the weights that their noise calls for."""
    return replace(readings, weights=readings.weights * noise.factors).without(noise.factors == 0)


def adaptive_fit(readings: Readings, level: float, tails: float) -> tuple[Equations, Mixture]:
    """The splines that suit white noise of this level and kurtosis, and their equations."""
    layers = knots.layers(readings)
    basis = Basis(knots.place(layers, level))
    system = Equations(basis, anchored(readings, basis.knots, level))
    # Noise with long tails throws up false features, so a real one needs more evidence.
    return system, best_mixture(system, level**2, len(layers[0].t), caution=tails / 3)


def refuse_if_contradicted(given: float, levels: Array) -> None:
    low, shown, high = levels
    if given and low and not low / TOO_LOW < given < TOO_HIGH * high:
        raise ValueError(
            f"noise_std is {given:.3g}, but the readings show a level of about {shown:.3g}. "
            "Check its units, and that it is not a variance. Leave it out to have it estimated, "
            'or add noise="white" to insist on it'
        )
