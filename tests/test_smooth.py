"""What `smooth` finds, on curves whose truth is known and on measured ones."""

import os
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import noisefit as nf
from noisefit.models.spline import cycles
from noisefit.studies.curves import DESIGN, bell, lorentzian, noise

T = np.linspace(0, 1, 400)
WAVE = DESIGN["two tones"](T)


def left(curve, truth, y):
    """The share of the noise's squared error that remains."""
    return np.mean((curve.fitted - truth) ** 2) / np.mean((y - truth) ** 2)


def covered(curve, truth, **options):
    low, high = curve.band(**options)
    return np.mean((low <= truth) & (truth <= high))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("truth", "df"),
    [
        (2 * T, 3),
        (np.exp(-6 * T), 5),
        (np.exp(-3 * T) * np.sin(40 * T), 8),
        (3 * T + np.sin(25 * T), 8),
        (3 * T + np.cos(2 * np.pi * np.arange(400) / 7), 7),
    ],
    ids=["line", "decay", "damped wave", "wave on a line", "fast cycle"],
)
def test_a_simple_curve_costs_few_degrees_of_freedom(truth, df, rng, known_miss, request):
    y = truth + rng.normal(0, 0.1, 400)
    curve = nf.smooth(y)
    assert left(curve, truth, y) < 2.5 * df / 400
    assert curve.noise_std == pytest.approx(0.1, rel=0.1)
    known_miss("damped" in request.node.name, "on uneven knots a wave is not quite free")
    assert curve.df < df


@pytest.mark.parametrize(
    "truth", [DESIGN["steps"](T), bell(T, 0.4, 0.004), np.abs(T - 0.3), 9 * T % 1]
)
def test_a_sharp_feature_is_neither_an_outlier_nor_noise(truth, rng):
    y = truth + rng.normal(0, 0.03, 400)
    curve = nf.smooth(y)
    assert "not white" not in repr(curve)
    assert left(curve, truth, y) < 0.3


@pytest.mark.parametrize("y", [0 * T, 7 + 0 * T, 3 * T - 1, WAVE, 1.0 * (T > 0.4), np.round(5 * T)])
def test_clean_data_come_back(y):
    curve = nf.smooth(y)
    assert_allclose(curve.fitted, y, atol=1e-5)
    assert curve.noise_std < 1e-5
    assert not curve.outliers.any()


def test_a_fast_onset_is_kept_and_a_wild_first_reading_is_not(rng):
    t = np.linspace(0, 1, 50)
    y = np.exp(-2 * t) - np.exp(-40 * t) + rng.normal(0, 0.02, 50)
    assert not nf.smooth(y).outliers.any()
    y[0] = 30
    assert_array_equal(np.flatnonzero(nf.smooth(y).outliers), [0])


@pytest.mark.parametrize("seed", range(6))
def test_spikes_are_named_and_cost_little(seed):
    rng = np.random.default_rng(seed)
    t = rng.random(400)
    truth = DESIGN["humps"](t)
    clean = truth + rng.normal(0, 0.3, 400)
    rows = np.sort(rng.choice(400, 12, replace=False))
    y = clean.copy()
    y[rows] += rng.choice([-1, 1], 12) * rng.uniform(3, 9, 12)
    clean[rows] = np.nan
    curve = nf.smooth(y, t=t)
    assert_array_equal(np.flatnonzero(curve.outliers), rows)
    assert_allclose(curve.fitted, nf.smooth(clean, t=t).fitted, atol=0.02)
    assert not nf.smooth(y, t=t, noise="white").outliers.any()


def test_a_code_for_missing_values_is_left_out_even_in_a_run(rng):
    y = WAVE + rng.normal(0, 0.1, 400)
    y[100:115] = y[300] = -9999
    curve = nf.smooth(y)
    assert_array_equal(curve.outliers, y == -9999)
    assert np.abs(curve.fitted - WAVE).max() < 0.15


def test_correlated_noise_is_not_taken_for_signal(rng):
    y = WAVE + 0.2 * noise("correlated", 400, rng)
    curve = nf.smooth(y)
    assert "correlation" in repr(curve)
    assert left(curve, WAVE, y) < 0.25 < left(nf.smooth(y, noise="white"), WAVE, y)


