"""The rules by name: each turns a `Case` into one λ for every column of data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from noisefit.checks import Array, Indices
from noisefit.choice import criteria, grid
from noisefit.choice.case import Case
from noisefit.choice.estimates import corrected
from noisefit.choice.search import match_residual, refine, search_range
from noisefit.models.operator.bound import BoundOperator, SmallOperator
from noisefit.precision import ACCUMULATED_ERROR, ROUNDING_ERROR


@dataclass(frozen=True, eq=False)
class Choice:
    """The λ that a rule chose, and the curve that it was read from."""

    lams: Array  # (p,)
    curve: Array  # (p, k)
    index: Indices  # (k,) the grid point next to the choice
    lam: Array  # (k,)
    value: Array  # (k,) the curve at `lam`
    noise_std: Array | None = None  # (k,) the level that the residual was matched to, if any


def lowest(curves: Array) -> Indices:
    """The first λ whose score is the least, to within rounding error."""
    return np.isclose(curves, curves.min(axis=0), rtol=ACCUMULATED_ERROR, atol=0).argmax(axis=0)


def minimise(
    criterion: Callable[[Case, Array], Array],
    case: Case,
    select: Callable[[Array], Indices] = lowest,
    within_spectrum: bool = False,
) -> Choice:
    """Choose a minimum of `criterion`.

    `within_spectrum` is for criteria that mean nothing beyond the singular values.
    """
    lams, searching = case.lams, case.given_lams is None
    if within_spectrum and searching:
        lams = search_range(case.spectrum.sigma, 1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        curve = criterion(case, lams)
    curve = np.where(np.isnan(curve), np.inf, curve)  # an undefined score must never win
    index = select(curve)
    lam, value = refine(lams, curve, index) if searching else (lams[index], grid.pick(curve, index))
    return Choice(lams, curve, index, lam, value)


def corrected_loo(case: Case, best: Choice | None = None) -> Array:
    """The noise variance by leave-one-out, less the share that the fit spent.

    `best` is leave-one-out's choice, if it has been made already.
    """
    who = "the corrected leave-one-out estimate of the noise"
    best = best or minimise(partial(criteria.loo, who=who), case)
    return corrected(best.value, case.spectrum, best.lam)


def discrepancy(case: Case) -> Choice:
    """Leave a residual as large as the noise: the level given, or corrected leave-one-out."""
    s = case.spectrum
    lams = case.lams
    if case.noise_std is None and isinstance(case.bound, BoundOperator | SmallOperator):
        raise ValueError(
            '"discrepancy" estimates the noise by leave-one-out, which an operator or a large '
            'sparse matrix cannot do. Give noise_std, or use "auto"'
        )
    variance = corrected_loo(case) if case.noise_std is None else case.noise_std**2
    target, rss = s.samples * variance, s.rss(lams)
    rounding = ACCUMULATED_ERROR * s.outside + ROUNDING_ERROR**2 * s.power.sum(axis=0)
    unreachable = np.flatnonzero(target < s.outside - rounding)
    if case.noise_std is not None and unreachable.size:
        j = unreachable[0]
        raise ValueError(
            f"noise_std = {case.noise_std[j]:.4g} asks for a residual norm of "
            f"{target[j] ** 0.5:.4g}{case.in_column(j)}, below the "
            f"smallest reachable residual, {s.outside[j] ** 0.5:.4g}. Give at least "
            f"{(s.outside[j] / s.samples) ** 0.5:.4g}, or leave noise_std out to have it estimated"
        )
    index = grid.last_within(rss, target)
    choice = Choice(
        lams, rss / s.samples, index, lams[index], grid.pick(rss, index) / s.samples, variance**0.5
    )
    if case.given_lams is None:
        reached = np.clip(target, s.outside, s.outside + s.power.sum(axis=0))
        return replace(choice, lam=match_residual(s, target), value=reached / s.samples)
    return choice


Rule = Callable[[Case], Choice]

RULES: dict[str, Rule] = {
    "auto": partial(minimise, criteria.auto),
    "discrepancy": discrepancy,
    "loo": partial(minimise, criteria.loo),
    "kfold": partial(minimise, criteria.kfold),
    "gcv": partial(minimise, criteria.gcv),
    "gcv_rightmost": partial(minimise, criteria.gcv, select=grid.rightmost_minimum),
    "gcv_robust": partial(minimise, criteria.gcv_robust),
    "upre": partial(minimise, criteria.upre),
    "reml": partial(minimise, criteria.reml),
    "lcurve": partial(minimise, criteria.lcurve, within_spectrum=True),
    "quasi_optimality": partial(minimise, criteria.quasi_optimality, within_spectrum=True),
    "ncp": partial(minimise, criteria.ncp),
}
ROW_BY_ROW = ("loo", "kfold", "ncp")  # the rules that need a decomposed model
