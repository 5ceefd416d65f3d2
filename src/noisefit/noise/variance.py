"""Noise whose level follows the signal, as that of counts does, or varies along the record.

The log of the variance is regressed on rival designs, with errors from Student's t so that a few
large ones do not decide. The rivals are averaged by their evidence.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, logsumexp, softmax

from noisefit.checks import Array, Mask
from noisefit.linear.sweep import thinned
from noisefit.noise.conventions import CLEAR_EVIDENCE, RARE
from noisefit.noise.scale import CUT
from noisefit.precision import ACCUMULATED_ERROR, ARITHMETIC, ROUNDING_ERROR
from noisefit.ties import tie_labels

# Of the signal's range: where its noise stops falling with it.
SIGNAL_FLOORS = np.geomspace(1e-6, 1, 7)
QUIETEST = 1e-5  # of the greatest variance: a few readings must not outweigh all the rest
STEEPEST = 2.2  # power of the signal; counts have one, and a fixed relative error has two
STRETCHES = (1, 3, 7, 15)  # of the record, along each of which the log of the variance is straight
SAMPLE = 2000  # errors that fix a variance function, or a tail, well enough
STUDENT_DOF = 6
# An even noise may also have longer tails than that, or a busy signal in it.
EVEN_DOFS = np.array([[STUDENT_DOF], [2], [2 / 3]])
WORTHWHILE = 1.1  # the least ratio of the variances' mean to their geometric mean


@dataclass(frozen=True)
class VarianceLaw:
    """The variance at any signal and position, up to a factor.

    Its log is a function of the one plus a function of the other, tabulated where it was seen.
    Beyond that it is held level: too high a variance would erase real peaks.
    """

    means: Array
    by_mean: Array
    places: Array
    by_place: Array
    follows: str  # "the signal" or "the position"
    counts: bool = False  # whether it is the law of counts, which was not fitted

    def __call__(self, means: Array, places: Array | float = 0.0) -> Array:
        logs = np.interp(means, self.means, self.by_mean)
        return np.exp(logs + np.interp(places, self.places, self.by_place))


def variance_law(
    squares: Array,
    means: Array,
    places: Array | None = None,
    *,
    dof: float = 1,
    overlap: float = 1,
    span: Array | None = None,
) -> VarianceLaw | None:
    """How the noise's variance follows the `means` or the `places`, or None if not clearly.

    Each of the `squares` is a mean of `dof` squared errors, and so many of them as `overlap` are
    worth one. The law is to hold over the `span` of means, or else over those given.
    """
    rows = thinned(np.arange(len(squares)), SAMPLE)
    if len(rows) < 2 * STUDENT_DOF * overlap or not squares[rows].any():
        return None
    overlap = max(overlap * len(rows) / len(squares), 1)
    squares = squares[rows] / np.mean(squares[rows]) + ARITHMETIC
    span = means if span is None else span
    table = np.unique(np.r_[span.min(), np.quantile(means, np.linspace(0, 1, 200)), span.max()])
    table = np.union1d(table, np.linspace(span.min(), span.max(), 200))
    stops = np.linspace(0, 1, 2 * STRETCHES[-1] + 1)
    spots = np.zeros(1) if places is None else np.quantile(places, stops)

    evens, levels = regress(squares, np.ones((1, len(rows), 1)), np.zeros(1), dof, EVEN_DOFS)
    # Errors with long tails make the evidence seem stronger than it is.
    dispersion = overlap * max(score(squares / np.exp(levels[0]), dof).var() / information(dof), 1)

    def weigh(designs: Array) -> tuple[Array, Array]:
        """Each one's log evidence over an even noise, by Schwarz's criterion, and its effects."""
        likelihoods, effects = regress(squares, designs, levels[0], dof)
        occam = (designs.shape[2] - 1) / 2 * np.log(max(len(rows) / dispersion, np.e))
        return (likelihoods - evens.max()) / dispersion - occam, effects

    gains, effects = weigh(signal_designs(means[rows], table))
    gains[(effects[:, 1] <= 0) | (effects[:, 1] >= 2 * STEEPEST)] = -np.inf
    effects[:, 1] = np.minimum(effects[:, 1], STEEPEST)
    of_signal = np.einsum("hnp,hp->hn", signal_designs(table, table), effects)
    of_place = []
    if places is not None:
        for count in STRETCHES:
            gain, effects = weigh(hats(np.interp(places[rows], spots, stops), count))
            gains = np.r_[gains, gain]
            of_place.append(hats(stops, count)[0] @ effects[0])
    if logsumexp(gains) - np.log(len(gains)) < CLEAR_EVIDENCE:
        return None

    to_signal, to_place = np.split(softmax(gains), [len(of_signal)])
    by_mean, by_place = to_signal @ of_signal, to_place @ np.reshape(of_place, (-1, len(spots)))
    # The few faintest readings cannot fix how steeply the law falls, and would outweigh the rest.
    by_mean = np.maximum(by_mean, np.quantile(np.interp(means[rows], table, by_mean), RARE))
    follows = "the signal" if to_signal.sum() > 0.5 else "the position"
    by_mean, by_place = (np.maximum(a, a.max() + np.log(QUIETEST)) for a in (by_mean, by_place))
    law = VarianceLaw(table, by_mean, spots, by_place, follows)
    variances = law(means[rows], 0.0 if places is None else places[rows])
    return law if variances.mean() > WORTHWHILE * np.exp(np.log(variances).mean()) else None


def counting_law(
    squares: Array, means: Array, step: float, span: Array, least: float
) -> VarianceLaw | None:
    """The law of counts, if readings of this `least` value scatter as counts of `step` do.

    It has nothing to fit, and so holds at a narrow peak, where no law could be read.
    """
    negative = least < -step / 2 or span.min() < -step
    if not step or negative or span.max() < WORTHWHILE * np.median(span) + 2 * step:
        return None
    ratios = np.minimum(
        (squares + step**2 / 4) / (step * (np.maximum(means, 0) + step / 4)), CUT**4
    )

    def leeway(some: Array) -> float:
        return float(WORTHWHILE * np.exp(CUT * np.sqrt(5 / len(some))))

    ranks = tie_labels(means, span.max() * ACCUMULATED_ERROR / ROUNDING_ERROR)
    for half in np.array_split(ratios[np.argsort(ranks, kind="stable")], 2):
        if not 1 / leeway(half) <= half.mean() <= leeway(half):
            return None
    # Near zero, rounded noise scatters much as counts do. A peak can only add to the scatter.
    bright = ratios[means > 2 * step + np.median(means)]
    if bright.size and bright.mean() < 1 / leeway(bright):
        return None
    table = step * np.r_[0, np.geomspace(1 / 100, 2 * span.max() / step, 200)]
    logs = np.log(step * np.maximum(table, step / 4))
    return VarianceLaw(table, logs, np.zeros(1), np.zeros(1), "the signal", counts=True)


def signal_designs(means: Array, table: Array) -> Array:
    """For powers of the signal's height and of its size, over each floor; (rivals, rows, 2)."""
    low, high = table[[0, -1]]
    heights = [np.maximum(means - low, 0) / (high - low or 1)]
    if min(-low, high) > ARITHMETIC * (high - low):
        heights.append(np.abs(means) / max(high, -low))
    logs = np.log(np.array(heights)[:, None] + SIGNAL_FLOORS[:, None]).reshape(-1, len(means))
    return np.stack([np.ones_like(logs), logs], axis=-1)


