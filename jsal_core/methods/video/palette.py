"""A picture's colours as bins, for learning which of them belong to the object."""

import numpy as np
from numpy.typing import NDArray

from ...imaging.arrays import Floats, Picture
from ...imaging.colour import to_lab
from ...runtime.kernels import kernel

f32 = np.float32

_LIGHTS, _HUES = 12, 16  # bins along L, and along each of a and b
BINS = _LIGHTS * _HUES * _HUES


class Palette:
    """The CIELAB bin of every pixel of one picture."""

    def __init__(self, picture: Picture) -> None:
        self._shape = picture.shape[:2]
        self._bins = _binned(to_lab(picture).reshape(3, -1))

    def tally(self, weights: Floats) -> Floats:
        """A float32 map's sum over each bin."""
        return _tally(self._bins, weights.reshape(-1))

    def paint(self, table: Floats) -> Floats:
        """The map that gives each pixel its bin's value."""
        return table.take(self._bins).reshape(self._shape)


@kernel
def _hue_bin(value: np.float32) -> np.int32:
    """Bins are finest near grey, where most of any scene lies."""
    return np.int32(f32(_HUES / 2) + f32(0.4) + f32(9) * value / (abs(value) + f32(25)))


@kernel
def _binned(lab: Floats) -> NDArray[np.intp]:
    bins = np.empty(lab.shape[1], np.intp)
    for i in range(bins.size):
        light = min(max(int(lab[0, i] * f32(_LIGHTS / 100)), 0), _LIGHTS - 1)
        green_red = min(max(int(_hue_bin(lab[1, i])), 0), _HUES - 1)
        blue_yellow = min(max(int(_hue_bin(lab[2, i])), 0), _HUES - 1)
        bins[i] = (light * _HUES + green_red) * _HUES + blue_yellow
    return bins


@kernel
def _tally(bins: NDArray[np.intp], weights: Floats) -> Floats:
    sums = np.zeros(BINS, f32)
    for i in range(bins.size):
        sums[bins[i]] += weights[i]
    return sums
