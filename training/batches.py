"""Batches of lessons for the close-up network. For a GPU, other processes make them."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from jsal_core.detection.prompts import Prompt
from jsal_core.runtime.threads import CORES

from .augmentation import Size
from .lessons import Lesson, detection, following, moving_part, selection
from .photos import Photos

# Input sizes, and how often each is trained on.
_SIZES = {
    (64, 96): 0.04, (64, 128): 0.1, (96, 96): 0.095, (96, 64): 0.03, (96, 128): 0.11,
    (128, 96): 0.11, (128, 128): 0.1, (160, 96): 0.05, (96, 160): 0.03, (160, 128): 0.06,
    (128, 160): 0.06, (192, 128): 0.03, (192, 96): 0.04, (224, 128): 0.02, (160, 192): 0.05,
    (128, 192): 0.03, (224, 160): 0.025, (192, 256): 0.02,
}  # fmt: skip
_PIXELS = 28 * 128 * 128  # in a batch on a CPU
_GPU_FACTOR = 8


class Batch(NamedTuple):
    """The lessons that have a memory come first."""

    images: Tensor  # uint8 BGR: one for each lesson, and then one for each memory
    planes: Tensor
    known: Tensor  # see `known_cells`
    targets: list[Tensor]  # see `_targets`
    again: dict[int, Prompt]  # the lessons that go on from the network's own answer


class Batches(Dataset[Batch]):
    """Each depends on its step's index alone."""

    def __init__(self, photos: Photos, for_gpu: bool) -> None:
        self._photos, self._for_gpu = photos, for_gpu
        self._coming: Iterator[Batch] = iter(())
        self._next_step = -1

    def at(self, step: int) -> Batch:
        if not self._for_gpu:
            return self[step]
        if step != self._next_step:
            self._photos.read_all()
            loader = DataLoader(
                self,
                batch_size=None,
                sampler=range(step, 10**9),
                num_workers=max(CORES - 1, 1),
                collate_fn=lambda batch: batch,
                pin_memory=True,
                multiprocessing_context="fork",  # so that they share the pictures
            )
            self._coming = iter(loader)
        self._next_step = step + 1
        return next(self._coming)

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng(step)
        size = list(_SIZES)[rng.choice(len(_SIZES), p=list(_SIZES.values()))]
        count = int(np.clip(_PIXELS / (size[0] * size[1]), 14, 44))
        count *= _GPU_FACTOR if self._for_gpu else 1
        # The same numbers for each size, since PyTorch compiles its kernels for each shape.
        kinds = [following] * (count // 5) + [selection] * (count // 5)
        again = [i for i, kind in enumerate(kinds) if i % (2 + (kind is following)) == 0]
        kinds += [
            moving_part if rng.random() < 0.04 else detection for _ in range(len(kinds), count)
        ]
        lessons = [kind(rng, self._photos, size) for kind in kinds]
        memories = [one.remembered[0] for one in lessons if one.remembered]
        planes = [one.prompt.planes((size[0] // 2, size[1] // 2)) for one in lessons]
        known = [known_cells(one.prompt, size, one.remembered) for one in lessons]
        return Batch(
            torch.from_numpy(np.stack([one.image for one in lessons] + memories)),
            _halves(planes),
            _halves(known),
            [_halves(list(part)) for part in zip(*map(_targets, lessons), strict=True)],
            {index: lessons[index].prompt._replace(earlier=None) for index in again},
        )


def known_cells(
    prompt: Prompt, size: Size, remembered: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """At stride 8, of the memory or else of the close-up: 1 on the object, 0 off it, or 0.5."""
    width, height = size[0] // 8, size[1] // 8
    if remembered:
        return cv2.resize(remembered[1], (width, height), interpolation=cv2.INTER_AREA) / 255
    known = np.full((height, width), 0.5)
    for x, y, is_on in prompt.clicks:
        known[int(y * height), int(x * width)] = is_on
    return known


def _halves(arrays: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(arrays)).half()


def _targets(one: Lesson) -> tuple[np.ndarray, ...]:
    """The mask at stride 2. At stride 4: distances to the box's sides, their weights, seams, and
    1 on people, -1 on other objects and 0 if that is not known."""
    height, width = one.image.shape[:2]
    grid: Size = width // 4, height // 4
    halves = [cv2.resize(figure.mask, None, fx=0.5, fy=0.5) for figure in one.figures]
    truth = np.minimum(sum(halves, np.zeros((height // 2, width // 2), np.float32)) / 255, 1)
    boxes, weights, seams, people = (np.zeros((n, *grid[::-1]), np.float32) for n in (4, 1, 1, 1))
    if one.figures and one.is_split:
        shares = np.array([cv2.resize(half, grid) for half in halves])
        owner, is_seen = shares.argmax(axis=0), shares.max(axis=0) > 100
        y, x = 4 * np.indices(owner.shape) + 2
        left, top, right, bottom = np.array([f.edges for f in one.figures]).T[:, owner]
        boxes[:] = np.maximum((x - left, y - top, right - x, bottom - y), 1)
        # Small objects count for more than their area, and so do those that have neighbours.
        areas = np.bincount(owner[is_seen], minlength=len(shares)) + 4
        weights[0] = is_seen / np.sqrt(areas[owner] * areas.sum()) * (1.5 if len(shares) > 1 else 1)
        reach = [
            cv2.dilate((is_seen & (owner == i)).view("u1"), np.ones((3, 3)))
            for i in range(len(shares))
        ]
        seams[0] = np.sum(reach, axis=0) > 1
        people[0] = np.array([{True: 1, False: -1, None: 0}[f.is_person] for f in one.figures])[
            owner
        ]
    return truth[None].astype(np.float32), boxes, weights, seams, people
