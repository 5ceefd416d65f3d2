"""Score fits with the ℓ¹ penalty by their residual and their df, and walk to the best."""

from dataclasses import dataclass

import numpy as np

from noisefit.checks import Array
from noisefit.choice.sparse.path import Path
from noisefit.linear.system import Trial
from noisefit.precision import TINY

# Fits whose scores are within about this of the best all have a say in the default's λ. A lower
# temperature follows each dent in the score, and a higher one is drawn to its flatter side.
LAM_TEMPERATURE = 8
MOST_STRIDES = 60  # strides, in each direction


def check_rule(rule: str, level_given: bool) -> None:
    if rule not in ("auto", "gcv", "upre") and not (rule == "discrepancy" and level_given):
        raise ValueError(
            f'"{rule}" is worked out for a fit that is linear in b, and one with norm="l1" is not. '
            'Use "auto", "gcv" or "upre", or "discrepancy" with a noise_std'
        )


@dataclass(frozen=True)
class Criterion:
    """The squared error to expect in a fresh sample: SURE if the `variance` is known, or GCV."""

    rule: str
    rows: int
    variance: float | None
    price: float  # of a degree of freedom, which is one unless the noise is correlated

    def __call__(self, trial: Trial) -> float:
        df = self.charged(trial) if self.rule == "auto" else trial.df
        if self.rule == "discrepancy":
            return trial.rss / self.rows
        if self.variance is None or self.rule == "gcv":
            return trial.rss * self.rows / (self.rows - df) ** 2 if df < self.rows else np.inf
        return (trial.rss + 2 * self.variance * df) / self.rows

    def charged(self, trial: Trial) -> float:
        """The df that the default charges for. Two surcharges keep it from too small a λ.

        The lowest of many ragged scores is too low, so it adds √df, which is about df's scatter.
        And a wild x can predict well. Were Lx drawn from the Laplace law that λ stands for, each
        df would add τ² to the penalty. A fit with less pays the log-likelihood that it loses.
        """
        variance = self.variance or trial.rss / max(self.rows - trial.df, 1)
        share = min(trial.penalty / (self.price * variance * trial.df + TINY), 1) or 1
        return self.price * (trial.df * (share - np.log(share)) + np.sqrt(trial.df))

    def score(self, trial: Trial) -> float:
        """The same on the scale of AIC, where a degree of freedom costs about two."""
        logged = np.log(self(trial) + TINY)
        if self.rule == "discrepancy":
            logged = abs(logged - np.log(self.variance or TINY))
        return self.rows * logged


def choose(path: Path, criterion: Criterion, given: Array | None) -> tuple[Array, Array, float]:
    """The values of λ that were tried, the criterion at each, and the choice."""
    trials = walk(path, criterion) if given is None else sorted(map(path.fit, given[::-1]))
    lams, curve, scores = np.transpose([(t.lam, criterion(t), criterion.score(t)) for t in trials])
    best = scores.argmin()
    if criterion.rule == "discrepancy" and given is None:
        return lams, curve, np.interp(criterion.variance, curve, lams)
    if given is not None or best in (0, len(lams) - 1):
        return lams, curve, lams[best]
    near = slice(None) if criterion.rule == "auto" else slice(best - 1, best + 2)
    return lams, curve, centre(lams[near], scores[near] - scores[best])


def walk(path: Path, criterion: Criterion) -> list[Trial]:
    """Raise λ and then lower it, each until the score has no say or the fit has reached a limit.

    A counted df is ragged and cheap, so it is sampled twice as finely as a probed one.
    The trials come back in order of λ, and end with the first that has no penalty left.
    """
    trials = [path.fit(path.lam)]
    stride = np.sqrt(2) if path.problem.counted else 2

    def beaten(trial: Trial) -> bool:
        return criterion.score(trial) > min(map(criterion.score, trials)) + 5 * LAM_TEMPERATURE

    for _ in range(MOST_STRIDES):
        top = trials[-1]
        # With few rows left over GCV is erratic, and a high score is no reason to stop.
        if not top.penalty or (beaten(top) and top.df < criterion.rows / 2):
            break
        trials.append(path.fit(stride * top.lam))
    for _ in range(MOST_STRIDES):
        if beaten(trials[0]) or not path.converged:
            break
        trials.insert(0, low := path.fit(trials[0].lam / stride))
        if low.penalty and criterion.rows * (trials[1].rss - low.rss) < low.rss / LAM_TEMPERATURE:
            break
    return trials[: 1 + sum(trial.penalty > 0 for trial in trials)]


def centre(lams: Array, excess: Array) -> float:
    """The mean of log λ, with weights that fall exponentially in a score's `excess` over the best.

    The temperature is never below the gap between the two best scores. Even a sharp minimum is
    then placed between the trials, close to where a parabola through them would be lowest.
    """
    weights = np.exp(-excess / np.clip(np.sort(excess)[1], LAM_TEMPERATURE, 1 / TINY))
    return float(np.exp(np.average(np.log(lams), weights=weights)))
