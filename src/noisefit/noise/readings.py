"""One column of data, in order of time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from noisefit.checks import Array, Indices, Mask


@dataclass(frozen=True, eq=False)
class Readings:
    """Values `y` at times `t` that rise within [0, 1], and may tie."""

    t: Array
    y: Array
    weights: Array

    def __getitem__(self, rows: Any) -> "Readings":
        return Readings(self.t[rows], self.y[rows], self.weights[rows])

    def without(self, marked: Mask) -> "Readings":
        return self[~marked] if marked.any() else self

    def merged(self, starts: Indices) -> "Readings":
        """The weighted mean of each run of readings, with the run's weight."""
        total = np.add.reduceat(self.weights, starts)
        t = np.add.reduceat(self.weights * self.t, starts) / total
        y = np.add.reduceat(self.weights * self.y, starts) / total
        return Readings(t, y, total)

    def distinct(self) -> "Readings":
        """One reading for each time: the mean of those made then."""
        new = self.t[1:] > self.t[:-1]
        return self if new.all() else self.merged(np.flatnonzero(np.r_[True, new]))
