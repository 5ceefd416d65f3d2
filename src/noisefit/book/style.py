"""One look for every figure."""

from typing import Any

from cycler import cycler

from noisefit.api.plot import COLOURS

# A rule keeps its label, colour and line style from chapter to chapter.
ROLES = {
    "truth": ("truth", "black", "--"),
    "data": ("data", "grey", "none"),
    "oracle": ("oracle", "grey", "-"),
    "auto": ("default", "green", "-"),
    "told_truth": ("told the true noise", "black", ":"),
    "told_tau": ("told $\\tau$", "black", "-."),
    "told_padded": ("told $\\tau$, with a margin", "sky", "-"),
    "told_norm": ("told $\\|e\\|$", "black", ":"),
    "discrepancy": ("discrepancy", "red", "-"),
    "corrected": ("corrected", "red", "-"),
    "loo": ("leave-one-out", "blue", "-"),
    "kfold": ("K-fold", "sky", "--"),
    "gcv": ("GCV", "orange", "-"),
    "gcv_rightmost": ("rightmost GCV", "orange", "--"),
    "gcv_robust": ("robust GCV", "orange", ":"),
    "upre": ("UPRE", "purple", "-"),
    "sure": ("SURE", "purple", "-"),
    "reml": ("REML", "purple", "--"),
    "lcurve": ("L-curve", "blue", ":"),
    "quasi_optimality": ("quasi-optimality", "sky", "-."),
    "ncp": ("NCP", "red", "-."),
}

SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=list(COLOURS.values())),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "font.size": 10.5,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
}


def style(role: str, **overrides: Any) -> dict[str, Any]:
    """Keyword arguments for `Axes.plot` that draw a rule, the truth or the data."""
    label, colour, line = ROLES[role]
    look = {"label": label, "color": COLOURS[colour], "linestyle": line}
    return look | ({"marker": "."} if line == "none" else {}) | overrides
