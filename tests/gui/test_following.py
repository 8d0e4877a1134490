"""Clicks in the window."""

import shlex
from pathlib import Path

import cv2
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from driver import LEFT
from jsal_app.gui.captions import following_line
from jsal_core import Box
from samples import jsal, rows, scene, write_video

pytestmark = pytest.mark.slow


@pytest.fixture
def pair(ui, here):
    pictures = [cv2.circle(scene(i // 2), (285, 90), 20, (220, 60, 20), -1) for i in range(60)]
    ui.open_paused(write_video(here / "pair.mp4", pictures))
    return ui


def is_following(ui, index):
    result = ui.rendered.result
    is_there = ui.rendered.frame.index == index and result.followed and result.box
    return is_there and result.box.iou(Box(265, 70, 41, 41)) > 0.8


def click(ui, x, y, button=LEFT):
    QTest.mouseClick(ui.window.canvas, button, pos=ui.on_picture(x, y))
    ui.settle()


def test_following_lasts_through_steps_seeks_and_loops_and_reaches_the_export(pair, here):
    ui = pair
    ui.session.seek(10)
    ui.until(lambda: ui.rendered.frame.index == 10 and not ui.rendered.result.starts_shot)
    click(ui, 285, 90)
    ui.until(lambda: is_following(ui, 10))
    ui.press(",")
    ui.until(lambda: is_following(ui, 9))
    ui.session.seek(55)
    ui.until(lambda: is_following(ui, 55))
    ui.press("Space")
    ui.until(lambda: ui.rendered.frame.index < 50 and is_following(ui, ui.rendered.frame.index))
    ui.window.exporter.start_export("boxes", here / "b.csv")
    ui.until(lambda: "Saved" in ui.window.status.currentMessage())
    exported = Path("b.csv").read_text()
    assert [int(row["x"]) > 250 for row in rows(exported)] == [True] * 60
    ui.window.presets.copy_command()
    words = shlex.split(QApplication.clipboard().text().replace("\\", "/"))
    assert [row["x"] for row in rows(jsal(*words[1:]).stdout)] == [r["x"] for r in rows(exported)]


def test_clicks_remove_and_are_undone_and_escape_stops(pair):
    ui = pair
    click(ui, 285, 90)
    whole = ui.rendered.result.mask
    click(ui, 297, 90, Qt.MouseButton.RightButton)
    (x, y, _) = ui.session.request.prompts[-1].clicks[0]
    assert whole[y, x] and not ui.rendered.result.mask[y, x]
    assert "right click removes" in following_line(ui.rendered)
    ui.press("Ctrl+Z")
    ui.settle()
    assert (ui.rendered.result.mask == whole).all()
    ui.press("Esc")
    ui.settle()
    assert ui.rendered.result.followed is None and following_line(ui.rendered) == ""


def test_zoom_mirror_and_a_region_do_not_shift_a_click_and_a_plain_drag_pans(pair):
    ui = pair
    ui.session.restyle(mirror=True)
    ui.session.change(zoom=2.5, centre=(0.8, 0.5), roi=Box(200, 30, 120, 130))
    ui.settle()
    ui.drag(ui.window.canvas, ui.on_picture(250, 90), ui.on_picture(250, 100))
    ui.settle()
    assert not ui.session.request.prompts and ui.session.request.centre[1] < 0.5
    click(ui, 285, 90)
    assert ui.session.request.prompts[0].clicks[0][:2] == pytest.approx((285, 90), abs=1)
    assert is_following(ui, 0)


def test_a_box_is_dragged_with_shift(pair):
    canvas, shift = pair.window.canvas, Qt.KeyboardModifier.ShiftModifier
    QTest.mousePress(canvas, LEFT, shift, pair.on_picture(263, 68))
    QTest.mouseMove(canvas, end := pair.on_picture(308, 113))
    QTest.mouseRelease(canvas, LEFT, shift, end)
    pair.until(lambda: is_following(pair, 0))


def test_a_thing_on_a_camera_is_followed_across_a_pause(ui, webcam):
    ui.session.open("camera:0")
    ui.until(lambda: ui.rendered and ui.rendered.frame.index > 3)
    ui.session.play(False)
    ui.until(lambda: webcam.handles == 0)
    ui.qtbot.wait(200)
    x, y, width, height = ui.rendered.result.box
    click(ui, x + width // 2, y + height // 2)
    paused = ui.rendered.frame
    assert ui.rendered.result.followed
    ui.session.play(True)
    ui.until(lambda: ui.rendered.frame is not paused and ui.rendered.frame.index > 5)
    ui.until(lambda: ui.rendered.result.followed and ui.rendered.result.box)


@pytest.mark.parametrize(
    ("region", "is_kept"), [((0, 0, 200, 180), True), ((200, 0, 120, 180), False)]
)
def test_a_new_region_ends_following_only_if_it_leaves_the_thing_out(ui, clip, region, is_kept):
    ui.open_paused(clip)
    ui.session.point(box=Box(66, 60, 60, 60))
    ui.session.point(((300, 20, False),))
    ui.session.change(roi=Box(*region))
    ui.settle()
    assert bool(ui.rendered.result.followed) == is_kept and not ui.message
