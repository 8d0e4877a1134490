"""The sizes that fusion works at, and warping on its grid of cells."""

from functools import lru_cache

import cv2
import numpy as np

from ...imaging.arrays import Floats, Size, read_only, size_of

MAX_LOG_ODDS = 6.0  # more certainty than this would take too long to revise

# D, and the side of a square with as many pixels as the network's input.
_DOWNSCALES, _SIDES = (0.02, 0.1, 0.2, 1.0), (96, 124, 168, 320)
_STRIDE = 32  # of the networks' deepest layers
_MOST_ELONGATED = 3  # thinner pictures are stretched


@lru_cache(maxsize=32)
def input_size(size: Size, downscale: float) -> Size:
    """The networks' input for a picture of `size`. The grid has a cell for every 2×2 pixels."""
    side = float(np.interp(downscale, _DOWNSCALES, _SIDES))
    stretch = min(max(size[0] / size[1], 1 / _MOST_ELONGATED), _MOST_ELONGATED) ** 0.5
    return rounded((side * stretch, side / stretch))


def rounded(sides: tuple[float, float]) -> Size:
    """The nearest size that the networks take."""
    width, height = (max(2, round(side / _STRIDE)) * _STRIDE for side in sides)
    return width, height


@lru_cache(maxsize=32)
def positions(grid: Size) -> Floats:
    """Each cell's x and y, as planes (2, height, width)."""
    return read_only(np.indices(grid[::-1], np.float32)[::-1].copy())


def warp(maps: Floats, flow: Floats, border: int = cv2.BORDER_REPLICATE) -> Floats:
    """An earlier frame's maps (height, width, up to 4), moved to where their cells are now."""
    x, y = positions(size_of(maps)) + flow
    return cv2.remap(maps, x, y, cv2.INTER_LINEAR, borderMode=border)


def sparse_median(values: Floats) -> float:
    """The median of every fourth cell each way."""
    samples = values[1::4, 1::4].flatten()
    samples.partition(samples.size // 2)
    return float(samples[samples.size // 2])


def clipped(log_odds: Floats) -> Floats:
    return np.clip(log_odds, -MAX_LOG_ODDS, MAX_LOG_ODDS)


def sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))
