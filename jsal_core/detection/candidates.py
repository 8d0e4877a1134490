"""The objects in one close-up of a key frame. Another close-up may have seen them better."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..box import WHOLE, Edges, holds, iou, placed
from ..imaging.arrays import Bytes, Floats, Mask, Size, size_of
from ..methods.interface import KeyView
from .close_up import STEEPNESS, CloseUp
from .detection import Detection, appearance_of, resampled
from .grouping import Group, objects_in, with_hidden_parts
from .prompts import Prompt
from .regions import measured

f32 = np.float32

_CUT_OFF = 0.15  # of a side of its window, that an object covers
_PERSON = 1.5  # log-odds
_SITTER_HEIGHT = 0.45  # of the picture
_STEADINESS = 0.6  # the last key frame's weight, where the picture has not changed since
_CHANGED = 12  # grey levels at which it has no weight
_LOG_ODDS = np.log((np.arange(256) + 0.5) / (255.5 - np.arange(256)), dtype=f32) / f32(STEEPNESS)


class Look(NamedTuple):
    """A close-up to take."""

    regions: Edges
    map: Bytes  # what the network is pointed at
    is_of_movers: bool


class Before(NamedTuple):
    """The last key frame."""

    objects: Sequence[Detection]
    change: Bytes  # grey levels since then, at the map's size


class Candidate(NamedTuple):
    detection: Detection
    cells: Mask  # on the map
    look: Look
    is_cut_off: bool  # by its window
    is_sitter: bool  # a large person before a fixed camera, of whom only a part may have moved

    @property
    def is_owned(self) -> bool:
        """Whether it is what its close-up was taken for, and not something in the margin."""
        regions, edges = self.look.regions, self.detection.edges
        return holds(regions, edges) or holds(edges, regions)


def candidates_in(
    view: KeyView,
    before: Before | None,
    look: Look,
    window: Edges,
    size: Size,
    level: int,
    mirror: bool,
) -> list[Candidate]:
    """With `mirror`, the answer is averaged with that for the mirrored close-up."""
    close_up = CloseUp(view.picture, window, size)
    found, movers = (
        resampled(m, WHOLE, window, close_up.grid) * f32(1 / 255) for m in (look.map, view.movers)
    )
    prompt = Prompt(map=found, movers=movers)
    answer = close_up.ask(prompt)
    if mirror:
        answer = answer.averaged(CloseUp(view.picture, window, size, mirrored=True).ask(prompt))
    if before:
        answer = answer._replace(log_odds=_steadied(answer.log_odds, window, before))
    has_moved = cv2.resize(movers, size_of(answer.person)) > 0.5
    candidates = []
    for group in objects_in(answer):
        still = group.cells & ~has_moved
        person = not look.is_of_movers and still.any() and answer.person[still].mean() > _PERSON
        candidates.append(_candidate(view, look, close_up, group, level, bool(person)))
    return [candidate for candidate in candidates if candidate]


def _steadied(log_odds: Floats, window: Edges, before: Before) -> Floats:
    """Mixed with the last key frame's masks where nothing has changed, so that none shimmers."""
    grid = size_of(log_odds)
    levels = np.zeros(log_odds.shape, np.uint8)
    for shape in (one.shape for one in before.objects):
        if iou(shape.window, window):
            cv2.add(levels, resampled(shape.levels, shape.window, window, grid, outside=0), levels)
    change = resampled(before.change, WHOLE, window, grid)
    weight = np.maximum(f32(_STEADINESS) - change * f32(_STEADINESS / _CHANGED), 0)
    return log_odds + weight * (_LOG_ODDS[levels] - np.clip(log_odds, -4, 4))


def _candidate(
    view: KeyView, look: Look, close_up: CloseUp, group: Group, level: int, is_person: bool
) -> Candidate | None:
    shape, window = close_up.shape(group.log_odds), close_up.window
    if (seen := measured(shape, level)) is None:
        return None
    edges = with_hidden_parts(seen.edges, placed(group.box.tolist(), window))
    appearance = appearance_of(view.picture, seen.edges, shape)
    detection = Detection(edges, shape, seen.area, group.trust, appearance)
    box, levels = shape._replace(picture=None).at(size_of(view.levels))
    cells, inside = np.zeros(view.levels.shape, bool), shape.levels > level
    cells[box.rows_and_columns] = levels > level
    sides = zip(window, (inside[:, 0], inside[0], inside[:, -1], inside[-1]), strict=True)
    is_cut_off = any(0 < edge < 1 and side.mean() > _CUT_OFF for edge, side in sides)
    is_sitter = is_person and view.is_camera_fixed and edges[3] - edges[1] > _SITTER_HEIGHT
    return Candidate(detection, cells, look, is_cut_off, is_sitter) if cells.any() else None
