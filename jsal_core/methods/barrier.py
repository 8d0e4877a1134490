"""What lies in the way between a cell and the border, or between a cell and other cells.

Background is joined to the border by paths that cross no strong edge; an object is not.
"""

import numpy as np

from ..imaging.arrays import Floats
from ..runtime.kernels import kernel

UNREACHED = 1e6
_BARRIER_SCANS = 3
_GEODESIC_ROUNDS = 2


def barrier_distance(planes: Floats, *, open_bottom: bool = False) -> Floats:
    """Each plane's minimum barrier distance to the border (Zhang et al., 2015).

    A path's barrier is its highest value less its lowest. With `open_bottom`, paths may not end
    on the bottom edge, where people stand. Float32 (planes, height, width) in and out.
    """
    high, low = planes.copy(), planes.copy()
    high[:, 1 : None if open_bottom else -1, 1:-1] = UNREACHED
    _scan_barriers(planes, high, low)
    return high - low


def colour_steps(lab: Floats) -> Floats:
    """Two planes: each cell's colour distance to the one above, and to the one on its left."""
    steps = np.zeros((2, *lab.shape[1:]), np.float32)
    for step, change in (
        (steps[0, 1:], lab[:, 1:] - lab[:, :-1]),
        (steps[1, :, 1:], lab[:, :, 1:] - lab[:, :, :-1]),
    ):
        np.einsum("cyx,cyx->yx", change, change, out=step)
    return np.sqrt(steps, out=steps)


def geodesic_distance(start: Floats, steps: Floats) -> Floats:
    """The least, over all cells, of their `start` plus the `steps` on the way from there.

    Only paths with a few turns are tried, which is all but exact on a small grid.
    """
    distance = start.copy()
    _sweep_geodesics(distance, steps[0], steps[1])
    return distance


def enclosure(vertical: Floats, horizontal: Floats) -> Floats:
    """Four planes: the peak of `vertical` straight above each cell and straight below it, then
    the lower and the higher of the peaks of `horizontal` to its two sides. A cell sees itself."""
    peaks = np.array((vertical, vertical, horizontal, horizontal))
    _running_peaks(peaks)
    return peaks


@kernel
def _scan_barriers(planes: Floats, high: Floats, low: Floats) -> None:
    count, height, width = planes.shape
    for scan in range(_BARRIER_SCANS):
        step = 1 - 2 * (scan % 2)
        for row in range(1, height):
            y = row if step > 0 else height - row
            before = min(y - step, height - 1)
            for column in range(1, width - 1):
                x = column if step > 0 else width - 1 - column
                for p in range(count):
                    value, top, bottom = planes[p, y, x], high[p, y, x], low[p, y, x]
                    for v, u in ((before, x), (y, x - step)):
                        new_top, new_bottom = max(high[p, v, u], value), min(low[p, v, u], value)
                        lower = new_top - new_bottom < top - bottom
                        top, bottom = new_top if lower else top, new_bottom if lower else bottom
                    high[p, y, x], low[p, y, x] = top, bottom


@kernel
def _sweep_geodesics(distance: Floats, down: Floats, across: Floats) -> None:
    height, width = distance.shape
    for _ in range(_GEODESIC_ROUNDS):
        for y in range(1, height):
            for x in range(width):
                distance[y, x] = min(distance[y, x], distance[y - 1, x] + down[y, x])
        for y in range(height - 1, 0, -1):
            for x in range(width):
                distance[y - 1, x] = min(distance[y - 1, x], distance[y, x] + down[y, x])
        for x in range(1, width):
            for y in range(height):
                distance[y, x] = min(distance[y, x], distance[y, x - 1] + across[y, x])
        for x in range(width - 1, 0, -1):
            for y in range(height):
                distance[y, x - 1] = min(distance[y, x - 1], distance[y, x] + across[y, x])


@kernel
def _running_peaks(peaks: Floats) -> None:
    above, below, left, right = peaks[0], peaks[1], peaks[2], peaks[3]
    height, width = above.shape
    for y in range(1, height):
        for x in range(width):
            above[y, x] = max(above[y, x], above[y - 1, x])
            below[-1 - y, x] = max(below[-1 - y, x], below[-y, x])
    for y in range(height):
        for x in range(1, width):
            left[y, x] = max(left[y, x], left[y, x - 1])
            right[y, -1 - x] = max(right[y, -1 - x], right[y, -x])
        for x in range(width):
            left[y, x], right[y, x] = min(left[y, x], right[y, x]), max(left[y, x], right[y, x])
