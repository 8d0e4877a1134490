"""`jsal run`, as a separate process."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from jsal_core import Box, Locator, Settings, read_frames, render
from jsal_core.runtime.threads import CORES
from samples import (
    COMMAND,
    beep_time,
    camouflaged_scene,
    difference,
    jsal,
    rows,
    scene,
    write_pictures,
    write_video,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    pictures = [scene(index) for index in range(60)] * 50
    return write_video(tmp_path_factory.mktemp("long") / "long.mp4", pictures, codec="mpeg4")


def boxes_of(table):
    return [tuple(int(row[key]) for key in ("x", "y", "width", "height")) for row in table]


def test_every_output_in_one_pass_is_what_the_library_gives(clip):
    outputs = "--boxes b.csv --overlay o.mp4 --view spotlight --maps maps --masks masks"
    done = jsal("run", clip, *outputs.split(), "--scales", 2)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    locator, boxes = Locator(Settings(scales=2)), []
    for frame, drawn in zip(read_frames(clip), read_frames("o.mp4"), strict=True):
        result = locator.update(frame.image, frame.time)
        boxes += [found.box for found in result.objects]
        assert np.array_equal(cv2.imread(f"maps/{frame.index:05d}.png", -1), result.saliency)
        assert np.array_equal(cv2.imread(f"masks/{frame.index:05d}.png", -1), result.mask * 255)
        assert difference(drawn.image, render(frame.image, result, "spotlight")) < 4
        assert drawn.time == frame.time
    text = Path("b.csv").read_text()
    assert text.startswith("source,frame,time,id,x,y,width,height,score\n")
    assert boxes_of(rows(text)) == boxes and len(boxes) >= 50


def test_an_empty_frame_has_one_empty_row():
    cv2.imwrite("flat.png", np.zeros((40, 40), np.uint8))
    assert jsal("run", "flat.png").stdout.splitlines()[1:] == ["flat.png,0,0.0,,,,,,"]
    jsal("run", "flat.png", "--boxes", "b.jsonl")
    assert list(json.loads(Path("b.jsonl").read_text()).values()) == ["flat.png", 0, 0, *[None] * 6]


def test_a_part_keeps_its_frame_numbers_and_its_sound(clip):
    part = rows(
        jsal("run", clip, "--start=0:00.8", "--duration=.6", "--boxes=-", "--overlay=o.mp4").stdout
    )
    assert [int(row["frame"]) for row in part] == list(range(20, 35))
    assert len(list(read_frames("o.mp4"))) == 15
    assert beep_time("o.mp4") == pytest.approx(0.2, abs=0.01)


def test_a_late_start_warms_up_to_the_boxes_of_a_whole_run():
    """Only motion shows this object, so a first frame without warm-up would have no box."""
    write_video(Path("a.mp4").absolute(), [camouflaged_scene(index) for index in range(70)])
    whole = {row["frame"]: row for row in reversed(rows(jsal("run", "a.mp4").stdout))}
    part = {row["frame"]: row for row in reversed(rows(jsal("run", "a.mp4", "--start=2.2").stdout))}
    assert set(map(int, part)) == set(range(55, 70))
    for frame, row in part.items():
        ours, theirs = (Box(*box) for box in boxes_of([row, whole[frame]]))
        assert ours.iou(theirs) > 0.8


@pytest.mark.parametrize(
    ("name", "sound"), [("a.mp4", "aac"), ("a.ts", "mp2"), ("a.mkv", "pcm_s16le")]
)
def test_sound_stays_in_step(name, sound):
    write_video(Path(name).absolute(), sound=sound)
    assert jsal("run", name, "--overlay", "o.mp4").returncode == 0
    assert beep_time("o.mp4") == pytest.approx(1, abs=0.012)


def test_odd_sizes_variable_rate_and_colours_survive():
    times = [0, 0.01, 0.5, 2, 2.04]
    write_video(Path("a.mkv").absolute(), [scene(0, (161, 121))] * 5, codec="ffv1", times=times)
    jsal("run", "a.mkv", "--overlay", "o.mp4", "--view", "original", "--hide-boxes")
    frames = list(read_frames("o.mp4"))
    assert np.allclose([frame.time for frame in frames], times)
    assert np.allclose(frames[0].image[60, 48], (30, 30, 220), atol=6)
    with av.open("o.mp4") as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == (
            "h264",
            "yuv420p",
            162,
            122,
        )


def test_a_folder_with_twins_a_formula_and_a_bad_file():
    Path("in").mkdir()
    for name in ("a.jpg", "a.png", "=1+1.png"):
        cv2.imwrite(f"in/{name}", scene())
    Path("in/bad.jpg").write_text("no")
    done = jsal("run", ".", "--boxes=-", "--maps=../maps", "--overlay=../seen", cwd="in")
    assert (done.returncode, done.stderr) == (1, "bad.jpg: not a picture, or a damaged one\n")
    assert [row["source"] for row in rows(done.stdout)] == ["./=1+1.png", "a.jpg", "a.png"]
    assert sorted(os.listdir("maps")) == ["=1+1.png", "a.jpg.png", "a.png.png"]  # noqa: PTH208
    assert len(list(Path("seen").iterdir())) == 3


@pytest.fixture
def large_folder():
    """Enough pictures to be shared out among processes, which start as on Windows and macOS."""
    return write_pictures(Path("in"), 2000, lambda index: scene(index, (64, 36)), ".jpg")


def test_a_large_folder_gives_the_librarys_boxes_in_order(large_folder):
    Path("in/00300.jpg").write_text("no")
    done = jsal("run", large_folder, "--method=patch", "--boxes=-", "--masks=masks")
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "00300.jpg" in done.stderr
    Path("in/00300.jpg").unlink()
    locator = Locator(Settings(method="patch"))
    results = [locator.update(frame.image, frame.time) for frame in read_frames(large_folder)]
    assert boxes_of(rows(done.stdout)) == [o.box for result in results for o in result.objects]
    scores = json.loads(jsal("eval", large_folder, "masks", "--method=patch", "--json").stdout)
    assert (scores["count"], scores["j"]) == (1999, 1)


@posix_only
@pytest.mark.skipif(CORES == 1, reason="one core needs no workers")
@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_workers_end_with_the_command(large_folder, number):
    with start(large_folder, "--maps=maps", start_new_session=True) as process:
        while not any(Path("maps").glob("*.png")):
            time.sleep(0.01)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        message = process.communicate()[1]  # which returns only once every worker has gone
    assert number != signal.SIGINT or (
        message.startswith("interrupted") and message.count("\n") == 1
    )


def test_a_folder_as_a_video():
    write_pictures(Path("in"), 6)
    assert jsal("run", "in", "--fps", 10, "--overlay", "o.mp4").returncode == 0
    assert np.allclose([frame.time for frame in read_frames("o.mp4")], np.arange(6) / 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.mp4 --overlay a.mp4 --overwrite", "is an input"),
        ("a.mp4 --crop link.mp4 --overwrite", "is an input"),
        ("in --maps in --overwrite", "is an input"),
        ("a.mp4 --boxes old.csv", "already exists"),
        ("a.mp4 --masks in", "already exists"),
        ("a.mp4 --maps x --masks x", "two outputs"),
        ("a.mp4 --boxes old.csv --overwrite --overlay nowhere/o.mp4", "cannot write"),
        ("a.mp4 --overlay o.avi", "must end in .mp4"),
        ("in --overlay o.png", "name a folder"),
        ("missing.mp4 --boxes old.csv --overwrite", "no such file"),
        ("a.mp4 --start 9 --boxes old.csv --overwrite", "no frames from 9 s"),
    ],
)
def test_nothing_is_lost(clip, here, arguments, message):
    Path("a.mp4").write_bytes(clip.read_bytes())
    os.link("a.mp4", "link.mp4")
    Path("old.csv").write_text("precious")
    write_pictures(Path("in"))
    before = {path: path.read_bytes() for path in here.rglob("*.*")}
    done = jsal("run", *arguments.split())
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
    assert {path: path.read_bytes() for path in here.rglob("*.*")} == before


def test_flags_win_over_a_preset(clip):
    Path("p.toml").write_text('method = "pixel"\nthreshold = 0.9\nsamples = 3')
    mixed = jsal("run", clip, "--preset=p.toml", "--threshold=auto").stdout
    assert mixed == jsal("run", clip, "--method=pixel", "--samples=3").stdout
    assert mixed != jsal("run", clip, "--preset=p.toml").stdout


def test_a_truncated_video_gives_its_frames_and_status_1():
    path = write_video(Path("a.mkv").absolute())
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    done = jsal("run", "a.mkv", "--overlay=o.mp4")
    assert done.returncode == 1 and done.stderr.startswith("a.mkv: truncated")
    assert len(list(read_frames("o.mp4"))) > 10


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("--help", 0),
        ("run --help", 0),
        ("run a --scales 9", 2),
        ("run a --start 3 --end 2", 2),
        ("eval a", 2),
    ],
)
def test_help_and_usage_errors_load_nothing_heavy(arguments, status):
    code, modules = modules_loaded_by(*arguments.split())
    assert code == status and "click" in modules
    assert not modules & {"cv2", "av", "numba", "numpy", "PySide6"}


def test_importing_the_library_changes_nothing_global():
    program = """
