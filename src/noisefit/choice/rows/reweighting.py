"""Judge rows by a model's residuals: fit, look for outliers and uneven noise, and fit again.

This is feasible generalised least squares. The columns of one experiment often call for nearly the
same weights, and those that do are refitted together, with one decomposition.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from noisefit.checks import Array, Mask
from noisefit.choice.case import Case
from noisefit.choice.rows.part import Part
from noisefit.choice.rows.scatter import Scatter
from noisefit.linear.sweep import thinned
from noisefit.models.operator.bound import BoundOperator
from noisefit.noise.conventions import CROWD, FALSE_ALARM, NEAREST, PASSES, SETTLED
from noisefit.noise.rounding import off_the_mode, quantisation_step
from noisefit.noise.scale import effective_samples, robust_std
from noisefit.noise.tails import outlying
from noisefit.noise.variance import VarianceLaw, counting_law, shows_trend, variance_law
from noisefit.precision import ARITHMETIC

MANY_ROWS = 1000  # rows among which outliers do not mask each other
MOST_REFITS = 8  # fits at most
ROUGHER = 30  # how much smaller a λ might yet be the right one for a narrow feature of x
UNEXPLAINED = 0.2  # the share of an outlier's error that such a fit must leave
ORDERED = 0.1  # a fit's mean squared step over twice its variance, if its rows are in order
# Share of the rows, all on one side, past which they are a population of their own.
ONE_SIDED = 0.04
GLARING = 12  # standard errors; an estimated leverage can make a sound row seem nine
MOVED = 2.0  # standard errors by which weights may move the fit


def judged_by_residuals(part: Part) -> Iterator[Part]:
    """A part for each column whose rows are not all to count as they were given."""
    case = part.case
    spectrum = case.spectrum
    unresolved = isinstance(case.bound, BoundOperator) and not case.bound.resolved
    if spectrum.samples - spectrum.free < CROWD or unresolved:
        return
    first = Scatter.of(case)
    columns = [Column(case, first, j) for j in np.flatnonzero(suspicious(first))]
    unsettled = columns
    for _ in range(MOST_REFITS):
        unsettled = [column for column in unsettled if not column.final and column.revise()]
        for group in alike(unsettled):
            refit_together(group)
    fits: dict[Case, list[Column]] = {}
    for column in map(vetted, columns):
        if column.law or column.dropped.any():
            fits.setdefault(column.case, []).append(column)
    for group in fits.values():
        yield as_part(part, group)


def suspicion_limit(rows: int, dof: Array | float) -> Array:
    """The size of standardised error that is worth a refit.

    No error can exceed √dof while its own row inflates the spread, and two such rows share that.
    """
    return np.minimum(-ndtri(FALSE_ALARM / rows), np.maximum(np.sqrt(dof / 2.6), 2.7))


def harmless(z: Array, rows: int) -> bool:
    """Whether these standardised errors add little to the noise of so many rows."""
    return bool(z @ z < 2 * ONE_SIDED * rows)


def suspicious(scatter: Scatter) -> Mask:
    """Mark the columns that deserve a closer look. Clean data seldom do, so they cost one fit."""
    rows = np.flatnonzero(scatter.bound.weights)
    z = scatter.residuals[rows] / np.sqrt(scatter.slack[rows])
    b = scatter.bound.data[rows]

    sizes = np.abs(z)
    spread = np.median(thinned(sizes), axis=0) / -ndtri(1 / 4)
    found = sizes.max(axis=0) > suspicion_limit(len(z), scatter.dof) * spread
    found |= shows_trend(thinned(z), thinned(b - scatter.errors[rows]))
    return found & (np.abs(scatter.errors[rows]).max(axis=0) > ARITHMETIC * np.abs(b).max(axis=0))


class Column:
    """One column's rows of positive weight: how they are judged so far, and the fit under that."""

    def __init__(self, case: Case, first: Scatter, j: int) -> None:
        self.first = first
        self.j = j
        self.rows = np.flatnonzero(case.bound.weights)
        self.b = case.bound.data[self.rows, j]
        self.roots = np.sqrt(case.bound.weights[self.rows])
        # No error of a step or two in the record is an outlier, however seldom it happens.
        self.step = quantisation_step(self.b)
        self.rounding = self.step / 2 * self.roots
        self.least = self.rounding + ARITHMETIC * np.abs(self.b * self.roots).max()
        self.least += first.shared[j] / 2
        self.uncommon = off_the_mode(self.b)
        # Outliers mask each other, so in some fits rows are left out on suspicion alone.
        self.trials = PASSES * (len(self.rows) < MANY_ROWS)
        self.dear = isinstance(case.bound, BoundOperator) and not self.trials
        self.final = False
        self.dropped = np.zeros(len(self.rows), bool)
        self.law: VarianceLaw | None = None
        self.variances = np.ones(len(self.rows))
        self.read(case, first, j)

    def read(self, case: Case, fit: Scatter, place: int) -> None:
        """Take the errors from a `fit`, among whose columns this one has a `place`."""
        self.case = case
        self.place = place
        self.lam = fit.lam[place]
        self.dof = fit.dof[place]
        self.errors = fit.errors[self.rows, place]
        slack, before = fit.slack[self.rows, place], self.first.slack[self.rows, self.j]
        if self.dropped.any():
            # Such a row's 1 − h moves as the others' do, and its error is already a prediction's.
            moved = np.minimum(before * np.median(thinned(slack / before)), 1)
            slack = np.where(self.dropped, 1 / moved, slack)
        # The errors of predicting each row from the others, on the scale of weight one.
        self.z = self.errors * self.roots / np.sqrt(slack)

    def revise(self) -> bool:
        """Judge the rows again, and say whether that calls for another fit."""
        law, variances = self.variance_law()
        change = np.std(np.log(variances / self.variances))
        if change < 2 * SETTLED:  # of a variance
            law, variances = self.law, self.variances
        z = self.z / np.sqrt(variances)
        z /= np.maximum(robust_std(thinned(z[~self.dropped])), self.least / np.sqrt(variances))
        dropped = self.suspects(z) if self.trials else self.dropped
        self.trials = max(self.trials - 1, 0)
        if np.array_equal(dropped, self.dropped):
            dropped, self.trials = self.outliers(z), 0
        # Where each fit is dear, one more will do, unless outliers or wild weights spoilt this.
        self.final = self.dear and change < 1 and harmless(z[dropped & ~self.dropped], len(z))
        changed = law is not self.law or not np.array_equal(dropped, self.dropped)
        self.dropped, self.law, self.variances = dropped, law, variances
        return changed

    def variance_law(self) -> tuple[VarianceLaw | None, Array]:
        """A fit that rounds off a peak leaves large errors where the signal is large, too.

        But those errors are smooth, so rows that are in order are judged by second differences.
        """
        fitted = self.b - self.errors
        kept = np.flatnonzero(~self.dropped)
        squares, overlap, places = self.z[kept] ** 2, 1, None
        # A fit with more df takes the bends out.
        coarse = np.sum(1 - self.first.slack[self.rows, self.j]) < MANY_ROWS / 2
        if coarse and np.mean(np.diff(fitted) ** 2) < 2 * ORDERED * fitted.var():
            bends = np.diff(self.z[kept] / np.sqrt(self.variances[kept]), 2)
            kept = places = kept[1:-1]
            squares, overlap = bends**2 / 6 * self.variances[kept], 2
        unweighted = squares / self.roots[kept] ** 2
        counts = counting_law(unweighted, fitted[kept], self.step, fitted, self.b[kept].min())
        if counts:
            variances = counts(fitted) * self.roots**2
            return counts, variances / variances.mean()
        squares += self.rounding[kept] ** 2
        law = variance_law(squares, fitted[kept], places, overlap=overlap, span=fitted)
        variances = law(fitted, np.arange(len(fitted))) if law else np.ones(len(fitted))
        return law, variances / variances.mean()

    def suspects(self, z: Array) -> Mask:
        """The rows that are far off.

        Each drags others with it, so the lesser ones wait until the worst are out of the fit.
        """
        sizes = np.abs(z) * self.uncommon
        leading = self.dropped | (sizes > sizes[~self.dropped].max() / 3)
        limit = suspicion_limit(len(z), self.dof)
        return leading & (sizes > min(limit, NEAREST)) & (sizes.max() > limit)

    def outliers(self, z: Array) -> Mask:
        """The rows that neither the noise's tail nor a much rougher x can explain."""
        marked = np.zeros(len(z), bool)
        marked[self.uncommon] = outlying(z[self.uncommon], self.dof)
        # Among many rows, errors that are neither glaring nor add much to the noise do no harm.
        slight = marked & (np.abs(z) < GLARING)
        if len(z) >= MANY_ROWS and harmless(z[slight], len(z)):
            marked &= ~slight
        if marked.any() and (doubtful := marked & ~self.breaks()).any():
            left = self.unweighted_errors(self.lam / ROUGHER)
            marked &= ~doubtful | (left * self.errors > UNEXPLAINED * self.errors**2)
        return marked & (abs(np.sign(z[marked]).sum()) <= ONE_SIDED * len(z) + np.sqrt(len(z)) / 4)

    def unweighted_errors(self, lam: float) -> Array:
        """Those of the fit at `lam` to the rows as they were given."""
        lams = np.full_like(self.first.lam, lam)
        return Scatter(self.first.bound, lams).errors[self.rows, self.j]

    def breaks(self) -> Mask:
        """Mark the rows that continue neither the line before them nor the one after."""
        bends = np.diff(self.b, 2)
        beyond = np.array([np.r_[np.nan, np.nan, bends], np.r_[bends, np.nan, np.nan]])
        return np.min(beyond * self.errors, axis=0) > self.errors**2 / 2

    def level(self, law: VarianceLaw) -> tuple[float, float]:
        """The root mean square of uneven noise, and the samples that it is worth."""
        z = self.z[~self.dropped]
        squares = law(self.b - self.errors) * self.roots**2 if law.counts else z**2
        return np.sqrt(squares.mean()), effective_samples(z, self.dof)


