"""Judge the noise of a record from the readings alone: copies, spikes, variance, correlation."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage

from noisefit.checks import Array, Indices, Mask
from noisefit.linear.sweep import CHUNK, thinned
from noisefit.noise import correlation
from noisefit.noise.codes import missing_codes
from noisefit.noise.conventions import COMMON
from noisefit.noise.copies import find_copies
from noisefit.noise.correlation import Bands, Correlation, judge_correlation
from noisefit.noise.differences import ORDER, OVERLAP, details, untied
from noisefit.noise.level import oscillation_free
from noisefit.noise.model import NoiseModel
from noisefit.noise.neighbours import find_spikes
from noisefit.noise.readings import Readings
from noisefit.noise.rounding import rounding_step
from noisefit.noise.scale import kurtosis, robust_std, with_interval
from noisefit.noise.scales import bands_of, running_means, without_jumps
from noisefit.noise.variance import SAMPLE, VarianceLaw, counting_law, variance_law
from noisefit.precision import ARITHMETIC

GROWTH = 1.5  # of the details' power from one scale to the next: white noise has one, a jump two
BUSY = 4.0  # the growth of the details from one scale to the next, past which they are signal
WINDOW = 15  # readings, over which that growth or a count's mean is taken
SHORTEST = 32  # readings in which correlation is looked for


@dataclass(frozen=True, eq=False)
class RecordNoise:
    """What was found. Arrays have an entry for each reading."""

    level: float  # the noise's root mean square, in a reading of weight one
    bulk: float  # the same without any long tails
    kurtosis: float
    step: float  # in which the readings were rounded or counted, or zero
    run: float  # the mean number of readings for which a rounded record holds its value
    copies: Mask
    outliers: Mask
    variances: Array  # over that which the weights given imply; their mean is one
    law: VarianceLaw | None = None
    correlation: Correlation = correlation.WHITE

    @property
    def factors(self) -> Array:
        """What each weight is to be multiplied by."""
        return ~(self.copies | self.outliers) / self.variances

    @property
    def follows(self) -> str:
        return self.law.follows if self.law else ""

    @property
    def slow_gain(self) -> float:
        """How many times more it disturbs a long mean than white noise of its level would."""
        return float(np.sqrt(max(self.correlation.spectrum[0], self.run, 1)))

    def following(self, means: Array, t: Array) -> "RecordNoise":
        """The same law, for a better estimate of the signal.

        That is averaged over a window, or a narrow peak would be discounted for its height.
        """
        averaged = ndimage.uniform_filter1d(means, WINDOW)
        tied = np.searchsorted(t, t) + np.searchsorted(t, t, "right") - 1  # twice the middle one
        variances = self.law(averaged[tied // 2], t) if self.law else self.variances
        return replace(self, variances=variances / variances.mean())

    def model(self, levels: Array) -> NoiseModel:
        """What users see, given the level between the ends of its interval."""
        return NoiseModel(
            level=float(levels[1]),
            interval=levels[::2],
            weights=self.factors,
            outliers=self.outliers,
            copies=self.copies,
            clipped=np.zeros_like(self.copies),
            correlation=self.correlation.rho,
            follows=self.follows,
        )

    def levels(self, level: float, dof: float) -> Array:
        """A `level` read from so many `dof` between the ends of its interval, with every doubt."""
        spectrum = self.correlation.spectrum
        spread = (self.kurtosis - 1) / 2 * np.mean(spectrum**2) * np.mean(self.variances**2)
        found = with_interval(level, dof / spread)
        doubt = np.log(self.correlation.highest / self.correlation.level)
        found[2] = level * np.exp(np.hypot(np.log(found[2] / level), doubt)) if level else 0
        return found


def judge_record(readings: Readings, white: bool = False) -> RecordNoise:
    """With `white`, only the level is read."""
    n = len(readings.y)
    copies, outliers = np.zeros((2, n), bool)
    every = untied(readings)
    if not white:
        if every is not readings:
            copies = find_copies(np.cumsum(np.r_[0, np.diff(readings.t) > 0]), readings.y)
        outliers = spikes_among(every, ~copies)
    kept = every.without(copies | outliers)
    step = rounding_step(kept.y)
    bulk = bulk_level(kept, step)
    law, variances = None, np.ones(n)
    if not white and legible(kept, bulk, step) and (found := uneven_noise(kept, step)):
        law, means = found
        variances = law(np.interp(every.t, kept.t, means), every.t)
        mean = variances.mean()
        law = replace(law, by_mean=law.by_mean - np.log(mean))
        variances /= mean
        evened = replace(every, weights=every.weights / variances)
        outliers = spikes_among(evened, ~copies)
        kept = evened.without(copies | outliers)
        bulk = bulk_level(kept, 0) or bulk
    run = run_length(kept.y, step)
    level, bulk = bulk, max(bulk, rounding_noise(kept, step))
    if run > 1:
        level = bulk
    if law and law.counts:  # a count of zero is quieter than any weight can say
        level, bulk = np.sqrt(readings.weights[0] * np.array([step * kept.y.mean(), mean]))
    found_noise = RecordNoise(level, bulk, 3, step, run, copies, outliers, variances, law)
    return across_scales(found_noise, kept, white) if len(kept.y) >= SHORTEST else found_noise


def across_scales(noise: RecordNoise, readings: Readings, white: bool) -> RecordNoise:
    """Revise the level for what coarser scales show: correlation, long tails or a rough signal."""
    step, least = innocent(readings, noise.step), least_noise(readings)
    bands = bands_of(readings, step, least)
    tails = None
    if legible(readings, noise.bulk, noise.step) and not (noise.law and noise.law.counts):
        tails = long_tails(readings, bands)
    # Noise that hides within a step of rounding cannot show its correlation.
    if (
        noise.level > rounding_noise(readings, noise.step)
        and bands.power.all()
        and not (tails and tails[1] > 2 * 3)
    ):
        found = judge_correlation(bands, white)
        if found.chance > 0.5 and (joined := without_jumps(readings, step)) is not readings:
            bands = replace(bands_of(joined, step, least), variance=bands.variance)
            found = judge_correlation(bands) if bands.power.all() else correlation.WHITE
        noise = replace(noise, correlation=found)
    level = noise.correlation.level * float(np.sqrt(bands.power[0]))
    if noise.correlation.chance > 0.5:
        return replace(noise, level=level, bulk=level)
    if tails:
        return replace(noise, level=max(tails[0], noise.level), kurtosis=tails[1])
    if not noise.step and 0 < level < noise.bulk * np.exp(-1.5 * bands.errors[0]):
        return replace(noise, level=level, bulk=level)
    return noise


def long_tails(readings: Readings, bands: Bands) -> tuple[float, float] | None:
    """The root mean square and the kurtosis of the noise, if the large details are its own.

    They are if they do not grow from scale to scale, and fill the spectrum, as no rhythm does.
    """
    fine, coarse = two_scales(readings)
    fine = fine[ORDER // 2 : -ORDER // 2]
    power = float(np.mean(fine**2))
    growth = np.mean(coarse[ORDER : -ORDER - 1] ** 2) / (power or 1)
    if not 1 / GROWTH < growth < GROWTH or bands.power[4] > GROWTH**2 * power:
        return None
    spectrum = fft.dct(readings.y[:CHUNK] * np.sqrt(readings.weights.mean()), norm="ortho")
    if evenly_weighted(readings) and GROWTH * robust_std(spectrum) < power**0.5:
        return None
    # A detail mixes five readings, which hides all but this share of their excess kurtosis.
    shown = (6**4 + 2 * 4**4 + 2) / 70**2
    # Whatever does grow comes from jumps, which have twice the power at the next scale.
    return (power * min(2 - growth, 1)) ** 0.5, 3 + (kurtosis(fine) - 3) / shown


def legible(readings: Readings, bulk: float, step: float) -> bool:
    """Whether the details are mostly noise. Far above its level, they are a fast oscillation's."""
    size = robust_std(thinned(details(readings)), innocent(readings, step))
    return least_noise(readings) < size < 2 * bulk


