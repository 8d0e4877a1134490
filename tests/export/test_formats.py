"""Each format holds the box file's objects, as its own ecosystem reads it."""

import io
import json
import subprocess
import warnings
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

from jsal_core import Locator, read_frames
from jsal_core.tracking.events import EventFinder
from samples import (
    COMMAND,
    SIZE,
    difference,
    disc_mask,
    jsal,
    rows,
    scene,
    write_pictures,
    write_video,
)

with warnings.catch_warnings(action="ignore"):
    import motmetrics
    import supervision

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("here"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools"),
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Two discs, then none, in every format; and the box file's objects."""
    folder = tmp_path_factory.mktemp("formats")
    pair = [cv2.circle(scene(i), (260, 90), 22, (220, 60, 20), -1) for i in range(20)]
    write_video(folder / "a.mp4", pair + [np.full_like(pair[0], 90)] * 5)
    outputs = "--boxes=b.csv --mot=m.txt --coco=c.json --yolo=yolo --cutouts=cutouts"
    done = jsal("run", "a.mp4", *outputs.split(), cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    names = "frame", "id", "x", "y", "width", "height"
    table = [[int(r[n]) for n in names] for r in rows((folder / "b.csv").read_text()) if r["id"]]
    assert {row[1] for row in table} == {1, 2} and table[-1][0] < 24
    return folder, table


@pytest.mark.filterwarnings("ignore:Operation with tuple")  # in motmetrics
def test_motchallenge(exported):
    folder, table = exported
    read = motmetrics.io.loadtxt(str(folder / "m.txt"), fmt="mot15-2D").reset_index()
    read["FrameId"] -= 1
    assert read[["FrameId", "Id", "X", "Y", "Width", "Height"]].values.tolist() == table


def test_coco(exported):
    folder, table = exported
    coco = COCO(str(folder / "c.json"))
    annotations = coco.loadAnns(coco.getAnnIds())
    read = [[coco.imgs[a["image_id"]]["frame_id"], a["track_id"], *a["bbox"]] for a in annotations]
    assert read == table and len(coco.imgs) == 25
    result = Locator().update(next(read_frames(folder / "a.mp4")).image)
    for annotation, found in zip(annotations, result.objects, strict=False):
        assert np.array_equal(coco.annToMask(annotation), result.mask_of(found.id))
        assert annotation["area"] == result.mask_of(found.id).sum()
        assert annotation["score"] == round(found.score, 3)


@pytest.mark.parametrize("kind", ["yolo", "coco"])
def test_supervision(exported, kind):
    folder, table = exported
    images, reader = str(folder / "yolo/images"), supervision.DetectionDataset
    if kind == "yolo":
        data = reader.from_yolo(images, str(folder / "yolo/labels"), str(folder / "yolo/data.yaml"))
    else:
        data = reader.from_coco(images, str(folder / "c.json"), force_masks=True)
    read = [
        [int(Path(path).stem), left, top, right - left, bottom - top]
        for path in sorted(data.image_paths)
        for left, top, right, bottom in data.annotations[path].xyxy
    ]
    assert len(data) == 25 and data.classes == ["object"]
    assert np.allclose(read, np.delete(table, 1, axis=1), atol=0.01)


def test_cutouts_have_every_object_a_soft_edge_and_no_fringe(exported):
    bgra = cv2.imread(str(exported[0] / "cutouts/00000.png"), cv2.IMREAD_UNCHANGED).astype(int)
    alpha, red_side = bgra[..., 3], bgra[:, :180]
    assert (alpha[90, 96], alpha[90, 260]) == (255, 255) and not bgra[:40].any()
    edge = red_side[(red_side[..., 3] > 30) & (red_side[..., 3] < 225)]
    # The wall's green is 130 and the disc's 30, so a plain soft mask would give about 80.
    assert len(edge) > 100 and edge[:, 1].mean() < 45
    assert not cv2.imread(str(exported[0] / "cutouts/00024.png"), cv2.IMREAD_UNCHANGED).any()


def test_an_overwritten_yolo_set_keeps_no_old_label_of_ours(clip):
    options = "run", clip, "--method=patch", "--yolo=y"
    jsal(*options)
    Path("y/labels/classes.txt").write_text("mine")
    assert "already exists" in jsal(*options).stderr
    assert jsal(*options, "--overwrite", "--end=0.1").returncode == 0
    names = [
        sorted(file.stem for file in Path("y", kind).iterdir()) for kind in ("images", "labels")
    ]
    assert names == [["00000", "00001", "00002"], ["00000", "00001", "00002", "classes"]]


def test_coco_names_stills_by_their_files():
    jsal("run", write_pictures(Path("in"), 2, suffix=".jpg"), "--coco=c.json")
    assert [image["file_name"] for image in COCO("c.json").imgs.values()] == [
        "00000.jpg",
        "00001.jpg",
    ]


@given(st.lists(st.sets(st.integers(1, 3), max_size=1), max_size=60))
def test_events_cover_every_object_and_bridge_only_short_gaps(frames):
    finder = EventFinder()
    ended = [finder.see(index, index / 2, 0.5, ids) for index, ids in enumerate(frames)]
    events = [event for event in (*ended, finder.finish()) if event]
    present = np.flatnonzero([bool(ids) for ids in frames])
    runs = np.split(present, np.flatnonzero(np.diff(present) > 3) + 1) if present.size else []
    assert [(e.first_frame, e.last_frame) for e in events] == [(r[0], r[-1]) for r in runs]
    assert [e.objects for e in events] == [len(set().union(*(frames[i] for i in r))) for r in runs]


def test_an_events_file(visits):
    done = jsal("run", visits, "--events=-")
    assert done.stdout.splitlines() == [
        "source,start,end,first_frame,last_frame,objects",
        f"{visits},0.4,1.6,10,39,2",
        f"{visits},3.2,3.6,80,89,1",
    ]


def test_blur_and_a_crop_come_out_together_at_the_size_asked_for(clip):
    options = "--view=blur --hide-boxes --reframe --size=360x640 --end=0.2 --crop=c.mp4 --masks=m"
    assert jsal("run", clip, "--overlay=o.mp4", *options.split()).returncode == 0
    blurred, sharp = (next(read_frames(name)).image for name in ("o.mp4", "c.mp4"))
    assert blurred.shape == (640, 360, 3) and cv2.imread("m/00000.png").shape == blurred.shape
    assert difference(blurred[280:360, 140:220], sharp[280:360, 140:220]) < 2
    steps = [
        np.diff(picture[:150:8, :, 1].astype(int), axis=0).std() for picture in (blurred, sharp)
    ]
    assert steps[0] < 0.75 * steps[1]


@pytest.mark.parametrize("background", ["blue", "0000ff", "#00f", "sky.png"])
def test_the_background_is_replaced(background):
    cv2.imwrite("a.png", scene())
    cv2.imwrite(
        "sky.png", np.pad(np.full((30, 40, 3), (255, 0, 0), np.uint8), ((20, 20), (0, 0), (0, 0)))
    )
    options = "--overlay=o.png", "--view=replace", "--hide-boxes", "--background", background
    assert jsal("run", "a.png", *options).returncode == 0
    drawn = cv2.imread("o.png")
    assert (drawn[:40] == (255, 0, 0)).all() and tuple(drawn[90, 96]) == (30, 30, 220)
    assert drawn[..., 1].max() < 45  # none of the green wall is left


def test_the_background_picture_is_an_input():
    cv2.imwrite("a.png", scene())
    cv2.imwrite("b.png", scene())
    options = "--overlay=b.png --view=replace --background=b.png --overwrite"
    assert "is an input" in jsal("run", "a.png", *options.split()).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "--crop=c.mp4 --view=blur",
        "--boxes=b.csv --hide-boxes",
        "--maps=m --reframe",
        "--overlay=o.mp4 --aspect=1:1",
        "--overlay=o.mp4 --background=red",
        "--overlay=o.mp4 --view=mask --opacity=0.5",
        "--crop=c.csv --size=64x64",
        "--overlay=- --boxes=-",
        "--coco=-",
    ],
)
def test_a_flag_without_effect_is_a_usage_error(clip, arguments):
    done = jsal("run", clip, *arguments.split())
    assert done.returncode == 2 and not list(Path().iterdir())


