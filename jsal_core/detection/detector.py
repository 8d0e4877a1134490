"""A frame's detections, by whichever way suits its method."""

from functools import partial
from typing import NamedTuple

import cv2

from ..imaging.arrays import Picture, size_of
from ..imaging.resizing import resized
from ..methods.interface import Found, KeyView
from ..runtime.lazy import Lazy
from ..settings import Settings
from .candidates import Before
from .close_ups import detect
from .detection import Detection
from .regions import level_of, plain_detections
from .warping import warped


class Detections(NamedTuple):
    level: int  # of the map, and of the shapes, above which a pixel belongs to an object
    objects: list[Detection]


class Detector(NamedTuple):
    """One frame's detections, not yet computed, and what the next frame may reuse of them."""

    detections: Lazy[Detections]
    found: Found
    settings: Settings
    of_key_frame: Lazy[Detections]

    @classmethod
    def of(cls, found: Found, settings: Settings, last: Detector | None) -> Detector:
        last = last if last and last.settings.of_map == settings.of_map else None
        is_alike = last is not None and last.settings.of_objects == settings.of_objects
        if last and is_alike and last.found is found:
            return last
        if last and is_alike and found.flow is not None and last.found.flow is found.flow:
            detections = Lazy(partial(_traced, last.detections, found.picture))
            return last._replace(detections=detections, found=found)
        if found.key is None:
            of_key_frame = Lazy(partial(_of_regions, found, settings))
        elif last and last.found.key is found.key and found.flow is not None:
            of_key_frame = last.of_key_frame  # a new threshold only moves their outlines
        else:
            of_key_frame = Lazy(
                partial(_of_close_ups, found.key, settings, last if is_alike else None)
            )
        is_key = found.flow is None
        detections = (
            of_key_frame if is_key else Lazy(partial(_warped, of_key_frame, found, settings))
        )
        return cls(detections, found, settings, of_key_frame)


def _of_regions(found: Found, settings: Settings) -> Detections:
    return Detections(*plain_detections(found.map().levels, found.picture, settings))


def _of_close_ups(key: Lazy[KeyView], settings: Settings, last: Detector | None) -> Detections:
    view, before = key(), None
    if last and last.found.key:
        change = cv2.absdiff(view.grey, resized(last.found.key().grey, size_of(view.grey)))
        before = Before(last.of_key_frame().objects, cv2.blur(cv2.dilate(change, None), (3, 3)))  # type: ignore[call-overload]
    level = level_of(settings.threshold)
    return Detections(level, detect(view, before, level, settings))


def _traced(earlier: Lazy[Detections], picture: Picture) -> Detections:
    """The same masks, with outlines that follow this picture."""
    level, objects = earlier()
    return Detections(
        level, [one._replace(shape=one.shape._replace(picture=picture)) for one in objects]
    )


def _warped(of_key_frame: Lazy[Detections], found: Found, settings: Settings) -> Detections:
    assert found.flow is not None
    objects = [one for one in of_key_frame().objects if one.area >= settings.min_area]
    level = level_of(settings.threshold)
    return Detections(level, warped(objects, level, found.flow, found.picture))
