"""Pool millions of singular values into a spectrum short enough for any rule."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from noisefit.checks import Array, Indices
from noisefit.linear.spectrum import Spectrum
from noisefit.precision import ROOT_EPSILON

GROUPS = 1024  # bins, even in log σ; a spectrum no longer than this is kept exactly
FREE, OUTSIDE, FIRST_BIN = 0, 1, 2  # labels: unpenalised, out of the model's range, the first bin


@dataclass(frozen=True)
class Groups:
    """Each component's group, and what the penalised groups look like, largest σ first."""

    labels: Indices
    used: Indices  # (r,) the labels of the penalised groups that have members
    blank: Spectrum  # with no data yet. Its σ are geometric means, and its lengths those of 1/|L|

    def spectrum(self, power: Array) -> Spectrum:
        """Sum, within each group, a power that has a last axis of right-hand sides."""
        columns = power.reshape(len(self.labels), -1).T
        sums = np.column_stack([np.bincount(self.labels, each, FIRST_BIN) for each in columns])
        return replace(self.blank, power=sums[self.used], outside=sums[OUTSIDE])

    def means(self, sample: Indices, counts: Array, values: Array) -> Array:
        """The mean of a `sample`'s rows of `values` in each penalised group, and then outside.

        A group that the sample missed borrows from the next one that it did not.
        """
        size = self.used.max(initial=OUTSIDE) + 1
        members = sparse.csr_array(
            (counts, (self.labels[sample], np.arange(len(sample)))), (size, len(sample))
        )
        totals = members.sum(axis=1)
        seen = np.flatnonzero(totals)
        nearest = seen[np.minimum(np.searchsorted(seen, np.r_[self.used, OUTSIDE]), len(seen) - 1)]
        return (members @ values)[nearest] / totals[nearest, None]


def group(squares: Array, roughness: Array, counts: Array) -> Groups:
    """Group components by σ² = `squares`/`roughness`; each stands for `counts`, one or two."""
    free, outside = np.flatnonzero(roughness == 0), np.flatnonzero(squares == 0)
    with np.errstate(divide="ignore"):
        reach = 1 / roughness.ravel()
        logs = squares.ravel() * reach
        np.log(logs, out=logs)
    logs[free] = -np.inf
    top = np.nan_to_num(logs.max(), neginf=0)
    logs[free] = logs[outside] = top
    depth = np.subtract(top, logs, out=logs)
    if len(depth) <= GROUPS:
        labels = np.argsort(np.argsort(depth))
    else:
        labels = np.empty(len(depth), np.intp)
        # The faintest gain is mostly rounding error, which must not move every bin's edges.
        span = 2 ** (np.ceil(4 * np.log2(max(depth.max(), ROOT_EPSILON))) / 4)
        np.multiply(depth, (GROUPS - 1) / span, out=labels, casting="unsafe")
    labels += FIRST_BIN
    labels[free], labels[outside] = FREE, OUTSIDE
    members = np.bincount(labels, minlength=FIRST_BIN)
    fewer = labels.reshape(squares.shape)[..., counts < counts.max()]
    sizes = counts.max() * members - np.bincount(fewer.ravel(), minlength=len(members))
    used = FIRST_BIN + np.flatnonzero(members[FIRST_BIN:])

    def mean(values: Array) -> Array:
        return np.bincount(labels, values)[used] / members[used]

    sigma, lengths = np.exp((top - mean(depth)) / 2), np.sqrt(mean(reach))
    samples, none = int(sizes.sum()), np.empty(0)
    blank = Spectrum(sigma, sizes[used], none, none, samples, int(sizes[FREE]), lengths)
    return Groups(labels, used, blank)
