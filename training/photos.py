"""Training pictures with a mask for each object, from the true masks and the teacher's labels."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from pycocotools import mask as rle

from .data import Data, Sample
from .video_data import read_videos

_ANIMALS = {"bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"}
_MOUNTS = {"horse", "elephant", "bicycle", "motorcycle", "boat", "surfboard", "skateboard"}
_VEHICLES = {"car", "bus", "truck"}
_SURE = 0.85  # the detector's score for a thing that may split a true mask
_LEAST_PIXELS = 120
_VIDEO_HEIGHT = 360


class Thing(NamedTuple):
    runs: dict[str, Any]  # its mask, run-length encoded
    kind: str  # the detector's name for it, if any
    is_part: bool = False  # of another thing, so that one click does not mean it

    @classmethod
    def of(cls, mask: np.ndarray, kind: str) -> Thing:
        return cls(rle.encode(np.asfortranarray(mask.view(np.uint8))), kind)

    @property
    def mask(self) -> np.ndarray:
        """uint8 (height, width), 255 on the thing."""
        return cv2.transpose(rle.decode(self.runs).T) * np.uint8(255)

    @property
    def edges(self) -> np.ndarray:
        return rle.toBbox(self.runs).reshape(2, 2).cumsum(axis=0).ravel()


class Photo(NamedTuple):
    image: np.ndarray
    objects: list[Thing]  # together they are the true mask
    passers_by: list[Thing]  # other people, animals and vehicles
    things: list[Thing]  # all else that the teacher found
    is_labelled: bool  # by the teacher; if not, one of `objects` may be several


class Photos:
    """The training sets as `Photo`s. A picture with no file in `labels` has only its true mask."""

    def __init__(self, data: Data, labels: Path) -> None:
        self.data, self._labels = data, labels

    @cached_property
    def objects(self) -> list[Photo]:
        return self._labelled("DUTS-TR", self.data.objects)

    @cached_property
    def people(self) -> list[Photo]:
        return self._labelled("people", self.data.samples("people"))

    @cached_property
    def rooms(self) -> list[Photo]:
        return [
            photo_of(Sample(image, np.zeros(image.shape[:2], np.uint8)), self._read(file))
            for file, image in zip(self.data.room_files(False), self.data.rooms, strict=True)
        ]

    @cached_property
    def videos(self) -> list[list[Photo]]:
        return [
            [Photo(image, [Thing.of(mask > 127, "")], [], [], False) for image, mask in frames]
            for video in read_videos(self.data.root, _VIDEO_HEIGHT)
            if (frames := [frame for frame in video if (frame.mask > 127).sum() > _LEAST_PIXELS])
        ]

    @cached_property
    def groups(self) -> list[Photo]:
        return [photo for photo in self.objects if photo.is_labelled and len(photo.objects) > 1]

    @cached_property
    def long_objects(self) -> list[Photo]:
        """Such as boats and buses, which must not be taken for a row of things."""
        return [p for p in self.objects if len(p.objects) == 1 and _slenderness(p.objects[0]) < 0.5]

    @cached_property
    def vehicles(self) -> list[tuple[Photo, Thing]]:
        return [(photo, thing) for photo, thing in self.cutouts if thing.kind in _VEHICLES]

    @cached_property
    def with_people(self) -> list[Photo]:
        return [p for p in self.objects if any(thing.kind == "person" for thing in p.objects)]

    @cached_property
    def with_passers_by(self) -> list[Photo]:
        return [photo for photo in self.objects + self.people if photo.passers_by]

    @cached_property
    def things(self) -> list[tuple[Photo, Thing]]:
        """Whatever is not a photograph's subject. Those that have a name are listed three times."""
        return [
            (photo, thing)
            for photo in self.objects + self.people + self.rooms
            for thing in photo.things + photo.passers_by
            for _ in range(3 if thing.kind else 1)
        ]

    @cached_property
    def cutouts(self) -> list[tuple[Photo, Thing]]:
        """The objects that stand alone and that no side of their picture cuts off."""
        return [
            (photo, photo.objects[0])
            for photo in self.objects
            if photo.is_labelled and len(photo.objects) == 1 and _is_whole(photo.objects[0])
        ]

    @cached_property
    def walkers(self) -> list[tuple[Photo, Thing]]:
        """Whole, upright people."""
        return [(photo, photo.objects[0]) for photo in self.people] + [
            (photo, thing)
            for photo in self.with_people
            for thing in photo.objects
            if thing.kind == "person" and _is_whole(thing) and _slenderness(thing) > 1.7
            for _ in range(3)  # they are few, and less alike than the street set's
        ]

    @cached_property
    def faces(self) -> list[tuple[Photo, np.ndarray]]:
        """Photos with the x, y and side of a face on one of their objects."""
        by_image = {id(photo.image): photo for photo in self.objects}
        return [(by_image[id(sample.image)], face) for sample, face in self.data.faces]

    def unlabelled(self) -> list[Path]:
        files = [file for name in ("DUTS-TR", "people") for file, _ in self.data.files(name)]
        files += self.data.room_files(held_out=False)
        return [file for file in files if not label_file(self._labels, file).exists()]

    def read_all(self) -> None:
        """Now, so that worker processes share what would otherwise be read on first use."""
        for owner in (self, self.data):
            for name, member in vars(type(owner)).items():
                if isinstance(member, cached_property):
                    getattr(owner, name)

    def _labelled(self, name: str, samples: list[Sample]) -> list[Photo]:
        photos = (
            photo_of(sample, self._read(file))
            for (file, _), sample in zip(self.data.files(name), samples, strict=True)
        )
        return [photo for photo in photos if photo.objects]

    def _read(self, picture: Path) -> list[dict[str, Any]] | None:
        file = label_file(self._labels, picture)
        return json.loads(file.read_bytes()) if file.exists() else None


