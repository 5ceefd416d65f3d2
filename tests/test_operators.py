"""Large sparse matrices and operators, against the exact route and against LSQR."""

import pickle
import tracemalloc
from itertools import islice
from unittest.mock import patch

import numpy as np
import pytest
from scipy import signal, sparse
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter
from scipy.sparse.linalg import LinearOperator, aslinearoperator, lsqr

import noisefit as nf
from noisefit.linear.krylov import conjugate, estimate, generalised
from noisefit.linear.krylov.golub_kahan import GolubKahan
from noisefit.linear.penalties import flat_directions
from noisefit.models.dense import BoundMatrix
from noisefit.models.operator import solver
from noisefit.models.operator.bound import BoundOperator
from noisefit.models.select import bind
from noisefit.problems import classical
from noisefit.problems.rays import body, tomography
from noisefit.studies import scans
from noisefit.studies.scans import Scan, oracle, walked

SIDE = 18
SCAN = tomography(SIDE, 24)
OPERATOR = aslinearoperator(SCAN.A)
M, N = SCAN.A.shape
LEVEL = 0.03
B = SCAN.noisy(LEVEL, 0)
TAU = SCAN.noise_std(LEVEL)
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, M) * (np.arange(M) % 17 > 0)
EXACT = nf.Tikhonov(SCAN.A)


def distance(x, reference):
    return np.linalg.norm(x - reference) / np.linalg.norm(reference)


def test_a_ray_measures_the_length_of_its_chord():
    t = (np.arange(64) - 31.5) / 32
    scan = tomography(1.0 * (np.hypot(t, t[:, None]) < 0.75), angles=7, span=170)
    offsets = np.arange(len(scan.b) // 7) - (len(scan.b) // 7 - 1) / 2
    chords = 2 * np.sqrt(np.maximum(24**2 - offsets**2, 0))
    assert distance(scan.b, np.tile(chords, 7)) < 0.02


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((10**4,), "too large"),
        ((np.ones((3, 4)),), "square"),
        ((8, 0), "positive"),
        ((8, 4, 0), "span"),
    ],
)
def test_tomography_names_what_is_wrong(arguments, message):
    with pytest.raises(ValueError, match=message):
        tomography(*arguments)


@pytest.mark.parametrize("order", [1, 2])
def test_differences_on_a_grid_are_numpys_along_each_axis(order):
    x = np.random.default_rng(0).standard_normal((4, 1, 5, 3))
    wanted = np.concatenate([np.diff(x, order, axis).ravel() for axis in range(4)])
    np.testing.assert_allclose(nf.difference(x.shape, order) @ x.ravel(), wanted, atol=1e-14)


def test_differences_are_sparse_only_when_large_or_asked():
    assert isinstance(nf.difference(50), np.ndarray)
    assert sparse.issparse(nf.difference(50, sparse=True))
    assert nf.difference(10**5, 2).nnz == 3 * (10**5 - 2)
    with pytest.raises(ValueError, match="too large"):
        nf.difference((10**5, 10**5))


@pytest.mark.parametrize("order", [0, 1, 2, 3])
@pytest.mark.parametrize("n", [5000, (30, 40), (9, 12, 8)])
def test_the_null_space_of_differences_is_found(n, order):
    L = nf.difference(n, order, sparse=True)
    found = order if np.size(n) < 3 else min(order, 2)
    assert flat_directions(L, L.shape[1]).shape[1] == found ** np.size(n)


def test_the_steps_are_those_of_lsqr():
    x = walked(SCAN.A, B, 6).projected().solutions(np.array([0.7]))[0]
    assert distance(x, lsqr(SCAN.A, B, 0.7, iter_lim=6)[0]) < 1e-9


def test_condensed_directions_still_give_every_iterate():
    walk, lams = walked(SCAN.A, B, 200, generalised.DIMENSION), np.geomspace(0.01, 30, 8)
    whole = walked(SCAN.A, B, 200).projected()
    assert distance(walk.projected().solutions(lams), whole.solutions(lams)) < 1e-5


