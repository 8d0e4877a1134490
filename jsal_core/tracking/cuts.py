"""Detecting scene cuts, without mistaking pans, fast objects or exposure changes for one.

At a cut both the edges and the colours of most of the picture change, and much more than they
were already changing.
"""

from math import exp
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.arrays import Floats, Picture

f32 = np.float32

_COLUMNS, _ROWS = 24, 16
_TAPS = 3  # samples along each side of a cell
_PAN_ACROSS, _PAN_DOWN = 3, 2  # cells that the picture may move between frames
_HALF_EDGE = 4  # grey levels between cells
_GREY = np.full(3, 1 / 3, f32)
_DOWN, _ACROSS = np.mgrid[-_PAN_DOWN : _PAN_DOWN + 1, -_PAN_ACROSS : _PAN_ACROSS + 1]
_PADDING = np.zeros(_PAN_DOWN * (_COLUMNS + _PAN_ACROSS) + _PAN_ACROSS, f32)
_PAN_OFFSETS = _PADDING.size + _DOWN * (_COLUMNS + _PAN_ACROSS) + _ACROSS
_PAN_OVERLAPS = (1 - abs(_DOWN) / (_ROWS - 1)) * (1 - abs(_ACROSS) / (_COLUMNS - 1))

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
    def of(cls, picture: Picture) -> FrameSignature:
        return cls(*_describe(cv2.resize(picture, (_TAPS * _COLUMNS, _TAPS * _ROWS))))

    def matches(self, other: FrameSignature) -> bool:
        """Whether both frames have largely the same edges."""
        return _changes(self, other)[0] < _MATCH

    def followed_by(self, new: FrameSignature, elapsed: float) -> tuple[FrameSignature, bool]:
        """The next frame's signature with updated means, and whether there is a cut before it."""
        edges, colours = _changes(self, new)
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


def _describe(samples: Picture) -> tuple[Floats, Floats]:
    """The soft signs of the steps between cells, and coarser colours relative to their mean."""
    # The offset keeps noise in a black picture from counting as colour.
    cells = cv2.boxFilter(samples, cv2.CV_32F, (_TAPS, _TAPS))[1::_TAPS, 1::_TAPS] + f32(5)
    colours = cv2.resize(cells, (_COLUMNS // 2, _ROWS // 2))
    grey = (cells.reshape(-1, 3) @ _GREY).reshape(_ROWS, _COLUMNS)
    edges = np.zeros((2, _ROWS + _PAN_DOWN, _COLUMNS + _PAN_ACROSS), f32)
    steps = edges[:, : _ROWS - 1, : _COLUMNS - 1]
    steps[:] = grey[1:, 1:] - np.array((grey[1:, :-1], grey[:-1, 1:]))
    steps /= np.abs(steps) + _HALF_EDGE
    steps[1] -= steps[1].sum(axis=1, keepdims=True) * (0.7 / _COLUMNS)  # scenes share horizons
    return edges.ravel(), colours / f32(sum(cv2.mean(colours)) / 3)


def _changes(first: FrameSignature, second: FrameSignature) -> tuple[float, float]:
    """One less the edges' correlation at the best pan, and the median change of colour."""
    # The margins of zeros make each pan one offset into the flattened edges.
    products = np.correlate(np.concatenate((_PADDING, first.edges, _PADDING)), second.edges)
    best = max(float((products[_PAN_OFFSETS] / _PAN_OVERLAPS).max()), 0)
    faint = 0.01 * _ROWS * _COLUMNS  # two flat pictures are alike
    energy = float(first.edges @ first.edges + second.edges @ second.edges) / 2
    distances = np.sort(cv2.absdiff(first.colours, second.colours).reshape(-1, 3) @ _GREY) * 3
    return 1 - (best + faint) / (energy + faint), float(distances[(distances.size - 1) // 2])
