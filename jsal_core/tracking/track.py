"""One object through time."""

from bisect import bisect_left
from math import exp
from typing import Any, NamedTuple

import numpy as np

from ..box import Box, Edges
from ..detection.detection import MOVER, Detection, Shape
from ..imaging.arrays import Floats, Size
from .box_filter import BoxFilter

# Times are in seconds.
MAX_AGE = 2.5  # a lost object can get its id back for this long,
_COAST_TIME = 0.4  # and is still reported for this long
_STRENGTH_TIME = 0.4
_MOVED_TIME = 0.15
_APPEARANCE_TIME = 1.0
_TRAIL = 1.0
_TRAIL_STEP = 0.015


class Step(NamedTuple):
    """From one frame to the next."""

    elapsed: float
    size: Size
    smoothing: float = 0.0
    pan: tuple[float, float] = (0.0, 0.0)  # how far the camera has moved the scene, in fractions


class Track(NamedTuple):
    id: int  # 0 while it is tentative
    filter: BoxFilter
    shape: Shape | None  # None while it is unseen
    score: float
    strength: float  # its area times its score, averaged over time
    moved: float  # the fraction of it that has moved, likewise
    appearance: Floats  # likewise
    trail: tuple[tuple[int, int], ...]
    trail_ages: tuple[float, ...] = (0.0,)  # the track's age at each point of the trail
    age: float = 0.0
    unseen: float = 0.0

    @classmethod
    def of(cls, found: Detection, size: Size, strength: float = 1) -> Track:
        """It starts with this fraction of its `strength`."""
        strength *= found.area * found.score
        box, trail = BoxFilter(found.edges, found.edges), (_centre(found.edges, size),)
        return cls(0, box, found.shape, found.score, strength, found.moved, found.appearance, trail)

    @property
    def has_moved(self) -> bool:
        return self.moved > MOVER

    @property
    def is_current(self) -> bool:
        """Seen lately enough to report. One that was seen only briefly is dropped sooner."""
        return self.id > 0 and self.unseen <= min(_COAST_TIME, self.age / 4)

    def predicted(self, step: Step) -> Track:
        """The track a step later, if its object is not found."""
        fading = exp(-step.elapsed / MAX_AGE)
        return self._replace(
            filter=self.filter.predicted(step.elapsed, step.pan),
            shape=None,
            score=self.score * fading,
            age=self.age + step.elapsed,
            unseen=self.unseen + step.elapsed,
        )

    def matched(self, found: Detection, step: Step) -> Track:
        """This prediction, corrected by its object's detection."""
        corrected = self.filter.corrected(found.edges, self.unseen, self.age, step.smoothing)
        trail, ages = self.trail, self.trail_ages
        if self.age - ages[-1] >= _TRAIL_STEP:
            start = bisect_left(ages, self.age - _TRAIL)
            trail = (*trail[start:], _centre(corrected.edges, step.size))
            ages = (*ages[start:], self.age)
        strength, elapsed = found.area * found.score, step.elapsed
        appearance = _running_mean(self.appearance, found.appearance, elapsed / _APPEARANCE_TIME)
        return self._replace(
            filter=corrected,
            shape=found.shape,
            score=found.score,
            strength=_running_mean(self.strength, strength, elapsed / _STRENGTH_TIME),
            moved=_running_mean(self.moved, found.moved, elapsed / _MOVED_TIME),
            appearance=appearance / np.sqrt(appearance @ appearance),
            trail=trail,
            trail_ages=ages,
            unseen=0.0,
        )


def _running_mean(mean: Any, newest: Any, time_constants: float) -> Any:
    return newest + (mean - newest) * exp(-time_constants)


def _centre(edges: Edges, size: Size) -> tuple[int, int]:
    box = Box.from_fractions(edges, size)
    return box.x + box.width // 2, box.y + box.height // 2
