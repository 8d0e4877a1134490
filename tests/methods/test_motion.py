"""Motion, and what fusion makes of it, on filmed scenes with known answers."""

import cv2
import numpy as np
import pytest

from jsal_core import Box, Locator, Settings
from jsal_core.evaluation.metrics import bounding_box, mask_iou
from jsal_core.methods.fusion.flow import optical_flow
from jsal_core.methods.fusion.motion import measure_motion
from jsal_core.networks import APPEARANCE

pytestmark = pytest.mark.slow

WIDTH, HEIGHT = 384, 216


def texture(seed, contrast=40, base=(110, 130, 120)):
    """A mottled surface, large enough to pan over."""
    random = np.random.default_rng(seed)
    layers = [random.normal(0, contrast / 2, (300 // cell, 900 // cell)) for cell in (5, 15)]
    mottle = sum(cv2.resize(layer, (900, 300), interpolation=cv2.INTER_CUBIC) for layer in layers)
    return (mottle[..., None] + base).astype(np.float32)


def view(surface, x=0.0, y=0.0):
    return cv2.getRectSubPix(surface, (WIDTH, HEIGHT), (250.0 + x, 150.0 + y))


def disc(x, y=HEIGHT // 2, radius=36):
    return cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), (round(x), y), radius, 1, -1) > 0


def filmed(scene, random, light=1.0, noise=3):
    """Exposed, with sensor noise and compression."""
    frame = (scene * light + random.normal(0, noise, scene.shape)).clip(0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 1)


def motion_between(first, second):
    before, after = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (first, second))
    no_object = np.full((HEIGHT // 2, WIDTH // 2), -6, np.float32)
    return measure_motion(before, after, optical_flow(before, after), no_object)


WALL, HIDE = texture(0), texture(1)


def camouflaged(x, pan=0.0):
    """A disc of the wall's own pattern, which only motion gives away."""
    return np.where(disc(x)[..., None], view(HIDE, 200 - round(x)), view(WALL, pan))


def test_a_pan_is_the_cameras_and_nothing_moves():
    random = np.random.default_rng(0)
    motion = motion_between(filmed(view(WALL), random), filmed(view(WALL, 7.5, -3), random))
    assert motion.camera.mean(axis=(1, 2)) == pytest.approx((3.75, -1.5), abs=0.05)
    assert np.median(np.abs(motion.flow - motion.camera)) < 0.1


@pytest.mark.parametrize("contrast", [0, 4, 40])
@pytest.mark.parametrize("light", ["exposure", "flicker", "lamp"])
def test_changes_of_light_are_not_motion(contrast, light):
    random, scene = np.random.default_rng(0), view(texture(2, contrast))
    rows, columns = np.indices((HEIGHT, WIDTH))[..., None]
    locator = Locator(Settings(moving_only=True))
    for index in range(30):
        gain = {
            "exposure": 1 + 0.2 * np.sin(index / 3),
            "flicker": 1 + 0.04 * np.sin(rows / 35 + 2 * index),
            "lamp": 1
            + 0.7 * (index > 12) * np.exp(-((rows - 50) ** 2 + (columns - 90) ** 2) / 9e3),
        }[light]
        assert not locator.update(filmed(scene, random, gain, noise=6), index / 15).objects


@pytest.mark.parametrize("rate", [10, 30, 60])
@pytest.mark.parametrize(("speed", "pan"), [(100, 0), (0, 100), (60, 60)])
def test_a_camouflaged_object_is_found_by_its_own_motion(rate, speed, pan):
    random, locator = np.random.default_rng(0), Locator()
    for time in np.arange(0, 0.8, 1 / rate):
        x = 170 + speed * time
        result = locator.update(filmed(camouflaged(x, pan * time), random), time)
    assert mask_iou(result.mask, disc(x)) > 0.6
    assert result.box.iou(bounding_box(disc(x))) > 0.6


def test_a_mover_that_stops_outranks_a_brighter_object_that_never_moved():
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
    assert result.objects[1].box.contains(300, 70)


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


def test_moving_only_reports_all_of_a_person_who_only_waves():
    random, locator = np.random.default_rng(0), Locator(Settings(moving_only=True))
    for time in np.arange(0, 3.5, 1 / 15):
        result = locator.update(filmed(webcam(time), random), time)
        if time <= 1:
            assert not result.objects and not result.saliency.any()
        elif time > 1.6:
            assert [found.id for found in result.objects] == [1]
            assert result.mask[70:200, 180:204].all() and result.saliency[93, 192] > 200
            assert not result.saliency[40, 335]  # the lamp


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


SOFA = Box(190, 110, 150, 80)


def visit(x):
    """A blue visitor at column `x`, in front of a red block that never moves."""
    scene = view(texture(4, 8)).copy()
    scene[110:190, 190:340] = (40, 50, 200)
    visitor = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.ellipse(visitor, (round(x), 110), (22, 70), 0, 0, 360, 1, -1)
    return np.where(visitor[..., None] > 0, view(texture(5, 20, (190, 90, 40)), 200 - x), scene)


def test_a_visitor_does_not_take_the_id_of_the_furniture_they_pass():
    random, locator = np.random.default_rng(0), Locator()
    for time in np.arange(0, 5, 1 / 15):
        x = -40 + 150 * (time - 1)
        result = locator.update(filmed(visit(x), random), time)
        if 60 < x < 350:
            assert result.objects[0].id == 2 and result.box.contains(x, 60)
        elif x < -30 or x > 520:
            assert [found.id for found in result.objects] == [1] and result.box.iou(SOFA) > 0.8


def test_moving_only_keeps_a_visitor_who_stands_for_a_minute_and_ignores_furniture():
    random, locator = np.random.default_rng(0), Locator(Settings(moving_only=True))
    for time in (*np.arange(0, 4, 0.1), *np.arange(4, 64, 0.5)):
        scene = visit(-40 + 150 * np.clip(time - 1, 0, 1))
        # A blinking light keeps the scene from counting as static, so the networks go on running.
        scene[5:9, 370:374] = 255 * (int(2 * time) % 2)
        result = locator.update(filmed(scene, random), time)
        assert not result.saliency[120:180, 200:330].any()
        assert time > 1 or not result.objects
        assert time < 2 or (
            result.objects[0].id == 1 and result.box.iou(Box(88, 40, 44, 140)) > 0.7
        )


def test_repeated_frames_do_not_hide_motion():
    random, locator = np.random.default_rng(0), Locator()
    for step in range(8):
        picture = filmed(camouflaged(120 + 12 * step), random)
        for repeat in range(5):
            result = locator.update(picture, (5 * step + repeat) / 25)
            assert step < 3 or result.box.iou(bounding_box(disc(120 + 12 * step))) > 0.5


@pytest.mark.parametrize(("speed", "most"), [(0, 1), (1, 6)])
def test_the_appearance_network_skips_most_frames_and_all_static_ones(monkeypatch, speed, most):
    calls, random, locator = [], np.random.default_rng(0), Locator()
    monkeypatch.setattr(
        "jsal_core.methods.fusion.appearance.APPEARANCE",
        lambda *inputs: calls.append(1) or APPEARANCE(*inputs),
    )
    for index in range(60):
        locator.update(filmed(camouflaged(120 + speed * index), random), index / 30)
    assert most / 2 < len(calls) <= most


def test_a_held_map_does_not_outlast_a_fade_to_black():
    locator, scene = Locator(), visit(-99)
    results = [locator.update(np.uint8(scene * max(1 - i / 30, 0)), i / 15) for i in range(60)]
    assert results[5].objects and not results[-1].objects and not results[-1].saliency.any()


@pytest.mark.parametrize("weather", ["cloud", "infrared", "rain"])
def test_weather_does_not_move_the_furniture(weather):
    random, locator, room = (
        np.random.default_rng(0),
        Locator(Settings(moving_only=True)),
        visit(-99),
    )
    rows, columns = np.indices((HEIGHT, WIDTH))[..., None]
    for index in range(40):
        scene = room.copy()
        if weather == "cloud":
            scene *= 0.6 + 0.4 / (1 + np.exp((12 * index - columns - rows / 2) / 25))
        elif weather == "infrared" and index > 10:
            scene[:] = scene.mean(axis=2, keepdims=True) * np.exp(-(((columns - 192) / 200) ** 2))
        elif weather == "rain":
            starts = random.integers((WIDTH, HEIGHT), size=(120, 1, 2))
            drops = cv2.polylines(
                room.copy(), list(starts + np.array([(0, 0), (3, 14)])), False, [235] * 3
            )
            scene += 0.4 * (drops - scene)
        assert not locator.update(filmed(scene, random), index / 10).objects


@pytest.mark.parametrize("is_static", [True, False])
def test_what_has_been_still_for_two_minutes_is_scenery_again(is_static):
    random, locator, seen = np.random.default_rng(0), Locator(Settings(moving_only=True)), []
    for time in (*np.arange(0, 3, 0.1), *np.arange(3, 140, 1)):
        scene = visit(-40 + 150 * np.clip(time - 1, 0, 1))
        scene[5:9, 370:374] = 255 * (is_static or int(time) % 2)
        result = locator.update(filmed(scene, random), time)
        seen += [time] * any(one.box.contains(110, 110) for one in result.objects)
    assert 118 < seen[-1] < 132 and not result.saliency[:, :200].any()


def test_a_walker_does_not_make_a_mover_of_a_large_still_thing():
    random, locator = np.random.default_rng(0), Locator(Settings(moving_only=True))
    for index in range(30):
        scene, walker = view(texture(4, 8)).copy(), disc(90 + 5 * index, 110, 14)
        scene[30:190, 40:340] = view(texture(6, 15, (90, 200, 230)))[30:190, 40:340]
        scene[walker] = (60, 30, 30)
        result = locator.update(filmed(scene, random), index / 15)
    assert len(result.objects) == 1 and mask_iou(result.saliency > 127, walker) > 0.6


def test_a_newcomer_in_a_calm_scene_is_found_at_once():
    random, locator = np.random.default_rng(0), Locator()
    for time in np.arange(0, 2.6, 1 / 25):
        scene = webcam(time)
        if time > 2.3:
            cv2.circle(scene, (round(100 * time) - 190, 60), 16, (40, 40, 220), -1)
        result = locator.update(filmed(scene, random), time)
    assert any(found.box.contains(66, 60) for found in result.objects[:2])


def test_a_slow_object_needs_few_flows_and_its_mask_keeps_up(monkeypatch):
    calls, random, locator = [], np.random.default_rng(0), Locator()
    monkeypatch.setattr(
        "jsal_core.methods.fusion.method.optical_flow",
        lambda *frames: calls.append(1) or optical_flow(*frames),
    )
    for index, x in enumerate(150 + 0.15 * np.arange(60)):
        # Drawn large, so that it moves by fractions of a pixel.
        large = np.zeros((8 * HEIGHT, 8 * WIDTH), np.uint8)
        cv2.circle(large, (round(8 * x), 4 * HEIGHT), 8 * 60, 255, -1)
        cover = cv2.resize(large, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)[..., None] / 255
        scene = cover * (40, 50, 210) + (1 - cover) * view(texture(4, 5))
        scene[100:110, 145:155] = 255 * (index % 2)  # so that no frame is static
        result = locator.update(filmed(scene, random), index / 30)
        assert mask_iou(result.mask, cover[..., 0] > 0.5) > 0.97
    assert 4 < len(calls) < 30
