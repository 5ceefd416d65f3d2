"""Turn users' input into finite float arrays, or say exactly what is wrong with it."""

import reprlib
from itertools import combinations
from operator import length_hint
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from noisefit.precision import TINY

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

MAX_SAMPLES = 2**27  # in one array of draws or pictures: a gigabyte
MOST_SETTINGS = 100_000  # of λ, or of a denoiser, that one search may try


def entry(name: str, index: tuple[Any, ...]) -> str:
    """One entry of an argument, as its user would write it."""
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def require(name: str, values: NDArray[Any], ok: NDArray[np.bool_], demand: str) -> None:
    """Raise a ValueError naming the first entry of `values` at which `ok` is false."""
    if not ok.all():
        index = np.unravel_index(np.argmin(ok), ok.shape)
        raise ValueError(f"{entry(name, index)} is {values[index]}, but {name} must be {demand}")


def real(name: str, value: Any, ndim: tuple[int, ...] | None = None) -> Array:
    """Return `value` as a non-empty float64 array, without a copy if it is one already."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; drop or fill them first")
    if value is None:
        raise ValueError(f"{name} is None, but must be an array of real numbers")
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind in "mM":
            raise TypeError("it holds dates or durations, which have no one unit")
        if array.dtype.kind != "c":
            array = floats(name, array)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if array.dtype.kind == "c":
        raise ValueError(f"{name} is complex; pass its real and imaginary parts as real data")
    if ndim is not None and array.ndim not in ndim:
        wanted = " or ".join(f"{d}-D" if d else "a single number" for d in ndim)
        raise ValueError(f"{name} must be {wanted}, but has shape {array.shape}")
    if array.size == 0:
        raise ValueError(f"{name} is empty: it has shape {array.shape}")
    return array


def floats(name: str, array: NDArray[Any]) -> Array:
    """Convert `array`, or raise a TypeError naming its first entry that is not a number."""
    try:
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        for index in np.ndindex(array.shape):
            try:
                float(item := array.item(*index))
            except (TypeError, ValueError):
                raise TypeError(f"{entry(name, index)} is {reprlib.repr(item)}") from None
        raise


def finite(name: str, value: Any, ndim: tuple[int, ...] | None = None) -> Array:
    """Like `real`, and refuse a NaN or an infinity."""
    array = real(name, value, ndim)
    require(name, array, np.isfinite(array), "finite")
    return array


def nonnegative(name: str, value: Any, ndim: tuple[int, ...] | None = None) -> Array:
    """Like `finite`, and refuse a negative entry.

    Such values are levels and weights, which are read in the data's unit whatever their own.
    """
    if unit := unit_of(value):
        raise ValueError(
            f"{name} is in {unit}, but units are not converted; give plain numbers that suit the "
            "unit of the data"
        )
    array = finite(name, value, ndim)
    require(name, array, array >= 0, "zero or positive")
    return array


def unit_of(value: Any) -> str:
    """The name of an astropy or Pint quantity's unit, and otherwise no text."""
    quantity = hasattr(value, "to") or hasattr(value, "quantity")
    return str(getattr(value, "unit", getattr(value, "units", None)) or "") if quantity else ""


def row_weights(weights: Any, m: int) -> Array:
    """Return a copy of the weights of m rows, or ones if there are none."""
    w = np.ones(m) if weights is None else nonnegative("weights", weights, (1,)).copy()
    if len(w) != m:
        raise ValueError(f"weights has {len(w)} entries but A has {m} rows; give one a row")
    if not w.any():
        raise ValueError("weights are all zero, which leaves nothing to fit")
    return w


def one_of(name: str, value: Any, choices: Any) -> None:
    """Refuse a `value` that is not among the named `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")


def few_lams(name: str, lams: Any) -> None:
    """Refuse more values of λ than any search needs, before they are copied."""
    if (count := length_hint(lams)) > MOST_SETTINGS:
        raise ValueError(
            f"{name} has {count:,} values and the limit is {MOST_SETTINGS:,}. Give fewer; "
            "left to itself, solve searches continuously"
        )


def check_draws(count: Any, size: int) -> None:
    """Refuse a number of draws, of `size` values each, that is no count or would not fit."""
    if not isinstance(count, int | np.integer) or count < 1:
        raise ValueError(f"count must be a positive whole number, not {count!r}")
    if count * size > MAX_SAMPLES:
        raise ValueError(
            f"{count:,} draws of {size:,} values are too many: the limit is {MAX_SAMPLES:,} "
            "values. Ask for fewer at a time, each lot with its own rng"
        )


def aligned(**inputs: Any) -> None:
    """Refuse pandas objects whose indexes hold the same labels in different orders."""
    indexes = {name: v.index for name, v in inputs.items() if hasattr(v, "iloc")}
    for (one, first), (other, second) in combinations(indexes.items(), 2):
        if len(first) == len(second) and not first.equals(second) and set(first) == set(second):
            raise ValueError(
                f"{one} and {other} have the same index in different orders, and rows are paired "
                f"by position. Pass {other}.loc[{one}.index] to pair them by label, or "
                f"{other}.to_numpy() if their positions are right"
            )


def lambdas(lam: Any) -> tuple[Array, tuple[int, ...]]:
    """Return λ as (p,), with the shape that it was given in. Infinity is allowed."""
    few_lams("lam", lam)
    lam = real("lam", lam, (0, 1))
    require("lam", lam, lam >= 0, "zero or positive")
    return lam.reshape(-1), lam.shape


def right_hand_sides(b: Any, rows: int | None) -> tuple[Array, tuple[int, ...]]:
    """Return b as (m, k), with the trailing shape that results should have."""
    b = finite("b", b, (1, 2))
    if rows is not None and len(b) != rows:
        raise ValueError(
            f"b has {len(b)} rows but A has {rows}; "
            "give one value a row, with further right-hand sides as columns"
        )
    return b.reshape(len(b), -1), b.shape[1:]


def squarable(name: str, columns: Array) -> None:
    """Refuse (m, k) data whose squares would overflow or vanish."""
    for size in np.maximum(columns.max(axis=0), -columns.min(axis=0)).tolist():
        if size and not TINY**0.5 < size < TINY**-0.5:
            raise ValueError(
                f"{name} is of size {size:.0e}, too extreme to square; change its units"
            )


def per_column(noise_std: Any, name: str, k: int) -> Array:
    """Return a given noise level as (k,), for the k columns of the data of this `name`."""
    level = nonnegative("noise_std", noise_std, (0, 1))
    if level.size not in (1, k):
        raise ValueError(
            f"noise_std has {level.size} values but {name} has {k} column(s); give one, or one a "
            "column. For a level that differs by row, pass weights=1/level**2 and noise_std=1"
        )
    return level * np.ones(k)
