import json
import shlex
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QIcon, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QScrollBar,
    QWidget,
)

from driver import Driver
from jsal_core import load_preset, read_frames, render
from jsal_core.methods.stages import SAMPLED_INPUT
from samples import SIZE, difference, disc_mask, jsal, rows, scene, write_pictures, write_video

pytestmark = pytest.mark.slow


def test_a_new_users_walk_ends_in_the_same_boxes_as_the_command(ui, clip, here):
    ui.menu("File", "Open…", answer=clip)
    ui.until(lambda: ui.rendered)
    ui.menu("Window", "Compare")
    ui.type_into(ui.window.panels.settings.rows["downscale"].field, "0.35")
    ui.type_into(ui.window.panels.settings.rows["smoothing"].field, "0.9")
    ui.until(lambda: ui.rendered.request == replace(ui.session.request, preview=None))
    a, b = ui.window.canvas.labels(ui.rendered)
    assert a.endswith("Downscale 0.35\nSmoothing 0.9") and b.endswith(
        "Downscale 0.2\nSmoothing 0.5"
    )
    canvas = ui.window.canvas
    assert ui.rendered.pixels[..., 0].size > 0.9 * canvas.width() * canvas.height()
    assert ui.rendered.pixels.shape[1] == 2 * ui.rendered.viewport.size[0]
    ui.menu("Tuning", "Save preset", answer=here / "mine")
    ui.export("Data", "Boxes", here / "window.csv")
    ui.until(lambda: not ui.window.exporter.task.is_running)
    assert load_preset("mine.toml").downscale == 0.35
    exported = Path("window.csv").read_text()
    assert jsal("run", clip, "--preset", "mine.toml").stdout == exported != jsal("run", clip).stdout
    ui.menu("Tuning", "Copy as command")
    assert jsal(*shlex.split(QApplication.clipboard().text())[1:]).stdout == exported


def test_stages_come_from_the_pipeline_and_cost_nothing_when_hidden(ui, clip):
    ui.open_paused(clip)
    assert not ui.rendered.result.stages
    ui.menu("Window", "Stages")
    stages = ui.window.panels.stages
    for method, titles in (
        ("fusion", {"Appearance", "Motion", "Has moved"}),
        ("patch", {"Border patches", "Eigen-patches"}),
        ("pixel", {SAMPLED_INPUT, "Final map"}),
    ):
        ui.session.tune(method=method)
        ui.until(lambda titles=titles: titles <= set(stages.tiles))
    ui.click(stages.tiles[SAMPLED_INPUT])
    ui.session.pointer_moved.emit(0.1, 0.5)
    before = stages.enlarged.grab().toImage()
    ui.session.pointer_moved.emit(0.8, 0.5)
    assert stages.enlarged.grab().toImage() != before
    stages.enlarged.activateWindow()
    ui.until(stages.enlarged.isActiveWindow)
    QTest.keySequence(stages.enlarged, QKeySequence("."))
    ui.at_frame(1)
    ui.menu("Window", "Stages")
    ui.until(lambda: not ui.rendered.result.stages)


def test_the_b_side_shares_the_history_and_can_be_opencv(ui, clip):
    ui.open_paused(clip)
    for _ in range(4):
        ui.press(".")
    ui.at_frame(4)
    ui.menu("Window", "Compare")
    for b_side in range(3):
        ui.window.panels.compare.b_side.setCurrentIndex(b_side)
        ui.settle()
        assert np.array_equal(*np.hsplit(ui.rendered.pixels, 2)) == (b_side == 0)


@pytest.fixture
def truth(ui, here):
    """Four pictures with masks, of which the third is wrong."""
    ui.open_paused(write_pictures(here / "in"))
    masks = write_pictures(here / "masks", paint=lambda i: disc_mask(i + 25 * (i == 2)))
    ui.menu("Tuning", "Open masks", answer=masks)
    ui.until(lambda: ui.rendered.metrics and ui.window.panels.truth.whole_set.scores)
    return ui.window.panels.truth


