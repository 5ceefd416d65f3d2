"""The constrained outcome: its solution, noise level and band."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from noisefit.checks import Array, Indices
from noisefit.choice.case import Case
from noisefit.choice.error_bars import FEWEST_DOF, ErrorBars, student
from noisefit.choice.nonnegative import inference, lam_search, point_masses
from noisefit.choice.nonnegative.column_fit import SMALL_SIZE, ColumnFit, ConstrainedProblem
from noisefit.choice.outcome import Outcome, decide, gather
from noisefit.choice.rows.part import holding
from noisefit.choice.rows.settle import settle
from noisefit.choice.rules import RULES
from noisefit.models.dense import BoundMatrix
from noisefit.noise.conventions import FEWEST
from noisefit.precision import NEGLIGIBLE


@dataclass(frozen=True, eq=False)
class Constrained(Outcome):
    problem: ConstrainedProblem
    columns: list[ColumnFit]
    by_default: bool  # whether the default rule had a free choice of λ
    masses: Indices | None = None  # the entries of x that went unpenalised

    floor: ClassVar[float] = 0.0

    def noise_levels(self) -> Array:
        levels = self._judged(lambda fit: inference.constrained_levels(fit.part, fit.columns))
        return levels if self.choice.noise_std is None else holding(levels, self.choice.noise_std)

    def error_bars(self) -> ErrorBars:
        """The scatter of refits to perturbed data, or for a large x the unconstrained fit's bars.

        Those are the wider, since the constraint only removes freedom.
        """
        if not self._refittable:
            return super().error_bars()
        x = self.solution.x
        if self._defaults == [self]:
            variance = inference.refit_variances(self.part, self.columns, x)
        else:
            bars = [fit.error_bars() for fit in self._defaults]
            parts = [fit.part for fit in self._defaults]
            centre = gather(parts, [each.centre for each in bars])
            variance = gather(parts, [each.variances[0] for each in bars]) + (centre - x) ** 2
        dof = np.array(
            [max(self.problem.rows - column.fit.df, FEWEST_DOF) for column in self.columns]
        )
        return student(x, variance, dof)

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        if not self._refittable:
            raise ValueError(
                "each draw of a non-negative x is a refit, which costs too much for a Blur, an "
                f"operator or over {SMALL_SIZE} unknowns. Use fit.band, or a coarser x"
            )
        return self._judged(lambda fit: inference.refits(fit.part, fit.columns, count, rng))

    def caveat(self) -> str | None:
        if all(column.converged for column in self.columns):
            return super().caveat()
        return (
            "the iteration for a non-negative x has not converged, so x is not yet the best fit "
            "at lam. That is very small beside A's largest singular value: give larger lams"
        )

    def remark(self) -> str | None:
        sentences = []
        if self.masses is not None:
            entries = ", ".join(f"x[{i}]" for i in self.masses)
            sentences.append(f"Far above the rest of x, and so left unpenalised: {entries}.")
        if self._judged(lambda fit: inference.conflicts(fit.part, fit.columns)).any():
            can_add = self.problem.whole.constant is None and self.solution.x.ndim == 2
            hint = " (try intercept=True)" if can_add else ""
            sentences.append(
                "The data contradict x >= 0: the constraint adds far more to the residual than "
                f"noise would. Most likely A or the baseline is a little wrong{hint}, or x has a "
                "negative part."
            )
        return " ".join(sentences) or None

    @property
    def _refittable(self) -> bool:
        small = self.problem.exact and self.problem.system.size <= SMALL_SIZE
        bound = self.part.case.bound
        return small and isinstance(bound, BoundMatrix) and bound.spectrum.sigma.size > 0

    def _judged(self, result: Callable[["Constrained"], Any]) -> Any:
        fits = self._defaults
        return gather([fit.part for fit in fits], [result(fit) for fit in fits])

    @cached_property
    def _defaults(self) -> list["Constrained"]:
        """The default's constrained fits. The noise belongs to the data, whatever the rule.

        Where a second fit would be dear, this one stands in for them.
        """
        case, problem = self.part.case, self.problem
        if self.by_default or not problem.exact or case.spectrum.samples == case.spectrum.free:
            return [self]
        parts = settle(Case(case.bound, white=case.white))
        return constrain([decide(RULES["auto"], part) for part in parts], "auto", problem.seed)


def constrain(
    outcomes: list[Outcome], rule: str, rng: Any, progress: bool | None = None
) -> list[Constrained]:
    """Refit a `rule`'s outcomes under the constraint. A later one overrules an earlier."""
    fits = []
    for outcome in outcomes:
        fit = refit_columns(outcome, rule, rng, progress)
        better = list(with_point_masses(fit))
        fits += better if len(better) == len(fit.columns) else [fit, *better]
    return fits


