"""Detecting scene cuts, without mistaking pans, fast objects or exposure changes for one.

At a cut both the edges and the colours of most of the picture change, and much more than they
were already changing.
"""

from math import exp
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.arrays import Floats, Picture
from ..runtime.kernels import kernel

f32 = np.float32

_COLUMNS, _ROWS = 24, 16
_TAPS = 3  # samples along each side of a cell
_PAN_ACROSS, _PAN_DOWN = 3, 2  # cells that the picture may move between frames
_HALF_EDGE = 4  # grey levels between cells

_LEAST_EDGE_CHANGE, _EDGE_JUMP, _EDGE_LEAP = 0.6, 0.2, 0.5
_MATCH = 0.45
_LEAST_COLOUR_CHANGE, _COLOUR_FACTOR = 0.2, 1.5
_MEAN_TIME = 0.15  # seconds


class FrameSignature(NamedTuple):
    """A frame reduced to a few cells, and how much the frames before it were changing."""

    edges: Floats
    colours: Floats
    # High at first, so that a shot that begins with fast motion is not cut again at once.
    mean_edge_change: float = 0.45
    mean_colour_change: float = 0.2
    interval: float = 1.0  # seconds since the frame before

    @classmethod
    def of(cls, picture: Picture) -> "FrameSignature":
        return cls(*_describe(cv2.resize(picture, (_TAPS * _COLUMNS, _TAPS * _ROWS))))

    def matches(self, other: "FrameSignature") -> bool:
        """Whether both frames have largely the same edges."""
        return _changes(self.edges, other.edges, self.colours, other.colours)[0] < _MATCH

    def followed_by(self, new: "FrameSignature", elapsed: float) -> tuple["FrameSignature", bool]:
        """The next frame's signature with updated means, and whether there is a cut before it."""
        edges, colours = _changes(self.edges, new.edges, self.colours, new.colours)
        mean_edges, mean_colours = self.mean_edge_change, self.mean_colour_change
        skipped = max(elapsed / self.interval, 1) ** 0.5  # more changes across dropped frames
        new_edges = edges > max(_LEAST_EDGE_CHANGE, mean_edges + _EDGE_JUMP)
        # In a fast pan colours change anyway, but edges that were matching do not stop doing so.
        sudden = (
            colours > _COLOUR_FACTOR * skipped * mean_colours
            or edges > mean_edges + _EDGE_LEAP * skipped
        )
        if new_edges and sudden and colours > _LEAST_COLOUR_CHANGE:
            return new, True
        kept = exp(-elapsed / _MEAN_TIME)
        means = edges + kept * (mean_edges - edges), colours + kept * (mean_colours - colours)
        return FrameSignature(new.edges, new.colours, *means, elapsed), False


@kernel
def _describe(samples: Picture) -> tuple[Floats, Floats]:
    """The soft signs of the steps between cells, and coarser colours against their mean."""
    grey = np.zeros((_ROWS, _COLUMNS), f32)
    colours = np.zeros((_ROWS // 2, _COLUMNS // 2, 3), f32)
    total = f32(0)
    for y in range(_TAPS * _ROWS):
        for column in range(_COLUMNS):
            for channel in range(3):
                level = f32(5)  # so that noise in a black picture does not count as colour
                for tap in range(_TAPS):
                    level += f32(samples[y, _TAPS * column + tap, channel]) * f32(1 / _TAPS)
                grey[y // _TAPS, column] += level * f32(1 / (3 * _TAPS))
                colours[y // (2 * _TAPS), column // 2, channel] += level
                total += level
    flat = colours.reshape(-1)
    for i in range(flat.size):
        flat[i] *= f32(flat.size) / total
    # Margins of zeros let a pan be one offset into the flattened array.
    edges = np.zeros((2, _ROWS + _PAN_DOWN, _COLUMNS + _PAN_ACROSS), f32)
    for y in range(1, _ROWS):
        horizon = f32(0)
        for x in range(1, _COLUMNS):
            across, down = grey[y, x] - grey[y, x - 1], grey[y, x] - grey[y - 1, x]
            edges[0, y, x] = across / (abs(across) + f32(_HALF_EDGE))
            edges[1, y, x] = down / (abs(down) + f32(_HALF_EDGE))
            horizon += edges[1, y, x]
        for x in range(1, _COLUMNS):
            edges[1, y, x] -= f32(0.7 / _COLUMNS) * horizon  # unrelated scenes share horizons
    return edges.reshape(-1), flat


@kernel
def _product(first: Floats, second: Floats) -> float:
    total = f32(0)
    for i in range(min(first.size, second.size)):
        total += first[i] * second[i]
    return float(total)


@kernel
def _changes(
    edges: Floats, new_edges: Floats, colours: Floats, new_colours: Floats
) -> tuple[float, float]:
    """One less the edges' correlation at the best pan, and the median change of colour."""
    best = 0.0
    for down in range(-_PAN_DOWN, _PAN_DOWN + 1):
        for across in range(-_PAN_ACROSS, _PAN_ACROSS + 1):
            offset = down * (_COLUMNS + _PAN_ACROSS) + across
            shared = (1 - abs(down) / (_ROWS - 1)) * (1 - abs(across) / (_COLUMNS - 1))
            product = _product(edges[max(offset, 0) :], new_edges[max(-offset, 0) :])
            best = max(best, product / shared)
    faint = 0.01 * _ROWS * _COLUMNS  # two flat pictures are alike
    energy = (_product(edges, edges) + _product(new_edges, new_edges)) / 2

    counts = np.zeros(100, np.int64)  # of distances, in fiftieths; a sort takes long to compile
    for i in range(0, colours.size, 3):
        distance = 0.0
        for channel in range(i, i + 3):
            distance += abs(colours[channel] - new_colours[channel])
        counts[min(int(50 * distance), counts.size - 1)] += 1
    median, below = 0, counts[0]
    while 6 * below < colours.size:
        median += 1
        below += counts[median]
    return 1 - (best + faint) / (energy + faint), (median + 0.5) / 50
