"""What the Locator found in one frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from types import MappingProxyType

from .box import Box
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


@dataclass(frozen=True, eq=False)
class Result:
    """Never changes, and may be read from any thread. Large parts are computed on first use."""

    size: Size
    objects: tuple[SalientObject, ...]  # the main one first
    starts_shot: bool  # a first frame, a cut or a new size
    _segmentation: Segmentation = field(repr=False)  # at the method's own size
    _main_labels: tuple[int, ...] = field(repr=False)
    _stages: Stages = field(repr=False)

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
        return read_only(found.resize(found.levels, size))

    def mask_at(self, size: Size) -> Mask:
        """The main object's mask at any (width, height); empty while the object is hidden."""
        return read_only(self._segmentation.mask(self._main_labels, size))