def with_point_masses(fit: Constrained) -> Iterator[Constrained]:
    """The default's fit anew, for each column in which a few entries of x had held λ down."""
    case = fit.part.case
    if (
        not fit.by_default
        or not isinstance(case.bound, BoundMatrix)
        or len(fit.solution.x) > SMALL_SIZE
    ):
        return
    for j, column in enumerate(fit.columns):
        if column.fit.df < case.spectrum.free + FEWEST + point_masses.FALSE_PEAK:
            continue  # it spends too little to be `relieved`
        masses = point_masses.towering(column)
        if masses.size and (bound := point_masses.exempting(case.bound, j, masses)):
            level = None if case.noise_std is None else case.noise_std[[j]]
            alone = replace(case, bound=bound, noise_std=level)
            part = replace(fit.part, columns=fit.part.columns[[j]], case=alone)
            again = refit_columns(decide(RULES["auto"], part), "auto", fit.problem.seed, None)
            if point_masses.relieved(column, again.columns[0]):
                yield replace(again, masses=masses)


def refit_columns(outcome: Outcome, rule: str, rng: Any, progress: bool | None) -> Constrained:
    case, choice = outcome.part.case, outcome.choice
    # Far above the spectrum, λ gives the limiting fit without overflow.
    lams = np.minimum(choice.lam, (case.spectrum.sigma.max(initial=0) or 1) / NEGLIGIBLE)
    seed = int(np.random.default_rng(rng).integers(2**63))
    problem = ConstrainedProblem(case.bound, float(lams.min()), seed, progress)
    columns = [ColumnFit(problem, j, lam, outcome.solution.x[..., j]) for j, lam in enumerate(lams)]
    for column in columns:
        if column.u.min() <= 0 or problem.few_spare_rows:
            choose_lam(column, outcome, rule)
        if column.fit is not column.free or column.u.size != outcome.solution.x[..., 0].size:
            column.polish()

    found = np.array([column.fit.lam for column in columns])
    choice = replace(choice, lam=np.where(found == lams, choice.lam, found))
    df = np.array([column.fit.df for column in columns])
    solution = problem.whole.solution(np.column_stack([column.u for column in columns]))
    by_default = rule == "auto" and case.given_lams is None
    return Constrained(outcome.part, choice, solution, df, problem, columns, by_default)


def choose_lam(column: ColumnFit, outcome: Outcome, rule: str) -> None:
    case, matched = outcome.part.case, outcome.choice.noise_std
    given = case.given_lams
    if given is not None and len(given) == 1:
        column.move(column.free.lam)
        return
    if matched is None:
        variance = case.posterior.noise_std[column.j] ** 2
        doubtful = case.noise_std is None and column.problem.few_spare_rows
        shown = lam_search.residual_variance(column, variance) if doubtful else variance
        column.overruled = shown != variance
        lam_search.balance(column, variance, shown, floor=rule == "auto")
    else:
        level = matched[column.j]
        if not lam_search.match_noise(column, level**2) and case.noise_std is not None:
            least = np.sqrt(column.fit.rss / column.problem.rows)
            raise ValueError(
                f"noise_std = {level:.4g} asks for a smaller residual than any x >= 0 leaves. Give "
                f'at least {least:.4g}, or use the rule "auto"'
            )
    if given is not None:
        lam_search.move_to_nearest(column, given, at_most=matched is not None)