def evenly_weighted(readings: Readings) -> bool:
    return bool(np.ptp(readings.weights) < ARITHMETIC * readings.weights[0])


def spikes_among(readings: Readings, counted: Mask) -> Mask:
    outliers = missing_codes(readings.y) & counted
    rows = np.flatnonzero(counted & ~outliers)
    kept = readings[rows]
    step = rounding_step(kept.y)
    # Where counts are few, a lone one is no spike.
    level = max(bulk_level(kept, step), innocent(kept, step) / 2, least_noise(kept))
    outliers[rows] = find_spikes(kept, level)
    return outliers


def run_length(y: Array, step: float) -> float:
    """A smooth signal that is rounded holds each value for a while, with an error that lingers.

    Noise would make it flicker, and the errors are then independent.
    """
    moves = np.diff(y)
    moves = moves[np.abs(moves) > step / 2]
    if not step or np.mean(moves[1:] * moves[:-1] < 0) > 1 / 3:
        return 1
    return len(y) / len(moves)


def least_noise(readings: Readings) -> float:
    """What the arithmetic itself may add."""
    y, weights = readings.y, readings.weights
    size = np.ptp((y - y[weights.argmax()]) * np.sqrt(weights))
    return max(ARITHMETIC * float(size), np.finfo(float).tiny ** 0.5)