def alike(columns: list[Column]) -> Iterator[list[Column]]:
    """Groups whose weights differ from their first member's by less than is worth a refit."""
    kinds: dict[tuple[bytes, str], list[Column]] = {}
    for column in columns:
        follows = column.law.follows if column.law else ""
        kinds.setdefault((column.dropped.tobytes(), follows), []).append(column)
    for kind in kinds.values():
        logs = np.log([column.variances for column in kind])
        left = np.arange(len(kind))
        while left.size:
            near = np.std(logs[left] - logs[left[0]], axis=1) < 2 * SETTLED
            yield [kind[i] for i in left[near]]
            left = left[~near]


def refit_together(group: list[Column]) -> None:
    """Fit all these columns with the weights of the first."""
    leader, bound = group[0], group[0].first.bound
    factors = np.zeros(len(bound.data))
    factors[leader.rows] = ~leader.dropped / leader.variances
    case = Case(bound.reweighted(factors, np.array([column.j for column in group])))
    fit = Scatter.of(case)
    for place, column in enumerate(group):
        column.variances = leader.variances
        column.read(case, fit, place)


def vetted(column: Column) -> Column:
    """The column without its law, if that moves the fit by more than noise, as in Hausman's test.

    Weights only sharpen a model that is right. One that is not, they fit to the quiet rows.
    """
    kept = ~column.dropped
    errors = (column.errors * column.roots)[kept]
    error = np.linalg.norm(errors)  # of their sum
    if not column.law or column.law.counts or abs(errors.sum()) <= MOVED * error:
        return column
    even = copy(column)
    even.law, even.variances = None, np.ones(len(kept))
    if even.dropped.any():
        refit_together([even])
    else:
        even.errors = column.unweighted_errors(column.lam)  # so that only the weights differ
    # A fit that the penalty shrinks as a whole has no mean to keep.
    return even if abs(even.errors[kept] @ even.roots[kept]) < error / MOVED else column


def as_part(part: Part, group: list[Column]) -> Part:
    """Some of a part's columns, whose last fit was one and the same."""
    leader, case = group[0], group[0].case
    outliers = np.zeros(len(case.bound.data), bool)
    outliers[leader.rows] = leader.dropped
    noise = replace(part.noise, outliers=part.noise.outliers | outliers)
    if len(group) < case.bound.data.shape[1]:
        places = np.array([column.place for column in group])
        case = Case(case.bound.reweighted(np.ones(len(outliers)), places))
    if leader.law:
        levels, samples = np.transpose([each.level(each.law) for each in group if each.law])
        noise = replace(noise, follows=leader.law.follows, doubt=(2 * samples) ** -0.5)
        case = replace(case, reading=np.tile(levels, (3, 1)))
    return Part(part.columns[[column.j for column in group]], case, noise)
