"""Scene cuts, told from pans, fast objects and changes of exposure."""

from math import exp
from typing import NamedTuple

import cv2
import numpy as np

from ..kernels import kernel
from ..pictures import Floats, Picture

f32 = np.float32

_COLUMNS, _ROWS = 16, 12
_TAPS = 4  # samples along each side of a cell
_SEARCH = 2  # cells that the picture may move between frames
_LEAST_CHANGE = 0.45
_SUDDEN = 2.0  # a cut is this many times the usual change
_USUAL_TIME = 0.3  # seconds


class Glimpse(NamedTuple):
    """A frame reduced to a few cells, and how much the frames before it were changing."""

    cells: Floats
    usual_change: float = 0.0

    @classmethod
    def of(cls, picture: Picture) -> "Glimpse":
        return cls(_cells(cv2.resize(picture, (_TAPS * _COLUMNS, _TAPS * _ROWS))))

    def followed_by(self, picture: Picture, elapsed: float) -> tuple["Glimpse", bool]:
        """The next frame's glimpse, and whether there is a cut before it."""
        cells = Glimpse.of(picture).cells
        change = _change(self.cells, cells)
        usual = change + (self.usual_change - change) * exp(-elapsed / _USUAL_TIME)
        return Glimpse(cells, usual), change > max(_LEAST_CHANGE, _SUDDEN * self.usual_change)


@kernel
def _cells(samples: Picture) -> Floats:
    cells = np.zeros((_ROWS, _COLUMNS, 3), f32)
    for y in range(_TAPS * _ROWS):
        for x in range(_TAPS * _COLUMNS):
            for channel in range(3):
                cells[y // _TAPS, x // _TAPS, channel] += samples[y, x, channel]
    return cells


@kernel
def _change(before: Floats, after: Floats) -> float:
    mean_before, mean_after = before.mean() + 80, after.mean() + 80
    spread = 0.05
    unexplained = 0.0
    for y in range(_ROWS):
        for x in range(_COLUMNS):
            best = 1e9
            for v in range(max(y - 1, 0), min(y + 2, _ROWS)):
                for u in range(max(x - 1, 0), min(x + 2, _COLUMNS)):
                    d = 0.0
                    for c in range(3):
                        d += abs(
                            (before[v, u, c] + 80) / mean_before
                            - (after[y, x, c] + 80) / mean_after
                        )
                    best = min(best, d)
            unexplained += best > 0.3 + spread
    return unexplained / (_ROWS * _COLUMNS)
