"""A result drawn on its picture: the view, and then the boxes."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..errors import PictureError
from ..imaging.arrays import Bytes, Picture, as_picture, size_of
from ..result import Result
from .annotations import draw_legend, draw_objects, draw_region
from .style import Background, Style
from .viewport import Viewport
from .views import PAINTERS, Painter


def render(
    image: Picture,
    result: Result,
    view: str = Style.view,
    *,
    opacity: float = Style.opacity,
    boxes: bool = Style.boxes,
    background: Picture | tuple[int, int, int] | None = None,
) -> Picture:
    """A new BGR picture of `result` on the `image` it came from.

    `view` is heat, spotlight, blur, map, mask, original, replace, or side, which is twice as wide.
    `background`, for replace, is a picture or a BGR colour.
    """
    picture = as_picture(image)
    if size_of(picture) != result.size:
        raise PictureError(f"the result is for a {result.size} picture, not {size_of(picture)}")
    if isinstance(background, tuple | list):
        background = np.clip([[background]], 0, 255).astype(np.uint8)
    behind = None if background is None else Background("", as_picture(background))
    return draw(
        picture, result, Style(view, opacity, boxes, background=behind), Viewport.of(result.size)
    )


def draw(
    picture: Picture, result: Result, style: Style, viewport: Viewport, paint: Painter | None = None
) -> Picture:
    """`render` for any part of the picture, at any size. All the work is done at that size.

    `paint` takes the place of the view's own painter.
    """
    shown = viewport.picture(picture)
    if viewport.is_whole and viewport.size != viewport.whole:
        result = result.traced_on(shown)
    drawn = (paint or PAINTERS[style.view])(shown, result, viewport, style)
    if style.mirror:
        drawn = cv2.flip(drawn, 1)
    if style.boxes:
        if style.has_legend:
            draw_legend(drawn, result.threshold)
        if result.roi:
            draw_region(drawn, result.roi, viewport, style.mirror)
        draw_objects(drawn, result, viewport, style)
    if style.panes == 2:
        return cv2.hconcat([cv2.flip(shown, 1) if style.mirror else shown, drawn])
    return drawn


def joined_bgra(panes: Sequence[Picture], stacked: bool = False) -> Bytes:
    """Pictures of one size as a single BGRA one, which a screen takes without converting."""
    join = cv2.vconcat if stacked else cv2.hconcat
    return cv2.cvtColor(join(panes) if len(panes) > 1 else panes[0], cv2.COLOR_BGR2BGRA)
