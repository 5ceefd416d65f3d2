"""What a rule makes of one part of the data."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from noisefit.checks import Array, Indices
from noisefit.choice.draws import random_errors
from noisefit.choice.error_bars import ErrorBars
from noisefit.choice.rows.part import Part
from noisefit.choice.rules import Choice, Rule
from noisefit.choice.uncertainty import error_bars
from noisefit.linear.system import Solution
from noisefit.models.operator.bound import BoundOperator
from noisefit.noise.conventions import PASSES


@dataclass(frozen=True, eq=False)
class Outcome:
    """The choice of λ for a part's columns, and the solution there."""

    part: Part
    choice: Choice
    solution: Solution
    df: Array

    floor: ClassVar[float] = -np.inf  # below which no entry of x can lie
    norm: ClassVar[str] = "l2"  # of the penalty

    def fitted(self) -> Array:
        found = self.solution.fitted
        return self.part.case.bound.fitted(self.solution) if found is None else found

    def noise_levels(self) -> Array | None:
        """The noise level between the ends of its interval, (3, k), if this fit has its own."""
        return None

    def caveat(self) -> str | None:
        """What the user must be warned of."""
        return self.part.case.bound.caveat()

    def remark(self) -> str | None:
        """What a printed fit should add."""
        return None

    def error_bars(self) -> ErrorBars:
        return error_bars(self.part, self.choice.lam, self.solution.x)

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """Plausible solutions, (count, ..., k)."""
        errors = random_errors(self.part, self.choice.lam, self.error_bars(), count, rng)
        return self.solution.x + errors


def decide(rule: Rule, part: Part) -> Outcome:
    """Apply the rule, and again if an estimated spectrum was not accurate where it chose."""
    choice = rule(part.case)
    for _ in range(PASSES):
        if not isinstance(part.case.bound, BoundOperator):
            break
        bound = part.case.bound.focused(choice.lam)
        if bound is part.case.bound:
            break
        part = part.with_case(bound=bound)
        choice = rule(part.case)
    solution = part.case.bound.solve(choice.lam)
    return Outcome(part, choice, solution, part.case.spectrum.df(choice.lam))


def gather(parts: list[Part], values: list[NDArray[Any]]) -> NDArray[Any]:
    """Put the parts' results together along their last axis. A later part overrules an earlier.

    The other axes broadcast, and a last axis of one stands for all of a part's columns.
    """
    if len(parts) == 1:
        return values[0]
    columns: Indices = np.concatenate([part.columns for part in parts])
    shape = np.broadcast_shapes(*(each.shape[:-1] for each in values))
    result = np.empty((*shape, columns.max() + 1), np.result_type(*values))
    for part, each in zip(parts, values, strict=True):
        result[..., part.columns] = each
    return result
