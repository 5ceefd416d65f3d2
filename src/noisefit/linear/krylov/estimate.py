"""Estimate a spectrum by Lanczos quadrature: the data give the power, and a probe the counts.

A vector of random signs has the same expected power, one, along every singular vector. So its
quadrature counts the singular values, and gives df as the data's gives the residual. Golub and
von Matt (1997) compute GCV in this way, in "Generalized cross-validation for large-scale problems".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from noisefit.checks import Array
from noisefit.linear.krylov.align import align
from noisefit.linear.krylov.generalised import DIMENSION, GeneralisedKrylov
from noisefit.linear.krylov.golub_kahan import GolubKahan
from noisefit.linear.krylov.preconditioner import Preconditioner
from noisefit.linear.krylov.projected import Projected
from noisefit.linear.krylov.quadrature import RANGE, Quadrature
from noisefit.linear.probes import probes_for, signs
from noisefit.linear.spectrum import Spectrum
from noisefit.linear.system import System
from noisefit.progress import reported

MAX_KRYLOV_STEPS = 2_000  # from one vector; its small matrix then takes 64 MB to decompose
MIN_KRYLOV_STEPS = 16  # with 10, the noise read from a very noisy scan was up to a tenth out
# The pilot takes the largest λ whose GCV is within this many times 1/√m of the least. A score's
# own scatter is five times that; with no allowance, a level curve was followed down for nothing.
GCV_ALLOWANCE = 0.3
LEAST_LEFT = 0.05  # of the rows; a fit that leaves fewer interpolates, and its GCV is all error
# Directions are kept, so that a residual at any λ costs one product and a solve has a head start.
KEPT_NUMBERS = 2**25  # for several columns together, beyond which no direction is kept

Process = GolubKahan | GeneralisedKrylov


@dataclass(frozen=True)
class SpectrumEstimate:
    """A spectrum that is accurate for the λ that each of k columns is likely to need."""

    spectrum: Spectrum
    probe: Array  # (m,) the first vector of random signs
    projections: list[Projected | None]  # for each column and then that probe, if there was room
    reach: Array  # (2, k + 1) the least and greatest λ that it serves, for each of those
    steps: int  # the most that any of them took
    resolved: bool  # False if the steps ran out first, or rounding set in


def estimate_spectrum(
    system: System,
    free: Array,
    preconditioner: Preconditioner,
    seed: int,
    wanted: Array | None = None,
    progress: bool | None = False,
) -> SpectrumEstimate:
    """Step until the sums are accurate at GCV's λ, and at any that are `wanted`."""
    rows, k = system.b.shape
    rng = np.random.default_rng(seed)
    clock = reported(iter(int, 1), "Estimating the spectrum, step", progress)
    balance = preconditioner.balance
    room = DIMENSION * (k == 1 or DIMENSION * system.size * (k + 1) <= KEPT_NUMBERS)

    def start(vector: Array, kept: int) -> Process:
        if system.penalty:
            return GeneralisedKrylov(system, vector, preconditioner)
        return GolubKahan(system, vector, kept)

    def draw() -> Array:
        z = signs(rows, 1, rng)[:, 0]
        return z - free @ (free.T @ z)

    z = draw()
    probe = start(z, room)
    data, projections, lams, reach, steps, resolved = [], [], [], [], 0, True
    for j, b in enumerate(system.b.T):
        column = start(b, room)
        lam = balance
        while advance([column, probe], lam, clock):
            lam = pilot(column.quadrature(), probe.quadrature(), rows, balance)
        resolved &= lam > 10 * balance / RANGE or not probe.quadrature().outside > 0.5
        if wanted is not None:
            lam = float(np.clip(wanted[j], balance / RANGE, balance * RANGE))
            finish([column, probe], [lam], clock)
        resolved &= column.resolves(lam) and probe.resolves(lam)
        lows, highs = zip(column.reach(lam), probe.reach(lam), strict=True)
        data.append(column.quadrature())
        projections.append(column.projected() if room else None)
        lams.append(lam)
        reach.append([max(lows), min(highs)])
        steps = max(steps, column.steps, probe.steps)
    projections.append(probe.projected() if room else None)
    low, high = np.transpose(reach)

    probes = [probe.quadrature()]
    for _ in range(1, probes_for(rows - probes[0].objective(np.array(max(lams))))):
        probe = start(draw(), 0)
        finish([probe], lams, clock)
        probes.append(probe.quadrature())
    clock.close()
    rank = system.size - preconditioner.null.shape[1]
    spectrum = align(probes, data, low, rows, free.shape[1], rank)
    if probes[0].outside + probes[0].weight[probes[0].sigma < min(lams)].sum() < 0.5:
        low = 0 * low  # no singular value is left for a smaller λ to find
    served = np.array([[*low, low.min()], [*high, high.max()]])
    return SpectrumEstimate(spectrum, z, projections, served, steps, bool(resolved))


def advance(processes: list[Process], lam: float, clock: Iterator[int]) -> bool:
    """Step those that are not yet accurate at `lam`, and say whether there were any.

    Each takes an eighth as many steps again, and later more, so that its quadrature costs little.
    """
    behind = [each for each in processes if each.steps < MIN_KRYLOV_STEPS or not each.resolves(lam)]
    behind = [each for each in behind if each.steps < MAX_KRYLOV_STEPS]
    for each in behind:
        more = 2 + each.steps // 8 + each.steps**2 // MAX_KRYLOV_STEPS
        for _ in islice(clock, min(more, MAX_KRYLOV_STEPS - each.steps)):
            each.step(lam)
    return bool(behind)


def finish(processes: list[Process], lams: list[float], clock: Iterator[int]) -> None:
    for lam in lams:
        while advance(processes, lam, clock):
            pass


def pilot(data: Quadrature, probe: Quadrature, rows: int, balance: float) -> float:
    """GCV's λ, near enough. It tends to lie a little below that of any other sound rule."""
    if not data.sigma.size or not probe.sigma.size:
        return balance
    low = balance / RANGE
    high = np.clip(30 * max(data.sigma[-1], probe.sigma[-1]), balance, balance * RANGE)
    lams = np.geomspace(low, high, 2 + int(8 * np.log10(high / low)))
    left = probe.objective(lams)
    gcv = np.where(left >= min(LEAST_LEFT * rows, left[-1]), data.rss(lams) / left**2, np.inf)
    return float(lams[gcv <= gcv.min() * (1 + GCV_ALLOWANCE / np.sqrt(rows))][-1])
