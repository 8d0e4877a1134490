"""Carrying a key frame's objects along the flow to a later frame."""

import cv2
import numpy as np

from ..box import WHOLE, Box
from ..imaging.arrays import Floats, Picture, size_of
from ..methods.fusion.grid import positions
from .detection import Detection, Shape, resampled
from .regions import measured

f32 = np.float32

_SAMPLES = 16, 16  # of the flow under an object, whose mean moves its window


def warped(objects: list[Detection], level: int, flow: Floats, picture: Picture) -> list[Detection]:
    """`flow` is in cells, and points from `picture` back to the key frame."""
    moved = []
    for one in objects:
        if seen := measured(shape := _warped_shape(one.shape, flow, picture), level):
            edges = np.add(seen.edges, one.hidden).clip(0, 1).tolist()
            moved.append(one._replace(edges=tuple(edges), shape=shape))
    return moved


def _warped_shape(old: Shape, flow: Floats, picture: Picture) -> Shape:
    """The window moves by whole pixels with the object, and the mask bends inside it."""
    size, grid = size_of(picture), size_of(old.levels)
    box, weights = (
        Box.from_fractions(old.window, size),
        cv2.resize(old.levels, _SAMPLES) + f32(1e-3),
    )
    corner, places = [], []
    for axis, (plane, start, side) in enumerate(zip(flow, box[:2], box[2:], strict=True)):
        under = resampled(plane, WHOLE, old.window, _SAMPLES)
        shift = float(np.vdot(weights, under) / weights.sum()) * size[axis] / size_of(plane)[axis]
        corner.append(min(max(round(start - shift), 0), size[axis] - side))
    window = box._replace(x=corner[0], y=corner[1]).fractions(size)
    for axis, plane in enumerate(flow):
        per_pixel = grid[axis] / box[axis + 2]
        per_cell, shift = per_pixel * size[axis] / size_of(plane)[axis], corner[axis] - box[axis]
        vectors = resampled(plane, WHOLE, window, grid)
        places.append(
            cv2.addWeighted(vectors, per_cell, positions(grid)[axis], 1, shift * per_pixel)
        )
    levels = cv2.remap(
        old.levels, places[0], places[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return Shape(window, levels, picture)
