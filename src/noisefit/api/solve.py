"""Solve a noisy linear problem, choosing λ from the data."""

import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from noisefit.api.fit import Fit, assemble
from noisefit.api.lots import in_lots
from noisefit.checks import aligned, few_lams, one_of
from noisefit.choice.case import Case, fold_options, prepare
from noisefit.choice.nonnegative.result import constrain
from noisefit.choice.outcome import Outcome, decide
from noisefit.choice.rows.settle import settle, unsettled
from noisefit.choice.rules import ROW_BY_ROW, RULES
from noisefit.choice.sparse.result import sparsify
from noisefit.choice.sparse.search import check_rule
from noisefit.models.select import bind
from noisefit.noise.arrays import NOISE_MODELS


def solve(
    A: Any,
    b: ArrayLike,
    rule: str = "auto",
    *,
    noise_std: ArrayLike | None = None,
    noise: str = "auto",
    L: ArrayLike | None = None,
    norm: str = "l2",
    weights: ArrayLike | None = None,
    intercept: bool = False,
    nonnegative: bool = False,
    lams: ArrayLike | None = None,
    folds: int | ArrayLike | None = None,
    scheme: str | None = None,
    rng: Any = 0,
    progress: bool | None = None,
    executor: Executor | None = None,
) -> Fit:
    """Minimise Σ wᵢ(Ax + β − b)ᵢ² + λ²‖Lx‖², with λ chosen from the data.

    Parameters
    ----------
    A : (m, n) array, sparse matrix, operator, Tikhonov or Blur
        An array, or a small sparse matrix, is decomposed. A large sparse matrix, or anything
        that `scipy.sparse.linalg.aslinearoperator` takes, is used only through products with
        A and Aᵀ; "loo", "kfold" and "ncp" then refuse it. Pass a `Tikhonov` to use one
        decomposition for several calls.
    b : (m,) or (m, k) array
        Each column gets its own λ and noise level. Columns whose noise is uneven in the same way
        share their weights. For a `Blur`, the image, with any channels last.
    rule : str
        - "auto": the least expected error in x, averaged over explanations of the data.
        - "discrepancy": a residual norm of √m·`noise_std`. It applies no safety factor, and a
          level that is too low is ruinous, so pass `1.2 * tau` for a known level `tau`. Given
          no level, it takes the corrected leave-one-out estimate.
        - "loo", "kfold", "gcv": the least cross-validated error.
        - "gcv_rightmost": GCV's local minimum at the largest λ.
        - "gcv_robust": GCV times 0.1 + 0.9·tr(H²)/m, for the hat matrix H.
        - "upre": the least unbiased risk estimate, which is SURE for this fit. Given no
          level, it takes the one from "auto".
        - "reml": the greatest restricted likelihood.
        - "lcurve": the corner of the L-curve.
        - "quasi_optimality": where Lx changes least with log λ.
        - "ncp": the whitest residual, by its normalised cumulative periodogram.
    noise_std : float or (k,) array, optional
        The noise's standard deviation in a sample of weight one, if you know it.
        It guides "auto", "discrepancy" and "upre"; the other rules need no level.
    noise : {"auto", "white"}
        With "auto", the default rule also judges the noise. On clear evidence it leaves out
        repeated rows and outliers, weights noise that is uneven, and allows for correlation;
        the fit says so when printed. "white" takes the rows and their weights as they stand,
        as the other rules always do.
    L : (q, n) array, sparse matrix or operator, optional
        The penalty, which may have a null space; see `difference`. Default: the identity.
    norm : {"l2", "l1"}
        With "l1", minimise ½Σ wᵢ(Ax + β − b)ᵢ² + λ‖Lx‖₁, which makes many entries of Lx zero.
        With no L that is the lasso, and scikit-learn's `alpha` is λ/m. With first differences, or
        a `Blur`, it is total variation: isotropic for a picture or stack, whose L must be
        `difference(shape)` or a multiple. It keeps edges, and turns a smooth x into stairs.
        "auto" then scores the error in Ax, by SURE given a `noise_std` and by GCV if not. The
        other rules are "gcv", "upre", and "discrepancy" with a `noise_std`. There is no band. Past
        a few thousand unknowns, x is found only to well within its own noise.
    weights : (m,) array, optional
        Row i has noise variance noise_std²/wᵢ. A zero weight drops the row from the fit.
    intercept : bool
        Whether to fit an unpenalised constant β.
    nonnegative : bool
        Whether to keep every entry of x at or above zero; β stays free. The rule's λ is then
        moved until the penalty per degree of freedom is what it was without the constraint,
        or for "discrepancy" until the residual matches. `df`, the noise level and the band are
        the constrained fit's, and `criterion` remains the unconstrained curve. For a small matrix,
        "auto" exempts from the penalty a few entries that tower over the rest, and names them.
        With norm="l1", the constrained fits themselves are scored.
    lams : float or (p,) array, optional
        The only values of λ to consider, at most 100,000; zero is allowed. By default
        λ is searched continuously, over a range set by the singular values.
    folds : int or (m,) array, optional
        For "kfold": how many folds, four unless given, or each row's fold.
    scheme : {"interleaved", "random", "blocked"}, optional
        For "kfold": how rows are dealt into a number of folds. Default: interleaved.
    rng : int or numpy.random.Generator
        The seed of anything random, so that a call can be repeated.
    progress : bool, optional
        Whether an iteration reports its progress, on stderr. By default it does once it is slow.
        So does a count of the columns.
    executor : concurrent.futures.Executor, optional
        On which to solve the columns of b, in lots. The results are the same without it. For
        processes, A must pickle.

    Returns
    -------
    Fit
        The solution, λ, the noise level and diagnostics. Print it, or call its `plot`.

    Examples
    --------
    >>> import noisefit as nf
    >>> A = [[1, 0], [1, 1], [1, 2], [1, 4]]
    >>> fit = nf.solve(A, [1, 3, 4, 9], "loo", lams=[0, 1])
    >>> print(fit.lam, fit.x.round(2))
    0.0 [0.8  1.97]
    """
    one_of("rule", rule, RULES)
    one_of("norm", norm, ("l2", "l1"))
    if norm == "l1":
        check_rule(rule, noise_std is not None)
    model = {"L": L, "weights": weights, "intercept": intercept, "rng": rng, "progress": progress}
    model["needs_rows"] = rule in ROW_BY_ROW or (rule == "discrepancy" and noise_std is None)
    case = pose(A, b, model, noise, noise_std, lams, fold_options(rule, folds, scheme, rng))
    work = partial(apply_rule, rule, norm, nonnegative, rng, progress)
    dear = nonnegative or norm == "l1"
    quick = rule != "auto" and not dear and executor is None
    outcomes = work(case) if quick else in_lots(work, case, dear, executor, progress)
    warn(outcome.caveat() for outcome in outcomes)
    return assemble(rule, case, outcomes, A, b)


