"""Read times as people hold them: numbers, dates or durations, in any container."""

import re
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from numbers import Number
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from noisefit.checks import Array, real, require, unit_of

DAY = np.timedelta64(1, "D")
FOR_A_FILE = "for a file, see read_csv's sep, decimal, thousands, skiprows and na_values"
KINDS = {"M": "dates", "m": "durations"}
MISSING = ("", "nan", "NaT", "<NA>", "--")  # as each library prints it
DIGIT_FORMS = ["%Y%m", "%y%m%d", "%Y%m%d", "%d%m%Y", "%m%d%Y"]
DIGIT_FORMS += ["%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"]


def read_times(name: str, value: Any) -> tuple[NDArray[Any], list[tzinfo], str]:
    """The times as integers, floats, datetime64 or timedelta64; their zones; and their unit.

    Dates with a zone are taken to UTC. A period stands for its start. A masked time is missing.
    """
    if getattr(value, "nlevels", 1) > 1:
        raise ValueError(f"{name} has several levels; pass the one that holds the times as t=")
    if hasattr(value, "iloc") and value.shape[1:] == (1,):
        value = value.iloc[:, 0]
    value = getattr(value, "array", value)  # a pandas Series or Index
    value = getattr(value, "start_time", value)  # its periods
    value = getattr(value, "datetime64", value)  # astropy's Time
    zones = []
    if getattr(value, "tz", None) is not None:
        zones = [value.tz]
        value = value.tz_convert(None)
    elif place := getattr(getattr(value, "dtype", None), "time_zone", None):  # in Polars
        zones = [ZoneInfo(place)]
    times = unmasked(name, value)
    if times.dtype.kind in "OUST":
        times, zones = from_objects(name, times, zones)
    if times.dtype.kind in KINDS:
        # Months and years have no fixed length, so count their days.
        return times.astype(np.promote_types(times.dtype, f"{times.dtype.kind}8[s]")), zones, ""
    if times.dtype.kind in "iu" and times.max(initial=0) < 2**63:
        times = times.astype(np.int64)  # as floats, nanoseconds since 1970 would round
    elif times.size:
        times = real(name, times).copy()
    not_infinite(name, times)
    return times, zones, unit_of(value)


