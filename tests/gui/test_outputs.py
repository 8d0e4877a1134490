"""The Export dialog and the virtual camera, and what the window draws around the objects."""

from pathlib import Path

import pytest

from jsal_core import read_frames
from samples import scene, sharpness, write_video

pytestmark = pytest.mark.slow


def test_the_export_dialog_offers_a_size_and_remembers_the_folder(ui, here):
    (folder := here / "out").mkdir()
    ui.open_paused(write_video(here / "a.mp4", [scene()] * 3))
    ui.export("Cut-outs", "ProRes", folder / "first", size="640×360")
    ui.until(lambda: "Saved" in ui.window.status.currentMessage())
    assert [frame.image.shape for frame in read_frames(folder / "first.mov")] == [(360, 640, 3)] * 3
    ui.export("Clips", "A folder", Path("second"))
    ui.until(lambda: "Saved" in ui.window.status.currentMessage())
    assert (folder / "second" / "00-00-00.000.mp4").exists()


def test_the_virtual_camera_never_shows_the_room(ui, webcam, virtual_camera, monkeypatch):
    def send_some():
        count = len(virtual_camera.sent)
        ui.until(lambda: sum(picture.any() for picture in virtual_camera.sent[count:]) > 6)

    ui.press("3")
    ui.press("V")
    ui.session.open("camera:0")
    send_some()
    assert not ui.session.request.style.boxes and not virtual_camera.sent[0].any()
    ui.session.preview("patch", is_held=True)
    send_some()
    ui.session.tune(threshold=0.0, method="pixel")  # which takes nearly all of it for an object
    send_some()
    webcam.is_plugged = False
    ui.until(lambda: ui.message and not virtual_camera.sent[-1].any())
    webcam.is_plugged = True
    send_some()
    ui.window.showMinimized()
    send_some()
    assert ui.session.is_playing
    ui.window.close()
    assert not virtual_camera.is_open
    assert max(map(sharpness, virtual_camera.sent)) < 0.6 * sharpness(scene())


def test_choosing_blur_withdraws_the_last_picture_at_once(ui, clip, virtual_camera):
    ui.open_paused(clip)
    ui.press("7")
    ui.press("V")
    ui.until(lambda: virtual_camera.sent and virtual_camera.sent[-1].any())
    ui.session.show_view("blur")  # and the window gets no turn to take the new picture
    count = len(virtual_camera.sent) + 1
    while len(virtual_camera.sent) < count + 2:
        pass
    assert not any(picture.any() for picture in virtual_camera.sent[count:])


def test_stages_follow_a_preview_and_an_enlarged_one_closes_with_its_method(ui, clip):
    stages = ui.window.panels.stages
    ui.open_paused(clip)
    ui.press("F4")
    ui.until(lambda: "Appearance" in stages.tiles)
    stages.tiles["Appearance"].click()
    ui.session.preview("pixel", is_held=True)
    ui.until(lambda: "Shrunk input" in stages.tiles)
    assert stages.enlarged is None


def test_sides_with_the_same_settings_show_the_same_time(ui, clip):
    ui.open_paused(clip)
    ui.press("F5")
    ui.settle()
    first, second = (label.splitlines()[0] for label in ui.window.canvas.labels(ui.rendered))
    assert first[1:] == second[1:]


def test_labels_keep_out_of_the_captions(ui, here):
    ui.open_paused(write_video(here / "a.mp4", [scene()[50:, :]] * 2))
    ui.session.show_view("original")
    ui.session.change(b_side="sr")
    ui.until(lambda: ui.rendered.request == ui.session.request and ui.session.request.captions[0])
    top = ui.rendered.pixels[: ui.session.request.captions[0]]
    box_top = ui.rendered.viewport.box_edges(ui.rendered.result.box, False)[1]
    assert 8 < box_top < len(top) + 10, "or the label would be clear of the caption anyway"
    assert top[: box_top - 6, : ui.rendered.viewport.size[0], 1].max() < 170


@pytest.mark.parametrize("is_on", [True, False])
def test_the_events_panel_offers_moving_only(ui, clip, is_on):
    ui.session.tune(moving_only=not is_on)
    ui.window.panels.events.moving_only.click()
    assert ui.session.request.settings.moving_only == is_on
    assert ui.window.panels.settings.switches["moving_only"].isChecked() == is_on
