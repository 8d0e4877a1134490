"""The minimum barrier distance to the border (Zhang et al., 2015).

A path's barrier is its highest value less its lowest. Background is joined to the border by
paths with low barriers, however long they are; an object is not.
"""

import numpy as np

from ..kernels import kernel
from ..pictures import Floats

_SCANS = 3
_UNREACHED = 1e9


def barrier_distance(planes: Floats) -> Floats:
    """Each plane's barrier distance to the border: float32 (planes, height, width) in and out."""
    high, low = planes.copy(), planes.copy()
    high[:, 1:-1, 1:-1] = _UNREACHED
    _scan(planes, high, low)
    return high - low


@kernel
def _scan(planes: Floats, high: Floats, low: Floats) -> None:
    count, height, width = planes.shape
    for scan in range(_SCANS):
        step = 1 - 2 * (scan % 2)
        for row in range(1, height - 1):
            y = row if step > 0 else height - 1 - row
            for column in range(1, width - 1):
                x = column if step > 0 else width - 1 - column
                for p in range(count):
                    value = planes[p, y, x]
                    for v, u in ((y - step, x), (y, x - step)):
                        top, bottom = max(high[p, v, u], value), min(low[p, v, u], value)
                        if top - bottom < high[p, y, x] - low[p, y, x]:
                            high[p, y, x], low[p, y, x] = top, bottom
