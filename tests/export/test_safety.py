"""Nothing is lost: old outputs, other outputs, and sound."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from jsal_core import JsalError, Settings, read_frames
from jsal_core.errors import Cancelled, OutputError
from jsal_core.export.job import Job
from jsal_core.export.runner import export
from jsal_core.media.video_writer import VideoWriter
from samples import COMMAND, RATE, beep_time, jsal, scene, write_pictures, write_video

pytestmark = pytest.mark.usefixtures("here")


def run(source, on_progress=lambda _: None, **options):
    paths = {k: Path(v) if isinstance(v, str) else v for k, v in options.items()}
    return export(Job(sources=[source], settings=Settings(method="patch"), **paths), on_progress)


def contents(path):
    files = sorted(Path(path).glob("*.*")) if Path(path).is_dir() else [Path(path)]
    return {file.name: file.read_bytes() for file in files}


@pytest.mark.parametrize("output", [{"overlay": "o.mp4"}, {"boxes": "b.csv"}, {"maps": "maps"}])
@pytest.mark.parametrize("failure", [Cancelled(), OutputError("the disk is full")])
def test_an_overwrite_that_fails_leaves_the_old_output(clip, output, failure):
    def fail(progress):
        if progress.written == 30:
            raise failure

    (name,) = output.values()
    run(clip, start=0.4, **output)
    old = contents(name)
    outcome = run(clip, fail, overwrite=True, **output)
    assert contents(name) == old
    (notice,) = outcome.notices
    assert notice.startswith(f"{name} is unchanged") and contents(notice.rpartition(" ")[2])
    assert run(clip, overwrite=True, **output).is_complete and contents(name) != old


def test_an_overwrite_that_writes_no_frame_leaves_only_the_old_video(clip, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("o.mp4").write_bytes(clip.read_bytes())
    monkeypatch.setattr(VideoWriter, "_mux", refuse)
    assert "No space left" in run(clip, overlay="o.mp4", overwrite=True).problems[0]
    assert contents(".") == {"o.mp4": clip.read_bytes()}


def test_an_overwrite_removes_our_earlier_pictures_and_no_others(clip):
    run(clip, maps="maps")
    for name in ("20240101.png", "00040.png", "holiday.jpg"):
        cv2.imwrite(f"maps/{name}", scene())
    outcome = run(clip, maps="maps", end=0.1, overwrite=True)
    kept = ["00000.png", "00001.png", "00002.png", "00040.png", "20240101.png", "holiday.jpg"]
    assert sorted(file.name for file in Path("maps").iterdir()) == kept
    assert outcome.is_complete and "00040.png" in outcome.notices[0]


def test_single_pictures_add_up_in_a_folder():
    for file in sorted(write_pictures(Path("in")).iterdir()):
        run(file, maps="maps", overwrite=True)
    assert len(contents("maps")) == 4


@pytest.mark.parametrize(
    "outputs",
    [
        {"maps": "o.mp4", "overlay": "o.mp4"},
        {"masks": "b.csv/masks", "boxes": "b.csv"},
        {"maps": "O.MP4", "crop": "o.mp4"},
    ],
)
def test_outputs_that_clash_are_refused_before_anything_is_made(clip, outputs):
    with pytest.raises(JsalError, match="two outputs"):
        run(clip, **outputs)
    assert not list(Path().iterdir())


def test_a_closed_pipe_does_not_stop_the_other_outputs(clip):
    command = [*COMMAND, "run", clip, "--method=patch", "--boxes=-", "--overlay=o.mp4"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0 and len(list(read_frames("o.mp4"))) == 50


def test_windows_error_for_a_closed_pipe_counts_as_one(clip, monkeypatch):
    class Closed(io.BytesIO):
        def write(self, content):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Closed()))
    assert run(clip, boxes="-", crop="c.csv").is_complete


def test_help_can_be_redirected_where_the_encoding_lacks_omega():
    done = jsal("run", "--help", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and "Ω" in done.stdout


def test_a_name_with_brackets_is_not_a_pattern():
    for name in ("a[1].png", "a1.png"):
        cv2.imwrite(name, scene())
    assert "\na[1].png," in jsal("run", "a[1].png", "--method=patch").stdout


def with_sound(path, tracks, offset=0):
    """Two seconds of video. Each track is (codec, rate, layout, beeps, is the default)."""
    with av.open(str(path), "w") as file:
        video = file.add_stream("mpeg2video", RATE, width=64, height=48)
        streams = [
            file.add_stream(codec, rate, layout=layout) for codec, rate, layout, *_ in tracks
        ]
        for stream, (*_, is_default) in zip(streams, tracks, strict=True):
            stream.disposition = int(is_default)
        for stream, (_, rate, _, beeps, _) in zip(streams, tracks, strict=True):
            clock = np.arange(2 * rate) / rate
            beep = np.sin(2 * np.pi * 880 * clock) * (abs(clock - 1.1) < 0.1) * 20000 * beeps
            samples = av.AudioFrame.from_ndarray(beep.astype(np.int16)[None], "s16", "mono")
            samples.sample_rate, samples.pts = rate, offset * rate
            file.mux(stream.encode(samples) + stream.encode())
        for index in range(2 * RATE):
            frame = av.VideoFrame.from_ndarray(scene(index, (64, 48)), "bgr24")
            frame.pts = index + offset * RATE
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return Path(path)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.ts", "aac", 44100), ("a.mkv", "mp3", 11025), ("a.mkv", "flac", 96000)],
)
def test_sound_that_mp4_does_not_take_as_it_is(name, codec, rate):
    assert run(with_sound(name, [(codec, rate, "mono", True, True)]), overlay="o.mp4").is_complete
    assert beep_time("o.mp4") == pytest.approx(1, abs=0.12)


def test_sound_goes_on_when_its_layout_changes():
    parts = [
        with_sound("a.ts", [("ac3", 48000, layout, offset > 0, True)], offset).read_bytes()
        for layout, offset in (("stereo", 0), ("5.1(side)", 2))
    ]
    Path("joined.ts").write_bytes(b"".join(parts))
    assert run("joined.ts", overlay="o.mp4").is_complete
    assert beep_time("o.mp4") == pytest.approx(3, abs=0.1)


def test_the_default_track_is_kept():
    with_sound("a.mkv", [("aac", 48000, "mono", is_default, is_default) for is_default in (0, 1)])
    run("a.mkv", overlay="o.mp4")
    assert beep_time("o.mp4") == pytest.approx(1, abs=0.05)


def test_a_cut_source_does_not_replace_a_whole_output(clip):
    path = write_video(Path("a.mkv").absolute())
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    Path("b.csv").write_text("precious")
    assert run(path, boxes="b.csv", overwrite=True).problems
    assert Path("b.csv").read_text() == "precious" and Path("b.partial.csv").stat().st_size > 200
