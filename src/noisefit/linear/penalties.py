"""Penalty matrices, and their split into a pseudo-inverse and a null space."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from math import comb, prod
from numbers import Integral
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import diags_array, eye_array, kron, vstack

from noisefit.checks import Array
from noisefit.linear.decomposition import check_size
from noisefit.linear.probes import GOLDEN_STRIDE, signs
from noisefit.linear.svd import plain_svd
from noisefit.precision import rounding_error

DENSE = 10_000  # the most unknowns whose differences come as a dense array unless told otherwise
MAX_UNKNOWNS = 2**26
MAX_ORDER = 4  # of the differences from which a grid is recognised


def difference(n: int | Sequence[int], order: int = 1, *, sparse: bool | None = None) -> Any:
    """Return the matrix that takes differences of neighbouring unknowns.

    As the penalty `L`, first differences leave a constant unpenalised, and second
    differences a straight line.

    Parameters
    ----------
    n : int or tuple of int
        The number of unknowns, which gives n − order rows. Or the shape of a picture or volume
        that x holds row by row, which gives the differences along each axis in turn.
    order : int
        How many times to take differences.
    sparse : bool, optional
        Whether to return a SciPy sparse array. Default: for a shape, or above 10,000 unknowns.

    Examples
    --------
    >>> difference(4, order=2)
    array([[ 1., -2.,  1.,  0.],
           [ 0.,  1., -2.,  1.]])
    >>> difference((128, 128)).shape
    (32512, 16384)
    """
    sizes: Any = np.atleast_1d(n).tolist()
    if not sizes or not all(isinstance(size, Integral) and int(size) > 0 for size in sizes):
        raise ValueError(f"n must be a positive whole number or a shape, but is {n!r}")
    if not 0 <= order < max(sizes):
        raise ValueError(f"order must be from 0 to n - 1 = {max(sizes) - 1}, but is {order}")
    total = prod(sizes)
    if total > MAX_UNKNOWNS:
        raise ValueError(f"L is too large: {total:,} unknowns, and the limit is {MAX_UNKNOWNS:,}")
    if sparse is None:
        sparse = np.ndim(n) > 0 or total > DENSE
    if not sparse:
        check_size("L", (total, total))
    stencil = [(-1.0) ** (order - i) * comb(order, i) for i in range(order + 1)]
    blocks = []
    for axis, size in enumerate(sizes):
        if size > order:
            along = diags_array(stencil, offsets=range(order + 1), shape=(size - order, size))
            before, after = eye_array(prod(sizes[:axis])), eye_array(prod(sizes[axis + 1 :]))
            blocks.append(kron(kron(before, along, "csr"), after, "csr"))
    L = vstack(blocks if order else blocks[:1], format="csr")
    return L if sparse else L.toarray()


def flat_directions(L: Any, n: int) -> Array:
    """An orthonormal basis of the polynomials of low degree that L leaves unpenalised.

    They are the whole null space of the usual differences, along a line or on a grid. A null
    direction that is missed only shows as a very large singular value.
    """
    size = np.linalg.norm(L @ signs(n)) / np.sqrt(n)
    found = []
    for shape in dict.fromkeys([(n,), grid_shape(L)]):
        terms = max(5 - len(shape), 1)  # along each axis, so that there are at most nine in all
        axes = [np.vander(np.linspace(-1, 1, side), min(terms, side), True) for side in shape]
        basis = reduce(np.kron, [np.linalg.qr(powers)[0] for powers in axes])
        image = np.vstack([L @ basis, np.zeros((basis.shape[1],) * 2)])
        _, s, Vt = plain_svd(image)
        found.append(basis @ Vt[s <= rounding_error(image.shape) * size].T)
    return max(found, key=lambda null: null.shape[1])


def grid_shape(L: Any) -> tuple[int, ...]:
    """The shape in which x seems to be laid out, from what L links to a typical unknown."""
    n = L.shape[1]
    typical = int(GOLDEN_STRIDE * n)
    linked = np.flatnonzero(L.T @ (L @ np.eye(n, 1, -typical)))
    if not linked.size or np.ptp(linked) < 1.5 * linked.size:  # one run, as along a line
        return (n,)
    strides = [1]
    for offset in np.unique(np.abs(linked - typical)).tolist():
        along_last = offset <= MAX_ORDER * strides[-1]
        if not along_last and n % offset == 0 == offset % strides[-1]:
            strides.append(offset)
    return tuple(high // low for low, high in pairwise([*strides, n]))[::-1]


def split_penalty(L: Array | None, n: int, intercept: bool) -> tuple[Array | None, Array]:
    """Return L's pseudo-inverse, up to a rotation, and a basis of its null space.

    An intercept is one more unknown, placed last and left unpenalised.
    """
    inverse, null = None, np.empty((n, 0))
    if L is not None:
        inverse, null = split_differences(L) or split_by_svd(L)
        inverse = np.vstack([inverse, np.zeros((int(intercept), inverse.shape[1]))])
    if intercept:
        null = block_diag(null, 1.0)
    return inverse, null


def split_differences(L: Array) -> tuple[Array, Array] | None:
    """Undo a multiple of first or second differences by running sums, which are exact.

    For higher differences, too much would cancel when the null space is taken out.
    """
    q, n = L.shape
    order = n - q
    if order not in (0, 1, 2) or not L[0, order]:
        return None
    if not np.array_equal(L, L[0, order] * np.diff(np.eye(n), order, axis=0)):
        return None
    inverse = np.eye(n, q, -order)
    for _ in range(order):
        np.cumsum(inverse, axis=0, out=inverse)
    null = np.linalg.qr(np.vander(np.arange(n), order, increasing=True))[0]
    inverse -= null @ (null.T @ inverse)
    return inverse / L[0, order], null


def split_by_svd(L: Array) -> tuple[Array, Array]:
    _, s, Vt = plain_svd(L, full_matrices=len(L) < L.shape[1])
    rank = np.count_nonzero(s > rounding_error(L.shape) * s[0])
    return Vt[:rank].T / s[:rank], Vt[rank:].T


def spans_axes(L: Any) -> bool:
    """Whether L takes differences along several axes."""
    return L is not None and (L.shape[0] > 1.5 * L.shape[1] or len(grid_shape(L)) > 1)
