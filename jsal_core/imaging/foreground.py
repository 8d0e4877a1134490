"""Cutting an object out of its picture, with a soft edge and none of the old background in it.

A pixel near the outline is taken for a mix of the object's and the background's local colours. The
background's part is removed from its colour, and becomes transparency.
"""

import cv2
import numpy as np

from ..runtime.kernels import kernel
from .arrays import Bytes, Floats, Picture, read_only, size_of
from .resizing import limited, resized, shrunk

f32 = np.float32

_MODEL_SIDE = 240  # of the small picture that the local colours are measured on
_SAME_COLOUR = 20.0  # the distance between two BGR colours at which half of a mix is removed


def cut_out(picture: Picture, mask: Bytes) -> Bytes:
    """BGRA with straight alpha, given a mask of 0 and 255. What is transparent is black."""
    bgra = np.zeros((*mask.shape, 4), np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    if width:
        unit = max(1, round(max(mask.shape) / 900))  # the radius of the soft edge
        reach = 6 * unit
        left, top = max(x - reach, 0), max(y - reach, 0)
        near = mask[top : y + height + reach, left : x + width + reach]
        soft, depth = (cv2.blur(near, (2 * radius + 1,) * 2) for radius in (unit, 4 * unit))
        colours = _local_colours(picture, mask)
        _unmix(read_only(picture), soft, depth, left, top, *colours, bgra)
    return bgra


def _local_colours(picture: Picture, mask: Bytes) -> tuple[Floats, Floats]:
    """Weighted sums of the colours around each cell: well inside the mask, and well outside it."""
    size = limited(size_of(picture), _MODEL_SIDE)
    small, inside = shrunk(picture, size).astype(f32), resized(mask, size)
    sums = []
    for side in (inside, 255 - inside):
        # A part too thin to have an inside has only its rim to go by.
        weight = cv2.erode(side, np.ones((3, 3), np.uint8)) + f32(0.01) * side + f32(1e-5)
        sums.append(cv2.blur(cv2.merge((small * weight[..., None], weight)), (7, 7)))
    return sums[0], sums[1]


@kernel
def _unmix(
    picture: Picture,
    soft: Bytes,
    depth: Bytes,
    left: int,
    top: int,
    inner: Floats,
    outer: Floats,
    bgra: Bytes,
) -> None:
    """`soft` and `depth` lie at (left, top). `inner` and `outer` are sums, with their weights."""
    step = np.empty(3, f32)
    for row in range(soft.shape[0]):
        y = top + row
        cell_y = y * inner.shape[0] // picture.shape[0]
        for column in range(soft.shape[1]):
            if soft[row, column] == 0:
                continue
            x = left + column
            if depth[row, column] == 255:
                bgra[y, x, 0], bgra[y, x, 1] = picture[y, x, 0], picture[y, x, 1]
                bgra[y, x, 2], bgra[y, x, 3] = picture[y, x, 2], 255
                continue
            cell_x = x * inner.shape[1] // picture.shape[1]
            along = length = f32(0)
            for channel in range(3):
                ours = inner[cell_y, cell_x, channel] / inner[cell_y, cell_x, 3]
                step[channel] = outer[cell_y, cell_x, channel] / outer[cell_y, cell_x, 3] - ours
                along += (f32(picture[y, x, channel]) - ours) * step[channel]
                length += step[channel] * step[channel]
            mixed = min(max(along / (length + f32(_SAME_COLOUR**2)), f32(0)), f32(1))
            mixed *= min(f32(255 - depth[row, column]) * f32(1 / 40), f32(1))
            alpha = np.uint8(f32(soft[row, column]) * (f32(1) - mixed) + f32(0.5))
            if alpha:
                bgra[y, x, 3] = alpha
                for channel in range(3):
                    level = f32(picture[y, x, channel]) - mixed * step[channel]
                    bgra[y, x, channel] = np.uint8(min(max(level, f32(0)), f32(255)) + f32(0.5))
