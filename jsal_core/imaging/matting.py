"""Enlarging a probability map so that its outline follows a larger picture.

Near the outline, the mean colours of the object and of the background are measured on the small
picture. Each large pixel's log-odds then move towards whichever of the two it resembles. Only that
narrow band is computed, so the cost depends on the outline's length and not on the picture's area.
"""

import cv2
import numpy as np

from ..runtime.kernels import kernel
from .arrays import Bytes, Floats, Picture, Size, read_only, size_of
from .resizing import resized

f32 = np.float32

_PROBABILITIES = (np.arange(256) + 0.5) / 256
_LOG_ODDS = np.log(_PROBABILITIES / (1 - _PROBABILITIES)).astype(f32)
_CERTAIN = 5.5  # log-odds beyond which colour has no influence
_COLOUR_WEIGHT = 9.0  # log-odds that a clear difference of colour is worth
_HALF_CLEAR = 35.0  # the distance between two BGR colours that counts as half clear
_CLUTTER = 3.0  # how much varied colours on either side count against their difference
_STEPS = 16  # in the table below, for each unit of log-odds
_TABLE_END = 8
_LEVELS = np.rint(255 / (1 + np.exp(-np.arange(-_TABLE_END, _TABLE_END + 1, 1 / _STEPS))))
_LEVELS = _LEVELS.astype(np.uint8)


def matte(guide: Picture, picture: Picture, levels: Bytes, size: Size) -> Bytes:
    """8-bit probabilities at `size`. `guide` is `picture` shrunk to the size of `levels`."""
    if size[0] <= levels.shape[1] or size[1] <= levels.shape[0]:
        return resized(levels, size)
    # Blurring removes the small map's staircase, and widens the band in which colour decides.
    log_odds = cv2.GaussianBlur(cv2.LUT(levels, _LOG_ODDS), (3, 3), 0.6)
    large = cv2.resize(levels, size)
    square = np.ones((3, 3), np.uint8)
    band = (cv2.erode(log_odds, square) < _CERTAIN) & (cv2.dilate(log_odds, square) > -_CERTAIN)
    models = _colour_models(read_only(levels), read_only(guide), log_odds, band)
    rows, columns = (
        _centres(n, m, k) for n, m, k in zip(large.shape, levels.shape, picture.shape, strict=False)
    )
    flat = read_only(picture.reshape(len(picture), -1))
    _refine(models, flat, *rows, *columns, size_of(picture) == size, _LEVELS, large)
    return large


def _centres(count: int, cells: int, pixels: int) -> tuple[Floats, Floats, Floats]:
    """Along one axis: where the output enters each cell, and its places in cells and in pixels."""
    centres = (np.arange(count, dtype=f32) + f32(0.5)) / f32(count)
    in_cells = np.clip(centres * cells - 0.5, 0, cells - 1.001)
    starts = np.searchsorted(in_cells, np.arange(cells, dtype=f32))
    return starts, in_cells, np.clip(centres * pixels - 0.5, 0, pixels - 1)


