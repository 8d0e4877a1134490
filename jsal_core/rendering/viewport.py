"""Which part of a picture is shown, and at what size."""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from ..box import Box
from ..imaging.arrays import Bytes, Floats, Picture, Size, size_of
from ..imaging.resizing import limited, resized, scaled, shrunk

_LARGEST_LAYER = 2048
_LEAST_BILINEAR = 0.45  # below this scale it would skip enough pixels to shimmer


@dataclass(frozen=True)
class Viewport:
    """The `region` of a picture of size `whole`, shown at `size`."""

    whole: Size
    region: Box
    size: Size

    @classmethod
    def of(cls, whole: Size, region: Box | None = None, limit: Size | None = None) -> Viewport:
        """By default the whole picture at its own size; with `limit`, as large as fits in it."""
        region = region or Box(0, 0, *whole)
        factor = min(limit[0] / region.width, limit[1] / region.height) if limit else 1
        return cls(whole, region, scaled((region.width, region.height), factor))

    @property
    def scale(self) -> float:
        return self.size[0] / self.region.width

    @property
    def is_whole(self) -> bool:
        return (self.region.width, self.region.height) == self.whole

    @property
    def layer_size(self) -> Size:
        """A size at which a layer over the whole picture has all the detail that can be seen."""
        if self.is_whole:
            return self.size
        return limited(scaled(self.whole, self.scale), _LARGEST_LAYER)

    def picture(self, picture: Picture) -> Picture:
        """The region at the shown size; may be `picture` itself."""
        if self.scale >= _LEAST_BILINEAR:
            return np.ascontiguousarray(resized(picture[self.region.rows_and_columns], self.size))
        step, (width, height) = ceil(0.5 / self.scale), self.region[2:]
        smaller = max(1, width // step), max(1, height // step)
        return resized(shrunk(picture, smaller, self.region), self.size)

    def layer(self, layer: Bytes) -> Bytes:
        """The shown part of a layer of any size that covers the whole picture."""
        if self.is_whole:
            return resized(layer, self.size)
        density = np.divide(size_of(layer), self.whole)
        step = density * self.region[2:] / self.size
        origin = density * self.region[:2] + step / 2 - 0.5
        to_layer = np.array([[step[0], 0, origin[0]], [0, step[1], origin[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(layer, to_layer, self.size, None, flags, cv2.BORDER_REPLICATE)

    def layer_to_shown(self, points: Floats, mirror: bool) -> Floats:
        """Whole pixels (..., 2) of a layer of `layer_size`, as shown pixels."""
        in_picture = (points + 0.5) * np.divide(self.whole, self.layer_size) - self.region[:2]
        shown = in_picture * np.divide(self.size, self.region[2:])
        return (shown * (-1, 1) + (self.size[0], 0) if mirror else shown).astype(np.int32)

    def to_shown(self, x: float, y: float, mirror: bool) -> tuple[int, int]:
        across = round((x - self.region.x) * self.scale)
        down = round((y - self.region.y) * self.size[1] / self.region.height)
        return self.size[0] - across if mirror else across, down

    def box_edges(self, box: Box, mirror: bool) -> tuple[int, int, int, int]:
        """Where the box is shown: left, top, right and bottom."""
        first, top = self.to_shown(box.x, box.y, mirror)
        second, bottom = self.to_shown(box.x + box.width, box.y + box.height, mirror)
        return min(first, second), top, max(first, second), bottom

    def to_picture(self, x: float, y: float, mirror: bool) -> tuple[float, float]:
        across = self.size[0] - x if mirror else x
        down = y * self.region.height / self.size[1]
        return self.region.x + across / self.scale, self.region.y + down
