"""Several sources in one command."""

import json
from pathlib import Path

import cv2
import pytest

from jsal_core import JsalError, Settings, read_frames
from jsal_core.errors import Cancelled
from jsal_core.export.job import Job
from jsal_core.export.runner import export
from samples import jsal, rows, scene, write_pictures, write_video

pytestmark = pytest.mark.usefixtures("here")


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
