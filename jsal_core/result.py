"""What the Locator found in one frame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from types import MappingProxyType

import numpy as np

from .box import Box
from .errors import JsalError
from .imaging.arrays import Bytes, Mask, Size, read_only
from .methods.stages import Stages
from .tracking.regions import Segmentation


@dataclass(frozen=True)
class SalientObject:
    """One tracked object. `score` is in 0..1; `trail` is its recent centres, oldest first."""

    id: int
    box: Box
    score: float
    trail: tuple[tuple[int, int], ...] = ()

    def moved(self, across: int, down: int) -> "SalientObject":
        trail = tuple((x + across, y + down) for x, y in self.trail)
        return SalientObject(self.id, self.box.moved(across, down), self.score, trail)


@dataclass(frozen=True, eq=False)
class Result:
    """Never changes, and may be read from any thread. Large parts are computed on first use."""

    size: Size
    objects: tuple[SalientObject, ...]  # the main one first
    starts_shot: bool  # a first frame, a cut or a new size
    _segmentation: Segmentation = field(repr=False)  # at the method's own size
    _labels: tuple[tuple[int, ...], ...] = field(repr=False)  # of each object's regions
    _stages: Stages = field(repr=False)
    roi: Box | None = None  # the part of the frame that was analysed, if not all of it

    @property
    def stages(self) -> Mapping[str, Bytes]:
        """Title to intermediate picture. Empty unless `Locator.keep_stages`."""
        return MappingProxyType(self._stages)

    def __getstate__(self) -> dict[str, object]:
        """Without the full-size arrays, which can be computed again and must stay read-only."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @property
    def box(self) -> Box | None:
        """The main object's box, or None if there is no object."""
        return self.objects[0].box if self.objects else None

    @property
    def threshold(self) -> float:
        """The saliency, 0..1, above which a pixel belongs to an object in this frame."""
        return self._segmentation.level / 255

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
        found = self._segmentation.map
        return self._in_frame(lambda part: found.resize(found.levels, part), size)

    def mask_at(self, size: Size) -> Mask:
        """The main object's mask at any (width, height); empty while the object is hidden."""
        return self._mask(self._labels[0] if self._labels else (), size)

    def mask_of(self, object_id: int) -> Mask:
        """bool (height, width), read-only: any of `objects`. Empty while that object is hidden."""
        for found, labels in zip(self.objects, self._labels, strict=True):
            if found.id == object_id:
                return self._mask(labels, self.size)
        raise JsalError(f"no object in this frame has the id {object_id!r}")

    def objects_at(self, size: Size) -> Bytes:
        """The map at any (width, height), black except at the reported objects."""
        labels = sum(self._labels, ())
        return self._in_frame(lambda part: self._segmentation.levels(labels, part), size)

    def _mask(self, labels: tuple[int, ...], size: Size) -> Mask:
        parts = self._segmentation
        return self._in_frame(lambda part: parts.levels(labels, part) > parts.level, size)

    def _in_frame(self, layer_at: Callable[[Size], Bytes], size: Size) -> Bytes:
        """A layer over the analysed part, as one of `size` over the whole frame."""
        if self.roi is None:
            return read_only(layer_at(size))
        (x, y, width, height), (across, down) = self.roi, self.size
        edges = x / across, y / down, (x + width) / across, (y + height) / down
        x, y, width, height = Box.from_fractions(edges, size)
        padding = (y, size[1] - y - height), (x, size[0] - x - width)
        return read_only(np.pad(layer_at((width, height)), padding))
