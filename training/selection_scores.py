"""Scores for selecting a thing and following it, through `Locator.select`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mean

import cv2
import numpy as np

from jsal_core import Box, Locator, Settings, read_frames
from jsal_core.evaluation.metrics import bounding_box, mask_iou
from jsal_core.media.sources import open_source
from jsal_core.selection import Point

from .data import HELD_OUT_VIDEOS, Data, read, true_boxes

_FOLLOWED_FRAMES = 150


def clicked_things(root: Path, settings: Settings) -> dict[str, float]:
    """The mask's IoU. Each click is the point deepest inside the last mask's errors."""
    rows = []
    for image, levels in Data(root).samples("things"):
        locator, truth, clicks, ious = Locator(settings), levels > 127, list[Point](), []
        mask = np.zeros_like(locator.update(image).mask)
        for _ in range(3):
            clicks.append(_worst_error(mask, truth))
            ious.append(mask_iou(mask := locator.select(clicks).mask, truth))
        boxed = locator.select(box=bounding_box(truth)).mask
        rows.append((ious[0], ious[2], mask_iou(boxed, truth)))
    return dict(zip(("one click", "three clicks", "box"), np.mean(rows, 0).tolist(), strict=True))


def _worst_error(mask: np.ndarray, truth: np.ndarray) -> Point:
    missed, extra = (
        cv2.distanceTransform(np.pad(wrong, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        for wrong in (truth > mask, mask > truth)
    )
    y, x = np.unravel_index(np.maximum(missed, extra).argmax(), truth.shape)
    return int(x), int(y), bool(truth[y, x])


def followed_videos(root: Path, settings: Settings) -> dict[str, float]:
    """J on the held-out videos, from the true box on the first frame."""
    figures, folder = {}, root / "DAVIS-train"
    for name in HELD_OUT_VIDEOS:
        locator, ious = Locator(settings), list[float]()
        for frame, result in locator.update_all(read_frames(folder / "videos" / f"{name}.mp4")):
            file = folder / "masks" / name / f"{frame.index:05d}.png"
            if (truth := read(file, cv2.IMREAD_GRAYSCALE) > 127).any():
                result = result if ious else locator.select(box=bounding_box(truth))
                ious.append(mask_iou(result.mask, truth))
        figures[name] = mean(ious)
    return {"J": mean(figures.values())} | figures


def followed_pedestrians(root: Path, settings: Settings) -> dict[str, float]:
    """The mean fraction of a person's next frames on which the box has an IoU over 0.5.

    Each is selected by their true box when they are first clear of the others and of the edge.
    """
    fractions = []
    for video in sorted((root / "pedestrians").glob("*.mp4")):
        truths, source = true_boxes(video), open_source(video)
        for number, first in _first_clear(truths, next(source.frames()).image.shape[1::-1]):
            last = max(index for index, people in enumerate(truths) if number in people)
            frames = islice(source.frames(first), min(last - first, _FOLLOWED_FRAMES) + 1)
            locator, hits = Locator(settings), []
            for frame, result in locator.update_all(frames):
                if frame.index == first:
                    locator.select(box=truths[first][number])
                elif truth := truths[frame.index].get(number):
                    hits.append(result.box is not None and result.box.iou(truth) > 0.5)
            fractions += [mean(hits)] if hits else []
    return {"followed": mean(fractions)}


def _first_clear(truths: list[dict[int, Box]], size: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """Each person's id, with that frame."""
    done = set()
    for index, people in enumerate(truths):
        for number, box in people.items():
            is_inside = box.moved(-2, -2).clipped((size[0] - 4, size[1] - 4)) == box.moved(-2, -2)
            is_alone = sum(box.iou(other) > 0 for other in people.values()) == 1
            if number not in done and is_inside and is_alone:
                done.add(number)
                yield number, index
