"""A result drawn on its picture: the view, and then the boxes."""

from collections.abc import Sequence

import cv2

from ..errors import PictureError
from ..imaging.arrays import Bytes, Picture, as_picture, size_of
from ..result import Result
from .annotations import draw_objects
from .style import Style
from .viewport import Viewport
from .views import PAINTERS


def render(
    image: Picture,
    result: Result,
    view: str = Style.view,
    *,
    opacity: float = Style.opacity,
    boxes: bool = Style.boxes,
) -> Picture:
    """A new BGR picture of `result` on the `image` it came from.

    `view` is heat, spotlight, blur, map, mask, original, or side, which is twice as wide.
    """
    picture = as_picture(image)
    if size_of(picture) != result.size:
        raise PictureError(f"the result is for a {result.size} picture, not {size_of(picture)}")
    return draw(picture, result, Style(view, opacity, boxes), Viewport.of(result.size))


def draw(picture: Picture, result: Result, style: Style, viewport: Viewport) -> Picture:
    """`render` for any part of the picture, at any size. All the work is done at that size."""
    shown = viewport.picture(picture)
    drawn = PAINTERS[style.view](shown, result, viewport, style.opacity)
    if style.mirror:
        drawn = cv2.flip(drawn, 1)
    if style.boxes:
        draw_objects(drawn, result.objects, viewport, style.mirror)
    if style.panes == 2:
        return cv2.hconcat([cv2.flip(shown, 1) if style.mirror else shown, drawn])
    return drawn


def side_by_side_bgra(panes: Sequence[Picture]) -> Bytes:
    """Pictures of one height as a single BGRA one, which a screen takes without converting."""
    return cv2.cvtColor(cv2.hconcat(panes) if len(panes) > 1 else panes[0], cv2.COLOR_BGR2BGRA)
