"""From clicks and a box on one picture to the mask of the thing that they mean."""

from functools import partial

import cv2
import numpy as np

from ..box import WHOLE, Box, Edges, holds, hull, iou
from ..detection.detection import HALF, Detection, Shape
from ..detection.prompts import Click
from ..detection.regions import measured
from ..detection.windows import window_around
from ..imaging.arrays import Floats, Picture, Size, size_of
from ..runtime.threads import parallel_map
from ..selection import Selection
from .looking import Look, look

_MARGIN = 0.2  # of the thing's sides, on each side of it
_FIRST_WINDOWS = 0.25, 0.55, 1.0  # of the picture's shorter side, around a first click
_LARGER = 0.03  # added to a score for each step up in those, so that a whole beats its part
_MOST_LOOKS = 3  # for one click; each is framed on the last one's mask
_SAME_WINDOW = 0.75  # IoU
_ELSEWHERE = 0.5  # of its sides; a click that is further from a thing means another
_CLICK_REACH = 2.0  # cells around a click that the network has not obeyed

Clicks = tuple[Click, ...]


class Selector:
    """Each click refines the mask that the clicks before it gave. Those masks are kept.

    `followed` is the mask to start from, if the clicks correct a thing that is already followed.
    Places are fractions of the picture.
    """

    def __init__(self, picture: Picture, followed: Detection | None) -> None:
        self._picture, self._followed = picture, followed
        self._looks: dict[tuple[Clicks, Edges | None], Look] = {}

    def select(self, clicks: Clicks, box: Edges | None) -> Detection | None:
        """None if nothing is left of the thing."""
        last = self._settled((), box, None, box) if box else None
        for count in range(1, len(clicks) + 1):
            last = self._after_click(clicks[:count], box, last)
        if last is None:
            return None
        found = last.detection(_obeying(last, clicks))
        return found and found._replace(shape=found.shape._replace(clicks=clicks))

    def _after_click(self, clicks: Clicks, box: Edges | None, last: Look | None) -> Look | None:
        if (known := self._looks.get((clicks, box))) is not None:
            return known
        earlier = last.rough if last else self._followed.shape if self._followed else None
        seen, (x, y, is_on) = earlier and measured(earlier, HALF), clicks[-1]
        size, spot = size_of(self._picture), (x, y, x, y)
        if seen and not last and is_on:
            seen = seen if holds(window_around(seen.edges, size, _ELSEWHERE), spot) else None
        if not seen and is_on:
            earlier = _part_at(self._first(clicks).rough, x, y)
            seen = measured(earlier, HALF)
        elif not seen:
            return last
        return self._settled(clicks, box, earlier, seen.edges if seen else spot)

    def _first(self, clicks: Clicks) -> Look:
        """A click says nothing of the thing's size, so several are tried."""
        (x, y, _), size = clicks[-1], size_of(self._picture)
        windows = [
            window_around((x - across, y - down, x + across, y + down), size, 0)
            for across, down in np.outer(_FIRST_WINDOWS, min(size) / np.array(size) / 2).tolist()
        ]
        windows[-1] = WHOLE if max(size) < 2 * min(size) else windows[-1]
        looks = list(parallel_map(partial(look, self._picture, clicks=clicks), windows))
        scores = [
            one.answer.score + _LARGER * step - 0.3 * one.is_cut_off
            for step, one in enumerate(looks)
        ]
        return looks[int(np.argmax(scores))]

    def _settled(
        self, clicks: Clicks, box: Edges | None, earlier: Shape | None, edges: Edges
    ) -> Look:
        """Look again until the window fits the thing."""
        if (known := self._looks.get((clicks, box))) is not None:
            return known
        spots = [(x, y, x, y) for x, y, is_on in clicks if is_on] + ([box] if box else [])
        # The network has always been told of one place that is on the thing.
        told = clicks if spots or not earlier else (_deepest(earlier, clicks), *clicks)
        window = window_around(hull([edges, *spots]), size_of(self._picture), _MARGIN)
        for _ in range(_MOST_LOOKS):
            last = look(self._picture, window, earlier, told, box)
            if (seen := measured(earlier := last.rough, HALF)) is None:
                break
            margin, before = _MARGIN * (1 + last.is_cut_off), window
            window = window_around(hull([seen.edges, *spots]), size_of(self._picture), margin)
            if not last.is_cut_off and iou(before, window) > _SAME_WINDOW:
                break
        self._looks[clicks, box] = last
        return last


def _part_at(shape: Shape, x: float, y: float) -> Shape:
    """Without look-alikes that do not touch the clicked thing, which a wide window takes in."""
    (left, top, right, bottom), (width, height) = shape.window, size_of(shape.levels)
    labels = cv2.connectedComponents((shape.levels > HALF).view(np.uint8))[1]
    row, column = (y - top) / (bottom - top) * height, (x - left) / (right - left) * width
    own = labels[min(int(row), height - 1), min(int(column), width - 1)]
    return shape._replace(levels=shape.levels * np.isin(labels, (0, own))) if own else shape


def _deepest(shape: Shape, off: Clicks) -> Click:
    """A click as far inside the mask, and from these, as can be."""
    inside, (left, top, right, bottom) = (shape.levels > HALF).view(np.uint8), shape.window
    across, down = np.divide((right - left, bottom - top), size_of(inside))
    for x, y, _ in off:
        cv2.circle(inside, (int((x - left) / across), int((y - top) / down)), 1, (0,), -1)
    column, row = cv2.minMaxLoc(cv2.distanceTransform(np.pad(inside, 1), cv2.DIST_L2, 3))[3]
    return Click(left + (column - 0.5) * across, top + (row - 0.5) * down, True)


def in_fractions(selection: Selection, size: Size, roi: Box | None) -> tuple[Clicks, Edges | None]:
    """Of the part of the frame that is analysed. What a new region leaves out is dropped."""
    left, top, width, height = area = roi or Box(0, 0, *size)
    clicks = (
        Click((x + 0.5 - left) / width, (y + 0.5 - top) / height, is_on)
        for x, y, is_on in selection.cut_to(area).clicks
    )
    box = selection.box and selection.box.moved(-left, -top).clipped((width, height))
    return tuple(clicks), box and box.fractions((width, height))


def _obeying(last: Look, clicks: Clicks) -> Floats:
    """The mask's log-odds, pushed to the right side around each click."""
    log_odds, (left, top, right, bottom) = last.answer.log_odds, last.close_up.window
    (height, width), (rows, columns) = log_odds.shape, np.indices(log_odds.shape, np.float32) + 0.5
    for x, y, is_on in clicks:
        across, down = (x - left) / (right - left) * width, (y - top) / (bottom - top) * height
        cone = 6 - 6 * np.hypot(columns - across, rows - down) / np.float32(_CLICK_REACH)
        log_odds = np.maximum(log_odds, cone) if is_on else np.minimum(log_odds, -cone)
    return log_odds.astype(np.float32)
