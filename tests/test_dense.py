"""What a bound matrix tells the rules, and the small parts beneath it, against dense algebra."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import null_space

from noisefit import Tikhonov, checks, difference
from noisefit.linear import decomposition, svd
from noisefit.linear.folds import fold_labels
from noisefit.linear.spectrum import Spectrum, complements, relative_complements
from noisefit.linear.sweep import blocks
from noisefit.linear.system import System
from noisefit.models.dense import BoundMatrix

LAM = np.array([0.3, 2.0])


@pytest.fixture(params=range(8))
def posed(request):
    """A bound matrix, its weighted design with any constant column, and its padded penalty."""
    wide, smooth, intercept = (request.param >> bit & 1 for bit in range(3))
    rng = np.random.default_rng(request.param)
    m, n = (7, 10) if wide else (12, 5)
    w = np.r_[0, rng.uniform(0.5, 3, m - 1)]
    L = difference(n, 2) if smooth else None
    model = Tikhonov(rng.standard_normal((m, n)), L, w, bool(intercept))
    penalty = np.pad(difference(n, 2 * smooth), [(0, 0), (0, intercept)])
    return (
        BoundMatrix(model, rng.standard_normal((m, 2))),
        model.design * w[:, None] ** 0.5,
        penalty,
    )


def test_solution_residuals_and_variance(posed):
    bound, A, L = posed
    n, used = bound.model.shape[1], bound.weights > 0
    b = bound.data * bound.weights[:, None] ** 0.5
    solution, residuals, variance = bound.solve(LAM), bound.residuals(LAM), bound.variance(LAM)
    for j, lam in enumerate(LAM):
        inverse = np.linalg.inv(A.T @ A + lam**2 * L.T @ L)
        x = inverse @ A.T @ b[:, j]
        assert_allclose([*solution.x[:, j], solution.intercept[j]], [*x[:n], x[n:].sum()])
        assert_allclose(bound.fitted(solution)[:, j], bound.model.design @ x)
        assert_allclose(residuals.values[:, j], b[:, j] - A @ x)
        assert_allclose(residuals.slack[:, j], used - np.diag(A @ inverse @ A.T))
        assert_allclose(variance.noise[:, j], np.sum((A @ inverse) ** 2, axis=0)[:n])
        assert_allclose(variance.bias[:, j], np.sum((lam * L @ inverse) ** 2, axis=0)[:n])
    assert_allclose(bound.loo(LAM), bound.model.loo(bound.data, LAM))


def test_periodograms_up_to_a_factor(posed):
    bound = posed[0]
    for lam, power in zip(LAM, bound.periodograms(LAM), strict=True):
        residuals = bound.residuals(np.full(2, lam)).values[bound.weights > 0]
        expected = np.abs(np.fft.rfft(residuals, axis=0)[1:]) ** 2
        assert_allclose(power / power.sum(axis=0), expected / expected.sum(axis=0))


def test_products(posed):
    bound, A, L = posed
    system, n = bound.system(), bound.model.shape[1]
    A = A[bound.weights > 0]
    assert_allclose(system.forward(np.eye(n)), A[:, :n])
    assert_allclose(system.adjoint(np.eye(len(A))), A[:, :n].T)
    assert_allclose(system.rough(np.eye(n)), (L.T @ L)[:n, :n])
    assert_allclose(system.b, (bound.data * bound.weights[:, None] ** 0.5)[1:])
    assert (system.constant is None) if A.shape[1] == n else np.allclose(system.constant, A[:, n])


def test_restricted_likelihood_against_the_density_of_contrasts(posed):
    bound, A, L = posed
    A, b = A[1:], bound.model.whiten(bound.data)
    contrasts = null_space((A @ null_space(L)).T)
    seen, y = contrasts.T @ A @ np.linalg.pinv(L), contrasts.T @ b
    for lam, ours in zip(LAM, bound.spectrum.reml(LAM), strict=True):
        shape = np.eye(len(y)) + seen @ seen.T / lam**2
        variance = np.mean(y * np.linalg.solve(shape, y), axis=0)
        assert_allclose(ours, variance * np.linalg.det(shape) ** (1 / len(y)))


def test_reweighting_multiplies_the_weights_and_keeps_the_rest(posed):
    bound = posed[0]
    model, factors = bound.model, np.linspace(1, 2, len(bound.data))
    n = model.shape[1]
    fresh = Tikhonov(model.design[:, :n], model.L, model.weights * factors, len(model.parts.X) > n)
    again = bound.reweighted(factors, np.array([1]))
    assert_allclose(again.solve(LAM[:1]).x[:, 0], fresh.solution(bound.data[:, 1], LAM[0]))


def test_what_a_bound_matrix_says_of_its_rows():
    A = np.array([[2.0, 0, 0], [4, 0, 0], [0, 1, 1], [0, 0, 3], [0, 0, 0]])
    b = np.arange(5.0)
    bound = BoundMatrix(Tikhonov(A, weights=[1, 1, 2, 1, 0]), b)
    b[:] = 0
    assert bound.data.any()
    assert_allclose(bound.places(), [0, 0, 1.5, 2, 0])
    assert bound.dependent_rows().tolist() == [0]
    assert_allclose(bound.signatures(np.eye), A / np.linalg.norm(A, axis=0))
    constant = bound.with_intercept(np.array([0]))
    assert_allclose(constant.solve(np.array([np.inf])).intercept, 8 / 5)
    assert_allclose(bound.loadings().sum(axis=0), 1)
    assert BoundMatrix(Tikhonov(A, np.diag([1, 2, 3])), b).loadings() is None
    assert BoundMatrix(Tikhonov(A[:, [0, 0, 1]]), b).loadings() is None


def test_a_pooled_spectrum_is_the_same_as_one_written_out():
    power = np.array([[1.0], [2], [3], [4]])
    long = Spectrum(np.array([2.0, 1, 1, 1]), np.ones(4), power, np.ones(1), 9, 2, np.ones(4))
    short = Spectrum(
        np.array([2.0, 1]), np.array([1.0, 3]), np.array([[1], [9]]), np.ones(1), 9, 2, np.ones(2)
    )
    assert_allclose(long.df(LAM) + long.residual_df(LAM), 9)
    for curve in "df", "residual_df", "rss", "gcv", "reml":
        assert_allclose(getattr(short, curve)(LAM), getattr(long, curve)(LAM))
    assert_allclose(long.rss(np.array([0, 1, np.inf]))[:, 0], [1, 1 + 1 / 25 + 9 / 4, 11])


def test_complements_keep_their_digits_and_their_limits():
    sigma = np.array([2.0, 1])
    assert_allclose(complements(sigma, np.array([1e-12])), [[0.25e-24, 1e-24]])
    assert_allclose(relative_complements(sigma, np.array([0, np.inf]), 0), [[0.25, 1], [1, 1]])


def test_a_system_restricted_and_deflated():
    rng = np.random.default_rng(0)
    A, b, Q = rng.standard_normal((6, 3)), rng.standard_normal((6, 1)), np.full((6, 1), 6**-0.5)
    system = System(A.__matmul__, A.T.__matmul__, None, b + 1e9, 3, np.ones(6))
    some = system.restricted(np.array([True, False, True]))
    assert_allclose(some.adjoint(b), (A * [1, 0, 1]).T @ b)
    assert_allclose(some.rough(np.eye(3)), np.diag([1, 0, 1]))
    rest, centred = system.without(Q), A - A.mean(axis=0)
    assert_allclose(rest.forward(np.eye(3)), centred)
    assert_allclose(rest.adjoint(np.eye(6)), centred.T)
    assert abs(rest.b.sum()) < 1e-14
    assert rest.constant is None


def test_a_large_offset_costs_an_intercept_no_digits():
    rng = np.random.default_rng(0)
    model = Tikhonov(rng.standard_normal((20, 3)), intercept=True)
    b = rng.integers(10, size=20)
    for method in model.solution, model.loo, model.kfold:
        assert_allclose(method(b + 1e6, 1), method(b, 1), rtol=1e-8)


@pytest.mark.parametrize("n, decades", [(8, 6), (60, 18)])
def test_columns_in_small_units_keep_their_digits(n, decades):
    rng = np.random.default_rng(0)
    A, b = rng.standard_normal((3 * n, n)), rng.standard_normal(3 * n)
    units = rng.permutation(np.logspace(0, -decades, n))
    scaled, plain = Tikhonov(A * units), Tikhonov(A)
    assert_allclose(scaled.solution(b, 0) * units, plain.solution(b, 0), atol=1e-14)
    B = np.tile(b[:, None], 9)  # too many columns for normal equations
    assert_allclose(scaled.kfold(B, 0), plain.kfold(B, 0), rtol=1e-12)


def test_rank_is_cut_at_rounding_error_and_no_higher():
    rng = np.random.default_rng(0)
    U, _, Vt = np.linalg.svd(rng.standard_normal((20, 4)), full_matrices=False)
    assert Tikhonov(U * [1, 0.5, 1e-13, 1e-17] @ Vt).df(0) == 3
    assert Tikhonov(np.full((20, 2), 0.1), intercept=True).df(0) == 1


@pytest.mark.parametrize("n", [6, 130])
def test_graded_columns_lose_only_the_directions_that_repeat(n):
    rng = np.random.default_rng(0)
    A = rng.standard_normal((2 * n, n)) * np.logspace(0, -130, n)
    A[:, -1] = 3 * A[:, -2]
    assert Tikhonov(A).df(0) == n - 1


def test_a_few_columns_in_mildly_different_units_keep_every_digit():
    rng = np.random.default_rng(0)
    A, units = rng.standard_normal((120, 40)), rng.permutation(np.logspace(0, -7.5, 40))
    b = rng.standard_normal(120)
    assert_allclose(Tikhonov(A * units).solution(b, 0) * units, np.linalg.lstsq(A, b)[0], 0, 1e-14)


@pytest.mark.parametrize("size", [1e-155, 1e155])
def test_a_matrix_too_extreme_to_square_is_not_squared(size):
    M = size * np.random.default_rng(0).standard_normal((500, 100))
    with np.errstate(all="ignore"):
        assert svd.safe_gram(M, 1e-13) is None


def test_an_exact_fit_leaves_nothing_outside():
    rng = np.random.default_rng(0)
    assert Tikhonov(rng.standard_normal((5, 8))).spectrum(rng.standard_normal(5)).outside == 0


def test_dependent_rows_are_numbered_as_the_user_numbers_them():
    appended = [[9, 9], [1, 0], [0, 1], [1, 1]]
    repeated = [[9, 9], [2, 0], [1, 0], [0, 1]]
    for A, row in (appended, 3), (repeated, 2):
        bound = BoundMatrix(Tikhonov(A, weights=[0, 1, 1, 1]), np.ones(4))
        assert bound.dependent_rows().tolist() == [row]


def test_white_noise_looks_white(posed):
    bound = posed[0]
    seen = bound.response(lambda omega, _: (np.ones((1, len(omega))), np.zeros(1)))
    assert_allclose(seen.variance, 1)
    assert_allclose(seen.outside[0], bound.spectrum.outside)


def test_the_model_keeps_its_own_penalty():
    L = difference(3)
    model = Tikhonov(np.eye(3), L)
    L[:] = 0
    assert_array_equal(model.L, difference(3))


def test_a_failed_svd_is_tried_again(monkeypatch):
    def fail(*_, **__):
        raise np.linalg.LinAlgError

    monkeypatch.setattr(np.linalg, "svd", fail)
    U, sigma, _ = svd.plain_svd(np.eye(3, 2) * [2, 5])
    assert U.shape == (3, 2)
    assert_allclose(sigma, [5, 2])


def test_the_size_limit():
    decomposition.check_size("A", (10_000, 10_000))
    for shape in (12_000, 12_000), (10**8, 3):
        with pytest.raises(ValueError, match="too large"):
            decomposition.check_size("A", shape)


def test_blocks_cover_a_range_in_short_steps():
    assert blocks(7, 3) == [slice(0, 2), slice(2, 4), slice(4, 7)]
    assert blocks(2, 0) == [slice(0, 1), slice(1, 2)]


def test_random_folds_follow_their_seed():
    assert_array_equal(fold_labels(20, 4, "random", 1), fold_labels(20, 4, "random", 1))
    assert (fold_labels(20, 4, "random", 1) != fold_labels(20, 4, "random", 2)).any()


def test_weights_are_copied_and_unrelated_indexes_are_paired_by_position():
    weights = np.ones(2)
    assert checks.row_weights(weights, 2) is not weights
    checks.aligned(A=pd.Series([1, 2]), b=pd.Series([1, 2], index=[5, 6]))
    checks.lambdas(np.ones(100_000))
    checks.squarable("b", np.array([[0, -1e140, 1e-140]]))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: fold_labels(4, 1), "from 2 to"),
        (lambda: fold_labels(4, [1, 1, 1, 1]), "one fold"),
        (lambda: fold_labels(4, [1, 2, np.nan, 1]), r"folds\[2\] is nan"),
        (lambda: fold_labels(4, [1, 2]), "one label for each"),
        (lambda: checks.real("A", []), "is empty"),
        (lambda: checks.row_weights([1, 2], 3), "has 2 entries"),
        (lambda: checks.one_of("rule", ["gcv"], {"gcv": 1}), "unknown rule"),
        (lambda: checks.lambdas(range(100_001)), "the limit is 100,000"),
        (lambda: checks.squarable("b", np.array([[1], [-1e150]])), "too extreme"),
        (lambda: checks.squarable("b", np.array([[1, 1e-150]])), "too extreme"),
        (lambda: BoundMatrix(Tikhonov([[1]]), [1e150]), "too extreme"),
        (lambda: Tikhonov([[1e200], [1]]), "A is too large in its values"),
        (lambda: Tikhonov([[1]]).loo([1, 2], 1), "b has 2 rows"),
        (lambda: Tikhonov(pd.DataFrame([1, 2]), weights=pd.Series([1, 2])[::-1]), "same index"),
        (lambda: Tikhonov(np.ones((1, 20_000)), np.ones((1, 20_000))), "L is too large"),
        (lambda: Tikhonov(pd.DataFrame([1, 2])).loo(pd.Series([1, 2])[::-1], 1), "same index"),
        (lambda: Tikhonov(np.eye(2)).solution(np.eye(2), [1, 2, 3], paired=True), "has 3 values"),
        (lambda: Tikhonov([[1]], intercept=True).gcv([1], 1), "GCV is undefined"),
        (lambda: Tikhonov([[1, 2]], np.zeros((1, 2))), "not unique"),
        (
            lambda: Tikhonov([[0], [1], [0]], [[0]], [0, 1, 1]).kfold([1, 2, 3], 1, 2),
            "without row 1",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
