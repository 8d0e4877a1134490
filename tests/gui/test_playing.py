from collections import deque

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QToolButton

from driver import LEFT
from jsal_app.gui.plot import ORANGE, Graph
from jsal_core import Locator, read_frames, saliency
from jsal_core.rendering.style import VIEWS
from samples import MARKUP, SIZE, camouflaged_scene, scene, write_pictures, write_video

pytestmark = pytest.mark.slow


def test_it_plays_loops_and_measures(ui, clip):
    indices = []
    ui.session.frame_ready.connect(lambda: indices.append(ui.rendered.frame.index))
    ui.session.open(clip)
    ui.until(lambda: len(indices) > 20 and min(np.diff(indices)) < 0)
    samples = ui.session.statistics.samples
    assert len(samples) > 20 and all(sample.latency > 0 for sample in samples)
    ui.until(lambda: "–" not in ui.window.panels.performance.figures.text())


def test_a_pause_is_left_out_of_the_frame_rate(ui, clip):
    ui.session.open(clip)
    ui.until(lambda: len(ui.session.statistics.samples) > 5)
    ui.press("Space")
    ui.until(lambda: not ui.session.is_playing)
    statistics = ui.session.statistics
    statistics.samples = deque(s._replace(painted=s.painted - 3600) for s in statistics.samples)
    before = statistics.samples[-1]
    ui.session.play(True)
    ui.until(lambda: statistics.samples[-1].stages is not before.stages)
    assert any(sample.stages is before.stages for sample in statistics.samples)


@pytest.mark.parametrize(("values", "usual"), [([20] * 49 + [9000], 20), ([250] * 50, 250)])
def test_a_graph_shows_its_usual_values_whatever_one_spike_is(qtbot, values, usual):
    qtbot.addWidget(graph := Graph("latency", ORANGE, 10))
    graph.show_values(np.linspace(-10, 0, 50), np.array(values, float), 33)
    assert usual < graph.viewRange()[1][1] < 2.5 * usual


def test_without_loop_it_stops_on_the_last_frame(ui, clip):
    ui.open_paused(clip)
    ui.press("L")
    ui.session.seek(45)
    ui.at_frame(45)
    ui.press("Space")
    ui.at_frame(49)
    ui.until(lambda: not ui.session.is_playing)
    ui.press("Space")
    ui.until(lambda: ui.rendered.frame.index < 40)


def test_the_picture_fills_the_canvas_at_its_true_aspect(ui, clip):
    ui.open_paused(clip)
    canvas = ui.window.canvas
    target = canvas.picture_rect(ui.rendered)
    assert target.width() / target.height() == pytest.approx(16 / 9, abs=0.01)
    assert target.width() == canvas.width() or target.height() == canvas.height()
    ui.press("7")
    ui.settle()
    assert canvas.grab().toImage().pixelColor(ui.on_picture(96, 100)).red() > 200


def test_every_view_has_a_key_and_its_own_look(ui, clip):
    ui.open_paused(clip)
    looks = set()
    for number, view in enumerate(VIEWS, 1):
        ui.press(str(number))
        ui.settle()
        assert ui.rendered.request.style.view == view
        looks.add(ui.rendered.pixels.tobytes())
    assert len(looks) == len(VIEWS)


def test_steps_and_seeks_land_on_the_exact_frame(ui, clip):
    frames = list(read_frames(clip))
    ui.open_paused(clip)
    for keys, index in ((".", 1), (".", 2), (",", 1), ("Home", 0), ("Shift+Right", 25), (",", 24)):
        ui.press(keys)
        ui.at_frame(index)
        assert np.array_equal(ui.rendered.frame.image, frames[index].image)
    timeline = ui.window.transport.timeline
    ui.click(timeline, QPoint(timeline.width() - 2, timeline.height() // 2))
    ui.at_frame(49)


def test_a_seek_warms_up_to_the_box_of_a_run_from_the_start(ui, here):
    """Only motion shows this object, so the frame alone would have no box."""
    path = write_video(here / "a.mp4", [camouflaged_scene(index) for index in range(70)])
    locator = Locator()
    boxes = [locator.update(frame.image, frame.time).box for frame in read_frames(path)]
    ui.open_paused(path)
    ui.session.seek(60)
    ui.until(lambda: ui.rendered.frame.index == 60 and not ui.rendered.result.starts_shot)
    assert ui.rendered.result.box.iou(boxes[60]) > 0.8


def test_sliders_act_on_a_still(ui, here):
    cv2.imwrite("a.png", scene())
    ui.open_paused(here / "a.png")
    panel = ui.window.panels.settings
    ui.click(panel.methods["pixel"])
    slider = panel.rows["boundary"].slider
    ui.click(slider, QPoint(slider.width() - 3, slider.height() // 2))
    ui.type_into(panel.rows["samples"].field, "3")
    ui.settle()
    settings = ui.session.request.settings
    assert settings.samples == 3 and settings.boundary > 0.2
    assert np.array_equal(ui.rendered.result.saliency, saliency(scene(), settings))
    ui.click(panel.rows["samples"].reset)
    assert ui.session.request.settings.samples == panel.rows["samples"].slider.value() == 10


def test_a_dropped_folder_is_stepped_through_and_remembered(ui, here):
    folder = write_pictures(here / f"R&D {MARKUP}")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(folder)])
    keys = Qt.KeyboardModifier.NoModifier
    ui.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, keys))
    ui.until(lambda: ui.session.frame_count == 4 and ui.rendered)
    ui.press("Right")
    ui.at_frame(1)
    ui.menu("File", "Demo")
    ui.menu("File", "Open recent", str(folder).replace("&", ""))
    assert ui.session.source.name == str(folder)