import os, pkgutil, cv2, numba, PIL.Image
before = dict(os.environ), PIL.Image.MAX_IMAGE_PIXELS
import jsal_core
for module in pkgutil.walk_packages(jsal_core.__path__, "jsal_core."):
    __import__(module.name)
assert (dict(os.environ), PIL.Image.MAX_IMAGE_PIXELS) == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_run_never_loads_qt(clip):
    code, modules = modules_loaded_by("run", clip, "--overlay=o.mp4")
    assert code == 0 and "av" in modules and "PySide6" not in modules


def start(*arguments, **options):
    command = [*COMMAND, "run", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def read_until_frame(process, index):
    while process.stdout.readline().split(",")[1] != str(index):
        pass


def test_a_closed_pipe_ends_it_quietly(long_clip):
    with start(long_clip) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


@posix_only
def test_ctrl_c_leaves_valid_files_and_says_how_far(long_clip):
    with start(long_clip, "--boxes=-", "--overlay=o.mp4") as process:
        read_until_frame(process, 40)
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    last = list(read_frames("o.mp4"))[-1].index
    assert process.returncode == 1 and 40 <= last < 2999
    assert message.startswith(f"interrupted: stopped after frame {last} ")


@posix_only
def test_ctrl_c_while_compiling(clip, here):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")}
    with start(clip, "--boxes=b.csv", "--method=patch", env=environment) as process:
        while not any(here.rglob("*.nbc")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    assert message.startswith("interrupted: ") and message.count("\n") == 1


@posix_only
def test_after_a_kill_the_video_plays_to_about_its_last_second(long_clip):
    with start(long_clip, "--boxes=-", "--overlay=o.mp4") as process:
        read_until_frame(process, 200)
        process.kill()
    with av.open("o.mp4") as file:
        assert sum(1 for packet in file.demux(video=0) if packet.size) >= 200 - 40


@posix_only
@pytest.mark.parametrize("output", ["--overlay=o.mp4", "--boxes=b.csv"])
def test_a_full_disk_leaves_valid_files(long_clip, output):
    import resource

    def fill_early():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    jsal("run", long_clip, "--overlay=first.mp4", "--duration=1")  # writes the kernels' cache
    done = jsal("run", long_clip, output, preexec_fn=fill_early)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "cannot write" in done.stderr and "stopped after frame" in done.stderr
    if "csv" in output:
        text = Path("b.csv").read_text()
        assert text.endswith("\n") and f"frame {rows(text)[-1]['frame']} " in done.stderr
    else:
        assert f"it holds {len(list(read_frames('o.mp4')))} frames" in done.stderr


def test_two_instances_can_compile_at_once(clip, here):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")}
    both = [start(clip, "--method=patch", env=environment) for _ in range(2)]
    expected = jsal("run", clip, "--method=patch").stdout
    assert [process.communicate() for process in both] == [(expected, "")] * 2
    assert jsal("run", clip, "--method=patch", env=environment).stdout == expected
