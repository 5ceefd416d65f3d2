"""The one place that looks at the type of a user's A."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from noisefit.checks import right_hand_sides, row_weights, squarable
from noisefit.linear.decomposition import fits_in_memory
from noisefit.models.blur import Blur
from noisefit.models.dense import BoundMatrix
from noisefit.models.operator.bound import BoundOperator, SmallOperator
from noisefit.models.operator.products import as_matrix, checked, is_operator
from noisefit.models.protocol import Bound
from noisefit.models.tikhonov import Tikhonov

AFFORDABLE = 4e9  # rows × columns × the lesser of them: an SVD of a few seconds at most
WRITTEN_ENTRIES = 2**26  # half a gigabyte: the most that is written out unless a rule needs it
FEW_PRODUCTS = 256  # so few write an operator out for less than it costs to estimate its spectrum


def bind(
    A: Any,
    b: ArrayLike,
    L: Any = None,
    weights: ArrayLike | None = None,
    intercept: bool = False,
    rng: Any = 0,
    progress: bool | None = None,
    needs_rows: bool = False,
) -> Bound:
    """Turn A into a model of the right kind, and bind it to b.

    For a rule that `needs_rows`, a sparse matrix is decomposed whenever memory allows.
    """
    extras = L is not None or weights is not None or intercept
    if isinstance(A, Blur):
        if extras:
            raise ValueError(
                "a Blur takes no L, weights or intercept; choose Blur(..., penalty=...) instead"
            )
        return A.bind(b)
    if isinstance(A, Tikhonov):
        if extras:
            raise ValueError(
                "a Tikhonov model already holds its L, weights and intercept; "
                "give them when making it"
            )
        return BoundMatrix(A, b)
    shape: Any = getattr(A, "shape", ())
    if len(shape) == 2:
        if np.ndim(b) > 1 and np.size(b) == shape[0] != np.shape(b)[0]:
            raise ValueError(
                f"b has shape {np.shape(b)} but A has {shape[0]} rows; pass b.ravel(). "
                "A second axis of b is for further right-hand sides"
            )
        right_hand_sides(b, shape[0])  # before paying for anything
        if is_operator(A) or too_dear(A, L, needs_rows):
            return bind_operator(A, b, L, weights, intercept, rng, progress)
    if is_operator(L):
        L = as_matrix(checked("L", L))
    return BoundMatrix(Tikhonov(A, L, weights, intercept), b)


def too_dear(A: Any, L: Any, needs_rows: bool) -> bool:
    """Whether to iterate. A dense A is decomposed unless only its sparse penalty forbids that."""
    m, n = map(int, A.shape)
    if not sparse.issparse(A):
        return (sparse.issparse(L) or is_operator(L)) and not fits_in_memory(n, n)
    rows = m if L is None else max(m, n)
    if needs_rows:
        return not fits_in_memory(rows, n)
    return rows * n * min(rows, n) > AFFORDABLE or rows * n > WRITTEN_ENTRIES


def bind_operator(
    A: Any, b: ArrayLike, L: Any, weights: Any, intercept: bool, rng: Any, progress: bool | None
) -> Bound:
    m, n = map(int, A.shape)
    B = right_hand_sides(b, m)[0]
    squarable("b", B)
    w = row_weights(weights, m)
    A = checked("A", A)
    if L is not None:
        L = checked("L", L)
        if L.shape[1] != n:
            raise ValueError(f"L has {L.shape[1]} columns but A has {n}; they must agree")
    if (min(m, n) if L is None else n) <= FEW_PRODUCTS and m * n <= WRITTEN_ENTRIES:
        model = Tikhonov(as_matrix(A), None if L is None else as_matrix(L), weights, intercept)
        return SmallOperator(model, b)
    if isinstance(L, np.ndarray) and np.count_nonzero(L) < L.size / 4:
        L = sparse.csr_array(L)
    seed = int(np.random.default_rng(rng).integers(2**63))
    return BoundOperator(A, L, B.copy(), w, bool(intercept), seed, progress)
