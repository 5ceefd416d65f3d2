"""Check what `smooth` was given, and put each column in order of time."""

from dataclasses import dataclass, replace
from datetime import timedelta, tzinfo
from math import prod
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisefit.api.smoothing.times import (
    FOR_A_FILE,
    KINDS,
    Axis,
    converts,
    entries,
    not_digits,
    not_infinite,
    read_times,
    to_utc,
    unmasked,
)
from noisefit.checks import Array, Indices, aligned, entry, real, require, squarable
from noisefit.models.spline.knots import FINEST
from noisefit.noise.readings import Readings
from noisefit.ties import tie_labels

MOST_VALUES = 20_000_000
MOST_COLUMNS = 10_000
MOST_TIED = 16  # different times, which are too many to treat as tied
# Beyond this many lengths of the record from zero, as with seconds since 1970, the last digits of
# a time may be all that tells one reading from the next, so they are not put down to rounding.
FURTHEST = 10_000
FEWEST_READINGS = 3  # readings: two fix a line, and a third says something of the noise


@dataclass(frozen=True, eq=False)
class Record:
    """The user's data, in the user's order."""

    t: NDArray[Any]  # (m,)
    y: Array  # (m, k), with NaN in the gaps
    weights: Array  # (m, k), zero in the gaps
    columns: tuple[int, ...]  # the last axis of a result: () or (k,)
    labels: tuple[str, list[Any]]  # of t, and of each column
    zones: list[tzinfo]  # that the dates were given in; `t` is then in UTC
    unit: str  # of t, if it came with one
    index: Any = None  # of y, if it came from pandas
    number: int = 0  # of its first column, among the user's

    def asked(self, t: Any) -> NDArray[Any]:
        """Times at which to read the curve, put on the clock of `self.t`."""
        times, zones, unit = read_times("t", t)
        if unit and unit != self.unit:
            raise ValueError(
                f"t is in {unit}, but the curve was fitted on times in {self.unit or 'no unit'}; "
                "convert t to match"
            )
        if not self.zones and any(zone.utcoffset(None) != timedelta(0) for zone in zones):
            raise ValueError("t has a time zone, but the curve was fitted on times that have none")
        if zones or not self.zones or times.dtype.kind != "M":
            return times
        if len(self.zones) > 1:
            raise ValueError("t has no time zone, and the curve was fitted on several; give it one")
        return to_utc(times, self.zones[0])

    def narrowed(self, j: int) -> "Record":
        """Column j alone."""
        y, weights = self.y[:, [j]], self.weights[:, [j]]
        return replace(self, y=y, weights=weights, labels=("", []), index=None, number=j)

    def column(self) -> tuple[Indices, Axis, Readings]:
        """The rows in which a lone column was read, in order of time; their axis; the readings."""
        y, weights = self.y[:, 0], self.weights[:, 0]
        rows = np.flatnonzero(weights)
        t = self.t[rows]
        if len(t) < FEWEST_READINGS:
            where = f" in column {self.number}" if self.columns else ""
            raise ValueError(
                f"y has {len(t)} usable value(s){where}, but a curve needs at least "
                f"{FEWEST_READINGS} that are not NaN and have a positive weight"
            )
        order, t = in_order(t, y[rows])
        rows = rows[order]
        axis = Axis.over(t)
        # Adding one rounds away differences too small to tell from a tie.
        readings = Readings(axis.positions(t) + 1 - 1, y[rows], weights[rows])
        resolvable(t, readings.t)
        squarable("y", readings.y[:, None])
        squarable("weights", readings.weights[:, None])
        return rows, axis, readings


def resolvable(t: NDArray[Any], positions: Array) -> None:
    """Refuse many different times that the record's length would blur into one."""
    different = np.flatnonzero(t[1:] > t[:-1])[::MOST_TIED]
    crowded = np.diff(positions[different]) < 2.0**-FINEST
    if crowded.any():
        raise ValueError(
            f"t runs from {t[0]} to {t[-1]}, too far to tell apart the times near "
            f"{t[different[crowded.argmax()]]}. Remove any wild time, or smooth against log t"
        )