@kernel
def _colour_models(levels: Bytes, guide: Picture, log_odds: Floats, band: Bytes) -> Floats:
    """For each cell: the log-odds, and a linear function of BGR that tells the two sides apart."""
    height, width = levels.shape
    models = np.zeros((height, width, 5), f32)
    for y in range(height):
        for x in range(width):
            models[y, x, 0] = log_odds[y, x]
            if not band[y, x]:
                continue
            n1 = b1 = g1 = r1 = n0 = b0 = g0 = r0 = squares1 = squares0 = f32(0)
            for row in range(max(y - 3, 0), min(y + 4, height), 2):
                for column in range(max(x - 3, 0), min(x + 4, width), 2):
                    sign = f32(levels[row, column]) * f32(2 / 255) - f32(1)
                    weight = sign * sign * sign * sign  # doubtful cells belong to neither side
                    inside, outside = (weight, f32(0)) if sign > 0 else (f32(0), weight)
                    b, g, r = (
                        f32(guide[row, column, 0]),
                        f32(guide[row, column, 1]),
                        f32(guide[row, column, 2]),
                    )
                    n1, b1, g1, r1 = n1 + inside, b1 + inside * b, g1 + inside * g, r1 + inside * r
                    n0, b0, g0 = n0 + outside, b0 + outside * b, g0 + outside * g
                    r0, square = r0 + outside * r, b * b + g * g + r * r
                    squares1, squares0 = squares1 + inside * square, squares0 + outside * square
            if min(n0, n1) < f32(0.05):
                continue
            b1, g1, r1, b0, g0, r0 = b1 / n1, g1 / n1, r1 / n1, b0 / n0, g0 / n0, r0 / n0
            b, g, r = b1 - b0, g1 - g0, r1 - r0
            variance = squares1 / n1 - (b1 * b1 + g1 * g1 + r1 * r1)
            variance += squares0 / n0 - (b0 * b0 + g0 * g0 + r0 * r0)
            # Plus or minus one at the two mean colours, if they are far apart and not cluttered.
            scale = f32(2) / (
                b * b + g * g + r * r + f32(_HALF_CLEAR**2) + f32(_CLUTTER) * variance
            )
            scale *= min(min(n0, n1) * f32(0.7), f32(1))
            models[y, x, 1], models[y, x, 2], models[y, x, 3] = scale * b, scale * g, scale * r
            models[y, x, 4] = f32(-0.5) * scale * (b * (b0 + b1) + g * (g0 + g1) + r * (r0 + r1))
    return models


@kernel
def _refine(
    models: Floats,
    picture: Bytes,
    tops: Floats,
    cell_rows: Floats,
    rows: Floats,
    lefts: Floats,
    cell_columns: Floats,
    columns: Floats,
    is_same_size: bool,
    table: Bytes,
    large: Bytes,
) -> None:
    """Recompute the pixels of `large` that lie between four cells that are not all certain."""
    start, slope = np.empty(5, f32), np.empty(5, f32)
    for y in range(models.shape[0] - 1):
        for x in range(models.shape[1] - 1):
            corners = models[y, x, 0], models[y, x + 1, 0], models[y + 1, x, 0]
            last = models[y + 1, x + 1, 0]
            if min(min(corners), last) >= _CERTAIN or max(max(corners), last) <= -_CERTAIN:
                continue
            for row in range(tops[y], tops[y + 1]):
                down = cell_rows[row] - f32(y)
                for i in range(5):
                    start[i] = models[y, x, i] + down * (models[y + 1, x, i] - models[y, x, i])
                    end = models[y, x + 1, i]
                    slope[i] = end + down * (models[y + 1, x + 1, i] - end) - start[i]
                for column in range(lefts[x], lefts[x + 1]):
                    across = cell_columns[column] - f32(x)
                    side = start[4] + across * slope[4]
                    for channel in range(3):
                        level = (
                            f32(picture[row, 3 * column + channel])
                            if is_same_size
                            else _sample(picture, rows[row], columns[column], channel)
                        )
                        side += (start[1 + channel] + across * slope[1 + channel]) * level
                    log_odds = start[0] + across * slope[0]
                    doubt = max(f32(1) - log_odds * log_odds * f32(1 / _CERTAIN**2), f32(0))
                    log_odds += f32(_COLOUR_WEIGHT) * doubt * min(max(side, f32(-1)), f32(1))
                    log_odds = min(max(log_odds, f32(-_TABLE_END)), f32(_TABLE_END))
                    large[row, column] = table[int((log_odds + _TABLE_END) * _STEPS + f32(0.5))]


@kernel
def _sample(picture: Bytes, row: np.float32, column: np.float32, channel: int) -> np.float32:
    """One channel of a picture with flattened rows, between its pixels."""
    top, left = int(row), 3 * int(column) + channel
    bottom = min(top + 1, picture.shape[0] - 1)
    right = min(left + 3, picture.shape[1] - 3 + channel)
    across = column - f32(int(column))
    upper = f32(picture[top, left]) * (f32(1) - across) + f32(picture[top, right]) * across
    lower = f32(picture[bottom, left]) * (f32(1) - across) + f32(picture[bottom, right]) * across
    return upper + (row - f32(top)) * (lower - upper)
