"""The compiled loops, against OpenCV and against plain NumPy."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Settings
from jsal_core.imaging.colour import to_hsv, to_lab
from jsal_core.imaging.resizing import shrunk
from jsal_core.imaging.smoother import Smoother
from jsal_core.media.hdr import HLG, PQ, tone_mapped
from jsal_core.methods.patch import patch_residual
from jsal_core.methods.pixel import colour_distance, sample_positions
from jsal_core.rendering.views import with_errors

sides, seeds = st.integers(1, 70), st.integers(0, 1000)


def noise(width, height, seed, spread=256):
    return np.random.default_rng(seed).integers(0, spread, (height, width, 3), np.uint8)


def unit(picture):
    return picture.astype(np.float32) / 255


@given(st.integers(2, 70), st.integers(2, 70), seeds, st.sampled_from([2, 12, 256]))
def test_smoother_matches_opencv(width, height, seed, spread):
    guide = noise(width, height, seed, spread)
    values = np.random.default_rng(seed).random((height, width), np.float32)
    expected = cv2.ximgproc.fastGlobalSmootherFilter(guide, values, 100 * 1.5 * 16 / 63, 7.65)
    assert np.allclose(Smoother(guide).upsample(values), expected, atol=1e-4)


@given(sides, sides, seeds)
def test_smoother_keeps_the_mean(width, height, seed):
    values = np.random.default_rng(seed).random((height, width), np.float32)
    smoothed = Smoother(noise(width, height, seed, 12)).upsample(values)
    assert smoothed.mean() == pytest.approx(values.mean(), abs=1e-4)


@given(sides, sides, seeds)
def test_colour_spaces_match_opencv(width, height, seed):
    picture = noise(width, height, seed)
    lab, hsv = (cv2.cvtColor(unit(picture), to) for to in (cv2.COLOR_BGR2Lab, cv2.COLOR_BGR2HSV))
    assert np.allclose(to_lab(picture).transpose(1, 2, 0), lab, atol=0.6)  # OpenCV interpolates
    assert np.allclose(to_hsv(picture).transpose(1, 2, 0), hsv / [360, 1, 1], atol=1e-3)


@given(sides, sides, st.integers(2, 8), st.integers(2, 4), seeds)
def test_shrinking_by_whole_factors_is_the_block_mean(width, height, across, down, seed):
    picture = noise(width * across, height * down, seed)
    expected = picture.reshape(height, down, width, across, 3).mean(axis=(1, 3))
    assert np.abs(shrunk(picture, (width, height)) - expected).max() <= 0.51


@given(st.integers(1, 900), st.integers(1, 900), sides, sides)
def test_shrinking_by_any_factor_keeps_a_ramp(width, height, new_width, new_height):
    new_width, new_height = min(new_width, width), min(new_height, height)
    across, down = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    ramp = (255 * np.dstack((across, down, across))).astype(np.uint8)
    expected = cv2.resize(ramp, (new_width, new_height), interpolation=cv2.INTER_AREA)
    error = np.abs(shrunk(ramp, (new_width, new_height)).astype(int) - expected)
    assert error.max() <= 2 + 255 / min(width, height)


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 12), st.floats(0.01, 0.5), seeds)
def test_colour_distance_is_the_mean_over_its_samples(width, height, samples, boundary, seed):
    picture = noise(width, height, seed)
    settings = Settings(samples=samples, boundary=boundary, seed=seed)
    lab, found = to_lab(picture).transpose(1, 2, 0), colour_distance(picture, settings)
    for x, y in ((0, 0), (width // 2, height // 3), (width - 1, height - 1)):
        columns, rows = np.array(sample_positions((width, height), x, y, settings)).T
        assert np.all(np.minimum(columns, width - 1 - columns) < max(1, round(boundary * width)))
        assert np.all(np.minimum(rows, height - 1 - rows) < max(1, round(boundary * height)))
        expected = np.linalg.norm(lab[rows, columns] - lab[y, x], axis=1).mean()
        assert found[y, x] == pytest.approx(expected, abs=1e-3)


def test_samples_are_spread_evenly_and_differ_between_pixels():
    settings = Settings(samples=100, boundary=0.2)
    draws = [tuple(sample_positions((10, 10), x, 4, settings)) for x in range(10)]
    counts = np.unique(np.concatenate(draws), axis=0, return_counts=True)[1]
    assert len(set(draws)) == 10
    assert counts.size == 16 and counts.min() > 35 and counts.max() < 95


@given(seeds, st.floats(0.05, 0.9))
def test_patch_residual_matches_an_svd(seed, eigen_fraction):
    picture = cv2.resize(noise(12, 12, seed), (64, 64))
    planes = np.concatenate((to_lab(picture) / 100, to_hsv(picture))).transpose(1, 2, 0)
    patches = planes.astype(float).reshape(8, 8, 8, 8, 6).swapaxes(1, 2).reshape(64, 384)
    border = np.pad(np.zeros((6, 6), bool), 1, constant_values=True).ravel()
    patches -= patches[border].mean(axis=0)
    basis = np.linalg.svd(patches[border])[2][: max(1, round(28 * eigen_fraction))]
    expected = np.linalg.norm(patches - patches @ basis.T @ basis, axis=1).reshape(8, 8)
    assert np.allclose(patch_residual(picture, eigen_fraction), expected, atol=0.02)


@given(sides, sides, seeds)
def test_blending_is_linear(width, height, seed):
    picture, nothing = noise(width, height, seed), np.zeros((height, width), bool)
    assert np.abs(with_errors(picture, nothing, nothing) - picture * (1 - 110 / 255)).max() <= 0.51


@given(st.sampled_from([(PQ, 0.58), (HLG, 0.75)]), sides, seeds)
def test_hdr_keeps_grey_grey_and_paper_white_bright(standard, width, seed):
    transfer, paper_white = standard
    levels = np.array([0, 0.3, paper_white, 0.9, 1]) * 65535
    greys = tone_mapped(np.repeat(levels, 3).astype(np.uint16).reshape(1, -1, 3), transfer)[0]
    assert np.ptp(greys, axis=1).max() <= 1 and np.all(np.diff(greys[:, 0].astype(int)) > 0)
    assert 215 < greys[2, 0] < 235
    wild = noise(width, 3, seed).astype(np.uint16) * 257
    assert tone_mapped(wild, transfer).shape == wild.shape


SHRINK = """
import numpy as np
from jsal_core.imaging import resizing
print(resizing.shrunk(np.full((40, 40, 3), 7, np.uint8), (4, 4)).sum(),
      len(resizing._box_means.stats.cache_hits))
"""


def shrink_in_a_new_process(**environment):
    command = [sys.executable, "-c", SHRINK]
    return subprocess.check_output(command, env=os.environ | environment, text=True).split()


def test_kernels_compile_once_and_a_damaged_cache_mends_itself(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert shrink_in_a_new_process(**cache) == ["336", "0"]
    assert shrink_in_a_new_process(**cache) == ["336", "1"]
    for pattern in ("*.nbc", "*.nbi"):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(file.read_bytes()[:50])
        assert shrink_in_a_new_process(**cache) == ["336", "0"]
    assert shrink_in_a_new_process(**cache) == ["336", "1"]


def test_kernels_run_with_nowhere_to_keep_them(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    assert shrink_in_a_new_process(**nowhere) == ["336", "0"]
