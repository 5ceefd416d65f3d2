"""Kinds of noise that is correlated from one sample to the next.

A colour is a spectral density: a row of powers at the frequencies `omega`, in radians a sample.
A record of some `length` admits only those that it could tell from a signal.
"""

import numpy as np

from noisefit.checks import Array
from noisefit.precision import ROOT_EPSILON

# (a, passes): white noise passed once or twice through the filter eᵢ ← eᵢ + a·eᵢ₋₁.
RECURSIONS = np.array(
    [(a, 1) for a in (-0.8, -0.6, -0.4, -0.2, 0.2, 0.35, 0.48, 0.58, 0.66, 0.73, 0.8, 0.86, 0.92)]
    + [(a, 2) for a in (0.25, 0.34, 0.42, 0.5, 0.6)]
)
MILD = np.array([(a, 1) for a in (-0.4, 0.25, 0.45, 0.6, 0.8)])  # a few that stand for them all
RECURSIVE_PRIOR = 0.6  # they are the commonest kind, and share this much of the prior
WIDTHS = np.geomspace(0.5, 3, 24)  # in samples, of Gaussians that may have smoothed the noise
CUTOFFS = np.geomspace(0.5, 2.6, 10)  # of low-pass filters
STEEPNESS = (4, 8, 16)  # of their power beyond the cutoff: twice a Butterworth filter's order
SPACINGS = np.array([2, 2.5, 3, 4, 5, 6.5])  # in rows, between readings that were interpolated
WINDOWS = np.array([2, 3, 4, 5, 6, 7, 8, 10])  # of moving averages
NOTCH = 1e-2  # the least power in a moving average's notches, which a finite record fills in
# Of white noise that was added after the filter. A picture fixes its floor to well within a decade.
FLOORS = np.geomspace(0.1, 1e-6, 11)
# In a record shorter than this many widths of the filter, smooth noise cannot be told from signal.
LONG = 50


def recursive(omega: Array, length: int, table: Array = RECURSIONS) -> Array:
    a, passes = table.T[:, :, None]
    return (1 + a**2 - 2 * a * np.cos(omega)) ** -passes


def smoothed(omega: Array, length: int, widths: Array = WIDTHS) -> Array:
    """The second term is the alias that sampling the Gaussian adds."""
    width = widths[length >= LONG * widths, None]
    alias = 2 * np.pi - np.abs(omega)
    return (np.exp(-((width * omega) ** 2) / 2) + np.exp(-((width * alias) ** 2) / 2)) ** 2


def low_pass(
    omega: Array, length: int, cutoffs: Array = CUTOFFS, powers: tuple[int, ...] = STEEPNESS
) -> Array:
    relative = np.abs(omega) / cutoffs[length >= LONG / cutoffs, None]
    return np.vstack([1 / (1 + relative**power) for power in powers])


def interpolated(omega: Array, length: int, spacings: Array = SPACINGS) -> Array:
    """By straight lines, and by a cubic spline."""
    turn = omega * spacings[length >= LONG * spacings / np.pi, None]
    box = np.sinc(turn / (2 * np.pi))
    return np.vstack([box**4, (3 * box**4 / (2 + np.cos(turn))) ** 2])


def averaged(omega: Array, length: int, windows: Array = WINDOWS) -> Array:
    turn = omega / (2 * np.pi)
    return (np.sinc(windows[:, None] * turn) / np.sinc(turn)) ** 2 + NOTCH / windows[:, None]


def filtered(omega: Array, length: int) -> Array:
    families = smoothed, low_pass, interpolated, averaged
    return np.vstack([family(omega, length) for family in families]) + ROOT_EPSILON


def every_colour(omega: Array, length: int) -> tuple[Array, Array]:
    """The shapes, and their floors of white noise that was added after the filter."""
    kinds = [(recursive(omega, length), 0.0), (filtered(omega, length), 0.0)]
    shapes = smoothed(omega, length, WIDTHS[::3])
    kinds += [(shapes, floor) for floor in FLOORS]
    return with_floors([*kinds, (low_pass(omega, length), FLOORS[4])])


def few_colours(omega: Array, length: int) -> tuple[Array, Array]:
    """The same for the mild recursions, and two of each filter from the middle of its range."""
    smooth = smoothed(omega, length, np.array([1.0, 2.0]))
    cut = low_pass(omega, length, np.array([0.8, 1.6]), (8,))
    splined = interpolated(omega, length, np.array([2, 4]))
    notched = averaged(omega, length, np.array([3, 5]))
    sharp = np.vstack([smooth, cut, splined, notched]) + ROOT_EPSILON
    mild = recursive(omega, length, MILD)
    return with_floors([(mild, 0), (smooth, FLOORS[2]), (smooth, FLOORS[4]), (sharp, 0)])


def with_floors(kinds: list[tuple[Array, float]]) -> tuple[Array, Array]:
    """Stack some tables of shapes, and give each row its table's floor."""
    tables, floors = zip(*kinds, strict=True)
    return np.vstack(tables), np.repeat(floors, list(map(len, tables)))


def colour_prior(count: int, favoured: int) -> Array:
    """The prior of so many colours, of which the first few are recursive."""
    prior = np.full(count, (1 - RECURSIVE_PRIOR) / max(count - favoured, 1))
    prior[:favoured] = RECURSIVE_PRIOR / favoured
    return prior / prior.sum()  # a short record admits none of the others
