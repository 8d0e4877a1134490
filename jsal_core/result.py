"""What the Locator found in one frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from .locating.box import Box
from .pictures import Bytes, Mask, Size, read_only, resized


@dataclass(frozen=True)
class SalientObject:
    """One tracked object. `score` is in 0..1; `trail` is its recent centres, oldest first."""

    id: int
    box: Box
    score: float
    trail: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, eq=False)
class Result:
    """Never changes, and may be read from any thread. Large parts are computed on first use."""

    size: Size
    objects: tuple[SalientObject, ...]  # the main one first
    starts_shot: bool  # nothing was carried over: a first frame, a cut, a gap or a new size
    _map: Bytes = field(repr=False)  # at the method's own size
    _level: int = field(repr=False)
    _main_pixels: Mask | None = field(repr=False)
    stages: Mapping[str, Bytes] = field(repr=False)  # empty unless `Locator.keep_stages`

    @property
    def box(self) -> Box | None:
        """The main object's box, or None if there is no object."""
        return self.objects[0].box if self.objects else None

    @cached_property
    def saliency(self) -> Bytes:
        """uint8 (height, width), read-only."""
        return self.saliency_at(self.size)

    @cached_property
    def mask(self) -> Mask:
        """bool (height, width), read-only: the main object."""
        return self.mask_at(self.size)

    def saliency_at(self, size: Size) -> Bytes:
        """The map at any (width, height), without the cost of the full-size one."""
        return read_only(resized(self._map, size))

    def mask_at(self, size: Size) -> Mask:
        """The main object's mask at any (width, height)."""
        if self._main_pixels is None:
            return read_only(np.zeros(size[::-1], bool))
        # Cutting after enlarging gives a smooth outline; the rim keeps the slope it is cut on.
        with_rim = cv2.dilate(self._main_pixels.view(np.uint8), np.ones((3, 3), np.uint8))
        alone = np.where(self._main_pixels, np.maximum(self._map, self._level + 1), self._map)
        return read_only(resized(alone * with_rim, size) > self._level)