def test_zoom_pan_and_mirror_move_only_the_display(ui, clip):
    ui.open_paused(clip)
    box = ui.rendered.result.box
    ui.press("+")
    ui.press("M")
    ui.settle()
    before = ui.rendered.viewport.region
    ui.drag(ui.window.canvas, QPoint(300, 200), QPoint(400, 200))
    ui.settle()
    assert before.width < SIZE[0] and ui.rendered.viewport.region.x > before.x
    assert ui.rendered.result.box == box


def test_a_click_chooses_an_object_and_the_crop_goes_to_it(ui, here):
    pictures = [cv2.circle(scene(), (250, 90), 22, (30, 40, 215), -1)] * 30
    ui.session.tune(method="pixel")
    ui.open_paused(write_video(here / "pair.mp4", pictures))
    main = ui.rendered.result.objects[0]
    ui.click(ui.window.canvas, ui.on_picture(250, 90))
    ui.until(lambda: ui.rendered.result.box.contains(250, 90))
    ui.menu("View", "Reframe", "9:16")
    ui.settle()
    assert (
        ui.rendered.viewport.region.contains(250, 90) and ui.rendered.viewport.region.width == 101
    )
    ui.press("Esc")
    ui.until(lambda: ui.rendered.result.objects[0].id == main.id)


def test_full_screen_hides_the_controls_and_gives_them_back(ui, clip):
    ui.session.open(clip)
    ui.press("F")
    ui.until(lambda: "FPS" in ui.window.canvas.read_out)
    assert not ui.window.panels.settings.isVisible() and not ui.window.transport.isVisible()
    ui.press("Esc")
    assert ui.window.panels.settings.isVisible() and not ui.window.panels.stages.isVisible()


def test_panels_can_be_called_up_in_a_full_screen_that_the_system_made(ui, clip):
    ui.open_paused(clip)
    panels, controls = ui.window.panels, ui.window.full_screen.controls
    ui.window.showFullScreen()
    ui.until(controls.isVisible)
    assert not panels.settings.isVisible() and not ui.window.toolbar.isVisible()
    ui.press("F2")
    ui.click(next(b for b in controls.findChildren(QToolButton) if b.text() == "Compare"))
    assert panels.settings.isVisible() and ui.session.request.b_side and ui.window.isFullScreen()
    ui.window.showNormal()
    assert ui.window.transport.isVisible() and panels.performance.isVisible()
    assert panels.compare.isVisible() and not controls.isVisible()


def test_a_step_back_shows_what_was_seen_without_decoding_again(ui, clip):
    ui.open_paused(clip)
    seen = {}
    for index in range(1, 9):
        ui.press(".")
        ui.at_frame(index)
        seen[index] = ui.rendered
    for index in range(7, 2, -1):
        ui.press(",")
        ui.at_frame(index)
        assert ui.rendered.frame is seen[index].frame
        assert ui.rendered.result.objects == seen[index].result.objects


def test_a_step_back_after_a_seek_has_a_history_from_its_first_paint(ui, clip):
    ui.open_paused(clip)
    ui.session.seek(40)
    ui.until(lambda: ui.rendered.frame.index == 40 and not ui.rendered.result.starts_shot)
    painted = []
    ui.session.frame_ready.connect(lambda: painted.append(ui.rendered))
    ui.press(",")
    ui.at_frame(39)
    assert not any(one.result.starts_shot for one in painted)


def test_the_loop_keeps_to_the_in_and_out_points(ui, clip):
    ui.open_paused(clip)
    for index, key in ((10, "I"), (19, "O")):
        ui.session.seek(index)
        ui.at_frame(index)
        ui.press(key)
    assert "/ 0:02.00" in ui.window.transport.position.text()
    ui.press(".")
    ui.at_frame(20)
    ui.session.seek(15)
    ui.at_frame(15)
    indices = []
    ui.session.frame_ready.connect(lambda: indices.append(ui.rendered.frame.index))
    ui.press("Space")
    ui.until(lambda: len(indices) > 25)
    assert 10 <= min(indices) < max(indices) <= 19
    ui.press("X")
    ui.until(lambda: ui.rendered.frame.index > 20)


def test_minimizing_pauses(ui, clip):
    ui.session.open(clip)
    ui.window.showMinimized()
    ui.until(lambda: not ui.session.is_playing)
    ui.window.showNormal()
    ui.until(lambda: ui.session.is_playing)