def test_the_oracle_by_steps_is_the_exact_one():
    lams = np.geomspace(0.01, 30, 50)
    errors = [distance(x, SCAN.x) for x in EXACT.solution(B, lams).T]
    found = oracle(Scan("body", SCAN, LEVEL, B), lams)
    assert found == pytest.approx((lams[np.argmin(errors)], min(errors)), rel=0.003)


@pytest.mark.parametrize("steps", [3, 10, 25])
def test_the_quadrature_brackets_the_objective(steps):
    walk = GolubKahan(bind(SCAN.A, B).system(), B)
    for _ in range(steps):
        walk.step()
    x = EXACT.solution(B, 0.5)
    exact = np.sum((SCAN.A @ x - B) ** 2) + 0.25 * x @ x
    upper = walk.quadrature().objective(np.array(0.5))
    assert upper - walk.doubt(0.5) <= exact <= upper


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": WEIGHTS, "intercept": True},
        {"L": nf.difference((SIDE, SIDE))},
        {"L": nf.difference((SIDE, SIDE), 2), "weights": WEIGHTS, "intercept": True},
        {"L": aslinearoperator(nf.difference((SIDE, SIDE)))},
    ],
)
def test_an_operator_agrees_with_its_matrix(options):
    b = B + 50 * options.get("intercept", 0)
    fit = nf.solve(OPERATOR, b, **options)
    L = options.get("L")
    model = nf.Tikhonov(SCAN.A, **options | {"L": None if L is None else L @ np.eye(N)})
    exact = nf.solve(model, b)
    assert fit.lam == pytest.approx(exact.lam, rel=0.25)
    assert fit.noise_std == pytest.approx(exact.noise_std, rel=0.05)
    assert fit.df == pytest.approx(model.df(fit.lam), rel=0.06)
    assert distance(fit.x, model.solution(b, fit.lam)) < 1e-4
    assert distance(fit.fitted, model.fitted(b, fit.lam)) < 1e-5


