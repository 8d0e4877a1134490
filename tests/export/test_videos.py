"""Video for an editor, clips of events, and the virtual camera."""

import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from jsal_core import JsalError, read_frames
from jsal_core.export.job import Job
from jsal_core.export.runner import export
from jsal_core.media.camera import OWN_OUTPUTS
from jsal_core.rendering.style import Style
from samples import SIZE, beep_time, difference, jsal, scene, sharpness, write_video
from servers import PASSWORD, USER

pytestmark = pytest.mark.slow

TIMES = [0, 0.04, 0.2, 0.24, 0.5]


def names_in(folder):
    return sorted(file.name for file in Path(folder).iterdir())


def decoded(path, layout):
    """Times and pictures. FFmpeg's own VP9 decoder would drop the transparency."""
    with av.open(path) as file:
        stream = file.streams.video[0]
        codec = av.CodecContext.create("libvpx-vp9", "r") if path.endswith("webm") else stream
        frames = [frame for packet in file.demux(stream) for frame in codec.decode(packet)]
        return [(float(f.pts * stream.time_base), f.to_ndarray(format=layout)) for f in frames]


@pytest.mark.parametrize(
    ("output", "name", "layout"),
    [
        ("cutouts", "c.mov", "bgra"),
        ("cutouts", "c.webm", "bgra"),
        ("masks", "m.mp4", "gray"),
        ("maps", "m.mp4", "gray"),
    ],
)
def test_a_video_has_the_frames_and_times_of_the_pictures(here, output, name, layout):
    video = write_video(here / "a.mp4", [scene(i) for i in range(5)], times=TIMES)
    for path in (name, "pictures"):
        assert export(Job(sources=[video], **{output: Path(path)})).is_complete
    times, frames = zip(*decoded(name, layout), strict=True)
    assert times == pytest.approx(TIMES, abs=0.001)
    for index, frame in enumerate(frames):
        picture = cv2.imread(f"pictures/{index:05d}.png", cv2.IMREAD_UNCHANGED)
        assert picture.max() > 250 and difference(frame, picture) < 1.5


@pytest.mark.parametrize(
    ("flag", "words"), [("--cutouts=c.mp4", ".mov or .webm"), ("--maps=m.mov", ".mp4")]
)
def test_a_format_that_cannot_hold_the_output_is_refused(clip, here, flag, words):
    outcome = jsal("run", clip, flag)
    assert outcome.returncode == 1 and words in outcome.stderr and not names_in(".")


def test_each_event_is_a_clip_with_a_second_on_either_side_and_its_sound(here):
    grey, there = scene() * 0 + 90, {*range(40, 50), *range(100, 110)}
    video = write_video(
        here / "a.mp4", [scene() if i in there else grey for i in range(150)], sound="aac"
    )
    assert jsal("run", video, "--clips=clips").returncode == 0
    assert names_in("clips") == ["00-00-01.600.mp4", "00-00-04.000.mp4"]
    for file in Path("clips").iterdir():
        shown = [frame.image[90, 96, 2] > 150 for frame in read_frames(file)]
        assert shown[:35] == [False] * 25 + [True] * 10 and 25 <= len(shown) - 35 <= 28
    assert beep_time("clips/00-00-01.600.mp4") == pytest.approx(1 - 0.6, abs=0.03)


def test_clips_replace_only_the_clips_of_an_earlier_run(visits, here):
    assert jsal("run", visits, "--clips=clips").returncode == 0
    assert len(before := names_in("clips")) == 2
    write_video(Path("clips/00-00-09.000.mp4"))
    assert "already exists" in jsal("run", visits, "--clips=clips").stderr
    outcome = jsal("run", visits, "--clips=clips", "--end=2", "--overwrite")
    assert "deleted 1 file" in outcome.stderr
    assert names_in("clips") == [before[0], "00-00-09.000.mp4"]


def test_a_live_streams_clips_are_named_by_the_clock(web):
    address = f"http://{USER}:{PASSWORD}@{web.host}/camera"
    for _ in range(2):
        assert export(Job(sources=[address], clips=Path("clips"), end=0.5)).is_complete
    assert [len(name) for name in names_in("clips")] == [len("2027-01-31_23-59-59.000.mp4")] * 2


def test_the_virtual_camera_gets_black_and_then_only_the_view(clip, virtual_camera):
    style = Style("blur", boxes=False, mirror=True)
    assert export(Job(sources=[clip], virtual_camera=True, style=style, end=1)).is_complete
    sent = virtual_camera.sent
    assert {picture.shape for picture in sent} == {(720, 1280, 3)} and len(sent) > 20
    assert not sent[0].any() and not sent[-1].any() and not virtual_camera.is_open
    assert max(map(sharpness, sent)) < 0.6 * sharpness(scene())
    assert np.argmax(cv2.resize(sent[-2], SIZE)[90, :, 2] > 200) < SIZE[0] / 2 - 30  # not mirrored


def test_what_the_virtual_camera_lacks_is_named(clip, virtual_camera, monkeypatch):
    virtual_camera.has_driver = False
    (line,) = export(Job(sources=[clip], virtual_camera=True)).problems
    assert ("v4l2loopback" if sys.platform == "linux" else "OBS") in line and "\n" not in line
    monkeypatch.setitem(sys.modules, "pyvirtualcam", None)
    assert "--extra virtual-camera" in export(Job(sources=[clip], virtual_camera=True)).problems[0]


def test_our_own_output_is_never_the_input(webcam, virtual_camera):
    virtual_camera.device = webcam.list()[0].name
    assert (
        "own virtual camera" in export(Job(sources=["camera:0"], virtual_camera=True)).problems[0]
    )
    assert not webcam.opened and not OWN_OUTPUTS
    with pytest.raises(JsalError, match="takes one camera"):
        export(Job(sources=["demo", "demo"], virtual_camera=True))
