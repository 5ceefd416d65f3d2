"""Some columns of the data, on a model that is weighted as their noise requires."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from noisefit.checks import Array, Indices, Mask
from noisefit.choice.case import Case
from noisefit.noise.scale import TAILS


def no_rows() -> Mask:
    return np.zeros(1, bool)


@dataclass(frozen=True)
class Departures:
    """How the rows depart from white noise. Masks broadcast to the shape of a column of data."""

    copies: Mask = field(default_factory=no_rows)
    centred: bool = False
    clipped: Mask = field(default_factory=no_rows)
    outliers: Mask = field(default_factory=no_rows)
    follows: str = ""  # what the variance follows, if it is uneven
    doubt: Array | float = 0.0  # the standard error that these add to the log of each noise level


@dataclass(frozen=True, eq=False)
class Part:
    columns: Indices
    case: Case
    noise: Departures = field(default_factory=Departures)

    def reweighted(self, local: Any, factors: Any, **changes: Any) -> "Part":
        """The `local` columns of this part, with their weights multiplied by `factors`."""
        bound = self.case.bound
        if len(self.columns) > 1 or np.any(factors != 1):
            bound = bound.reweighted(factors, np.array(local))
        return Part(self.columns[local], Case(bound), replace(self.noise, **changes))

    def with_case(self, **changes: Any) -> "Part":
        return replace(self, case=replace(self.case, **changes))


def noise_levels(part: Part) -> Array:
    """The noise level between the ends of its 90% interval, (3, k), with every doubt added."""
    found = part.case.posterior
    (low, high), level = found.noise_interval, found.noise_std
    if np.any(part.noise.doubt):
        reach = ndtri(TAILS[1]) * part.noise.doubt
        low = level / np.exp(np.hypot(np.log(level / low), reach))
        high = level * np.exp(np.hypot(np.log(high / level), reach))
    return holding(np.array([low, level, high]), level)


def holding(levels: Array, matched: Array) -> Array:
    """Put the level that a rule `matched` in the middle of `levels`, and stretch the ends to it."""
    return np.array([np.minimum(levels[0], matched), matched, np.maximum(levels[2], matched)])
