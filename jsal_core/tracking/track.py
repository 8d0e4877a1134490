"""One object through time."""

from bisect import bisect_left
from math import exp, inf
from typing import NamedTuple

from ..box import Box
from ..imaging.arrays import Size
from .box_filter import BoxFilter, shifted
from .regions import Edges, Region

# Times are in seconds.
_COAST_TIME = 0.4  # a lost object is still reported for this long,
MAX_AGE = 1.5  # and can get its id back for this long
_STRENGTH_TIME = 0.4
_MOVED_TIME = 0.15
_TRAIL = 1.0
_TRAIL_STEP = 0.015


class Track(NamedTuple):
    id: int  # 0 while it is tentative
    filter: BoxFilter
    box: Box
    score: float
    strength: float  # its region's mass, averaged over time
    labels: tuple[int, ...]  # its regions in this frame; none while it is unseen
    moved: float  # 0..1: how often its region has lately been one that has moved
    partly_moved: float  # the same for any part of its region
    came_moving: bool  # it was a mover, or beside one, when it was first seen
    since_moving_part: float  # the time since any part of it was one that has moved
    alone_edges: Edges  # its region's when no mover last touched it, moved along since
    trail: tuple[tuple[int, int], ...]
    trail_ages: tuple[float, ...] = (0.0,)  # the track's age at each point of the trail
    age: float = 0.0
    unseen: float = 0.0
    split: float = 0.0  # for how long it has been in several parts

    @classmethod
    def of(cls, region: Region, size: Size, strength: float) -> "Track":
        box = Box.from_fractions(region.edges, size)
        return cls(
            id=0,
            filter=BoxFilter(region.edges, region.edges),
            box=box,
            score=region.score,
            strength=strength,
            labels=region.labels,
            moved=float(region.has_moved),
            partly_moved=float(region.has_moving_part),
            came_moving=region.has_moved or bool(region.touches),
            since_moving_part=0.0 if region.has_moving_part else inf,
            alone_edges=region.edges,
            trail=(_centre(box),),
        )

    @property
    def has_moved(self) -> bool:
        return self.moved > 0.5

    @property
    def is_current(self) -> bool:
        """Seen lately enough to report. One that was seen only briefly is dropped sooner."""
        return self.id > 0 and self.unseen <= min(_COAST_TIME, self.age / 4)

    def matched(self, region: Region, elapsed: float, size: Size, smoothing: float) -> "Track":
        """The track `elapsed` seconds later, when `region` is its object."""
        corrected = self.filter.predicted(elapsed).corrected(
            region.edges, self.unseen + elapsed, smoothing
        )
        box = Box.from_fractions(corrected.edges, size)
        age, trail, ages = self.age + elapsed, self.trail, self.trail_ages
        if age - ages[-1] >= _TRAIL_STEP:
            start = bisect_left(ages, age - _TRAIL)
            trail, ages = (*trail[start:], _centre(box)), (*ages[start:], age)
        return Track(
            id=self.id,
            filter=corrected,
            box=box,
            score=region.score,
            strength=_running_mean(self.strength, region.mass, elapsed / _STRENGTH_TIME),
            labels=region.labels,
            moved=_running_mean(self.moved, region.has_moved, elapsed / _MOVED_TIME),
            partly_moved=_running_mean(
                self.partly_moved, region.has_moving_part, elapsed / _MOVED_TIME
            ),
            came_moving=self.came_moving,
            since_moving_part=0.0 if region.has_moving_part else self.since_moving_part + elapsed,
            alone_edges=self.extent(elapsed) if region.touches else region.edges,
            trail=trail,
            trail_ages=ages,
            age=age,
            split=self.split + elapsed if len(region.labels) > 1 else 0.0,
        )

    def missed(self, elapsed: float, size: Size) -> "Track":
        """The track `elapsed` seconds later, when its object was not found."""
        predicted, fading = self.filter.predicted(elapsed), exp(-elapsed / MAX_AGE)
        return self._replace(
            filter=predicted,
            box=Box.from_fractions(predicted.edges, size),
            score=self.score * fading,
            strength=self.strength * fading,
            labels=(),
            age=self.age + elapsed,
            unseen=self.unseen + elapsed,
        )

    def extent(self, elapsed: float) -> Edges:
        """Where all of the object should be after `elapsed` seconds, even if a mover hides some."""
        return shifted(self.alone_edges, self.filter.velocity, elapsed)


def _running_mean(mean: float, newest: float, time_constants: float) -> float:
    return newest + (mean - newest) * exp(-time_constants)


def _centre(box: Box) -> tuple[int, int]:
    return box.x + box.width // 2, box.y + box.height // 2
