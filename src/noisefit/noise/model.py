"""The account of the noise that every result carries."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisefit.checks import Array, Mask
from noisefit.noise.conventions import RARE

BY_READING = "weights", "outliers", "copies", "clipped"  # the attributes in the shape of the data
NAMED = 6  # outliers that are listed by position


@dataclass(frozen=True, eq=False, repr=False)
class NoiseModel:
    """What the data say of their noise, and all that was done about it.

    `Fit`, `Curve` and `Tuned` each have one as `noise`, and `describe_noise` makes one for an
    array. For k columns of data, each attribute gains a last axis of k.

    Attributes
    ----------
    level : float
        The noise's standard deviation in a reading of weight one. If the noise was found to be
        uneven, this is its root mean square. Outliers do not count in it.
    interval : (2,) array
        The low and high ends of a 90% interval for the level. One that was given is exact.
    weights : array
        Reading i has the noise level/√wᵢ, in the shape of the data. A weight is zero if its
        reading was missing or was left out.
    outliers : array of bool
        True for each reading that was left out as an accident.
    copies : array of bool
        True for each row that was left out because it repeats others, or follows from them.
    clipped : array of bool
        True for each pixel that was left out because it is at the end of the camera's scale.
    correlation : float
        Between the noise of neighbouring readings, or zero without clear evidence of any.
    follows : str
        "the signal" or "the position" if the noise's level varies with that, and otherwise "".
    """

    level: Any
    interval: Array
    weights: Array
    outliers: Mask
    copies: Mask
    clipped: Mask
    correlation: Any
    follows: Any

    def departures(self) -> dict[str, str]:
        """Each way in which the noise is not white, in words. They are ASCII, for any console."""
        k = np.size(self.level)
        found = {}
        reasons = {
            "copies": "repeated, empty or made from others",
            "clipped": "clipped at the end of the scale",
            "outliers": "far out of line",
        }
        for name, reason in reasons.items():
            marks = getattr(self, name)
            if (counts := marks.reshape(-1, k).sum(axis=0)).any():
                total = int(counts.sum())
                found[name] = f"{total:,} row{'s' * (total > 1)}{where(counts)} {reason}"
        if k == 1 and self.outliers.any():
            found["outliers"] += f", at {positions(np.squeeze(self.outliers))}"
        if follows := Counter(filter(None, np.ravel(self.follows).tolist())):
            verbs = {"the signal": "grows with the signal", "the position": "varies along the rows"}
            text = " or ".join(verbs[each] for each in follows)
            found["weights"] = f"the noise {text}{where(np.ravel(self.follows) != '')}"
        if (rho := np.ravel(self.correlation)).any():
            usual = np.median(rho[rho != 0])
            found["correlation"] = f"neighbours' noise has correlation {usual:.2f}{where(rho)}"
        return found

    def remarks(self) -> list[str]:
        """What was done about each departure. A drastic one begins with "!"."""
        lines = []
        for name, text in self.departures().items():
            done = {
                "weights": "see noise.weights. The level is its root mean square",
                "correlation": "allowed for",
            }.get(name, f"left out, see noise.{name}")
            marks = np.asarray(getattr(self, name))
            drastic = marks.dtype == bool and marks.mean() > RARE and marks.sum() > 1
            lines.append(f"{'! ' * bool(drastic)}not white: {text}; {done}.")
        return lines

    def __repr__(self) -> str:
        heading = f"Noise of level {level_text(self.level, self.interval)}{medians(self.level)}"
        return "\n".join([heading, *wrapped(self.remarks())])


def stacked(models: list[NoiseModel], columns: tuple[int, ...]) -> NoiseModel:
    """One model for the columns of a result, which has no axis for them if `columns` is empty."""
    if not columns:
        return models[0]
    each = (np.stack([vars(model)[name] for model in models], axis=-1) for name in vars(models[0]))
    return NoiseModel(*each)


def wrapped(remarks: list[str]) -> list[str]:
    """The lines in which a result prints its remarks."""
    return [
        line
        for remark in remarks
        for line in textwrap.wrap(remark, 72, initial_indent="  ", subsequent_indent="    ")
    ]


def typical(values: Any) -> str:
    """The median, to three significant figures."""
    return f"{np.median(values):#.3g}".rstrip(".")


def level_text(level: Any, interval: Array, given: bool = False) -> str:
    """A noise level as every result prints it."""
    doubt = "given" if given else f"90% interval {typical(interval[0])} to {typical(interval[1])}"
    return f"{typical(level)} ({doubt})"


def medians(values: Any) -> str:
    """What a printed heading adds when its figures stand for the values of several columns."""
    return f", medians of {np.size(values):,} columns" if np.size(values) > 1 else ""


def where(columns: Array | Mask) -> str:
    return f" in {np.count_nonzero(columns):,} of the columns" if len(columns) > 1 else ""


def positions(marked: Mask) -> str:
    places = np.argwhere(marked)
    names = [str(tuple(at) if len(at) > 1 else at[0]) for at in places[:NAMED].tolist()]
    return ", ".join(names) + (", ..." if len(places) > NAMED else "")
