"""Revise a summary for a level known from outside the spectrum: read by the model, or given."""

from dataclasses import replace

import numpy as np

from noisefit.checks import Array, Mask
from noisefit.choice.auto.data import ROUNDING, Data, overwrite, some, weakest
from noisefit.choice.auto.prior import Prior
from noisefit.choice.auto.summary import Summary
from noisefit.noise.conventions import TOO_HIGH, TOO_LOW

REFUTED = 15  # the log evidence that a given level must also cost, to be contradicted


def heed_reading(
    prior: Prior, data: Data, summary: Summary, reading: Array, coloured: bool
) -> None:
    """Take the level that was read from the rows, if the summary is far off it, or far vaguer.

    Signal can only add to a reading, and to the weakest components, so a summary below either
    has more room. But a reading skips the loudest rows, and where A damps every signal, the
    weakest components show their noise.
    """
    low, level, _ = reading[:, data.columns]
    high = level**2 / np.where(low > 0, low, 1)  # without any doubt about correlation
    bottom, found, top = summary.levels[:, data.columns]
    floor = np.sqrt(weakest(prior.bound.spectrum)[data.columns])
    apart = (found**2 > level * high) | (found < np.minimum(low, floor) / TOO_LOW)
    apart |= top * low**2 > bottom * high**2
    apart &= ~(prior.bins.damped & (TOO_LOW * high < np.minimum(bottom, floor)))
    if (apart := apart & (level > 0)).any():
        j = data.columns[apart]
        rivals = prior.every_colour if coloured and summary.rho[j].any() else None
        told = prior.judge(some(data, apart).told(level[apart]), rivals)
        overwrite(summary, j, replace(told, levels=reading[:, j], evidence=summary.evidence[j]))


def heed_given(prior: Prior, data: Data, summary: Summary, given: Array, coloured: bool) -> Mask:
    """Revise the `summary` for a known level, and mark the columns that flatly contradict it."""
    untold = some(summary, data.columns)
    low, level, high = untold.levels
    floor = np.sqrt(weakest(prior.bound.spectrum)[data.columns])
    noisy = level**2 > ROUNDING * data.energy
    far = noisy & ((given < low / TOO_LOW) | (given > TOO_HIGH * np.maximum(high, floor)))
    # A level far above what white noise shows may be that of smooth noise.
    doubtful = coloured & ((untold.rho != 0) | (noisy & (given > TOO_LOW * level)))
    data = data.told(given)
    if (j := ~doubtful).any():
        overwrite(summary, data.columns[j], prior.judge(some(data, j)))
    if (j := doubtful).any():
        overwrite(summary, data.columns[j], prior.judge(some(data, j), prior.every_colour))
    contradicted = far & (summary.evidence[data.columns] < untold.evidence - REFUTED)
    overwrite(summary, data.columns[contradicted], some(untold, contradicted))
    return contradicted
