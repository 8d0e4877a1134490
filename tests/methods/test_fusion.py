"""Fusion on one picture: what it finds, what it ignores, and what its settings do."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Locator, Settings, load_preset, render, saliency
from jsal_core.evaluation.metrics import mask_iou
from jsal_core.methods.fusion.grid import input_size
from jsal_core.networks import FOLDER

HEIGHT, WIDTH = 360, 480
RED = (40, 50, 210)


def with_noise(picture, sigma, seed=0):
    noisy = picture + np.random.default_rng(seed).normal(0, sigma, picture.shape)
    return np.clip(noisy, 0, 255).astype(np.uint8)


def wall(seed=0, clutter=25):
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
    assert mask_iou(found(painted(wall(clutter=10), truth)), truth) > 0.85


def test_finds_two_objects_of_different_colours():
    left, right = disc(130, 180, 50), disc(350, 170, 45)
    picture = painted(painted(wall(clutter=5), left), right, (200, 70, 30))
    assert mask_iou(found(picture), left | right) > 0.85


@pytest.mark.parametrize("shirt", [(40, 35, 35), (150, 60, 40), (235, 235, 235)])
def test_a_person_on_the_bottom_edge_is_whole(shirt):
    torso, head = disc(240, 360, 140), disc(240, 165, 62)
    picture = painted(painted(wall(clutter=6), torso, shirt), head, (130, 155, 205))
    mask = found(with_noise(picture, 3))
    assert mask_iou(mask, torso | head) > 0.85
    assert mask[-1, 140:340].all()


@pytest.mark.parametrize("bars", [((70, 70), (0, 0)), ((0, 0), (200, 200))])
@pytest.mark.parametrize("fill", [(0, 0, 0), (255, 255, 255), (200, 60, 20), "blurred"])
def test_side_bars_are_no_object(bars, fill):
    truth, picture = np.pad(disc(240, 180, 60), bars), painted(wall(clutter=10), disc(240, 180, 60))
    if fill == "blurred":
        fill = cv2.blur(cv2.resize(picture, truth.shape[::-1]), (91, 91))
    inside = np.pad(np.ones((HEIGHT, WIDTH), bool), bars)[..., None]
    framed = np.where(inside, np.pad(picture, (*bars, (0, 0))), np.uint8(fill))
    assert mask_iou(found(framed), truth) > 0.85


def test_a_clock_and_a_ticker_are_no_object():
    picture = wall(clutter=4)
    cv2.putText(picture, "12:41:07", (350, 36), 0, 0.8, (255, 255, 255), 2, cv2.LINE_AA)
    picture[-40:] = (120, 30, 10)
    cv2.putText(picture, "news of the day " * 4, (0, 348), 0, 0.8, (255, 255, 255), 2, cv2.LINE_AA)
    assert not found(picture).any()
    assert mask_iou(found(painted(picture, disc(200, 170, 50))), disc(200, 170, 50)) > 0.85


def test_shading_is_no_object():
    shaded = np.broadcast_to(np.linspace(60, 200, WIDTH)[None, :, None], (HEIGHT, WIDTH, 3))
    assert not found(with_noise(shaded, 2)).any()


def test_sensor_noise_hardly_moves_the_outline():
    picture = painted(wall(), disc(200, 190, 70))
    masks = [found(with_noise(picture, 5, seed)) for seed in range(5)]
    assert min(mask_iou(masks[0], mask) for mask in masks) > 0.97


def test_the_outline_follows_the_full_size_picture():
    truth = cv2.circle(np.zeros((1080, 1920), np.uint8), (800, 500), 260, 1, -1) > 0
    picture = painted(cv2.resize(wall(clutter=8), (1920, 1080)), truth)
    wrong = Locator().update(picture).mask ^ truth
    # A pixel of the network's input is nine of these.
    assert wrong.sum() / (2 * np.pi * 260) < 0.5


def test_blur_leaves_no_halo_of_the_objects_colour():
    picture = painted(wall(clutter=4), disc(240, 180, 70))
    blurred = render(picture, Locator().update(picture), "blur", opacity=1, boxes=False)
    rim = disc(240, 180, 80) & ~disc(240, 180, 73)
    assert np.abs(blurred[rim].mean(axis=0) - picture[rim].mean(axis=0)).max() < 4


@pytest.mark.parametrize(
    ("name", "value", "is_used"),
    [
        ("downscale", 0.5, True),
        ("scales", 1, True),
        ("samples", 1, False),
        ("boundary", 0.5, False),
        ("eigen_fraction", 1, False),
        ("max_side", 32, False),
        ("seed", 9, False),
    ],
)
def test_which_settings_act(name, value, is_used):
    picture = painted(wall(), disc(200, 190, 70))
    assert (
        np.array_equal(saliency(picture), saliency(picture, Settings(**{name: value}))) != is_used
    )


def test_the_fast_preset_finds_the_object_on_a_smaller_input():
    truth, fast = disc(200, 190, 70), load_preset("fast")
    assert mask_iou(saliency(painted(wall(), truth), fast) > 127, truth) > 0.85
    pixels = [np.prod(input_size((1280, 720), s.downscale)) for s in (fast, Settings())]
    assert pixels[0] < 0.6 * pixels[1]


def test_a_still_has_nothing_that_moved():
    result = Locator(Settings(moving_only=True)).update(painted(wall(), disc(200, 190, 70)))
    assert not result.objects and not result.saliency.any()


@given(st.integers(1, 8000), st.integers(1, 8000), st.floats(0.02, 1))
def test_the_input_size_is_bounded(width, height, downscale):
    size = input_size((width, height), downscale)
    assert all(side % 32 == 0 and side >= 64 for side in size)
    assert 88**2 < size[0] * size[1] < 350**2


def test_the_best_preset_finds_the_object_too():
    truth, locator = disc(200, 190, 70), Locator(load_preset("best"))
    for _ in range(2):
        assert mask_iou(locator.update(painted(wall(), truth)).mask, truth) > 0.95


def test_the_weights_stay_under_sixteen_megabytes():
    assert 1e6 < sum(file.stat().st_size for file in FOLDER.glob("*.bin")) < 16e6
