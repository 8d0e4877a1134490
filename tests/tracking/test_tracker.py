"""The tracker, on made-up detections. Each of its rules has a test that fails without it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Box
from jsal_core.box import WHOLE
from jsal_core.detection.detection import Detection, Shape
from jsal_core.tracking.box_filter import BoxFilter
from jsal_core.tracking.matching import assign, costs
from jsal_core.tracking.track import Step, Track
from jsal_core.tracking.tracker import Tracks

SIZE = (1000, 1000)
RATES = [10, 25, 60]
SHAPE = Shape(WHOLE, np.zeros((2, 2), np.uint8))


def thing(x, y=0.5, side=0.2, hue=0.0, moved=0.0):
    """Hues that differ by 1 are as unlike as a red coat and a blue one."""
    edges = (x - side / 2, y - side / 2, x + side / 2, y + side / 2)
    return Detection(edges, SHAPE, side**2, 0.9, np.array((np.cos(hue), np.sin(hue))), moved)


def track(found_at, seconds, rate=25, smoothing=0.5, pan=None, moving_only=False):
    """(time, the reported tracks) for each frame."""
    tracks, frames = Tracks(moving_only=moving_only), []
    for time in np.arange(0, seconds, 1 / rate).tolist():
        step = Step(
            1 / rate, SIZE, smoothing, (pan(time) - pan(time - 1 / rate), 0) if pan else (0, 0)
        )
        tracks = tracks.advanced(found_at(time), step)
        frames.append((time, tracks.reported()))
    return frames


def main_ids(frames):
    return [shown[0].id for _, shown in frames if shown]


def all_ids(frames):
    return {one.id for _, shown in frames for one in shown}


def centre(shown):
    return (shown.filter.edges[0] + shown.filter.edges[2]) / 2


def ids_from_left(frames):
    return [one.id for one in sorted(frames[-1][1], key=centre)]


def test_the_cheapest_pairs_come_first_and_dear_ones_never():
    assert assign(np.array([[0.5, 0.4, 2], [0.6, 0.1, 2], [0.9, 0.9, 1.1]])) == {1: 1, 0: 0}


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("hidden", "ids"), [(2, {1}), (3, {1, 2})])
def test_an_id_outlasts_a_short_occlusion_only(rate, hidden, ids):
    frames = track(lambda t: [] if 2 < t < 2 + hidden else [thing(0.15 + 0.1 * t)], 6, rate)
    assert set(main_ids(frames)) == ids
    assert all(shown and not shown[0].shape for time, shown in frames if 2.05 < time < 2.3)
    assert not any(shown for time, shown in frames if 2.6 < time < 2 + hidden)


def test_what_was_seen_only_briefly_is_reported_only_briefly():
    frames = track(lambda t: [thing(0.5)] * (t < 0.2), 1)
    assert max(time for time, shown in frames if shown) < 0.3


def test_the_longer_it_is_hidden_the_further_off_it_may_return():
    def found(gap):
        return lambda t: [thing(0.3, side=0.1)] * (t < 1) + [thing(0.48, side=0.1)] * (t > 1 + gap)

    assert (all_ids(track(found(0), 4)), all_ids(track(found(2), 4))) == ({1, 2}, {1})


def test_what_has_left_the_picture_does_not_give_its_id_to_the_next():
    def found(time):
        return [thing(0.5 + 0.4 * time)] if time < 1.2 else [thing(0.95)] * (time > 1.75)

    assert all_ids(track(found, 2.2)) == {1, 2}


@pytest.mark.parametrize("rate", RATES)
def test_look_alikes_that_cross_keep_their_ids_by_their_velocity(rate):
    def found(time):
        both = [thing(0.15 + 0.3 * time), thing(0.85 - 0.3 * time)]
        return [] if abs(0.7 - 0.6 * time) < 0.08 else both

    assert ids_from_left(track(found, 2.3, rate)) == [2, 1]


@pytest.mark.parametrize(
    ("first", "second"),
    [({"hue": 0}, {"hue": 1}), ({"side": 0.2}, {"side": 0.1}), ({"moved": 1}, {"moved": 0})],
)
def test_two_that_meet_unseen_and_swap_are_told_apart(first, second):
    def found(time):
        left, right = (0.48, 0.52) if time < 1 else (0.52, 0.48)
        return [] if 1 <= time < 2 else [thing(left, **first), thing(right, **second)]

    frames = track(found, 3)
    assert ids_from_left(frames[:20]) == ids_from_left(frames)[::-1] and len(all_ids(frames)) == 2


def test_a_look_that_changes_slowly_is_learnt():
    def found(time):
        return [thing(0.3 + 0.15 * (time > 6), side=0.1, hue=min(time, 3) / 2)] * (
            not 5 < time < 6.5
        )

    assert all_ids(track(found, 7)) == {1}


def test_ids_survive_a_jolt_of_the_camera():
    def pan(time):
        return 0.2 * (time > 1.01)

    def found(time):
        return [thing(x + pan(time), side=0.1) for x in (0.3, 0.5)]

    frames = track(found, 2, pan=pan)
    assert ids_from_left(frames) == [1, 2] and all_ids(frames) == {1, 2}


def test_an_object_that_is_suddenly_mostly_hidden_keeps_its_id():
    def found(time):
        return [thing(0.5, side=0.4) if time < 1 else thing(0.39, 0.39, 0.16, hue=0.5)]

    assert all_ids(track(found, 2)) == {1}


def test_a_fragment_of_the_last_frame_does_not_take_a_known_objects_place():
    def found(time):
        return [thing(0.5 if time < 1.02 else 0.52)] + [thing(0.53)] * (0.98 < time < 1.02)

    assert all_ids(track(found, 2)) == {1}


def test_a_small_fast_object_keeps_its_id_at_a_low_rate():
    assert all_ids(track(lambda t: [thing(0.1 + 0.7 * t, side=0.05)], 1.2, 10)) == {1}


@pytest.mark.parametrize("rate", RATES)
def test_the_main_object_yields_only_to_a_clearly_stronger_one(rate):
    def contenders(time):
        side = 0.2 + 0.04 * np.sin(2 * time - 0.1) if time < 3 else min(0.2 + (time - 3) / 2, 0.4)
        return [thing(0.25), thing(0.7, side=side)]

    ids = main_ids(track(contenders, 4.5, rate))
    assert set(ids[: 3 * rate]) == {1} and ids[-1] == 2


def test_a_newcomer_starts_weak():
    def found(time):
        return [thing(0.2)] + [thing(0.7, side=0.33)] * (1 < time < 1.25)

    frames = track(found, 2)
    assert set(main_ids(frames)) == {1} and all_ids(frames) == {1, 2}


def test_a_mover_outranks_a_larger_still_object_and_one_at_the_edge():
    still, edge = thing(0.5, 0.2, 0.35), thing(0.1, 0.8, 0.18, moved=1)
    ((_, shown),) = track(lambda t: [still, edge, thing(0.5, 0.8, 0.12, moved=1)], 0.01)
    assert [one.id for one in shown] == [3, 2, 1]


def test_a_reported_object_outranks_a_lost_one():
    def found(time):
        return [thing(0.3, side=0.4)] * (not 1 < time < 2) + [thing(0.8, side=0.35)]

    assert main_ids(track(found, 3))[-1] == 2


def test_moving_only_gives_ids_to_movers_alone_and_forgives_one_frame():
    def found(time):
        return [thing(0.2), thing(0.7, moved=float(time > 0.5 and abs(time - 1.6) > 0.02))]

    frames = track(found, 2, moving_only=True)
    assert all([one.id for one in shown] == [1] for time, shown in frames if time > 0.6)
    assert not any(shown for time, shown in frames if time < 0.5)


def test_a_flash_gets_no_id_but_a_brief_mover_does():
    def found(moved):
        return lambda t: [thing(0.2, 0.2)] + [thing(0.7, 0.7, moved=moved)] * (1.02 < t < 1.1)

    assert (all_ids(track(found(0), 2)), all_ids(track(found(1), 2))) == ({1}, {1, 2})


def test_flashes_in_one_place_do_not_add_up_to_an_object():
    frames = track(lambda t: [thing(0.2, 0.2)] + [thing(0.7, 0.7)] * (round(25 * t) % 9 == 5), 3)
    assert all_ids(frames) == {1}


def test_the_first_object_has_its_id_at_once():
    assert main_ids(track(lambda t: [thing(0.5)] * (t > 0.5), 0.55)) == [1]


@pytest.mark.parametrize("rate", RATES)
def test_boxes_do_not_lag(rate):
    frames = track(lambda t: [thing(0.15 + 0.5 * t)], 1.4, rate)
    lags = [abs(centre(shown[0]) - 0.15 - 0.5 * time) for time, shown in frames]
    assert max(lags) < 0.025 and lags[-1] < 0.002


def test_an_arm_that_is_stretched_out_gives_no_velocity():
    def found(time):
        return [thing(0.3)._replace(edges=(0.2, 0.4, 0.4 + 0.1 * time, 0.6))]

    assert track(found, 1)[-1][1][0].filter.velocity == (0, 0)


def test_a_box_grows_sooner_than_it_shrinks_and_large_changes_pass_soonest():
    def passed(change):
        (main,) = track(lambda t: [thing(0.5, side=0.3 + change * (t > 0.98))], 1.02)[-1][1]
        return (main.filter.edges[2] - main.filter.edges[0] - 0.3) / change

    assert 1.5 * passed(-0.01) < passed(0.01) < passed(0.1) / 1.5


@pytest.mark.parametrize("rate", RATES)
def test_smoothing_steadies_a_jittering_box(rate):
    def jitter(smoothing):
        random = np.random.default_rng(0)

        def found(_):
            edges = np.add((0.3, 0.3, 0.7, 0.7), random.normal(0, 0.004, 4))
            return [thing(0.5)._replace(edges=tuple(edges.tolist()))]

        boxes = [shown[0].filter.edges for _, shown in track(found, 5, rate, smoothing)]
        return np.abs(np.diff(boxes, axis=0)).mean()

    assert jitter(1) < jitter(0.5) < 0.6 * jitter(0)


@pytest.mark.parametrize("rate", [*RATES, 1000])
def test_the_trail_is_the_last_second(rate):
    (main,) = track(lambda t: [thing(0.15 + 0.2 * t)], 3, rate)[-1][1]
    across = [x for x, _ in main.trail]
    assert across == sorted(across) and len(across) < 70
    assert across[-1] - across[0] == pytest.approx(200, abs=25)


def test_a_still_object_keeps_its_box_and_id_while_a_mover_cuts_it_in_two():
    def found(time):
        visitor = thing(x := 0.1 + 0.4 * time, side=0.1, hue=1.5, moved=1)
        spans = [(0.3, min(x - 0.05, 0.7)), (max(x + 0.05, 0.3), 0.7)]
        parts = [thing(0.5)._replace(edges=(a, 0.4, b, 0.6)) for a, b in spans if b - a > 0.03]
        return [*parts, visitor]

    still = [[t for t in shown if not t.has_moved] for _, shown in track(found, 2)]
    assert {tuple(t.id for t in shown) for shown in still} == {(1,)}
    assert all(t.filter.edges == pytest.approx((0.3, 0.4, 0.7, 0.6), abs=0.02) for (t,) in still)


@pytest.mark.parametrize(("hue", "was_known"), [(1.0, False), (0.0, True)])
def test_a_passing_mover_does_not_join_a_still_object_to_what_lies_on_it(hue, was_known):
    def found(time):
        cushion = [thing(0.6, side=0.1, hue=hue)] * (was_known or time > 0.5)
        return [thing(0.5, side=0.4), *cushion, thing(0.3 - 0.02 * time, hue=2, moved=1)]

    assert [one.shape is not None for one in track(found, 1)[-1][1]] == [True] * 3


def test_a_visitor_is_matched_to_a_mover_rather_than_to_a_nearer_still_look_alike():
    visitor = Track.of(thing(0.5, moved=1), SIZE)
    assert assign(costs([visitor], [thing(0.51), thing(0.53, moved=1)], SIZE)) == {0: 1}


def test_a_hidden_objects_score_fades():
    scores = [shown[0].score for _, shown in track(lambda time: [thing(0.5)] * (time < 2), 2.2)]
    assert scores[-1] < scores[-2] < scores[0]


def test_a_velocity_is_not_carried_across_a_long_gap():
    moving = BoxFilter(edges := thing(0.3).edges, edges, (0.2, 0.0))
    assert moving.predicted(10, (0, 0)).edges[0] < 0.4


def test_a_crowd_that_keeps_changing_leaves_a_bounded_number_of_tracks():
    tracks = Tracks()
    for hue in np.arange(0, 6, 1.5):
        crowd = [thing(0.03 * i, 0.1 + hue / 8, 0.02, hue, 1) for i in range(1, 33)]
        for _ in range(3):
            tracks = tracks.advanced(crowd, Step(0.04, SIZE))
    assert len(tracks.tracks) == 64 and tracks.next_id > 100


def test_after_a_change_of_settings_only_the_ids_carry_over():
    tracks = Tracks().advanced([thing(0.2), thing(0.7, side=0.1)], Step(0, SIZE))
    (shown,) = tracks.restarted([new := thing(0.71, side=0.13)], Step(0.04, SIZE, 1)).reported()
    assert (shown.id, shown.filter.edges) == (2, new.edges)


@given(st.integers(0, 999), st.floats(0, 1))
def test_clutter_keeps_ids_unique_and_tracks_few(seed, smoothing):
    random, tracks, gone = np.random.default_rng(seed), Tracks(), set()
    for _ in range(30):
        spots = random.uniform(
            (0.1, 0.1, 0.01, 0, 0), (0.9, 0.9, 0.1, 1.5, 1), (random.integers(33), 5)
        )
        before, step = (
            {t.id for t in tracks.tracks},
            Step(10 ** random.uniform(-4, 0), SIZE, smoothing),
        )
        tracks = tracks.advanced([thing(*spot) for spot in spots.tolist()], step)
        ids = [t.id for t in tracks.tracks if t.id]
        assert len(ids) == len(set(ids)) <= 64 and not gone & set(ids)
        gone |= before - set(ids) - {0}
        assert all(Box.from_fractions(t.filter.edges, SIZE).clipped(SIZE) for t in tracks.tracks)