def in_order(t: NDArray[Any], y: Array) -> tuple[Indices, NDArray[Any]]:
    """The order of time, and the times in it. Those that differ by rounding error are made equal.

    Ties get a fixed shuffle, so that the order of the file cannot matter.
    """
    order = np.argsort(t, kind="stable")
    t = t[order]
    if t.dtype.kind == "f":
        labels = tie_labels(t, np.minimum(np.abs(t), FURTHEST * (t[-1] - t[0])))
    else:
        labels = np.cumsum(np.r_[0, t[1:] > t[:-1]])
    if labels[-1] == len(t) - 1:
        return order, t
    order = order[np.lexsort((y[order], labels))]
    order = order[np.lexsort((np.random.default_rng(0).random(len(t)), labels))]
    return order, t[np.searchsorted(labels, labels)]


def read_record(y: Any, t: Any, weights: Any) -> Record:
    shape = getattr(y, "shape", (length_hint(y),))
    if prod(shape) > MOST_VALUES or prod(shape[1:]) > MOST_COLUMNS:
        raise ValueError(
            f"y has shape {shape}, but smooth takes at most {MOST_VALUES:,} values in at most "
            f"{MOST_COLUMNS:,} columns, with time running down the rows"
        )
    if isinstance(t, str):
        raise ValueError(
            f"t is the text {t!r}, but must hold a time for each row. For a column of a data "
            f"frame, smooth table.set_index({t!r})"
        )
    aligned(y=y, t=t, weights=weights)
    values = with_gaps("y", y)
    m = len(values)
    name = "t"
    if t is None:
        name, t = ("y.index", y.index) if hasattr(y, "iloc") else (name, np.arange(m))
    if length_hint(t) > MOST_VALUES:
        raise ValueError(f"t has {length_hint(t):,} values but y has {m} rows")
    times, zones, unit = read_times(name, t)
    if times.shape not in ((m,), (m, 1)):
        raise ValueError(
            f"t has shape {times.shape} but y has {m} rows; give one time for each row, "
            "with further series as columns of y"
        )
    times = times.reshape(m)
    not_digits(name, times)
    table = values.reshape(m, -1).copy()
    known = ~np.isnan(table)
    require(name, times, ~(np.isnan(times) & known.any(axis=1)), "known wherever y is")
    names = getattr(y, "columns", range(table.shape[1]))
    names = list(names) if values.ndim > 1 else [getattr(y, "name", None) or "y"]
    labels = str(getattr(t, "name", None) or "t"), names
    index = y.index if hasattr(y, "iloc") else None
    weights = read_weights(weights, known)
    return Record(times, table, weights, values.shape[1:], labels, zones, unit, index)


def with_gaps(name: str, value: Any) -> Array:
    """A column or a table of floats, with NaN for whatever is missing or masked."""
    table = unmasked(name, value)
    if table.dtype.kind in KINDS:
        raise ValueError(f"{name} holds {KINDS[table.dtype.kind]}; pass those as t=")
    if table.dtype.kind in "OUST" and table.ndim:
        table = from_entries(name, table)
    values = real(name, table, (1, 2))
    not_infinite(name, values)
    return values


def from_entries(name: str, table: NDArray[Any]) -> Array:
    items = entries(table)
    if not converts(items, "f8"):
        i = next(i for i, item in enumerate(items) if not converts(item, "f8"))
        place = entry(name, np.unravel_index(i, table.shape))
        raise ValueError(
            f"{place} is {items[i]!r}, but {name} must hold only numbers and NaN. "
            f"Times go in t=; {FOR_A_FILE}"
        )
    return np.array(items, float).reshape(table.shape)


def read_weights(weights: Any, known: NDArray[np.bool_]) -> Array:
    if weights is None:
        return np.broadcast_to(1.0, known.shape) if known.all() else known.astype(float)
    given = with_gaps("weights", weights)
    if given.shape not in (known.shape, known.shape[:1]):
        raise ValueError(f"weights has shape {given.shape}; give one for each row or value of y")
    table = given.reshape(len(known), -1)
    needed = known if table.shape == known.shape else known.any(axis=1)
    fine = (given >= 0) | ~needed.reshape(given.shape)
    require("weights", given, fine, "zero or positive wherever y is known")
    return np.where(known, table, 0)
