"""A tiny data folder of drawn shapes, with labels in place of the teacher's."""

import json

import cv2
import numpy as np
import pytest

from samples import write_video
from training import drawing
from training.data import HELD_OUT_VIDEOS, Data
from training.photos import Thing, label_file

SIZE = 256, 192
# Each picture's things: their kinds and boxes. The last is not part of the true mask.
LAYOUTS = [
    [("person", (100, 30, 44, 130)), ("car", (180, 120, 50, 30))],
    [("person", (60, 30, 44, 130)), ("person", (110, 30, 44, 130)), ("cup", (200, 40, 30, 30))],
    [("car", (40, 70, 140, 50)), ("person", (210, 60, 24, 70))],
]


def drawn(rng, layout):
    image, masks = drawing.texture(rng, SIZE), []
    for _, (x, y, width, height) in layout:
        masks.append(np.zeros(SIZE[::-1], bool))
        masks[-1][y : y + height, x : x + width] = True
        image[masks[-1]] = rng.integers(0, 256, 3)
    return image, masks


def save(file, picture):
    file.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(file), picture)


def label(kind, mask):
    runs = Thing.of(mask, kind).runs
    return {"kind": kind, "score": 0.99, "mask": runs | {"counts": runs["counts"].decode()}}


@pytest.fixture
def data(tmp_path, monkeypatch):
    """The folder. The labels are in its `run/labels`."""
    rng = np.random.default_rng(0)
    for name in ("DUTS-TR", "people", "rooms", "DUTS-tune", "portraits", "things"):
        for index, layout in enumerate(LAYOUTS):
            image, masks = drawn(rng, layout)
            save(file := tmp_path / name / "images" / f"{index}_a.png", image)
            save(tmp_path / name / "masks" / file.name, np.any(masks[:-1], axis=0) * np.uint8(255))
            (labels := label_file(tmp_path / "run/labels", file)).parent.mkdir(
                parents=True, exist_ok=True
            )
            found = [label(kind, mask) for (kind, _), mask in zip(layout, masks, strict=True)]
            labels.write_text(json.dumps(found))
    (videos := tmp_path / "DAVIS-train/videos").mkdir(parents=True)
    for name in ("filmed", HELD_OUT_VIDEOS[0]):
        image, (mask, _) = drawn(rng, LAYOUTS[0])
        write_video(videos / f"{name}.mp4", [np.roll(image, step, axis=1) for step in range(24)])
        for step in range(24):
            shifted = np.roll(mask, step, axis=1) * np.uint8(255)
            save(videos.parent / "masks" / name / f"{step:05d}.png", shifted)
    faces = property(lambda data: [(data.objects[0], np.array((105, 35, 30)))])
    monkeypatch.setattr(Data, "faces", faces)  # the cascade finds none in a drawing
    return tmp_path
