"""Fusion on one picture: what it finds, what its sliders do, and its kernels against oracles."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from jsal_core import Settings, saliency
from jsal_core.evaluation.metrics import mask_iou
from jsal_core.methods import grid
from jsal_core.methods.barrier import (
    barrier_distance,
    colour_steps,
    enclosure,
    geodesic_distance,
)
from jsal_core.methods.bars import inside_bars
from jsal_core.methods.borders import border_contrast
from jsal_core.methods.combiner import fitted_rounds
from jsal_core.methods.fusion import GUIDE_SIDE, appearance, finish
from jsal_core.methods.likeness import Likeness
from jsal_core.methods.texture import texture
from jsal_core.settings import PARAMETERS

SLIDERS = ("samples", "downscale", "boundary", "eigen_fraction", "scales")
HEIGHT, WIDTH = 360, 480
RED = (40, 50, 210)

quick = hypothesis_settings(max_examples=30, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32 - 1)


def noise(seed, *shape):
    return np.random.default_rng(seed).random(shape, np.float32)


def with_noise(picture, sigma, seed=0):
    noisy = picture + np.random.default_rng(seed).normal(0, sigma, picture.shape)
    return np.clip(noisy, 0, 255).astype(np.uint8)


def backdrop(seed=0, clutter=25):
    blotches = np.random.default_rng(seed).normal((120, 130, 115), clutter, (9, 12, 3))
    return with_noise(cv2.resize(blotches, (WIDTH, HEIGHT)), 3, seed)


def disc(x, y, radius):
    rows, columns = np.indices((HEIGHT, WIDTH))
    return np.hypot(columns - x, rows - y) < radius


def painted(picture, mask, colour=RED):
    return np.where(mask[..., None], np.uint8(colour), picture)


def found(picture):
    return saliency(picture) > 127


def test_fusion_is_the_default():
    assert Settings().method == "fusion"


@pytest.mark.parametrize("place", [(240, 180, 70), (90, 90, 40), (390, 270, 45), (240, 180, 140)])
def test_finds_an_object_wherever_it_is(place):
    truth = disc(*place)
    assert mask_iou(found(painted(backdrop(clutter=10), truth)), truth) > 0.85


def test_finds_two_objects_of_different_colours():
    left, right = disc(130, 180, 50), disc(350, 170, 45)
    picture = painted(painted(backdrop(clutter=5), left), right, (200, 70, 30))
    assert mask_iou(found(picture), left | right) > 0.85


@pytest.mark.parametrize("shirt", [(40, 35, 35), (150, 60, 40), (235, 235, 235)])
def test_a_person_on_the_bottom_edge_is_whole(shirt):
    torso, head = disc(240, 360, 140), disc(240, 165, 62)
    picture = painted(painted(backdrop(clutter=6), torso, shirt), head, (130, 155, 205))
    mask = found(with_noise(picture, 3))
    assert mask_iou(mask, torso | head) > 0.85
    assert mask[-1, 140:340].all()


@pytest.mark.parametrize("bars", [((70, 70), (0, 0)), ((0, 0), (200, 200))])
def test_black_bars_are_not_the_background(bars):
    truth = disc(240, 180, 60)
    picture = np.pad(painted(backdrop(clutter=10), truth), (*bars, (0, 0)))
    assert mask_iou(found(picture), np.pad(truth, bars)) > 0.85


def test_black_around_an_object_is_not_bars():
    picture = np.zeros((72, 128, 3), np.uint8)
    picture[16:56, 8:120] = 255
    assert picture[inside_bars(picture)].shape == picture.shape


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), RED])
def test_a_flat_picture_is_empty(colour):
    assert not saliency(np.full((HEIGHT, WIDTH, 3), colour, np.uint8)).any()


def test_dark_noise_is_empty():
    assert not appearance(
        with_noise(np.full((HEIGHT, WIDTH, 3), 8), 5), Settings()
    ).probability.any()


def test_shading_is_not_stretched_into_an_object():
    wall = np.broadcast_to(np.linspace(60, 200, WIDTH)[None, :, None], (HEIGHT, WIDTH, 3))
    assert not found(with_noise(wall, 2)).any()


def test_contrast_is_absolute():
    grey, truth = np.full((HEIGHT, WIDTH, 3), 100, np.uint8), disc(240, 180, 70)
    faint, strong = (
        appearance(painted(grey, truth, (level,) * 3), Settings()).contrast for level in (130, 230)
    )
    assert strong > 3 * faint > 15


def test_sensor_noise_hardly_moves_the_outline():
    picture = painted(backdrop(), disc(200, 190, 70))
    masks = [found(with_noise(picture, 5, seed)) for seed in range(5)]
    assert min(mask_iou(masks[0], mask) for mask in masks) > 0.95


@pytest.mark.parametrize("name", SLIDERS)
def test_each_slider_visibly_changes_the_map_of_a_cluttered_scene(name):
    picture = backdrop(clutter=50)
    ends = PARAMETERS[name].low, PARAMETERS[name].high
    low, high = (saliency(picture, Settings(**{name: value})) for value in ends)
    assert (cv2.absdiff(low, high) > 32).mean() > 0.005


def test_max_side_is_not_used():
    picture = painted(backdrop(), disc(200, 190, 70))
    assert np.array_equal(saliency(picture), saliency(picture, Settings(max_side=32)))


def test_threads_and_recording_change_nothing():
    pictures = [painted(backdrop(seed), disc(200, 190, 70)) for seed in range(6)]
    stages = {}
    expected = [appearance(picture, Settings(), stages).probability for picture in pictures]
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda picture: appearance(picture, Settings()).probability, pictures)
    assert np.array_equal(list(results), expected)
    assert {"Colour distance", "Patch residual", "Barrier distance", "Appearance"} <= set(stages)


def slider_values(name):
    parameter = PARAMETERS[name]
    numbers = st.integers if parameter.kind is int else st.floats
    return numbers(parameter.low, parameter.high)


@hypothesis_settings(quick, max_examples=80)
@given(
    seeds,
    st.tuples(*[st.sampled_from([1, 2, 3, 5, 31, 128, 700])] * 2)
    | st.sampled_from([(1, 7680), (4320, 2)]),
    st.sampled_from([2, 256]),
    st.builds(Settings, **{name: slider_values(name) for name in SLIDERS}),
)
def test_any_picture_and_settings_give_a_probability(seed, shape, levels, settings):
    blocks = (noise(seed, 6, 6, 3) * levels).astype(np.uint8) * np.uint8(255 // (levels - 1))
    picture = cv2.resize(blocks, shape[::-1], interpolation=cv2.INTER_NEAREST)
    seen = appearance(picture, settings)
    assert seen.probability.dtype == np.float32
    assert max(seen.probability.shape) <= GUIDE_SIDE
    assert ((seen.probability >= 0) & (seen.probability <= 1)).all()
    assert 0 <= seen.contrast < 1000
    assert max(finish(seen.probability, picture, settings).shape) <= 256


def test_weights_for_other_cues_are_refused():
    with pytest.raises(ValueError, match="cues, not 3"):
        fitted_rounds()[0].log_odds(noise(0, 3, *grid.SIZE))


@quick
@given(seeds, st.integers(1, 5), st.integers(1, 11))
def test_mixing_is_a_matrix_product(seed, outputs, inputs):
    weights, planes = noise(seed, outputs, inputs), noise(seed + 1, inputs, 5, 7)
    expected = np.tensordot(weights, planes, 1)
    np.testing.assert_allclose(grid.mixed(weights, planes), expected, rtol=1e-5)


@quick
@given(seeds, st.integers(1, 3), st.integers(1, 4))
def test_texture_is_the_mean_change_in_a_cell(seed, down, across):
    lab = 100 * noise(seed, 3, grid.SIDE * down + 2, grid.SIDE * across + 2)
    dx, dy = abs(lab[:, 1:-1, 2:] - lab[:, 1:-1, :-2]), abs(lab[:, 2:, 1:-1] - lab[:, :-2, 1:-1])
    curvature = abs(cv2.Laplacian(lab[0], -1))[1:-1, 1:-1]
    changes = np.array((dx[0], dy[0], curvature, (dx + dy)[1:].sum(axis=0)))
    means = changes.reshape(4, grid.SIDE, down, grid.SIDE, across).mean(axis=(2, 4))
    np.testing.assert_allclose(texture(lab), np.log1p(means), atol=1e-3)


@quick
@given(seeds)
def test_pooling_averages_over_shared_anchors(seed):
    traits, planes = 8 * noise(seed, 3, *grid.SIZE), noise(seed + 1, 2, *grid.SIZE)
    apart = traits.reshape(3, -1, 1) - traits[:, 2::4, 2::4].reshape(3, 1, -1)
    shares = (1 + (apart**2).sum(axis=0) / 4) ** -4
    shares /= shares.sum(axis=1, keepdims=True)
    expected = (planes.reshape(2, -1) @ shares / shares.sum(axis=0)) @ shares.T
    np.testing.assert_allclose(Likeness(traits).pooled(planes).reshape(2, -1), expected, atol=1e-4)


def exact_barriers(plane):
    """Flood from the border within every range of levels."""
    barriers = np.full(plane.shape, np.inf)
    for low in np.unique(plane):
        for high in np.unique(plane[plane >= low]):
            allowed = np.pad((plane >= low) & (plane <= high), 1, constant_values=True)
            labels = cv2.connectedComponents(allowed.astype(np.uint8), connectivity=4)[1]
            reached = labels[1:-1, 1:-1] == labels[0, 0]
            barriers[reached] = np.minimum(barriers[reached], high - low)
    return barriers


@quick
@given(seeds, st.integers(1, 9), st.integers(1, 9))
def test_barriers_are_never_under_the_exact_ones_and_seldom_over(seed, height, width):
    planes = np.floor(6 * noise(seed, 2, height, width))
    excess = barrier_distance(planes) - [exact_barriers(plane) for plane in planes]
    assert excess.min() == 0
    assert (excess > 0).mean() < 0.15


def test_an_open_bottom_is_not_background():
    planes = np.zeros((1, 8, 8), np.float32)
    planes[:, 4:, 2:6] = 9
    assert not barrier_distance(planes).any()
    assert np.array_equal(barrier_distance(planes, open_bottom=True), planes)


@quick
@given(seeds, st.integers(1, 4), st.integers(1, 4))
def test_geodesics_are_shortest_paths(seed, height, width):
    lab, start = noise(seed, 3, height, width), 6 * noise(seed + 1, height, width)
    expected, cells = start.copy(), list(np.ndindex(height, width))
    links = [(a, b) for a in cells for b in cells if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1]
    for here, there in links * len(cells):
        step = np.linalg.norm(lab[:, *here] - lab[:, *there])
        expected[here] = min(expected[here], expected[there] + step)
    np.testing.assert_allclose(geodesic_distance(start, colour_steps(lab)), expected, atol=1e-5)


@quick
@given(seeds, st.integers(1, 9), st.integers(1, 9))
def test_enclosure_is_the_peak_in_each_direction(seed, height, width):
    vertical, horizontal = noise(seed, 2, height, width)
    peaks = enclosure(vertical, horizontal)
    for y, x in np.ndindex(height, width):
        sides = sorted((horizontal[y, : x + 1].max(), horizontal[y, x:].max()))
        assert list(peaks[:, y, x]) == [vertical[: y + 1, x].max(), vertical[y:, x].max(), *sides]


def test_what_touches_one_border_still_differs_from_the_others():
    traits = noise(0, 3, *grid.SIZE)
    traits[:, 20:, 8:24] += 50
    top, bottom, nearer_side, _ = border_contrast(traits)
    assert min(top[25, 16], nearer_side[25, 16]) > 0.9
    assert top[10, 16] < 0.1
    assert abs(bottom[25, 16] - bottom[10, 16]) < 0.3