def apply_rule(
    rule: str, norm: str, nonnegative: bool, rng: Any, progress: bool | None, case: Case
) -> list[Outcome]:
    parts = settle(case) if rule == "auto" else unsettled(case)
    if norm == "l1":
        return [sparsify(part, rule, nonnegative, rng, progress) for part in parts]
    outcomes = [decide(RULES[rule], part) for part in parts]
    return [*constrain(outcomes, rule, rng, progress)] if nonnegative else outcomes


def warn(caveats: Iterable[str | None]) -> None:
    """Pass the models' caveats on to whoever called `solve` or `estimate_noise`."""
    for caveat in dict.fromkeys(caveats):
        if caveat:
            warnings.warn(caveat, RuntimeWarning, stacklevel=3)


def pose(
    A: Any,
    b: ArrayLike,
    model: dict[str, Any],
    noise: str,
    noise_std: ArrayLike | None,
    lams: ArrayLike | None,
    folding: dict[str, Any],
) -> Case:
    """Check what `solve` and `estimate_noise` are given, and bind the model to the data."""
    one_of("noise", noise, NOISE_MODELS)
    few_lams("lams", lams)
    aligned(A=A, b=b, weights=model["weights"], folds=folding.get("folds"))
    return replace(prepare(bind(A, b, **model), noise_std, lams, **folding), white=noise == "white")
