"""The training sets, in memory, without the parts that are held out."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from cv2.data import haarcascades

from jsal_core import Box

HELD_OUT_VIDEOS = (
    "boat", "car-turn", "dog-agility", "hockey", "lucia", "mallard-fly", "motorbike", "rhino",
)  # fmt: skip
FIRST_HELD_OUT_HOUSE = 361


class Sample(NamedTuple):
    image: np.ndarray  # uint8 (height, width, 3), BGR
    mask: np.ndarray  # uint8 (height, width), 255 on the object


class Data:
    """The folder that `docs/training.md` describes. Each set is read on first use."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def objects(self) -> list[Sample]:
        return self.samples("DUTS-TR")

    @cached_property
    def people(self) -> list[Sample]:
        return [sample for sample in self.samples("people") if sample.mask.any()]

    @cached_property
    def rooms(self) -> list[np.ndarray]:
        return [read(file) for file in self.room_files(held_out=False)]

    @cached_property
    def cutouts(self) -> list[Sample]:
        """The objects that no side of their picture cuts off."""
        return [
            sample
            for sample in self.objects
            if sample.mask.mean() > 10
            and not (sample.mask[[0, -1]].any() or sample.mask[:, [0, -1]].any())
        ]

    @cached_property
    def faces(self) -> list[tuple[Sample, np.ndarray]]:
        """The objects that have a face, each with its x, y and side, by OpenCV's Haar cascade."""
        cascade = cv2.CascadeClassifier(haarcascades + "haarcascade_frontalface_alt2.xml")
        return [
            (sample, np.array((x, y, side)))
            for sample in self.objects
            for x, y, side, _ in cascade.detectMultiScale(sample.image, 1.25, 2, minSize=(26, 26))
            if sample.mask[y : y + side, x : x + side].mean() > 200
        ]

    def room_files(self, held_out: bool) -> list[Path]:
        files = sorted((self.root / "rooms" / "images").iterdir())
        return [f for f in files if (int(f.stem.split("_")[0]) >= FIRST_HELD_OUT_HOUSE) == held_out]

    def files(self, name: str) -> list[tuple[Path, Path]]:
        """Each picture of a set, with its mask."""
        masks = {file.stem: file for file in (self.root / name / "masks").iterdir()}
        return [(f, masks[f.stem]) for f in sorted((self.root / name / "images").iterdir())]

    def samples(self, name: str) -> list[Sample]:
        return [Sample(read(f), read(mask, cv2.IMREAD_GRAYSCALE)) for f, mask in self.files(name)]


def read(file: Path, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    image = cv2.imread(str(file), flags)
    if image is None:
        raise OSError(f"{file}: cannot be read")
    return image


def true_boxes(video: Path) -> list[dict[int, Box]]:
    """Each frame's people by id, from the MOTChallenge file beside the video."""
    rows = np.loadtxt(video.with_suffix(".txt"), delimiter=",", ndmin=2)
    frames: list[dict[int, Box]] = [{} for _ in range(int(rows[:, 0].max()))]
    for frame, number, *box, is_scored in rows[:, :7].round().astype(int).tolist():
        if is_scored:
            frames[frame - 1][number] = Box(*box).moved(-1, -1)
    return frames
