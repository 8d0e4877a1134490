"""The grid of cells on which video is analysed, and small measures of maps on it."""

from functools import lru_cache

import cv2
import numpy as np

from ...imaging.arrays import Floats, Size, read_only, size_of

_CELLS = 128 * 72
_MOST_ELONGATED = 4  # thinner pictures are stretched, since flow needs room both ways


def grid_for(size: Size) -> Size:
    """The grid for a picture of `size`: nearly its aspect, and always about as many cells."""
    aspect = min(max(size[0] / size[1], 1 / _MOST_ELONGATED), _MOST_ELONGATED)
    return round((_CELLS * aspect) ** 0.5), round((_CELLS / aspect) ** 0.5)


@lru_cache(maxsize=4)
def positions(grid: Size) -> Floats:
    """Each cell's x and y, as planes (2, height, width)."""
    return read_only(np.indices(grid[::-1], np.float32)[::-1].copy())


@lru_cache(maxsize=4)
def centred(grid: Size) -> Floats:
    """Like `positions`, from -1 to 1 across the picture."""
    return read_only((2 * positions(grid) + 1) / np.array(grid, np.float32)[:, None, None] - 1)


def carried(maps: Floats, vectors: Floats, outside: int = cv2.BORDER_REPLICATE) -> Floats:
    """The last frame's maps (height, width, up to 4), moved to where their cells are now."""
    x, y = positions(size_of(maps)) + vectors
    return cv2.remap(maps, x, y, cv2.INTER_LINEAR, borderMode=outside)


def typical(values: Floats) -> float:
    """The median, of every fourth cell each way."""
    samples = values[1::4, 1::4].flatten()
    samples.partition(samples.size // 2)
    return float(samples[samples.size // 2])


def coarse(values: Floats, reach: int) -> Floats:
    """Means over blocks of 4×4 cells, averaged over `reach` blocks each way."""
    for _ in range(2):
        values = cv2.resize(values, None, fx=0.5, fy=0.5)
    return cv2.blur(values, (reach, reach))


def peak(values: Floats) -> float:
    """The highest mean over an area the size of a small object, which a speck cannot set."""
    return cv2.minMaxLoc(coarse(values, 3))[1]


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, rising evenly to 1 at `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)