@pytest.mark.parametrize("name", ["shaw", "gravity", "heat"])
@pytest.mark.parametrize("order", [0, 2])
def test_a_spectrum_of_low_rank_reads_the_same_noise(name, order):
    problem = classical(name, 280, 260)
    b, L = problem.noisy(1e-2, 0), nf.difference(260, order) if order else None
    fit, exact = (nf.solve(A, b, L=L) for A in (aslinearoperator(problem.A), problem.A))
    assert fit.noise_std == pytest.approx(exact.noise_std, rel=0.03)
    assert distance(fit.x, problem.x) < 1.5 * distance(exact.x, problem.x)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_sparse_regression_finds_the_lambda_that_made_its_data(seed):
    rng = np.random.default_rng(seed)
    A = sparse.random_array((4000, 1500), density=0.01, random_state=rng)
    A.data = rng.standard_normal(A.nnz)
    A = A @ sparse.diags_array(np.geomspace(0.05, 2, 1500))
    fit = nf.solve(A, A @ rng.standard_normal(1500) + rng.standard_normal(4000))
    assert fit.lam == pytest.approx(1, rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_a_steep_spectrum_has_no_false_dip_or_hump_at_its_foot(seed):
    scan = tomography(gaussian_filter(body(64), 3), 45, 110)
    spectrum = bind(scan.A, scan.noisy(0.05, 0), rng=seed).spectrum
    power = spectrum.power[-3:, 0] / spectrum.counts[-3:] / scan.noise_std(0.05) ** 2
    assert np.all((power > 0.7) & (power < 4))


def test_a_stiff_penalty_smooths_a_long_series_whatever_its_trend():
    t = np.linspace(0, 1, 4000)
    y = np.sin(9 * t) + 0.1 * np.random.default_rng(0).standard_normal(len(t))
    A, L = sparse.eye_array(len(t)), nf.difference(len(t), 2, sparse=True)
    fit, tilted = nf.solve(A, y, L=L), nf.solve(A, y + 1e5 * t, L=L)
    assert fit.noise_std == pytest.approx(0.1, rel=0.03)
    assert distance(fit.x, np.sin(9 * t)) < 0.02
    assert distance(tilted.x - 1e5 * t, fit.x) < 1e-3


@pytest.mark.parametrize(("order", "lams"), [(1, None), (2, None), (2, 1e7)])
def test_a_truth_that_the_penalty_leaves_free_is_found_quickly(monkeypatch, order, lams):
    monkeypatch.setattr(estimate, "MAX_KRYLOV_STEPS", 100)
    rng = np.random.default_rng(0)
    A, x = rng.standard_normal((500, 300)) / 20, np.linspace(1, order, 300)
    b = A @ x + 0.1 * rng.standard_normal(500)
    fit = nf.solve(aslinearoperator(A), b, L=nf.difference(300, order), lams=lams)
    assert fit.df < order + 2
    assert distance(fit.x, x) < 0.02


def test_a_coarse_quadrature_leaves_no_ripples_in_the_power_of_white_noise():
    scan = tomography(gaussian_filter(body(40), 2), 12)
    b, L = scan.noisy(0.05, 0), nf.difference((40, 40))
    for seed in range(3):
        s = bind(aslinearoperator(scan.A), b, L, rng=seed).spectrum
        weak = (s.counts > 10) & (s.sigma < 3)
        power = s.power[weak, 0] / s.counts[weak] / scan.noise_std(0.05) ** 2
        assert weak.any()
        assert np.all((power > 1 / 4) & (power < 4))


def test_a_stiff_penalty_that_is_only_an_operator_reads_the_same_noise():
    y = np.sin(np.arange(600) / 100) + 0.1 * np.random.default_rng(0).standard_normal(600)
    A, L = aslinearoperator(sparse.eye_array(600)), nf.difference(600, 2, sparse=True)
    found = nf.estimate_noise(A, y, L=aslinearoperator(L), noise="white")
    assert found == pytest.approx(nf.estimate_noise(A, y, L=L, noise="white"), rel=0.03)


def test_a_descent_that_stalls_is_not_taken_to_have_ended():
    scan, L = tomography(32, 22, 110), nf.difference((32, 32), 2)
    A = aslinearoperator(scan.A)
    found = [nf.estimate_noise(A, scan.noisy(0.003, seed), L=L, noise="white") for seed in (0, 1)]
    assert np.mean(found) == pytest.approx(scan.noise_std(0.003), rel=0.1)


def test_the_probed_directions_hold_every_cosine_once_between_them():
    problem = classical("phillips", 600, 260)
    cosines, _ = bind(aslinearoperator(problem.A), problem.noisy(0.01, 0))._colouring
    held = cosines.inside.sum(axis=1) + cosines.left
    np.testing.assert_allclose(held, cosines.widths, rtol=0.1)


def test_a_level_gcv_curve_is_not_followed_down_into_rounding_error():
    problem = classical("shaw", 300, 270)
    B = problem.noisy(0.003, 0, 30)
    assert all(bind(aslinearoperator(problem.A), b).caveat() is None for b in B.T)


def test_conjugate_steps_solve_each_column_in_as_many_steps_as_unknowns():
    rng = np.random.default_rng(0)
    root, right = rng.standard_normal((20, 6)), rng.standard_normal((6, 3)) * [1, 1e5, 0]
    M = root.T @ root
    steps = conjugate.conjugate_steps(M.dot, lambda r: r / M.diagonal()[:, None], right)
    u, residual, _ = list(islice(steps, 7))[-1]
    np.testing.assert_allclose(u, np.linalg.solve(M, right), rtol=1e-9)
    np.testing.assert_allclose(residual, right - M @ u, atol=1e-8)


def test_a_subspace_that_keeps_filling_up_still_converges(monkeypatch):
    L = nf.difference((SIDE, SIDE))
    roomy = nf.estimate_noise(OPERATOR, B, L=L)
    monkeypatch.setattr(generalised, "DIMENSION", 20)
    assert nf.estimate_noise(OPERATOR, B, L=L) == pytest.approx(roomy, rel=0.03)


def test_each_column_gets_its_own_fit():
    levels = [0.1, 0.01]
    data = np.column_stack([SCAN.noisy(level, 2) for level in levels] + [np.zeros(M)])
    fit = nf.solve(OPERATOR, data)
    np.testing.assert_allclose(fit.noise_std, [*map(SCAN.noise_std, levels), 0], rtol=0.1)
    assert distance(fit.x, EXACT.solution(data, fit.lam, paired=True)) < 1e-4


@pytest.mark.parametrize("rule", ["gcv", "reml", "upre", "discrepancy", "lcurve"])
def test_rules_that_need_only_a_spectrum_agree(rule):
    fit, exact = (nf.solve(A, B, rule, noise_std=TAU) for A in (OPERATOR, EXACT))
    assert fit.lam == pytest.approx(exact.lam, rel=0.25)


@pytest.mark.parametrize("lam", [0, 1e-2, 1e4])
def test_a_given_lambda_far_from_the_best_has_the_right_df(lam):
    fit = nf.solve(OPERATOR, B, lams=lam)
    assert fit.df == pytest.approx(EXACT.df(lam), rel=0.05, abs=0.01)
    assert distance(fit.x, EXACT.solution(B, lam)) < 1e-4


def test_results_are_repeatable_from_rng_and_in_any_units():
    first, again, other = (nf.solve(OPERATOR, B, rng=seed) for seed in (5, 5, 6))
    assert np.array_equal(first.x, again.x)
    assert first.df != other.df
    assert distance(nf.solve(OPERATOR * 1e8, B * 1e-8, rng=5).x * 1e16, first.x) < 0.01


def test_the_band_by_sampling_is_near_the_exact_one():
    fit, exact = (nf.solve(A, B) for A in (OPERATOR, EXACT))
    widths = np.diff(fit.band(), axis=0) / np.diff(exact.band(), axis=0)
    assert np.all(np.abs(np.percentile(widths, [5, 95]) - 1) < 0.25)
    assert np.array_equal(pickle.loads(pickle.dumps(fit)).band(), fit.band())


def test_spikes_and_repeated_rows_are_set_aside():
    spiked = B + 40 * TAU * np.isin(np.arange(M), [100, 350])
    assert np.flatnonzero(nf.solve(OPERATOR, spiked).outliers).tolist() == [100, 350]
    twice = aslinearoperator(sparse.vstack([SCAN.A, SCAN.A]))
    assert nf.estimate_noise(twice, np.r_[B, B]) == pytest.approx(TAU, rel=0.1)


@pytest.mark.parametrize(("angles", "span", "level"), [(19, 180, 0.05), (45, 120, 0.01)])
def test_a_clean_scan_keeps_its_rows_raises_no_flag_and_costs_few_products(angles, span, level):
    scan, calls = tomography(64, angles, span), []
    A = LinearOperator(scan.A.shape, lambda v: calls.append(1) or scan.A @ v, scan.A.T.dot)
    b = scan.noisy(level, 6)
    fit = nf.solve(A, b)
    assert np.all(fit.weights == 1)
    assert not any(vars(fit.diagnostics).values())
    assert len(calls) < 4 * lsqr(scan.A, b, fit.lam)[2]


def test_correlated_noise_is_read_at_its_full_size():
    problem = classical("phillips", 600, 260)
    noise = lfilter([0.8], [1, -0.6], np.random.default_rng(0).standard_normal(600))
    fit = nf.solve(aslinearoperator(problem.A), problem.b + 0.1 * noise)
    assert fit.diagnostics.correlated
    assert fit.noise_std == pytest.approx(0.1, rel=0.15)


def test_a_probes_luck_is_not_taken_for_correlation():
    scan = tomography(17, 20, 150)
    A, b = aslinearoperator(scan.A), scan.noisy(0.03, 2)
    assert not any(nf.solve(A, b, rng=seed).diagnostics.correlated for seed in range(4))


def test_a_long_series_with_correlated_noise_is_still_smoothed():
    t = np.linspace(0, 1, 3000)
    noise = lfilter([0.08], [1, -0.6], np.random.default_rng(0).standard_normal(len(t)))
    fit = nf.solve(sparse.eye_array(len(t)), np.sin(9 * t) + noise, L=nf.difference(t.shape, 2))
    assert fit.noise_std == pytest.approx(0.1, rel=0.1)
    assert distance(fit.x, np.sin(9 * t)) < 0.05


def test_a_third_of_a_pictures_pixels_are_filled_in_and_none_is_called_an_outlier():
    x, rng = tomography(40, 1).x, np.random.default_rng(0)
    A = sparse.eye_array(len(x), format="csr")[rng.random(len(x)) < 1 / 3]
    b = A @ x + 0.05 * rng.standard_normal(A.shape[0])
    fit = nf.solve(aslinearoperator(A), b, L=nf.difference((40, 40)))
    assert not fit.outliers.any()
    assert distance(fit.x, x) < 0.4


def test_photon_noise_is_weighted():
    scan = tomography(32)
    b = np.random.default_rng(0).poisson(20 * scan.b + 2) / 20 - 0.1
    fit, white = (nf.solve(aslinearoperator(scan.A), b, noise=kind) for kind in ("auto", "white"))
    assert distance(fit.x, scan.x) < 0.95 * distance(white.x, scan.x)
    assert fit.noise_std == pytest.approx(np.std(b - scan.b), rel=0.15)


def test_mildly_uneven_noise_costs_one_more_fit():
    scan = tomography(40)
    b = np.random.default_rng(0).normal(scan.b, 0.1 * np.sqrt(scan.b + 3))
    with patch.object(solver, "estimate_spectrum", wraps=solver.estimate_spectrum) as fits:
        assert nf.solve(aslinearoperator(scan.A), b).noise.follows == "the signal"
    assert fits.call_count == 2


def test_a_spike_is_found_though_the_fit_smears_its_error_over_its_neighbours():
    scan = tomography(48)
    b = scan.noisy(0.02, 0) + 50 * scan.noise_std(0.02) * (np.arange(len(scan.b)) == 2079)
    assert np.flatnonzero(nf.solve(scan.A, b).outliers).tolist() == [2079]


def test_the_noise_of_transmitted_photons_is_uneven_and_not_correlated():
    scan = tomography(48)
    b = -8 * np.log(np.random.default_rng(0).poisson(3000 * np.exp(-scan.b / 8)) / 3000)
    fit = nf.solve(scan.A, b)
    assert fit.weights[scan.b.argmax()] < np.median(fit.weights[scan.b == 0]) / 3
    assert not fit.diagnostics.correlated
    assert fit.noise_std == pytest.approx(np.std(b - scan.b), rel=0.1)


def test_only_a_large_sparse_matrix_is_iterated():
    large = sparse.eye_array(3000)
    assert isinstance(bind(SCAN.A, B), BoundMatrix)
    assert isinstance(bind(large, np.ones(3000)), BoundOperator)
    wide = np.random.default_rng(0).standard_normal((20, 20_000))
    assert isinstance(bind(wide, np.ones(20), nf.difference(20_000)), BoundOperator)


def test_a_small_operator_is_exact():
    problem = classical("shaw", 40, 30)
    b = problem.noisy(1e-3, 0)
    assert distance(nf.solve(aslinearoperator(problem.A), b).x, nf.solve(problem.A, b).x) < 1e-9


def test_functions_see_flat_vectors_that_they_may_overwrite():
    gains = np.geomspace(1, 0.01, 300)

    def scale(v):
        v *= gains
        return v

    b = gains**1.5 + 0.01 * np.random.default_rng(0).standard_normal(300)
    fit = nf.solve(LinearOperator((300, 300), scale, scale, dtype=float), b, noise="white")
    assert distance(fit.x, gains * b / (gains**2 + fit.lam**2)) < 1e-4


def test_a_pylops_operator_in_single_precision():
    pylops = pytest.importorskip("pylops")
    x = np.sin(np.linspace(0, 6, 400))
    A = pylops.Smoothing1D(15, 400, dtype="float32")
    b = A @ x + 0.05 * np.random.default_rng(0).standard_normal(400)
    fit = nf.solve(A, b, L=pylops.FirstDerivative(400, kind="forward"))
    assert fit.noise_std == pytest.approx(0.05, rel=0.1)
    assert distance(fit.x, x) < 0.1


def with_adjoint(rmatvec):
    return LinearOperator((M, N), SCAN.A.dot, rmatvec)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": with_adjoint(None)}, "no adjoint"),
        ({"A": with_adjoint(lambda u: 1.01 * (SCAN.A.T @ u))}, "not the adjoint"),
        ({"A": with_adjoint(lambda u: SCAN.A.T @ u[::-1])}, "not the adjoint"),
        ({"A": with_adjoint(lambda u: np.full(N, np.nan))}, r"rmatvec\(v\)\[0\] is nan"),
        ({"A": OPERATOR * 1j}, "complex"),
        ({"A": sparse.diags_array([1, 1, np.inf] * 1000), "b": np.ones(3000)}, r"A\[2, 2\] is inf"),
        ({"b": B.reshape(24, -1)}, "ravel"),
        ({"L": nf.difference(N - 1, sparse=True)}, "must agree"),
        ({"L": LinearOperator((N, N), np.copy)}, "L has no adjoint"),
        (
            {
                "A": sparse.eye_array(3000),
                "b": np.ones(3000),
                "L": nf.difference((3000,)),
                "intercept": True,
            },
            "not unique",
        ),
        ({"rule": "loo"}, '"loo" needs .* operator'),
        ({"rule": "kfold"}, '"kfold" needs'),
        ({"rule": "ncp", "A": aslinearoperator(np.eye(5)), "b": np.ones(5)}, '"ncp" needs'),
        ({"rule": "discrepancy"}, "Give noise_std"),
    ],
)
def test_errors_name_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        nf.solve(**{"A": OPERATOR, "b": B} | changes)


