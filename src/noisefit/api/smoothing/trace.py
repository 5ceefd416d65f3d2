"""One column's curve and noise, in the user's times and the user's order of rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisefit.api.smoothing.record import Record
from noisefit.api.smoothing.times import Axis
from noisefit.checks import Array
from noisefit.choice.error_bars import implied_dof, student, student_factors
from noisefit.models.spline.by_hand import with_df
from noisefit.models.spline.estimate import SELECTION, Blend
from noisefit.models.spline.links import CEILINGS, Link, with_link
from noisefit.models.spline.sinusoids import Cycles
from noisefit.models.spline.smoother import smooth_readings
from noisefit.noise.model import BY_READING, NoiseModel

FAR_OFFSET = 10  # times the data's range: an offset beyond this is removed, to spare their digits


@dataclass(frozen=True, eq=False)
class Trace:
    """The spline and the cycles add up to the curve, or to its `link`."""

    axis: Axis
    spline: Blend
    cycles: Cycles
    felt: float  # the level of the white noise that would disturb the fit as much
    offset: float  # to be added to the spline
    noise: NoiseModel
    link: str | None = None

    def values(self, times: NDArray[Any], derivative: int) -> Array:
        x = self.axis.positions(times)
        return self._in_units([self._sum(x, order) for order in self._orders(derivative)])

    def band(self, times: NDArray[Any], derivative: int, level: float) -> Array:
        """Under a link, a derivative's band adds in squares what each order's doubt does to it."""
        x, dof = self.axis.positions(times), implied_dof(self.noise.interval)
        orders = self._orders(derivative)
        sums = [self._sum(x, order) for order in orders]
        moved = []
        for i, order in enumerate(orders):
            variances = self.spline.variances(x, order)
            variances += self.felt**2 * self.cycles.variances(x, order)
            ends = student(sums[i], variances * self._scale(order) ** 2, dof).band(level)
            moved.append(self._in_units([*sums[:i], ends, *sums[i + 1 :]]))
        if len(moved) == 1:
            return moved[0]
        centre = self._in_units(sums)
        reach = np.linalg.norm(np.sort(moved, axis=1) - centre, axis=0)
        return centre + reach * np.array([[-1], [1]])

    def draws(self, times: NDArray[Any], derivative: int, count: int, seed: int) -> Array:
        """One seed gives the same curves, at whatever times and derivative they are read."""
        x, sums = self.axis.positions(times), []
        for order in self._orders(derivative):
            rng = np.random.default_rng(seed)
            errors = self.spline.errors(x, order, count, rng)
            errors += self.felt * self.cycles.errors(x, order, count, rng)
            errors *= student_factors(implied_dof(self.noise.interval), count, rng)[:, None]
            sums.append(self._sum(x, order) + self._scale(order) * errors)
        return self._in_units(sums)

    def _orders(self, derivative: int) -> range:
        return range(0 if self.link else derivative, derivative + 1)

    def _scale(self, order: int) -> float:
        return SELECTION / self.axis.span**order

    def _sum(self, x: Array, order: int) -> Array:
        values = self.spline.values(x, order) + self.cycles.values(x, order)
        return values / self.axis.span**order if order else values + self.offset

    def _in_units(self, sums: list[Array]) -> Array:
        return Link(CEILINGS[self.link]).derivative(sums) if self.link else sums[0]


def fit_column(
    record: Record, noise_std: float | None, *, white: bool, df: float | None, link: str | None
) -> Trace:
    """The curve for a record that has been narrowed to one column."""
    rows, axis, readings = record.column()
    offset = float(readings.y[0]) if abs(readings.y[0]) > FAR_OFFSET * np.ptp(readings.y) else 0.0
    centred = replace(readings, y=readings.y - offset)
    found = smooth_readings(centred, noise_std, white)
    follows = found.noise.follows
    if link:
        errors = centred.y - found.spline.values(centred.t) - found.cycles.values(centred.t)
        found, offset = with_link(readings, found, errors, Link(CEILINGS[link]), df, noise_std), 0
        follows = "the signal" if np.ptp(found.noise.variances) else ""
    elif df is not None:
        found = with_df(centred, found, df)

    def in_rows(values: NDArray[Any]) -> NDArray[Any]:
        spread = np.zeros(len(record.t), values.dtype)
        spread[rows] = values
        return spread

    model = found.noise.model(found.levels)
    model = replace(model, weights=readings.weights * model.weights, follows=follows)
    model = replace(model, **{name: in_rows(vars(model)[name]) for name in BY_READING})
    return Trace(axis, found.spline, found.cycles, found.felt, offset, model, link)
