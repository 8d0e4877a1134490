"""What the Locator found in one frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from types import MappingProxyType

import cv2
import numpy as np

from .box import Box, iou
from .detection.detection import Shape
from .errors import JsalError
from .imaging.arrays import Bytes, Floats, Mask, Picture, Size, read_only, size_of
from .imaging.resizing import limited
from .methods.interface import SaliencyMap
from .methods.stages import Stages
from .runtime.lazy import Lazy
from .tracking.track import Track

_SMALL_SIDE = 256


@dataclass(frozen=True)
class SalientObject:
    """One tracked object. `score` is in 0..1; `trail` is its recent centres, oldest first."""

    id: int
    box: Box
    score: float
    trail: tuple[tuple[int, int], ...] = ()
    is_seen: bool = True  # or else it is hidden for a moment, and its box is where it should be

    def moved(self, across: int, down: int) -> SalientObject:
        trail = tuple((x + across, y + down) for x, y in self.trail)
        return replace(self, box=self.box.moved(across, down), trail=trail)


@dataclass(frozen=True, eq=False)
class Result:
    """Never changes, and may be read from any thread. Large parts are computed on first use."""

    size: Size
    objects: tuple[SalientObject, ...]  # the main one first
    starts_shot: bool  # a first frame, a cut or a new size
    _map: Lazy[SaliencyMap] | None = field(repr=False)  # None if it shows only the objects
    _level: int = field(repr=False)
    _shapes: tuple[Shape | None, ...] = field(repr=False)  # each object's, unless it is hidden
    _stages: Stages = field(repr=False)
    roi: Box | None = None  # the part of the frame that was analysed, if not all of it
    followed: int | None = None  # its id, or 0 if a selected thing has not been seen yet
    _followed_level: int | None = field(default=None, repr=False)  # if it is not the map's

    @property
    def stages(self) -> Mapping[str, Bytes]:
        """Title to intermediate picture. Empty unless `Locator.keep_stages`."""
        return MappingProxyType(self._stages)

    def __getstate__(self) -> dict[str, object]:
        """Without the full-size arrays, which can be computed again and must stay read-only."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @property
    def reported(self) -> tuple[SalientObject, ...]:
        """What views and outputs are of: all the objects, or only the followed one."""
        return tuple(found for found in self.objects if self.followed in (None, found.id))

    @property
    def box(self) -> Box | None:
        """The main object's box, or None if there is none, or the followed one is not seen."""
        return self.objects[0].box if self.reported else None

    @property
    def threshold(self) -> float:
        """The saliency, 0..1, above which a pixel belongs to an object in this frame."""
        return self._level / 255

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
        if self._map is None:
            return self._in_frame(partial(self._objects, len(self.objects)), size)
        return self._in_frame(self._map().at, size)

    def mask_at(self, size: Size) -> Mask:
        """The main object's mask at any (width, height); empty while the object is hidden."""
        return self._in_frame(partial(self._mask, 0 if self.reported else None), size)

    def mask_of(self, object_id: int, size: Size | None = None) -> Mask:
        """bool (height, width), read-only: any of `objects`. Empty while that object is hidden."""
        for rank, found in enumerate(self.objects):
            if found.id == object_id:
                return self._in_frame(partial(self._mask, rank), size or self.size)
        raise JsalError(f"no object in this frame has the id {object_id!r}")

    def objects_at(self, size: Size) -> Bytes:
        """The reported objects' soft masks together, at any (width, height)."""
        return self._in_frame(partial(self._objects, len(self.reported)), size)

    def outlines(
        self, size: Size, of_all: bool
    ) -> Iterator[tuple[SalientObject, Sequence[Floats]]]:
        """The reported objects, or all, with their contours in a picture of this size."""
        part = self._part(size)
        for rank, found in enumerate(self.objects if of_all else self.reported):
            if self._shapes[rank]:
                box, levels = self._levels(rank, part[2:])
                mask, corner = (levels > self._level).view(np.uint8), box.moved(*part[:2])[:2]
                kinds = cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
                yield found, cv2.findContours(mask, *kinds, offset=corner)[0]

    def traced_on(self, scaled: Picture) -> Result:
        """With outlines that follow this scaled copy of the frame, so none has to scale its own."""
        picture = np.ascontiguousarray(scaled[self._part(size_of(scaled)).rows_and_columns])
        shapes = tuple(shape and _traced(shape, picture) for shape in self._shapes)
        found = self._map
        saliency = found and Lazy(lambda: _traced(found(), picture))
        return replace(self, _map=saliency, _shapes=shapes)

    def small_map(self) -> Bytes:
        """Of the analysed part."""
        if self._map is None:
            return self._objects(
                len(self.objects), limited(self.roi[2:] if self.roi else self.size, _SMALL_SIDE)
            )
        return self._map().levels

    def _part(self, size: Size) -> Box:
        """The analysed part, in a frame of this size."""
        return Box.from_fractions((self.roi or Box(0, 0, *self.size)).fractions(self.size), size)

    def _levels(self, rank: int, size: Size) -> tuple[Box, Bytes]:
        """An object's soft mask, whose outline is at this frame's threshold."""
        shape, own = self._shapes[rank], self._followed_level
        assert shape is not None
        box, levels = shape.at(size)
        if own in (None, self._level) or self.objects[rank].id != self.followed:
            return box, levels
        table = np.interp(
            range(256), (0, own, own + 1, 255), (0, self._level, self._level + 1, 255)
        )
        return box, cv2.LUT(levels, table.clip(0, 255).astype(np.uint8))

    def _objects(self, count: int, size: Size) -> Bytes:
        levels = np.zeros(size[::-1], np.uint8)
        for rank, shape in enumerate(self._shapes[:count]):
            if shape:
                box, own = self._levels(rank, size)
                part = levels[box.rows_and_columns]
                # Soft masks add up where two objects meet. Regions of one map overlap instead.
                (cv2.max if shape.picture is None else cv2.add)(part, own, part)
        return levels

    def _mask(self, rank: int | None, size: Size) -> Mask:
        """A pixel that two objects claim is the earlier one's."""
        mask = np.zeros(size[::-1], bool)
        if rank is not None and (shape := self._shapes[rank]):
            box, own = self._levels(rank, size)
            np.greater(own, self._level, out=mask[box.rows_and_columns])
            for earlier, other in enumerate(self._shapes[:rank]):
                if other and iou(other.window, shape.window):
                    theirs, levels = self._levels(earlier, size)
                    mask[theirs.rows_and_columns] &= levels <= self._level
        return mask

    def _in_frame(self, layer_at: Callable[[Size], Bytes], size: Size) -> Bytes:
        """A layer over the analysed part, as one of `size` over the whole frame."""
        if self.roi is None:
            return read_only(layer_at(size))
        x, y, width, height = self._part(size)
        padding = (y, size[1] - y - height), (x, size[0] - x - width)
        return read_only(np.pad(layer_at((width, height)), padding))


def _traced[Layer: (Shape, SaliencyMap)](layer: Layer, picture: Picture) -> Layer:
    return layer if layer.picture is None else layer._replace(picture=picture)


def result_of(
    tracks: Sequence[Track],
    saliency: Lazy[SaliencyMap] | None,
    level: int,
    size: Size,
    starts_shot: bool,
    roi: Box | None = None,
    stages: Stages | None = None,
    followed: int | None = None,
) -> Result:
    part = roi or Box(0, 0, *size)
    objects = (
        SalientObject(
            t.id, Box.from_fractions(t.filter.edges, part[2:]), t.score, t.trail, bool(t.shape)
        )
        for t in tracks
    )
    placed = tuple(found.moved(roi.x, roi.y) if roi else found for found in objects)
    shapes = tuple(track.shape for track in tracks)
    return Result(
        size,
        placed,
        starts_shot,
        saliency,
        level,
        shapes,
        {} if stages is None else stages,
        roi,
        followed,
    )
