"""The four panels of `Fit.plot`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noisefit.api.report import Report
from noisefit.checks import Array, Mask

# Okabe and Ito's, which are safe for colour-blind readers. The book draws with them too.
COLOURS = {
    "blue": "#0072b2",
    "red": "#d55e00",
    "green": "#009e73",
    "orange": "#e69f00",
    "purple": "#cc79a7",
    "sky": "#56b4e9",
    "black": "#222222",
    "grey": "#888888",
}
DATA, FIT, CHOSEN = COLOURS["grey"], COLOURS["blue"], COLOURS["red"]
BAND: dict[str, Any] = {"color": FIT, "alpha": 0.3}
FEW_POINTS = 30  # points, which are then marked one by one
NARROWEST_AXIS = 100  # ratio of the ends of a logarithmic axis, short of which its labels collide
WILD = 2  # times the range of the other data, past which an outlier would flatten them
LEGEND: dict[str, Any] = {"frameon": True, "framealpha": 0.9, "fontsize": "small"}


@dataclass(frozen=True)
class Unknowns:
    """One column's x and its band, with the places at which to draw them."""

    x: Array
    band: Array
    places: Any
    label: str

    @classmethod
    def laid_out(cls, x: Array, band: Array, at: Any, shape: Any, names: Any) -> "Unknowns":
        """Along the coordinate `at`, in a picture's `shape`, or else beside any `names`."""
        if shape is not None and (np.size(shape) not in (2, 3) or np.prod(shape) != x.size):
            raise ValueError(f"shape is {shape}, but must be a picture's with {x.size:,} pixels")
        if at is not None and np.shape(at) != x.shape[:1]:
            raise ValueError(f"at has shape {np.shape(at)}; give one value for each of {len(x)}")
        if at is None and names is not None and len(x) < FEW_POINTS:
            at = [str(name).replace("$", r"\$") for name in names]
        places = np.arange(len(x)) if at is None else np.asarray(at)
        label = getattr(at, "name", None) or ("unknown" if at is None else "")
        return cls(x.reshape(shape or x.shape), band, places, str(label))

    def draw(self, ax: Axes, greys: Array | None = None) -> Any:
        """A few unknowns may be unrelated, as a table's coefficients are, and are not joined up."""
        if self.x.ndim > 1:
            draw_picture(ax, self.x, self.x if greys is None else greys)
            if not np.isnan(reach := np.median(np.ptp(self.band, axis=0)) / 2):
                ax.set_xlabel(f"90% band: typically ±{reach:.2g}")
            return ax.figure
        band = np.where(np.isfinite(self.band), self.band, np.nan)
        if len(self.x) < FEW_POINTS:
            ax.plot(self.places, self.x, "o", color=FIT, markersize=3)
            ax.vlines(self.places, *band, linewidth=2, **BAND)
            if self.places.dtype.kind == "i":
                ax.locator_params(axis="x", integer=True)
            ax.tick_params(axis="x", labelrotation=90 * (self.places.dtype.kind == "U"))
        else:
            order = np.argsort(self.places)
            ax.plot(self.places[order], self.x[order], color=FIT)
            ax.fill_between(self.places[order], *band[:, order], linewidth=0, **BAND)
        ax.set_xlabel(ax.get_xlabel() or self.label, parse_math=False)
        return ax.figure


def draw_fit(
    report: Report,
    column: int,
    solution: Unknowns,
    lam: float,
    criterion: tuple[Array, Array],
    figure: Figure | None,
) -> Figure:
    """Draw one right-hand side of a fit, on `figure` or on a new pyplot figure."""
    figure = figure or new_figure(6)
    (left, right), (scores, picard) = figure.subplots(2, 2)
    b, level = report.data[..., column], float(report.noise_levels[1, column])
    outliers = np.broadcast_to(report.outliers, report.data.shape)[..., column]
    if b.ndim > 1:
        draw_picture(left, b, b[~outliers])
        left.set_title("Data")
    else:
        draw_data(left, b, report.fitted[:, column], outliers)
    solution.draw(right, b[~outliers] if b.ndim > 1 else None)
    if solution.x.ndim > 1 or report.norm == "l1":
        right.set_title("Solution")
    else:
        right.set(title="Solution, with its 90% band", ylabel="x")
    sigma, sizes = report.picard[column]
    draw_criterion(scores, *criterion, lam, sigma if report.norm == "l2" else criterion[0])
    if report.norm == "l1" and lam > 0:  # its search may span too little for a logarithmic axis
        low, high = scores.get_xlim()
        scores.set_xlim(min(low, lam / NARROWEST_AXIS**0.5), max(high, lam * NARROWEST_AXIS**0.5))
    scores.set_title(f'Criterion of the rule "{report.rule}"')
    if report.rule == "discrepancy":
        scores.axhline(level**2, color=DATA, linestyle=":")
    draw_picard(picard, sigma, sizes, lam if report.norm == "l2" else None, level)
    return figure


