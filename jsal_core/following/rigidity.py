"""Holding a thing to its first outline, so that a larger object does not absorb it.

A mask that is handed on from frame to frame can follow a runner's limbs. But a ball or a mug would
grow, over a second or two, into the person who holds it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..box import area_of
from ..detection.close_up import Memory
from ..detection.detection import Detection, Shape, overlaps
from ..tracking.track import Track
from .looking import Look, mask_in

_COMPACT, _SMALL = 0.7, 0.05  # of its box, and of the picture
_LARGER = 2.0  # times the thing's area
_WEIGHT_TIME = 0.2  # seconds
_RIGID_AREA_TIME, _AREA_TIME = 4.0, 0.5
_UNLIKE_WEIGHT = 8.0  # log-odds for a cell that is more like the background than the thing
_MOSTLY_HIDDEN = 0.5  # of its area; less than this says no more about its size
_MOST_GROWTH = 1.2
_SLACK = 13, 13  # cells around the guess


class Rigidity(NamedTuple):
    """Running means."""

    weight: float = 0.0  # 1 while it lies in another object, and 0 while it is an object itself
    area: float = 0.0
    object_area: float = 0.0  # of the object that it is, weighted by that object's score

    @classmethod
    def of(cls, found: Detection) -> Rigidity:
        """Until the objects show otherwise, what is small and compact is taken to be rigid."""
        is_compact = found.area > _COMPACT * area_of(found.edges)
        return cls(float(is_compact and found.area < _SMALL), found.area)

    @property
    def is_rigid(self) -> bool:
        return self.weight > 0.5

    def among(
        self, shape: Shape, objects: Sequence[Track], others: frozenset[int], elapsed: float
    ) -> Rigidity:
        """Given the thing's last mask, the objects seen now, and the ids known not to be it."""
        around = [one for one in objects if one.shape and overlaps(shape, one.shape)[1] > 0.5]
        if not around:
            return self
        # Not against the mask alone: once trimmed, that would never match its own object again.
        largest, usual = max(one.strength for one in around), max(self.area, self.object_area)
        is_part = largest > _LARGER * usual or any(one.id in others for one in around)
        weight = self.weight + min(elapsed / _WEIGHT_TIME, 1) * (is_part - self.weight)
        growth = 0 if is_part else min(elapsed / _AREA_TIME, 1) * (largest - usual)
        return Rigidity(weight, self.area, usual + growth)

    def seen(self, found: Detection, elapsed: float) -> Rigidity:
        rate = min(elapsed / (_RIGID_AREA_TIME if self.is_rigid else _AREA_TIME), 1)
        area = self.area or found.area
        return self._replace(area=area * max(found.area / area, _MOSTLY_HIDDEN) ** rate)

    def trimmed(self, last: Look, chosen: Memory, guess: Shape) -> Detection | None:
        """Without what is unlike the thing as it was `chosen`, nor much larger than it was."""
        on, off = chosen.likeness(last.close_up.descriptors)
        unlike = np.maximum(cv2.resize(off - on, last.close_up.grid), 0)
        log_odds = np.minimum(last.answer.log_odds, 6) - _UNLIKE_WEIGHT * unlike
        if np.mean(log_odds > 0) * area_of(last.close_up.window) > _MOST_GROWTH * self.area:
            near = cv2.blur(mask_in(last.close_up, guess), _SLACK)
            log_odds = np.minimum(log_odds, 30 * (near - 0.15))
        return last.detection(log_odds)
