"""A `Blur` with a named boundary, bound to its pictures."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noisefit.checks import Array, Indices
from noisefit.linear.system import Solution
from noisefit.models.blur.bound import BoundBlur
from noisefit.models.blur.filled import FilledBlur
from noisefit.models.blur.kernel import kernel_caveat
from noisefit.models.blur.seams import edges_misfit
from noisefit.models.blur.waves import Cosine
from noisefit.models.protocol import Residuals
from noisefit.precision import ROOT_EPSILON


@dataclass(eq=False)
class ClosedBlur(BoundBlur):
    """Everything here is exact."""

    boundary: str

    def solve(self, lam: Array) -> Solution:
        return Solution(self.convolution.restore(self.c, lam), np.zeros(len(lam)))

    def fitted(self, solution: Solution) -> Array:
        waves = self.convolution.waves
        return waves.backward(self.convolution.gains[..., None] * waves.forward(solution.x))

    def loo(self, lams: Array) -> Array:
        waves = self.convolution.waves
        if not isinstance(waves, Cosine):
            return super().loo(lams)
        scores = []
        for lam in self._limited(lams):
            g = self.convolution.complements(lam)
            errors = waves.backward(g[..., None] * self.c) / waves.diagonal(g)[..., None]
            scores.append(np.mean(errors.reshape(g.size, -1) ** 2, axis=0))
        return np.array(scores)

    def residuals(self, lam: Array) -> Residuals:
        left = np.empty_like(self.c)
        for j, each in enumerate(self._limited(lam)):
            np.multiply(self.c[..., j], self.convolution.complements(each), out=left[..., j])
        return Residuals(self.convolution.waves.backward(left), self.slack(self._limited(lam)))

    def reweighted(self, factors: Array, columns: Indices) -> BoundBlur:
        b = self.data[..., columns]
        if np.all(factors == 1):
            return replace(self, data=b)
        return FilledBlur(self.psf, self.canvas, self.convolution, b, factors, misfit=self.caveat())

    def caveat(self) -> str | None:
        if (cause := kernel_caveat(self.psf)) or not self._misfit:
            return cause
        return (
            f'The data contradict boundary="{self.boundary}": their edges hold detail that this '
            "blur could not have left, so x may ring or explode. Leave the boundary open, which "
            "assumes nothing beyond the frame."
        )

    @cached_property
    def _misfit(self) -> bool:
        return edges_misfit(self.convolution, self.c)

    def _limited(self, lams: Array) -> Array:
        """So far beyond the spectrum, λ gives the limiting fit without a 0/0."""
        sigma = self.spectrum.sigma
        return np.clip(
            lams, sigma.min(initial=1) * ROOT_EPSILON, sigma.max(initial=1) / ROOT_EPSILON
        )
