"""Optical flow between two small grey frames: DIS (Kroeger et al., 2016), then refined.

Flow lives on a grid of cells of 2×2 pixels, as planes (2, height, width). It is measured in cells
and points backwards: to where each cell was in the frame before.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Bytes, Floats
from ...runtime.kernels import kernel

f32, u64 = np.float32, np.uint64

_EXPOSURE_ZONES = (6, 4)  # matching exposure by zone also removes flicker and soft shadows
_SMOOTHING = np.array((1, 6, 1), f32) / 8
_ROW_SAMPLES = 31
_BLACK = 8  # grey levels added to both sides of a ratio of brightness
_DAMPING = 10  # squared grey levels a pixel; on flatter cells than this the flow is left as it is


class Flow(NamedTuple):
    vectors: Floats
    gain: Floats  # how much brighter each cell is lit than before
    texture: Floats  # the grey gradient around each cell


def optical_flow(before: Bytes, after: Bytes) -> Flow:
    """The flow between frames of the same even size, at least 32 pixels each way."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(0)
    search.setPatchStride(6)
    search.setGradientDescentIterations(6)
    grid = after.shape[1] // 2, after.shape[0] // 2
    halves = (cv2.resize(frame, grid, interpolation=cv2.INTER_AREA) for frame in (after, before))
    coarse = search.calc(*halves, None)  # type: ignore[call-overload]
    smooth = cv2.sepFilter2D(coarse, -1, _SMOOTHING, _SMOOTHING, borderType=cv2.BORDER_REPLICATE)
    vectors = smooth.transpose(2, 0, 1).copy()

    # DIS's patches blur the object's outline. One Lucas-Kanade step on 5×5 cells restores it.
    warped, target = _warped(before, vectors), after.astype(f32)
    rows = _row_gains(warped, target)
    gain = rows * cv2.resize(
        _zone_brightness(target) / _zone_brightness(warped * rows.repeat(2, axis=0)), grid
    )
    sums = _normal_equations(warped, target, gain)
    for plane in sums:
        cv2.blur(plane, (5, 5), plane)
    texture = _step(sums.reshape(5, -1), vectors.reshape(2, -1)).reshape(gain.shape)
    return Flow(vectors, gain, texture)


def photometric_error(before: Bytes, after: Bytes, vectors: Floats, gain: Floats) -> Floats:
    """Each cell's mean error in grey levels, were `vectors` its true motion."""
    return _mean_errors(_warped(before, vectors), after, gain)


def _row_gains(warped: Floats, target: Floats) -> Floats:
    """For each row of cells. A rolling shutter turns a lamp's flicker into bands of rows."""
    size = _ROW_SAMPLES, len(target) // 2
    ratios = (cv2.resize(target, size) + f32(_BLACK)) / (cv2.resize(warped, size) + f32(_BLACK))
    ratios.sort(axis=1)
    return cv2.blur(ratios[:, _ROW_SAMPLES // 2, None].copy(), (1, 3))


def _zone_brightness(frame: Floats) -> Floats:
    samples = cv2.resize(frame, (8 * _EXPOSURE_ZONES[0], 8 * _EXPOSURE_ZONES[1]))
    return cv2.resize(samples, _EXPOSURE_ZONES, interpolation=cv2.INTER_AREA) + f32(_BLACK)


@kernel
def _warped(frame: Bytes, vectors: Floats) -> Floats:
    """`frame` with each cell fetched from where its vector points; one set of weights a cell."""
    height, width = frame.shape
    warped, levels = np.empty((height, width), f32), frame.ravel().astype(f32)
    one, line = u64(1), u64(width)
    for row in range(height // 2):
        for column in range(width // 2):
            u = min(max(f32(2) * (f32(column) + vectors[0, row, column]), f32(0)), f32(width - 2))
            v = min(max(f32(2) * (f32(row) + vectors[1, row, column]), f32(0)), f32(height - 2))
            x, y = max(min(int(u), width - 3), 0), max(min(int(v), height - 3), 0)
            right, down = u - f32(x), v - f32(y)
            for i in range(2):
                at = u64(y * width + x + i)  # unsigned, or numba would check for a negative index
                top = _lerp(levels[at], levels[at + one], right)
                middle = _lerp(levels[at + line], levels[at + line + one], right)
                bottom = _lerp(levels[at + line + line], levels[at + line + line + one], right)
                warped[2 * row, 2 * column + i] = _lerp(top, middle, down)
                warped[2 * row + 1, 2 * column + i] = _lerp(middle, bottom, down)
    return warped


@kernel
def _lerp(first: np.float32, second: np.float32, weight: np.float32) -> np.float32:
    return first + weight * (second - first)


@kernel
def _mean_errors(warped: Floats, target: Bytes, gain: Floats) -> Floats:
    errors = np.zeros_like(gain)
    for y in range(warped.shape[0]):
        ours, theirs, light, error = warped[y], target[y], gain[y // 2], errors[y // 2]
        for x in range(error.size):
            left = abs(ours[2 * x] * light[x] - f32(theirs[2 * x]))
            right = abs(ours[2 * x + 1] * light[x] - f32(theirs[2 * x + 1]))
            error[x] += f32(0.25) * (left + right)
    return errors


@kernel
def _normal_equations(warped: Floats, target: Floats, gain: Floats) -> Floats:
    """Each cell's means of xx, xy, yy, xe and ye, for gradients x and y and the error e."""
    height, width = target.shape
    sums = np.zeros((5, height // 2, width // 2), f32)
    across, down, error = np.zeros(width, f32), np.empty(width, f32), np.empty(width, f32)
    for y in range(height):
        ours, theirs, light = warped[y], target[y], gain[y // 2]
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width - 2):
            across[x + 1] = f32(0.25) * (ours[x + 2] - ours[x] + theirs[x + 2] - theirs[x])
        for x in range(width):
            rise = warped[below, x] - warped[above, x] + target[below, x] - target[above, x]
            down[x] = f32(0.25) * rise
        for x in range(light.size):
            error[2 * x] = theirs[2 * x] - ours[2 * x] * light[x]
            error[2 * x + 1] = theirs[2 * x + 1] - ours[2 * x + 1] * light[x]
        _add_products(across, across, sums[0, y // 2])
        _add_products(across, down, sums[1, y // 2])
        _add_products(down, down, sums[2, y // 2])
        _add_products(across, error, sums[3, y // 2])
        _add_products(down, error, sums[4, y // 2])
    return sums


@kernel
def _add_products(first: Floats, second: Floats, cells: Floats) -> None:
    for x in range(cells.size):
        cells[x] += f32(0.25) * (
            first[2 * x] * second[2 * x] + first[2 * x + 1] * second[2 * x + 1]
        )


@kernel
def _step(sums: Floats, vectors: Floats) -> Floats:
    """Add each cell's least-squares correction to `vectors`, and return its gradient."""
    texture = np.empty(sums.shape[1], f32)
    for i in range(texture.size):
        xx, xy, yy = sums[0, i] + f32(_DAMPING), sums[1, i], sums[2, i] + f32(_DAMPING)
        to_cells = f32(0.5) / (xx * yy - xy * xy)
        vectors[0, i] += (yy * sums[3, i] - xy * sums[4, i]) * to_cells
        vectors[1, i] += (xx * sums[4, i] - xy * sums[3, i]) * to_cells
        texture[i] = np.sqrt(abs(sums[0, i] + sums[2, i]))
    return texture
