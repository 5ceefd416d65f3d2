"""The default rule: its algebra against dense formulas, and its promises on small races."""

from importlib.resources import files
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space, toeplitz
from scipy.ndimage import gaussian_filter1d
from scipy.stats import chi2, multivariate_normal

import noisefit as nf
from noisefit.choice import criteria
from noisefit.choice.auto.data import binned
from noisefit.choice.auto.evidence import Explanations
from noisefit.choice.auto.posterior import posterior
from noisefit.choice.auto.prior import Prior
from noisefit.choice.auto.risk import Errors, Risk, least_risk
from noisefit.choice.case import Case
from noisefit.choice.search import search_range
from noisefit.linear.spectrum import filter_factors, standardised
from noisefit.models.dense import BoundMatrix
from noisefit.noise.colours import RECURSIONS
from noisefit.problems import classical
from noisefit.studies import families
from noisefit.studies.colours import autoregressive
from noisefit.studies.race import coverage, geometric_mean, race

LAMS = np.r_[0, np.geomspace(1e-3, 1e3, 7)]


def weigh(model, b, noise_std=None):
    bound = BoundMatrix(model, b)
    return posterior(bound, search_range(bound.spectrum.sigma), noise_std)


def parts(model, b):
    prior = Prior(BoundMatrix(model, b))
    return prior, binned(prior.bound.spectrum, prior.bins)


def test_weights_are_the_gaussian_likelihood():
    problem, tau = classical("gravity", 9, 5), 0.05
    model, b = nf.Tikhonov(problem.A), problem.noisy(0.01, np.random.default_rng(0), 1)
    prior, data = parts(model, b)
    signals, U = prior.signals, model.parts.U
    some = np.flatnonzero(signals.ratio.max(axis=1) < 1e6)[::20]
    shapes = [np.eye(9) + U * signals.ratio[h] @ U.T for h in some]

    def likelihoods(data):
        logs = prior.likelihood.log_weights(signals, prior.white, [0], data)[0, :, 0]
        return (logs - np.log(signals.prior))[some]

    direct = [multivariate_normal.logpdf(b[:, 0], cov=tau**2 * shape) for shape in shapes]
    levels = np.geomspace(1e-4, 1e3, 400)[:, None]  # a flat prior on log τ
    integrals = [
        multivariate_normal.pdf(b[:, 0] / levels, cov=shape) @ levels[:, 0] ** -9.0
        for shape in shapes
    ]
    # Both differ from the rule's by one and the same constant, so that they can be compared.
    known = likelihoods(data.told(np.array([tau]))) - direct
    unknown = likelihoods(data) - np.log(np.multiply(integrals, np.log(levels[1] / levels[0])))
    assert np.ptp(np.r_[known, unknown]) < 1e-5


@pytest.mark.parametrize("m", [200, 211, 1201])
def test_colours_match_the_dense_covariance(m):
    """The cosines ignore the two ends, so the error falls as 1/m."""
    model = nf.Tikhonov(classical("deriv2", m, 12).A, intercept=True)
    prior, _ = parts(model, np.ones((m, 1)))
    bins, seen = prior.bins, prior.every_colour
    i = np.flatnonzero((RECURSIONS == (0.58, 1)).all(axis=1))[0]
    R, U = toeplitz(0.58 ** np.arange(m)), model.parts.U
    assert seen.rho[i] == pytest.approx(0.58, abs=1e-3)
    assert_allclose(seen.variance[i], bins.total(np.diag(U.T @ R @ U)) / bins.counts, 20 / m)
    N = null_space(np.hstack([U, model.parts.Q]).T)
    assert_allclose(seen.trace[i], np.trace(N.T @ R @ N), 0.02)
    assert_allclose(seen.log_det[i], np.linalg.slogdet(N.T @ R @ N)[1], 0.03)


def risk_of(bins, power, signals, weights, variance):
    z, none = np.array(signals), np.zeros(len(signals))
    found = Explanations(np.log(weights), z, np.ones_like(z), none, none, none)
    errors = Errors(found, bins, power, np.array(variance))
    return Risk(bins.sigma, least_risk(errors, weights, bins.trials, np.array([np.inf])))


