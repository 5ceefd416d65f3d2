"""All the explanations that one model admits, and the weighing of them against its data."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from noisefit.checks import Array
from noisefit.choice.auto import cycles
from noisefit.choice.auto.bins import pool
from noisefit.choice.auto.data import Data, batches, joined, overwrite, some
from noisefit.choice.auto.evidence import (
    Colours,
    Explanations,
    Likelihood,
    coloured_noise,
    log_sum,
    white_noise,
)
from noisefit.choice.auto.signals import STRENGTH_STEPS, Signals, fading, plateaus
from noisefit.choice.auto.summary import Summary, sum_up
from noisefit.models.protocol import Bound
from noisefit.noise import colours
from noisefit.noise.conventions import BAYES_FACTOR
from noisefit.noise.correlation import DOUBT

# In fewer samples, a plateau beneath coloured noise would account for almost any spectrum.
LONG_RECORD = 1000


class Prior:
    """Signals and colours of noise. Most data never call for the colours, so those are lazy."""

    def __init__(self, bound: Bound) -> None:
        spectrum = bound.spectrum
        self.bound = bound
        self.bins = pool(bound)
        self.likelihood = Likelihood(self.bins.counts, spectrum.spare)
        self.white = white_noise(spectrum, self.bins)
        power_laws = fading(spectrum, self.bins)
        wave, texture, pulse = plateaus(self.bins)
        self.signals = power_laws + wave + texture + pulse
        self.under_colours = power_laws if spectrum.samples < LONG_RECORD else power_laws + wave

    @cached_property
    def every_colour(self) -> Colours:
        return coloured_noise(self.bound, self.bins, colours.every_colour, len(colours.RECURSIONS))

    def log_bayes_factor(self, data: Data) -> Array:
        """For correlated noise against white, (k,), roughly and quickly from a few colours."""

        def evidence(kinds: Colours) -> Array:
            parts = (self.likelihood.screen(self.under_colours, kinds, b) for b in batches(data))
            return log_sum(np.hstack(list(parts)))

        few = coloured_noise(self.bound, self.bins, colours.few_colours, len(colours.MILD))
        return evidence(few) - evidence(self.white)

    def judge(self, data: Data, rivals: Colours | None = None) -> Summary:
        """Sum up under white noise or, if the evidence is clear, under one of its `rivals`.

        A column with peaks in its spectrum is judged again as a cycle, and the likelier one stands.
        """
        summary = joined([self.weigh(each, self.signals, rivals) for each in batches(data)])
        peaks = cycles.peak_bins(self.bins, data.power)
        for j in np.flatnonzero(peaks.any(axis=0)):
            lines = cycles.lines(self.bins, data.power[:, j], peaks[:, j])
            cyclic = self.weigh(some(data, [j]), lines, None)
            if cyclic.evidence[0] > summary.evidence[j]:
                overwrite(summary, [j], cyclic)
        return summary

    def weigh(self, data: Data, signals: Signals, rivals: Colours | None) -> Summary:
        """Weigh `signals` in white noise against the rival colours."""
        white = self.likelihood.weigh(signals, self.white, data)
        if rivals is None:
            return sum_up(white, self.bins, data, white.log_weight, white.log_weight)
        coloured = self.coloured(data, rivals, white)
        handicap = np.log(BAYES_FACTOR)
        clear = coloured.evidence - handicap > white.evidence
        believed = np.where(clear, coloured.log_weight - handicap, -np.inf)
        beliefs = np.vstack([white.log_weight, believed])
        doubts = np.vstack([white.log_weight, coloured.log_weight + np.log(DOUBT)])
        return sum_up(white + coloured, self.bins, data, beliefs, doubts)

    def coloured(self, data: Data, rivals: Colours, white: Explanations) -> Explanations:
        """A picture's grain gets no credit for what the scene alone explains just as well.

        No shape fits a real scene, and any colour can mend a part of that misfit. So a grain
        must also mend more of it than it leaves.
        """
        if self.bound.data.ndim <= 2:
            return self.likelihood.weigh(self.under_colours, rivals, data)
        # Many samples fix a strength closely, so a grain could win by filling the gap between two.
        signals = fading(self.bound.spectrum, self.bins, 4 * STRENGTH_STEPS)
        innocent = self.likelihood.weigh(signals, self.white, data)
        found = self.likelihood.weigh(signals, rivals, data)
        unearned = np.maximum(innocent.evidence - white.evidence, 0)
        unearned += self.likelihood.misfit(found, data)
        return replace(found, log_weight=found.log_weight - unearned)
