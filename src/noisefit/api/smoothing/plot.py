"""The two panels of `Curve.plot`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noisefit.api.plot import BAND, DATA, FIT, draw_outliers, new_figure
from noisefit.api.smoothing.record import Record
from noisefit.api.smoothing.trace import Trace
from noisefit.noise.scale import COVERAGE

MOST_POINTS = 50_000  # drawn of the readings, and of the curve; more are thinned evenly
BETWEEN = 8  # points drawn from one knot to the next


def draw_curve(
    record: Record, column: int, trace: Trace, figure: Figure | None, ax: Axes | None
) -> Figure:
    """Draw one column over its residuals, on `figure` or a new one; or alone, on `ax`."""
    axes: Any = (ax, None) if ax else panels(figure or new_figure(5))
    top, bottom = axes
    t, y, knots = record.t, record.y[:, column], trace.spline.basis.knots
    steps = np.linspace(0, len(knots) - 1, min(BETWEEN * len(knots), MOST_POINTS))
    waves = np.linspace(
        0, 1, min(int(3 * BETWEEN * trace.cycles.turns.max(initial=0)), MOST_POINTS)
    )
    grid = trace.axis.times(np.union1d(np.interp(steps, np.arange(len(knots)), knots), waves))
    values, band = trace.values(grid, 0), trace.band(grid, 0, COVERAGE)
    unit = ""
    if t.dtype.kind == "m":  # matplotlib has no axis for durations
        day = np.timedelta64(1, "D")
        t, grid, unit = t / day, grid / day, " (days)"

    used = np.flatnonzero(trace.noise.weights)
    used = used[:: 1 + len(used) // MOST_POINTS]
    dots = {"marker": ".", "linestyle": "", "color": DATA, "markersize": 2 + 3 * (len(used) < 500)}
    top.plot(t[used], y[used], label="readings", **dots)
    top.plot(grid, values, color=FIT, linewidth=1, label="curve", zorder=3)
    top.fill_between(grid, *band, lw=0, label="90% band", zorder=2, **BAND)
    draw_outliers(top, t[trace.noise.outliers], y[trace.noise.outliers])
    top.set_ylabel(top.get_ylabel() or str(record.labels[1][column]), parse_math=False)
    (bottom or top).set_xlabel(top.get_xlabel() or record.labels[0] + unit, parse_math=False)
    if bottom is None:
        return top.figure
    top.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, columnspacing=1)

    residuals = (y[used] - trace.values(record.t[used], 0)) * np.sqrt(trace.noise.weights[used])
    bottom.plot(t[used], residuals / (trace.noise.level or 1), **dots)
    bottom.axhline(0, color=FIT, linewidth=1)
    bottom.set_ylabel("residual\nover noise")
    return top.figure


def panels(figure: Figure) -> Any:
    return figure.subplots(2, 1, sharex=True, height_ratios=[3, 1])
