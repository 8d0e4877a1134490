"""The compiled loops, against OpenCV and against plain NumPy."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Box, Settings
from jsal_core.detection import detection, regions
from jsal_core.imaging import matting
from jsal_core.imaging.arrays import read_only
from jsal_core.imaging.colour import to_hsv, to_lab
from jsal_core.imaging.foreground import cut_out
from jsal_core.imaging.resizing import enlarged, resized_levels, shrunk
from jsal_core.imaging.smoother import Smoother
from jsal_core.media import wide_colour
from jsal_core.media.wide_colour import HLG, PQ, ColourTags, to_srgb
from jsal_core.methods.fusion import flow
from jsal_core.methods.patch import patch_residual
from jsal_core.methods.pixel import colour_distance, sample_positions
from jsal_core.rendering import views
from jsal_core.runtime import kernels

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


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 60), st.integers(1, 60), seeds)
def test_shrinking_a_part_is_shrinking_a_copy_of_it(x, y, width, height, seed):
    picture, part = noise(100, 100, seed), Box(x, y, width, height)
    expected = shrunk(picture[part.rows_and_columns].copy(), (7, 5))
    assert np.array_equal(shrunk(picture, (7, 5), part), expected)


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


@pytest.mark.parametrize(("transfer", "paper_white"), [(PQ, 0.58), (HLG, 0.75)])
def test_hdr_keeps_grey_grey_and_paper_white_bright(transfer, paper_white):
    levels = np.array([0, 0.3, paper_white, 0.9, 1]) * 65535
    greys = to_srgb(
        np.repeat(levels, 3).astype(np.uint16).reshape(1, -1, 3), ColourTags(transfer, 9)
    )[0]
    assert np.ptp(greys, axis=1).max() <= 1 and np.all(np.diff(greys[:, 0].astype(int)) > 0)
    assert 215 < greys[2, 0] < 235


@given(st.sampled_from([PQ, HLG]), sides, seeds)
def test_tone_mapping_is_a_curve_and_a_matrix(transfer, width, seed):
    signal = noise(width, 3, seed).astype(np.uint16) * 257
    to_bt709 = [(1.1187, -0.1006, -0.0182), (-0.0083, 1.1329, -0.1246), (-0.0728, -0.5876, 1.6605)]
    light = wide_colour._light(transfer)[signal >> 4] @ np.transpose(to_bt709) / wide_colour._STEPS
    expected = 255 * light.clip(0, 1) ** (1 / 2.2)
    assert np.abs(to_srgb(signal, ColourTags(transfer, 9)) - expected).max() < 3.5


@given(sides, sides, sides, sides, seeds)
def test_enlarging_matches_opencv(width, height, wider, taller, seed):
    picture, size = noise(width, height, seed), (width + wider - 1, height + taller - 1)
    expected = cv2.resize(picture.astype(np.float32), size)
    assert np.abs(enlarged(picture, size) - expected).max() <= 2


@given(sides, seeds)
def test_a_layer_lets_the_picture_show_through(width, seed):
    picture, layer, alpha = (noise(width, 1, seed + i)[0] for i in range(3))
    expected = picture + alpha[:, :1] / 255 * (layer.astype(int) - picture)
    views._show_through(read_only(picture.ravel()), alpha[:, 0].copy(), layer.ravel())
    assert np.abs(layer - expected).max() <= 0.51


@given(sides, sides, seeds)
def test_tinting_blends_each_levels_colour(width, height, seed):
    picture, levels = noise(width, height, seed), noise(width, height, seed + 1)[..., 0].copy()
    table = np.random.default_rng(seed).integers(0, 256, (256, 4))
    colours, alpha = table[levels, :3], table[levels, 3:] / 255
    expected = picture + alpha * (colours - picture)
    assert np.abs(views.tinted(picture, levels, table) - expected).max() <= 0.51


def block_means(values):
    return values.reshape(len(values) // 2, 2, -1, 2).mean(axis=(1, 3))


def doubled(values):
    return values.repeat(2, axis=-2).repeat(2, axis=-1)


@given(st.integers(3, 20), st.integers(3, 20), seeds)
def test_photometric_error_is_that_of_a_warp(width, height, seed):
    before, after, _ = cv2.split(noise(2 * width, 2 * height, seed))
    random = np.random.default_rng(seed)
    vectors = (random.integers(-16, 17, (2, height, width)) / 32).astype(np.float32)
    gain = random.uniform(0.5, 1.5, (height, width)).astype(np.float32)
    x, y = np.indices(before.shape, np.float32)[::-1] + 2 * doubled(vectors)
    warped = cv2.remap(before.astype(np.float32), x, y, cv2.INTER_LINEAR)
    expected = block_means(np.abs(warped * doubled(gain) - after))
    found = flow.photometric_error(before, after, vectors, gain)
    assert np.allclose(found[1:-1, 1:-1], expected[1:-1, 1:-1], atol=0.01)


@given(st.integers(3, 20), st.integers(3, 20), seeds)
def test_the_flows_refinement_is_a_damped_lucas_kanade_step(width, height, seed):
    warped, target, gain = cv2.split(noise(2 * width, 2 * height, seed).astype(np.float32))
    gain = block_means(gain) / 128
    down, across = np.gradient((warped + target) / 2)
    error = target - warped * doubled(gain)
    pairs = (across, across), (across, down), (down, down), (across, error), (down, error)
    expected = np.array([block_means(a * b) for a, b in pairs])
    sums = flow._normal_equations(warped, target, gain)
    assert np.allclose(sums[:, 1:-1, 1:-1], expected[:, 1:-1, 1:-1], rtol=1e-3, atol=0.1)

    xx, xy, yy, xe, ye = sums = sums.reshape(5, -1)
    vectors = np.zeros((2, xx.size), np.float32)
    assert np.allclose(flow._step(sums, vectors), np.sqrt(xx + yy), rtol=1e-4)
    matrices = np.array([[xx, xy], [xy, yy]]).T + flow._DAMPING * np.eye(2)
    steps = np.linalg.solve(matrices, np.array([xe, ye]).T[..., None])[..., 0].T
    assert np.allclose(vectors, steps / 2, atol=1e-2)


@given(st.integers(4, 14), st.integers(4, 14), st.sampled_from([0.7, 1, 3]), seeds)
def test_matting_adds_a_local_colour_model_to_the_log_odds(width, height, picture_scale, seed):
    size = 4 * width + 1, 3 * height
    picture = noise(round(size[0] * picture_scale), round(size[1] * picture_scale), seed)
    levels, large = noise(width, height, seed + 2)[..., 0].copy(), cv2.resize(picture, size)
    guide = large[1::3, (2 * np.arange(width) + 1) * size[0] // (2 * width)]
    log_odds = cv2.GaussianBlur(matting._LOG_ODDS[levels], (3, 3), 0.6)
    models = np.zeros((height, width, 4), np.float32)
    for y, x in np.ndindex(height, width):
        rows, columns = np.add.outer((y // 2 * 2, x // 2 * 2), matting._SAMPLED)
        near = np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))
        sign, colours = levels[near].ravel() / 127.5 - 1, guide[near].reshape(-1, 3)
        weights = np.array([sign > 0, sign <= 0]) * sign**4
        if (least := weights.sum(axis=1).min()) >= 0.05:
            weights /= weights.sum(axis=1, keepdims=True)
            inside, outside = means = weights @ colours
            variance = (weights * np.square(colours - means[:, None]).sum(axis=2)).sum()
            step = inside - outside
            step *= (
                2
                * min(0.7 * least, 1)
                / (step @ step + matting._HALF_CLEAR**2 + matting._CLUTTER * variance)
            )
            models[y, x] = *step, -step @ (inside + outside) / 2
    models, log_odds, colours = (cv2.resize(a, size) for a in (models, log_odds, picture))
    side = ((models[..., :3] * colours).sum(axis=2) + models[..., 3]).clip(-1, 1)
    log_odds += matting._COLOUR_WEIGHT * (1 - (log_odds / matting._CERTAIN) ** 4).clip(0) * side
    expected = 255 / (1 + np.exp(-log_odds))
    assert np.abs(matting.matte(picture, levels, size) - expected).max() < 4


@given(st.integers(1, 30), seeds)
def test_an_appearance_is_the_root_of_two_soft_histograms(count, seed):
    colours, weights = noise(count, 2, seed), noise(count, 2, seed + 1)[..., 0].copy()
    shares = np.moveaxis(detection._SHARES[colours], 2, 0)
    counts = np.einsum("hi,hib,hig,hir->hbgr", weights, *shares).reshape(2, -1) + 1e-6
    expected = np.sqrt(counts / (2 * counts.sum(axis=1, keepdims=True)))
    found = detection._root_histograms(colours, weights, detection._SHARES)
    assert np.allclose(found, expected, atol=1e-4)


@given(st.integers(1, 30), st.integers(1, 30), seeds)
def test_regions_are_measured_as_opencv_measures_them(width, height, seed):
    levels = np.where(noise(width, height, seed)[..., 0] > 150, np.uint8(255), np.uint8(0))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(levels)
    x, y, across, down, area = stats[1:].T / [[width], [height], [width], [height], [levels.size]]
    expected = np.column_stack((area, area, x, y, x + across, y + down))
    assert np.allclose(regions._measure(levels, labels, count, 127)[1:], expected)


SHRINK = """
import sys, numpy as np
from jsal_core.imaging import resizing
print(resizing.shrunk(np.full((40, 40, 3), 7, np.uint8), (4, 4)).sum(),
      len(resizing._box_means.stats.cache_hits), "numba.np.linalg" in sys.modules)
