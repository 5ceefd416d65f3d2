"""The prior on the signal: how much of it to expect in each bin, as a ratio z to the noise.

Most signals are a shape at a strength. The shapes are the power laws of Knapik, Szabó, van der
Vaart and van Zanten (2013), "Bayes procedures for adaptive inference in inverse problems for the
white noise model". The tables were set on `studies.families`, and then rounded.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from noisefit.checks import Array
from noisefit.choice.auto.bins import Bins
from noisefit.linear.probes import GOLDEN_STRIDE
from noisefit.linear.spectrum import Spectrum, standardised

# Rows are (ν, γ, ω, prior weight), for the shape σ^(2 − 2ω) · gain^(−ν − ω) · k^(−2γ).
# With L = I that is σ^(2 + 2ν) · k^(−2γ). Raising ω weakens any other L, as edges and textures
# require, until at one the shape says no more than that x's own coefficients fall as k^(−γ).
POWER_LAWS = np.array(
    [(nu, gamma, 0, 1) for nu, gamma in product((0, 0.25, 0.5, 0.75), (0, 0.75))]
    + [(0.75, 1.5, 0, 1), (0, 1, 0.5, 3), (0, 0, 0.1, 1), (0, 0, 0.25, 0.5), (0, 0, 0.5, 0.05)]
    + [(0, 0.5, 1, 0.1), (0, 1, 1, 0.2)]
)
# Regressors may come in any units. These (γ, prior weight) take the place of σ² by the spectrum
# that standardised columns would give.
STANDARDISED = np.array([(0, 0.2), (0.75, 0.2), (1.5, 0.2)])
# Where the units plainly differ, σ says little about where the signal lies, as in a fit of raw
# powers. These (power of σ, prior weight) then let it fall slowly or not at all.
MIXED = np.array([(0, 0.5), (0.5, 0.5), (1, 0.5)])
UNITS_DIFFER = 10  # between the norms of the largest and the smallest fifth of the columns
# Measured columns, such as spectra, are collinear until their own errors flatten σ, and x then
# grows along the spectrum. These three were set on the Tecator spectra.
COLLINEAR = np.array([(-0.7, 1.25, 0, 2)])
COLLAPSE = 2000  # the least that σ must fall in the first quarter of the components
FLATTENED = 100  # the most that it may fall in the next half, or x could grow without end

# A strength is the log of Σz. The range runs from no signal to noise at rounding error, in steps
# that grow fourfold from end to end. A quarter more steps change no score.
STRENGTH_STEPS = 40
FAINTEST = -2
LOUDEST = 73
STRETCH = 4
# The prior peaks where the data are a few times their noise in size, and falls away gently, as
# these powers of Σz. A flat prior costs 1 to 3% on the design families in `studies`. A steeper
# fall takes more signal for noise when the noise is faint.
USUAL_RATIO = 20
RISE = 0.5
FALL = 0.2

# No power law fits a signal that holds up until a cut and then falls away. Rows are (power of the
# rank before the cut, further power after it, prior weight): for a few turns of a wave, for a
# texture that is smooth in its details, and for a narrow peak.
PLATEAUS = np.array([(0, 12, 0.02), (2, 12, 0.01), (0, 2.5, 0.004)])
FIRST_CUT = 4  # an earlier one is as good as a power law
CUT_RATIO = 1.25  # between one cut and the next
HEIGHTS = np.geomspace(30, 1e10, 11)  # z on the plateau; a lower one mimics correlated noise
DEEPEST = 1e4  # the gain beyond which a plateau is more likely filtered noise


@dataclass(frozen=True)
class Signals:
    """h accounts of the signal: its variance in each bin, over that of the noise."""

    ratio: Array  # (h, g) z in each bin
    prior: Array  # (h,)

    def thinned(self, step: int) -> "Signals":
        """A coarser list with about the same total prior."""
        return Signals(self.ratio[::step], step * self.prior[::step])

    def __add__(self, other: "Signals") -> "Signals":
        return Signals(np.vstack([self.ratio, other.ratio]), np.r_[self.prior, other.prior])


def fading(spectrum: Spectrum, bins: Bins, steps: int = STRENGTH_STEPS) -> Signals:
    """Every power law at so many strengths, which fall in the gaps of the other laws'."""
    # Where A damps nothing, the roughest signals look just like correlated noise.
    table = POWER_LAWS if bins.damped else POWER_LAWS[POWER_LAWS[:, 2] < 1]
    families = [power_laws(bins, table), *for_regressors(spectrum, bins)]
    shape, weight = (np.vstack(parts) for parts in zip(*families, strict=True))
    shape /= (shape @ bins.counts)[:, None]
    stagger = np.arange(len(shape))[:, None] * GOLDEN_STRIDE % 1
    step = STRETCH ** ((np.arange(steps) + stagger) / steps)
    strength = FAINTEST + (LOUDEST - FAINTEST) * (step - 1) / (STRETCH - 1)
    excess = strength - np.log(USUAL_RATIO * (spectrum.samples - spectrum.free))
    prior = weight * step * np.exp(np.minimum(RISE * excess, -FALL * excess))
    ratio = np.exp(strength)[:, :, None] * shape[:, None]
    return Signals(ratio.reshape(-1, len(bins.sigma)), prior.ravel() / prior.sum())


