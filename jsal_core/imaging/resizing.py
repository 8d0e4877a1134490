"""Shrinking and enlarging images."""

from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ..box import Box
from ..runtime.kernels import kernel
from .arrays import Bytes, Picture, Size, read_only, size_of

u64 = np.uint64

# Source pixels read for a shrunk one: enough to average noise away. Rows cost memory traffic.
_MOST_ROWS, _MOST_COLUMNS = 4, 8
_NEARLY = 0.985  # a crop's sides are rounded to even numbers, which changes its shape this much


def scaled(size: Size, factor: float) -> Size:
    """`size` times `factor`, and at least one pixel each way."""
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def limited(size: Size, longest_side: int) -> Size:
    """`size`, scaled down if a side is longer than `longest_side`."""
    return scaled(size, min(1, longest_side / max(size)))


def fit(size: Size, limit: Size) -> Size:
    """`size`, scaled to fit in `limit`. One of nearly that shape fills it."""
    inner = scaled(size, min(limit[0] / size[0], limit[1] / size[1]))
    return limit if min(inner[0] / limit[0], inner[1] / limit[1]) > _NEARLY else inner


def padded(image: NDArray[Any], size: Size) -> NDArray[Any]:
    """`image` in the middle of `size`, between black bars."""
    across, down = size[0] - image.shape[1], size[1] - image.shape[0]
    bars = down // 2, down - down // 2, across // 2, across - across // 2
    return cv2.copyMakeBorder(image, *bars, cv2.BORDER_CONSTANT) if across or down else image


def resized(image: NDArray[Any], size: Size) -> NDArray[Any]:
    """`image` at `size`, bilinearly; `image` itself if it has that size."""
    return image if size_of(image) == size else cv2.resize(image, size)


def resized_levels(levels: Bytes, size: Size) -> Bytes:
    """As `resized`, to within one level, and two to four times as fast for a large `size`."""
    if size_of(levels) == size:
        return levels
    for length in size:  # mixing rows vectorizes, so the columns are turned into rows first
        levels = _with_rows(cv2.transpose(levels), length)
    return levels


def enlarged(picture: Picture, size: Size) -> Picture:
    """A new picture like `resized`'s, several times as fast if `size` is many times larger."""
    rows = resized(picture, (size[0], len(picture))).reshape(len(picture), -1)
    return _with_rows(rows, size[1]).reshape(size[1], size[0], 3)


def shrunk(picture: Picture, size: Size, part: Box | None = None) -> Picture:
    """A new contiguous BGR picture of `size`, each pixel the mean of those it covers in `part`.

    Close to OpenCV's INTER_AREA and many times faster: it takes whole source pixels, and at
    most 8×4 of them.
    """
    part = part or Box(0, 0, *size_of(picture))
    if part.width <= 2 * size[0] and part.height <= 2 * size[1]:
        return cv2.resize(picture[part.rows_and_columns], size)  # bilinear misses no pixel here
    small = np.empty((size[1], size[0], 4), np.uint8)
    rows = read_only(picture.reshape(len(picture), -1)[part.y : part.y + part.height])
    _box_means(rows, part.x, part.width, small.reshape(size[1], -1))
    return cv2.cvtColor(small, cv2.COLOR_BGRA2BGR)


def _with_rows(levels: Bytes, count: int) -> Bytes:
    # Not in the kernel: NumPy asks for huge pages, which are quicker to fill, and numba does not.
    mixed = np.empty((count, levels.shape[1]), np.uint8)
    _mix_rows(levels, mixed)
    return mixed


@kernel
def _mix_rows(levels: Bytes, mixed: Bytes) -> None:
    u16, last, count = np.uint16, len(levels) - 1, len(mixed)
    for y in range(count):
        place = min(max((y + 0.5) * len(levels) / count - 0.5, 0), last)
        row, above, below = mixed[y], levels[int(place)], levels[min(int(place) + 1, last)]
        down = u16(256 * (place - int(place)) + 0.5)
        up = u16(256 - down)
        for x in range(row.size):
            row[x] = u16(u16(above[x] * up) + u16(below[x] * down) + u16(128)) >> u16(8)


@kernel
def _taps(length: int, count: int, most: np.int64) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Where each of `count` boxes starts along `length` pixels, and the offsets read in each."""
    span = max(1, int(length / count + 0.5))
    starts = np.empty(count, np.uint32)
    for i in range(count):
        starts[i] = min(max(int((i + 0.5) * length / count - span / 2 + 0.5), 0), length - span)
    offsets = np.empty(min(span, int(most)), np.uint32)
    for i in range(offsets.size):
        offsets[i] = (2 * i + 1) * span // (2 * offsets.size)
    return starts, offsets


@kernel
def _box_means(source: Bytes, left: int, width: int, target: Bytes) -> None:
    """Rows are flat. `target` has a fourth channel, which is of no use."""
    tops, downs = _taps(source.shape[0], target.shape[0], np.int64(_MOST_ROWS))
    lefts, acrosses = _taps(width, target.shape[1] // 4, np.int64(_MOST_COLUMNS))
    memory, boxes = np.zeros(width + 1, u64), np.empty(lefts.size, u64)
    # Each pixel's three 16-bit sums are read as one number, so that one addition does for all.
    column_sums, pixels = memory.view(np.uint16)[: 3 * width], as_strided(memory, (width,), (6,))
    box_sums, starts = boxes.view(np.uint16), downs * np.int64(source.shape[1]) + 3 * left
    scale = np.float32(1 / (downs.size * acrosses.size))
    for y in range(tops.size):
        _add_runs(source[tops[y] :].ravel(), starts, column_sums)
        boxes[:] = 0
        for across in acrosses:
            for x in range(lefts.size):
                boxes[x] += pixels[lefts[x] + across]
        for i in range(box_sums.size):
            target[y, i] = np.int32(np.float32(box_sums[i]) * scale + np.float32(0.5))


@kernel
def _add_runs(values: Bytes, starts: NDArray[np.int64], sums: NDArray[np.uint16]) -> None:
    """The sum of the one to four runs of `values` that begin at `starts`, in one pass."""
    u16, last = np.uint16, starts.size - 1
    a, b = values[starts[0] :], values[starts[min(1, last)] :]
    c, d = values[starts[min(2, last)] :], values[starts[last] :]
    has_b, has_c, has_d = u16(last > 0), u16(last > 1), u16(last > 2)
    for i in range(sums.size):
        sums[i] = a[i] + has_b * b[i] + has_c * c[i] + has_d * d[i]