def test_the_risk_is_least_where_the_expected_miss_is():
    problem = classical("gravity", 9, 5)
    prior, data = parts(nf.Tikhonov(problem.A), problem.b[:, None])
    bins, lams = prior.bins, prior.bins.lams
    z = np.array([[999, 99, 9, 1, 0.1], [999, 9, 0.1, 1e-3, 1e-5]])
    variance, weights, F = np.array([[1e-4], [1e-3]]), np.array([[0.3], [0.7]]), z / (1 + z)
    gain = (bins.sigma[0] / bins.sigma) ** 2
    R = variance[:, 0] * (F @ gain)
    D = (filter_factors(bins.sigma, lams)[:, None] - F) ** 2 @ (gain * data.power[:, 0])

    alone = risk_of(bins, data.power, z[:1], np.ones((1, 1)), variance[:1])
    assert_allclose(alone(lams)[:, 0], 1 + D[:, 0] / R[0])
    miss = np.sqrt(1 + D / R) @ weights
    chosen = risk_of(bins, data.power, z, weights, variance)(lams).argmin()
    assert miss[chosen] < 1.001 * miss.min()


def test_the_criterion_is_evaluated_where_it_is_asked():
    problem = classical("shaw", 40, 20)
    case = Case(BoundMatrix(nf.Tikhonov(problem.A), problem.noisy(0.01, 0)))
    assert_allclose(criteria.auto(case, case.lams[5::9]), criteria.auto(case, case.lams)[5::9])


def test_error_is_counted_in_x_and_not_in_the_penalty():
    model = nf.Tikhonov(np.eye(30), nf.difference(30, 2))
    assert_allclose(parts(model, np.ones((30, 1)))[0].bins.gain, 1)


@pytest.mark.parametrize("A", [np.zeros((12, 2)), np.ones((12, 1))])
def test_interval_is_the_textbook_one_when_the_fit_is_plain(A):
    b = 1e3 * A[:, 0] + np.random.default_rng(0).standard_normal(12)
    dof, rss = (11, 12 * b.var()) if A.any() else (12, b @ b)
    found = posterior(BoundMatrix(nf.Tikhonov(A), b), LAMS, white=True)
    assert_allclose(found.noise_std, np.sqrt(rss / dof), 1e-3)
    assert_allclose(found.noise_interval[:, 0], np.sqrt(rss / chi2.isf([0.05, 0.95], dof)), 1e-3)


def test_columns_are_judged_alone_across_blocks_and_colours():
    problem, rng = classical("phillips", 96, 32), np.random.default_rng(0)
    noise = np.hstack([autoregressive((96, 40), rho, rng) for rho in (0, 0.7)])
    model, b = nf.Tikhonov(problem.A), problem.add_noise(noise, 0.01)
    b[:, 3] = 0
    together = weigh(model, b)
    assert together.rho[0] == 0 < together.rho[79]
    for j in (0, 3, 50, 79):
        alone = weigh(model, b[:, j])
        assert alone.lam[0] == together.lam[j]
        assert_allclose(alone.noise_interval[:, 0], together.noise_interval[:, j], 1e-5)


def test_equal_singular_values_have_no_order():
    rng = np.random.default_rng(0)
    b, rotation = rng.standard_normal(20), np.linalg.qr(rng.standard_normal((20, 20)))[0]
    plain, turned = weigh(nf.Tikhonov(np.eye(20)), b), weigh(nf.Tikhonov(rotation), b)
    assert_allclose(plain.risk(LAMS), turned.risk(LAMS), 1e-6)
    assert plain.noise_interval[1] > 10 * plain.noise_interval[0]  # any split of b would do


@pytest.mark.parametrize("noise_std", [None, 0, 1e-200, 0.1, 1e200])
@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (2, 2), (3, 2), (2, 5), (30, 8)])
def test_small_and_degenerate_data(shape, noise_std):
    rng = np.random.default_rng(0)
    A = rng.standard_normal(shape)
    b = np.column_stack([np.zeros(len(A)), A.sum(axis=1), rng.standard_normal(len(A))])
    found = weigh(nf.Tikhonov(A), b, noise_std)
    assert np.all((found.risk(LAMS) >= 1) & np.isfinite(found.risk(LAMS)))
    assert np.all(
        np.diff([found.noise_interval[0], found.noise_std, found.noise_interval[1]], axis=0) >= 0
    )
    assert not found.rho.any()


@pytest.mark.parametrize("name", ["deriv2", "heat", "blur"])
def test_noise_free_data_are_solved_to_rounding_error(name):
    problem = classical(name, 64, 32)
    fit = nf.solve(problem.A, problem.b)
    assert_allclose(fit.x, problem.x, atol=1e-8)
    assert fit.noise_std < 1e-12


def test_a_given_level_steers_the_choice():
    problem = classical("deriv2", 32, 32)
    b = problem.noisy(1e-4, np.random.default_rng(0))
    levels = problem.noise_std(1e-4) * np.array([0.1, 1, 10])
    spent = [nf.solve(problem.A, b, noise_std=level).df for level in levels]
    assert spent[0] > 31.9 and np.all(np.diff(spent) < 0)


