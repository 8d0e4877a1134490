"""Where in a picture a lost thing may be, by a thumbnail of how it looked."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..box import WHOLE, Box, Edges
from ..detection.detection import Detection, resampled
from ..imaging.arrays import Bytes, Picture, size_of
from ..imaging.resizing import shrunk

_SIDE = 10  # pixels across a thumbnail of a square thing
_MOST_PIXELS = 256 * 144  # of the shrunk picture


def thumbnail_of(picture: Picture, found: Detection) -> Bytes:
    """BGRA, with the mask as alpha."""
    part = Box.from_fractions(found.edges, size_of(picture))
    stretch = min(max(part.width / part.height, 1 / 9), 9) ** 0.5
    size = round(_SIDE * stretch), round(_SIDE / stretch)
    alpha = resampled(found.shape.levels, found.shape.window, found.edges, size, outside=0)
    return cv2.merge((shrunk(picture, size, part), alpha))


def places_like(
    picture: Picture, thumbnail: Bytes, sides: tuple[float, float], within: Edges = WHOLE
) -> Iterator[Edges]:
    """Boxes with these `sides`, as fractions of the picture, the most alike first."""
    part = Box.from_fractions(within, size_of(picture))
    within = part.fractions(size_of(picture))
    span = np.subtract(within[2:], within[:2])
    grid = span / sides * size_of(thumbnail)
    shrink = min((_MOST_PIXELS / grid.prod()) ** 0.5, 1)
    grid, size = (
        np.maximum(np.rint(np.multiply(s, shrink)), 2) for s in (grid, size_of(thumbnail))
    )
    size = np.minimum(size, grid).astype(int)
    small = shrunk(picture, tuple(grid.astype(int).tolist()), part).astype(np.float32)
    thumbnail = cv2.resize(thumbnail, size.tolist()).astype(np.float32)
    weights = cv2.merge([thumbnail[..., 3] / 255 * 0.8 + 0.2] * 3)  # its ground counts a little
    errors = cv2.matchTemplate(small, thumbnail[..., :3], cv2.TM_SQDIFF, mask=weights)
    while np.isfinite(errors).any():
        y, x = np.unravel_index(errors.argmin(), errors.shape)
        centre = within[:2] + (size / 2 + (x, y)) / grid * span
        (left, top), (right, bottom) = centre - np.divide(sides, 2), centre + np.divide(sides, 2)
        yield float(left), float(top), float(right), float(bottom)
        errors[max(y - size[1] + 1, 0) : y + size[1], max(x - size[0] + 1, 0) : x + size[0]] = (
            np.inf
        )
