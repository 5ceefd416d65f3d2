"""The result of `solve`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from noisefit.api.frames import as_frame
from noisefit.api.report import Report
from noisefit.checks import Array, Mask, check_draws
from noisefit.choice.case import Case
from noisefit.choice.diagnostics import Diagnostics
from noisefit.choice.outcome import Outcome
from noisefit.choice.search import common_grid
from noisefit.choice.sparse.result import NO_BAND
from noisefit.noise.model import NoiseModel, level_text, medians, typical, wrapped
from noisefit.noise.scale import COVERAGE
from noisefit.precision import ARITHMETIC
from noisefit.storage import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Stored):
    """A regularised solution, with the λ chosen for it and what the data say of their noise.

    For k right-hand sides, everything but `rule` and `lams` gains a last axis of k. A pickled
    fit holds its results and the data, and not the model.

    Attributes
    ----------
    x : (n,) array
        The solution. For a `Blur`, the restored picture.
    intercept : float
        The constant β, or zero if none was fitted.
    lam : float
        The λ chosen.
    df : float
        The degrees of freedom of the fit there.
    rule : str
        The rule that chose it.
    lams : (p,) array
        The values of λ tried, rising.
    criterion : (p,) array
        The rule's score at each; lower is better. For "discrepancy" the score is RSS/m, which
        is matched to noise_std².
    """

    __module__ = "noisefit"

    x: Array
    intercept: Any
    lam: Any
    df: Any
    rule: str
    lams: Array
    criterion: Array
    _report: Report
    _labels: tuple[Any, Any] = (None, None)  # of the columns of A and b, if from pandas

    @property
    def noise(self) -> NoiseModel:
        """What the default rule makes of the noise. The other rules take the rows as they stand."""
        return NoiseModel(*map(self._shaped, vars(self._report.noise).values()))

    @property
    def noise_std(self) -> Any:
        """The noise's standard deviation in a sample of weight one.

        It is the level given, if any, or the corrected leave-one-out estimate that
        "discrepancy" matched. Otherwise it is what `estimate_noise` says, whatever the rule.
        """
        return self._shaped(self._report.noise_levels[1])

    @property
    def noise_interval(self) -> Array:
        """The low and high ends of a 90% interval, stretched if need be to hold `noise_std`.

        A level that was given is taken as exact.
        """
        return self._shaped(self._report.noise_levels[::2])

    @property
    def fitted(self) -> Array:
        """The model's account of the data, Ax + β."""
        return self._shaped(self._report.fitted)

    @property
    def weights(self) -> Array:
        """The weight with which each row was fitted, in the shape of b.

        Row i has the noise noise_std/√wᵢ. These are the weights given, or ones, unless the
        default rule found the noise uneven or left a row out, which then has weight zero.
        """
        return self._shaped(np.broadcast_to(self._report.weights, self._report.data.shape))

    @property
    def outliers(self) -> Mask:
        """True for each row that the default rule left out as an outlier, in the shape of b."""
        return self._shaped(np.broadcast_to(self._report.outliers, self._report.data.shape))

    @property
    def minima(self) -> Any:
        """The values of λ at which the criterion has a local minimum; a list for k columns."""
        return self._report.minima if self._report.columns else self._report.minima[0]

    @property
    def diagnostics(self) -> Diagnostics:
        """Four warning flags; see `Diagnostics`."""
        flags = self._report.flags.items()
        return Diagnostics(**{k: v if self._report.columns else bool(v[0]) for k, v in flags})

    def band(self, level: float = COVERAGE) -> Array:
        """The low and high ends of an error band for x, each in the shape of x.

        It counts the noise, the bias that regularising causes, and the doubt about λ and about
        the noise level, whichever rule chose λ. It holds on average over the entries: less often
        at a jump or a narrow peak, and seldom at all of them at once. At λ = 0, with more rows
        than unknowns and uncorrelated noise, it is the t interval of least squares.

        Parameters
        ----------
        level : float
            The share of the entries of the true x that the band should hold.
        """
        if self._report.norm == "l1":
            raise ValueError(NO_BAND)
        return self._band(level)

    def _band(self, level: float = COVERAGE) -> Array:
        return self._shaped(np.maximum(self._report.error_bars.band(level), self._report.floor))

    def draws(self, count: int, *, rng: Any = 0) -> Array:
        """Plausible true values of x, along a first axis. They scatter as the band says.

        Work out any quantity from each, such as a peak's area, and its scatter is that quantity's
        error. With `nonnegative`, each is a refit to perturbed data. They are refused where each
        would cost a long iteration, as for an operator, and once the fit has been pickled.

        Parameters
        ----------
        count : int
            How many.
        rng : int or numpy.random.Generator
            Their seed.
        """
        check_draws(count, self.x.size)
        return self._shaped(self._report.draws(count, np.random.default_rng(rng)))

    def to_frame(self, level: float | None = COVERAGE) -> Any:
        """A pandas table of x and its band, with the names of A's columns and b's, if they had any.

        Parameters
        ----------
        level : float or None
            Of the band, or None to leave that out. A fit with norm="l1" has none.
        """
        import pandas as pd

        columns, (index, names) = self._report.columns, self._labels
        quantities = {"x": self.x}
        if level is not None and self._report.norm == "l2":
            quantities["low"], quantities["high"] = self.band(level)
        if len(shape := self.x.shape[: self.x.ndim - len(columns)]) > 1:
            index = pd.MultiIndex.from_product(list(map(range, shape)))
        names = list(range(*columns) if names is None else names) if columns else None
        return as_frame(quantities, index, names)

    def plot(
        self,
        column: int = 0,
        *,
        figure: "Figure | None" = None,
        ax: "Axes | None" = None,
        at: ArrayLike | None = None,
        shape: tuple[int, ...] | None = None,
    ) -> "Figure":
        """Draw the fit, the solution with its band, the criterion and the Picard plot.

        Parameters
        ----------
        column : int
            Which right-hand side to draw.
        figure : matplotlib.figure.Figure, optional
            An empty figure to draw on. By default, a new pyplot figure.
        ax : matplotlib.axes.Axes, optional
            Your own axes, on which to draw the solution alone.
        at : (n,) array, optional
            Your coordinate for each unknown, such as a distance, against which to draw x.
        shape : tuple of int, optional
            That of the picture or stack which x holds row by row, to draw it as one.
        """
        from noisefit.api import plot  # so that importing noisefit loads no matplotlib

        check_column(column, np.size(self.lam))
        lam = np.atleast_1d(self.lam)[column]
        arrays = self.x, self._band(), self.criterion
        x, band, curve = (each[..., column] if self._report.columns else each for each in arrays)
        solution = plot.Unknowns.laid_out(x, band, at, shape, self._labels[0])
        if ax is not None:
            return solution.draw(ax)
        return plot.draw_fit(self._report, column, solution, lam, (self.lams, curve), figure)

    def __repr__(self) -> str:
        report = self._report
        level = level_text(self.noise_std, self.noise_interval, report.level_given)
        penalty = ' with norm "l1"' if report.norm == "l1" else ""
        lines = [
            f'Fit by rule "{self.rule}"{penalty}{medians(self.lam)}',
            f"  lam        {typical(self.lam)}",
            f"  df         {np.median(self.df):,.1f} of {np.median(report.samples):,.0f} samples",
            f"  noise_std  {level}",
        ]
        if np.any(np.abs(self.intercept) > ARITHMETIC * self.noise_std):
            lines.append(f"  intercept  {typical(self.intercept)}")
        return "\n".join(lines + wrapped(report.remarks))

    def _state(self) -> dict[str, Any]:
        state = dict(vars(self))
        state["report"] = state.pop("_report").as_state()
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        report = Report.from_state(state.pop("report"))
        vars(self).update(state, _report=report)

    def _shaped(self, values: Any) -> Any:
        return shaped(values, self._report.columns)


