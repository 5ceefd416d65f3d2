"""Turn weighted explanations of the data into one curve, whose minimum is the choice of λ.

An explanation would keep the share F = z/(z + v) of each bin, and even then expects the squared
error R = τ² Σ gain·v·F. Filter factors f in place of F add D(λ) = Σ gain·c²·(f − F)². The loss is
the miss, √((R + D)/R), and the risk is its mean over the explanations.
"""

from dataclasses import dataclass

import numpy as np

from noisefit.checks import Array
from noisefit.choice.auto.bins import Bins, factors
from noisefit.choice.auto.evidence import Explanations


@dataclass(frozen=True)
class Risk:
    """A curve for each of k columns: one, plus a weighted mean of D(λ) over that of R."""

    sigma: Array  # (g,)
    terms: Array  # (3g, k) to be multiplied by `factors`

    def __call__(self, lams: Array) -> Array:
        """Its value at each of p values of λ, (p, k)."""
        return 1 + np.abs(factors(self.sigma, lams) @ self.terms)


class Errors:
    """The squared errors in x that e explanations expect of k columns."""

    def __init__(self, found: Explanations, bins: Bins, power: Array, variance: Array) -> None:
        keep = found.signal / (found.signal + found.noise)
        rest = found.noise / (found.signal + found.noise)
        seen = (keep * found.noise) @ (bins.counts * bins.gain)
        unseen = bins.unseen * found.signal[:, -1] * bins.gain[-1]  # as large as the last seen
        self.floor = (seen + unseen)[:, None] * variance  # (e, k) R
        self.shares = np.hstack([rest**2, rest * keep, keep**2])  # (e, 3g)
        self.sizes = np.tile(bins.gain[:, None] * power, (3, 1))  # (3g, k)

    def typical(self, weights: Array) -> Array:
        """The geometric mean of R, (k,)."""
        return np.exp(np.sum(weights * np.log(self.floor), axis=0))

    def terms(self, votes: Array) -> Array:
        """What `factors` must multiply to give Σ votes·D(λ)."""
        return self.sizes * (self.shares.T @ votes)

    def total(self, chosen: Array) -> Array:
        """R + D, (e, k), given a row of `factors` for each column."""
        return self.floor + np.abs(self.shares @ (self.sizes * chosen.T))


def least_risk(errors: Errors, weights: Array, trials: Array, caution: float) -> Array:
    """The terms of a `Risk` that touches the expected miss where that is least.

    A root lies below its tangent, so a sum of roots is lowered by minimising a reweighted sum of
    squares. That finds a local minimum, and there may be two: one for the explanations with much
    noise, and one for those with next to none. So it starts from both. `trials` holds `factors`
    for the values of λ to try.

    No R counts as less than the typical one over `caution`. Otherwise a remote chance of no
    noise at all would outvote everything.
    """
    typical = errors.typical(weights)
    floor = errors.floor + typical / caution
    stakes = weights / np.sqrt(floor)
    ends = []
    for votes in weights / (errors.floor + typical), weights / floor:
        best = np.argmin(trials @ errors.terms(votes), axis=0)
        root = np.sqrt(errors.total(trials[best]))
        ends.append((np.sum(stakes * root, axis=0), stakes / root))
    (noisy_risk, noisy_votes), (quiet_risk, quiet_votes) = ends
    votes = np.where(noisy_risk <= quiet_risk, noisy_votes, quiet_votes)
    return errors.terms(votes) / np.sum(votes * errors.floor, axis=0)