def test_the_frames_and_the_sets_scores_follow_the_sliders(ui, truth):
    assert ui.rendered.metrics.j > 0.8 > truth.whole_set.figures["j"] > 0.6
    ui.click(truth.whole_set.worst.viewport(), QPoint(20, 8))
    ui.at_frame(2)
    ui.menu("Tuning", "Copy the scoring command")
    done = jsal(*shlex.split(QApplication.clipboard().text())[1:], "--json")
    assert json.loads(done.stdout)["j"] == pytest.approx(truth.whole_set.figures["j"])
    assert min(rows(Path("details.csv").read_text()), key=lambda r: float(r["j"]))[
        "source"
    ].endswith("2.png")
    ui.type_into(ui.window.panels.settings.rows["min_area"].field, "0.5")
    ui.until(lambda: truth.scores.text().count("0.000") >= 4 and truth.whole_set.figures["j"] == 0)


def test_choosing_a_view_shows_it_in_place_of_the_errors(ui, truth):
    ui.press("4")
    ui.settle()
    assert np.ptp(ui.rendered.pixels[:50, :, :3], axis=2).max() == 0
    assert not truth.errors.isChecked()


def test_a_sweep_takes_typed_values_applies_a_point_and_is_cleared(ui, truth):
    sweep = truth.sweep
    ui.type_into(sweep.values, "0.4, nine")
    assert "downscale must be a number" in ui.message
    ui.type_into(sweep.values, "0.4 0.05")
    ui.until(lambda: sweep.results)
    assert sweep.swept == ("downscale", [0.05, 0.2, 0.4]) and sweep.results[0].count == 4
    ui.qtbot.wait(100)
    (points,) = sweep.plot.listDataItems()
    spot = sweep.plot.getViewBox().mapViewToScene(points.scatter.points()[2].pos())
    ui.click(sweep.plot.viewport(), sweep.plot.mapFromScene(spot))
    ui.until(lambda: ui.session.request.settings.downscale == 0.4)
    sweep.by_time.click()
    assert sweep.plot.listDataItems()[0].xData[0] == sweep.results[0].figures["ms_per_frame"]
    ui.press("Ctrl+2")
    assert not sweep.results and not sweep.plot.listDataItems()


