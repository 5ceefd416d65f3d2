"""The `Blur` that users build, and the checks on what they give it."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisefit.checks import MAX_SAMPLES, Array, finite, lambdas, one_of, real, squarable
from noisefit.linear.spectrum import Spectrum
from noisefit.models.blur.bound import BoundBlur
from noisefit.models.blur.canvas import Canvas, canvas_size, margins, open_canvas
from noisefit.models.blur.closed import ClosedBlur
from noisefit.models.blur.convolution import Convolution
from noisefit.models.blur.filled import FilledBlur
from noisefit.models.blur.taper import Taper
from noisefit.models.blur.waves import Cosine, Fourier, is_symmetric
from noisefit.precision import ROUNDING_ERROR

MAX_CHANNELS = 2000  # each has its own λ and noise model, which take about 10 ms to settle


class Blur:
    """Convolution with `psf`, to pass to `solve` or `estimate_noise` in place of a matrix.

    Data have the given `shape`, and may have a last axis of channels or further pictures, each
    restored on its own. They may be of any real or integer type; results are floats in the same
    units, and are not clipped. The default rule leaves out hot pixels, dead lines and clipped
    highlights, and fills them in from the rest.

    `blur @ x` blurs x as `scipy.ndimage.convolve` does: in mode "wrap" if the boundary is
    periodic, and otherwise in mode "reflect", since x says nothing of the scene around it.
    With open edges `fit.fitted` includes the light from that scene, so within the blur's reach
    of an edge it differs from `blur @ fit.x`.

    Parameters
    ----------
    psf : 1-D, 2-D or 3-D array
        The point spread function, of any size and shape, with its origin at index `size // 2`
        of each axis. It is used as given, so divide it by its sum to keep the brightness.
    shape : int or tuple of int
        The shape of the signal, picture or stack, without channels. The limit is 2²⁷ samples,
        counting every channel.
    boundary : {"open", "reflective", "periodic"}
        What lies beyond the edges. "open" assumes nothing, and solves for as much of the scene
        as is blurred into the frame. The others name it, as the mirror image or the opposite
        side; they are several times faster, and warn if the data contradict them. "reflective"
        needs a kernel that is symmetric along each axis.
    penalty : {"gradient", "identity"}
        Penalise differences between neighbours, which leaves the mean free, or x itself.

    Other Parameters
    ----------------
    b : array
        For the methods: the blurred data, of this `shape`, with any channels last.
    lam : float
        The strength of the penalty, from zero to infinity.
    lams : float or (p,) array
        Several such strengths.

    Raises
    ------
    ValueError
        For a `psf` that is all zero, or that sums to zero under the gradient penalty; and for
        data that are complex or masked, or that hold a NaN. From `solve`, for more than 2,000
        channels, for the rules "kfold" and "ncp", and for `L`, `weights` or `intercept`.

    Warns
    -----
    RuntimeWarning
        If the data contradict a named boundary, or the scene beyond an open one does not settle.
        Also if the `psf` seems to be wrapped round its edges, or to stand on a level background.

    Examples
    --------
    A box is dragged over four samples, and the frame cuts through the smear of another.

    >>> import numpy as np
    >>> import noisefit as nf
    >>> scene = np.repeat([5, 0, 9, 0], [3, 10, 4, 10])
    >>> psf = [0.4, 0.3, 0.2, 0.1]
    >>> b = np.convolve(scene, psf, "valid")
    >>> fit = nf.solve(nf.Blur(psf, len(b)), b, noise_std=0.001)
    >>> print(b[9:18].round(1), abs(fit.x[11:19]).round(1), sep="\\n")
    [0.  3.6 6.3 8.1 9.  5.4 2.7 0.9 0. ]
    [0. 9. 9. 9. 9. 0. 0. 0.]
    """

    def __init__(
        self,
        psf: ArrayLike,
        shape: int | Sequence[int],
        boundary: str = "open",
        *,
        penalty: str = "gradient",
    ) -> None:
        one_of("boundary", boundary, ("open", "reflective", "periodic"))
        one_of("penalty", penalty, ("gradient", "identity"))
        self.psf = finite("psf", psf, (1, 2, 3)).copy()
        self.shape = picture_shape(shape, self.psf.ndim)
        self.boundary = boundary
        self.gradient = penalty == "gradient"
        around = margins(self.psf)
        self.reaches = [before + after for before, after in around]
        if boundary == "open":
            within_limit("with the blur's margins, shape", canvas_size(self.shape, around))
        if boundary == "reflective" and not is_symmetric(self.psf):
            raise ValueError(
                'boundary="reflective" needs a psf that is symmetric along each axis about its '
                "centre, index size // 2. Leave the boundary open, which takes any psf, or "
                "sample a symmetric psf at an odd number of points"
            )
        if not self.psf.any():
            raise ValueError("psf is zero everywhere, so the data say nothing about x")
        squarable("psf", self.psf.reshape(-1, 1))
        if self.gradient and abs(self.psf.sum()) <= ROUNDING_ERROR * np.abs(self.psf).sum():
            raise ValueError(
                "the solution is not unique: psf sums to zero, so the data say nothing "
                'about the mean. Use penalty="identity"'
            )

    def __matmul__(self, x: ArrayLike) -> Array:
        pictures, columns = self._pictures(x, "x")
        canvas, model = self._canvas, self._canvas.convolution
        blurred = np.empty_like(pictures)
        for j in range(pictures.shape[-1]):
            scene = canvas.mirror(pictures[..., j])
            blurred[..., j] = model.filter(model.gains, scene)[canvas.frame]
        return blurred.reshape(self.shape + columns)

    def solution(self, b: ArrayLike, lam: float) -> Array:
        """The restored picture, at a λ of your choice.

        With open edges, a λ below a millionth of the psf's largest gain counts as that.
        """
        value = lambdas(real("lam", lam, (0,)))[0]
        bound, columns = self._bound(b)
        x = bound.solve(np.full(prod(columns), value)).x
        if caveat := bound.caveat():
            warnings.warn(caveat, RuntimeWarning, stacklevel=2)
        return x.reshape(self.shape + columns)

    def spectrum(self, b: ArrayLike) -> Spectrum:
        """The singular values, with near-equal ones grouped, and the data's power in each.

        With open edges they are those of a copy that fades out towards the edges.
        """
        return self._bound(b)[0].spectrum

    def loo(self, b: ArrayLike, lams: ArrayLike) -> Array:
        """The leave-one-out mean square, with an axis for λ and then one for channels.

        It is exact for a named boundary. With open edges it is read from the faded copy, in
        which every pixel has the same leverage, so it equals GCV.
        """
        values, shape = lambdas(lams)
        bound, columns = self._bound(b)
        return bound.loo(values).reshape(shape + columns)[()]

    def bind(self, b: ArrayLike) -> BoundBlur:
        """The model together with its data, as the rules see it."""
        shape = np.shape(b)
        if shape[:-1] in (self.shape, (prod(self.shape),)) and shape[-1] > MAX_CHANNELS:
            raise ValueError(
                f"b has {shape[-1]:,} channels and the limit is {MAX_CHANNELS:,}. Restore fewer at "
                "a time, or choose lam on some of them and pass it to the Blur's `solution`"
            )
        return self._bound(b)[0]

    def _bound(self, b: ArrayLike) -> tuple[BoundBlur, tuple[int, ...]]:
        pictures, columns = self._pictures(b, "b")
        squarable("b", pictures.reshape(prod(self.shape), -1))
        canvas, data = self._canvas, (pictures.copy(), np.ones(1))
        if self.boundary != "open":
            return ClosedBlur(self.psf, canvas, canvas.convolution, *data, self.boundary), columns
        return FilledBlur(self.psf, canvas, self._taper.convolution, *data, self._taper), columns

    @cached_property
    def _canvas(self) -> Canvas:
        if self.boundary == "open":
            return open_canvas(self.psf, self.shape, self.gradient)
        waves = Cosine(self.shape) if self.boundary == "reflective" else Fourier(self.shape)
        model = Convolution(waves, waves.gains(self.psf), self.gradient)
        return Canvas(model, self.shape, [(0, 0)] * len(self.shape))

    @cached_property
    def _taper(self) -> Taper:
        return Taper(self.psf, self.shape, self.reaches, self.gradient)

    def _pictures(self, b: Any, name: str) -> tuple[Array, tuple[int, ...]]:
        """Return `b` with a last axis of channels, and the trailing shape that results have."""
        within_limit(f"with its channels, {name} of shape", getattr(b, "shape", ()))
        b = finite(name, b)
        for leading in (self.shape, (prod(self.shape),)):
            if b.shape[: len(leading)] == leading and b.ndim <= len(leading) + 1:
                return b.reshape(*self.shape, -1), b.shape[len(leading) :]
        raise ValueError(
            f"{name} has shape {b.shape} but the Blur was made for {self.shape}; "
            "they must agree, with any channels as a last axis"
        )


def picture_shape(shape: Any, ndim: int) -> tuple[int, ...]:
    """Return `shape` as a tuple with one positive size for each axis of the kernel."""
    sizes = tuple(shape) if np.ndim(shape) == 1 else (shape,)
    if not all(isinstance(size, Integral) and int(size) > 0 for size in sizes):
        raise ValueError("shape must be positive whole numbers, such as image.shape")
    sizes = tuple(map(int, sizes))
    if len(sizes) != ndim:
        raise ValueError(
            f"psf is {ndim}-D but shape is {sizes}; they need as many axes as each other. "
            "Leave any channels out of shape, as in image.shape[:2]"
        )
    within_limit("shape", sizes)
    return sizes


def within_limit(what: str, shape: tuple[int, ...]) -> None:
    if prod(shape) > MAX_SAMPLES:
        raise ValueError(
            f"{what} {shape} is too large: the limit is {MAX_SAMPLES:,} samples. "
            "Restore it a few channels at a time, or in overlapping tiles"
        )
