"""Several sources in one command."""

import gc
import json
import threading
import time
from pathlib import Path

import cv2
import pytest
from PIL import Image

from jsal_core import JsalError, Settings, read_frames
from jsal_core.errors import Cancelled
from jsal_core.export.job import Job
from jsal_core.export.runner import export
from jsal_core.media.video import VideoFile
from jsal_core.media.video_writer import VideoWriter
from jsal_core.runtime.threads import check_stop, stopping_on
from samples import jsal, rows, scene, write_pictures, write_video

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]


@pytest.fixture
def videos(here):
    """The first is the longest, so that the others finish before it."""
    (here / "in").mkdir()
    for name, count in (("2.mp4", 60), ("10.mkv", 5), ("10.mp4", 8)):
        write_video(here / "in" / name, [scene(index) for index in range(count)])
    return [str(Path("in", name)) for name in ("2.mp4", "10.mkv", "10.mp4")]


def test_a_folder_gives_each_videos_own_rows_in_order_and_names_a_bad_one(videos):
    Path("in/3.mp4").write_text("no")
    outputs = "--boxes=- --events=e.jsonl --overlay=seen --maps=maps --mot=mot --coco=coco --yolo=y"
    done = jsal("run", "in", *outputs.split())
    assert (
        done.returncode == 1
        and done.stderr.count("\n") == 1
        and "3.mp4: not a video" in done.stderr
    )
    assert rows(done.stdout) == [row for name in videos for row in rows(jsal("run", name).stdout)]
    assert [
        json.loads(line)["source"] for line in Path("e.jsonl").read_text().splitlines()
    ] == videos
    for stem, count in (("2", 60), ("10.mkv", 5), ("10.mp4", 8)):
        assert len(list(read_frames(f"seen/{stem}.mp4"))) == count
        assert len(list(Path("maps", stem).iterdir())) == count
        assert len(list(Path("y", stem, "labels").iterdir())) == count
        assert len(json.loads(Path(f"coco/{stem}.json").read_text())["images"]) == count
        assert Path(f"mot/{stem}.txt").read_text().startswith("1,1,")


def test_pictures_folders_and_videos_mix(videos):
    cv2.imwrite("a.jpg", scene())
    write_pictures(Path("photos"), 2)
    done = jsal("run", "a.jpg", "photos", videos[1], "--overlay=seen", "--masks=m")
    written = {path.as_posix() for folder in ("seen", "m") for path in Path(folder).iterdir()}
    assert done.returncode == 0
    assert written == {"seen/a.jpg", "seen/photos", "seen/10.mp4", "m/a.png", "m/photos", "m/10"}


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"overlay": "in"}, "is an input"),
        ({"overlay": "o.mp4"}, "name a folder"),
        ({"coco": "c.json"}, "name a folder"),
        ({"overlay": "out", "crop": "out"}, "two outputs"),
    ],
)
def test_every_output_is_checked_before_any_work(videos, here, outputs, message):
    before, paths = set(here.rglob("*")), {name: Path(path) for name, path in outputs.items()}
    with pytest.raises(JsalError, match=message):
        export(Job(sources=[videos[0], videos[2]], overwrite=True, **paths))
    assert set(here.rglob("*")) == before


def test_one_count_covers_all_and_an_interruption_keeps_the_old_box_file(videos):
    def stop(progress):
        totals.add(progress.total)
        if progress.written > 40:
            raise Cancelled

    Path("b.csv").write_text("precious")
    job, totals = (
        Job(sources=videos, settings=Settings(method="patch"), boxes=Path("b.csv"), overwrite=True),
        set(),
    )
    outcome = export(job, stop)
    assert outcome.cancelled and totals == {73} and Path("b.csv").read_text() == "precious"


def test_a_live_source_is_refused_among_others(videos, webcam):
    outcome = export(Job(sources=["camera:0", videos[1]], boxes=Path("b.csv")))
    assert outcome.problems == ["camera:0: is live, so run it alone"] and outcome.written == 5


def job_on(sources, **options):
    paths = {k: Path(v) if isinstance(v, str) else v for k, v in options.items()}
    return Job(sources=sources, settings=Settings(method="patch"), **paths)


def test_a_missing_source_keeps_the_old_box_file_but_not_the_others_own_files(videos):
    job = job_on(videos[1:], boxes="b.csv", mot="mot", overwrite=True)
    export(job)
    old = Path("b.csv").read_text()
    Path(videos[1]).unlink()
    Path("mot/10.mp4.txt").write_text("old")
    assert export(job).notices == ["b.csv is unchanged; the unfinished output is in b.partial.csv"]
    assert Path("b.csv").read_text() == old and Path("mot/10.mp4.txt").read_text() != "old"


def test_an_interruption_keeps_the_rows_of_finished_sources(videos, monkeypatch):
    def slowly(self, start=0, frames=VideoFile.frames):
        yield from frames(self, start)
        while self.name == videos[0]:
            if Path("coco/10.json").exists() and Path("coco/10.json").read_text().endswith("}\n"):
                stop.set()
            time.sleep(0.02)
            check_stop()

    monkeypatch.setattr(VideoFile, "frames", slowly)
    monkeypatch.setattr("jsal_core.export.runner._WORKERS", 2)
    with stopping_on(stop := threading.Event()):
        outcome = export(job_on(videos[:2], boxes="b.csv", coco="coco"))
    kept = {row["frame"] for row in rows(Path("b.csv").read_text()) if row["source"] == videos[1]}
    assert outcome.cancelled and len(kept) == 5 and outcome.reached.endswith("1 of 2 sources")


def test_sources_of_one_name_are_told_apart_by_their_folders(here):
    names = [f"{camera}/DCIM/clip.mp4" for camera in ("north", "south", "west")]
    for name in names[1:]:
        Path(name).parent.mkdir(parents=True)
        write_video(here / name, [scene()])
    export(job_on(names, mot="mot"))
    assert sorted(file.name for file in Path("mot").iterdir()) == [
        "south_DCIM_clip.txt",
        "west_DCIM_clip.txt",
    ]


def test_a_folders_videos_are_read_whatever_their_suffix_and_beside_pictures(videos):
    Path(videos[1]).rename("in/camera.rec")
    Path(videos[0]).unlink()
    cv2.imwrite("in/thumb.jpg", scene())
    Image.fromarray(scene()).save("in/old.tga")
    Path("in/notes.txt").write_text("none")
    outcome = export(job_on(["in"], boxes="b.csv"))
    read = {Path(row["source"]).name for row in rows(Path("b.csv").read_text())}
    assert read == {"10.mp4", "camera.rec", "thumb.jpg"} and outcome.is_complete
    assert len(outcome.notices) == 1 and "old.tga" in outcome.notices[0]


def test_a_finished_sources_encoder_is_freed(videos, monkeypatch):
    def count(_):
        gc.collect()
        most.add(sum(isinstance(thing, VideoWriter) for thing in gc.get_objects()))

    most = set()
    monkeypatch.setattr("jsal_core.export.runner._WORKERS", 1)
    export(job_on(videos, overlay="seen", end=0.05), count)
    assert most == {1}
