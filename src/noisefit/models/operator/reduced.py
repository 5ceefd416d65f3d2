"""Take the unpenalised directions out of a problem, since an iteration would crawl along them."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag

from noisefit.checks import Array
from noisefit.linear.decomposition import unpenalised
from noisefit.linear.krylov.preconditioner import Preconditioner
from noisefit.linear.penalties import flat_directions
from noisefit.linear.probes import signs
from noisefit.linear.system import Solution, System
from noisefit.precision import ROOT_EPSILON, rounding_error


class Reduced:
    """The `whole` problem less the orthonormal data Q, which the (x, β) in Z fit at no penalty."""

    def __init__(self, whole: System, L: Any) -> None:
        null = np.empty((whole.size, 0)) if L is None else flat_directions(L, whole.size)
        self.whole = whole
        self.Q, self.Z = free_directions(whole, null)
        self.system = whole.without(self.Q)
        self.preconditioner = Preconditioner(self.system, L, null)

    def completed(self, u: Array) -> Solution:
        """Add to a solution of the reduced problem the free part that then fits best."""
        whole, n = self.whole, self.whole.size
        free = np.zeros((len(self.Z), u.shape[1]))
        if self.Q.size:
            free = self.Z @ (self.Q.T @ (whole.b - whole.forward(u)))
        return Solution(u + free[:n], free[n:].sum(axis=0))

    def free_variance(self) -> Array:
        """What noise of level one adds to each unknown through the free part, (n, 1)."""
        return np.sum(self.Z[: self.whole.size] ** 2, axis=1, keepdims=True)


def free_directions(whole: System, null: Array) -> tuple[Array, Array]:
    """Q and Z, from the penalty's `null` space and the intercept."""
    image = whole.forward(null)
    if null.size:
        # An image this small beside a random direction's is lost in rounding.
        typical = np.linalg.norm(whole.forward(signs(whole.size))) / np.sqrt(whole.size)
        image[:, np.linalg.norm(image, axis=0) < ROOT_EPSILON * typical] = 0
    if whole.constant is not None:
        image, null = np.column_stack([image, whole.constant]), block_diag(null, 1.0)
    if not null.size:
        return image, null
    Q, mixture = unpenalised(image, np.eye(null.shape[1]), rounding_error(image.shape))
    return Q, null @ mixture
