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

    The edge weights are computed once, so keep one for as many maps as share the guide. Use it
    from one thread at a time.
    """

    def __init__(self, guide: Picture, edge_scale: float = EDGE_SCALE) -> None:
        self._size = width, height = size_of(guide)
        # One block, which the allocator keeps. It would hand several back to the system each time.
        down, across, flipped, self._ratios = np.empty((4, width * height), f32)
        blue, green, red = (plane.ravel() for plane in cv2.split(guide))
        for step, weights in ((width, down), (1, flipped)):
            _weights(blue, green, red, step, f32(1 / (255 * edge_scale)), weights)
        self._down, self._flipped = down.reshape(height, width), flipped.reshape(width, height)
        self._across = cv2.transpose(flipped.reshape(height, width), across.reshape(width, height))
        self._down[-1] = self._across[-1] = 0

    def upsample(self, coarse: Floats, strength: float = STRENGTH) -> Floats:
        """Enlarge a float32 map of any size to the guide's, and smooth it. Returns a new map."""
        values, flipped = cv2.resize(coarse, self._size), self._flipped
        for weight in _ROUND_WEIGHTS:
            # Columns are solved all at once, which vectorizes, so rows are turned into columns.
            cv2.transpose(values, flipped)
            _solve_columns(flipped, self._across, f32(weight * strength), self._ratios)
            cv2.transpose(flipped, values)
            _solve_columns(values, self._down, f32(weight * strength), self._ratios)
        return values


@kernel
def _weights(
    blue: Bytes, green: Bytes, red: Bytes, step: int, falloff: np.float32, weights: Floats
) -> None:
    """exp(-falloff · colour distance) from each pixel of flat planes to the one `step` after it."""
    next_blue, next_green, next_red = blue[step:], green[step:], red[step:]
    for i in range(next_blue.size):
        b = f32(blue[i]) - f32(next_blue[i])
        g = f32(green[i]) - f32(next_green[i])
        r = f32(red[i]) - f32(next_red[i])
        # exp(-32x) as a series and five squarings, since a call to exp would not vectorize.
        x = min(np.sqrt(b * b + g * g + r * r) * falloff * f32(1 / 32), f32(0.75))
        weight = f32(1) - x * (f32(1) - x * (f32(0.5) - x * (f32(1 / 6) - x * f32(1 / 26))))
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
