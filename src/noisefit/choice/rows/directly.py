"""Judge data whose rows are neighbouring samples of x, as `smooth` and `denoise` would.

Such a model can fit any one row, so its residuals cannot tell a spike from a feature, or smooth
noise from a signal. The readings themselves can.
"""

from collections.abc import Iterator

import numpy as np

from noisefit.choice.auto.bins import UNDAMPED
from noisefit.choice.case import Case
from noisefit.choice.rows.part import Part
from noisefit.models.protocol import Decomposed
from noisefit.noise.readings import Readings
from noisefit.noise.record import judge_record

# Samples in which to read it unasked; in fewer, any rough signal passes for noise.
SHORTEST_READ = 100
SUSPECT = 1 / 3  # the chance of correlation that is too low to act on, and yet worth a remark
ORDERLY = 0.6  # of b's spread: a higher reading may only mean that the unknowns are in no order


def judged_directly(part: Part) -> Iterator[Part]:
    """A part for each column, with the level that its readings show."""
    case, bound = part.case, part.case.bound
    weights = np.broadcast_to(bound.weights, len(bound.data))
    rows = np.flatnonzero(weights)
    if isinstance(bound, Decomposed):
        rows = rows[np.argsort(bound.places()[rows], kind="stable")]
    for j, b in enumerate(bound.data.T):
        record = Readings(1.0 * np.arange(len(rows)), b[rows], weights[rows])
        found = judge_record(record, case.white)
        factors, outliers = np.ones(len(b)), np.zeros(len(b), bool)
        factors[rows], outliers[rows] = found.factors, found.outliers
        chance = found.correlation.chance
        # Without a penalty on roughness, only the white part of the noise can be told from x.
        if found.correlation.rho and not bound.spectrum.free:
            found, chance = judge_record(record, white=True), 0
        levels = found.levels(found.level, len(rows) / 3)[:, None]
        spread = np.sqrt(np.mean(weights[rows])) * b[rows].std()
        ordered = len(rows) >= SHORTEST_READ and (
            bound.spectrum.free or found.level < ORDERLY * spread
        )
        outliers |= part.noise.outliers
        new = part.reweighted([j], factors, outliers=outliers, follows=found.follows)
        # Where noise that is kept would be magnified, a lesser chance of correlation counts.
        innocent = in_view(case) and chance * damping(case) ** 2 < 1 - chance
        legible = ordered and (innocent or found.correlation.rho or not in_view(case))
        white, reading = case.white or innocent, levels if legible else None
        yield new.with_case(white=white, reading=reading, suspect=chance > SUSPECT)


def damping(case: Case) -> float:
    """The ratio of the model's strongest response to its weakest."""
    gains = case.spectrum.sigma / case.spectrum.lengths
    return float(gains.max() / gains.min()) if gains.size else np.inf


def in_view(case: Case) -> bool:
    return damping(case) ** 2 < UNDAMPED