def test_the_overlay_can_be_piped_with_its_sound(clip):
    command = [*COMMAND, "run", clip, "--overlay=-", "--method=patch"]
    done = subprocess.run(command, capture_output=True)
    with av.open(io.BytesIO(done.stdout)) as file:
        frames = list(file.decode(video=0))
        assert len(file.streams.audio) == 1 and (frames[0].width, frames[0].height) == SIZE
    assert np.allclose(np.diff([frame.time for frame in frames]), [0.04] * 49)
    for more in ([], ["--boxes=b.csv"]):
        with subprocess.Popen(
            command + more, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as run:
            run.stdout.close()
            assert run.stderr.read() == b""
    assert rows(Path("b.csv").read_text())[-1]["frame"] == "49"


def test_a_region_finds_a_far_object():
    picture = cv2.resize(scene(), (1920, 1080))
    picture[40:100, 1700:1807] = cv2.resize(scene(), (107, 60))
    cv2.imwrite("a.png", picture)
    assert all(int(row["x"]) < 1000 for row in rows(jsal("run", "a.png").stdout))
    (row,) = rows(jsal("run", "a.png", "--roi", "1700, 40, 107, 60").stdout)
    assert np.allclose([int(row[n]) for n in ("x", "y", "width")], (1722, 60, 20), atol=2)
    outside = jsal("run", "a.png", "--roi=2000,0,10,10")
    assert outside.returncode == 1 and outside.stderr.startswith("a.png: the region 2000,0,10,10")


def test_coco_and_yolo_have_no_label_for_a_hidden_object(here):
    wall = np.where(disc_mask(0)[..., None] > 0, scene(59), scene(0))
    write_video(here / "a.mp4", [*map(scene, range(25)), *[wall] * 5])
    done = jsal("run", "a.mp4", "--boxes=-", "--coco=c.json", "--yolo=y")
    assert [row["id"] for row in rows(done.stdout)] == ["1"] * 30
    assert len(json.loads(Path("c.json").read_text())["annotations"]) == 25
    assert sum(bool(file.read_text()) for file in Path("y/labels").iterdir()) == 25
