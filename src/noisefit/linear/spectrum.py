"""What a fit's data look like along its singular vectors, and the curves that follow."""

from dataclasses import dataclass

import numpy as np

from noisefit.checks import Array
from noisefit.precision import ACCUMULATED_ERROR, ROOT_EPSILON


def filter_factors(sigma: Array, lams: Array) -> Array:
    """f = σ²/(σ² + λ²), the share of each component that the fit keeps; a row per λ."""
    with np.errstate(over="ignore"):
        return 1 / (1 + (lams[..., None] / sigma) ** 2)


def complements(sigma: Array, lams: Array) -> Array:
    """1 − f, computed as λ²/(σ² + λ²) so that it stays accurate where f is nearly one."""
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / (1 + (sigma / lams[..., None]) ** 2)


def relative_complements(sigma: Array, lams: Array, spare: float) -> Array:
    """The complements, for use in a ratio that must keep its limit as λ goes to zero.

    With no spare samples, residuals and 1 − h vanish together. Dividing by the largest
    complement leaves their ratio alone and avoids 0/0.
    """
    if spare or not sigma.size:
        return complements(sigma, lams)
    lams = np.minimum(lams, sigma.max() / ROOT_EPSILON)[..., None]
    return (np.hypot(sigma.min(), lams) / np.hypot(sigma, lams)) ** 2


def standardised(sigma: Array, loadings: Array) -> tuple[Array, Array]:
    """What stands for σ² if coefficients are alike in standard units; and A's squared column norms.

    `loadings` (n, r) are the squares of the right singular vectors. The norms are relative to σ₁.
    """
    squares = (sigma / sigma[0]) ** 2
    columns = np.maximum(loadings @ squares, ACCUMULATED_ERROR**2)  # a zero column has no unit
    return 1 / columns @ loadings * squares, columns


@dataclass(frozen=True)
class Spectrum:
    """All that most rules need to know about a model and k right-hand sides.

    Methods take p values of λ. They return (p,) where the data play no part, else (p, k).
    """

    sigma: Array  # (r,) positive singular values, largest first
    counts: Array  # (r,) how many components each stands for: one, unless they are grouped
    power: Array  # (r, k) squared data coefficients (uᵀb)², summed within a group
    outside: Array  # (k,) squared norm of the data outside the model's range
    samples: int  # m
    free: int  # directions fitted at no penalty
    lengths: Array  # (r,) how far x moves when Lx moves by one along each singular vector

    @property
    def spare(self) -> float:
        """How many directions of the data lie outside the model's range."""
        return self.samples - self.free - float(self.counts.sum())

    def df(self, lams: Array) -> Array:
        """Degrees of freedom: the trace of the hat matrix."""
        return self.free + filter_factors(self.sigma, lams) @ self.counts

    def residual_df(self, lams: Array) -> Array:
        """m − df, without the cancellation."""
        return self.spare + complements(self.sigma, lams) @ self.counts

    def rss(self, lams: Array) -> Array:
        """The residual sum of squares."""
        return complements(self.sigma, lams) ** 2 @ self.power + self.outside

    def gcv(self, lams: Array) -> Array:
        """Generalised cross-validation, (RSS/m) / (1 − df/m)²."""
        if self.samples == self.free:
            raise ValueError("GCV is undefined: the unpenalised part fits every sample exactly")
        g = relative_complements(self.sigma, lams, self.spare)
        left = self.spare + g @ self.counts
        return self.samples * (g**2 @ self.power + self.outside) / left[:, None] ** 2

    def reml(self, lams: Array) -> Array:
        """The restricted likelihood to the power −2/(m − free), were Lx white noise of size τ/λ."""
        g = relative_complements(self.sigma, lams, self.spare)
        dof = max(self.samples - self.free, 1)
        return (
            (g @ self.power + self.outside) / dof / np.exp(np.log(g) @ self.counts / dof)[:, None]
        )
