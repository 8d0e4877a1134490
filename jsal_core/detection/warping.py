"""Carrying a key frame's objects along the flow to a later frame."""

from functools import lru_cache

import cv2
import numpy as np

from ..box import WHOLE
from ..imaging.arrays import Floats, Picture, Size, read_only, size_of
from .detection import Detection, Shape, resampled
from .regions import measured

_SAMPLES = 16, 16  # of the flow under an object, whose mean moves its window


def warped(objects: list[Detection], level: int, flow: Floats, picture: Picture) -> list[Detection]:
    """`flow` is in cells, and points from `picture` back to the key frame."""
    height, width = flow.shape[1:]
    vectors = cv2.merge((flow[0] * np.float32(1 / width), flow[1] * np.float32(1 / height)))
    moved = []
    for one in objects:
        shape = _warped_shape(one.shape, vectors, picture)
        if (before := measured(one.shape, level)) and (now := measured(shape, level)):
            edges = np.clip(np.add(one.edges, now.edges) - before.edges, 0, 1).tolist()
            moved.append(one._replace(edges=tuple(edges), shape=shape))
    return moved


def _warped_shape(old: Shape, vectors: Floats, picture: Picture) -> Shape:
    """The window moves by whole pixels with the object, and the mask bends inside it."""
    weights = cv2.resize(old.levels, _SAMPLES).ravel() + np.float32(1e-3)
    under = resampled(vectors, WHOLE, old.window, _SAMPLES).reshape(-1, 2)
    (low, high), size, grid = np.reshape(old.window, (2, 2)), size_of(picture), size_of(old.levels)
    start = np.rint((low - weights @ under / weights.sum()) * size) / size
    start = np.clip(start, 0, 1 - (high - low))
    window, scale = (*start.tolist(), *(start + high - low).tolist()), grid / (high - low)
    to_levels = np.column_stack((np.diag(scale), (start - low) * scale))
    places = cv2.transform(resampled(vectors, WHOLE, window, grid), to_levels) + _places(grid)
    levels = cv2.remap(old.levels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return Shape(window, levels, picture)


@lru_cache(maxsize=32)
def _places(grid: Size) -> Floats:
    return read_only(np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in grid))))
