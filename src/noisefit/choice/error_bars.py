"""Error bars, and the band that they give at any level. A fit and a curve both use them."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import chdtri, ndtr, ndtri, stdtrit

from noisefit.checks import Array, Mask
from noisefit.choice.search import bisect
from noisefit.noise.scale import COVERAGE, TAILS
from noisefit.precision import EPSILON

FEWEST_DOF = 4  # a wider interval reflects rival explanations, which the variance already counts
MOST_DOF = 1e12  # as good as normal
HALVINGS = 20  # of the range in which a mixture's quantile lies


@dataclass(frozen=True)
class ErrorBars:
    """How far each entry of an estimate may be from the truth.

    Its error has two parts, noise and bias. The s rival explanations of the data agree on how
    a part is shared among the entries, and differ on its size.
    """

    centre: Array  # (..., k)
    variances: Array  # (2, ..., k), which broadcasts to the centre
    stretches: Array  # (2, s, k) each explanation's standard deviation over the one above
    dof: Array  # (k,) of the estimate of the noise level

    def band(self, level: float = COVERAGE) -> Array:
        """The low and high ends, (2, ..., k), that hold each entry with probability `level`."""
        if not isinstance(level, Real) or not 0 < level < 1:
            raise ValueError(f"level must be a number between 0 and 1, such as 0.9, not {level!r}")
        tail = (1 - float(level)) / 2
        parts = zip(self.variances, self.stretches, strict=True)
        square = sum(variance * stretch(each, tail) ** 2 for variance, each in parts)
        reach = -stdtrit(self.dof, tail) * np.sqrt(square)
        return np.array([self.centre - reach, self.centre + reach])

    def replaced(self, columns: Mask, other: "ErrorBars") -> "ErrorBars":
        """These bars, with the `other`'s in some columns."""
        pairs = zip(vars(other).values(), vars(self).values(), strict=True)
        return ErrorBars(*(np.where(columns, *pair) for pair in pairs))


def student(centre: Array, variance: Array, dof: Array) -> ErrorBars:
    """Error bars from one account of the whole squared error: Student's t about each entry."""
    return ErrorBars(centre, np.array([variance, np.zeros_like(variance)]), np.ones((2, 1, 1)), dof)


def student_factors(dof: Array | float, count: int, rng: np.random.Generator) -> Array:
    """What turns normal draws into Student's. They move smoothly with `dof`."""
    return np.sqrt(dof / chdtri(dof, rng.random(count)))


def stretch(deviations: Array, tail: float) -> Array:
    """An even mixture of normals' quantile over the standard one's, for each of (s, k) columns."""
    sizes = np.maximum(deviations, EPSILON)

    def enough(trial: Array) -> Mask:
        return ndtr(ndtri(tail) * trial / sizes).mean(axis=0) <= tail

    return bisect(enough, sizes.min(axis=0), sizes.max(axis=0), HALVINGS)


def implied_dof(noise_interval: Array) -> Array:
    """How many samples would give the noise level this 90% interval, (2, ...)."""
    low, high = noise_interval
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.log(high / low) / (2 * ndtri(TAILS[1]))  # of log τ, which is 1/√(2·dof)
        return np.clip(np.nan_to_num(0.5 / spread**2, nan=MOST_DOF), FEWEST_DOF, MOST_DOF)
