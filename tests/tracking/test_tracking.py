"""Regions, tracks, steady boxes and cuts, on maps and pictures with known answers."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Settings
from jsal_core.methods.interface import SaliencyMap
from jsal_core.tracking import regions as regions_module
from jsal_core.tracking.cuts import FrameSignature
from jsal_core.tracking.regions import Region
from jsal_core.tracking.tracker import Tracks

SIZE = (1000, 1000)
RATES = [10, 25, 60]


def segment(levels, settings, movers=None):
    return regions_module.segment(SaliencyMap(levels, movers), settings)


def region(x, y, side=0.2, score=0.9, label=1):
    edges = (x - side / 2, y - side / 2, x + side / 2, y + side / 2)
    return Region(score * side**2, side**2, edges, (label,))


def track(regions_at, seconds, rate=25, smoothing=0.5, followed=None):
    """(time, the reported tracks) for each frame."""
    tracks, frames = Tracks(), []
    for time in np.arange(0, seconds, 1 / rate).tolist():
        tracks = tracks.advanced(regions_at(time), 1 / rate, SIZE, smoothing)
        frames.append((time, tracks.reported(followed)))
    return frames


def main_ids(frames):
    return [shown[0].id for _, shown in frames if shown]


def centre(shown):
    return (shown.box.x + shown.box.width / 2) / SIZE[0]


def blob(left, right=40.0):
    """A 64×64 map whose bright part spans these columns, with soft sides."""
    x = np.arange(64) + 0.5
    across = np.clip(np.minimum(x - left, right - x) / 4 + 0.5, 0, 1)
    return np.rint(255 * np.outer(abs(x - 32) < 10, across)).astype(np.uint8)


@pytest.mark.parametrize("left", [10.0, 10.25, 10.5, 10.9])
def test_edges_are_finer_than_the_map(left):
    (found,) = segment(blob(left), Settings(threshold=0.5)).regions
    assert np.multiply(found.edges, 64) == pytest.approx((left, 22, 40, 42), abs=0.05)


def test_threshold_tightens_and_min_area_drops_specks():
    saliency = blob(10)
    saliency[2:5, 50:53] = 255
    low, high = (segment(saliency, Settings(threshold=t)).regions[0] for t in (0.2, 0.8))
    assert low.edges[0] < high.edges[0] < high.edges[2] < low.edges[2]
    counts = [len(segment(saliency, Settings(min_area=a)).regions) for a in (0, 0.01, 0.5)]
    assert counts == [2, 1, 0]


def test_a_faint_map_has_no_region():
    assert not segment(blob(10) // 3, Settings()).regions


def test_a_mover_and_a_still_object_that_touch_are_two_regions():
    parts = segment(blob(10, 50), Settings(), movers=blob(10, 20))
    mover, still = parts.regions
    assert mover.has_moved and not still.has_moved and mover.mass < still.mass
    masks = [parts.levels(found.labels, (64, 64)) > parts.level for found in (mover, still)]
    assert np.array_equal(masks[0], blob(10, 20) > parts.level) and not (masks[0] & masks[1]).any()


@given(st.integers(1, 300), st.integers(1, 300), st.none() | st.floats(0, 1), st.integers(0, 99))
def test_any_map_gives_proper_regions(width, height, threshold, seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 6), np.uint8)
    found = segment(cv2.resize(coarse, (width, height)), Settings(threshold=threshold, min_area=0))
    for part in found.regions:
        left, top, right, bottom = part.edges
        assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1
        assert 0 < part.score <= 1
    assert [r.mass for r in found.regions] == sorted((r.mass for r in found.regions), reverse=True)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("hidden", "ids"), [(0.8, {1}), (2.0, {1, 2})])
def test_an_id_outlasts_a_short_occlusion_only(rate, hidden, ids):
    frames = track(lambda t: [] if 1 < t < 1 + hidden else [region(0.15 + 0.2 * t, 0.5)], 3.5, rate)
    assert set(main_ids(frames)) == ids
    assert not any(shown for time, shown in frames if 1.6 < time < 1 + hidden)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("side", [0.12, 0.199])
def test_objects_that_cross_keep_their_ids(rate, side):
    def regions(time):
        first, second = (
            region(0.15 + 0.3 * time, 0.5),
            region(0.85 - 0.3 * time, 0.53, side, label=2),
        )
        touching = abs(0.7 - 0.6 * time) < 0.1 + side / 2
        return [first.joined(second)] if touching else [first, second]

    frames = track(regions, 2.3, rate)
    assert set(main_ids(frames)) == {1}
    main, other = frames[-1][1]
    assert centre(main) > 0.7 and other.id == 2 and centre(other) < 0.3


@pytest.mark.parametrize("rate", RATES)
def test_the_main_object_yields_only_to_a_clearly_stronger_one(rate):
    def contenders(time):
        side = 0.2 + 0.04 * np.sin(5 * time - 0.1) if time < 3 else 0.4
        return [region(0.25, 0.5), region(0.7, 0.5, side, label=2)]

    ids = main_ids(track(contenders, 4, rate))
    assert set(ids[: 3 * rate]) == {1} and ids[-1] == 2


def test_a_sitter_who_moves_a_hand_outranks_a_smaller_mover():
    def regions(time):
        body = region(0.5, 0.6, 0.5, label=3)._replace(touches=frozenset({1}))
        hand, other = region(0.5, 0.6, 0.1), region(0.15, 0.2, 0.15, label=2)
        movers = [r._replace(has_moved=True, has_moving_part=True) for r in (hand, other)]
        return [*movers, body] if time > 1 else [region(0.5, 0.6, 0.5)]

    frames = track(regions, 3)
    assert set(main_ids(frames)) == {1} and len(frames[-1][1]) == 2


def test_a_flash_gets_no_id():
    flash = region(0.7, 0.7, 0.4, label=2)
    frames = track(lambda t: [region(0.2, 0.2)] + [flash] * (1 < t < 1.07), 2)
    assert all([t.id for t in shown] == [1] for _, shown in frames)


def test_an_object_cut_in_two_for_a_moment_is_still_one():
    parts = [Region(0.05, 0.06, (x, 0.3, x + 0.15, 0.7), (n,)) for n, x in ((1, 0.3), (2, 0.55))]
    frames = track(lambda t: parts if 1 < t < 1.4 else [region(0.5, 0.5, 0.4)], 2)
    assert all(len(shown) == 1 and shown[0].box.width == 400 for _, shown in frames)


@pytest.mark.parametrize("rate", RATES)
def test_boxes_do_not_lag(rate):
    frames = track(lambda t: [region(0.15 + 0.5 * t, 0.5)], 1.4, rate)
    lags = [abs(centre(shown[0]) - 0.15 - 0.5 * time) for time, shown in frames]
    assert max(lags) < 0.025 and lags[-1] < 0.002


@pytest.mark.parametrize("rate", RATES)
def test_smoothing_steadies_a_jittering_box(rate):
    def jitter(smoothing):
        random = np.random.default_rng(0)

        def regions(_):
            edges = np.add((0.3, 0.3, 0.7, 0.7), random.normal(0, 0.004, 4))
            return [Region(0.1, 0.16, tuple(edges.tolist()), (1,))]

        boxes = [shown[0].box for _, shown in track(regions, 5, rate, smoothing)]
        return np.abs(np.diff(boxes, axis=0)).mean()

    assert jitter(1) < jitter(0.5) < 0.6 * jitter(0)


def test_a_small_fast_object_keeps_its_id_at_a_low_rate():
    assert set(main_ids(track(lambda t: [region(0.1 + 0.7 * t, 0.5, 0.05)], 1.2, 10))) == {1}


@pytest.mark.parametrize("rate", [*RATES, 1000])
def test_the_trail_is_the_last_second(rate):
    (main,) = track(lambda t: [region(0.15 + 0.2 * t, 0.5)], 3, rate)[-1][1]
    across = [x for x, _ in main.trail]
    assert across == sorted(across) and len(across) < 70
    assert across[-1] - across[0] == pytest.approx(200, abs=25)


def test_a_followed_object_stays_first_while_hidden():
    def regions(time):
        return [region(0.3, 0.5, 0.3)] + [region(0.8, 0.5, 0.1, label=2)] * (not 1 < time < 2)

    assert set(main_ids(track(regions, 3, followed=2))) == {2}


@given(st.integers(0, 999), st.floats(0, 1))
def test_clutter_keeps_ids_unique_and_tracks_few(seed, smoothing):
    random, tracks, gone = np.random.default_rng(seed), Tracks(), set()
    for _ in range(40):
        spots = random.uniform(0.1, 0.9, (random.integers(9), 2)).tolist()
        regions = [
            region(*spot, random.uniform(0.01, 0.2), label=n) for n, spot in enumerate(spots)
        ]
        before = {t.id for t in tracks.tracks}
        tracks = tracks.advanced(regions, 10 ** random.uniform(-4, 0), SIZE, smoothing)
        ids = [t.id for t in tracks.tracks if t.id]
        assert len(ids) == len(set(ids)) <= 12 and not gone & set(ids)
        gone |= before - set(ids) - {0}
        for shown in tracks.reported(None):
            x, y, width, height = shown.box
            assert 0 <= x < x + width <= SIZE[0] and 0 <= y < y + height <= SIZE[1]


def landscape(seed):
    coarse = np.random.default_rng(seed).integers(30, 180, (12, 60, 3), np.uint8)
    return cv2.resize(coarse, (1200, 240), interpolation=cv2.INTER_CUBIC)


def cuts(pictures):
    signature, found = FrameSignature.of(pictures[0]), []
    for index, picture in enumerate(pictures[1:], 1):
        signature, cut = signature.followed_by(FrameSignature.of(picture), 0.04)
        found += [index] * cut
    return found


def test_a_cut_is_found_even_between_two_pans():
    assert cuts([landscape(i // 10)[:, 25 * i : 25 * i + 320] for i in range(30)]) == [10, 20]


def test_light_a_jolt_and_a_large_newcomer_are_no_cuts():
    view = landscape(0)[:, :320]
    crowded = cv2.circle(view.copy(), (160, 120), 80, (0, 0, 255), -1)
    for changed in (view // 2, landscape(0)[:, 30:350], crowded):
        assert cuts([view] * 10 + [changed] * 3) == []


def test_dark_noise_has_no_cuts():
    assert cuts(list(np.random.default_rng(0).integers(0, 12, (20, 120, 160, 3), np.uint8))) == []


@pytest.mark.parametrize(("top", "count"), [(0.25, 1), (0.02, 2)])
def test_a_small_part_close_to_an_object_belongs_to_it(top, count):
    body = Region(0.1, 0.1, (0.4, 0.36, 0.6, 1.0), (1,))
    head = Region(0.01, 0.01, (0.46, top, 0.54, top + 0.1), (2,))
    shown = Tracks().advanced([body, head], 0, (100, 100), 0.5).reported(None)
    assert len(shown) == count and shown[0].box.y == (25 if count == 1 else 36)
