"""A close-up of one thing, and the detection that it gives."""

from typing import NamedTuple

import cv2
import numpy as np

from ..box import Edges, area_of, placed
from ..detection.close_up import Answer, CloseUp, Memory
from ..detection.detection import HALF, Detection, Shape, appearance_of, resampled
from ..detection.grouping import voted_box, with_hidden_parts
from ..detection.prompts import Click, Prompt
from ..detection.regions import measured
from ..detection.windows import input_size
from ..imaging.arrays import Floats, Picture, size_of

# The square root of a window's share of the picture, and the side of the network's input for it.
_SHARES, _SIDES = (0.1, 0.3, 0.8), (96, 128, 168)
_LEAST_POINTED_SIDE = 128  # for clicks and boxes, which come seldom and should be exact
_CUT_OFF = 0.08  # of a side of its window, that the thing covers


class Look(NamedTuple):
    picture: Picture
    close_up: CloseUp
    answer: Answer

    @property
    def is_cut_off(self) -> bool:
        """Whether the thing goes on beyond the window."""
        inside = self.answer.log_odds > 0
        sides = inside[:, 0], inside[0], inside[:, -1], inside[-1]
        pairs = zip(self.close_up.window, sides, strict=True)
        return any(0 < edge < 1 and side.mean() > _CUT_OFF for edge, side in pairs)

    @property
    def rough(self) -> Shape:
        """The mask without the cost of a fine outline."""
        levels = cv2.convertScaleAbs(1 / (1 + np.exp(-self.answer.log_odds)), alpha=255)
        return Shape(self.close_up.window, levels)

    def detection(self, log_odds: Floats | None = None) -> Detection | None:
        """With `log_odds` in place of the network's. None if the mask is empty."""
        answer, window = self.answer, self.close_up.window
        log_odds = answer.log_odds if log_odds is None else log_odds
        shape = self.close_up.shape(log_odds)
        if (seen := measured(shape, HALF)) is None:
            return None
        edges, cells = seen.edges, cv2.resize(log_odds, size_of(answer.seams)) > 0
        if cells.any():
            edges = with_hidden_parts(edges, placed(voted_box(answer, cells).tolist(), window))
        appearance = appearance_of(self.picture, seen.edges, shape)
        return Detection(edges, shape, seen.area, answer.score, appearance)


def close_up_of(picture: Picture, window: Edges, least_side: int = 0) -> CloseUp:
    share = area_of(window) ** 0.5
    sharp_side = share * (picture.shape[0] * picture.shape[1]) ** 0.5  # more would only blur it
    side = max(float(np.interp(share, _SHARES, _SIDES)), min(least_side, sharp_side))
    return CloseUp(picture, window, input_size(window, size_of(picture), side))


def look(
    picture: Picture,
    window: Edges,
    earlier: Shape | None = None,
    clicks: tuple[Click, ...] = (),
    box: Edges | None = None,
    memory: Memory | None = None,
) -> Look:
    """Every place is in fractions of the picture."""
    close_up = close_up_of(picture, window, _LEAST_POINTED_SIDE if clicks or box else 0)
    left, top, right, bottom = window

    def inside(x: float, y: float) -> tuple[float, float]:
        return (x - left) / (right - left), (y - top) / (bottom - top)

    moved = (Click(*inside(x, y), is_on) for x, y, is_on in clicks)
    prompt = Prompt(
        earlier=earlier and mask_in(close_up, earlier),
        clicks=tuple(click for click in moved if 0 <= click.x < 1 and 0 <= click.y < 1),
        box=box and (*inside(*box[:2]), *inside(*box[2:])),
    )
    return Look(picture, close_up, close_up.ask(prompt, memory))


def mask_in(close_up: CloseUp, shape: Shape) -> Floats:
    """0..1, on the close-up's grid."""
    levels = resampled(shape.levels, shape.window, close_up.window, close_up.grid, outside=0)
    return levels * np.float32(1 / 255)
