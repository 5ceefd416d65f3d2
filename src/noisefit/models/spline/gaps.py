"""Keep a spline from swinging far out in a long gap, where no score can see it."""

import numpy as np

from noisefit.checks import Array, Indices
from noisefit.noise.conventions import FEWEST
from noisefit.noise.readings import Readings

LONG_GAP = 20  # times the spacing beside it; random times leave such a gap once in 60,000
# An anchor's variance, over that of the readings beside its gap. It was set on the design curves
# with a stretch removed: a tighter one narrows the band in the gap, and does not lower the error.
ANCHOR_SLACK = 50.0


def long_gaps(t: Array) -> tuple[Indices, Array]:
    """Which of the distinct times follow a long gap, and the usual spacing about each."""
    lengths = np.diff(t)
    after = 1 + np.flatnonzero(lengths > LONG_GAP * lengths.min())
    lengths = lengths[after - 1]
    first = np.maximum(after - 1 - FEWEST, 0)
    last = np.minimum(after + FEWEST, len(t) - 1)
    spacing = (t[last] - t[first] - lengths) / (last - first - 1)
    long = lengths > LONG_GAP * spacing
    return after[long], spacing[long]


def anchored(readings: Readings, knots: Array, noise_std: float) -> Readings:
    """Add a faint reading at each knot within a long gap, on the line through the data beside it.

    Each says only that the curve strays from that line not far more within the gap than it
    does outside. Where the data fix the curve more closely than that, it has no effect.
    """
    distinct = readings.distinct()
    anchors = [anchors_in(distinct, after, knots, noise_std) for after in long_gaps(distinct.t)[0]]
    if not anchors:
        return readings
    table = np.hstack([[readings.t, readings.y, readings.weights], *anchors])
    return Readings(*table[:, np.argsort(table[0], kind="stable")])


def anchors_in(readings: Readings, after: int, knots: Array, noise_std: float) -> Array:
    """One gap's times, values and weights, from the readings within a gap's length of it."""
    t = readings.t
    start, stop = t[after - 1 : after + 1]
    first = min(np.searchsorted(t, 2 * start - stop), max(after - FEWEST, 0))
    last = max(np.searchsorted(t, 2 * stop - start), after + FEWEST)
    near = readings[first:last]
    line = np.polynomial.Polynomial.fit(near.t, near.y, 1, w=np.sqrt(near.weights))
    scatter = np.average((near.y - line(near.t)) ** 2, weights=near.weights)
    variance = ANCHOR_SLACK * max(scatter / noise_std**2, 1 / readings.weights[after])
    places = knots[np.searchsorted(knots, start, "right") : np.searchsorted(knots, stop)]
    return np.array([places, line(places), np.full(len(places), 1 / variance)])
