"""Random vectors, with which to measure a matrix that can only be multiplied by.

For a vector z of random signs, zᵀHz is an unbiased estimate of the trace of H: Hutchinson's
(1990), after Girard's (1989) with Gaussian numbers.
"""

from math import ceil

import numpy as np

from noisefit.checks import Array

# One probe reads df to within a share √(2/df). More are drawn until they have seen this many
# degrees of freedom between them, which makes that 4%, or half the data's own scatter in df.
ENOUGH_DF = 1_000
MAX_PROBES = 8  # by when the noise in the data matters far more
PROBE_TOLERANCE = 0.2  # the relative error left in a solve with a probe, whose own luck is larger
GOLDEN_STRIDE = (5**0.5 - 1) / 2  # a step round a circle that falls in with no period


def signs(rows: int, columns: int = 1, rng: np.random.Generator | int = 0) -> Array:
    """Independent ±1. Without an `rng` they are the same at every call."""
    return np.random.default_rng(rng).choice([-1.0, 1.0], (rows, columns))


def probes_for(df: float) -> int:
    """How many probes to draw in all, if the first reads `df`."""
    return min(MAX_PROBES, ceil(ENOUGH_DF / max(df, 1)))
