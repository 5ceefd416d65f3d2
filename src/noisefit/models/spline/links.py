"""Smooth the log or the logit of the mean, so that the curve and its band keep in range.

This is penalised iteratively reweighted least squares. About the present curve η, with the mean μ
and the slope s = dμ/dη, a reading y says that the curve is at η + (y − μ)/s. Those values are
smoothed with the weights s²/V(μ), for the variance V, and the result is the next curve.
"""

from dataclasses import dataclass, replace

import numpy as np

from noisefit.checks import Array
from noisefit.models.spline.adapt import evenly_stiff, likeliest
from noisefit.models.spline.blend import best_mixture, blended
from noisefit.models.spline.by_hand import as_blend, knots_for, spending
from noisefit.models.spline.cycles import find_cycles
from noisefit.models.spline.estimate import Blend
from noisefit.models.spline.gaps import anchored
from noisefit.models.spline.penalty import roughness
from noisefit.models.spline.sinusoids import NO_CYCLES
from noisefit.models.spline.smoother import FIRST_WORTH, Smoothed
from noisefit.models.spline.system import Equations
from noisefit.models.spline.validation import validated
from noisefit.noise.readings import Readings
from noisefit.noise.record import least_noise
from noisefit.noise.rounding import quantisation_step
from noisefit.noise.scale import kurtosis
from noisefit.precision import ARITHMETIC, TINY

CEILINGS = {"log": np.inf, "logit": 1.0}
PLAIN_STEPS = 8  # with a spline of even stiffness, which no single reading can pull far
ADAPTIVE_STEPS = 2
LONGEST_STEP = 3  # in η, past which the tangent is no guide
FURTHEST_ETA = -np.log(TINY)  # at which an exponential is about to overflow


@dataclass(frozen=True)
class Link:
    """η = log μ − log(1 − μ/ceiling): the logit for a ceiling of one, and the log for none."""

    ceiling: float

    def of(self, means: Array) -> Array:
        return np.log(means) - np.log1p(-means / self.ceiling)

    def mean(self, eta: Array) -> Array:
        return 1 / (np.exp(-np.clip(eta, -FURTHEST_ETA, FURTHEST_ETA)) + 1 / self.ceiling)

    def slope(self, eta: Array) -> Array:
        """dμ/dη. It is also the variance of a count, or of a yes or no."""
        mean = self.mean(eta)
        return mean / (1 + np.exp(np.minimum(eta, FURTHEST_ETA)) / self.ceiling)

    def derivative(self, etas: list[Array]) -> Array:
        """The mean or a derivative of it, from η and its derivatives up to that order."""
        eta, *slopes = etas
        if len(slopes) == 2:
            slopes[1] = slopes[1] + (1 - 2 * self.mean(eta) / self.ceiling) * slopes[0] ** 2
        return self.slope(eta) * slopes[-1] if slopes else self.mean(eta)


def with_link(
    readings: Readings,
    found: Smoothed,
    errors: Array,
    link: Link,
    df: float | None,
    given: float | None,
) -> Smoothed:
    """Keep what a first fit, with these `errors`, `found` of the noise and detail, and fit anew."""
    kept, errors = readings[found.noise.factors > 0], errors[found.noise.factors > 0]
    basis = found.spline.basis if df is None else knots_for(kept, df)
    gaps = np.minimum(kept.y, link.ceiling - kept.y)
    margin = np.r_[gaps[gaps > 0], kept.y.mean(), link.ceiling - kept.y.mean()].min() / 2
    eta = link.of(np.clip(kept.y, margin, link.ceiling - margin))
    if gaps.all():  # the first fit knew nothing of the range, and may dwarf a small reading
        errors = np.clip(errors, -link.slope(eta), link.slope(eta))
    spent, cycles, leverages = found.spline.df + found.cycles.df, NO_CYCLES, 0 * eta
    # The dispersion that counts in these units would have.
    counted = 0 if gaps.all() else quantisation_step(kept.y) * kept.weights.min()
    for step in range(PLAIN_STEPS + ADAPTIVE_STEPS):
        means, slopes = link.mean(eta), link.slope(eta)
        squares = kept.weights * errors**2 * len(eta) / max(len(eta) - spent, 1)
        if gaps.all():
            variances = slopes ** (variance_power(squares, slopes) if step else 2)
            dispersion = np.mean(squares / variances)
        else:  # counts, of which a rare one where none was expected would swamp that mean
            variances, dispersion = slopes, squares.sum() / slopes.sum()
        # The first fit's level has a say, or a few readings could be fitted ever more closely.
        share = FIRST_WORTH / (FIRST_WORTH + max(len(eta) - spent, 0))
        dispersion += share * (max(found.levels[1] ** 2 / variances.mean(), counted) - dispersion)
        level = np.sqrt(dispersion * variances.mean()) if given is None else given
        # Firth's correction. Without it, a run of zeros sends η down and its band up without end.
        extra = leverages * (1 / 2 - means / link.ceiling) * dispersion / kept.weights
        extra = np.clip(extra, -LONGEST_STEP * slopes, LONGEST_STEP * slopes)
        residuals = kept.y - means + extra * (not gaps.all())
        weights = kept.weights * slopes**2 / variances * variances.mean()
        working = Readings(kept.t, eta + residuals / slopes, weights)
        felt = max(level * found.noise.slow_gain, ARITHMETIC * np.sqrt(weights.mean()))
        if found.cycles.df and df is None:
            cycles = find_cycles(working, least_noise(working))
            working = replace(working, y=working.y - cycles.values(kept.t))
        system = Equations(basis, working if df else anchored(working, basis.knots, felt))
        tails = kurtosis(np.sqrt(squares / variances)) if step >= PLAIN_STEPS else None
        spline = one_step(system, working, felt, tails, df)
        change = spline.values(kept.t) + cycles.values(kept.t) - eta
        eta += np.clip(change, -LONGEST_STEP, LONGEST_STEP) if step else change
        errors, spent = kept.y - link.mean(eta), spline.df + cycles.df
        leverages = np.minimum(weights * spline.variances(kept.t, 0) / felt**2, 1)

    variances = np.interp(readings.t, kept.t, variances / variances.mean())
    noise = replace(found.noise, variances=variances)
    levels = found.levels if given is not None else noise.levels(level, len(kept.t) - spent)
    return Smoothed(spline, cycles, noise, levels, felt)


def variance_power(squares: Array, slopes: Array) -> int:
    """The likeliest power of the slope: 0 for even noise, 1 for counts, 2 for a relative error."""

    def deviance(power: int) -> float:
        return np.log(np.mean(squares / slopes**power) + TINY) + power * np.log(slopes).mean()

    return min((1, 0, 2), key=deviance)


def one_step(
    system: Equations, working: Readings, level: float, tails: float | None, df: float | None
) -> Blend:
    """The spline with this `df`; or the adaptive one for noise with these `tails`; or REML's."""
    variance, penalty = level**2, roughness(system.basis, 2)
    if df is not None:
        return as_blend(spending(system, df), variance)
    if tails is None:
        fit = evenly_stiff(system, penalty, likeliest(system, penalty, variance))
        return as_blend(fit, variance)
    mixture = best_mixture(system, variance, len(working.distinct().t), tails / 3)
    return blended(validated(mixture, system, working, variance, level), system, variance)
