"""`Locator.select`, and how the selected thing is followed."""

import cv2
import numpy as np
import pytest

from jsal_core import Box, JsalError, Locator, Settings, render
from jsal_core.detection.detection import appearance_of
from jsal_core.evaluation.metrics import mask_iou
from jsal_core.following.rigidity import Rigidity
from samples import SIZE, scene

BLUE, YELLOW = (210, 70, 20), (30, 210, 230)


def block(x, y=40, width=30, height=24):
    mask = np.zeros(SIZE[::-1], bool)
    mask[y : y + height, max(x, 0) : max(x + width, 0)] = True
    return mask


def with_block(index, x, picture=None, colour=BLUE, **place):
    """The large red disc is the main object. The small block is what gets selected."""
    picture = scene(index) if picture is None else picture
    picture[block(x, **place)] = colour
    return picture


@pytest.fixture(params=["fusion", "patch", "pixel"])
def locator(request):
    return Locator(Settings(method=request.param))


def test_a_small_thing_does_not_grow_into_a_look_alike_that_it_touches(locator):
    for index in range(30):
        own = block(min(180 + 4 * index, 232))
        picture = with_block(index, 262, width=34, height=40)
        picture[own] = BLUE
        result = locator.update(picture)
        result = result if index else locator.select(box=Box(180, 40, 30, 24))
    assert mask_iou(result.mask, own) > 0.55


@pytest.mark.parametrize("prompt", [{"clicks": [(255, 50, True)]}, {"box": Box(240, 40, 30, 24)}])
def test_a_click_or_a_box_takes_the_thing_and_follows_it(locator, prompt):
    assert locator.update(with_block(0, 240)).box.contains(96, 90)
    result = locator.select(**prompt)
    assert mask_iou(result.mask, block(240)) > 0.85
    for index in range(1, 20):
        later = locator.update(with_block(index, 240 - 2 * index))
        assert mask_iou(later.mask, block(240 - 2 * index)) > 0.8
        assert later.objects[0].id == result.objects[0].id
    assert len({found.id for found in later.objects}) == len(later.objects) > 1
    locator.follow(None)
    assert locator.redo().followed is None


def test_a_detected_object_keeps_its_id_and_is_listed_once():
    locator = Locator()
    before = locator.update(scene()).objects
    assert [o.id for o in locator.select([(96, 90, True)]).objects] == [o.id for o in before] == [1]


def test_a_thing_that_was_not_detected_gets_an_id_that_no_later_object_takes():
    locator, wall = Locator(Settings(min_area=0.03)), scene()
    locator.update(with_block(0, 240))
    assert locator.select([(255, 50, True)]).objects[0].id == 2
    for _ in range(12):
        picture = with_block(
            0, 200, with_block(0, 240, wall.copy()), YELLOW, y=100, width=70, height=60
        )
        result = locator.update(picture)
    assert sorted(found.id for found in result.objects) == [1, 2, 3]


@pytest.mark.parametrize("seed", range(4))
def test_every_click_is_obeyed_at_its_pixel(locator, seed):
    random, clicks = np.random.default_rng(seed), [(96, 90, True)]
    locator.update(scene())
    for x, y in random.integers((60, 55), (130, 125), (5, 2)).tolist():
        clicks.append((x, y, not locator.select(clicks).mask[y, x]))
    mask = locator.select(clicks).mask
    assert [bool(mask[y, x]) for x, y, _ in clicks] == [is_on for _, _, is_on in clicks]


def test_each_call_replaces_the_last_and_redo_is_exact(locator):
    locator.update(with_block(0, 240))
    first = locator.select([(255, 50, True)])
    assert locator.select([(96, 90, True)]).box.contains(96, 90)
    assert np.array_equal(locator.select([(255, 50, True)]).mask, first.mask)
    assert np.array_equal(locator.redo().mask, first.mask)
    later = locator.update(with_block(1, 238))
    assert locator.redo().objects == later.objects
    assert np.array_equal(locator.redo().mask, later.mask)


def test_a_click_on_a_later_frame_corrects_the_same_object():
    locator = Locator()
    locator.update(with_block(0, 240))
    number = locator.select([(255, 50, True)]).objects[0].id
    locator.update(with_block(1, 240))
    result = locator.select([(266, 60, False)])
    assert result.objects[0].id == number and result.mask[45, 245] and not result.mask[60, 266]


@pytest.mark.parametrize("after_a_cut", [False, True])
@pytest.mark.slow
def test_nothing_is_reported_while_it_is_gone_and_it_is_found_again(locator, after_a_cut):
    locator.update(with_block(0, 240))
    number = locator.select([(255, 50, True)]).objects[0].id
    for index in range(1, 20):
        gone = locator.update(picture := with_block(index, 30, colour=YELLOW, y=130))
        assert gone.box is None and not gone.mask.any() and gone.objects
    assert (render(picture, gone, "replace", boxes=False) == (64, 177, 0)).all()
    noise = np.random.default_rng(0).integers(150, 230, (9, 16, 3), np.uint8)
    for _ in range(3):
        ground = cv2.resize(noise, SIZE) if after_a_cut else scene(20)
        back = locator.update(with_block(0, 220, ground, y=130))
    assert back.objects[0].id == number and mask_iou(back.mask, block(220, 130)) > 0.8


