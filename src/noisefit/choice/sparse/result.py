"""The outcome with an ℓ¹ penalty: its λ, solution and noise level."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from noisefit.checks import Array
from noisefit.choice import criteria
from noisefit.choice.case import Case
from noisefit.choice.error_bars import ErrorBars, student
from noisefit.choice.outcome import Outcome
from noisefit.choice.rows.part import Part, noise_levels
from noisefit.choice.rules import Choice
from noisefit.choice.search import common_grid
from noisefit.choice.sparse.path import Path
from noisefit.choice.sparse.problem import SparseProblem, first_guesses
from noisefit.choice.sparse.search import Criterion, choose
from noisefit.linear.spectrum import filter_factors
from noisefit.linear.system import Trial
from noisefit.noise.colours import recursive
from noisefit.noise.scale import with_interval
from noisefit.precision import NEGLIGIBLE

NO_BAND = (
    'a fit with norm="l1" has no band and no draws. Its error is mostly in where it puts its zeros '
    "and edges, which the scatter about this one fit does not show. The default norm gives both"
)


@dataclass(frozen=True, eq=False)
class Sparse(Outcome):
    levels: Array | None  # (3, k), if the default rule had a free choice of λ
    converged: bool

    norm: ClassVar[str] = "l1"

    def noise_levels(self) -> Array | None:
        return self.levels

    def error_bars(self) -> ErrorBars:
        """Blank ones, which draw as nothing. `Fit.band` refuses to give them out."""
        return student(self.solution.x, np.full(1, np.nan), np.ones_like(self.df))

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        raise ValueError(NO_BAND)

    def caveat(self) -> str | None:
        if self.converged:
            return super().caveat()
        return (
            'the iteration for norm="l1" has not converged, so x is not yet the best fit at lam. '
            "Most likely the data have almost no noise, or lam is very small: give larger lams"
        )


def sparsify(part: Part, rule: str, nonnegative: bool, rng: Any, progress: bool | None) -> Sparse:
    """Start each column from the quadratic default's fit, and search from there."""
    given = part.case.given_lams
    case = part.case if given is None else replace(part.case, given_lams=None)
    if rule == "auto":
        criteria.auto(case, case.lams[:1])  # which refuses a level that the data contradict
    seed = int(np.random.default_rng(rng).integers(2**63))
    problem = SparseProblem(case.bound, nonnegative, seed, progress)
    largest = case.spectrum.sigma.max(initial=0) or 1
    starts = np.clip(case.posterior.lam, NEGLIGIBLE * largest, largest)
    x, spent = first_guesses(case.bound, starts), case.spectrum.df(starts)
    levels = noise_levels(replace(part, case=case))
    units = np.maximum(levels[1], NEGLIGIBLE * np.abs(problem.system.b).max(axis=0))
    found = []
    for j, unit in enumerate(units):
        path = Path(problem, j, x[j], starts[j], spent[j], unit or 1)
        variance = unit**2 if case.noise_std is not None or rule == "upre" else None
        grid, curve, lam = choose(
            path, Criterion(rule, problem.rows, variance, price(case, j)), given
        )
        fit = path.fit(lam, final=True)
        if not case.posterior.rho[j]:
            levels[:, j] = min(levels[:, j], own_level(fit, problem.rows), key=spread)
        found.append((grid, curve, lam, fit.df, path.u, path.converged))
    problem.clock.close()
    grids, curves, lams, df, unknowns, converged = zip(*found, strict=True)
    matched = case.noise_std if rule == "discrepancy" else None
    choice = on_one_grid(grids, curves, np.array(lams), matched)
    solution = problem.whole.solution(np.hstack(unknowns))
    own = levels if rule == "auto" and given is None else None
    return Sparse(part, choice, solution, np.array(df), own, all(converged))


def on_one_grid(grids: Any, curves: Any, lam: Array, matched: Array | None) -> Choice:
    """Where a column's search did not go its score is infinite, unless it was best at that end."""
    lams = common_grid(grids)
    table = np.empty((len(lams), len(lam)))
    for j, (grid, curve) in enumerate(zip(grids, curves, strict=True)):
        beyond = np.where(curve == curve.min(), curve, np.inf)
        table[:, j] = np.interp(lams, grid, curve, beyond[0], beyond[-1])
    index = np.abs(table - (0 if matched is None else matched**2)).argmin(axis=0)
    return Choice(lams, table, index, lam, table.min(axis=0), matched)


def price(case: Case, j: int) -> float:
    """How much stronger correlated noise is than white, where the quadratic fit follows it."""
    if case.posterior.rho[j] <= 0:
        return 1
    table = np.array([[case.posterior.rho[j], 1]])
    response = case.bound.response(lambda at, length: (recursive(at, length, table), np.zeros(1)))
    kept = filter_factors(case.spectrum.sigma, case.posterior.lam[j])
    return float(response.variance[0] @ kept / (case.spectrum.counts @ kept))


def own_level(fit: Trial, rows: int) -> Array:
    """The level that the residual shows, in an interval that grows with the share spent."""
    dof = max(rows - fit.df, 1)
    return with_interval(np.sqrt(fit.rss / dof), 1 / (1 / dof + (fit.df / rows) ** 2 / 2))


def spread(levels: Array) -> float:
    return float(levels[2] / levels[0]) if levels[0] else 1
