"""Cases that the scoreboard does not hold, each of which needs one mechanism of the default."""

import numpy as np
import pytest
from board import measured
from scipy import ndimage
from scipy.stats import gmean
from skimage import data

import noisefit as nf
from noisefit.studies import families, photographs
from noisefit.studies.race import race


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_weights_do_not_pull_a_wrong_line_to_its_quiet_rows(rng):
    t = np.linspace(0, 3, 600)
    b = np.exp(t) * rng.gamma(25, 1 / 25, 600)
    errors = b - nf.solve(t[:, None], b, intercept=True).fitted
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(b))


def test_rows_that_all_err_one_way_are_a_population_and_stay(rng):
    X = rng.normal(size=(500, 3))
    b = rng.normal(X @ [1, 2, 3] + 12 * (rng.random(500) < 0.08))
    assert not nf.solve(X, b, intercept=True).outliers.any()


def test_spikes_are_found_on_a_wave_that_no_parabola_follows(rng):
    y = rng.normal(200 * np.sin(np.arange(400) / 4))
    places = [50, 171, 290]
    y[places] += 20
    assert np.flatnonzero(nf.describe_noise(y).outliers).tolist() == places


def test_a_burst_of_narrow_events_is_no_run_of_accidents(rng):
    x = np.zeros(2000)
    x[600 + np.cumsum(rng.integers(4, 40, 12))] = rng.uniform(10, 30, 12)
    assert not nf.describe_noise(rng.normal(x)).outliers.any()


def test_a_smooth_volume_gains_from_wavelets_in_three_dimensions(rng):
    x = 2.0 * (ndimage.gaussian_filter(rng.normal(size=(32, 48, 48)), 3) > 0)
    assert rms(nf.denoise(rng.normal(x, 0.5)) - x) < 0.24


def test_hot_pixels_in_a_very_clean_picture_leave_no_mark(rng):
    psf = photographs.gaussian(0.8)
    scene = 1.0 * data.camera()
    blurred, blur = ndimage.convolve(scene, psf), nf.Blur(psf, (80, 80))
    for top in range(0, 240, 40):
        view = np.s_[top : top + 80, 220:300]
        b = rng.normal(blurred[view], 0.01)
        hot = b + 300 * (rng.random(b.shape) < 0.002)
        clean, mended = (nf.solve(blur, each).x - scene[view] for each in (b, hot))
        assert rms(mended) < 1.1 * rms(clean)


def test_the_band_widens_where_a_shake_reaches_past_the_frame(rng):
    psf = photographs.shake(15, 1)
    b = rng.normal(ndimage.convolve(1.0 * data.camera(), psf)[150:250, 200:300])
    widths = np.ptp(nf.solve(nf.Blur(psf, b.shape), b).band(), axis=0)
    assert widths[[0, -1]].mean() > 1.1 * widths[40:60, 40:60].mean()


def test_sound_rows_that_a_stiff_fit_misses_do_not_make_spikes_a_population(rng):
    t = np.linspace(0, 1, 60)
    A, places = 1.0 * (t[:, None] >= t[::2]), [22, 41, 53]
    for _ in range(5):
        b = rng.normal(A @ t[::2], 0.05)
        b[places] += 2
        assert np.flatnonzero(nf.solve(A, b).outliers).tolist() == places


def test_the_troughs_of_a_wave_with_a_relative_error_do_not_outweigh_the_rest(rng):
    mean = 1.1 + np.sin(np.linspace(0, 40, 200))
    for _ in range(20):
        y = mean * rng.normal(1, 0.1, 200)
        assert rms(nf.smooth(y).fitted - mean) < rms(y - mean)


def test_a_narrow_peak_over_almost_no_counts_is_not_discounted_for_its_height(rng):
    mean = 0.1 + 10 * np.exp(-(((np.arange(200) - 100) / 4) ** 2))
    peaks = nf.smooth(rng.poisson(mean, (20, 200)).T, progress=False).fitted.max(axis=0)
    assert peaks.min() > 4


def test_a_faint_season_is_proved_by_its_harmonics_together(rng):
    december = 1.0 * (np.arange(240) % 12 == 11)
    periods = nf.smooth(rng.normal(2.8 * december, 1, (20, 240)).T, progress=False).periods
    assert sum(len(each) > 0 for each in periods) > 12


def test_groups_whose_means_zigzag_keep_their_mean():
    pigs = measured.table("geepack/dietox")
    t, y = pigs.t[~pigs.hidden], pigs.y[~pigs.hidden]
    errors = y - nf.smooth(y, t=t).fitted
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(y))


def test_a_random_walk_is_not_all_counted_in_the_noise(rng):
    walks = rng.normal(size=(40, 100)).cumsum(axis=1)
    levels = [nf.estimate_noise(rng.normal(walk, 0.2)) for walk in walks]
    assert np.mean(levels) < 0.55


def test_a_texture_that_no_shape_fits_is_not_taken_for_grain():
    photo = dict(photographs.album(False, 96))["gravel, disc 4"]
    assert nf.solve(nf.Blur(photo.psf, photo.image.shape), photo.image).noise.correlation == 0


def test_a_shelf_deep_in_the_spectrum_is_noise_and_no_plateau_of_signal():
    entries = families.coloured(families.FILTERED)
    steps = [each for each in entries if each.name == "integral steps; narrow Gaussian"]
    assert gmean(race(steps[-1:], ["auto"], 20).auto) < 1.56
