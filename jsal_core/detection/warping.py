"""Carrying a key frame's objects along the flow to a later frame."""

import cv2
import numpy as np

from ..box import WHOLE, Box
from ..imaging.arrays import Floats, Picture, size_of
from ..methods.fusion.grid import positions
from .detection import HALF, Detection, Shape, resampled
from .regions import measured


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
    size, grid, cells = size_of(picture), size_of(old.levels), size_of(flow[0])
    box, part = (Box.from_fractions(old.window, whole) for whole in (size, cells))
    under = (cv2.resize(old.levels, part[2:]) > HALF).view(np.uint8)
    corner, sources = [], []
    for axis, (plane, start, side) in enumerate(zip(flow, box[:2], box[2:], strict=True)):
        pixels, density = size[axis] / cells[axis], grid[axis] / side
        shift = cv2.mean(plane[part.rows_and_columns], under)[0] * pixels
        corner.append(min(max(round(start - shift), 0), size[axis] - side))
        # Where each cell was, on the old mask's grid.
        scale, origin = density * pixels, density * (pixels / 2 - start) - 0.5
        sources.append(cv2.addWeighted(plane, scale, positions(cells)[axis], scale, origin))
    window = box._replace(x=corner[0], y=corner[1]).fractions(size)
    x, y = (resampled(plane, WHOLE, window, grid) for plane in sources)
    levels = cv2.remap(old.levels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return Shape(window, levels, picture)