def test_uneven_noise_gets_its_weights(rng):
    levels = 0.02 + 0.5 * T
    curve = nf.smooth(WAVE + levels * rng.standard_normal(400))
    ratios = (curve.noise_std / np.sqrt(curve.weights) / levels)[40:]
    assert 0.6 < ratios.min() < ratios.max() < 1.6


@pytest.mark.parametrize(
    "truth",
    [10 + 800 * lorentzian(T, 0.3, 0.008), 1000 * np.exp(-9 * T), 0.3 + 4 * bell(T, 0.5, 0.1)],
)
def test_counts_do_nearly_as_well_as_with_their_true_weights(truth, rng):
    draws = rng.poisson(truth, (4, 400)).T
    curve = nf.smooth(draws)
    told = nf.smooth(draws, weights=1 / truth, noise_std=1, noise="white")
    ours, best = (np.mean((each.fitted.T - truth) ** 2 / truth) for each in (curve, told))
    assert ours < 1.5 * best


def test_nights_of_exact_zeros_do_not_hide_the_noise(rng):
    sun = 10 * np.maximum(0, np.sin(30 * T))
    y = np.where(sun > 0, np.maximum(0, sun + rng.normal(0, 0.5, 400)), 0)
    curve = nf.smooth(y)
    assert 0.3 < curve.noise_std < 0.6
    assert left(curve, sun, y) < 0.5


def test_yes_or_no_readings_give_a_probability(rng):
    chance = expit(12 * (T - 0.5))
    assert np.abs(nf.smooth(rng.random(400) < chance).fitted - chance).max() < 0.15


@pytest.mark.parametrize(
    ("t", "shape"),
    [
        (np.geomspace(1e-3, 1e3, 200), lambda t: np.sin(np.log(t))),
        (np.r_[np.arange(300), 1e6], lambda t: np.sin(t / 30)),
        (np.add.outer(np.arange(8), T[::20] / 100).ravel(), lambda t: np.sin(t) + np.sin(60 * t)),
        (np.repeat(np.arange(6), 10), np.sqrt),
        (np.arange(5000), lambda t: bell(t, 2000, 3) + np.sin(t / 900)),
    ],
    ids=["decades", "one far time", "bursts", "replicates", "a lone peak"],
)
def test_any_spacing_of_the_times(t, shape, rng):
    y = shape(t) + rng.normal(0, 0.05, len(t))
    assert left(nf.smooth(y, t=t), shape(t), y) < 0.4


def test_a_faint_chirp_is_resolved_though_no_one_turn_stands_out(rng):
    t = np.linspace(0, 1, 20_000)
    truth = np.sin(600 * t**2 + 200 * t)
    y = truth + rng.normal(0, 1.5, len(t))
    assert left(nf.smooth(y), truth, y) < 0.035


def test_the_band_of_a_wave_allows_for_the_doubt_about_its_frequency(rng):
    truth = np.sin(30 * T)
    widths = np.ptp(nf.smooth(truth + rng.normal(0, 0.1, 400)).band(), axis=0)
    slopes = np.abs(np.cos(30 * T))
    steep = slopes > 0.9
    assert widths[steep & (np.abs(T - 0.5) > 0.4)].mean() > 1.3 * widths[steep].min()


def mean_left(truth, level, rng):
    """Over four draws of the noise."""
    draws = truth + rng.normal(0, level, (4, len(truth)))
    return np.mean([left(nf.smooth(y), truth, y) for y in draws])


def test_jumps_get_the_knots_that_they_need(rng):
    assert mean_left(DESIGN["steps"](T), 0.03, rng) < 0.08


def test_a_wave_on_few_knots_still_goes_unpenalised(rng):
    assert mean_left(np.sin(10 * np.pi * np.linspace(0, 1, 50) + 1), 0.07, rng) < 0.25


def test_a_lone_peak_is_reached_from_a_supple_start(rng):
    counts = rng.poisson(2 + 20 * bell(np.arange(500), 250, 3.5), (12, 500))
    assert nf.smooth(counts.T).fitted.max(axis=0).min() > 10


def test_the_slope_within_a_burst_does_not_swing_the_curve_between_bursts(rng):
    t = np.add.outer(np.arange(8), T[::20] / 1000).ravel()
    curve = nf.smooth(np.sin(t) + 0.3 * np.sin(6000 * t) + rng.normal(0, 0.02, len(t)), t=t)
    assert np.abs(curve(np.linspace(0, 7, 200))).max() < 2