"""


def shrink_in_a_new_process(**environment):
    command = [sys.executable, "-c", SHRINK]
    return subprocess.check_output(command, env=os.environ | environment, text=True).split()


@pytest.mark.slow
def test_kernels_compile_once_and_then_load_without_the_compiler(tmp_path):
    hits = [shrink_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert hits == [["336", "0", "True"], ["336", "1", "False"]]


@pytest.mark.slow
def test_kernels_run_with_nowhere_to_keep_them(tmp_path):
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file" / "cache")
    assert shrink_in_a_new_process(NUMBA_CACHE_DIR=nowhere) == ["336", "0", "True"]


def test_an_unwritable_folder_is_tried_once(tmp_path, monkeypatch):
    """On Windows `tempfile` would try again 2³¹ times, as `os.access` calls the folder writable."""

    def refuse(*_, **__):
        tries.append(1)
        raise PermissionError

    tries = []
    monkeypatch.setattr(os, "open", refuse)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_: tmp_path)
    assert kernels._cache_folder.__wrapped__() is None and len(tries) == 2


@given(st.integers(1, 60), st.integers(1, 60), seeds)
def test_a_cut_out_of_two_flat_colours_has_only_the_objects(width, height, seed):
    random = np.random.default_rng(seed)
    mask = np.zeros((height + 12, width + 12), np.uint8)
    x, y = random.integers(2, 11, 2)
    mask[y : y + height, x : x + width] = 255
    ours, theirs = random.integers(0, 40, 3), random.integers(215, 256, 3)
    bgra = cut_out(np.where(mask[..., None], ours, theirs).astype(np.uint8), mask)
    assert bgra[mask == 0, 3].max() < 10 and bgra[mask > 0, 3].min() > 20
    assert np.abs(bgra[mask > 0, :3] - ours).max() <= 2


@given(*[st.integers(1, 40)] * 4, seeds)
def test_levels_are_resized_as_opencv_resizes_them(width, height, new_width, new_height, seed):
    levels, size = noise(width, height, seed)[..., 0].copy(), (new_width, new_height)
    expected = cv2.resize(levels.astype(np.float32), size)
    assert np.abs(resized_levels(levels, size) - expected).max() < 2
