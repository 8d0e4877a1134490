"""Nothing is lost: old outputs, other outputs, and sound."""

import errno
import io
import json
import os
import shutil
import signal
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

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]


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
    assert outcome.is_complete and "deleted 46 files" in outcome.notices[0]
    assert "00040.png" in outcome.notices[1]


def test_an_overwrite_keeps_what_other_outputs_and_other_folders_made(clip):
    photos = write_pictures(Path("photos"), 2, suffix=".jpg")
    run(clip, maps="elsewhere")
    run(clip, masks="out", end=0.2)
    run(photos / "00000.jpg", overlay="out/poster.png")
    shutil.copy("elsewhere/00030.png", "out")
    before = set(contents("out"))
    run(clip, maps="out", end=0.1, overwrite=True)
    assert set(contents("out")) == before and len(before) == 7


def test_a_damaged_picture_keeps_its_old_map_and_the_old_box_file():
    photos = write_pictures(Path("photos"))
    run(photos, maps="maps", boxes="b.csv")
    maps, boxes = contents("maps"), contents("b.csv")
    (photos / "00001.png").write_bytes(b"damaged")
    cv2.imwrite("photos/00002.png", scene(30))
    assert run(photos, maps="maps", boxes="b.csv", overwrite=True).problems
    assert [contents("maps")[name] == old for name, old in maps.items()] == [1, 1, 0, 1]
    assert contents("b.csv") == boxes and Path("b.partial.csv").exists()


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")
def test_an_overwrite_keeps_permissions(clip):
    outputs = {"boxes": "b.csv", "overlay": "o.mp4", "maps": "maps", "end": 0.1}
    run(clip, **outputs)
    run(write_pictures(Path("photos"), 1), masks="masks")
    files = [Path(name) for name in ("b.csv", "o.mp4", "maps/00000.png", "masks/00000.png")]
    for file in files:
        file.chmod(0o600)
    assert run(clip, overwrite=True, **outputs).is_complete
    assert run("photos", masks="masks", overwrite=True).is_complete
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


@pytest.mark.parametrize("outputs", [{"maps": "in"}, {"overlay": "in/o.mp4", "fps": 5}])
def test_nothing_is_written_where_the_next_run_would_read_it(outputs):
    write_pictures(Path("in"), suffix=".jpg")
    with pytest.raises(JsalError, match="among the sources"):
        run("in", **outputs)
    assert run("in", boxes="in/b.csv", masks="in/masks").is_complete


@pytest.mark.parametrize("outputs", [{"cutouts": "a.gif"}, {"masks": "a.png"}, {"yolo": "a.zip"}])
def test_an_output_named_like_a_file_is_not_made_a_folder(clip, outputs):
    with pytest.raises(JsalError, match=r"named like a file|\.mov or \.webm|\.mp4"):
        run(clip, **outputs)
    assert not list(Path().iterdir())


def test_one_pictures_cut_out_can_be_a_file_and_an_empty_one_is_named():
    cv2.imwrite("flat.jpg", scene() * 0 + 90)
    (notice,) = run("flat.jpg", cutouts="c.png").notices
    assert notice.startswith("flat.jpg") and "empty" in notice and Path("c.png").is_file()


def test_the_library_names_no_flag_and_the_command_does(clip):
    Path("b.csv").touch()
    with pytest.raises(JsalError, match=r"already exists$"):
        run(clip, boxes="b.csv")
    assert "use --overwrite" in jsal("run", clip, "--boxes=b.csv").stderr


@pytest.mark.skipif(os.name != "posix", reason="uses a terminal and its signals")
def test_a_closed_terminal_finishes_the_outputs(web, here):
    import pty

    write_video(here / "a.ts")
    (here / "temp").mkdir()
    terminal, line = pty.openpty()
    command = [*COMMAND, "run", f"{web.url}/endless/a.ts", "--boxes=b.csv", "--coco=c.json"]
    environment = os.environ | {"TMPDIR": str(here / "temp")}
    with subprocess.Popen([*command, "--method=patch"], stderr=line, env=environment) as process:
        os.close(line)
        while not Path("b.csv").exists():
            os.read(terminal, 1000)
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 1 and json.loads(Path("c.json").read_text())["images"]
    assert not list(Path("temp").iterdir())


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
