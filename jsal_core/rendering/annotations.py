"""Boxes, ids and trails."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..imaging.arrays import Picture
from ..result import SalientObject
from .viewport import Viewport

# BGR. Cool colours, as the heat overlay takes the warm ones.
_MAIN = (120, 240, 60)
_OTHER = (255, 200, 120)
_TEXT = (20, 20, 20)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_objects(
    picture: Picture, objects: Sequence[SalientObject], viewport: Viewport, mirror: bool
) -> None:
    """Draw on `picture` itself, with the main object bolder and on top."""
    unit = max(0.7, max(viewport.size) / 960)
    for rank, found in reversed(list(enumerate(objects))):
        colour = _OTHER if rank else _MAIN
        thickness = max(1, round(unit * (1.2 if rank else 2.6)))
        if len(found.trail) > 1:
            trail = np.array([viewport.to_shown(x, y, mirror) for x, y in found.trail], np.int32)
            cv2.polylines(picture, [trail], False, colour, max(1, thickness - 1), cv2.LINE_AA)
        x, y, width, height = found.box
        first, top = viewport.to_shown(x, y, mirror)
        second, bottom = viewport.to_shown(x + width, y + height, mirror)
        left, right = sorted((first, second))
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), colour, thickness)
        if right > 0 and bottom > 0:
            _label(picture, f"#{found.id}  {found.score:.2f}", (max(left, 0), top), colour, unit)


def _label(
    picture: Picture, text: str, corner: tuple[int, int], colour: tuple[int, ...], unit: float
) -> None:
    """A label above `corner`, or at the picture's top if there is no room there."""
    (width, height), _ = cv2.getTextSize(text, _FONT, 0.5 * unit, 1)
    pad = round(4 * unit)
    if width > picture.shape[1] // 2:
        return
    left, top = corner[0], max(corner[1] - height - 2 * pad, 0)
    cv2.rectangle(
        picture, (left, top), (left + width + 2 * pad, top + height + 2 * pad), colour, -1
    )
    origin = (left + pad, top + pad + height)
    cv2.putText(picture, text, origin, _FONT, 0.5 * unit, _TEXT, max(1, round(unit)), cv2.LINE_AA)
