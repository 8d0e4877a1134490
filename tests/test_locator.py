"""The Locator's contract, for all three methods."""

import pickle
import threading
import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Box, Frame, JsalError, Locator, Settings, saliency
from jsal_core.evaluation.metrics import bounding_box, mask_iou
from jsal_core.settings import METHODS
from samples import SIZE, camouflaged_scene, disc_mask, scene


@pytest.fixture(params=METHODS)
def settings(request):
    return Settings(method=request.param)


def play(locator, pictures, rate=25):
    return [locator.update(picture, index / rate) for index, picture in enumerate(pictures)]


def assert_same(first, second):
    assert (first.objects, first.starts_shot) == (second.objects, second.starts_shot)
    assert np.array_equal(first.saliency, second.saliency)
    assert np.array_equal(first.mask, second.mask)


def elsewhere(index):
    """Another shot: a white disc on the right of a mottled blue wall."""
    mottle = np.random.default_rng(2).integers(-14, 15, (20, 30, 1)) + np.array([150, 70, 40])
    picture = cv2.resize(mottle.astype(np.uint8), (320, 180), interpolation=cv2.INTER_CUBIC)
    return cv2.circle(picture, (230 - index, 80), 30, (240, 240, 240), -1)


def two_discs(index):
    """The red disc, joined on frame 5 by a smaller one."""
    picture = scene(index)
    return cv2.circle(picture, (240, 80 + index), 22, (30, 30, 220), -1) if index >= 5 else picture


def test_a_first_frame_has_the_stills_map_and_its_box(settings):
    result, truth = Locator(settings).update(scene(20)), disc_mask(20) > 0
    assert np.array_equal(result.saliency, saliency(scene(20), settings))
    assert result.starts_shot and [found.id for found in result.objects] == [1]
    assert result.box.iou(bounding_box(truth)) > 0.7 and mask_iou(result.mask, truth) > 0.7
    assert result.box.iou(bounding_box(result.mask)) > 0.9


@pytest.mark.parametrize("kept", [1.0, 0.3])
def test_an_object_keeps_its_id_and_box_when_frames_are_dropped(settings, kept):
    random, locator = np.random.default_rng(0), Locator(settings)
    for index in [0, *(i for i in range(1, 55) if random.random() < kept)]:
        result = locator.update(scene(index), index / 25)
        assert result.objects[0].id == 1 and result.starts_shot == (index == 0)
        assert result.box.iou(bounding_box(disc_mask(index) > 0)) > 0.65
    assert result.objects[0].trail[0][0] < result.objects[0].trail[-1][0]


def test_an_id_lasts_while_the_object_passes_behind_something(settings):
    def picture(index):
        return wall if 25 <= index < 37 else scene(index)

    wall = np.where(disc_mask(0)[..., None] > 0, scene(59), scene(0))
    results = play(Locator(settings), map(picture, range(50)))
    assert results[24].objects[0].id == results[-1].objects[0].id == 1


def test_a_flat_or_dark_scene_has_no_object(settings):
    noise = np.random.default_rng(0).integers(0, 10, (10, 90, 160, 3), np.uint8)
    for pictures in (noise, noise * 0 + 128):
        for result in play(Locator(settings), pictures):
            assert result.box is None and not result.objects and not result.mask.any()


def test_a_cut_starts_a_shot_with_a_new_id(settings):
    results = play(Locator(settings), [*map(scene, range(12)), *map(elsewhere, range(5))])
    assert [i for i, result in enumerate(results) if result.starts_shot] == [0, 12]
    used = {found.id for result in results[:12] for found in result.objects}
    for result in results[12:]:
        assert result.box.contains(230, 80) and result.objects[0].id > max(used)


def test_a_new_size_starts_a_shot_and_a_time_that_does_not_rise_a_video(settings):
    locator = Locator(settings)
    play(locator, map(scene, range(3)))
    resized = locator.update(scene(4, (240, 180)), 1.0)
    assert resized.starts_shot and resized.objects[0].id == 2
    assert_same(locator.update(elsewhere(0), 1.0), Locator(settings).update(elsewhere(0)))


def test_ids_last_at_one_frame_every_two_seconds_and_cuts_are_still_found(settings):
    results = play(Locator(settings), [*map(scene, range(5)), elsewhere(0)], rate=0.5)
    assert [result.objects[0].id for result in results] == [1, 1, 1, 1, 1, 2]


