"""Keeps the map of a flat or merely noisy picture empty, which normalization would not."""

import numpy as np

from ..imaging.arrays import Bytes, Picture, size_of
from ..imaging.resizing import shrunk
from ..runtime.kernels import kernel

_SIDE = 48
_FAINTEST = 6  # 8-bit levels; anything fainter cannot be told from sensor noise
_NOISE_SPANS = 6  # noise alone stays within this many mean steps between neighbours
_MAX_NOISE = 4  # steps larger than this are texture


def noise_gate(picture: Picture) -> float:
    """0 where nothing stands out from noise, rising to 1 at a plainly visible contrast."""
    width, height = size_of(picture)
    cells = shrunk(picture, (min(width, _SIDE), min(height, _SIDE)))
    contrast, step = _contrast_and_step(cells.reshape(-1))
    noise = _FAINTEST + _NOISE_SPANS * min(step, _MAX_NOISE)
    return min(max((contrast - noise) / _FAINTEST, 0.0), 1.0)


@kernel
def _contrast_and_step(bgr: Bytes) -> tuple[float, float]:
    """The furthest any channel strays from its mean, and the mean step between neighbours."""
    count = bgr.size // 3
    contrast = 0.0
    for channel in range(3):
        total, low, high = np.int64(0), np.int64(255), np.int64(0)
        for i in range(count):
            level = np.int64(bgr[3 * i + channel])
            total, low, high = total + level, min(low, level), max(high, level)
        contrast = max(contrast, high - total / count, total / count - low)
    steps = np.int64(0)
    for i in range(bgr.size - 3):
        steps += abs(np.int64(bgr[i + 3]) - np.int64(bgr[i]))
    return contrast, steps / bgr.size