def new_figure(height: float) -> Figure:
    from matplotlib import pyplot  # which a program that brings its own figure need never load

    return pyplot.figure(figsize=(8, height), layout="constrained")


def draw_picture(ax: Axes, picture: Array, greys: Array) -> None:
    """From the least of the `greys` to the greatest. Of a stack, the middle slice."""
    picture = picture[len(picture) // 2] if picture.ndim == 3 else picture
    ax.imshow(picture, cmap="gray", vmin=greys.min(), vmax=greys.max())
    ax.set(xticks=[], yticks=[])


def draw_data(ax: Axes, b: Array, fitted: Array, outliers: Mask) -> None:
    ax.plot(np.where(outliers, np.nan, b), ".", color=DATA, markersize=4, label="b")
    ax.plot(fitted, color=FIT, linewidth=1, label="fitted")
    draw_outliers(ax, np.flatnonzero(outliers), b[outliers])
    ax.set(title="Data and fit", xlabel="row")
    room = 0.25 if len(ax.lines) <= 3 else 0.45  # for a legend of one row, or two
    ax.set_ylim(top=ax.dataLim.ymax + room * (ax.dataLim.height or 1))
    ax.legend(loc="upper right", ncols=3, columnspacing=1, handlelength=1, **LEGEND)


def draw_outliers(ax: Axes, places: Any, values: Array) -> None:
    """Cross them out. A wild one, such as −999, is a triangle just beyond all the rest."""
    (low, high), span = ax.dataLim.intervaly, ax.dataLim.height or np.inf  # flat data lose nothing
    below, above = values < low - WILD * span, values > high + WILD * span
    near = ~below & ~above
    low, high = values[near].min(initial=low), values[near].max(initial=high)
    shown = np.clip(values, low - span / 10, high + span / 10)
    kinds = {"x": (near, "outliers"), "v": (below, "far below"), "^": (above, "far above")}
    for marker, (chosen, label) in kinds.items():
        if chosen.any():
            ax.plot(places[chosen], shown[chosen], marker, color=CHOSEN, label=label)


def draw_criterion(ax: Axes, lams: Array, curve: Array, lam: float, sigma: Array) -> None:
    """The rule's score against λ, less the level stretches far beyond the singular values."""
    low, high = sigma.min(initial=lam) / 30, 30 * sigma.max(initial=lam)
    shown = (lams > 0) & (lams >= low) & (lams <= high) & np.isfinite(curve)
    ax.plot(lams[shown], curve[shown], color=FIT, marker="." if shown.sum() < FEW_POINTS else "")
    ax.set(xlabel="λ", xscale="log" if shown.any() else "linear")
    if shown.any() and curve[shown].min() > 0:
        ax.set_yscale("log")
    mark(ax, lam)
    ax.legend(**LEGEND)


def draw_picard(ax: Axes, sigma: Array, sizes: Array, lam: float | None, level: float) -> None:
    """The data's coefficients against their singular values: they flatten out at the noise."""
    seen = sizes > 0
    ax.plot(sigma[seen], sizes[seen], ".", color=FIT, markersize=4)
    ax.set(title="Picard plot", xlabel="singular value σ", ylabel="|uᵀb|")
    if seen.any():
        ax.set(xscale="log", yscale="log")
    ax.axhline(level, color=DATA, linestyle=":", label="noise level")
    ax.legend(**LEGEND)
    if lam is not None:  # with the ℓ¹ norm, λ is not on the scale of the singular values
        mark(ax, lam)
    low, high = ax.get_xlim()
    if seen.any() and high < NARROWEST_AXIS * low:
        room = np.sqrt(NARROWEST_AXIS * low / high)
        ax.set_xlim(low / room, high * room)


def mark(ax: Axes, lam: float) -> None:
    """A line at the chosen λ; only its legend entry if a logarithmic axis cannot hold it."""
    look: dict[str, Any] = {"color": CHOSEN, "linestyle": "--", "label": f"λ = {lam:.3g}"}
    if 0 < lam < np.inf:
        ax.axvline(lam, **look)
    else:
        ax.plot([], [], **look)
