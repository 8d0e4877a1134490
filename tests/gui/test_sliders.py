"""Each of the thesis's five sliders can be seen to act."""

from itertools import islice

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from driver import LEFT
from jsal_core import Settings, read_frames, saliency
from jsal_core.settings import METHOD_TITLES, METHODS, PARAMETERS
from samples import scene

pytestmark = pytest.mark.slow

FIVE = [name for name, parameter in PARAMETERS.items() if parameter.symbol]


def changed(first, second):
    """The fraction of the pixels that differ by over 25 levels."""
    return np.mean(cv2.absdiff(first, second) > 25)


def on_screen(ui):
    """The main picture in grey, as painted, below its label."""
    target = ui.window.canvas.picture_rect(ui.rendered).toRect().adjusted(0, 70, 0, 0)
    image = ui.window.canvas.grab(target).toImage()
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2GRAY)


@pytest.mark.parametrize("name", FIVE)
def test_a_walk_from_first_launch_drags_each_slider_to_a_visible_effect(ui, name):
    ui.open_paused("demo")
    before, slider = on_screen(ui), ui.window.panels.settings.rows[name].slider
    handle, pictures = QPoint(round(slider.x_of(slider.value())), 8), []
    QTest.mousePress(slider, LEFT, pos=handle)
    for x, value in ((0, PARAMETERS[name].low), (slider.width(), PARAMETERS[name].high)):
        QTest.mouseMove(slider, QPoint(x, 8))
        ui.settle()
        assert getattr(ui.rendered.request.settings, name) == value
        pictures.append(on_screen(ui))
    assert changed(*pictures) >= 0.04
    (label,) = ui.window.canvas.labels(ui.rendered)
    assert label.startswith(f"{METHOD_TITLES[PARAMETERS[name].thesis_method]} map")

    QTest.mouseRelease(slider, LEFT, pos=QPoint(slider.width(), 8))
    ui.until(lambda: not ui.rendered.request.preview)
    ui.settle()
    assert ui.session.request.settings.method == "fusion"
    assert np.array_equal(on_screen(ui), before) == ("fusion" not in PARAMETERS[name].methods)


def test_each_slider_changes_its_map_over_the_demo_clip():
    pictures = [frame.image for frame in islice(read_frames("demo"), 0, None, 20)]
    for name in FIVE:
        parameter = PARAMETERS[name]
        ends = [
            Settings(method=parameter.thesis_method, **{name: value})
            for value in (parameter.low, parameter.high)
        ]
        changes = [changed(*(saliency(picture, end) for end in ends)) for picture in pictures]
        assert np.median(changes) >= 0.04, name


def test_a_slider_of_the_main_method_keeps_the_view(ui, clip):
    ui.open_paused(clip)
    ui.click(ui.window.panels.settings.methods["pixel"])
    ui.type_into(ui.window.panels.settings.rows["samples"].field, "3")
    assert (ui.session.request.settings.samples, ui.session.request.preview) == (3, None)


def test_thumbnails_follow_the_sliders_and_cost_nothing_when_hidden(ui, here):
    cv2.imwrite("a.png", scene())
    ui.open_paused(here / "a.png")
    buttons = ui.window.panels.settings.methods
    ui.until(lambda: all(button.thumbnail for button in buttons.values()))
    first = {method: buttons[method].thumbnail.pixels for method in METHODS}
    assert len({pixels.tobytes() for pixels in first.values()}) == 3
    ui.session.tune(downscale=0.02)
    ui.until(lambda: not np.array_equal(buttons["pixel"].thumbnail.pixels, first["pixel"]))
    ui.press("F2")
    ui.settle()
    last = ui.session.thumbnails
    ui.session.tune(downscale=0.5)
    ui.settle()
    ui.qtbot.wait(100)
    assert ui.session.thumbnails is last


def test_auto_shows_the_threshold_in_use_and_leaving_it_changes_nothing(ui, clip):
    ui.session.tune(method="patch")
    ui.open_paused(clip)
    row, used = ui.window.panels.settings.rows["threshold"], ui.rendered.result.threshold
    assert row.field.value() == round(used, 2) != 0.5
    ui.click(row.automatic, QPoint(6, 8))
    assert ui.session.request.settings.threshold == round(used, 2)


def test_the_wheel_moves_only_a_slider_that_has_the_focus(ui):
    row = ui.window.panels.settings.rows["samples"]

    def turn(control):
        still = (
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
            Qt.ScrollPhase.NoScrollPhase,
        )
        event = QWheelEvent(QPointF(5, 5), QPointF(), QPoint(), QPoint(0, 120), *still, False)
        QApplication.sendEvent(control, event)
        return ui.session.request.settings.samples

    assert turn(row.slider) == turn(row.field) == 10
    row.slider.setFocus()
    assert turn(row.slider) > 10
