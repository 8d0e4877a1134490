from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Box, JsalError, Locator, Settings, read_frames
from jsal_core.evaluation.predictions import result_of_map
from jsal_core.reframing import LookAhead, Reframer, crop_size
from samples import SIZE, beep_time, difference, jsal, rows, scene, write_pictures, write_video

TALL = Fraction(9, 16)


def seen_at(x, starts_shot=False):
    """A result with a 40-pixel object centred on column `x`, or with none."""
    levels = np.zeros(SIZE[::-1], np.uint8)
    if x is not None:
        levels[60:120, round(x) - 20 : round(x) + 20] = 255
    return result_of_map(levels, Settings(), starts_shot)


def centres(results):
    ahead = LookAhead(Reframer(TALL))
    crops = [c for index, r in enumerate(results) for c in ahead.push(index, r, index / 25)]
    crops += ahead.finish()
    assert [index for index, _ in crops] == list(range(len(results)))
    return np.array([crop.x + crop.width / 2 for _, crop in crops])


@given(
    st.integers(1, 4000),
    st.integers(1, 4000),
    st.fractions(Fraction(1, 9), 9),
    st.sampled_from([1, 2]),
)
def test_the_crop_is_the_largest_that_fits(width, height, aspect, multiple):
    across, down = crop_size((width, height), aspect, multiple)
    assert 1 <= across <= width and 1 <= down <= height
    assert width - across < multiple or height - down < multiple
    assert abs(across - down * aspect) <= multiple * (1 + aspect)


def test_it_stays_still_while_the_subject_fidgets_or_is_gone():
    fidgeting = [seen_at(200 + 6 * np.sin(index)) for index in range(40)]
    path = centres(fidgeting + [seen_at(None)] * 40)
    assert np.ptp(path) == 0 and abs(path[0] - 200) < 3


def test_it_eases_after_a_subject_and_keeps_it():
    subject = np.interp(range(90), (20, 50), (60, 250))
    path = centres([seen_at(x) for x in subject])
    assert np.abs(path - subject).max() < 31  # all of it stays inside
    assert np.all(np.diff(path) >= 0) and np.abs(np.diff(path, 2)).max() <= 2
    assert np.ptp(path[-15:]) == 0


def test_it_jumps_at_a_cut_with_no_pan():
    path = centres([seen_at(70)] * 30 + [seen_at(250, True)] + [seen_at(250)] * 29)
    assert np.allclose(path, [70] * 30 + [250] * 30, atol=3)


def test_a_person_who_does_not_fit_keeps_their_head():
    levels = np.zeros((640, 360), np.uint8)
    levels[120:640, 130:230] = 255
    crop = Reframer(Fraction(16, 9)).update(result_of_map(levels, Settings()), 0)
    assert 120 - crop.height / 4 < crop.y < 120


@pytest.mark.slow
def test_video_table_and_stills(clip, here):
    assert jsal("run", clip, "--crop=c.mp4").returncode == 0
    jsal("run", clip, "--crop=c.csv", "--aspect=9:16")
    table = rows(Path("c.csv").read_text())
    for row, whole, part in zip(table, read_frames(clip), read_frames("c.mp4"), strict=True):
        x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
        assert (width, height) == (102, 180)
        assert difference(part.image, whole.image[y : y + height, x : x + width]) < 4
    assert beep_time("c.mp4") == pytest.approx(1, abs=0.01)
    jsal("run", write_pictures(Path("in")), "--crop=out", "--aspect=1:1")
    square = cv2.imread("out/00000.png")
    assert square.shape == (180, 180, 3) and tuple(square[90, 90]) == (30, 30, 220)


@pytest.fixture
def pair(here):
    pictures = [
        cv2.circle(scene(-(-index // 4)), (250, 80 + index), 24, (30, 40, 215), -1)
        for index in range(30)
    ]
    return write_video(here / "pair.mp4", pictures)


def main_rows(text):
    return list({row["frame"]: row for row in reversed(rows(text))}.values())[::-1]


@pytest.mark.slow
def test_following_by_id_and_by_box(pair):
    free = jsal("run", pair, "--method=pixel").stdout
    other = [row for row in rows(free) if row["frame"] == "20"][1]
    followed = jsal("run", pair, "--method=pixel", "--follow", other["id"]).stdout
    assert {row["id"] for row in main_rows(followed)[5:]} == {other["id"]}
    assert [r for r in rows(followed) if r["id"]] == [
        r for r in rows(free) if r["id"] == other["id"]
    ]
    box = Box(*(int(other[key]) for key in ("x", "y", "width", "height")))
    boxed = rows(jsal("run", pair, "--method=pixel", "--follow=20:{},{},{},{}".format(*box)).stdout)
    assert len(boxed) == 30 and all(abs(int(row["x"]) - box.x) < 5 for row in boxed)
    assert "no object ever had the id 99" in jsal("run", pair, "--follow", 99).stderr


def test_the_live_crop_of_a_redone_frame_is_the_same():
    locator, reframer = Locator(), Reframer(TALL)
    crops = [reframer.update(locator.update(scene(3 * i), i / 25), i / 25) for i in range(15)]
    assert reframer.update(locator.redo(), 14 / 25) == crops[-1] != crops[0]


@pytest.mark.parametrize(
    "time_of", [lambda i: Fraction(i, 30), lambda i: np.float32(i / 30), lambda i: None]
)
def test_the_reframer_takes_the_times_that_the_locator_takes(time_of):
    plain, other = Reframer(TALL), Reframer(TALL)
    for index in range(20):
        result = seen_at(60 + 10 * index)
        assert other.update(result, time_of(index)) == plain.update(result, index / 30)
    for wrong in ("soon", float("nan")):
        with pytest.raises(JsalError, match="finite number"):
            other.update(result, wrong)


def two_sitters(rival_leads):
    """Two objects that keep their ids. The right one is the main one if `rival_leads`."""
    levels = np.zeros(SIZE[::-1], np.uint8)
    levels[40:, 50:110] = levels[50:, 200:260] = 255
    result = result_of_map(levels, Settings(), False)
    step = -1 if rival_leads else 1
    return replace(result, objects=result.objects[::step], _shapes=result._shapes[::step])


def test_it_cuts_to_another_only_after_two_seconds_and_never_drifts():
    leads = [False] * 25 + [True] * 40 + [False] * 10 + [True] * 75
    path = centres([two_sitters(lead) for lead in leads])
    assert np.allclose(path, [80] * 125 + [230] * 25, atol=2)


def test_a_head_at_one_end_of_a_wide_body_stays_in_frame():
    levels = np.zeros(SIZE[::-1], np.uint8)
    levels[110:, 60:250] = 255
    cv2.circle(levels, (235, 85), 30, 255, -1)
    cv2.line(levels, (70, 110), (70, 30), 255, 8)  # a raised arm
    crop = Reframer(TALL).update(result_of_map(levels, Settings()), 0)
    assert crop.x <= 207 and crop.x + crop.width >= 263
