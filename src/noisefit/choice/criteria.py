"""The curve that each rule minimises: (p, k), for p values of λ and k columns of data.

Here f are the filter factors, g = 1 − f, and `power` holds the squared coefficients (uᵀb)².
"""

import numpy as np

from noisefit.checks import Array
from noisefit.choice.case import Case
from noisefit.linear.spectrum import complements, filter_factors
from noisefit.models.blur.bound import BoundBlur
from noisefit.models.operator.bound import SmallOperator
from noisefit.models.protocol import Bound, Decomposed

ROBUSTNESS = 0.1  # γ in robust GCV; one would give plain GCV


def auto(case: Case, lams: Array) -> Array:
    """The expected miss in x, averaged over explanations of the data."""
    found = case.posterior
    if found.contradicted.any():
        raise ValueError(contradiction(case, int(found.contradicted.argmax())))
    return found.risk(lams)


def contradiction(case: Case, j: int) -> str:
    """Say that the level given for column j cannot be right, and what may have gone wrong."""
    given = case.posterior.noise_std[j]
    shown = case.posterior.shown[j]
    cause = "Check its units" if given > shown else "Check its units, and that A fits the data"
    if abs(np.sqrt(given) - shown) < shown / 3:
        cause = "That is about its square root: give the standard deviation, not the variance"
    return (
        f"noise_std is {given:.3g}, but the data show a noise level of about {shown:.3g}"
        f"{case.in_column(j)}. {cause}. Leave noise_std out to "
        'have it estimated, or use "discrepancy" to insist on it'
    )


def loo(case: Case, lams: Array, who: str = '"loo"') -> Array:
    """The mean squared error in predicting each row from all the others."""
    if isinstance(case.bound, BoundBlur):
        return case.bound.loo(lams)
    return row_by_row(case.bound, who, "each row's leverage").loo(lams)


def kfold(case: Case, lams: Array) -> Array:
    """The mean squared error in predicting each fold from all the others."""
    bound = row_by_row(case.bound, '"kfold"', "a refit without each fold")
    return bound.kfold(lams, **case.folding)


def row_by_row(bound: Bound, who: str, need: str) -> Decomposed:
    """The model, if it can be taken row by row, or else a refusal on behalf of the rule `who`."""
    if isinstance(bound, Decomposed) and not isinstance(bound, SmallOperator):
        return bound
    reason = "an operator or a large sparse matrix is known only by its products"
    if isinstance(bound, BoundBlur):
        reason = "a Blur has no rows to read, and less a fold it is no longer a convolution"
    raise ValueError(f'{who} needs {need}, but {reason}. Use "auto" or "gcv"')


def gcv(case: Case, lams: Array) -> Array:
    """Leave-one-out with every leverage set to the mean."""
    return case.spectrum.gcv(lams)


def gcv_robust(case: Case, lams: Array) -> Array:
    """GCV times γ + (1 − γ)·tr(H²)/m, which counts against fits that follow single samples."""
    s = case.spectrum
    influence = (s.free + filter_factors(s.sigma, lams) ** 2 @ s.counts) / s.samples
    return (ROBUSTNESS + (1 - ROBUSTNESS) * influence)[:, None] * s.gcv(lams)


def upre(case: Case, lams: Array) -> Array:
    """(RSS + 2τ²·df)/m: Stein's unbiased estimate of the error in predicting new data."""
    s = case.spectrum
    level = case.posterior.noise_std if case.noise_std is None else case.noise_std
    return (s.rss(lams) + 2 * level**2 * s.df(lams)[:, None]) / s.samples


def reml(case: Case, lams: Array) -> Array:
    """A falling function of the restricted likelihood, were Lx white noise of size τ/λ."""
    return case.spectrum.reml(lams)


def lcurve(case: Case, lams: Array) -> Array:
    """Minus the curvature of log ‖Lx‖ against log ‖residual‖."""
    s = case.spectrum
    f, g = filter_factors(s.sigma, lams), complements(s.sigma, lams)
    penalty = (f * g) @ s.power  # λ²‖Lx‖²
    ratio, decay = penalty / s.rss(lams), (f * g**2) @ s.power / penalty
    return ratio * (2 * (1 + ratio) - 1 / decay) / (1 + ratio**2) ** 1.5


def quasi_optimality(case: Case, lams: Array) -> Array:
    """How fast the solution moves with log λ: ‖λ·d(Lx)/dλ‖²."""
    s = case.spectrum
    speed = 2 * filter_factors(s.sigma, lams) * complements(s.sigma, lams) / s.sigma
    return speed**2 @ s.power


def ncp(case: Case, lams: Array) -> Array:
    """How far the residual's normalised cumulative periodogram is from white noise's line."""
    bound = row_by_row(case.bound, '"ncp"', "the residual row by row, at every lam")
    if case.spectrum.samples < 4:
        raise ValueError('"ncp" needs at least four rows for a periodogram; use "auto"')
    distances = []
    for power in bound.periodograms(lams):
        line = np.linspace(0, 1, len(power) + 1)[1:, None]
        cumulative = np.cumsum(power, axis=0)
        distances.append(np.mean((cumulative / cumulative[-1] - line) ** 2, axis=0))
    return np.array(distances)
