"""The step in which data were recorded: a count, a grey level or the last digit kept."""

import numpy as np

from noisefit.checks import Array, Mask
from noisefit.linear.sweep import thinned
from noisefit.noise.conventions import COMMON
from noisefit.ties import equal_to, tie_labels

SEVERAL = 8  # steps from the lowest value to the highest: fewer may be the jumps of a clean signal
FLICKER = 0.2  # share of the moves that are undone at once, as those of yes-or-no data are


def quantisation_step(values: Array) -> float:
    """The usual gap between neighbouring values where they tie, or zero if none do.

    Gaps between rare values may be many steps wide, so each counts as often as its ends repeat.
    No step is wider than most gaps are, whatever a few saturated readings suggest.
    """
    values = thinned(values.ravel())
    labels = tie_labels(values)
    repeats = np.bincount(labels) - 1
    levels = np.bincount(labels, values) / (repeats + 1)
    gaps = np.diff(levels)
    usual = np.repeat(gaps, repeats[:-1] + repeats[1:])
    if not usual.size:
        return 0.0
    return float(min(np.quantile(each, 0.5, method="lower") for each in (usual, gaps)))


def rounding_step(y: Array) -> float:
    """The step of a record that was rounded or counted, or zero if its steps are the signal's.

    A rounded record moves one step at a time: up a staircase of many levels, or to and fro.
    """
    step = quantisation_step(y)
    if not step:
        return 0.0
    moves = np.diff(y) / step
    if np.abs(moves - np.rint(moves)).sum() > COMMON * np.count_nonzero(np.abs(moves) > 0.5):
        return 0.0  # only some values tie, as the zeros of rainfall do
    moves = np.rint(moves)
    single = np.count_nonzero(np.abs(moves) == 1)
    undone = np.count_nonzero((moves[1:] * moves[:-1] < 0) & (np.abs(moves[1:]) <= 2))
    staircase = np.ptp(y) > (SEVERAL - 0.5) * step and 2 * single > np.count_nonzero(moves)
    return step if staircase or undone > max(FLICKER * single, 1) else 0.0


def off_the_mode(values: Array) -> Mask:
    """Mark the readings that do not share one very common value, such as the zeros of rainfall."""
    sample = thinned(values.ravel())
    labels = tie_labels(sample)
    counts = np.bincount(labels)
    mode = sample[np.argmax(labels == counts.argmax())]
    return ~equal_to(values, mode) | (counts.max() < max(COMMON * len(sample), 2))
