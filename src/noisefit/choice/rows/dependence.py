"""Find rows that tell nothing new.

A row that follows from others agrees with them exactly, noise and all. Taken for a fresh
measurement, that agreement says that there is no noise.
"""

from collections.abc import Iterator

import numpy as np

from noisefit.checks import Array, Indices, Mask
from noisefit.choice.case import Case
from noisefit.choice.rows.scatter import Scatter, default_lam
from noisefit.models.protocol import Bound, Decomposed, Products
from noisefit.noise.conventions import TOO_LOW
from noisefit.noise.copies import find_copies, joint_labels
from noisefit.precision import ACCUMULATED_ERROR, NEGLIGIBLE, ROUNDING_ERROR
from noisefit.ties import tie_labels

CENTRED = 1e-3  # of a sum's size by chance; it allows for data saved to five figures
FLOOR_ROWS = 12  # rows in which a floor can be seen, and the most that one may be stretched into
FAINT = 1e3  # a gap between weights beyond which the lighter rows may be meant as absent
QUIET = 5  # how many times below the others' noise such rows must then be


def probes(n: int) -> Array:
    """Three fixed directions in which different rows of a design almost surely differ."""
    return np.random.default_rng(0).standard_normal((n, 3))


def repeats(bound: Bound) -> Iterator[tuple[int, Mask]]:
    """Yield each column that has copied or empty rows, with those rows marked.

    A copy may be rescaled. Of each set of copies, the first of greatest weight is kept.
    """
    if not isinstance(bound, Products):
        return
    b, weights, spectrum = bound.data, bound.weights, bound.spectrum
    signatures = bound.signatures(probes)
    empty = ~signatures.any(axis=1) & (weights > 0)
    rows = np.flatnonzero((weights > 0) & ~empty)
    rows = rows[np.argsort(-weights[rows], kind="stable")]
    scale = np.ones(len(rows))
    if len(spectrum.sigma) + spectrum.free > 2:  # with fewer, rows are in proportion by chance
        scale = np.copysign(np.abs(signatures[rows]).max(axis=1), signatures[rows, 0])
    places = np.zeros(len(rows), np.intp)
    for key in (signatures[rows] / scale[:, None]).T:
        places = split(places, key)
        if places.max(initial=-1) == len(rows) - 1 and not empty.any():
            return
    for j in np.flatnonzero(b.any(axis=0)):
        marked = empty & ~b[empty, j].any()  # if some show noise, their zeros are readings
        marked[rows] = find_copies(places, b[rows, j], split(places, b[rows, j] / scale))
        if marked.any():
            yield int(j), marked


def split(labels: Indices, values: Array) -> Indices:
    """Divide each group of rows so that its members share a value."""
    return joint_labels(labels, tie_labels(values, values * (ACCUMULATED_ERROR / ROUNDING_ERROR)))


def centred(columns: Array, weights: Array) -> Mask:
    """Mark the columns from which the mean was taken."""
    return np.abs(weights @ columns) < CENTRED * np.sqrt(weights**2 @ columns**2)


def faint(bound: Bound) -> Iterator[tuple[int, Mask]]:
    """Yield each column in which the rows of tiny weight are far quieter than that weight says."""
    weights = bound.weights
    steps = np.unique(weights[weights > 0])
    gaps = np.flatnonzero(steps[1:] > FAINT * steps[:-1])
    if not gaps.size:
        return
    light = (weights > 0) & (weights <= steps[gaps[-1]])
    if np.count_nonzero(weights > steps[gaps[-1]]) < bound.spectrum.free + 3:
        return  # the few heavy rows are constraints, and the light ones are the data
    rest = Case(bound.reweighted(1.0 * ~light, np.arange(bound.data.shape[-1])))
    errors = Scatter(rest.bound, default_lam(rest)).errors[light]
    sizes = np.sqrt(weights[light] @ errors**2 / light.sum())
    for j in np.flatnonzero(QUIET * sizes < rest.posterior.noise_interval[0]):
        yield int(j), light


def combinations(bound: Bound) -> Iterator[tuple[int, Mask]]:
    """Yield each column whose spare rows are combinations of the others, with those rows.

    Such data leave no residual, but neither do data without noise. They are told apart by the
    remaining rows, which show a floor of noise if there is one.
    """
    spectrum = bound.spectrum
    energy = spectrum.power.sum(axis=0)
    exact = np.flatnonzero(spectrum.outside < NEGLIGIBLE**2 * energy)
    if not (spectrum.spare and exact.size and isinstance(bound, Decomposed)):
        return
    if len(spectrum.sigma) < max(FLOOR_ROWS, spectrum.samples / FLOOR_ROWS):
        return  # a few columns that give b exactly are a formula, such as a total
    if spectrum.sigma[-1] < 10 * ACCUMULATED_ERROR * spectrum.sigma[0]:
        return  # rows that fade into rounding error, with no gap, would still show their noise
    tail = spectrum.power[-3:, exact].mean(axis=0)
    exact = exact[spectrum.outside[exact] / spectrum.spare < 1e-4 * tail]
    if not exact.size:
        return
    marked = np.zeros(len(bound.data), bool)
    marked[bound.dependent_rows()] = True
    rest = Case(bound.reweighted(1.0 * ~marked, exact))
    floor = rest.posterior.noise_std < TOO_LOW * rest.posterior.noise_interval[0]
    unknowns = len(rest.bound.solve(default_lam(rest)).x)
    # With an unknown for every row, only dependence among the rows can leave any spare.
    for j in exact[floor | (unknowns >= spectrum.samples)]:
        yield int(j), marked
