"""Fusion's objects, on drawn scenes."""

import cv2
import numpy as np
import pytest

from jsal_core import Locator, Settings
from jsal_core.detection import close_up
from jsal_core.evaluation.metrics import mask_iou
from jsal_core.networks import CLOSE_UP_STEM

SIZE = (640, 360)


def ground(size=SIZE):
    mottle = np.random.default_rng(1).integers(-8, 9, (45, 80, 1)) + np.array([120, 135, 125])
    return cv2.resize(mottle.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def draw_person(picture, x, feet, height, shirt):
    """Returns their mask."""
    before, unit = picture.copy(), height / 16

    def limb(start, end, thickness, colour):
        ends = [
            (round(16 * (x + unit * a)), round(16 * (feet - unit * b))) for a, b in (start, end)
        ]
        cv2.line(picture, *ends, colour, max(1, round(unit * thickness)), cv2.LINE_AA, 4)

    for side in (-1, 1):
        limb((0.8 * side, 8), (1.3 * side, 0.7), 1.5, (60, 40, 30))
        limb((1.7 * side, 12.4), (2.4 * side, 8), 1.1, shirt)
    limb((0, 11.8), (0, 9), 3.4, shirt)
    limb((0, 15), (0, 14.5), 2.1, (110, 140, 200))
    return cv2.absdiff(picture, before).max(axis=2) > 20


def test_two_people_who_touch_have_a_mask_each():
    picture = ground()
    truths = [
        draw_person(picture, x, 330, 290, c)
        for x, c in ((275, (40, 40, 190)), (362, (190, 90, 30)))
    ]
    assert cv2.connectedComponents((truths[0] | truths[1]).view(np.uint8))[0] == 2
    result = Locator().update(picture)
    masks = [result.mask_of(one.id) for one in sorted(result.objects, key=lambda one: one.box)]
    assert len(masks) == 2 and not (masks[0] & masks[1]).any()
    assert min(map(mask_iou, masks, truths, strict=True)) > 0.7


def crowd(index, count, height):
    picture, random = ground(), np.random.default_rng(0)
    for place in range(count):
        row, column = divmod(place, 8)
        x = 45 + 75 * column + 1.2 * index * (-1) ** row
        draw_person(picture, x, 70 + 85 * row, height, random.integers(0, 90, 3).tolist())
    return picture


@pytest.mark.slow
@pytest.mark.parametrize(("count", "height", "least"), [(1, 29, 1), (8, 29, 7), (32, 50, 29)])
def test_small_walkers_and_many(count, height, least):
    locator = Locator(Settings(moving_only=True))
    for index in range(28):
        result = locator.update(crowd(index, count, height), index / 15)
    assert least <= len(result.objects) <= count
    assert all(0.7 < one.box.height / height < 1.4 for one in result.objects if one.is_seen)


def test_a_crowds_close_ups_are_bounded(monkeypatch):
    def counted(rgb):
        pixels[-1] += rgb[0].size
        return CLOSE_UP_STEM(rgb)

    monkeypatch.setattr(close_up, "CLOSE_UP_STEM", counted)
    locator, pixels = Locator(), []
    for index in range(8):
        picture = ground()
        for x, y in np.ndindex(14, 8):
            cv2.circle(picture, (20 + 44 * x + 3 * index, 22 + 45 * y), 9, (30, 30, 220), -1)
        pixels.append(0)
        assert len(locator.update(picture, index / 5).objects) <= 32
    assert 100_000 < max(pixels) < 230_000


def test_an_outline_holds_still_while_something_else_moves():
    random, locator, masks = np.random.default_rng(0), Locator(), []
    for index in range(30):
        picture = ground()
        draw_person(picture, 200, 340, 300, (40, 40, 190))
        cv2.circle(picture, (450 + 4 * index, 200), 25, (220, 120, 30), -1)
        noisy = np.clip(picture + random.normal(0, 3, picture.shape), 0, 255).astype(np.uint8)
        result = locator.update(noisy, index / 25)
        masks.append(result.mask_of(min(result.objects, key=lambda one: one.box).id))
    assert min(map(mask_iou, masks[5:-1], masks[6:], strict=True)) > 0.97