@pytest.mark.parametrize("rho", [-0.6, 0, 0.6])
def test_correlation_and_level_are_both_recovered(rho):
    problem = classical("gravity", 400, 40)
    noise = 0.05 * autoregressive((400, 40), rho, np.random.default_rng(0))
    found = weigh(nf.Tikhonov(problem.A), problem.b[:, None] + noise)
    assert np.median(found.rho) == pytest.approx(rho, abs=0.05)
    assert np.median(found.noise_std) == pytest.approx(0.05, rel=0.03)


def test_smoothing_is_not_fooled_by_a_moving_sum_of_noise():
    x = np.sin(2 * np.pi * np.linspace(0, 1, 200))
    shocks = 0.1 * np.random.default_rng(0).standard_normal((204, 30))
    b = x[:, None] + sum(shocks[i : i + 200] for i in range(5))
    fit = nf.solve(np.eye(200), b, L=nf.difference(200, 2))
    assert np.mean(fit.df < 15) >= 0.9
    assert np.median(fit.noise_std) == pytest.approx(0.1 * 5**0.5, rel=0.1)


def test_told_nothing_it_matches_discrepancy_told_the_noise():
    records = race(islice(families.suite(), 0, None, 3), ["auto", "told_norm"], 8, exact_norm=True)
    assert geometric_mean(records.auto) <= geometric_mean(records.told_norm)
    assert np.mean(records.auto > 10) < 0.002
    assert coverage(records) >= 0.85


def test_it_keeps_up_with_leave_one_out_on_random_designs():
    records = race(islice(families.regression(), 0, None, 7), ["auto", "loo"], 4)
    assert geometric_mean(records.auto / records.loo) <= 1.03


def test_an_uneven_noise_floor_is_not_passed_off_as_signal():
    problem = classical("blur", 100, 100)
    shocks = np.random.default_rng(0).standard_normal((100, 10))
    b = problem.add_noise(gaussian_filter1d(shocks, 1.5, axis=0) + 0.02 * shocks, 0.01)
    errors = np.linalg.norm(nf.solve(problem.A, b).x.T - problem.x, axis=1)
    assert errors.max() < 0.5 * np.linalg.norm(problem.x)


def test_mixed_units_are_read_from_the_column_norms():
    rng, scales = np.random.default_rng(0), np.geomspace(1, 1e-6, 30)
    A = rng.standard_normal((40, 30))
    b = A @ rng.standard_normal((30, 10)) + 0.1 * rng.standard_normal((40, 10))
    model = nf.Tikhonov(A * scales)
    U, sigma, _ = np.linalg.svd(A * scales, full_matrices=False)
    unit = A / np.linalg.norm(A, axis=0)
    expected = np.sum((U.T @ unit) ** 2, axis=1)
    assert_allclose(standardised(sigma, BoundMatrix(model, b).loadings())[0], expected)
    assert np.median(nf.solve(model, b).df) > len(sigma) - 1


@pytest.mark.parametrize("intercept", [False, True])
def test_collinear_columns_in_mixed_units_do_not_inflate_the_noise(intercept):
    t = np.linspace(3, 9, 80)
    wiggle = np.polynomial.Chebyshev([1, 0.3, *np.full(7, 0.05)], [3, 9])(t)
    b = wiggle[:, None] + 0.01 * np.random.default_rng(0).standard_normal((80, 20))
    A = t[:, None] ** np.arange(int(intercept), 9)
    assert_allclose(np.median(nf.estimate_noise(A, b, intercept=intercept)), 0.01, rtol=0.1)


def test_smoothed_noise_is_read_at_its_true_level():
    problem = classical("phillips", 400, 50)
    shocks = np.random.default_rng(0).standard_normal((440, 40))
    b = problem.add_noise(gaussian_filter1d(shocks, 2, axis=0)[20:-20], 0.01)
    fit = nf.solve(problem.A, b)
    assert_allclose(np.median(fit.noise_std), problem.noise_std(0.01), rtol=0.1)


def test_a_short_smooth_record_is_not_passed_off_as_noise():
    file = files("noisefit") / "data/ultrasonic.csv"
    distance, b = np.loadtxt(file, delimiter=",", skiprows=1).T
    places, place, count = np.unique(distance, return_inverse=True, return_counts=True)
    means = np.bincount(place, b) / count
    scatter = np.sqrt(np.sum((b - means[place]) ** 2) / (len(b) - len(places)))
    A = np.column_stack([np.interp(places, np.linspace(0.5, 6, 45), unit) for unit in np.eye(45)])
    low, high = nf.solve(A, means, L=nf.difference(45, 2), weights=count).noise_interval
    assert low < scatter < high
