"""Choose any denoiser's settings by SURE, with its divergence from random probes."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice, product
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisefit.checks import MOST_SETTINGS, Array, aligned, finite, nonnegative, one_of, require
from noisefit.linear.probes import MAX_PROBES, signs
from noisefit.noise.arrays import NOISE_MODELS, JudgedArray, array_model, judge_array
from noisefit.noise.layout import Layout, arranged
from noisefit.noise.model import NoiseModel
from noisefit.progress import reported
from noisefit.sure.probe import Probes, rounding_unit
from noisefit.sure.threshold import checked_noise_std
from noisefit.sure.tuned import Tuned, described

Denoiser = Callable[..., ArrayLike]

MOST_PROBES = 1_000
PROBED = 2**13  # short data get several probes, until this many samples have been probed in all
REPEATABLE = 0.01  # of the probe's size: a denoiser that varies more than this drowns the probe
HARMFUL = 2.0  # a risk of this many noise variances is clearly worse than doing nothing,
RESCALED = 10.0  # and is put down to a change of units if the result is also this far out in size


def tune(
    denoiser: Denoiser,
    y: ArrayLike,
    grid: Mapping[str, Iterable[Any]],
    *,
    noise_std: ArrayLike | None = None,
    noise: str = "auto",
    probes: int | None = None,
    step: float = 0.1,
    rng: Any = 0,
    progress: bool | None = None,
) -> Tuned:
    """Choose the settings at which a denoiser's squared error is least, without the truth.

    SURE is RSS − mτ² + 2τ²·df, and df is how far the output follows the data. It is measured by
    nudging `y` along a random direction, the same for all settings, and denoising again.

    Parameters
    ----------
    denoiser : callable
        Called as ``denoiser(y, **settings)`` on a copy of `y` as an array of floats, in the units
        of `y`. It must return an array of the same shape and units, and the same one every time.
        scikit-image rescales integers but not floats, so the settings that are found for an 8-bit
        picture are those for ``y.astype(float)``.
    y : array_like
        The noisy data: shaped as for `denoise`, or in any way if `noise_std` is given.
    grid : dict
        For each keyword of the denoiser, the values to try. Every combination is tried, up to
        100,000. Give a keyword that is to stay fixed a list of one value.
    noise_std : float or array_like, optional
        The standard deviation of the noise, which is then taken to be uncorrelated: one number,
        or one for each sample. By default it is estimated.
    noise : {"auto", "white"}
        What an estimate of the noise allows for, as in `denoise`. With "auto", the score takes
        account of spikes, a level that follows the signal, and correlation.
    probes : int, optional
        Random directions, each of which costs one more call for every setting. The default is one
        for 8,192 samples or more, and up to eight for fewer.
    step : float
        The size of the nudge, as a share of the noise. A much smaller one is blind to the jumps
        of a denoiser such as a hard threshold, and so favours settings that keep too much noise.
    rng : int or numpy.random.Generator
        The source of the probes.
    progress : bool, optional
        Whether to count the settings on standard error. By default a search does so once it has
        taken a few seconds.

    Returns
    -------
    Tuned
        With the best ``params``, their ``estimate``, and the ``risk`` of every setting.

    Raises
    ------
    ValueError
        If the denoiser raises an error, or returns the wrong shape, a NaN, other units or a
        different result each time; the message names the setting. Also if the data show no noise.

    Examples
    --------
    >>> import numpy as np
    >>> import noisefit as nf
    >>> from scipy.ndimage import gaussian_filter
    >>> clean = np.sin(np.arange(2000) / 40)
    >>> y = clean + 0.3 * np.random.default_rng(0).normal(size=2000)
    >>> best = nf.tune(gaussian_filter, y, {"sigma": [1, 3, 10, 30]})
    >>> print(best.params)
    {'sigma': 10}
    """
    if not callable(denoiser):
        raise ValueError("denoiser must be a function; the order is tune(denoiser, y, grid)")
    one_of("noise", noise, NOISE_MODELS)
    aligned(y=y, noise_std=noise_std)
    y, form = arranged(y) if noise_std is None else (finite("y", y), None)
    values = _values(grid)
    settings = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    size = nonnegative("step", step, (0,))
    require("step", size, (size > 0) & (size <= 1), "above zero and at most one")
    rng = np.random.default_rng(rng)
    white = signs(_probe_count(probes, y.size), y.size, rng).reshape(-1, *y.shape)
    target, directions, level, model = _noise(y, form, noise_std, noise, white)
    unit = rounding_unit(partial(_call, denoiser, settings[0]), y)
    nudges = Probes(directions, step * level, unit, rng.random(white.shape))
    risks, dfs = [], []
    for setting in reported(settings, "tune", progress):
        estimate = _call(denoiser, setting, y)
        dfs.append(nudges.df(partial(_call, denoiser, setting), y, estimate))
        risks.append(np.mean(((target - estimate) / level) ** 2) - 1 + 2 * dfs[-1] / y.size)
    best = settings[int(np.argmin(risks))]
    estimate = _call(denoiser, best, y)
    if np.std((_call(denoiser, best, y) - estimate) / level) > REPEATABLE * step:
        raise ValueError(
            f"with {described(best)}, the denoiser gives a different result each time, which "
            "hides its response to the data; fix its random seed"
        )
    gain = np.abs(estimate).max() / (np.abs(y).max() or np.inf)
    if min(risks) > HARMFUL and gain and not 1 / RESCALED < gain < RESCALED:
        raise ValueError(
            f"with {described(best)}, the denoiser's result is {gain:.2g} times the size of y; "
            "it must be in the same units, so undo any rescaling before you return it"
        )
    shape = [len(tried) for tried in values.values()]
    risk = np.reshape(risks, shape) * level * level
    return Tuned(best, estimate, risk, np.reshape(dfs, shape), values, level, model)


def _values(grid: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    """The grid as lists of plain values."""
    if not isinstance(grid, Mapping) or not grid:
        raise ValueError("grid must map the denoiser's keywords to values, as {'weight': [1, 2]}")
    values = {}
    for name, tried in grid.items():
        if isinstance(tried, str) or not np.iterable(tried):
            raise ValueError(f"grid[{name!r}] must be a list of values; to fix it, use [{tried!r}]")
        listed = islice(tried, MOST_SETTINGS + 1)
        values[name] = [v.item() if isinstance(v, np.generic) else v for v in listed]
        if not values[name]:
            raise ValueError(f"grid[{name!r}] is empty")
    if prod(map(len, values.values())) > MOST_SETTINGS:
        raise ValueError(f"grid has over {MOST_SETTINGS:,} settings, the limit; start coarser")
    return values


def _probe_count(probes: int | None, samples: int) -> int:
    if probes is None:
        return min(-(-PROBED // samples), MAX_PROBES)
    if not isinstance(probes, Integral) or not 1 <= probes <= MOST_PROBES:
        raise ValueError(f"probes must be a whole number from 1 to {MOST_PROBES:,}, not {probes!r}")
    return probes


def _noise(
    y: Array, form: Layout | None, noise_std: ArrayLike | None, noise: str, white: Array
) -> tuple[Array, Array, float, NoiseModel]:
    """The data without spikes, probes like the noise but of unit size, its level and its model."""
    if form is None:
        stds = checked_noise_std(noise_std, "y", y)
        level = _overall(stds, "noise_std is zero")
        with np.errstate(divide="ignore"):
            weights = np.broadcast_to(level / stds, y.shape) ** 2
        none = np.zeros(y.shape, bool)
        model = NoiseModel(level, np.full(2, level), weights, none, none, none, 0.0, "")
        return y, white * stds / level, level, model
    found = [judge_array(part, noise == "white") for part in form.parts(y)]
    model = array_model(found, form, y.shape)
    level = _overall(np.asarray(model.level), "y shows no noise")
    target = form.whole([each.cleaned * each.unit for each in found]).reshape(y.shape)
    probes = [form.whole(list(map(JudgedArray.imitated, found, form.parts(s)))) for s in white]
    return target, np.reshape(probes, white.shape) / level, level, model


def _overall(stds: Array, cause: str) -> float:
    """The root mean square of some levels, which must not all be zero for this `cause`."""
    if not stds.any():
        raise ValueError(f"{cause}, so there is nothing to tune for; give a positive noise_std")
    return float(stds.max() * np.sqrt(np.mean((stds / stds.max()) ** 2)))


def _call(denoiser: Denoiser, setting: dict[str, Any], y: Array) -> Array:
    """The denoiser's result, checked. It may overwrite its input, or reuse its output."""
    try:
        estimate = finite("its result", denoiser(y.copy(), **setting))
    except Exception as error:
        raise ValueError(
            f"the denoiser failed with {described(setting)}: {type(error).__name__}: {error}"
        ) from error
    if estimate.shape != y.shape:
        raise ValueError(
            f"with {described(setting)}, the denoiser returned shape {estimate.shape}, but y has "
            f"shape {y.shape}"
        )
    return estimate.copy()
