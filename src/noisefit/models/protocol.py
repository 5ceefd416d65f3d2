"""What the rules may ask of a model, whatever its kind.

A model is bound to k columns of data, and from then on owns its snapshot of them. Every model is
a `Bound`. One that is given as a matrix or an operator also has `Products`, and one whose singular
vectors are at hand is `Decomposed`. Arrays end in an axis of k, and `lam` holds one λ a column.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from noisefit.checks import Array, Indices, Mask
from noisefit.linear.spectrum import Spectrum
from noisefit.linear.system import Solution, System

# From F frequencies in radians a sample, and the length of the record, to c kinds of noise: the
# power that a filter leaves along one axis, (c, F), and that of any white noise added later, (c,).
Densities = Callable[[Array, int], tuple[Array, Array]]


@dataclass(frozen=True)
class Residuals:
    """They broadcast to the shape of the data. The first two are zero in a row of no weight."""

    values: Array  # √w·(b − fitted)
    slack: Array  # 1 − h, exact or estimated; a typical value will do
    errors: Array | None = None  # b − fitted in every row, if that is cheaper than a solution


@dataclass(frozen=True)
class Response:
    """How c kinds of noise, each of unit variance, look to the model."""

    rho: Array  # (c,) lag-one correlation
    floored: Mask  # (c,) whether white noise was added after the filter
    variance: Array  # (c, r) summed over the components that a singular value stands for
    log_det: Array  # (c,) of the noise covariance outside the model's range
    trace: Array  # (c,) of that covariance
    trace_square: Array  # (c,) of its square
    outside: Array  # (c, k) squared norm of the data outside the range, whitened by each kind


@dataclass(frozen=True)
class Variance:
    """The two parts of diag(M⁻¹), for M = AᵀWA + λ²LᵀL. Both broadcast to the shape of x.

    They may be sampled roughly: each is the mean square of M⁻¹ times Aᵀ√W·z, or λLᵀz, for white z.
    """

    noise: Array  # diag(M⁻¹AᵀWA M⁻¹), the variance that white noise of level one causes
    bias: Array  # diag(M⁻¹λ²LᵀL M⁻¹), the mean squared bias were Lx white noise of size 1/λ


@dataclass(frozen=True)
class Shares:
    """Each unknown's squared change for a step of one in each direction of the problem."""

    seen: Array  # (n, r) in Lx, along each singular vector
    free: Array  # (n,) in the data, summed over the directions fitted at no penalty
    unseen: Array  # (n,) in Lx, summed over the directions that the data do not see
    hidden: int  # how many of those there are


class Bound(ABC):
    """A model together with its data."""

    data: Array  # (..., k) b, with an axis for each direction in which rows have neighbours
    weights: Array  # of the rows. It broadcasts to the shape of one column of `data`

    @property
    @abstractmethod
    def spectrum(self) -> Spectrum:
        """Exact, pooled or estimated."""

    @abstractmethod
    def solve(self, lam: Array) -> Solution: ...

    @abstractmethod
    def fitted(self, solution: Solution) -> Array:
        """Ax + β, in the shape of `data`."""

    @abstractmethod
    def residuals(self, lam: Array) -> Residuals:
        """The evidence of outliers and of uneven noise that the fit at `lam` leaves."""

    @abstractmethod
    def reweighted(self, factors: Array, columns: Indices) -> "Bound":
        """The same model for some of the columns, with `weights` multiplied by `factors`.

        A factor of zero drops its row. `factors` has the shape of one column of `data`.
        """

    @abstractmethod
    def excess_correlation(self, lam: Array) -> Array:
        """The residual's lag-one correlation, (k,), less what the fit would give white noise."""

    @abstractmethod
    def response(self, densities: Densities) -> Response:
        """What the model makes of noise that is correlated along each axis of the data."""

    @abstractmethod
    def variance(self, lam: Array) -> Variance:
        """How the error of the fit at `lam`, which is positive, is shared among x's entries."""

    @abstractmethod
    def system(self) -> System:
        """The weighted problem as products with A, Aᵀ and LᵀL."""

    def caveat(self) -> str | None:
        """What the user must be warned of about the last solution, such as slow convergence."""
        return None


@runtime_checkable
class Products(Protocol):
    """A model whose A and L are the user's own, and can multiply any vector."""

    L: Any  # None for the identity

    def signatures(self, probes: Callable[[int], Array]) -> Array:
        """The unweighted design times `probes(n)`, (n, 3), by which to know a repeated row."""

    def recovered(self, x: Array, lam: Array) -> Array:
        """The fit at each λ, (n, k), to the noise-free data of one (n, 1) x. It is for L = I."""


@runtime_checkable
class Decomposed(Protocol):
    """A model whose rows and singular vectors can be read."""

    def loo(self, lams: Array) -> Array:
        """The leave-one-out mean square at each of p values of λ, (p, k)."""

    def kfold(self, lams: Array, **folding: Any) -> Array:
        """The k-fold mean square, (p, k)."""

    def periodograms(self, lams: Array) -> Iterator[Array]:
        """For each λ in turn, the residual's power at each positive Fourier frequency, (F, k)."""

    def loadings(self) -> Array | None:
        """Each unknown's squared share in each singular vector, (n, r), if A may be regressors."""

    def shares(self) -> Shares:
        """How an error along each singular vector is shared among x's entries."""

    def places(self) -> Array:
        """Where among the unknowns each row looks, (m,)."""

    def dependent_rows(self) -> Indices:
        """Rows that are combinations of the others, so that without them none is spare."""

    def with_intercept(self, columns: Indices) -> Bound:
        """The same model for some of the columns, with a free constant added."""
