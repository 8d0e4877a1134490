"""Keeps the map of a flat or merely noisy picture empty, which normalization would not."""

import cv2

from ..imaging.arrays import Picture, size_of
from ..imaging.resizing import shrunk

_SIDE = 48
_FAINTEST = 6  # 8-bit levels; anything fainter cannot be told from sensor noise
_NOISE_SPANS = 6  # noise alone stays within this many mean steps between neighbours
_MAX_NOISE = 4  # steps larger than this are texture


def noise_gate(picture: Picture) -> float:
    """0 where nothing stands out from noise, rising to 1 at a plainly visible contrast."""
    width, height = size_of(picture)
    cells = shrunk(picture, (min(width, _SIDE), min(height, _SIDE))).reshape(1, -1, 3)
    means = cv2.mean(cells)
    ranges = (cv2.minMaxLoc(channel)[:2] for channel in cv2.split(cells))
    contrast = max(
        max(high - mean, mean - low) for (low, high), mean in zip(ranges, means, strict=False)
    )
    step = cv2.norm(cells[:, 1:], cells[:, :-1], cv2.NORM_L1) / cells.size if cells.size > 3 else 0
    noise = _FAINTEST + _NOISE_SPANS * min(step, _MAX_NOISE)
    return min(max((contrast - noise) / _FAINTEST, 0.0), 1.0)
