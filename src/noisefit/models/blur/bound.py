"""What every `Blur` offers the rules once it is bound to its pictures, whatever its edges."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisefit.checks import Array, Mask
from noisefit.linear.spectrum import Spectrum
from noisefit.linear.sweep import ENOUGH
from noisefit.linear.system import System
from noisefit.models.blur.canvas import Canvas
from noisefit.models.blur.clipping import clipped
from noisefit.models.blur.convolution import Convolution, squared
from noisefit.models.blur.groups import FREE
from noisefit.models.blur.products import products
from noisefit.models.blur.variance import pixel_variances
from noisefit.models.protocol import Bound, Densities, Response, Variance


@dataclass(eq=False)
class BoundBlur(Bound):
    """What follows from the pictures' coefficients `c` along the waves of a convolution."""

    psf: Array
    canvas: Canvas
    convolution: Convolution  # whose spectrum the rules see
    data: Array
    weights: Array

    @cached_property
    def c(self) -> NDArray[Any]:
        return self.convolution.waves.forward(self.data)

    @property
    def whole(self) -> Array:
        """The pictures, with any dropped pixels filled in."""
        return self.data

    @cached_property
    def spectrum(self) -> Spectrum:
        return self.convolution.pool(self.c)

    def loo(self, lams: Array) -> Array:
        """Where waves wrap round, every pixel has the same leverage."""
        return self.spectrum.gcv(lams)

    def excess_correlation(self, lam: Array) -> Array:
        c, waves = self.c, self.convolution.waves
        some = slice(None, None, 1 + min(c[..., 0].size // ENOUGH, len(c) // 32))
        cosines = np.ix_(*(np.cos(2 * np.pi * f) for f in waves.frequencies()))
        likeness = sum(cosines[1:], cosines[0][some]) / len(cosines)
        counts = np.broadcast_to(waves.counts(), c.shape[:-1])[some, ..., None]
        g = np.stack([self.convolution.complements(each, some) for each in lam], axis=-1)
        white = g * counts
        power = white * g * squared(c[some])
        axes = tuple(range(likeness.ndim))
        return np.tensordot(likeness, power / power.sum(axes) - white / white.sum(axes), len(axes))

    def response(self, densities: Densities) -> Response:
        """A filter acts along every axis, and a floor is added once. Waves are sampled."""
        waves, spectrum, groups = self.convolution.waves, self.spectrum, self.convolution.groups
        count = len(groups.labels)
        sample = np.random.default_rng(0).choice(count, min(count, ENOUGH), replace=False)
        index = np.unravel_index(sample, self.c.shape[:-1])
        power = np.ones((len(sample), 1))
        for cycles, along in zip(waves.frequencies(), index, strict=True):
            distinct, places = np.unique(along, return_inverse=True)
            shapes, floors = densities(2 * np.pi * cycles[distinct], max(waves.shape))
            power = power * shapes.T[places]
        power += floors
        counts = waves.counts()[index[-1]]
        likeness = np.cos(2 * np.pi * waves.frequencies()[-1][index[-1]])
        variance = groups.means(sample, counts, power).T * np.r_[spectrum.counts, spectrum.spare]
        variance *= (spectrum.samples - spectrum.free) / variance.sum(axis=1, keepdims=True)
        spare = spectrum.spare
        outside = variance[:, -1] / spare if spare else np.ones(len(variance))
        return Response(
            rho=counts * likeness @ power / (counts @ power),
            floored=floors > 0,
            variance=variance[:, :-1],
            log_det=spare * np.log(outside),
            trace=spare * outside,
            trace_square=spare * outside**2,
            outside=spectrum.outside / outside[:, None],
        )

    def clipped(self) -> Iterator[tuple[int, Mask, Mask]]:
        """Each column that reached the end of its scale, the rows cut off there and those stuck."""
        for j, b in enumerate(np.moveaxis(self.data, -1, 0)):
            if np.any(marks := clipped(self.canvas, b)):
                yield j, *marks

    def slack(self, lam: Array) -> Array:
        """1 − h for a typical pixel."""
        return self.spectrum.residual_df(lam) / self.spectrum.samples

    def variance(self, lam: Array) -> Variance:
        parts = [pixel_variances(self.canvas, each) for each in lam]
        noise, bias = (np.stack(part, axis=-1) for part in zip(*parts, strict=True))
        loudness = 1 / np.where(self.weights > 0, self.weights, 1)[..., None]
        return Variance(noise * loudness, bias * loudness)

    def scattered(self, variances: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """A random picture for each row of `variances`, as for a matrix; and a pixel's variance."""
        model, groups = self.convolution, self.convolution.groups
        places = np.full(groups.labels.max() + 2, -1)
        places[FREE], places[groups.used] = 0, 1 + np.arange(len(groups.used))
        places = places[groups.labels].reshape(model.gains.shape)
        lengths = 1 / np.where(model.roughness > 0, model.roughness, model.largest**2)
        pictures = [
            model.filter(np.sqrt(each[places] * lengths), rng.standard_normal(model.waves.shape))
            for each in variances
        ]
        return np.array(pictures), np.array(model.mean(variances.mean(axis=0)[places] * lengths))

    def system(self) -> System:
        return products(self.canvas, self.data, self.weights > 0)