def label_file(folder: Path, picture: Path) -> Path:
    """Where the teacher's labels of `SET/images/NAME.jpg` are."""
    return folder / picture.parent.parent.name / f"{picture.stem}.json"


def photo_of(sample: Sample, labels: list[dict[str, Any]] | None) -> Photo:
    truth = sample.mask > 127
    found = [
        (Thing(label["mask"], label["kind"]), label["score"])
        for label in labels or ()
        if rle.area(label["mask"]) >= _LEAST_PIXELS and not _is_backdrop(label)
    ]
    whole = Thing.of(truth, "")
    inside = [t for t, score in found if t.kind and score > _SURE and _within(t, whole) > 0.65]
    objects = _split(truth, _seeds(inside, whole)) if truth.any() else []
    passers_by, things = [], []
    named = objects + [thing for thing, _ in found if thing.kind]
    for thing, score in found:
        if any(rle.iou([thing.runs], [other.runs], [0])[0, 0] > 0.6 for other in objects):
            continue
        can_move = thing.kind in _ANIMALS | _VEHICLES | {"person"}
        if can_move and score > _SURE and _within(thing, whole) < 0.3:
            passers_by.append(Thing.of((thing.mask > 0) & ~truth, thing.kind))
        elif not can_move:
            is_part = not thing.kind and any(_within(thing, other) > 0.7 for other in named)
            things.append(thing._replace(is_part=is_part))
    return Photo(sample.image, objects, passers_by, things, labels is not None)


def _seeds(inside: list[Thing], whole: Thing) -> list[Thing]:
    """The separate objects among these things. What someone rides or carries is not one."""
    seeds: list[Thing] = []
    for thing in sorted(inside, key=lambda t: (t.kind == "person", rle.area(t.runs)), reverse=True):
        is_large = rle.area(thing.runs) > 0.06 * rle.area(whole.runs)
        if is_large and all(_are_separate(seed, thing) for seed in seeds):
            seeds.append(thing)
    return seeds


def _are_separate(first: Thing, second: Thing) -> bool:
    if max(_within(first, second), _within(second, first)) > 0.3:
        return False
    if first.kind == second.kind or {first.kind, second.kind} <= _ANIMALS:
        return True
    boxes = [rle.toBbox(thing.runs) for thing in (first, second)]
    is_held = rle.iou(boxes[1][None], boxes[0][None], [1])[0, 0] > 0.5
    return second.kind in (_ANIMALS | _VEHICLES) - _MOUNTS and not is_held


def _split(truth: np.ndarray, seeds: list[Thing]) -> list[Thing]:
    """Each pixel goes to the nearest seed. A large part that no seed is near is a seed itself."""
    masks, kinds = [(seed.mask > 0) & truth for seed in seeds], [seed.kind for seed in seeds]
    count, parts = cv2.connectedComponents(cv2.dilate(truth.view(np.uint8), np.ones((7, 7))))
    for label in range(1, count):
        part = (parts == label) & truth
        if part.sum() > 0.06 * truth.sum() and not any((mask & part).any() for mask in masks):
            masks, kinds = [*masks, part], [*kinds, ""]
    if len(masks) <= 1:
        return [Thing.of(truth, "".join(kinds))]
    distances = [cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3) for mask in masks]
    nearest = np.argmin(distances, axis=0)
    return [Thing.of(truth & (nearest == index), kind) for index, kind in enumerate(kinds)]


def _within(thing: Thing, other: Thing) -> float:
    """The fraction of `thing` that lies in `other`."""
    return float(rle.iou([thing.runs], [other.runs], [1])[0, 0])


def _sides_touched(thing: Thing) -> int:
    height, width = thing.runs["size"]
    return int(np.sum(np.abs(thing.edges - (0, 0, width, height)) < 2))


def _is_backdrop(label: dict[str, Any]) -> bool:
    """Such as a sky or a floor."""
    thing = Thing(label["mask"], label["kind"])
    fill = rle.area(thing.runs) / np.prod(rle.toBbox(thing.runs)[2:])
    return bool(_sides_touched(thing) > (2 if thing.kind else 1) or fill < 0.15)


def _is_whole(thing: Thing) -> bool:
    return not _sides_touched(thing) and rle.area(thing.runs) > 1500


def _slenderness(thing: Thing) -> float:
    _, _, width, height = rle.toBbox(thing.runs)
    return float(height / width)
