"""A still object stays whole while a mover passes in front of it."""

from collections.abc import Sequence

import numpy as np

from ..box import Edges, holds, hull, iou
from ..detection.detection import Detection, Shape, resampled
from ..imaging.arrays import size_of
from .track import Track

_SAME_COLOURS = 0.9  # the product of two appearances


def rejoined(detections: Sequence[Detection], tracks: Sequence[Track]) -> list[Detection]:
    """With one detection, of its earlier box, for the parts that are seen of each such object."""
    found, movers = list(detections), [one.edges for one in detections if one.is_mover]
    still = [track for track in tracks if track.id and not track.has_moved]
    for track in still:
        box = track.filter.measured
        if any(iou(box, mover) for mover in movers):
            are_parts = [_is_part(one, track, still) for one in found]
            if parts := [one for one, is_part in zip(found, are_parts, strict=True) if is_part]:
                found = [one for one, is_part in zip(found, are_parts, strict=True) if not is_part]
                found.append(_joined(parts, box))
    return found


def _is_part(found: Detection, track: Track, still: Sequence[Track]) -> bool:
    return (
        not found.is_mover
        and holds(track.filter.measured, found.edges)
        and float(found.appearance @ track.appearance) > _SAME_COLOURS
        and track is max(still, key=lambda other: iou(other.filter.measured, found.edges))
    )


def _joined(parts: list[Detection], edges: Edges) -> Detection:
    largest = max(parts, key=lambda part: part.area)
    window, size = hull(part.shape.window for part in parts), size_of(largest.shape.levels)
    layers = [resampled(one.shape.levels, one.shape.window, window, size, 0) for one in parts]
    shape = Shape(window, np.max(layers, axis=0), largest.shape.picture)
    return largest._replace(edges=edges, shape=shape, area=sum(part.area for part in parts))
