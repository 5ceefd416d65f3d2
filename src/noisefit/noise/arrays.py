"""Judge the noise of an array that comes with no model, as a record or as pictures."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import fft

from noisefit.checks import Array
from noisefit.noise.codes import refuse_codes
from noisefit.noise.correlation import OMEGA, Correlation
from noisefit.noise.differences import OVERLAP
from noisefit.noise.hot_pixels import filled_in
from noisefit.noise.layout import Layout
from noisefit.noise.model import BY_READING, NoiseModel, stacked
from noisefit.noise.patches import PIXEL_SAMPLE
from noisefit.noise.picture import judge_picture
from noisefit.noise.readings import Readings
from noisefit.noise.record import RecordNoise, judge_record

NOISE_MODELS = ("auto", "white")


@dataclass(frozen=True)
class JudgedArray:
    """A signal, picture or stack, channels first. All else is in units of `unit`."""

    unit: float
    cleaned: Array  # the data, with the outliers filled in from their neighbours
    noise: RecordNoise

    def imitated(self, white: Array) -> Array:
        """White noise of unit variance, given this noise's covariance, in the data's units."""
        if self.noise.correlation.rho:
            for axis in range(1, white.ndim)[-2:]:
                omega = np.linspace(0, np.pi, white.shape[axis], endpoint=False)
                gains = np.sqrt(np.interp(omega, OMEGA, self.noise.correlation.spectrum))
                c = fft.dct(white.swapaxes(axis, -1))
                white = fft.idct(c * gains).swapaxes(axis, -1)
        return self.unit * self.noise.level * np.sqrt(self.noise.variances) * white

    def model(self) -> NoiseModel:
        found, samples = self.noise, min(self.cleaned.size, PIXEL_SAMPLE) / OVERLAP
        return found.model(self.unit * found.levels(found.level, samples))


def judge_array(part: Array, white: bool, known: float | None = None) -> JudgedArray:
    """Judge one of a `Layout`'s parts, whose level may be `known`."""
    if part.ndim > 2 and not white:
        refuse_codes(part)
    unit = float(max(part.max(), -part.min())) or 1.0
    y = part / unit
    if y.ndim > 2:
        found = judge_picture(y, white, known=min((known or 0) / unit, 1))
        return JudgedArray(unit, filled_in(y, found.outliers), found)
    t = np.arange(y.size, dtype=float)
    found = judge_record(Readings(t, y[0], np.ones(y.size)), white)
    bad = found.outliers
    y[0, bad] = np.interp(t[bad], t[~bad], y[0, ~bad])
    return JudgedArray(unit, y, found)


def array_model(parts: list[JudgedArray], form: Layout, shape: tuple[int, ...]) -> NoiseModel:
    """The model of a user's array, of this `shape`."""
    models = [part.model() for part in parts]
    arrays: dict[str, Any] = {
        name: form.whole([np.atleast_2d(vars(model)[name]) for model in models]).reshape(shape)
        for name in BY_READING
    }
    return replace(stacked(models, () if form.across is None else (len(models),)), **arrays)


def noise_power(correlation: Correlation, axes: int) -> Array | None:
    """The noise's power from zero to Nyquist along a signal or a picture, unless it is white."""
    spectra = [correlation.spectrum] * min(axes, 2)
    return reduce(np.multiply.outer, spectra) if correlation.rho else None
