"""What the Locator found in one frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .box import Box
from .imaging.arrays import Bytes, Mask, Size, read_only
from .imaging.resizing import resized
from .tracking.regions import Segmentation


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
    _segmentation: Segmentation = field(repr=False)  # at the method's own size
    _main_labels: tuple[int, ...] = field(repr=False)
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
        return read_only(resized(self._segmentation.saliency, size))

    def mask_at(self, size: Size) -> Mask:
        """The main object's mask at any (width, height); empty while the object is hidden."""
        return read_only(self._segmentation.mask(self._main_labels, size))
