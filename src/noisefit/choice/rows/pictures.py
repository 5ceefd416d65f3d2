"""Judge the pictures under a `Blur` from their pixels, as `denoise` would."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from noisefit.checks import Array
from noisefit.choice.rows.directly import in_view
from noisefit.choice.rows.part import Part
from noisefit.models.blur.bound import BoundBlur
from noisefit.noise.codes import refuse_codes
from noisefit.noise.picture import judge_picture
from noisefit.noise.readings import Readings
from noisefit.noise.record import RecordNoise, judge_record
from noisefit.noise.scale import with_interval

READING_ERROR = 1.1  # of a picture's level, which texture may have raised
UNIFORM_KURTOSIS = 9 / 5
WIPED_OUT = 0.5  # a blur that keeps less than this share of fine detail leaves only noise there


def judged_as_pictures(part: Part) -> Iterator[Part]:
    """A part for each channel, with the level that its pixels show.

    Where the blur wipes out fine detail, the spectrum shows the noise better than the pixels do.
    It then judges correlation and the level itself.
    """
    case, bound = part.case, part.case.bound
    if not isinstance(bound, BoundBlur):
        return
    shape = bound.data.shape[:-1]
    psf = np.atleast_2d(np.abs(bound.psf).sum(axis=tuple(np.flatnonzero(np.equal(shape, 1)))))
    psf = psf[np.unravel_index(psf.argmax(), psf.shape)[:-2]]  # a stack is judged slice by slice
    blind = keeps_detail(psf) < WIPED_OUT
    for j, picture in enumerate(np.moveaxis(bound.whole, -1, 0)):
        y = np.squeeze(picture)
        if y.ndim > 1:
            if not case.white:
                refuse_codes(y)
            found = judge_picture(y[None], case.white, psf)
        else:
            found = judge_record(Readings(1.0 * np.arange(y.size), y, np.ones(y.size)), case.white)
        factors, outliers = found.factors.reshape(shape), found.outliers.reshape(shape)
        outliers = outliers | part.noise.outliers
        new = part.reweighted([j], factors, outliers=outliers, follows=found.follows)
        vouched = not (blind or found.correlation.rho)
        reading = reading_of(found, in_view(case))
        yield new.with_case(white=case.white or vouched, reading=reading, vouched=vouched)


def reading_of(found: RecordNoise, sharp: bool) -> Array | None:
    """The level and its interval, (3, 1), if the pixels show it better than the spectrum can.

    Rounding a smooth picture leaves its errors in slow waves, where both would miss them.
    """
    if found.level < (rounding := found.step / np.sqrt(12)):
        return with_interval(rounding, 2 * found.outliers.size / (UNIFORM_KURTOSIS - 1))[:, None]
    if sharp or found.correlation.rho:
        return found.level * READING_ERROR ** np.array([[-1], [0], [1]])
    return None


def keeps_detail(psf: Array) -> float:
    """The kernel's root mean square gain at wavelengths under four pixels, over that at all."""
    side = max(*psf.shape, 16)
    squares = np.abs(fft.fft2(psf, (side, side))) ** 2
    fast = np.hypot.outer(*[fft.fftfreq(side)] * 2) > 1 / 4
    return float(np.sqrt(squares[fast].mean() / squares.mean()))
