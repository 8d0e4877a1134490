"""Each fault ends in a plain message or a recovery."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from driver import Driver
from jsal_core import Locator, read_frames
from samples import COMMAND, MARKUP, jsal, write_pictures, write_video

pytestmark = pytest.mark.slow


def flows_again(ui):
    ui.until(lambda: not ui.message)
    before = ui.rendered
    ui.until(lambda: ui.rendered is not before and ui.rendered.due)


def test_a_bad_file_leaves_the_present_one_playing(ui, clip, here):
    ui.session.open(clip)
    Path(f"{MARKUP}bad.mp4").write_text("no")
    ui.session.open(here / f"{MARKUP}bad.mp4")
    assert f"{MARKUP}bad.mp4: not a video" in ui.message
    ui.until(lambda: ui.rendered and ui.rendered.frame.index > 3)


@pytest.mark.parametrize(
    ("state", "faulty", "message"),
    [
        ("is_plugged", False, "unplugged|not connected"),
        ("is_stalled", True, "stalled|sends nothing"),
    ],
)
def test_a_lost_camera_resumes_and_its_recording_goes_on(ui, webcam, here, state, faulty, message):
    ui.session.open("camera:0")
    ui.until(lambda: ui.rendered)
    ui.window.capture.start_recording(here / "take.mp4")
    setattr(webcam, state, faulty)
    ui.until(lambda: any(words in ui.message for words in message.split("|")))
    webcam.number, webcam.size = 4, (200, 200)
    setattr(webcam, state, not faulty)
    flows_again(ui)
    ui.until(lambda: ui.rendered.result.size == (200, 200))
    ui.window.close()
    assert webcam.handles == 0 and len(list(read_frames("take.mp4"))) >= 2


def test_a_busy_camera_starts_once_it_is_free_and_is_released_on_switching(ui, webcam, clip, here):
    webcam.is_busy = True
    ui.session.open("camera:0")
    ui.until(lambda: "in use" in ui.message)
    webcam.is_busy = False
    flows_again(ui)
    webcam.size = (100, 300)
    ui.until(lambda: ui.rendered.result.size == (100, 300))
    ui.press("Space")
    ui.until(lambda: webcam.handles == 0)
    ui.press("Space")
    ui.until(lambda: webcam.handles == 1)
    assert not list(here.rglob("*.*"))  # nothing from a camera is written unless asked
    ui.session.open(clip)
    ui.until(lambda: webcam.handles == 0)


@pytest.mark.skipif(os.name != "posix", reason="Windows will not delete an open file")
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 9000)])
def test_a_file_deleted_or_cut_while_it_plays(ui, here, clip, damage):
    path = write_video(here / "a.mkv")
    ui.session.open(path)
    ui.until(lambda: ui.rendered)
    damage(path)
    ui.until(lambda: "a.mkv: " in ui.message and not ui.session.is_playing)
    ui.session.open(clip)
    flows_again(ui)


def test_a_bad_picture_in_a_folder_is_named_and_passed(ui, here):
    (write_pictures(here / "in") / "00001.png").write_text("no")
    ui.open_paused(here / "in")
    ui.press(".")
    ui.at_frame(2)
    assert "00001.png: not a picture" in ui.message
    ui.press(",")
    ui.at_frame(0)


def test_a_worker_that_raises(ui, clip, monkeypatch):
    ui.open_paused(clip)
    with monkeypatch.context() as patch:
        patch.setattr(Locator, "redo", lambda *_: 1 / 0)
        ui.session.tune(scales=1)
        ui.until(lambda: "ZeroDivisionError" in ui.message)
    ui.press("Space")
    flows_again(ui)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
def test_a_full_disk_stops_a_recording(ui, clip, here):
    Path("take.mp4").symlink_to("/dev/full")
    ui.session.open(clip)
    ui.window.capture.start_recording(here / "take.mp4")
    ui.until(lambda: "No space left" in ui.message)
    assert ui.window.capture.recorder is None and ui.session.is_playing


def test_the_open_file_is_never_recorded_over(ui, here):
    path = write_video(here / "a.mp4")
    ui.open_paused(path)
    ui.window.capture.start_recording(path)
    assert "is an input" in ui.message and len(list(read_frames(path))) == 50


@pytest.mark.parametrize(
    "content",
    [
        b"\0\xff" * 99,
        b"[General]\ngeometry=@ByteArray(x)\ndocks=@ByteArray(\\0\\0)\nrecent=@Size(1 2)",
    ],
)
def test_a_damaged_layout(ui, qtbot, here, content):
    ui.window.close()
    next(here.rglob("jsal.ini")).write_bytes(content)
    again = Driver(qtbot)
    assert again.window.panels.settings.isVisible() and again.window.preferences.recent() == []
    again.window.close()


def test_two_windows_keep_each_others_recent_files(ui, qtbot, clip, here):
    other = Driver(qtbot)
    ui.session.open(clip)
    other.session.open(write_pictures(here / "in"))
    other.window.close()
    assert ui.window.preferences.recent() == [str(here / "in"), str(clip)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
@pytest.mark.parametrize("display", [{}, {"QT_QPA_PLATFORM": "no such platform"}])
def test_no_display_is_one_line(display):
    unset = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
    done = jsal(env={name: v for name, v in os.environ.items() if name not in unset} | display)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert done.stderr.startswith("cannot open a window")


@pytest.mark.skipif(sys.platform != "linux", reason="uses signals and XDG_CONFIG_HOME")
def test_ctrl_c_while_compiling_closes_cleanly(here):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here), "XDG_CONFIG_HOME": str(here)}
    command = [*COMMAND, "gui", "demo"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        while not any(here.rglob("*.nbc")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0 and any(here.rglob("jsal.ini"))