def test_the_export_and_the_command_give_what_is_shown(ui, here):
    pictures = [cv2.circle(scene(i // 2), (285, 90), 20, (220, 60, 20), -1) for i in range(40)]
    ui.open_paused(write_video(here / "pair.mp4", pictures))
    for index, key in ((29, "O"), (10, "I")):
        ui.session.seek(index)
        ui.until(
            lambda i=index: ui.rendered.frame.index == i and not ui.rendered.result.starts_shot
        )
        ui.press(key)
    ui.click(ui.window.canvas, ui.on_picture(285, 90))
    ui.press("2")
    ui.menu("View", "Reframe", "1:1")
    ui.until(lambda: ui.rendered.viewport.region == (140, 0, 180, 180))
    ui.export("As shown", "Video", here / "window.mp4")
    ui.until(lambda: not ui.window.exporter.task.is_running)
    ui.menu("Tuning", "Copy as command")
    assert jsal(*shlex.split(QApplication.clipboard().text())[1:]).returncode == 0
    exported, commanded = (list(read_frames(name)) for name in ("window.mp4", "pair-overlay.mp4"))
    assert len(exported) == len(commanded) == 20
    assert difference(exported[0].image, commanded[0].image) < 1
    assert difference(exported[0].image, ui.rendered.full_size()[..., :3]) < 6


def test_help_lists_every_key(ui):
    ui.press("F1")
    text = " ".join(label.text() for label in QApplication.activeModalWidget().findChildren(QLabel))
    assert all(action.iconText().rstrip("…") in text for action in ui.window.actions())
    QApplication.activeModalWidget().close()


def test_a_drawn_box_is_the_truth(ui, clip):
    ui.open_paused(clip)
    ui.menu("Tuning", "Draw the true box")
    ui.settle()
    ui.drag(ui.window.canvas, ui.on_picture(127, 121), ui.on_picture(66, 60))
    ui.until(lambda: ui.rendered.metrics)
    assert ui.rendered.metrics.box_iou > 0.8


def test_an_export_can_be_cancelled(ui, here):
    ui.open_paused("demo")
    ui.export("As shown", "Video", here / "o.mp4")
    ui.until(lambda: Path("o.mp4").exists())
    ui.click(ui.window.exporter.task.cancel_button)
    ui.until(lambda: "cancelled" in ui.window.statusBar().currentMessage())
    assert 0 < len(list(read_frames("o.mp4"))) < ui.session.frame_count


def test_snapshots(ui, clip, here):
    ui.open_paused(clip)
    ui.menu("File", "Save snapshot", answer=here / "shot.png")
    assert np.array_equal(
        cv2.imread("shot.png"), render(ui.rendered.frame.image, ui.rendered.result)
    )
    ui.press("Ctrl+C")
    assert QApplication.clipboard().image().width() == SIZE[0] != ui.rendered.pixels.shape[1]


def test_a_recording_has_true_timing_and_survives_closing(ui, clip, here):
    ui.open_paused(clip)
    ui.menu("File", "Record", answer=here / "take.mp4")
    ui.qtbot.wait(600)
    ui.press("Space")
    ui.until(lambda: ui.rendered.frame.index > 10)
    ui.window.close()
    times = [frame.time for frame in read_frames("take.mp4")]
    assert len(times) > 3 and max(np.diff(times)) >= 0.5


def test_the_layout_is_remembered(ui, qtbot):
    ui.menu("Window", "Stages")
    ui.menu("View", "Theme", "Light")
    ui.press("F")
    ui.window.close()
    again = Driver(qtbot)
    assert (
        again.window.palette().window().color().lightness() > 200
        and not again.window.isFullScreen()
    )
    assert again.window.panels.stages.isVisible()
    again.menu("Window", "Reset layout")
    assert not again.window.panels.stages.isVisible()
    again.window.close()


def test_every_control_has_a_name_and_fits_at_1280_by_720(ui, clip):
    ui.open_paused(clip)
    assert ui.window.canvas.width() * ui.window.canvas.height() > 1280 * 720 / 2
    for dock in ui.window.panels.docks.values():
        dock.show()
    ui.settle()
    kinds = QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox
    controls = [
        widget
        for widget in ui.window.findChildren(QWidget)
        if isinstance(widget, kinds) and widget.isVisible() and not isinstance(widget, QScrollBar)
    ]
    assert len(controls) > 40
    assert [control.objectName() for control in controls if not control.accessibleName()] == []
    needed = ui.window.minimumSizeHint()
    assert needed.width() <= 1280 and needed.height() <= 690


def test_tab_goes_down_the_settings(ui):
    ui.window.panels.settings.methods["fusion"].setFocus(Qt.FocusReason.TabFocusReason)
    heights = []
    while ui.window.panels.settings.isAncestorOf(focused := QApplication.focusWidget()):
        heights.append(focused.mapTo(ui.window, focused.rect().center()).y())
        ui.qtbot.keyClick(focused, Qt.Key.Key_Tab)
    assert len(heights) > 15 and min(np.diff(heights)) > -5


def test_an_icon_takes_each_themes_colour_and_fades_when_disabled(ui):
    def lightness(mode):
        image = ui.window.commands["Play"].icon().pixmap(32, 32, mode).toImage()
        colours = [image.pixelColor(x, y) for x, y in np.ndindex(32, 32)]
        solid = [colour.lightness() for colour in colours if colour.alpha() == 255]
        assert 40 < len(solid) < 600
        return np.mean(solid)

    ui.window.theme.choose("dark")
    assert lightness(QIcon.Mode.Normal) > max(lightness(QIcon.Mode.Disabled), 180)
    ui.window.theme.choose("light")
    assert lightness(QIcon.Mode.Normal) < min(lightness(QIcon.Mode.Disabled), 70)