@pytest.mark.parametrize("flash", [lambda p: p * 0 + 255, lambda p: p * 0, lambda p: p // 8 + 224])
@pytest.mark.parametrize("length", [1, 3])
def test_ids_and_following_survive_a_flash(settings, flash, length):
    locator = Locator(settings)
    locator.follow(2)
    pictures = [flash(two_discs(i)) if 0 <= i - 16 < length else two_discs(i) for i in range(25)]
    results = play(locator, pictures)
    assert [[found.id for found in results[i].objects] for i in (15, -1)] == [[2, 1]] * 2


def test_frames_with_no_time_are_a_thirtieth_of_a_second_apart(settings):
    locator = Locator(settings)
    untimed = [locator.update(scene(index)) for index in range(3)]
    assert_same(untimed[-1], play(Locator(settings), map(scene, range(3)), 30)[-1])


def test_bad_calls_are_refused_and_change_nothing():
    locator = Locator()
    with pytest.raises(JsalError, match="no frame"):
        locator.redo()
    first = locator.update(scene())
    for image, time in ((scene(), float("nan")), (scene(), float("inf")), (None, 1.0)):
        with pytest.raises(JsalError):
            locator.update(image, time)
    assert_same(locator.redo(), first)


def test_redo_leaves_no_trace(settings):
    plain, fiddled = Locator(settings), Locator(settings, keep_stages=True)
    for index in range(8):
        expected, picture = plain.update(scene(index)), scene(index)
        assert_same(fiddled.update(picture), expected)
        picture[:] = 0
        for method in METHODS:
            assert fiddled.redo(Settings(method=method, samples=2, smoothing=0)).objects
        assert_same(fiddled.redo(settings), expected)


@pytest.mark.parametrize("step", [0, 1])
def test_redo_acts_on_a_moving_and_on_a_resting_scene(settings, step):
    locator = Locator(settings)
    before = play(locator, (scene(step * index) for index in range(6)))[-1]
    after = locator.redo(replace(settings, scales=1, downscale=0.03))
    assert cv2.absdiff(before.saliency_at((64, 36)), after.saliency_at((64, 36))).max() > 10
    assert locator.redo(replace(settings, min_area=0.9)).mask.sum() == 0


def test_the_method_can_change_between_frames():
    locator = Locator()
    for index in range(12):
        locator.settings = Settings(method=METHODS[index // 2 % 3])
        assert locator.update(scene(index + 10)).objects[0].id == 1


def test_a_result_never_changes(settings):
    locator, picture = Locator(settings), scene(0)
    late = locator.update(picture)
    picture[:] = 0
    locator.update(scene(5))
    assert_same(late, Locator(settings).update(scene(0)))
    assert not late.saliency.flags.writeable and not late.mask.flags.writeable
    assert late.mask_at((50, 20)).shape == late.saliency_at((50, 20)).shape == (20, 50)


def test_a_result_can_be_pickled(settings):
    result = Locator(settings, keep_stages=True).update(scene())
    assert result.mask.any()
    copy = pickle.loads(pickle.dumps(result))
    assert_same(copy, result)
    assert list(copy.stages) == list(result.stages) and not copy.mask.flags.writeable


def test_other_settings_leave_no_box_of_the_old_ones():
    locator = Locator(Settings(method="pixel"))
    assert len(play(locator, map(two_discs, range(40)))[-1].objects) == 2
    for other in (Settings(method="patch", threshold=0.9), Settings(method="pixel", min_area=0.04)):
        alone = Locator(other).update(two_discs(39))
        assert {o.box for o in locator.redo(other).objects} == {o.box for o in alone.objects}


def test_follow_chooses_the_main_object_and_nothing_else(settings):
    free, led = Locator(settings), Locator(settings)
    led.follow(2)  # before there is such an object
    for index in range(20):
        natural, chosen = free.update(two_discs(index)), led.update(two_discs(index))
        assert set(natural.objects) == set(chosen.objects)
    assert [found.id for found in natural.objects] == [1, 2]
    assert chosen.objects[0].id == 2 and chosen.mask[99, 240] and not natural.mask[99, 240]
    free.follow(2)
    led.follow(None)
    assert_same(free.redo(), chosen)
    assert_same(led.redo(), natural)


def test_a_second_of_warming_up_gives_the_box_of_a_whole_run(settings):
    whole = play(Locator(settings), map(scene, range(55)))[-1]
    warmed = play(Locator(settings), map(scene, range(30, 55)))[-1]
    assert whole.box.iou(warmed.box) > 0.93


def test_memory_is_bounded(settings):
    locator, sizes = Locator(settings), []
    for index in range(150):
        locator.update(scene(abs(index % 100 - 50)))
        if index in (49, 149):
            sizes.append(len(pickle.dumps(locator)))
    assert sizes[1] < sizes[0] + 2000


SIDES = st.sampled_from([1, 2, 3, 17, 64, 333])


@given(SIDES, SIDES, st.sampled_from(METHODS), st.floats(1e-9, 2), st.floats(0, 1))
def test_any_size_and_any_interval_work(width, height, method, interval, fraction):
    locator = Locator(
        Settings(method=method, smoothing=fraction, threshold=fraction or None, min_area=0)
    )
    for index in range(3):
        result = locator.update(cv2.resize(scene(5 * index), (width, height)), index * interval)
        assert result.saliency.shape == result.mask.shape == (height, width)
        for found in result.objects:
            x, y, across, down = found.box
            assert 0 <= x < x + across <= width and 0 <= y < y + down <= height
            assert 0 <= found.score <= 1


@pytest.mark.parametrize("size", [(7680, 4320), (7680, 1), (1, 4320)])
def test_huge_and_thin_frames_work(settings, size):
    results = play(Locator(settings), (cv2.resize(scene(index), size) for index in (25, 26)))
    assert results[-1].size == size and not results[-1].starts_shot


def story():
    """Movement, a standstill, a flash and a cut, so that every kind of frame occurs."""
    pictures = [scene(min(index, 20)) for index in range(40)]
    pictures[12] = np.full_like(pictures[0], 250)
    pictures += [camouflaged_scene(index) for index in range(20)]
    return [Frame(picture, "", index, index / 25) for index, picture in enumerate(pictures)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_update_all_gives_exactly_what_update_does(method):
    frames, plain, threaded = story(), *(Locator(Settings(method=method)) for _ in range(2))
    for frame, (same, result) in zip(frames, threaded.update_all(frames), strict=True):
        expected = plain.update(frame.image, frame.time)
        assert (same, result.objects, result.starts_shot) == (
            frame,
            expected.objects,
            expected.starts_shot,
        )
        assert np.array_equal(result.saliency, expected.saliency)
    assert threaded.redo().objects == expected.objects


def test_update_all_gives_every_frame_before_an_error_and_holds_only_a_few():
    def frames():
        for frame in story():
            frame = Frame(frame.image.copy(), "", frame.index, frame.time)
            alive.append(weakref.ref(frame.image))
            yield frame
        raise JsalError("cut short")

    alive, count = [], 0
    with pytest.raises(JsalError, match="cut short"):
        for count, _ in enumerate(Locator().update_all(frames()), 1):
            assert len(alive) <= count + 12
            assert count < 55 or not any(image() is not None for image in alive[1:25])
    assert count == 60


def test_a_region_is_analysed_as_a_picture_and_reported_in_the_frame():
    roi, inner, outer = Box(900, 500, *SIZE), Locator(), Locator(roi=(900, 500, 999, 180))
    for index in range(8):
        whole = cv2.resize(scene(), (1220, 900))  # with a far larger disc outside the region
        whole[500:680, 900:] = scene(index)
        result, expected = outer.update(whole), inner.update(scene(index))
    assert result.roi == roi and result.box == expected.box.moved(900, 500)
    assert result.objects[0].trail[0] == tuple(np.add(expected.objects[0].trail[0], (900, 500)))
    assert np.array_equal(result.saliency[500:680, 900:], expected.saliency)
    assert result.mask.shape == (900, 1220) and result.mask.sum() == expected.mask.sum()


@pytest.mark.parametrize("roi", [(400, 0, 10, 10), (0, 0, 0, 5), (0.5, 0, 9, 9), (1, 2, 3)])
def test_a_bad_region_is_named(roi):
    with pytest.raises(JsalError, match=r"roi must|outside the 320×180"):
        Locator(roi=roi).update(scene())


def test_each_object_has_its_own_mask():
    result = Locator().update(cv2.circle(scene(), (250, 90), 22, (220, 60, 20), -1))
    first, second = (result.mask_of(found.id) for found in result.objects)
    assert np.array_equal(first, result.mask) and first[90, 96] and not first[90, 250]
    assert second[90, 250] and not second[90, 96]
    with pytest.raises(JsalError, match="the id 9"):
        result.mask_of(9)


def test_update_all_holds_no_result_back_for_a_frame_that_has_not_come():
    def slow_pipe():
        for frame in story()[:10]:
            yield frame
            assert results.acquire(timeout=30)

    results = threading.Semaphore(0)
    for _ in Locator().update_all(slow_pipe()):
        results.release()
