"""Streams, the region, events and the replace view in the window."""

import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit

from jsal_core import Box, Locator
from samples import jsal, rows, scene, write_video
from servers import PASSWORD, USER, needs_rtsp

pytestmark = pytest.mark.slow


def open_stream(ui, address, live=False):
    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit).setText(address)
        dialog.findChild(QCheckBox).setChecked(live)
        dialog.accept()

    QTimer.singleShot(100, answer)
    ui.window.commands["Open stream"].trigger()


def test_a_stream_resumes_and_its_password_is_shown_nowhere(ui, web, here):
    web.offers = ["Basic"]
    open_stream(ui, f"http://{USER}:{PASSWORD}@{web.host}/camera")
    ui.until(lambda: ui.rendered)
    ui.press("F7")
    ui.until(lambda: ui.window.panels.events.list.topLevelItemCount())
    web.is_up = False
    ui.until(lambda: "the stream was lost" in ui.message)
    ui.menu("Tuning", "Copy as command")
    window = ui.window
    shown = [
        ui.message,
        window.windowTitle(),
        window.status.summary.text(),
        QApplication.clipboard().text(),
    ]
    web.is_up, last = True, ui.rendered.frame.index
    ui.until(lambda: not ui.message and ui.rendered.frame.index > last)
    window.close()
    shown.append(next(here.rglob("jsal.ini")).read_text())
    assert all(web.host in text and "s3cr" not in text for text in shown)


@needs_rtsp
def test_rtsp(ui, rtsp):
    ui.session.open(rtsp.url)
    ui.until(lambda: ui.rendered and ui.rendered.result.box)
    rtsp.close()
    ui.until(lambda: "the stream was lost" in ui.message)
    rtsp.start()
    ui.until(lambda: not ui.message)


def test_a_bad_address_leaves_the_file_playing_and_a_served_file_can_be_exported(
    ui, web, here, clip
):
    write_video(here / "a.mp4")
    ui.session.open(clip)
    open_stream(ui, f"{web.url}/whole/none.mp4")
    ui.until(lambda: "404" in ui.message)
    assert ui.session.source.name == str(clip)
    open_stream(ui, f"{web.url}/whole/a.mp4")
    ui.until(lambda: ui.session.source.name.startswith("http") and ui.session.frame_count == 50)
    ui.settle()
    ui.export("Data", "MOT", here / "m.txt")
    ui.until(lambda: "Saved" in ui.window.status.currentMessage())
    assert len(Path("m.txt").read_text().splitlines()) == 50 and len(web.requests) == 2


def test_a_dragged_region_reaches_the_command(ui, here):
    path = write_video(here / "a.mp4", [cv2.circle(scene(), (260, 90), 12, (220, 60, 20), -1)] * 3)
    ui.open_paused(path)
    ui.press("R")
    ui.drag(ui.window.canvas, ui.on_picture(220, 50), ui.on_picture(300, 130))
    ui.settle()
    assert ui.rendered.result.roi == Box(220, 50, 80, 80)
    assert (
        ui.rendered.result.box
        == Locator(roi=Box(220, 50, 80, 80)).update(ui.rendered.frame.image).box
    )
    ui.menu("Tuning", "Copy as command")
    first = rows(jsal(*shlex.split(QApplication.clipboard().text())[1:]).stdout)[0]
    assert int(first["x"]) == ui.rendered.result.box.x > 220
    ui.press("R")
    ui.settle()
    assert ui.rendered.result.roi is None


def test_events_are_scanned_listed_marked_and_jumped_to(ui, visits):
    ui.open_paused(visits)
    unmarked, panel = ui.window.transport.timeline.grab().toImage(), ui.window.panels.events
    for key, index in (("E", 10), ("E", 80), ("Shift+E", 10)):
        ui.press(key)
        ui.at_frame(index)
    ui.until(lambda: panel.summary.text() == "2 events")
    assert ui.session.events == [(10, 39), (80, 89)]
    ui.click(panel.list.viewport(), panel.list.visualItemRect(panel.list.topLevelItem(1)).center())
    ui.at_frame(80)
    timeline = ui.window.transport.timeline
    spot = QPoint(round(timeline.x_of(25)), timeline.height() - 4)
    assert timeline.grab().toImage().pixelColor(spot).red() > 200 > unmarked.pixelColor(spot).red()
    ui.session.tune(min_area=0.5)
    ui.until(lambda: panel.summary.text() == "No events")


def test_a_picture_behind_the_objects(ui, clip, here):
    cv2.imwrite("sky.png", np.full((20, 20, 3), (250, 10, 10), np.uint8))
    ui.open_paused(clip)
    ui.menu("View", "Background picture", answer=here / "sky.png")
    ui.settle()
    assert tuple(ui.rendered.pixels[5, 5, :3]) == (250, 10, 10)
    ui.menu("Tuning", "Copy as command")
    assert "--view replace --background" in QApplication.clipboard().text()


def test_the_live_tick_reaches_the_source_and_the_copied_command(ui, web, here):
    write_video(here / "a.ts")
    open_stream(ui, f"{web.url}/chunked/a.ts", live=True)
    ui.until(lambda: ui.rendered)
    ui.window.presets.copy_command()
    assert ui.session.source.is_live and " --live" in QApplication.clipboard().text()


def test_a_refused_password_pauses_the_stream(ui, web):
    open_stream(ui, f"http://{USER}:old@{web.host}/camera")
    ui.until(lambda: ui.rendered)
    web.offers, web.is_up = ["Basic"], False
    ui.until(lambda: "was refused" in ui.message and not ui.session.is_playing)
    ui.qtbot.wait(1200)
    assert len(web.logins) == 1


def test_a_password_that_an_earlier_release_saved_is_removed(ui, here):
    ui.window.preferences._store.setValue("recent", ["http://cam/v?pw=marigold"])
    ui.window.close()
    saved = next((here / "config").rglob("*.ini")).read_text()
    assert "http://cam/v" in saved and "marigold" not in saved
