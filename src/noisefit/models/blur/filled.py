"""A `Blur` with open edges or with weights, bound to its pictures."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from noisefit.checks import Array, Indices
from noisefit.linear.system import Solution
from noisefit.models.blur.bound import BoundBlur
from noisefit.models.blur.canvas import PILOT
from noisefit.models.blur.kernel import kernel_caveat
from noisefit.models.blur.taper import Taper
from noisefit.models.protocol import Residuals


@dataclass(frozen=True, kw_only=True)
class Restoration(Solution):
    fitted: Array
    settled: bool


@dataclass(eq=False)
class FilledBlur(BoundBlur):
    """x is found by iteration, and λ from a stand-in that is a plain convolution.

    The stand-in fades out towards any open edge, and has its dropped pixels filled in.

    Other weights say where the noise is, for finding outliers and for bands, but do not enter x.
    Detail is strong where the light is, just as the noise is, so one filter suits the whole
    frame. Weighted fits of photon counts were no better on photographs, and worse on stars.
    """

    taper: Taper | None = None
    misfit: str | None = None  # the caveat about a named boundary
    _last: tuple[Array, Restoration] | None = field(default=None, init=False)

    @cached_property
    def c(self) -> NDArray[Any]:
        c = self._transform(self.whole)
        if self.weights.size > 1:  # scale its noise to that of a pixel of weight one
            fade = 1.0 if self.taper is None else self.taper.fade()
            shares, kept = np.broadcast_to(fade**2, self.weights.shape), self.weights > 0
            c *= np.sqrt(shares.sum() / np.sum(shares[kept] / self.weights[kept]))
        return c

    def solve(self, lam: Array) -> Restoration:
        if self._last is None or not np.array_equal(self._last[0], lam):
            self._last = None  # free it first
            self._last = lam.copy(), self._restore(self.whole, lam)
        return self._last[1]

    def fitted(self, solution: Any) -> Array:
        return solution.fitted

    def residuals(self, lam: Array) -> Residuals:
        values = self.data - self.solve(lam).fitted
        values *= np.sqrt(self.weights)[..., None]
        return Residuals(values, (self.weights > 0)[..., None] * self.slack(lam))

    def reweighted(self, factors: Array, columns: Indices) -> "FilledBlur":
        weights = self.weights * factors
        weights = np.ones(1) if np.all(weights == 1) else weights
        return replace(self, data=self.data[..., columns], weights=weights)

    def caveat(self) -> str | None:
        cause = self.misfit or kernel_caveat(self.psf)
        if cause or self._last is None or self._last[1].settled:
            return cause
        return (
            "The unseen pixels had not settled when the iteration stopped, so x may be off near "
            "them. A larger lam settles sooner."
        )

    def _transform(self, b: Array) -> NDArray[Any]:
        return self.convolution.waves.forward(b) if self.taper is None else self.taper.sizes(b)

    @cached_property
    def whole(self) -> Array:
        """The data, with each dropped pixel replaced by what the others make of it."""
        kept = (self.weights > 0)[..., None]
        if kept.all():
            return self.data
        pilot = np.full(self.data.shape[-1], PILOT * self.convolution.largest)
        sound = self.data[kept[..., 0]]
        guess = np.clip(self.data, sound.min(axis=0), sound.max(axis=0))
        b = np.where(kept, self.data, self._restore(guess, pilot).fitted)
        if ndimage.minimum_filter(self.weights == 0, 3).any():
            return b  # at a small λ, a wide hole would not settle
        trials = pilot[0] * np.geomspace(1, 1e-4, 9)
        best = trials[self.convolution.pool(self._transform(b)).gcv(trials).argmin(axis=0)]
        if best.min() > pilot[0] / 5:
            return b
        return np.where(kept, self.data, self._restore(b, best).fitted)  # unusually clean data

    def _restore(self, b: Array, lam: Array) -> Restoration:
        missing = None if self.weights.all() else self.weights == 0
        x = np.empty_like(b)
        fitted = np.empty_like(b)
        settled = np.empty(len(lam), bool)
        for j, each in enumerate(lam):
            x[..., j], fitted[..., j], settled[j] = self.canvas.solve(b[..., j], each, missing)
        return Restoration(x, np.zeros(len(lam)), fitted=fitted, settled=bool(settled.all()))
