"""Enlarging a probability map so that its outline follows a larger picture.

Near the outline, the mean colours of the object and of the background are measured. Each large
pixel's log-odds then move towards whichever of the two it resembles. Only that narrow band is
computed, so the cost depends on the outline's length and not on the picture's area.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..box import Box
from ..runtime.kernels import kernel
from .arrays import Bytes, Floats, Picture, Size, read_only, size_of
from .resizing import resized

f32 = np.float32

_PROBABILITIES = (np.arange(256) + 0.5) / 256
_LOG_ODDS = np.log(_PROBABILITIES / (1 - _PROBABILITIES)).astype(f32)
_CERTAIN = 4.0  # log-odds beyond which colour has no influence
_COLOUR_WEIGHT = 9.0  # log-odds that a clear difference of colour is worth
_HALF_CLEAR = 35.0  # the distance between two BGR colours that counts as half clear
_CLUTTER = 3.0  # how much varied colours on either side count against their difference
_UNSURE = 1
_SAMPLED = -2, 0, 1, 3  # cells from the first of a block
_STEPS = 16  # in the table below, for each unit of log-odds
_TABLE_END = 8
_LEVELS = np.rint(255 / (1 + np.exp(-np.arange(-_TABLE_END, _TABLE_END + 1, 1 / _STEPS))))
_LEVELS = _LEVELS.astype(np.uint8)


def matte(picture: Picture, levels: Bytes, size: Size, part: Box | None = None) -> Bytes:
    """8-bit probabilities at `size`, over this `part` of the picture or all of it."""
    if size[0] <= levels.shape[1] or size[1] <= levels.shape[0]:
        return resized(levels, size)
    part = part or Box(0, 0, *size_of(picture))
    if part[2:] != size:
        picture, part = cv2.resize(picture[part.rows_and_columns], size), Box(0, 0, *size)
    # Blurring removes the small map's staircase, and widens the band in which colour decides.
    log_odds = cv2.GaussianBlur(cv2.LUT(levels, _LOG_ODDS), (3, 3), 0.6)
    rows = read_only(picture.reshape(len(picture), -1)[part.y : part.y + part.height])
    squares, large = _squares(log_odds), np.empty(size[::-1], np.uint8)
    models = _colour_models(read_only(levels), rows, part.x, part.width, squares)
    _enlarge(log_odds, squares, models, rows, 3 * part.x, _LEVELS, large)
    return large


@kernel
def _squares(log_odds: Floats) -> Bytes:
    """For the square between each four cells: 255 if all are surely inside, 0 if outside."""
    squares = np.zeros(log_odds.shape, np.uint8)
    for y in range(len(log_odds) - 1):
        above, below, row = log_odds[y], log_odds[y + 1], squares[y]
        for x in range(row.size - 1):
            a, b, c, d = above[x], above[x + 1], below[x], below[x + 1]
            is_in = (a > _CERTAIN) & (b > _CERTAIN) & (c > _CERTAIN) & (d > _CERTAIN)
            is_out = (a < -_CERTAIN) & (b < -_CERTAIN) & (c < -_CERTAIN) & (d < -_CERTAIN)
            row[x] = 255 if is_in else 0 if is_out else _UNSURE
    return squares


@kernel
def _colour_models(levels: Bytes, picture: Bytes, left: int, span: int, squares: Bytes) -> Floats:
    """For each block of 2×2 cells: a linear function of BGR that tells the two sides apart.

    The cells cover `span` pixels of `picture`'s flat rows, from `left` on.
    """
    height, width = levels.shape
    models = np.zeros(((height + 1) // 2, (width + 1) // 2, 4), f32)
    places = np.empty(width, np.uint64)
    for x in range(width):
        places[x] = 3 * (left + (2 * x + 1) * span // (2 * width))
    is_unsure = np.zeros(width + 2, np.uint8)  # in any square that touches this row of blocks
    for y in range(models.shape[0]):
        is_unsure[:] = 0
        for line in range(max(2 * y - 1, 0), min(2 * y + 2, height)):
            for x in range(width):
                is_unsure[x + 1] |= squares[line, x] == _UNSURE
        for x in range(models.shape[1]):
            if not (is_unsure[2 * x] | is_unsure[2 * x + 1] | is_unsure[2 * x + 2]):
                continue
            n1 = b1 = g1 = r1 = n0 = b0 = g0 = r0 = squares1 = squares0 = f32(0)
            for down in _SAMPLED:
                row = min(max(2 * y + down, 0), height - 1)
                pixels = np.uint64((2 * row + 1) * len(picture) // (2 * height))
                for across in _SAMPLED:
                    column = np.uint32(min(max(2 * x + across, 0), width - 1))
                    sign = f32(levels[np.uint64(row), column]) * f32(2 / 255) - f32(1)
                    weight = sign * sign * sign * sign  # doubtful cells belong to neither side
                    inside, outside = (weight, f32(0)) if sign > 0 else (f32(0), weight)
                    at, one = places[column], np.uint64(1)
                    b, g = f32(picture[pixels, at]), f32(picture[pixels, at + one])
                    r = f32(picture[pixels, at + one + one])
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
            models[y, x, 0], models[y, x, 1], models[y, x, 2] = scale * b, scale * g, scale * r
            models[y, x, 3] = f32(-0.5) * scale * (b * (b0 + b1) + g * (g0 + g1) + r * (r0 + r1))
    return models


@kernel
def _enlarge(
    log_odds: Floats,
    squares: Bytes,
    models: Floats,
    picture: Bytes,
    offset: int,
    table: Bytes,
    large: Bytes,
) -> None:
    """Fill `large`, a row of squares at a time. `picture`'s flat rows begin at `offset`."""
    height, width = large.shape
    tops, downs = _centres(height, log_odds.shape[0])
    lefts, acrosses = _centres(width, log_odds.shape[1])
    # For each pixel of an unsure square: its column, and the models above and below it. Gathered
    # like this, the arithmetic vectorizes.
    columns, ends = np.empty(width, np.uint32), np.empty((10, width), f32)
    colours, places = np.empty((3, width), f32), np.empty(width, np.int32)
    certain, last = np.empty(width, np.uint8), log_odds.shape[1] - 1
    for y in range(len(log_odds) - 1):
        count = end = 0
        while end < last:  # a run of like squares at a time
            start, kind = end, squares[y, end]
            while end < last and squares[y, np.uint64(end)] == kind:
                end += 1
            certain[lefts[start] : lefts[end]] = kind
            if kind != _UNSURE:
                continue
            for x in range(start, end):
                first, second = np.uint64(x // 2), np.uint64((x + 1) // 2)
                for column in range(lefts[x], lefts[x + 1]):
                    at, across = np.uint64(count), acrosses[np.uint64(column)]
                    for side in range(2):
                        line = np.uint64(y + side)
                        left, right = log_odds[line, np.uint64(x)], log_odds[line, np.uint64(x + 1)]
                        ends[side, at] = left + across * (right - left)
                        for i in range(4):
                            left, right = models[line >> 1, first, i], models[line >> 1, second, i]
                            ends[2 * i + 2 + side, at] = left + across * (right - left)
                    columns[at], count = column, count + 1
        for row in range(tops[y], tops[y + 1]):
            source, target = picture[row, offset:], large[row]
            for i in range(count):
                for channel in range(3):
                    colours[channel, i] = source[np.uint64(3) * columns[i] + np.uint64(channel)]
            _place_in_table(ends, downs[row], colours, places[:count])
            for column in range(width):
                target[column] = certain[column]
            for i in range(count):
                target[columns[i]] = table[np.uint32(places[i])]


@kernel
def _centres(count: int, cells: int) -> tuple[NDArray[np.int64], Floats]:
    """Along one axis: the first pixel past each cell's centre, and how far past it each one is."""
    starts, fractions = np.full(cells, count), np.empty(count, f32)
    for pixel in range(count - 1, -1, -1):
        place = min(max((pixel + 0.5) * cells / count - 0.5, 0), cells - 1.001)
        starts[int(place)], fractions[pixel] = pixel, place - int(place)
    return starts, fractions


@kernel
def _place_in_table(
    ends: Floats, down: np.float32, colours: Floats, places: NDArray[np.int32]
) -> None:
    up = f32(1) - down
    for i in range(places.size):
        side = up * ends[8, i] + down * ends[9, i]
        for channel in range(3):
            weight = up * ends[2 * channel + 2, i] + down * ends[2 * channel + 3, i]
            side += weight * colours[channel, i]
        log_odds = up * ends[0, i] + down * ends[1, i]
        sureness = log_odds * log_odds * f32(1 / _CERTAIN**2)
        doubt = max(f32(1) - sureness * sureness, f32(0))
        log_odds += f32(_COLOUR_WEIGHT) * doubt * min(max(side, f32(-1)), f32(1))
        log_odds = min(max(log_odds, f32(-_TABLE_END)), f32(_TABLE_END))
        places[i] = np.int32((log_odds + f32(_TABLE_END)) * f32(_STEPS) + f32(0.5))
