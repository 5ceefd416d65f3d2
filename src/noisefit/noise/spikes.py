"""Tell a lone bad reading from a narrow feature, in a record or a picture.

Both are far from what their neighbours predict. But a feature lifts the samples beside it, has
relatives of its own size that do, sits on one of the signal's levels, or comes in a rhythm.
A spike does none of these.
"""

import numpy as np
from scipy import ndimage
from scipy.special import chdtr, expit, softmax

from noisefit.checks import Array, Indices, Mask
from noisefit.noise.conventions import BAYES_FACTOR, FALSE_ALARM

LIFTED = 3.0  # standard deviations by which a neighbour must be raised to show that it is
SHOULDER = 0.1  # and the least share of a peak's height; a Gaussian of width 0.47 has that much
RELATED = 2.5  # ratio of heights within which two peaks are relatives
OUTNUMBERED = 1.5  # features to each spike of their size and each axis, past which spikes are such
FEWEST_BEATS = 6
CROWDED = 5  # times an even spread's values, within the noise of a lone suspect, that excuse it


def lone(errors: Array, scales: Array, far: Mask, narrowest: float = 1) -> Mask:
    """Mark those of the `far` readings that no feature explains.

    `errors` are the readings less a robust prediction from their neighbours, and `scales` their
    standard deviations. No feature covers as few samples as `narrowest`.
    """
    sizes = cluster_sizes(errors, scales)
    singles = np.count_nonzero(far & (sizes <= narrowest))
    accidental = sizes <= max(largest_by_chance(singles, far.size, far.ndim), narrowest)
    marked = far & accidental
    heights = np.abs(errors)
    peaks = (heights == ndimage.maximum_filter(heights, 3)) & (heights > LIFTED * scales)
    peaks &= RELATED * heights > ndimage.maximum_filter(heights, 7)  # or it is a taller one's echo
    alone = marked & (sizes <= narrowest)
    features = relatives(heights[marked], heights[peaks & ~alone])
    spikes = np.maximum(relatives(heights[marked], heights[alone]), 1)
    marked[marked] = features <= OUTNUMBERED * far.ndim * spikes + 1
    return marked & ~rhythmic(np.flatnonzero(marked))


def cluster_sizes(errors: Array, scales: Array) -> Indices:
    """For each reading, how many touching ones are lifted together with it, the same way."""
    sizes = np.ones(errors.shape, np.intp)
    for lifts in errors, -errors:
        lifted = lifts > np.maximum(LIFTED * scales, SHOULDER * ndimage.maximum_filter(lifts, 3))
        labels = ndimage.label(lifted, np.ones((3,) * errors.ndim))[0][lifted]
        sizes[lifted] = np.bincount(labels)[labels]
    return sizes


def largest_by_chance(singles: int, samples: int, axes: int) -> float:
    """The size of cluster that might well occur, if accidents are as common as these singles."""
    if not singles:
        return 1
    touching = min(singles / samples * (3**axes - 1) / 2, 0.5)
    return 1 + np.log(1 / BAYES_FACTOR / singles) / np.log(touching)


def relatives(heights: Array, others: Array, ratio: float = RELATED) -> Indices:
    """For each height, how many of the `others` are about as great."""
    low, high = np.searchsorted(np.sort(others), [heights / ratio, heights * ratio])
    return high - low


def on_a_level(values: Array, sound: Array, noise: float, span: float) -> Mask:
    """Mark the values about which the `sound` ones crowd, as they do at a switch's other setting.

    An accident could have landed anywhere in the data's `span`.
    """
    reach = LIFTED * noise
    low, high = np.searchsorted(np.sort(sound), [values - reach, values + reach])
    even = 2 * reach / (span + reach) * len(sound) + 1
    return by_shared_odds(np.log((high - low + 1) / (even + 1)), 1 / CROWDED)


def rhythmic(places: Indices) -> np.bool_:
    """Whether events are more evenly spaced than accidents, whose gaps are exponential.

    This is the lower tail of Bartlett's test that variances are equal. The gaps of a lattice of
    dots are not all alike, but take about three values, so one of them makes up a third.
    """
    if len(places) < FEWEST_BEATS:
        return np.False_
    gaps = np.diff(places) - 0.5  # corrected for continuity
    repeats = np.unique(gaps[gaps > 1], return_counts=True)[1].max(initial=0)
    even = chdtr(len(gaps) - 1, -2 * np.log(gaps / gaps.mean()).sum()) < FALSE_ALARM
    return even | (repeats > max(len(gaps) / 3, FEWEST_BEATS))


def point_sources(lifts: Array, expected: Array) -> Mask:
    """Mark the suspects whose neighbours are lifted as `expected` of a point of light.

    Both are in standard errors.
    """
    return by_shared_odds(expected * (lifts - expected / 2), 1)


def by_shared_odds(log_ratios: Array, odds: float) -> Mask:
    """Mark the suspects that are likelier under an innocent story than as accidents.

    Each has its log likelihood ratio, and the `odds` are those for a suspect that is alone. One
    faint star proves little, but a field of them does, so the innocent share is inferred from all.
    """
    count = len(log_ratios)
    priors = odds * np.geomspace(1 / (count + 1), count + 1)
    posteriors = np.log(priors)[:, None] + log_ratios
    evidence = np.logaddexp(0, posteriors).sum(axis=1) - count * np.log1p(priors)
    return softmax(evidence) @ expit(posteriors) > 0.5
