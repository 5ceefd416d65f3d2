"""The results of a fit that cost something, each computed when it is first read."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from noisefit.api import remarks
from noisefit.checks import Array, Mask
from noisefit.choice import diagnostics
from noisefit.choice.case import Case
from noisefit.choice.error_bars import ErrorBars
from noisefit.choice.outcome import Outcome, gather
from noisefit.choice.rows.part import Part, holding, noise_levels
from noisefit.choice.rows.settle import settle
from noisefit.noise.model import NoiseModel


def last_axis(b: Any, case: Case) -> tuple[int, ...]:
    """The axis that results have for the columns of the user's `b`: (k,), or () for just one."""
    *shape, k = case.bound.data.shape
    return () if np.shape(b) in (tuple(shape), (np.prod(shape),)) else (k,)


class Report:
    """Every array here ends in an axis for the columns of b. A pickle keeps no model."""

    norm = "l2"  # for a pickle that does not say

    def __init__(self, rule: str, case: Case, outcomes: list[Outcome], b: Any) -> None:
        self.rule = rule
        self.columns = last_axis(b, case)
        self.level_given = case.noise_std is not None
        self.floor = outcomes[0].floor
        self.norm = outcomes[0].norm
        self._case = case
        self._outcomes = outcomes

    def as_state(self) -> dict[str, Any]:
        """Every result, as plain arrays and builtins."""
        lazy = [name for name, value in vars(Report).items() if isinstance(value, cached_property)]
        names = [*vars(self), *lazy]
        state = {name: getattr(self, name) for name in names if not name.startswith("_")}
        return state | {"error_bars": vars(self.error_bars), "noise": vars(self.noise)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Report":
        report = cls.__new__(cls)
        vars(report).update(state, error_bars=ErrorBars(**state["error_bars"]))
        report.noise = NoiseModel(**state["noise"])
        return report

    def each(self, result: Callable[[Outcome], Any]) -> Any:
        """One result for every column, from the outcome that counts for it."""
        parts = [outcome.part for outcome in self._outcomes]
        return gather(parts, [result(outcome) for outcome in self._outcomes])

    def _listed(self, results: Callable[[Outcome], list[Any]]) -> list[Any]:
        """The same for results that differ in length."""
        return self.each(lambda outcome: np.fromiter(results(outcome), object)).tolist()

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        if not hasattr(self, "_outcomes"):
            raise ValueError(
                "draws need the model, which a fit does not keep once it is pickled. "
                "Draw before you store a fit, or solve again"
            )
        return self.each(lambda outcome: outcome.draws(count, rng))

    @cached_property
    def data(self) -> Array:
        return self._case.bound.data

    @cached_property
    def fitted(self) -> Array:
        return self.each(lambda outcome: outcome.fitted())

    @cached_property
    def weights(self) -> Array:
        return self.each(lambda outcome: outcome.part.case.bound.weights[..., None])

    @cached_property
    def outliers(self) -> Mask:
        return self.each(lambda outcome: outcome.part.noise.outliers[..., None])

    @cached_property
    def samples(self) -> Array:
        return self.each(lambda outcome: np.array([outcome.part.case.spectrum.samples]))

    @cached_property
    def noise_levels(self) -> Array:
        """The level, between the ends of its interval; (3, k)."""
        if self._case.noise_std is not None:
            return np.tile(self._case.noise_std, (3, 1))
        if self._outcomes[0].noise_levels() is not None:
            return self.each(lambda outcome: outcome.noise_levels())
        levels = gather(self._judged, [noise_levels(part) for part in self._judged])
        matched = self._outcomes[0].choice.noise_std
        return levels if matched is None else holding(levels, matched)

    @cached_property
    def noise(self) -> NoiseModel:
        """The default's judgement, whatever the rule."""
        parts = self._judged

        def by_row(value: Callable[[Part], Any]) -> Any:
            found = gather(parts, [value(part)[..., None] for part in parts])
            return np.broadcast_to(found, self.data.shape)

        follows = [np.full(len(part.columns), part.noise.follows) for part in parts]
        return NoiseModel(
            level=self.noise_levels[1],
            interval=self.noise_levels[::2],
            weights=by_row(lambda part: part.case.bound.weights),
            outliers=by_row(lambda part: part.noise.outliers),
            copies=by_row(lambda part: part.noise.copies),
            clipped=by_row(lambda part: part.noise.clipped),
            correlation=gather(parts, [part.case.posterior.rho for part in parts]),
            follows=gather(parts, follows),
        )

    @cached_property
    def error_bars(self) -> ErrorBars:
        parts = [outcome.part for outcome in self._outcomes]
        bars = [vars(outcome.error_bars()) for outcome in self._outcomes]
        return ErrorBars(**{name: gather(parts, [each[name] for each in bars]) for name in bars[0]})

    @cached_property
    def minima(self) -> list[Array]:
        return self._listed(lambda o: [o.choice.lams[at] for at in diagnostics.minima(o.choice).T])

    @cached_property
    def picard(self) -> list[tuple[Array, Array]]:
        """For each column, the singular values and the size of its coefficients along them."""

        def sizes(outcome: Outcome) -> list[tuple[Array, Array]]:
            s = outcome.part.case.spectrum
            return [(s.sigma, np.sqrt(power / s.counts)) for power in s.power.T]

        return self._listed(sizes)

    @cached_property
    def flags(self) -> dict[str, Mask]:
        low, _, high = self.noise_levels
        correlated = [diagnostics.correlated(part.case) for part in self._judged]
        rivals = self.each(lambda o: diagnostics.rival_minima(o.part.case, o.choice))
        return {
            "at_edge": self.each(lambda outcome: diagnostics.at_edge(outcome.choice)),
            "rival_minima": rivals & (self.norm == "l2"),
            "correlated": gather(self._judged, correlated),
            "noise_undetermined": high > 2 * low,
        }

    @cached_property
    def remarks(self) -> list[str]:
        """What printing says of the noise model, and then its warnings, which begin with "!"."""
        at_top = self.each(lambda outcome: 2 * outcome.choice.index >= len(outcome.choice.lams))
        lines = remarks.compose(
            self.rule, self._case, self.noise, self.flags, at_top, self.noise_levels
        )
        caveats = dict.fromkeys(text for o in self._outcomes for text in (o.caveat(), o.remark()))
        if any(part.noise.centred for part in self._judged):
            lines.insert(0, "A and b were centred, which cost one sample.")
        return lines + [f"! {caveat}" for caveat in caveats if caveat]

    @cached_property
    def _judged(self) -> list[Part]:
        """The default's view of the noise, which belongs to the data whatever the rule."""
        case = self._case
        if self.rule == "auto" and case.given_lams is None:
            return [outcome.part for outcome in self._outcomes]
        exact = case.spectrum.samples == case.spectrum.free
        level = case.noise_std if exact or self.rule == "auto" else None
        return settle(Case(case.bound, level, white=case.white))
