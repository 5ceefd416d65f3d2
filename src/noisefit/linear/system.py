"""A penalised least-squares problem that is known only through its products."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from noisefit.checks import Array, Mask

Product = Callable[[Array], Array]  # acts on each column of its argument, which it leaves alone
# From a pull, a tie and perhaps a hold, the u with (AᵀA + tie·LᵀL + hold·I)u = Aᵀb + pull. It may
# only step towards that u, so long as repeated calls get there.
Ridge = Callable[..., Array]


class Term(NamedTuple):
    """A penalty or a constraint, which acts on some product of the unknowns."""

    forward: Product
    adjoint: Product
    nearest: Callable[[Array, float], Array]  # from v and t, the z of least ½‖z − v‖² + t·term(z)


class Trial(NamedTuple):
    """The sums of a fit at one λ."""

    lam: float
    rss: float
    df: float
    penalty: float  # λ²‖Lx‖², or λ‖Lx‖₁


@dataclass(frozen=True)
class Solution:
    x: Array  # (..., k)
    intercept: Array  # (k,)
    fitted: Array | None = None  # if it includes light from beyond a frame, which x cannot give


@dataclass(frozen=True)
class System:
    """Minimise ‖Au + β·constant − b‖² + λ²‖Lu‖² over u and β. The rows are already weighted.

    The unknowns u are x as a flat column, with any more that the model needs, such as the
    scene just beyond a picture's frame.
    """

    forward: Product  # A: (size, j) to (rows, j)
    adjoint: Product  # Aᵀ
    penalty: Product | None  # LᵀL, or None for the identity
    b: Array  # (rows, k)
    size: int
    constant: Array | None = None  # (rows,) the roots of the weights, if there is an intercept
    visible: Product = lambda u: u  # takes (size, j) unknowns to x in its own shape, (..., j)
    predicted: Callable[[Array], Array | None] = lambda u: None  # and to a `Solution`'s `fitted`
    ridge: Callable[[Array, Array], Ridge] | None = None  # its own, from b and a first guess
    variation: Term | None = None  # ‖Lu‖₁, if L is the model's own

    def rough(self, u: Array) -> Array:
        """LᵀLu."""
        return u if self.penalty is None else self.penalty(u)

    def restricted(self, kept: Mask) -> "System":
        """The same problem with only the `kept` unknowns free, and the others held at zero."""
        only = kept[:, None]
        return replace(
            self,
            adjoint=lambda rows: only * self.adjoint(rows),
            penalty=lambda u: only * self.rough(u),
        )

    def centred(self) -> "System":
        """What is left to fit once any intercept has been."""
        if self.constant is None:
            return self
        return self.without(self.constant[:, None] / np.linalg.norm(self.constant))

    def solution(self, u: Array) -> Solution:
        """What the user sees of each column of unknowns, with the best β if there is one."""
        intercept = np.zeros(u.shape[1])
        if self.constant is not None:
            intercept = self.constant @ (self.b - self.forward(u)) / np.sum(self.constant**2)
        return Solution(self.visible(u), intercept, self.predicted(u))

    def without(self, Q: Array) -> "System":
        """What is left to fit once the orthonormal columns of Q have been fitted for free."""

        def rest(rows: Array) -> Array:
            return rows - Q @ (Q.T @ rows)

        if not Q.size:
            return self
        return replace(
            self,
            forward=lambda u: rest(self.forward(u)),
            adjoint=lambda rows: self.adjoint(rest(rows)),
            b=rest(rest(self.b)),  # twice, lest the rounding of a large offset remain
            constant=None,
        )
