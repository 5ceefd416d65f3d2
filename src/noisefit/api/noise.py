"""Estimate the noise of an array, or of a linear problem, from the data alone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisefit.api.fit import shaped
from noisefit.api.report import last_axis
from noisefit.api.solve import pose, warn
from noisefit.checks import Array, one_of
from noisefit.choice import estimates
from noisefit.choice.case import Case, fold_options
from noisefit.choice.outcome import gather
from noisefit.choice.rows.settle import settle, unsettled
from noisefit.choice.rules import RULES, corrected_loo
from noisefit.models.operator.bound import BoundOperator
from noisefit.noise.arrays import NOISE_MODELS, array_model, judge_array
from noisefit.noise.layout import arranged
from noisefit.noise.model import NoiseModel

METHODS: dict[str, Callable[[Case], Array]] = {
    "auto": lambda case: case.posterior.noise_std,
    "corrected_loo": lambda case: np.sqrt(corrected_loo(case)),
    "loo": lambda case: np.sqrt(RULES["loo"](case).value),
    "kfold": lambda case: np.sqrt(RULES["kfold"](case).value),
    "residual": lambda case: np.sqrt(estimates.residual(case.spectrum)),
}


def estimate_noise(
    A: Any,
    b: ArrayLike | None = None,
    method: str = "auto",
    *,
    noise: str = "auto",
    L: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    intercept: bool = False,
    lams: ArrayLike | None = None,
    folds: int | ArrayLike | None = None,
    scheme: str | None = None,
    rng: Any = 0,
    progress: bool | None = None,
) -> Any:
    """Estimate the standard deviation of the noise in each sample of b = Ax + noise.

    Given one array, it reads the noise of that signal, picture or stack, with no model.

    Parameters
    ----------
    A : array, sparse matrix, operator, Tikhonov or Blur
        The model, as for `solve`. Without b, the evenly sampled data, shaped as for `denoise`.
    b : (m,) or (m, k) array, optional
        The data.
    method : str
        - "auto": the estimate behind the default rule of `solve`.
        - "loo", "kfold": the root of the smallest cross-validated mean square. It includes
          the error of the fit, so it tends to read high.
        - "corrected_loo": "loo" times √(1 − df/m).
        - "residual": from the unregularised residual. It needs more rows than A has rank.
    noise : {"auto", "white"}
        With "auto", the default method sees past repeated rows, outliers and correlation, and
        gives the root mean square of uneven noise. "white" takes the data as they stand.
    L : (q, n) array, sparse matrix or operator, optional
        The penalty, as for `solve`.
    weights : (m,) array, optional
        Row i has noise variance noise_std²/wᵢ.
    intercept : bool
        Whether to fit an unpenalised constant.
    lams : float or (p,) array, optional
        The only values of λ at which to cross-validate.
    folds : int or (m,) array, optional
        For "kfold", as for `solve`.
    scheme : str, optional
        For "kfold", as for `solve`.
    rng : int or numpy.random.Generator
        The seed of anything random.
    progress : bool, optional
        Whether an iteration reports its progress, as for `solve`.

    Returns
    -------
    float, or (k,) array for k right-hand sides
        With `weights`, the level of a row of weight one. `solve` gives an interval too.

    Examples
    --------
    >>> import numpy as np
    >>> import noisefit as nf
    >>> rng = np.random.default_rng(0)
    >>> A = rng.standard_normal((2000, 20))
    >>> b = A.sum(axis=1) + 0.5 * rng.standard_normal(2000)
    >>> print(f"{nf.estimate_noise(A, b):.1f}")
    0.5
    >>> y = np.sin(np.arange(2000) / 50) + rng.normal(0, 0.2, 2000)
    >>> print(f"{nf.estimate_noise(y):.1f}")
    0.2
    """
    one_of("method", method, METHODS)
    folding = fold_options(method, folds, scheme, rng)
    if b is None:
        if method != "auto" or intercept or any(v is not None for v in (L, weights, lams)):
            raise ValueError("method, L, weights, intercept and lams need a model: give A and b")
        return describe_noise(A, noise).level
    model = {"L": L, "weights": weights, "intercept": intercept, "rng": rng, "progress": progress}
    model["needs_rows"] = method != "auto"
    case = pose(A, b, model, noise, None, lams, folding)
    if method == "residual" and isinstance(case.bound, BoundOperator):
        case = replace(case, bound=case.bound.focused(np.zeros(len(case.spectrum.outside))))
    parts = settle(case) if method == "auto" else unsettled(case)
    levels = gather(parts, [METHODS[method](part.case) for part in parts])
    warn(part.case.bound.caveat() for part in parts)
    return shaped(levels, last_axis(b, case))


def describe_noise(y: ArrayLike, noise: str = "auto") -> NoiseModel:
    """Say what `denoise`, `tune` and `estimate_noise` make of the noise in an array.

    Parameters
    ----------
    y : array_like
        A signal, a few signals, a picture or a stack, shaped as for `denoise`.
    noise : {"auto", "white"}
        With "auto", outliers, uneven variance and correlation are looked for. With "white", only
        the level is read.

    Returns
    -------
    NoiseModel
        Its weights and masks have the shape of `y`. For a few signals side by side, there is a
        level, an interval and a correlation for each.

    Examples
    --------
    >>> import numpy as np
    >>> import noisefit as nf
    >>> y = np.random.default_rng(0).normal(100, 2, (64, 64))
    >>> y[10, 20] = 255
    >>> noise = nf.describe_noise(y)
    >>> print(f"{noise.level:.1f}", np.argwhere(noise.outliers))
    2.0 [[10 20]]
    """
    one_of("noise", noise, NOISE_MODELS)
    y, form = arranged(y)
    found = [judge_array(part, noise == "white") for part in form.parts(y)]
    return array_model(found, form, y.shape)
