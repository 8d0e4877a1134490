"""The window loses no file."""

import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from jsal_app.gui import dialogs
from jsal_core import read_frames
from jsal_core.errors import OutputError
from jsal_core.media.video_writer import VideoWriter
from samples import scene, write_video

pytestmark = pytest.mark.slow


def status(ui):
    return ui.window.statusBar().currentMessage()


@pytest.mark.parametrize("answer", [QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes])
def test_a_suffix_that_is_added_never_replaces_a_file_unasked(ui, here, monkeypatch, answer):
    """GNOME's dialog asks only about the name as typed; Qt adds any default suffix afterwards."""
    Path("take.mp4").touch()
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
    monkeypatch.setattr(
        QFileDialog, "selectedFiles", lambda d: [f"{here}/take.{d.defaultSuffix()}".rstrip(".")]
    )
    monkeypatch.setattr(QMessageBox, "exec", lambda _: answer)
    expected = here / "take.mp4" if answer == QMessageBox.StandardButton.Yes else None
    assert dialogs.ask_to_save(ui.window, "Record", "a.mp4", "") == expected


def test_filters_match_capital_suffixes():
    assert dialogs.file_filter("Pictures", [".jpg"]) == "Pictures (*.jpg *.JPG)"


def test_an_export_and_a_recording_never_share_a_file(ui, clip, here, monkeypatch):
    source, held = write_video(here / "a.mp4"), threading.Event()
    ui.open_paused(source)
    ui.window.capture.start_recording(here / "take.mp4")
    ui.window.exporter.start_export("overlay", here / "take.mp4", overwrite=True)
    assert "in use by the recording" in ui.message and not ui.window.exporter.task.is_running
    ui.window.capture.stop_recording()

    monkeypatch.setattr(VideoWriter, "write", lambda *_: held.wait())
    ui.window.exporter.start_export("overlay", here / "o.mp4")
    ui.open_paused(clip)
    try:
        for path in (source, here / "o.mp4"):
            ui.window.capture.start_recording(path)
            assert f"{path.name}: is in use by the export" in ui.message
    finally:
        held.set()
    assert len(list(read_frames(source))) == 50


@pytest.mark.parametrize("error", [OutputError("the disk is full"), RuntimeError("a fault")])
def test_a_failed_recording_is_not_called_saved_and_keeps_the_old_file(
    ui, clip, here, monkeypatch, error
):
    def fail(*_):
        raise error

    Path("take.mp4").write_text("precious")
    ui.open_paused(clip)
    monkeypatch.setattr(VideoWriter, "write", fail)
    ui.window.capture.start_recording(here / "take.mp4")
    ui.window.capture.stop_recording()
    assert "Saved" not in status(ui) and str(error) in ui.message
    assert Path("take.mp4").read_text() == "precious"


def test_a_failed_export_is_not_called_saved(ui, here):
    path = write_video(here / "a.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    ui.open_paused(path)
    ui.window.exporter.start_export("boxes", here / "b.csv")
    ui.until(lambda: status(ui))
    assert "Saved" not in status(ui) and "truncated" in ui.message


def test_switching_away_from_a_stalled_camera_does_not_wait_for_it(ui, webcam, clip, monkeypatch):
    def blocked(_):
        entered.set()
        return not released.wait(20)

    entered, released = threading.Event(), threading.Event()
    monkeypatch.setattr("samples._FakeCapture.grab", blocked)
    ui.session.open("camera:0")
    entered.wait()
    ui.session.open(clip)
    handles = webcam.handles
    released.set()
    assert handles == 1


@pytest.mark.parametrize("answer", [QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes])
def test_a_second_export_to_a_folder_asks(ui, clip, here, monkeypatch, answer):
    asked, exporter = [], ui.window.exporter
    monkeypatch.setattr(QMessageBox, "exec", lambda box: asked.append(box.text()) or answer)
    ui.open_paused(write_video(here / "a.mp4", [scene()] * 3))
    for _ in range(2):
        exporter.start_export("maps", here / "maps")
        ui.until(lambda: not exporter.task.is_running)
    assert len(asked) == 1 and ui.message == ""
    assert status(ui).startswith("Saved") == (answer == QMessageBox.StandardButton.Yes)
