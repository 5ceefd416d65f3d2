"""Soft thresholding, its SURE score, and the exact search for the best threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from noisefit.checks import Array, aligned, finite, nonnegative
from noisefit.precision import EPSILON
from noisefit.storage import Stored

TIED_SCORES = 8 * EPSILON


@dataclass(frozen=True)
class Threshold(Stored):
    """What `sure_threshold` chose.

    Attributes
    ----------
    threshold : float
        The smallest of the thresholds that share the lowest score.
    score : float
        SURE at that threshold. It may be negative, and being a minimum it understates the risk.
    estimate : ndarray
        The data, soft-thresholded.
    """

    __module__ = "noisefit"

    threshold: float
    score: float
    estimate: Array


def soft(x: Array, t: float | Array) -> Array:
    """Move each entry towards zero by `t`, stopping at zero."""
    return x - np.clip(x, -t, t)


def sure_score(x: ArrayLike, noise_std: ArrayLike, threshold: ArrayLike) -> Array:
    """Estimate the total squared error of soft thresholding, without knowing the truth.

    The score is Σ τᵢ² + Σ min(xᵢ², t²) − 2 Σ τᵢ²·[xᵢ² ≤ t²]. It is unbiased when t is fixed in
    advance and the noise is Gaussian, correlated or not. It is never clipped at zero.

    Parameters
    ----------
    x : array_like
        Noisy coefficients, of any shape.
    noise_std : float or array_like
        The noise standard deviation τ: one number, or one for each entry of `x`.
    threshold : float or array_like
        The thresholds t to score.

    Returns
    -------
    float or ndarray
        One score for each threshold.

    Examples
    --------
    >>> sure_score([0.2, -0.6, 1.5, 3.0], 1.0, [0, 0.5, 1, 2]).round(2).tolist()
    [4.0, 2.79, 2.4, 4.65]
    """
    aligned(x=x, noise_std=noise_std)
    ranked = rank(finite("x", x), noise_std)
    return ranked.scores(nonnegative("threshold", threshold)) * ranked.unit * ranked.unit


def sure_threshold(
    x: ArrayLike, noise_std: ArrayLike, candidates: ArrayLike | None = None
) -> Threshold:
    """Soft-threshold `x` at the level that minimises `sure_score`.

    The score never falls between one magnitude in x and the next, so its minimum is at zero or
    at a magnitude. The search over all of them is exact and costs one sort.

    Parameters
    ----------
    x : array_like
        Noisy coefficients, of any shape. One threshold serves them all.
    noise_std : float or array_like
        The noise standard deviation: one number, or one for each entry of `x`.
    candidates : array_like, optional
        Search only these thresholds.

    Returns
    -------
    Threshold
        With attributes ``threshold``, ``score`` and ``estimate``.

    Examples
    --------
    >>> choice = sure_threshold([0.2, -0.6, 1.5, 3.0], noise_std=1.0)
    >>> choice.threshold, round(choice.score, 2), choice.estimate.round(2).tolist()
    (0.6, 1.12, [0.0, 0.0, 0.9, 2.4])
    """
    aligned(x=x, noise_std=noise_std)
    x = finite("x", x)
    ranked = rank(x, noise_std)
    if candidates is None:
        t, score = ranked.search()
    else:
        trials = np.unique(nonnegative("candidates", candidates))
        t, score = ranked.lowest(trials, ranked.scores(trials))
    return Threshold(t, score * ranked.unit * ranked.unit, soft(x, t))


@dataclass(frozen=True)
class Ranked:
    """Magnitudes in rising order. Scores are in units of `unit`², so no square overflows."""

    sizes: Array
    variances: Array  # of the noise on each magnitude, in units of unit²
    unit: float

    def scores(self, t: Array) -> Array:
        """SURE at any thresholds."""
        gains = np.r_[0.0, np.cumsum(self._squares(self.sizes) - 2 * self.variances)]
        zeroed = np.searchsorted(self.sizes, t, side="right")
        kept = self.sizes.size - zeroed
        return self.variances.sum() + gains[zeroed] + kept * self._squares(np.where(kept, t, 0))

    def search(self) -> tuple[float, float]:
        """The best threshold of all, and its score."""
        d, total = self.sizes.size, self.variances.sum()
        # A threshold whose own square is four times the total variance cannot beat zero.
        stop = np.searchsorted(self.sizes, 2 * np.sqrt(total) * self.unit, side="right")
        if not stop:
            return 0.0, float(total)
        squares = self._squares(self.sizes[:stop])
        scores = squares - 2 * self.variances[:stop]
        np.cumsum(scores, out=scores)
        squares *= np.arange(d - 1, d - 1 - stop, -1, dtype=float)
        scores += squares
        # Within a run of equal magnitudes the scores fall, and the last, which counts the whole
        # run as zeroed, is the true one. So the minimum needs no separate grouping of ties.
        t, change = self.lowest(self.sizes[:stop], scores)
        return (t, float(total + change)) if change < -TIED_SCORES * total else (0.0, float(total))

    def lowest(self, t: Array, scores: Array) -> tuple[float, float]:
        """The first threshold whose score is the lowest, to within rounding, and that score."""
        low = scores.min()
        best = np.argmax(scores <= low + TIED_SCORES * max(abs(low), self.variances.sum()))
        return float(t[best]), float(scores[best])

    def _squares(self, t: Array) -> Array:
        with np.errstate(over="ignore"):
            return (t / self.unit) ** 2


def rank(x: Array, noise_std: ArrayLike) -> Ranked:
    """Sort the magnitudes of `x`, each with its own noise variance."""
    std = checked_noise_std(noise_std, "x", x)
    sizes = np.abs(x).ravel()
    unit = float(std.max() or sizes.max() or 1.0)
    variances = np.square(std / unit).ravel()
    if std.ndim:
        order = np.argsort(sizes)
        return Ranked(sizes[order], variances[order], unit)
    sizes.sort()
    return Ranked(sizes, np.broadcast_to(variances, sizes.shape), unit)


def checked_noise_std(noise_std: ArrayLike | None, name: str, data: Array) -> Array:
    """Check that `noise_std` is one level, or one for each entry of the `data`."""
    std = nonnegative("noise_std", noise_std)
    if std.ndim and std.shape != data.shape:
        raise ValueError(
            f"noise_std has shape {std.shape}; give one number, or one for each entry of {name}, "
            f"which has shape {data.shape}"
        )
    return std
