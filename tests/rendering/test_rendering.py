from dataclasses import replace

import numpy as np
import pytest

from jsal_core import Box, JsalError, Locator, render
from jsal_core.rendering.render import draw
from jsal_core.rendering.style import VIEWS, Style
from jsal_core.rendering.viewport import Viewport
from samples import SIZE, difference, disc_mask, scene

PICTURE = scene()


@pytest.fixture(scope="module")
def result():
    return Locator().update(PICTURE)


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_is_a_new_picture_that_can_show_the_box(result, view):
    plain = render(PICTURE, result, view, boxes=False)
    assert difference(render(PICTURE, result, view), plain) > 0
    assert not np.shares_memory(plain, PICTURE) and np.array_equal(PICTURE, scene())


def test_map_mask_and_side_show_exactly_what_they_say(result):
    assert np.array_equal(render(PICTURE, result, "map", boxes=False)[..., 0], result.saliency)
    assert np.array_equal(render(PICTURE, result, "mask", boxes=False)[..., 0] > 0, result.mask)
    assert np.array_equal(
        render(PICTURE, result, "side"), np.hstack((PICTURE, render(PICTURE, result)))
    )


@pytest.mark.parametrize("roi", [None, Box(30, 20, 160, 140)])
@pytest.mark.parametrize("scale", [0.75, 2])
def test_a_scaled_view_shows_the_same_map_and_mask(roi, scale):
    result = Locator(roi=roi).update(PICTURE)
    viewport = Viewport.of(SIZE, limit=(round(scale * SIZE[0]), 1000))
    for view, layer in (("map", result.saliency_at), ("mask", result.mask_at)):
        drawn = draw(PICTURE, result, Style(view, boxes=False), viewport)[..., 0] > 127
        wanted = layer(viewport.size) > (127 if view == "map" else 0)
        assert (drawn != wanted).sum() < 0.02 * wanted.sum()


@pytest.mark.parametrize("view", ["spotlight", "blur"])
def test_the_background_changes_and_the_object_does_not(result, view):
    drawn = render(PICTURE, result, view, boxes=False)
    assert difference(drawn[80:100, 86:106], PICTURE[80:100, 86:106]) < 1
    assert drawn[:, 200:, 1].std() < 0.7 * PICTURE[:, 200:, 1].std()


def test_no_opacity_is_the_picture(result):
    assert np.array_equal(render(PICTURE, result, opacity=0, boxes=False), PICTURE)


@pytest.mark.parametrize("mirror", [False, True])
def test_a_zoomed_map_stays_on_its_picture(result, mirror):
    viewport = Viewport.of(SIZE, Box(50, 40, 120, 90), (480, 360))
    mask = draw(PICTURE, result, Style("mask", boxes=False, mirror=mirror), viewport)[..., 0] > 127
    is_red = (
        draw(PICTURE, result, Style("original", boxes=False, mirror=mirror), viewport)[..., 2] > 170
    )
    assert (mask & is_red).sum() / (mask | is_red).sum() > 0.85
    centre = np.argwhere(disc_mask()).mean(axis=0)[::-1]
    assert np.allclose(
        viewport.to_picture(*np.argwhere(is_red).mean(axis=0)[::-1], mirror), centre, atol=1
    )


def test_mistakes_are_named(result):
    with pytest.raises(JsalError, match="did you mean 'heat'"):
        render(PICTURE, result, "heet")
    with pytest.raises(JsalError, match="result is for"):
        render(PICTURE[:100], result)


def test_an_orange_object_does_not_pass_for_heat(result):
    orange = np.full_like(PICTURE, (30, 150, 250))
    drawn = render(orange, result, boxes=False).astype(int)
    cold, hot = drawn[90, 250], drawn[90, 96]
    assert np.ptp(cold) < np.ptp(hot) / 2 and hot.sum() > cold.sum() + 100


def test_labels_and_the_legend_grow_with_the_picture(result):
    def covered(scale):
        viewport = Viewport.of(SIZE, limit=(scale * SIZE[0], scale * SIZE[1]))
        drawn, plain = (draw(PICTURE, result, Style(boxes=on), viewport) for on in (True, False))
        left, right = np.hsplit((drawn != plain).any(axis=2), 2)
        return np.array((left.mean(), right.mean()))  # the box with its label, and the legend

    assert covered(3).min() > 0.01 and np.allclose(covered(9), covered(3), rtol=0.3)


def test_a_trail_fades_and_is_smooth(result):
    zigzag = tuple((150 + 5 * step, 150 + 6 * (step % 2)) for step in range(30))
    trailed = replace(result, objects=(replace(result.objects[0], trail=zigzag),))
    ink = render(np.zeros_like(PICTURE), trailed, "original")[140:170, 170:275, 1].astype(float)
    assert ink[:, :20].sum() < ink[:, -20:].sum() / 2
    assert np.ptp(np.arange(30) @ ink / ink.sum(axis=0)) < 1.5
