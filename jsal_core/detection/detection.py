"""One object in one frame."""

from typing import NamedTuple

import cv2
import numpy as np

from ..box import WHOLE, Box, Edges, hull, iou
from ..imaging.arrays import Bytes, Floats, Picture, Size, size_of
from ..imaging.matting import matte
from ..runtime.kernels import kernel
from .prompts import Click

HALF = 127  # the level above which a probability is over a half
MOVER = 0.12  # the fraction of an object that must have moved, such as a hand and its arm
_BINS = 4  # for each of blue, green and red
_OVERLAP_GRID = 48, 48
_SAMPLES = 16, 24  # across and down, that an object's colours are taken from


class Shape(NamedTuple):
    """An object's soft mask. It covers only a window around the object."""

    window: Edges
    levels: Bytes
    picture: Picture | None = None  # all of it, if the outline is to follow its colours
    clicks: tuple[Click, ...] = ()  # pixels that are known to be on it, or off it

    def at(self, size: Size) -> tuple[Box, Bytes]:
        """The window and its levels, in a picture of this (width, height)."""
        box = Box.from_fractions(self.window, size)
        if self.picture is not None:
            part = Box.from_fractions(self.window, size_of(self.picture))
            levels = matte(self.picture, self.levels, (box.width, box.height), part)
        else:
            levels = resampled(self.levels, self.window, box.fractions(size), box[2:])
        for x, y, is_on in self.clicks:
            pixel = int(x * size[0]) - box.x, int(y * size[1]) - box.y
            levels = cv2.circle(levels.copy(), pixel, 0, (255 * is_on,))
        return box, levels


class Detection(NamedTuple):
    edges: Edges  # of all of it, including any part that is hidden
    shape: Shape
    area: float  # as a fraction of the picture
    score: float  # 0..1
    appearance: Floats  # a unit vector; the product of two is 1 if their colours are the same
    moved: float = 0.0  # the fraction of it that has been seen to move
    is_sitter: bool = False  # a large person before a fixed camera, who may move only a hand
    hidden: Edges = (0.0, 0.0, 0.0, 0.0)  # how far each of `edges` is from what is seen

    @property
    def is_mover(self) -> bool:
        return self.moved > MOVER


def overlaps(first: Shape, second: Shape) -> tuple[float, float]:
    """The IoU of two masks, and the fraction of the first that lies in the second."""
    if not iou(first.window, second.window):
        return 0.0, 0.0
    both = hull((first.window, second.window))
    ours, theirs = (
        resampled(one.levels, one.window, both, _OVERLAP_GRID, outside=0) > HALF
        for one in (first, second)
    )
    shared, union, own = (
        int(np.count_nonzero(one)) for one in (ours & theirs, ours | theirs, ours)
    )
    return shared / max(union, 1), shared / max(own, 1)


def resampled(
    layer: Floats, covers: Edges, wanted: Edges, size: Size, outside: float | None = None
) -> Floats:
    """A layer that `covers` a part of the picture, as one of `size` over the `wanted` part."""
    rows = []
    for axis in (0, 1):
        density = layer.shape[1 - axis] / (covers[axis + 2] - covers[axis])
        step = density * (wanted[axis + 2] - wanted[axis]) / size[axis]
        origin = density * (wanted[axis] - covers[axis]) + step / 2 - 0.5
        rows.append((step * (1 - axis), step * axis, origin))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(layer, np.array(rows), size, None, flags, border, (outside or 0,))


def appearance_of(picture: Picture, edges: Edges, shape: Shape) -> Floats:
    """Colour histograms of the object's upper and lower halves, such as a shirt and trousers."""
    colours = resampled(picture, WHOLE, edges, _SAMPLES).reshape(2, -1, 3)
    weights = resampled(shape.levels, shape.window, edges, _SAMPLES).reshape(2, -1)
    return _root_histograms(colours, weights, _SHARES).ravel()


@kernel
def _root_histograms(colours: Picture, weights: Bytes, shares: Floats) -> Floats:
    """A sample is shared between neighbouring bins, so that a change of light moves it little."""
    counts = np.zeros((2, _BINS**3), np.float32)
    for half in range(2):
        total = np.float32(0)
        for i in range(weights.shape[1]):
            blue, green, red = colours[half, i, 0], colours[half, i, 1], colours[half, i, 2]
            total += weights[half, i]
            for b in range(_BINS):
                for g in range(_BINS):
                    share = np.float32(weights[half, i]) * shares[blue, b] * shares[green, g]
                    for r in range(_BINS):
                        counts[half, (b * _BINS + g) * _BINS + r] += share * shares[red, r]
        for i in range(_BINS**3):
            counts[half, i] = np.sqrt((counts[half, i] + 1e-6) / (2 * (total + 1e-6 * _BINS**3)))
    return counts


# The bins are closer together in the dark, where most clothes are.
_SHARES = np.maximum(
    1 - np.abs((_BINS - 1) * np.linspace(0, 1, 256)[:, None] ** 0.7 - np.arange(_BINS)), 0
).astype(np.float32)
