"""Motion, and what fusion makes of it, on filmed scenes with known answers."""

import cv2
import numpy as np
import pytest

from jsal_core import Box, Locator, Settings
from jsal_core.evaluation.metrics import bounding_box, mask_iou
from jsal_core.methods.video.shot import Sight

WIDTH, HEIGHT = 384, 216


def texture(seed, contrast=40, base=(110, 130, 120)):
    """A mottled surface, large enough to pan over."""
    random = np.random.default_rng(seed)
    layers = [random.normal(0, contrast / 2, (300 // cell, 900 // cell)) for cell in (5, 15)]
    mottle = sum(cv2.resize(layer, (900, 300), interpolation=cv2.INTER_CUBIC) for layer in layers)
    return (mottle[..., None] + base).astype(np.float32)


def view(surface, x=0.0, y=0.0):
    return cv2.getRectSubPix(surface, (WIDTH, HEIGHT), (250 + x, 150 + y))


def disc(x, y=HEIGHT // 2, radius=36):
    return cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), (round(x), y), radius, 1, -1) > 0


def filmed(scene, random, light=1.0, noise=3):
    """Exposed, with sensor noise and compression."""
    frame = (scene * light + random.normal(0, noise, scene.shape)).clip(0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 1)


def motion_between(first, second):
    before, after = (Sight.of(picture, Settings()) for picture in (first, second))
    return after.after(before.grey, 0.04).motion


WALL, HIDE = texture(0), texture(1)


def camouflaged(x, pan=0.0):
    """A disc of the wall's own pattern, which only motion gives away."""
    return np.where(disc(x)[..., None], view(HIDE, 200 - round(x)), view(WALL, pan))


def test_a_pan_is_the_cameras_and_nothing_moves():
    random = np.random.default_rng(0)
    motion = motion_between(filmed(view(WALL), random), filmed(view(WALL, 7.5, -3), random))
    assert motion.camera.mean(axis=(1, 2)) == pytest.approx((2.5, -1), abs=0.05)
    assert motion.activity < 0.1


@pytest.mark.parametrize("contrast", [0, 4, 40])
@pytest.mark.parametrize("light", [1.0, 0.8, "bands"])
def test_noise_exposure_and_flicker_are_not_motion(contrast, light):
    random, scene = np.random.default_rng(0), view(texture(2, contrast))
    if light == "bands":
        light = 1 + 0.04 * np.sin(np.arange(HEIGHT) / 35)[:, None, None]
    motion = motion_between(filmed(scene, random, noise=6), filmed(scene, random, light, noise=6))
    assert motion.activity < 0.1


@pytest.mark.parametrize("rate", [10, 30, 60])
@pytest.mark.parametrize(("speed", "pan"), [(100, 0), (0, 100), (60, 60)])
def test_a_camouflaged_object_is_found_by_its_own_motion(rate, speed, pan):
    random, locator = np.random.default_rng(0), Locator()
    for time in np.arange(0, 0.8, 1 / rate):
        x = 170 + speed * time
        result = locator.update(filmed(camouflaged(x, pan * time), random), time)
    assert mask_iou(result.mask, disc(x)) > 0.6
    assert result.box.iou(bounding_box(disc(x))) > 0.6


def test_an_object_that_stops_is_kept_against_a_brighter_one_that_never_moved():
    random, locator = np.random.default_rng(0), Locator()
    ids = set()
    for time in np.arange(0, 6, 0.1):
        x = 100 + 100 * min(time, 1)
        scene = camouflaged(x) + disc(x)[..., None] * (20, -10, -20)
        scene[disc(300, 70, 25)] = (40, 60, 220)
        result = locator.update(filmed(scene, random), time)
        if time > 0.9:
            ids.add(result.objects[0].id)
            assert result.box.iou(bounding_box(disc(x))) > 0.5
    assert len(ids) == 1


def test_an_empty_road_has_no_object_before_or_after_a_car():
    random, locator, road = np.random.default_rng(0), Locator(), view(texture(3, 3, (90, 90, 90)))
    for time in np.arange(0, 5, 1 / 15):
        x = -40 + 230 * (time - 1)
        scene = np.where(disc(x)[..., None], view(texture(1, base=(50, 70, 210)), 200 - x), road)
        result = locator.update(filmed(scene, random, 1 + 0.15 * np.sin(2 * time)), time)
        if time < 1 or time > 4.2:
            assert not result.objects and not result.mask.any()
        elif 1.5 < time < 2.6:
            assert result.box.iou(bounding_box(disc(x))) > 0.6
            assert result.objects[0].score > 0.7


def webcam(time):
    """A person who sits still for a second and then waves, with a lamp behind."""
    scene = view(texture(4, 5, (170, 180, 185))).copy()
    cv2.circle(scene, (335, 40), 15, (225, 250, 255), -1)
    person = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.ellipse(person, (192, 216), (80, 95), 0, 0, 360, 1, -1)
    scene[person > 0] = view(texture(5, 12, (130, 70, 40)))[person > 0]
    cv2.ellipse(scene, (192, 78), (33, 38), 0, 0, 360, (30, 40, 60), -1)
    cv2.ellipse(scene, (192, 93), (27, 34), 0, 0, 360, (110, 140, 200), -1)
    if time > 1:
        hand = (round(192 + 45 * np.sin(6 * time)), round(max(165, 235 - 200 * (time - 1))))
        cv2.ellipse(scene, hand, (13, 19), 0, 0, 360, (110, 140, 200), -1)
    return scene


@pytest.mark.parametrize("rate", [10, 30])
def test_a_person_who_sits_and_then_waves_is_one_steady_box(rate):
    random, locator = np.random.default_rng(0), Locator()
    results = [locator.update(filmed(webcam(t), random), t) for t in np.arange(0, 3.5, 1 / rate)]
    assert {result.objects[0].id for result in results} == {1}
    assert min(result.box.iou(Box(112, 40, 160, 176)) for result in results) > 0.7
    assert np.ptp([result.box.x + result.box.width / 2 for result in results]) < 0.02 * WIDTH


@pytest.mark.parametrize("noise", [2, 10])
def test_a_noisy_still_keeps_one_id_and_one_box(noise):
    random, locator = np.random.default_rng(0), Locator()
    scene = np.where(disc(150)[..., None], view(texture(1, base=(80, 130, 170))), view(WALL))
    results = [locator.update(filmed(scene, random, noise=noise)) for _ in range(40)]
    assert {found.id for result in results for found in result.objects} == {1}
    assert np.ptp([result.box for result in results], axis=0).max() <= 0.01 * HEIGHT


def test_the_motion_cues_are_recorded():
    random, locator = np.random.default_rng(0), Locator(keep_stages=True)
    for x in (150, 155):
        stages = locator.update(filmed(camouflaged(x), random)).stages
    inside = cv2.resize(disc(155).view(np.uint8), stages["Motion"].shape[::-1]) > 0
    assert stages["Motion"][inside].mean() > 5 * stages["Motion"][~inside].mean()
    assert list(stages)[-1] == "Final map"
