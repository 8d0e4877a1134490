"""What the close-up network is told beside the picture. Training draws the same planes."""

from typing import NamedTuple

import numpy as np

from ..imaging.arrays import Floats, Size

PLANES = ("map", "movers", "earlier mask", "clicks on", "clicks off", "box")
_CLICK_RADIUS = 3  # cells from a click at which its plane has fallen to half


class Click(NamedTuple):
    x: float
    y: float
    is_on: bool  # on the object, or else on something that is not part of it


class Prompt(NamedTuple):
    """Maps are 0..1, with a cell for every 2×2 pixels. Places are fractions of the close-up.

    Given a `map`, the network finds all the objects there. Otherwise, the one that is meant.
    """

    map: Floats | None = None
    movers: Floats | None = None
    earlier: Floats | None = None
    clicks: tuple[Click, ...] = ()
    box: tuple[float, ...] | None = None  # left, top, right, bottom

    def planes(self, grid: Size) -> Floats:
        """float32 (`PLANES`, height, width)."""
        width, height = grid
        planes = np.zeros((len(PLANES), height, width), np.float32)
        for plane, given in zip(planes, (self.map, self.movers, self.earlier), strict=False):
            if given is not None:
                plane[:] = given
        columns, rows = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
        for x, y, is_on in self.clicks:
            squared = (columns - x * width) ** 2 + (rows - y * height) ** 2
            plane = planes[PLANES.index("clicks on" if is_on else "clicks off")]
            np.maximum(plane, 2 / (1 + squared / _CLICK_RADIUS**2), out=plane)
        if self.box:
            left, top, right, bottom = np.multiply(self.box, grid * 2)
            across = np.clip(np.minimum(columns - left, right - columns) + 0.5, 0, 1)
            planes[-1] = across * np.clip(np.minimum(rows - top, bottom - rows) + 0.5, 0, 1)
        return planes
