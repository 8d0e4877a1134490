"""Outlines, boxes, ids, trails, the region and the legend. Their sizes follow the picture's."""

from functools import lru_cache

import cv2
import numpy as np

from ..box import Box
from ..imaging.arrays import Floats, Picture, read_only, size_of
from ..result import Result, SalientObject
from .style import Style
from .viewport import Viewport
from .views import HEAT_COLOURS, tinted

Colour = tuple[int, int, int]

# BGR, by id. None is orange or yellow, which the heat view takes.
_COLOURS = (
    (140, 235, 60), (255, 205, 90), (235, 140, 255), (255, 255, 255),
    (255, 150, 160), (215, 255, 110), (150, 140, 255), (90, 255, 200),
)  # fmt: skip
_FAINT = (170, 170, 170)
_DARK, _WHITE = (24, 20, 18), (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4
_TRAIL_WEIGHTS = np.hanning(11) / np.hanning(11).sum()
_LEGEND_WIDTH = 168  # units


def draw_objects(picture: Picture, result: Result, viewport: Viewport, style: Style) -> None:
    """Draw on `picture` itself, with the main object bolder and on top."""
    unit, mirror, reported = _unit(picture), style.mirror, result.reported
    for found, contours in result.outlines(viewport.layer_size, style.shows_others):
        points = [viewport.layer_to_shown(contour, mirror) for contour in contours]
        is_faint = found not in reported
        colour, thickness = (_FAINT, 1) if is_faint else (_colour(found), max(round(1.7 * unit), 1))
        cv2.polylines(picture, points, True, colour, thickness, cv2.LINE_AA)
    for rank, found in reversed(list(enumerate(reported))):
        colour, thickness = _colour(found), max(1, round(unit * (1.4 if rank else 2.4)))
        if len(found.trail) > 1:
            trail = np.array([viewport.to_shown(x, y, mirror) for x, y in found.trail], float)
            _draw_trail(picture, trail, colour, thickness + 1)
        left, top, right, bottom = viewport.box_edges(found.box, mirror)
        _draw_frame(picture, (left, top, right, bottom), colour, thickness)
        if right > 0 and bottom > 0 and left < picture.shape[1] and top < len(picture):
            label = _label(f"#{found.id}  {found.score:.2f}", colour, unit)
            if label.shape[1] > 1.3 * (right - left):  # it would cover its neighbours
                label = _label(f"#{found.id}", colour, unit)
            above, below = style.captions
            free = picture[above : len(picture) - below]
            _paste(free, label, left - thickness // 2, top - len(label) - above)


def _colour(found: SalientObject) -> Colour:
    return _COLOURS[(found.id - 1) % len(_COLOURS)]


def draw_region(picture: Picture, roi: Box, viewport: Viewport, mirror: bool) -> None:
    _draw_frame(picture, viewport.box_edges(roi, mirror), _WHITE, max(1, round(_unit(picture))))


def draw_legend(picture: Picture, threshold: float) -> None:
    """The heat colours with a mark at the threshold, bottom right, if the picture has room."""
    unit = _unit(picture)
    legend = _legend(round(threshold, 2), unit)
    (width, height), margin = size_of(legend), round(10 * unit)
    if width <= 0.45 * picture.shape[1] and 4 * height <= len(picture):
        _paste(picture, legend, picture.shape[1] - width - margin, len(picture) - height - margin)


def _unit(picture: Picture) -> float:
    """1 for a 960×540 picture."""
    return round(max(0.75, (picture.shape[0] * picture.shape[1]) ** 0.5 / 720), 2)


def _draw_frame(
    picture: Picture, edges: tuple[int, int, int, int], colour: Colour, thickness: int
) -> None:
    """A dark line on each side makes it show on its own colour too."""
    left, top, right, bottom = edges
    cv2.rectangle(
        picture, (left, top), (right - 1, bottom - 1), _DARK, thickness + round(2 * _unit(picture))
    )
    cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), colour, thickness)


def _draw_trail(picture: Picture, points: Floats, colour: Colour, thickness: int) -> None:
    """Smoothed, and more transparent towards its oldest point."""
    # Odd reflection keeps both ends where they are.
    reach = len(_TRAIL_WEIGHTS) // 2
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    points = np.column_stack([np.convolve(axis, _TRAIL_WEIGHTS, "valid") for axis in padded.T])
    low = np.maximum(points.min(axis=0) - thickness - 1, 0).astype(int)
    high = np.maximum(points.max(axis=0) + thickness + 2, 0).astype(int)
    part = picture[low[1] : high[1], low[0] : high[0]]
    if part.size:
        alpha = np.zeros(part.shape[:2], np.uint8)
        fixed = np.rint((points - low) * 2**_SUBPIXEL_BITS).astype(int).tolist()
        for index in range(1, len(fixed)):
            level = 255 * index / (len(fixed) - 1)
            ends = fixed[index - 1], fixed[index]
            cv2.line(alpha, *ends, (level,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        table = np.column_stack((np.tile(colour, (256, 1)), np.arange(256)))
        part[:] = tinted(np.ascontiguousarray(part), alpha, table)


@lru_cache(maxsize=64)
def _label(text: str, colour: Colour, unit: float) -> Picture:
    scale, weight, pad = 0.52 * unit, max(1, round(unit)), round(4 * unit)
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
    label = np.full((height + 2 * pad, width + 3 * pad, 3), colour, np.uint8)
    cv2.putText(label, text, (pad + pad // 2, pad + height - 1), _FONT, scale, _DARK, weight)
    return read_only(label)


@lru_cache(maxsize=32)
def _legend(threshold: float, unit: float) -> Picture:
    def px(units: float) -> int:
        return round(units * unit)

    legend = np.full((px(38), px(_LEGEND_WIDTH + 16), 3), _DARK, np.uint8)
    left, width = px(8), px(_LEGEND_WIDTH)
    legend[px(23) : px(31), left : left + width] = cv2.resize(HEAT_COLOURS[None], (width, 1))
    mark = left + round(threshold * (width - 1))
    cv2.line(legend, (mark, px(20)), (mark, px(33)), _WHITE, max(1, px(1.5)))
    scale, words = 0.42 * unit, f"threshold {threshold:.2f}"
    cv2.putText(legend, "saliency", (left, px(15)), _FONT, scale, _WHITE)
    (length, _), _ = cv2.getTextSize(words, _FONT, scale, 1)
    cv2.putText(legend, words, (left + width - length, px(15)), _FONT, scale, (190, 190, 190))
    return read_only(legend)


def _paste(picture: Picture, patch: Picture, left: int, top: int) -> None:
    """At (left, top), or as near as the picture allows. Left out if it does not fit at all."""
    spare_x, spare_y = picture.shape[1] - patch.shape[1], len(picture) - len(patch)
    if spare_x >= 0 and spare_y >= 0:
        left, top = min(max(left, 0), spare_x), min(max(top, 0), spare_y)
        picture[top : top + len(patch), left : left + patch.shape[1]] = patch
