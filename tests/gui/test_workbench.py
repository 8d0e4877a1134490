import shlex
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QScrollBar,
    QWidget,
)

from driver import Driver
from jsal_core import load_preset, read_frames
from jsal_core.methods.stages import SAMPLED_INPUT
from samples import disc_mask, jsal, write_pictures


def test_a_new_users_walk_ends_in_the_same_boxes_as_the_command(ui, clip, here):
    ui.menu("File", "Open…", answer=clip)
    ui.until(lambda: ui.rendered)
    ui.menu("Window", "Compare")
    ui.type_into(ui.window.panels.settings.rows["downscale"].field, "0.35")
    ui.type_into(ui.window.panels.settings.rows["smoothing"].field, "0.9")
    ui.until(lambda: "Downscale: A 0.35, B 0.2" in ui.window.panels.compare.summary.text())
    assert ui.rendered.pixels.shape[1] == 2 * ui.rendered.viewport.size[0]
    ui.menu("Tuning", "Save preset", answer=here / "mine")
    ui.menu("File", "Export", "Boxes", answer=here / "window.csv")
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


def test_scores_follow_the_sliders_and_a_sweeps_point_applies(ui, here):
    ui.open_paused(write_pictures(here / "in"))
    ui.menu("Tuning", "Open masks", answer=write_pictures(here / "masks", paint=disc_mask))
    ui.until(lambda: ui.rendered.metrics)
    assert ui.rendered.metrics.mask_iou > 0.8
    ui.type_into(ui.window.panels.settings.rows["min_area"].field, "0.5")
    ui.until(lambda: "IoU of mask 0.000" in ui.window.panels.truth.scores.text())
    sweep = ui.window.panels.truth.sweep
    ui.click(sweep.start_button)
    ui.until(lambda: sweep.results)
    assert [(scores.settings.method, scores.count) for scores in sweep.results][1] == ("patch", 4)
    ui.qtbot.wait(100)
    (points,) = sweep.plot.listDataItems()
    spot = sweep.plot.getViewBox().mapViewToScene(points.scatter.points()[1].pos())
    ui.click(sweep.plot.viewport(), sweep.plot.mapFromScene(spot))
    assert ui.session.request.settings.method == "patch"


def test_a_drawn_box_is_the_truth(ui, clip):
    ui.open_paused(clip)
    ui.menu("Tuning", "Draw the true box")
    ui.settle()
    ui.drag(ui.window.canvas, ui.on_picture(127, 121), ui.on_picture(66, 60))
    ui.until(lambda: ui.rendered.metrics)
    assert ui.rendered.metrics.box_iou > 0.8


def test_an_export_can_be_cancelled(ui, here):
    ui.open_paused("demo")
    ui.menu("File", "Export", "Overlay", answer=here / "o.mp4")
    ui.until(lambda: Path("o.mp4").exists())
    ui.click(ui.window.exporter.task.cancel_button)
    ui.until(lambda: "cancelled" in ui.window.statusBar().currentMessage())
    assert 0 < len(list(read_frames("o.mp4"))) < ui.session.frame_count


def test_snapshots(ui, clip, here):
    ui.open_paused(clip)
    ui.menu("File", "Save snapshot", answer=here / "shot.png")
    assert np.array_equal(cv2.imread("shot.png"), ui.rendered.pixels[..., :3])
    ui.press("Ctrl+C")
    assert QApplication.clipboard().image().width() == ui.rendered.pixels.shape[1]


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
    ui.window.close()
    again = Driver(qtbot)
    assert again.window.panels.stages.isVisible()
    again.menu("Window", "Reset layout")
    assert not again.window.panels.stages.isVisible()
    again.window.close()


def test_every_control_has_a_name_and_fits_at_1280_by_720(ui, clip):
    ui.open_paused(clip)
    for dock in ui.window.panels.docks.values():
        dock.show()
    ui.settle()
    kinds = QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox
    controls = [
        widget
        for widget in ui.window.findChildren(QWidget)
        if isinstance(widget, kinds) and widget.isVisible() and not isinstance(widget, QScrollBar)
    ]
    assert len(controls) > 40 and all(control.accessibleName() for control in controls)
    needed = ui.window.minimumSizeHint()
    assert needed.width() <= 1280 and needed.height() <= 690


def test_tab_goes_down_the_settings(ui):
    ui.session.tune(method="pixel")  # which has the most
    ui.window.panels.settings.methods["pixel"].setFocus(Qt.FocusReason.TabFocusReason)
    heights = []
    while ui.window.panels.settings.isAncestorOf(focused := QApplication.focusWidget()):
        heights.append(focused.mapTo(ui.window, focused.rect().center()).y())
        ui.qtbot.keyClick(focused, Qt.Key.Key_Tab)
    assert len(heights) > 15 and min(np.diff(heights)) > -5
