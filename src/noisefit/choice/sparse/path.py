"""One column's fits with the penalty λ‖Lx‖₁, each started from the one before."""

import numpy as np

from noisefit.checks import Array
from noisefit.choice.sparse.problem import SparseProblem
from noisefit.linear.admm import SIGN, Copy, admm
from noisefit.linear.probes import probes_for, signs
from noisefit.linear.system import Trial
from noisefit.precision import EPSILON, TINY

NUDGE = 0.3  # of the noise level. A large one smooths df, and stands clear of the solver's error
# The range, in noise levels, over which single precision leaves the noise its digits.
SINGLE_RANGE = 1e4
# The disagreement that may remain in a large and busy fit, as a share of the residual. One with
# fewer unknowns than MANY_UNKNOWNS is held to less, since its steps are cheap. So is one that is
# mostly zeros, whose few edges creep into place.
TOLERANCE = 1e-3
MANY_UNKNOWNS = 10_000


class Path:
    """It starts from a quadratic fit `x`, given with its λ, its df and the noise `level`.

    Where df is no count, nudged copies of the data are fitted in step with the data themselves:
    the Monte-Carlo divergence of Ramani, Blu and Unser (2008). The solver works in noise levels.
    """

    def __init__(
        self, problem: SparseProblem, j: int, x: Array, lam: float, df: float, level: float
    ) -> None:
        self.problem = problem
        self.level = level
        self.lam = level * lam  # if both penalties stand for priors of about the same spread
        system, b = problem.system, problem.system.b[:, [j]] / level
        self.probes = signs(len(b), 0 if problem.counted else probes_for(df), problem.seed)
        self.b = np.hstack([b, b + NUDGE * self.probes])
        u = np.tile(x[:, None] * problem.sizes / level, self.b.shape[1])
        tame = 1 / SINGLE_RANGE < np.abs(u).max() < SINGLE_RANGE and np.abs(b).max() < SINGLE_RANGE
        # Single precision halves the time of a large blur.
        if tame and system.ridge and system.size >= MANY_UNKNOWNS:
            u = u.astype(np.float32)
        self.ridge = problem.ridge(self.b, u)
        tie = float(lam / np.median(problem.sizes)) ** 2
        self.copies = [Copy(problem.term, u, tie)]
        if problem.nonnegative and system.penalty:
            self.copies.append(Copy(SIGN, u, tie))
        self.rss = (problem.rows - df) ** 2 / problem.rows  # about what the quadratic fit left
        self.share = 1.0  # of the entries of Lx that are not zero

    def fit(self, lam: float, final: bool = False) -> Trial:
        problem, system = self.problem, self.problem.system
        for copy in self.copies:  # the multipliers grow with λ, so this leaves v about right
            copy.tie *= float(np.clip(lam / (self.lam + TINY), 1 / 4, 4))
        self.lam = lam
        ease = max(min(system.size / MANY_UNKNOWNS, 1), MANY_UNKNOWNS**-0.5)
        enough = TOLERANCE * max(self.rss, 1 / problem.rows)
        enough *= min(ease**1.5, max(2 * self.share, MANY_UNKNOWNS**-0.25) ** 3)
        aim = enough * ease**2.5 if final else enough
        weight = max(float(lam / self.level), EPSILON)
        u, gap = admm(self.ridge, self.copies, weight, aim, problem.clock)
        self.converged = gap <= enough
        if problem.nonnegative or not system.penalty:  # a copy of u itself has exact zeros
            u = self.copies[-1].z
        self.u = u[:, :1].astype(float) * self.level / problem.sizes
        fitted = system.forward(u)
        self.rss = float(np.sum((fitted[:, 0] - self.b[:, 0]) ** 2))
        copy = self.copies[0]
        z = copy.z[..., 0]
        penalty = copy.tie * float(np.sum((copy.v[..., 0] - z) * z))  # z times its multiplier
        used = np.count_nonzero(z)
        self.share = used / z.size
        df = used + problem.free
        if not problem.counted:
            moved = np.vdot(self.probes, fitted[:, 1:] - fitted[:, :1])
            df = moved / NUDGE / self.probes.shape[1] + problem.intercepts
        df = float(np.clip(df, 0, problem.rows))
        return Trial(lam, self.rss * self.level**2, df, penalty * self.level**2)
