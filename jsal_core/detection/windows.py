"""Where to take close-ups, and how large the network's input is for each."""

from typing import NamedTuple

import numpy as np

from ..box import Box, Edges
from ..imaging.arrays import Size
from ..methods.fusion.grid import rounded

_MARGIN = 0.15  # of a region's side, on each side of it
_SLACK = 2.5  # pixels of the map's input, by which a region may be off
_NEAR = 0.06  # likewise; regions that are closer than this share a window
_MOST_ELONGATED = 2.0  # of the input
_THINNEST = 2.2  # of a window
_LEAST_PIXELS = 16

# D, and the side of a square with as many pixels as the largest input.
_DOWNSCALES, _SIDES = (0.02, 0.1, 0.2, 0.5, 1.0), (96, 128, 168, 184, 224)
_SMALLEST_SIDE = 96
_ZOOM = 4.0  # over the map's input
_BUDGET = 7  # of the largest inputs, for all of a frame's close-ups


class Framing(NamedTuple):
    """What decides the windows of a frame."""

    picture: Size
    map: Size  # the appearance network's input
    downscale: float

    @property
    def largest_side(self) -> float:
        return float(np.interp(self.downscale, _DOWNSCALES, _SIDES))

    @property
    def budget(self) -> float:
        """Pixels of input."""
        return _BUDGET * self.largest_side**2

    def input_size(self, window: Edges, shrink: float = 1) -> Size:
        """Larger for a window that covers more of the map, since it may hold a crowd."""
        side = _ZOOM * float(np.prod(np.subtract(window[2:], window[:2]) * self.map)) ** 0.5
        side = min(max(side, _SMALLEST_SIDE), self.largest_side) * shrink
        return input_size(window, self.picture, side)

    def window(self, region: Edges) -> Edges:
        slack = np.tile(_SLACK / np.array(self.map), 2) * (-1, -1, 1, 1)
        return window_around(tuple((region + slack).tolist()), self.picture, _MARGIN)


def window_around(edges: Edges, picture: Size, margin: float) -> Edges:
    """With a `margin` of each side all round, in whole pixels of the picture, and not too thin."""
    low, high = np.reshape(edges, (2, 2))
    pixels = np.minimum((high - low) * (1 + 2 * margin), 1) * picture
    sides = np.minimum(
        np.maximum(pixels, max(pixels.max() / _THINNEST, _LEAST_PIXELS)) / picture, 1
    )
    start = np.clip((low + high - sides) / 2, 0, 1 - sides)
    box = Box.from_fractions(tuple(np.concatenate((start, start + sides)).tolist()), picture)
    return box.fractions(picture)


def input_size(window: Edges, picture: Size, side: float) -> Size:
    """With about as many pixels as a square of this `side`."""
    width, height = np.subtract(window[2:], window[:2]) * picture
    stretch = min(max(width / height, 1 / _MOST_ELONGATED), _MOST_ELONGATED) ** 0.5
    return rounded((side * stretch, side / stretch))


def clusters(regions: list[Edges], framing: Framing) -> list[list[int]]:
    """The regions' indices, with those that nearly touch together: they may be one object."""

    def are_near(first: Edges, second: Edges) -> bool:
        for axis in (0, 1):
            reach = _NEAR * max(first[axis + 2] - first[axis], second[axis + 2] - second[axis])
            gap = max(first[axis] - second[axis + 2], second[axis] - first[axis + 2])
            if gap > reach + _SLACK / framing.map[axis]:
                return False
        return True

    found: list[list[int]] = []
    for index, region in enumerate(regions):
        near = [group for group in found if any(are_near(region, regions[i]) for i in group)]
        found = [group for group in found if group not in near]
        found.append(sorted([index, *(i for group in near for i in group)]))
    return sorted(found)
