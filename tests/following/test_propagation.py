"""`--follow` with clicks: both ways through a file, and forwards through a pipe."""

import json
from pathlib import Path

import cv2
import pytest

from jsal_core import Locator
from jsal_core.media.sources import open_source
from jsal_core.propagation import propagate
from jsal_core.selection import Selection
from samples import jsal, rows, scene, write_pictures, write_video

pytestmark = pytest.mark.slow


def spot(index):
    return 290 - 2 * index, 30


def two_things(index):
    return cv2.circle(scene(index), spot(index), 14, (220, 60, 20), -1)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("two") / "two.mkv", [*map(two_things, range(40))])


def followed(text):
    """The frames that have a row, each of which must be of the small disc."""
    found = [row for row in rows(text) if row["id"]]
    for row in found:
        assert abs(int(row["x"]) + 14 - spot(int(row["frame"]))[0]) < 5 and int(row["y"]) < 20
    assert len({row["id"] for row in found}) == 1
    return [int(row["frame"]) for row in found]


def test_every_output_is_of_the_thing_alone_from_the_start(video, here):
    outputs = "--boxes=-", "--masks=m", "--cutouts=c", "--coco=c.json", "--yolo=y", "--mot=m.txt"
    assert followed(jsal("run", video, "--follow=30:230,30", *outputs).stdout) == [*range(40)]
    for index in (0, 29, 39):
        mask = cv2.imread(f"m/{index:05d}.png", cv2.IMREAD_GRAYSCALE)
        alpha = cv2.imread(f"c/{index:05d}.png", cv2.IMREAD_UNCHANGED)[..., 3]
        assert all(layer[spot(index)[::-1]] and not layer[55:].any() for layer in (mask, alpha))
        assert len(Path(f"y/labels/{index:05d}.txt").read_text().splitlines()) == 1
    assert len(json.loads(Path("c.json").read_text())["annotations"]) == 40
    assert len(Path("m.txt").read_text().splitlines()) == 40


@pytest.mark.parametrize(
    ("options", "frames"),
    [
        (("--follow=2:286,30", "--start=1.4"), range(35, 40)),
        (("--follow=38:214,30", "--end=0.2"), range(5)),
        (("--follow=10:not:100,170", "--follow", "20: 236, 16, 29, 29"), range(40)),
    ],
)
def test_the_prompt_may_be_on_any_frame(video, options, frames):
    assert followed(jsal("run", video, *options).stdout) == [*frames]


def test_a_pipe_is_followed_forwards_only(video):
    with video.open("rb") as file:
        assert followed(jsal("run", "-", "--follow=30:230,30", stdin=file).stdout) == [
            *range(30, 40)
        ]


def test_chunks_join_up_when_read_backwards(video, monkeypatch):
    monkeypatch.setattr("jsal_core.propagation._MOST_FRAMES", 7)
    selections = (Selection(30, ((230, 30, True),)),)
    found = dict(propagate(open_source(video), Locator(), selections, backwards=True))
    assert list(found) == [*range(30, -1, -1)]
    assert all(abs(320 * found[i].found.edges[0] + 14 - spot(i)[0]) < 3 for i in range(30))


def test_among_stills_only_the_clicked_picture_has_the_thing(here):
    write_pictures(Path("photos"), 3, two_things)
    assert followed(jsal("run", "photos", "--follow=1:288,30").stdout) == [1]


@pytest.mark.parametrize(
    ("prompts", "status", "words"),
    [
        (["40:5,5"], 1, "has no frame 40 to follow from; its last is 39"),
        (["3:320,5"], 1, "outside the 320×180 picture"),
        (["3:5,5", "30:-1,5"], 1, "outside the 320×180 picture"),
        (["3:not:5,5"], 2, "first click on the thing"),
        (["3:5,5", "2"], 2, "one id"),
        (["3:5,5,5"], 2, "FRAME:X,Y"),
    ],
)
def test_a_bad_prompt_gets_one_line_and_no_output(video, here, prompts, status, words):
    outcome = jsal("run", video, "--boxes=b.csv", *(f"--follow={one}" for one in prompts))
    assert outcome.returncode == status and not Path("b.csv").exists()
    assert words in outcome.stderr.splitlines()[0 if status == 1 else -1]
