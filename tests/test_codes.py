"""Codes such as −9999 for a missing reading: left out by name, or refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import aslinearoperator

import noisefit as nf

CODES = [-9999, 1e9, 1e15, 9.97e36]
BELL = np.array([1, 4, 6, 4, 1]) / 16


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def gaussians(m, n):
    return np.exp(-(((np.linspace(0, 1, m)[:, None] - np.linspace(0, 1, n)) / 0.05) ** 2))


def coded(b, count, code, rng):
    rows = np.isin(np.arange(b.size), rng.choice(b.size, count, replace=False)).reshape(b.shape)
    return np.where(rows, code, b), rows


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("count", [3, 20])
@pytest.mark.parametrize("form", [np.asarray, aslinearoperator])
def test_a_fit_is_that_of_the_other_rows(form, count, code, rng):
    A = gaussians(120, 40)
    b, rows = coded(rng.normal(A @ np.hanning(40), 0.05), count, code, rng)
    fit = nf.solve(form(A), b)
    assert_array_equal(fit.outliers, rows)
    assert_allclose(fit.x, nf.solve(A[~rows], b[~rows]).x, atol=1e-6)


def test_only_the_column_that_holds_them_loses_its_rows(rng):
    A = gaussians(120, 40)
    B = rng.normal(A @ np.hanning(40), 0.05, (3, 120)).T
    B[:, 1], rows = coded(B[:, 1], 20, -9999, rng)
    assert_array_equal(nf.solve(A, B).outliers, np.outer(rows, [False, True, False]))


def test_a_fixed_fee_that_a_column_explains_is_no_code(rng):
    fined = np.arange(200) < 20
    X = np.c_[fined, rng.normal(size=(200, 3)) * ~fined[:, None]]
    fit = nf.solve(X, X @ [1000, 1, 2, 3] + rng.normal(size=200) * ~fined)
    assert not fit.outliers.any()
    assert_allclose(fit.x, [1000, 1, 2, 3], atol=0.3)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("count", [1, 12])
def test_a_blurred_record_keeps_no_trace_of_them(count, code, rng):
    x = np.hanning(300)
    y, rows = coded(rng.normal(x, 0.02), count, code, rng)
    fit = nf.solve(nf.Blur(BELL, y.shape), y)
    assert_array_equal(fit.outliers, rows)
    assert np.abs(fit.x - x).max() < 0.05


@pytest.mark.parametrize("count", [3, 12])
def test_saturated_pixels_that_tie_are_no_step_of_rounding(count, rng):
    y, hot = coded(rng.normal(np.outer(*[100 * np.hanning(48)] * 2) / 100, 1), count, 65535, rng)
    noise = nf.describe_noise(y)
    assert_array_equal(noise.outliers, hot)
    assert noise.level == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("code", CODES[1:])
def test_a_picture_with_a_huge_code_is_refused_and_the_code_is_named(code, rng):
    y, _ = coded(rng.normal(size=(32, 32)), 5, code, rng)
    for call in nf.denoise, nf.estimate_noise:
        with pytest.raises(ValueError, match="code for a missing pixel") as refusal:
            call(y)
        assert f"{code:g}" in str(refusal.value)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("count", [1, 3, 12])
def test_a_blurred_picture_is_restored_without_them_or_refused(count, code, rng):
    x = np.outer(np.hanning(32), np.hanning(32))
    y, _ = coded(rng.normal(x, 0.02), count, code, rng)
    try:
        fit = nf.solve(nf.Blur(np.outer(BELL, BELL), y.shape), y)
    except ValueError as refusal:
        assert "code for a missing pixel" in str(refusal)
    else:
        assert np.abs(fit.x - x).max() < 0.1


@pytest.mark.parametrize("height", [1e8, 1e13])
def test_white_noise_takes_a_huge_pixel_as_it_stands(height, rng):
    x = np.zeros((64, 64))
    x[20, 30] = height
    y = rng.normal(x)
    assert np.std(nf.denoise(y, noise="white") - x) < 0.3
    assert nf.estimate_noise(y, noise="white") == pytest.approx(1, rel=0.1)
    assert not nf.solve(nf.Blur([[1]], y.shape), y, noise="white").outliers.any()