@pytest.mark.parametrize(
    ("module", "limit", "what"),
    [(estimate, "MAX_KRYLOV_STEPS", "spectrum"), (conjugate, "MAX_ITERATIONS", "iteration for x")],
)
def test_running_out_of_steps_is_reported(monkeypatch, module, limit, what):
    monkeypatch.setattr(module, limit, 17)
    with pytest.warns(RuntimeWarning, match=f"{what} has not converged"):
        fit = nf.solve(OPERATOR, SCAN.noisy(1e-4, 0), noise="white")
    assert "converged" in repr(fit)


def test_progress_is_shown_only_on_request(capsys):
    nf.solve(OPERATOR, B)
    assert not capsys.readouterr().err
    nf.solve(OPERATOR, B, progress=True)
    assert "Estimating the spectrum" in capsys.readouterr().err


def test_memory_does_not_grow_with_the_steps():
    gains = np.geomspace(1, 1e-3, 10_000)
    A = sparse.diags_array(gains)
    x, noise = np.random.default_rng(0).standard_normal((2, len(gains)))
    peaks = []
    for level in 0.1, 0.005:  # about 30 steps, and then 500
        tracemalloc.start()
        nf.solve(A, gains * x + level * noise, noise="white")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


@pytest.mark.parametrize("rows", [400, 900])
@pytest.mark.parametrize("L", [None, nf.difference(300, sparse=True)])
def test_a_running_sum_in_correlated_noise_is_solved_as_its_matrix_is(rows, L):
    A = 1.0 * (np.linspace(0, 1, rows)[:, None] > np.linspace(0, 1, 300))
    x = np.hanning(300)
    white = np.random.default_rng(0).normal(size=rows)
    b = A @ x + signal.lfilter([1], [1, -0.6], white)
    fit, exact = (nf.solve(M, b, L=L, progress=False) for M in (aslinearoperator(A), A))
    assert fit.noise.correlation > 0.4
    assert np.linalg.norm(fit.x - x) < 1.3 * np.linalg.norm(exact.x - x)


def test_a_smooth_object_seen_from_few_angles_is_not_alternating_noise():
    (scan,) = [s for s in scans.held_out() if s.name == "cloud, few" and s.level == 0.003]
    fit = nf.solve(aslinearoperator(scan.problem.A), scan.b, progress=False)
    assert fit.noise.correlation == 0
    assert fit.noise_std == pytest.approx(scan.problem.noise_std(scan.level), rel=0.5)
