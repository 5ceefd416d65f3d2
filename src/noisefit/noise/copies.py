"""Tell a row that was copied from a fresh reading that happens to have a common value.

A copy agrees with its original exactly, noise and all. Taken for a fresh measurement, that
agreement says that there is no noise.
"""

import numpy as np
from scipy.special import pdtrc

from noisefit.checks import Array, Indices, Mask
from noisefit.noise.conventions import COMMON, FALSE_ALARM
from noisefit.noise.rounding import quantisation_step
from noisefit.ties import tie_labels

EXCESS = 3  # times the ties that chance would give, since that reckoning is rough


def joint_labels(first: Indices, second: Indices) -> Indices:
    """Number from zero the different pairs of labels."""
    return np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]


def pairs(labels: Indices) -> float:
    """How many pairs of rows share a label."""
    sizes = np.bincount(labels)
    return float(sizes @ (sizes - 1) / 2)


def find_copies(places: Indices, values: Array, readings: Indices | None = None) -> Mask:
    """Mark the rows that repeat an earlier one, if chance cannot explain so many ties.

    Rows with the same label among the `places` measure the same thing. Those that also agree are
    found from the `values`, unless the `readings` label them.
    """
    kinds = tie_labels(values)
    readings = joint_labels(places, kinds) if readings is None else readings
    _, first, counts = np.unique(readings, return_index=True, return_counts=True)
    repeats = np.ones(len(values), bool)
    repeats[first] = False
    # Even a bootstrap copies each row only a Poisson number of times. Common values pile up.
    if not repeats.any() or counts.var() > 2 * counts.mean():
        return np.zeros(len(values), bool)
    if len(first) == len(np.unique(places)):
        return repeats & never_differ(places, kinds)
    # A tie is no evidence if its value also occurs at another place.
    rare = np.count_nonzero((counts > 1) & (np.bincount(kinds[first])[kinds[first]] == 1))
    expected = EXCESS * tie_chance(places[first], values[first]) * pairs(places[first])
    proven = pdtrc(rare - 1, expected) < FALSE_ALARM
    return repeats & proven & (2 * rare > np.count_nonzero(counts > 1))


def never_differ(places: Indices, kinds: Indices) -> bool:
    """Whether it is beyond chance that all replicates agree, given how common their values are."""
    _, first, counts = np.unique(places, return_index=True, return_counts=True)
    elsewhere = np.bincount(kinds[first])[kinds[first]] - 1
    chances = np.maximum(elsewhere / len(first), FALSE_ALARM / 2)
    return bool((counts - 1) * (chances < COMMON) @ np.log(chances) < np.log(FALSE_ALARM))


def tie_chance(places: Indices, values: Array) -> float:
    """That two replicates agree: about q/(2√π·τ), for noise τ recorded in steps of q."""
    sizes = np.bincount(places)
    scatter = values - (np.bincount(places, values) / np.maximum(sizes, 1))[places]
    level = np.sqrt(scatter @ scatter / (len(values) - np.count_nonzero(sizes)))
    step = quantisation_step(values) or np.diff(np.unique(values)).min()
    return float(step / (2 * np.sqrt(np.pi) * level))
