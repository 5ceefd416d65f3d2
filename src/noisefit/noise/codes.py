"""Values such as −9999 or 1e20, which a file holds in place of a missing reading."""

import numpy as np

from noisefit.checks import Array, Mask
from noisefit.linear.sweep import thinned
from noisefit.noise.conventions import CROWD
from noisefit.precision import FRAGILE
from noisefit.ties import equal_to, tie_labels

REMOTE = 10  # times the range of all other values, at which a repeated one is a code


def missing_codes(y: Array) -> Mask:
    """Mark the rows that share one value far from a crowd of different ones."""
    for value in y.min(), y.max():
        same = equal_to(y, value)
        rest = y[~same]
        if 1 < same.sum() < len(y) / 4 and np.abs(rest - value).min() > REMOTE * np.ptp(rest):
            return same & (tie_labels(thinned(rest)).max() > CROWD)
    return np.zeros(len(y), bool)


def refuse_codes(picture: Array) -> None:
    """Refuse a picture with a value so large that the others would lose their digits beside it.

    A smaller one that repeats is no proof of a code, since it may be the ink of a caption.
    """
    value = max(picture.min(), picture.max(), key=abs)
    if FRAGILE * abs(value) > 1:
        rest = np.abs(picture[picture != value]).max(initial=0)
        if 0 < rest < FRAGILE * abs(value):
            raise ValueError(
                f"the picture holds {value:g}, and no other value beyond {rest:.3g}. If that is a "
                'code for a missing pixel, fill those pixels in first. If not, pass noise="white"'
            )
