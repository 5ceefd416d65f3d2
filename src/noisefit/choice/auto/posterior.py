"""The default rule: average over explanations of the data, then take the λ of least risk.

This is Bayesian model averaging; see Hoeting, Madigan, Raftery and Volinsky (1999), "Bayesian
model averaging: a tutorial". The noise is first taken to be white. Columns that may be correlated
are then weighed again, against coloured noise. Last comes any level that is known otherwise.

The steps, in the order of the book's chapter "Choosing without the noise level":

    bins, data          the coefficients c, pooled
    signals, cycles     how much signal z to expect
    evidence, prior     the weight of each explanation, which is a signal and a colour of noise
    risk, summary       from the weights to λ and to τ
    residuals, known    checks against the rows, and levels known from elsewhere
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisefit.checks import Array, Mask
from noisefit.choice.auto import residuals
from noisefit.choice.auto.data import ROUNDING, Data, binned, overwrite, some
from noisefit.choice.auto.known import heed_given, heed_reading
from noisefit.choice.auto.prior import Prior
from noisefit.choice.auto.risk import Risk
from noisefit.choice.auto.summary import Summary, pure_noise
from noisefit.models.operator.bound import BoundOperator
from noisefit.models.protocol import Bound

WORTH_WEIGHING = -1.5  # a log Bayes factor below which no colour could even widen the interval


@dataclass(frozen=True)
class Posterior:
    """What k columns of data say about λ and about their noise."""

    risk: Risk  # call it with p values of λ; it is least where the expected miss is
    lam: Array  # (k,) the one of least risk among those offered
    noise_std: Array  # (k,)
    noise_interval: Array  # (2, k) central 90%
    rho: Array  # (k,) lag-one correlation of the noise; zero without clear evidence
    shown: Array  # (k,) the level that the data show, whatever was given
    contradicted: Mask  # (k,) whether they flatly contradict the level given
    mixtures: NDArray[np.object_]  # (k,) the explanations from which a band is made


def posterior(
    bound: Bound,
    lams: Array,
    noise_std: Array | float | None = None,
    reading: Array | None = None,
    *,
    white: bool = False,
) -> Posterior:
    """Weigh explanations of the data. With `white`, none of them has correlated noise."""
    spectrum = bound.spectrum
    summary, sigma = pure_noise(spectrum, 0), np.empty(0)
    shown, contradicted = summary.levels[1], np.zeros(len(spectrum.outside), bool)
    if spectrum.power.size and (spectrum.power.any() or spectrum.outside.any()):
        prior = Prior(bound)
        data, sigma = binned(spectrum, prior.bins), prior.bins.sigma
        summary = pure_noise(spectrum, len(sigma))  # which stands for a column of zeros
        overwrite(summary, data.columns, prior.judge(data))
        if not white:
            try_colours(prior, data, summary)
        if reading is not None:
            heed_reading(prior, data, summary, reading, not white)
        shown = summary.levels[1].copy()
        if noise_std is not None:
            given = np.broadcast_to(noise_std, shown.shape)[data.columns]
            contradicted[data.columns] = heed_given(prior, data, summary, given, not white)
    risk = Risk(sigma, summary.risk)
    levels = summary.levels if noise_std is None else noise_std * np.ones_like(summary.levels)
    return Posterior(
        risk=risk,
        lam=lams[risk(lams).argmin(axis=0)],
        noise_std=levels[1],
        noise_interval=levels[::2],
        rho=summary.rho,
        shown=shown,
        contradicted=contradicted,
        mixtures=summary.mixtures,
    )


def try_colours(prior: Prior, data: Data, summary: Summary) -> None:
    """Revise the `summary` on the columns whose noise may be correlated."""
    bound = prior.bound
    exact = (data.outside < ROUNDING) & (bound.spectrum.spare > 0)
    data = some(data, ~exact)
    # A probe's luck could favour a colour, so the residuals must agree, if no fit can hide it.
    if isinstance(bound, BoundOperator) and bound.spectrum.spare > bound.spectrum.samples / 2:
        data = some(data, residuals.looks_correlated(bound, summary.lam)[data.columns])
    if data.columns.size:
        data = some(data, prior.log_bayes_factor(data) > WORTH_WEIGHING)
    if not data.columns.size:
        return
    coloured = prior.judge(data, prior.every_colour)
    genuine = ~residuals.sorted_by_value(bound, summary.lam)[data.columns]
    if coloured.rho.any():
        lam = summary.lam.copy()
        lam[data.columns] = coloured.lam
        genuine &= (coloured.rho == 0) | ~residuals.in_few_rows(bound, lam)[data.columns]
    if isinstance(bound, BoundOperator):  # fine detail that no step has reached alternates too
        genuine &= coloured.rho >= 0
    overwrite(summary, data.columns[genuine], some(coloured, genuine))