def test_two_wild_readings_close_together_do_not_swing_the_curve_beyond_the_data():
    t = np.r_[np.linspace(0, 0.49, 37), 0.5, 0.5001, np.linspace(0.51, 1, 37)]
    for seed in range(8):
        y = np.random.default_rng(seed).gamma(0.3, size=len(t))
        y[37:39] = 3, 5.5
        between = nf.smooth(y, t=t)(np.linspace(0, 1, 5001))
        assert -0.25 * y.max() < between.min() < between.max() < 1.25 * y.max()


def test_almost_exact_readings_in_tight_bursts_keep_the_curve_near_their_range():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        t = np.sort(np.repeat(rng.uniform(size=4), 6) + rng.normal(0, 0.003, 24))
        y = t + 0.3 * rng.exponential(size=24) * (rng.uniform(size=24) < 0.15)
        between = nf.smooth(y, t=t)(np.linspace(t[0], t[-1], 2001))
        assert np.ptp(between) < 3 * np.ptp(y)


def test_a_short_record_with_long_tails_is_seldom_followed_reading_by_reading(rng, known_miss):
    errors = []
    for _ in range(100):
        t = np.sort(rng.normal(size=60))
        curve = nf.smooth(t + (rng.lognormal(size=60) - np.exp(0.5)) / 2.16, t=t)
        errors.append(np.mean((curve.fitted - t) ** 2))
    # The noise has a variance of one, so following every reading would score one.
    assert np.mean(errors) < 0.09
    known_miss(True, "the error is 0.08, where a straight line's is 0.03")
    assert np.mean(errors) < 0.06


def test_a_long_gap_is_bridged_without_a_swing_and_with_a_wide_band(rng):
    y = WAVE + rng.normal(0, 0.02, 400)
    y[150:300] = np.nan
    curve = nf.smooth(y)
    widths = np.ptp(curve.band(), axis=0)
    assert np.abs(curve.fitted).max() < 2.5
    assert widths[225] > 20 * widths[75]
    assert covered(curve, WAVE) > 0.8


@pytest.mark.parametrize("searched", [2**16, 1000])
def test_a_cycle_carries_on_through_a_gap_and_past_the_end(searched, rng, monkeypatch):
    monkeypatch.setattr(cycles, "SEARCHED", searched)
    t = np.arange(3050)
    truth = t / 3000 + np.sin(2 * np.pi * t / 12)
    y = (truth + rng.normal(0, 0.3, len(t)))[:3000]
    y[1000:1200] = np.nan
    curve = nf.smooth(y)
    assert "cycles     of 12" in repr(curve)
    assert np.abs(curve(t) - truth).max() < 0.1


def test_beyond_the_ends_the_curve_follows_its_tangent(rng):
    curve = nf.smooth(T**2 + rng.normal(0, 0.02, 400), t=T)
    assert_allclose(curve([-1, 3]), curve([0, 1]) + [-1, 2] * curve([0, 1], 1))
    assert_array_equal(curve([-1, 3], 2), 0)
    assert np.all(np.diff(np.ptp(curve.band([1, 1.1, 2, 3]), axis=0)) > 0)
    assert covered(curve, 4, t=2) == 1


def test_derivatives_are_those_of_the_curve_and_their_bands_hold(rng):
    t = 5 * T
    curve = nf.smooth(np.sin(2 * t) / (1 + t) + rng.normal(0, 0.03, 400), t=t)
    inner, step = t[1:-1], 1e-6
    for order in 1, 2:
        rise = curve(inner + step, order - 1) - curve(inner - step, order - 1)
        assert_allclose(curve(inner, order), rise / (2 * step), atol=1e-3)
    slope = 2 * np.cos(2 * t) / (1 + t) - np.sin(2 * t) / (1 + t) ** 2
    assert covered(curve, slope, derivative=1) > 0.8