def innocent(readings: Readings, step: float) -> float:
    """The size of one step of rounding, in a reading of typical weight."""
    return step * float(np.sqrt(np.median(thinned(readings.weights))))


def rounding_noise(readings: Readings, step: float) -> float:
    """The error of rounding a signal that is spread over many steps."""
    return innocent(readings, step) / 12**0.5


def bulk_level(readings: Readings, step: float) -> float:
    """The level that the finest details show. Signal can only inflate a reading of it.

    Flat stretches, such as nights or a stuck sensor, are left out if enough remains. The details
    at a clean step touch a flat stretch, and go with it.
    """
    if len(readings.y) <= ORDER + 1:
        return robust_std(details(readings, 1 + (len(readings.y) > 2)))
    found = details(readings)
    flat = np.abs(found) < least_noise(readings)
    if not step and flat.mean() > COMMON:
        rest = found[~ndimage.maximum_filter1d(flat, 2 * ORDER + 1)]
        found = rest if len(rest) > max(COMMON * len(flat), WINDOW) else found * ~flat
    level = robust_std(thinned(found), innocent(readings, step))
    if step:
        level = min(level, robust_std(thinned(details(readings, 1)), innocent(readings, step)))
    if level and not flat.any() and evenly_weighted(readings):
        level = oscillation_free(readings.y * np.sqrt(readings.weights), level)
    return level


def two_scales(readings: Readings) -> tuple[Array, Array]:
    """The details about each reading, and those of the means of pairs; zero near the ends."""
    n = len(readings.y)
    coarse = np.zeros(n)
    for first in 0, 1:
        found = details(running_means(readings, np.arange(first, n - 1, 2)[None], 2)[0])
        coarse[ORDER + first :: 2][: len(found)] = found
    return np.pad(details(readings), ORDER // 2), coarse


def uneven_noise(readings: Readings, step: float) -> tuple[VarianceLaw, Array] | None:
    """The law of the variance, if there is one, and the mean about each reading."""
    if len(readings.y) < SHORTEST:
        return None
    fine, coarse = (each**2 for each in two_scales(readings))
    about = [ndimage.uniform_filter1d(each, WINDOW) for each in (fine, coarse)]
    least = (innocent(readings, step) / 2) ** 2
    quiet = (about[1] < BUSY * (about[0] + least)) & (fine + least > least_noise(readings) ** 2)
    rows = np.flatnonzero(quiet)
    if len(rows) < SHORTEST:
        return None
    reach = best_reach(readings.y)
    means = mean_around(readings.y, 0, reach)
    # A detail's own readings stay out of its mean, or skewed noise would seem to follow it.
    apart = mean_around(readings.y, ORDER // 2, reach + ORDER // 2)
    squares = fine[rows] + least
    law = variance_law(squares, apart[rows], readings.t[rows], overlap=OVERLAP, span=means)
    if evenly_weighted(readings):
        squares = fine[rows] / readings.weights[0]
        law = counting_law(squares, apart[rows], step, means, readings.y.min()) or law
    return (law, means) if law else None


def mean_around(y: Array, inner: int, outer: int, rows: Indices | None = None) -> Array:
    """The mean of the readings that are more than `inner` rows away, and at most `outer`."""
    rows = np.arange(len(y)) if rows is None else rows
    sums = np.r_[0, np.cumsum(y - y[0])]
    a, b, c, d = (np.clip(rows + k, 0, len(y)) for k in (-outer, -inner, inner + 1, outer + 1))
    return y[0] + (sums[b] - sums[a] + sums[d] - sums[c]) / (b - a + d - c)


def best_reach(y: Array) -> int:
    """The reach of the running mean that best predicts each reading from the others."""
    rows = thinned(np.arange(len(y)), SAMPLE)
    reaches = [2**k for k in range(1, min(len(y).bit_length() - 2, 9))]
    return min(reaches, key=lambda r: np.var(y[rows] - mean_around(y, 0, r, rows)))
