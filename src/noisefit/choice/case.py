"""A bound model together with the user's options: what every rule is given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisefit.checks import Array, nonnegative, per_column
from noisefit.choice.auto.posterior import Posterior, posterior
from noisefit.choice.search import search_range
from noisefit.linear.spectrum import Spectrum
from noisefit.models.protocol import Bound


@dataclass(frozen=True, eq=False)
class Case:
    """A model bound to k columns of data, and options. Results are computed when first read."""

    bound: Bound
    noise_std: Array | None = None  # (k,), if the user gave it
    given_lams: Array | None = None  # (p,) rising, if the user gave them
    folding: dict[str, Any] = field(default_factory=dict)  # options for `Decomposed.kfold`
    white: bool = False  # whether the noise is taken to be white, whatever the evidence
    reading: Array | None = None  # (3, k) the level and its interval, if the rows show it directly
    suspect: bool = False  # whether they may well be correlated, though they are fitted as white
    vouched: bool = False  # whether the rows look white, and say more of that than residuals can

    def in_column(self, j: int) -> str:
        """For a message about one of several columns."""
        return f" in column {j}" if self.bound.data.shape[-1] > 1 else ""

    @cached_property
    def spectrum(self) -> Spectrum:
        spectrum = self.bound.spectrum
        if self.noise_std is None and spectrum.samples == spectrum.free:
            raise ValueError(
                "the unpenalised part of the model fits every sample exactly, so the data say "
                "nothing about the noise or lam. Add rows, or give noise_std"
            )
        return spectrum

    @cached_property
    def lams(self) -> Array:
        return search_range(self.spectrum.sigma) if self.given_lams is None else self.given_lams

    @cached_property
    def posterior(self) -> Posterior:
        """What the default rule makes of the data."""
        return posterior(self.bound, self.lams, self.noise_std, self.reading, white=self.white)


def prepare(
    bound: Bound, noise_std: ArrayLike | None = None, lams: ArrayLike | None = None, **folding: Any
) -> Case:
    """Check the user's options."""
    level = None if noise_std is None else per_column(noise_std, "b", bound.data.shape[-1])
    grid = None if lams is None else np.unique(nonnegative("lams", lams, (0, 1)))
    return Case(bound, level, grid, folding)


def fold_options(name: str, folds: Any, scheme: str | None, rng: Any) -> dict[str, Any]:
    """The options for k-fold that were given. Any other rule would silently ignore them."""
    given = {key: v for key, v in (("folds", folds), ("scheme", scheme)) if v is not None}
    if given and name != "kfold":
        raise ValueError(f'folds and scheme apply only to "kfold", not to "{name}"')
    return {**given, "rng": rng}
