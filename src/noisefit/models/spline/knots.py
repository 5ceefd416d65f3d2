"""Place knots where the data show detail, so that their number follows the curve's."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import chdtri

from noisefit.checks import Array, Mask
from noisefit.models.spline.gaps import long_gaps
from noisefit.noise.conventions import FEWEST
from noisefit.noise.differences import OVERLAP, details
from noisefit.noise.readings import Readings

COARSEST = 5  # every spline has at least 2⁵ intervals
FINEST = 46  # and none narrower than 2⁻⁴⁶ of the record, which rounding would blur
MOST_KNOTS = 600_000  # knots, which bounds the memory
GRADING = 2  # neighbours to each side that are halved with an interval, so widths change gently
FEW_RUNS = 16  # this many runs of readings are always resolved, however the times cluster

KNOT_ALARM = 0.005  # of each test at each scale. One costs time, and no accuracy.
RECOVERABLE = 1.5  # mean square, over the noise's, below which details are past recovering
CEILING = 10.0  # on one square's part in a run's, lest a lone jump mark a long run
STARK = 6.0  # noise levels, past which a detail may be a jump, and gets twice the knots
# Knots for each run with a detail that stands out; halving gives up to twice as many. Doubling it
# gains 2% on the design curves, and doubles the time that a long, busy record takes.
DENSITY = 0.75


@dataclass(frozen=True)
class Layer:
    """The record at one scale: means over runs of samples, and how they depart from a cubic."""

    t: Array
    details: Array


def layers(readings: Readings) -> list[Layer]:
    """The distinct times, then their pairs, and so on. It all costs two passes over the data."""
    means = readings.distinct()
    found = [Layer(means.t, details(means))]
    while len(means.t) > FEW_RUNS:
        means = means.merged(np.arange(0, len(means.t), 2))
        found.append(Layer(means.t, details(means)))
    return found


def stand_out(squares: Array) -> Mask:
    """Mark the squared details that are too large for noise: alone, or in runs of 8, 64, ..."""
    marked = squares > chdtri(1, 10 * KNOT_ALARM / len(squares))
    sums = np.minimum(squares, CEILING)
    sizes = np.broadcast_to(1, len(squares))
    while len(sums) > 1:
        starts = np.arange(0, max(len(sums) - 4, 1), 8)
        sums = np.add.reduceat(sums, starts)
        sizes = np.add.reduceat(sizes, starts)
        dof = sizes[0] / OVERLAP
        found = sums / sizes > max(chdtri(dof, KNOT_ALARM / len(sums)) / dof, RECOVERABLE)
        if found.any():
            marked |= np.repeat(found, sizes)
    return marked


def densities(layer: Layer, noise_std: float) -> Array:
    """How many knots each run of readings wants. A detail speaks for its five runs."""
    if len(layer.t) <= FEW_RUNS:
        return np.full(len(layer.t), DENSITY)
    squares = (layer.details / noise_std) ** 2
    marks = np.maximum(stand_out(squares), 2 * (squares > STARK**2))
    return DENSITY * maximum_filter1d(np.pad(marks, 2), 5)


def place(found: list[Layer], noise_std: float) -> Array:
    """Knots on [0, 1] that resolve every detail which stands out of noise of this level."""
    places = []
    widths = []
    for layer in found:
        wanted = densities(layer, noise_std)
        j = np.flatnonzero(wanted)
        before = np.maximum(j - 1, 0)
        after = np.minimum(j + 1, len(wanted) - 1)
        places.append(layer.t[j])
        widths.append((layer.t[after] - layer.t[before]) / (after - before) / wanted[j])
    # Without narrow knots at its edges, a slope within a burst of readings would last into a gap.
    after, spacing = long_gaps(found[0].t)
    places += [found[0].t[after - 1], found[0].t[after]]
    widths += [2 * FEWEST * spacing] * 2  # that of the readings beside it
    return halve(np.concatenate(places), np.concatenate(widths))


def halve(places: Array, widths: Array) -> Array:
    """Halve the intervals of [0, 1] until the one at each place is no wider than wanted."""
    knots = [np.linspace(0, 1, 2**COARSEST + 1)]
    for depth in range(COARSEST, FINEST):
        wanting = widths < 2.0**-depth
        if not wanting.any():
            break
        places = places[wanting]
        widths = widths[wanting]
        cells = np.unique(np.floor(places * 2.0**depth))
        cells = np.unique(np.add.outer(cells, range(-GRADING, GRADING + 1)))
        cells = cells[(cells >= 0) & (cells < 2.0**depth)]
        if len(cells) + sum(map(len, knots)) > MOST_KNOTS:
            break
        knots.append((cells + 0.5) / 2.0**depth)
    return np.sort(np.concatenate(knots))
