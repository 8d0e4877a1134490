"""Joint upsampling with the Fast Global Smoother (Min et al., 2014)."""

import cv2
import numpy as np

from ..runtime.kernels import kernel
from .arrays import Bytes, Floats, Picture, size_of

f32 = np.float32

STRENGTH = 100.0  # the paper's λ, in pixels of the guide
EDGE_SCALE = 0.03  # its σ, as a fraction of the colour range
_ROUND_WEIGHTS = tuple(1.5 * 4 ** (3 - t) / 63 for t in (1, 2, 3))


class Smoother:
    """Spreads values over a guide picture, but not across its edges.

    The edge weights are computed once, so keep one for as many maps as share the guide.
    """

    def __init__(self, guide: Picture, edge_scale: float = EDGE_SCALE) -> None:
        self._size = size_of(guide)
        self._down, across = np.empty(guide.shape[:2], f32), np.empty(guide.shape[:2], f32)
        colours, falloff = guide.reshape(-1), f32(1 / (255 * edge_scale))
        row = 3 * self._size[0]
        _weights(colours[:-row], colours[row:], falloff, self._down.reshape(-1))
        _weights(colours[:-3], colours[3:], falloff, across.reshape(-1))
        self._across = cv2.transpose(across)
        self._down[-1] = self._across[-1] = 0

    def upsample(self, coarse: Floats, strength: float = STRENGTH) -> Floats:
        """Enlarge a float32 map of any size to the guide's, and smooth it. Returns a new map."""
        values = cv2.resize(coarse, self._size)
        flipped = np.empty_like(self._across)
        scratch = np.empty(values.size, f32)
        for weight in _ROUND_WEIGHTS:
            # Columns are solved all at once, which vectorizes, so rows are turned into columns.
            cv2.transpose(values, flipped)
            _solve_columns(flipped, self._across, f32(weight * strength), scratch)
            cv2.transpose(flipped, values)
            _solve_columns(values, self._down, f32(weight * strength), scratch)
        return values


@kernel
def _weights(here: Bytes, there: Bytes, falloff: np.float32, weights: Floats) -> None:
    """exp(-falloff · colour distance) for two flat runs of BGR pixels."""
    for i in range(here.size // 3):
        b = f32(here[3 * i]) - f32(there[3 * i])
        g = f32(here[3 * i + 1]) - f32(there[3 * i + 1])
        r = f32(here[3 * i + 2]) - f32(there[3 * i + 2])
        # exp(-32x) as a series and five squarings, since a call to exp would not vectorize.
        x = min(np.sqrt(b * b + g * g + r * r) * falloff * f32(1 / 32), f32(0.75))
        tail = f32(1 / 6) - x * (f32(1 / 24) - x * f32(1 / 120))
        weight = f32(1) - x * (f32(1) - x * (f32(0.5) - x * tail))
        for _ in range(5):
            weight *= weight
        weights[i] = weight


@kernel
def _solve_columns(values: Floats, weights: Floats, strength: np.float32, scratch: Floats) -> None:
    """Thomas's algorithm down every column, in place. `weights[y]` joins rows y and y + 1."""
    height, width = values.shape
    ratios = scratch.reshape(height, width)
    carried = np.zeros(width, f32)  # the row above's fraction of the diagonal
    pulled = np.zeros(width, f32)  # and of the right-hand side
    for y in range(height):
        for x in range(width):
            link = strength * weights[y, x]
            own = f32(1) + carried[x]
            inverse = f32(1) / (own + link)
            values[y, x] = value = (values[y, x] + pulled[x]) * inverse
            ratios[y, x] = link * inverse
            carried[x] = link * inverse * own
            pulled[x] = link * value
    for y in range(height - 2, -1, -1):
        _substitute(values[y], ratios[y], values[y + 1])


@kernel
def _substitute(row: Floats, ratio: Floats, below: Floats) -> None:
    """On its own, because LLVM does not vectorize this within a loop that counts down."""
    for x in range(row.size):
        row[x] += ratio[x] * below[x]