def unmasked(name: str, value: Any) -> NDArray[Any]:
    """A plain array, with NaN or NaT under any mask."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a column or a table of numbers: {error}") from None
    if not np.ma.is_masked(value):
        return array
    # Empty text is missing, and as a date or a duration it is NaT.
    blank = np.array("", array.dtype) if array.dtype.kind in "MmSU" else np.nan
    return np.where(np.ma.getmask(value), blank, array)


def from_objects(
    name: str, values: NDArray[Any], zones: list[tzinfo]
) -> tuple[NDArray[Any], list[tzinfo]]:
    """Convert text and Python objects, which must all be of the kind that the first one is."""
    items = [getattr(item, "start_time", item) for item in entries(values)]
    known = {i: item for i, item in enumerate(items) if item is not None}
    first = next(iter(known.values()), None)
    kind = "m8[us]" if isinstance(first, timedelta) else "M8[us]"
    if converts(first, "f8"):
        kind = "i8" if all(isinstance(item, str) and item.isdigit() for item in items) else "f8"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that a time zone was converted to UTC
        sound = converts(items, kind)
        for i, item in known.items():
            if not (sound or converts(item, kind)) or (kind == "M8[us]" and ambiguous(item)):
                raise ValueError(
                    f"{name}[{i}] is {item!r}, but {name} must hold only numbers, or only dates "
                    "written as 2024-01-31. Convert other dates with "
                    f"pandas.to_datetime(..., format=...); {FOR_A_FILE}"
                )
        times = np.array(items, kind).reshape(values.shape)
    found = {str(zone): zone for zone in map(zone_of, known.values())}
    if len(found) > 1 and "None" in found:
        raise ValueError(f"{name} mixes times that have a time zone with times that have none")
    return times, zones or [zone for zone in found.values() if zone]


def ambiguous(date: Any) -> bool:
    """Whether NumPy would have to guess, as it does that 05-01-24 is in the year 5."""
    return isinstance(date, Number) or (isinstance(date, str) and not re.match(r"\d{4}-", date))


def zone_of(time: Any) -> tzinfo | None:
    if isinstance(time, str) and re.search(r"[T ]\d.*[Z+-]", time):
        time = datetime.fromisoformat(time)
    return getattr(time, "tzinfo", None)


def to_utc(local: NDArray[Any], zone: tzinfo) -> NDArray[Any]:
    """When the clocks of this zone showed these times."""

    def offsets(utc: NDArray[Any]) -> NDArray[Any]:
        moments = utc.astype("M8[s]").ravel().tolist()
        found = [each and each.replace(tzinfo=UTC).astimezone(zone).utcoffset() for each in moments]
        return np.array(found, "m8[s]").reshape(utc.shape)

    return np.asarray(local - offsets(local - offsets(local)))


def entries(values: NDArray[Any]) -> list[Any]:
    """Text and Python objects in a flat list, with None for whatever is missing."""
    items = (values.astype(str) if values.dtype.kind == "S" else values).ravel().tolist()
    items = [item.strip() if isinstance(item, str) else item for item in items]
    return [None if str(item) in MISSING else item for item in items]


def not_digits(name: str, times: NDArray[Any]) -> None:
    """Refuse dates written as numbers, by which 1 February is 70 days after 31 January."""
    if times.dtype.kind in KINDS:
        return
    known = times[~np.isnan(times)]
    for form in DIGIT_FORMS:
        if not known.size or not spells_date(int(known[0]), form):
            continue
        numbers = np.unique(known // 1)
        # Only a carry out of the last field distorts the times, and then it makes the steps uneven.
        carried = np.ptp(numbers // (10_000 if form.endswith("%Y") else 100))
        distorted = carried and np.ptp(np.diff(numbers))
        sample = numbers[:: 1 + len(numbers) // 1000]
        if distorted and all(spells_date(int(number), form) for number in sample):
            raise ValueError(
                f"{name} seems to hold dates written as digits, such as {int(numbers[0])}. Convert "
                f'them with pandas.to_datetime({name}, format="{form}"). If they are plain '
                "numbers, subtract the first from them all"
            )


def spells_date(number: int, form: str) -> bool:
    """A day or a month that comes first may have lost its leading zero."""
    text = str(number).zfill(8 if form.endswith("%Y") else 0)
    try:
        date = datetime.strptime(text, form)
    except ValueError:
        return False
    return 1500 < date.year < 2300 and date.strftime(form) == text


def converts(value: Any, kind: str) -> bool:
    try:
        np.array(value, kind)
    except (TypeError, ValueError):
        return False
    return True


@dataclass(frozen=True)
class Axis:
    """The map from the user's times to [0, 1]. Dates and durations are counted in days."""

    origin: Any
    span: float

    @classmethod
    def over(cls, times: NDArray[Any]) -> "Axis":
        """The axis from the first of the sorted `times` to the last."""
        span = float(cls(times[0], 1.0).positions(times[-1:])[0])
        if not 0 < span < np.inf:
            raise ValueError(
                f"t runs from {times[0]} to {times[-1]} where y is known, but a curve needs two or "
                "more different times, a finite distance apart"
            )
        return cls(times[0], span)

    def positions(self, times: NDArray[Any]) -> Array:
        own, other = (KINDS.get(each.dtype.kind, "numbers") for each in (self.origin, times))
        if own != other and times.size:
            raise ValueError(f"the curve was fitted on {own}, so it cannot be read at {other}")
        if own in KINDS.values() and times.size:
            # In nanoseconds, a difference of over 292 years would overflow.
            day, first = (each.astype(f"{each.dtype.kind}8[D]") for each in (times, self.origin))
            days = (day - first) / DAY + ((times - day) - (self.origin - first)) / DAY
            return days / self.span
        return np.asarray((times - self.origin) / self.span if times.size else times, float)

    def times(self, positions: Array) -> NDArray[Any]:
        """Undo `positions`, closely enough to draw."""
        if self.origin.dtype.kind in KINDS:
            return self.origin + positions * self.span * DAY.astype("m8[us]")
        return self.origin + positions * self.span


def not_infinite(name: str, values: NDArray[Any]) -> None:
    if values.dtype.kind == "f":
        require(name, values, ~np.isinf(values), "finite, or NaN where it is missing")
