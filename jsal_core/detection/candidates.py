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
_PERSON, _AS_BEFORE = 2.0, -1.0  # the log-odds that a sitter needs, and one that already was one
_SITTER_HEIGHT = 0.45  # of the picture
_FALL = 100  # log-odds over the side of a close-up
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
    if look.is_of_movers and view.is_camera_fixed:
        answer = answer._replace(log_odds=_kept_near(answer.log_odds, found))
    if before:
        answer = answer._replace(log_odds=_steadied(answer.log_odds, window, before))
    has_moved = cv2.resize(movers, size_of(answer.person)) > 0.5
    candidates = []
    for group in objects_in(answer):
        if one := _candidate(view, look, close_up, group, level):
            may_sit = view.is_camera_fixed and not look.is_of_movers
            person = answer.person[group.cells & ~has_moved]
            is_sitter = may_sit and _is_sitter(one.detection, person, before)
            candidates.append(one._replace(detection=one.detection._replace(is_sitter=is_sitter)))
    return candidates


def _is_sitter(found: Detection, person: Floats, before: Before | None) -> bool:
    """`person` has the log-odds of each of its still cells."""
    if found.edges[3] - found.edges[1] <= _SITTER_HEIGHT or not person.size:
        return False
    earlier = before.objects if before else ()
    was_one = any(one.is_sitter and iou(one.edges, found.edges) > 0.7 for one in earlier)
    # Nearly all of it, or the furniture around a person would pass with them.
    return float(np.quantile(person, 0.15)) > (_AS_BEFORE if was_one else _PERSON)


def _kept_near(log_odds: Floats, movers: Floats) -> Floats:
    """Lower with the distance from what has moved, so that a sofa does not join who sits on it."""
    distances = cv2.distanceTransform((movers < 0.3).view(np.uint8), cv2.DIST_L2, 3)
    return log_odds - np.minimum(distances, len(movers)) * f32(_FALL / movers.size**0.5)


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
    view: KeyView, look: Look, close_up: CloseUp, group: Group, level: int
) -> Candidate | None:
    shape, window = close_up.shape(group.log_odds), close_up.window
    if (seen := measured(shape, level)) is None:
        return None
    edges = with_hidden_parts(seen.edges, placed(group.box.tolist(), window))
    appearance = appearance_of(view.picture, seen.edges, shape)
    hidden = tuple(np.subtract(edges, seen.edges).tolist())
    detection = Detection(edges, shape, seen.area, group.trust, appearance, hidden=hidden)
    box, levels = shape._replace(picture=None).at(size_of(view.levels))
    cells, inside = np.zeros(view.levels.shape, bool), shape.levels > level
    cells[box.rows_and_columns] = levels > level
    sides = zip(window, (inside[:, 0], inside[0], inside[:, -1], inside[-1]), strict=True)
    is_cut_off = any(0 < edge < 1 and side.mean() > _CUT_OFF for edge, side in sides)
    return Candidate(detection, cells, look, is_cut_off) if cells.any() else None