def shaped(values: Any, columns: tuple[int, ...]) -> Any:
    """Drop the last axis of a result if the user gave a single right-hand side."""
    return values if columns else values[..., 0][()]


def check_column(column: int, count: int) -> None:
    if column not in range(count):
        raise ValueError(f"column must be from 0 to {count - 1}, but is {column!r}")


def assemble(rule: str, case: Case, outcomes: list[Outcome], A: Any, b: Any) -> Fit:
    """Put the outcomes for the parts of the data together, as the user's A and b were shaped."""
    report, lams = Report(rule, case, outcomes, b), outcomes[0].choice.lams
    beyond = None
    if report.norm == "l1":  # each search covers only a stretch of λ
        lams, beyond = common_grid([outcome.choice.lams for outcome in outcomes]), np.inf

    def curve(outcome: Outcome) -> Array:
        """Reweighting moves the singular values, and with them a part's own grid of λ."""
        own = outcome.choice
        if np.array_equal(own.lams, lams):
            return own.curve
        return np.transpose(
            [np.interp(lams, own.lams, each, beyond, beyond) for each in own.curve.T]
        )

    return Fit(
        x=shaped(report.each(lambda outcome: outcome.solution.x), report.columns),
        intercept=shaped(report.each(lambda outcome: outcome.solution.intercept), report.columns),
        lam=shaped(report.each(lambda outcome: outcome.choice.lam), report.columns),
        df=shaped(report.each(lambda outcome: outcome.df), report.columns),
        rule=rule,
        lams=lams,
        criterion=shaped(report.each(curve), report.columns),
        _report=report,
        _labels=(getattr(A, "columns", None), getattr(b, "columns", None)),
    )