def test_random_records_gain_and_are_covered():
    shapes, found = list(DESIGN.values()), []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        t = rng.random(rng.integers(60, 600)) ** rng.uniform(0.5, 2)
        truth = shapes[seed % len(shapes)](t)
        weights = 10 ** rng.uniform(-0.5, 0.5, len(t))
        level = 10 ** rng.uniform(-2, 0) * truth.std()
        errors = level * rng.standard_normal(len(t))
        y = truth + errors / np.sqrt(weights)
        curve = nf.smooth(y, t=t, weights=weights)
        low, high = curve.noise_interval
        found.append((left(curve, truth, y), covered(curve, truth), low < errors.std() < high))
    errors, shares, held = np.transpose(found)
    assert errors.max() < 1
    assert 0.85 < shares.mean() < 0.97
    assert held.mean() >= 0.9


def test_a_long_record_keeps_few_knots(rng):
    t = np.linspace(0, 1, 200_000)
    y = DESIGN["two peaks"](t) + rng.normal(0, 0.3, len(t))
    curve = nf.smooth(y)
    assert left(curve, DESIGN["two peaks"](t), y) < 3e-4
    assert curve._traces[0].spline.basis.size < 1000


def test_weeks_hidden_from_the_mauna_loa_record_are_recovered():
    co2 = pd.read_csv(files("noisefit") / "data" / "co2.csv", index_col=0).co2
    hidden = co2.index.str.startswith("1985")
    curve = nf.smooth(co2.mask(hidden))
    assert "cycles     of 365" in repr(curve)
    assert np.nanstd((co2 - curve.fitted)[hidden]) < 0.6


def test_the_level_of_the_ultrasonic_readings_is_the_scatter_of_their_repeats():
    y = pd.read_csv(files("noisefit") / "data" / "ultrasonic.csv", index_col=0).response
    groups = y.groupby(level=0)
    scatter = np.sqrt(np.sum((y - groups.transform("mean")) ** 2) / (len(y) - len(groups)))
    assert nf.smooth(y).noise_std == pytest.approx(scatter, rel=0.1)


def test_a_reading_that_stands_apart_on_a_fast_wave_is_no_outlier(rng):
    t = np.r_[np.linspace(0, 0.465, 24), 0.522, np.linspace(0.59, 1, 25)]
    y = bell(t, 0.55, 0.1) * np.sin(45 * t) + rng.normal(0, 0.03, 50)
    assert not nf.smooth(y, t=t).outliers.any()


def test_the_level_of_one_scan_is_the_scatter_between_scans():
    if not (folder := os.environ.get("NOISEFIT_REFERENCE_DATA")):
        pytest.skip("NOISEFIT_REFERENCE_DATA is not set")
    table = np.loadtxt(Path(folder) / "epr" / "scans.csv", delimiter=",", skiprows=1)
    ratios = nf.smooth(table[:, 1::6], t=table[:, 0]).noise_std / 915.19
    assert np.median(ratios) == pytest.approx(1, abs=0.03)
    assert np.abs(ratios - 1).max() < 0.15


def test_the_band_of_a_short_coarse_record_is_no_wider_than_a_few_times_its_range():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        t = np.sort(rng.integers(0, 14, 15))
        y = np.round(rng.normal(3 * np.exp(-t / 3), 0.4))
        assert np.ptp(nf.smooth(y, t=t).band(), axis=0).max() < 3 * np.ptp(y)


@pytest.mark.parametrize("times", ["uneven", "tied"])
def test_a_rate_stays_near_its_counts_where_many_are_zero(times):
    grid = np.linspace(0, 1, 500)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        t = np.sort(rng.random(15)) if times == "uneven" else np.repeat(np.linspace(0, 1, 11), 5)
        t = (t - t[0]) / np.ptp(t)
        y = rng.poisson(0.3 * rng.random() + 300 * np.exp(-(((t - 0.6) / 0.1) ** 2)))
        assert nf.smooth(y, t=t, link="log")(grid).max() < 1000


@pytest.mark.parametrize("decades", [9, 17])
@pytest.mark.parametrize("fall", [np.linspace(0, 1, 400), np.sin(np.arange(400) / 100) ** 2])
def test_a_relative_error_is_followed_over_many_decades(decades, fall):
    mean = 10 ** (-decades * fall)
    y = mean * np.random.default_rng(0).normal(1, 0.05, 400)
    weighted = nf.smooth(y, weights=1 / y**2)
    assert weighted.noise_std == pytest.approx(0.05, rel=0.2)
    for curve in weighted, nf.smooth(y, link="log"):
        assert np.sqrt(np.mean((curve.fitted / mean - 1) ** 2)) < 0.04