def hats(places: Array, stretches: int) -> Array:
    """The design of a broken line on [0, 1]; (1, rows, stretches + 1)."""
    return np.maximum(1 - np.abs(stretches * places[None, :, None] - np.arange(stretches + 1)), 0)


def score(ratios: Array, dof: float, student: Array | float = STUDENT_DOF) -> Array:
    """The slope of a square's log likelihood in its log variance, given its ratio to that."""
    return dof / 2 * student * (ratios - 1) / (student + dof * ratios)


def information(dof: float, student: Array | float = STUDENT_DOF) -> Array | float:
    """The variance of that slope."""
    return dof * student / (2 * (dof + student + 2))


def regress(
    squares: Array, designs: Array, logs: Array, dof: float, student: Array | float = STUDENT_DOF
) -> tuple[Array, Array]:
    """Each design's log likelihood and coefficients, by Fisher scoring from these log variances.

    The ratio of a square to its variance has an F distribution, with `dof` and `student` dof.
    """
    inverses = np.linalg.pinv(designs.swapaxes(1, 2) @ designs) @ designs.swapaxes(1, 2)
    for _ in range(12):
        steps = score(squares / np.exp(logs), dof, student) / information(dof, student)
        effects = inverses @ (logs + np.minimum(steps, 4))[..., None]
        logs = (designs @ effects)[..., 0]
    ratios = np.log(dof / student * squares) - logs
    terms = (dof * ratios - (dof + student) * np.logaddexp(0, ratios)) / 2
    return np.sum(terms - betaln(dof / 2, student / 2), axis=-1), effects[..., 0]


def shows_trend(z: Array, means: Array) -> Mask:
    """A quick test of each of (m, k) columns: do its errors grow with the signal or the row?"""
    sizes = np.abs(z)
    sizes = np.minimum(sizes, 4 * sizes.mean(axis=0))
    sizes -= sizes.mean(axis=0)
    places = np.linspace(-1, 1, len(z))[:, None]
    found = np.zeros(z.shape[1], bool)
    for u in np.sqrt(means - means.min(axis=0)), np.sqrt(np.abs(means)), places, places**2:
        u = u - u.mean(axis=0)
        error = np.sqrt(np.sum(u**2, axis=0) * np.mean(sizes**2, axis=0))
        found |= np.abs(np.sum(u * sizes, axis=0)) > np.sqrt(2 * CLEAR_EVIDENCE) * error
    return found