def test_it_is_not_swapped_for_its_twin_nor_for_what_passes_in_front():
    locator = Locator()
    for index in range(50):
        picture = with_block(0, 200 + index, with_block(0, 150 + index))
        passer = block(316 - 4 * index, 20, 16, 70)
        picture[passer] = YELLOW
        result = locator.update(picture)
        result = result if index else locator.select([(215, 50, True)])
        assert not result.mask[block(150 + index)].any() and result.mask[passer].mean() < 0.1
    assert mask_iou(result.mask, block(249)) > 0.8


def test_a_half_hidden_thing_is_not_left_for_its_twin_in_full_view():
    locator = Locator(Settings(method="patch"))
    for index in range(24):
        picture = with_block(0, 190, with_block(0, 240))
        picture[block(max(290 - 4 * index, 252), 20, 40, 70)] = YELLOW
        result = locator.update(picture)
        result = result if index else locator.select(box=Box(240, 40, 30, 24))
        assert not result.mask[block(190)].any()
    assert mask_iou(result.mask, block(240, width=12)) > 0.6


@pytest.mark.parametrize(("colour", "is_taken"), [(YELLOW, False), (BLUE, True)])
def test_it_does_not_pass_to_an_object_that_was_seen_beside_it_and_looks_unlike_it(
    colour, is_taken
):
    locator = Locator(Settings(method="patch"))
    locator.update(picture := with_block(0, 240))
    locator.select(box=Box(240, 40, 30, 24))
    follower = locator._done.objects.follower
    picture[block(240, width=12)] = colour
    own = follower.found
    found = own._replace(appearance=appearance_of(picture, own.edges, own.shape))
    other = follower.track._replace(id=9, appearance=found.appearance * 0.999)
    follower = follower._replace(rigidity=Rigidity())
    assert follower._is_it(found, True, [other])
    assert follower._replace(others={9})._is_it(found, True, [other]) == is_taken


def test_a_trimmed_thing_is_free_again_once_it_leaves_the_larger_object():
    locator = Locator(Settings(method="patch"))
    locator.update(with_block(0, 240))
    locator.select(box=Box(240, 40, 30, 24))
    whole = locator._done.objects.follower.track
    levels = whole.shape.levels.copy()
    levels[:, levels.shape[1] * 2 // 5 :] = 0
    trimmed, rigidity = whole.shape._replace(levels=levels), Rigidity(0, area := whole.strength)
    # It is held, let go, and then turns, which makes it larger step by step.
    for times, is_rigid in ((5, True), (1.5, False), (2.4, False), (10, True)):
        for _ in range(20):
            around = [whole._replace(strength=times * area)]
            rigidity = rigidity.among(trimmed, around, frozenset(), 1 / 30)
        assert rigidity.is_rigid == is_rigid


@pytest.mark.parametrize(("others", "is_rigid"), [({9}, True), ({8}, False)])
def test_a_thing_is_held_inside_an_object_of_its_size_that_was_seen_beside_it(others, is_rigid):
    locator = Locator(Settings(method="patch"))
    locator.update(with_block(0, 240))
    locator.select(box=Box(240, 40, 30, 24))
    passer = locator._done.objects.follower.track._replace(id=9)
    rigidity = Rigidity(0, passer.strength).among(passer.shape, [passer], others, 0.2)
    assert rigidity.is_rigid == is_rigid


def test_a_region_does_not_shift_a_click():
    locator = Locator(roi=Box(180, 10, 130, 100))
    locator.update(with_block(0, 240))
    assert mask_iou(locator.select([(255, 50, True)]).mask, block(240)) > 0.85
    with pytest.raises(JsalError, match="outside the region 180,10,130,100"):
        locator.select([(96, 90, True)])


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ({"clicks": [(320, 5, True)]}, "320,5 is outside the 320×180 picture"),
        ({"clicks": [(5, 5, False)]}, "first click on the thing"),
        ({"clicks": [(5, 5)]}, "a click is"),
        ({"clicks": [(float("nan"), 5, True)]}, "a click is"),
        ({"box": Box(400, 0, 10, 10)}, "has no pixel in"),
        ({"box": Box(10, 10, 0, 10)}, "has no pixel in"),
    ],
)
def test_a_bad_prompt_is_named_and_changes_nothing(prompt, words):
    locator = Locator()
    with pytest.raises(JsalError, match="call update first"):
        locator.select(**prompt)
    before = locator.update(scene())
    with pytest.raises(JsalError, match=words):
        locator.select(**prompt)
    assert locator.redo().objects == before.objects