def power_laws(bins: Bins, table: Array) -> tuple[Array, Array]:
    """A row for each shape, and a column of their prior weights."""
    nu, gamma, omega, weights = table.T[:, :, None]
    sigma = bins.sigma / bins.sigma[0]
    shapes = sigma ** (2 - 2 * omega) * bins.gain ** -(nu + omega) * bins.rank ** (-2 * gamma)
    return shapes, weights


def for_regressors(spectrum: Spectrum, bins: Bins) -> list[tuple[Array, Array]]:
    """The shapes that are called for if A may be a table of regressors."""
    if bins.loadings is None:
        return []
    sigma = spectrum.sigma
    squares, column_squares = standardised(sigma, bins.loadings)
    gamma, weights = STANDARDISED.T[:, :, None]
    families = [(bins.total(squares) / bins.counts * bins.rank ** (-2 * gamma), weights)]
    if spectrum.spare > 0 and units_differ(column_squares):
        power, weights = MIXED.T[:, :, None]
        families.append(((bins.sigma / bins.sigma[0]) ** power, weights))
    upper, lower = bins.quartiles
    if sigma[0] > COLLAPSE * upper and upper < FLATTENED * lower:
        families.append(power_laws(bins, COLLINEAR))
    return families


def units_differ(column_squares: Array) -> bool:
    """Many columns must differ in size, since a kernel may well fade in its last few."""
    fifth = len(column_squares) // 5
    small, large = np.sort(column_squares)[[fifth, -1 - fifth]]
    return bool(large > UNITS_DIFFER**2 * small)


def plateaus(bins: Bins) -> list[Signals]:
    """Each kind of plateau, with every cut and height. A short spectrum has none."""
    rank = bins.rank
    count = int(np.log(rank[-1] / FIRST_CUT) / np.log(CUT_RATIO))
    cuts = FIRST_CUT * CUT_RATIO ** np.arange(count)
    cuts = cuts[cuts > rank[0]]
    cuts = cuts[np.interp(cuts, rank, np.maximum.accumulate(bins.gain)) < DEEPEST]
    relative = rank / cuts[:, None]
    return [
        evenly(HEIGHTS[:, None, None] * relative**-tilt / (1 + relative**fall) / bins.gain, prior)
        for tilt, fall, prior in PLATEAUS
    ]


def evenly(ratio: Array, prior: float) -> Signals:
    """Signals from an array that ends in an axis of bins, sharing `prior` equally."""
    rows = ratio.reshape(-1, ratio.shape[-1])
    return Signals(rows, np.full(len(rows), prior / max(len(rows), 1)))
