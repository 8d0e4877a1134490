"""From tracked objects to a crop that follows the main object smoothly."""

from collections import deque
from fractions import Fraction
from typing import Generic, TypeVar

import numpy as np

from .box import Box
from .imaging.arrays import Size
from .imaging.resizing import limited
from .locator import frame_time
from .result import Result

Item = TypeVar("Item")

_PROFILE_SIDE = 160
_TOLERATED_LOSS = 0.02  # of the object, against the best crop, before the crop follows
_OFF_CENTRE = 0.2  # of the crop, that the subject may stray before the crop follows
_HEADROOM = 0.2  # of the crop's height
_HEAD_WEIGHT = 2.0  # how much more the top of an object counts than its bottom
_EDGE_DISCOUNT = 0.5  # how much less the sides of the picture count than its centre
_EASING = 0.33  # seconds either side that a move is spread over
_LOOK_AHEAD = 12  # frames at most, which bounds the memory of an export


def crop_size(whole: Size, aspect: Fraction, multiple: int = 1) -> Size:
    """The largest window of this aspect, its sides rounded to a `multiple`."""
    exact = min(whole[0], float(whole[1] * aspect)), min(whole[1], float(whole[0] / aspect))
    width, height = (
        min(max(round(side / multiple), 1) * multiple, limit // multiple * multiple or limit)
        for side, limit in zip(exact, whole, strict=True)
    )
    return width, height


class Reframer:
    """Crops each frame as it comes, knowing no later one. For video, sides are even."""

    def __init__(self, aspect: Fraction, *, even: bool = False) -> None:
        self.aspect, self._multiple = aspect, 2 if even else 1
        self._whole = self._size = (1, 1)
        self._axis = 0  # the crop spans the picture one way, and slides along the other
        self._targets: deque[tuple[float, float]] = deque()  # this shot's latest (time, offset)
        self._has_subject = False

    def update(self, result: Result, time: float | None = None) -> Box:
        """The crop for this frame. Given the same time again, it replaces that frame."""
        last = self._targets[-1][0] if self._targets else None
        time = frame_time(time, last)
        if time == last:
            self._targets.pop()
        if self.breaks_shot(result) or (last is not None and time < last):
            self._start_shot(result.size)
        target = self._targets[-1][1] if self._targets else self._slack / 2
        if result.box is not None:
            low, ideal, high = self._acceptable_offsets(result, result.box)
            if not (self._has_subject and low <= target <= high):
                target = ideal
            self._has_subject = True
        self._targets.append((time, target))
        while self._targets[0][0] < time - 2 * _EASING:
            self._targets.popleft()
        return self.crop_at(time)

    def breaks_shot(self, result: Result) -> bool:
        return result.starts_shot or result.size != self._whole or not self._targets

    def crop_at(self, time: float) -> Box:
        """The targets around `time`, eased. With an unchanged target the crop does not move."""
        times, targets = np.array(self._targets).T
        weights = np.cos(np.clip((times - time) / _EASING, -1, 1) * np.pi / 2) ** 2
        corner = [(whole - side) // 2 for whole, side in zip(self._whole, self._size, strict=True)]
        corner[self._axis] = round(round(float(np.average(targets, weights=weights)), 6))
        return Box(corner[0], corner[1], *self._size)

    @property
    def _slack(self) -> int:
        return self._whole[self._axis] - self._size[self._axis]

    def _start_shot(self, whole: Size) -> None:
        self._whole, self._size = whole, crop_size(whole, self.aspect, self._multiple)
        self._axis = int(whole[1] - self._size[1] > whole[0] - self._size[0])
        self._targets.clear()
        self._has_subject = False

    def _acceptable_offsets(self, result: Result, box: Box) -> tuple[float, float, float]:
        """The least, the ideal and the greatest offset that frame the main object well."""
        side = self._size[self._axis]
        low, ideal, high = (_vertically if self._axis else _across)(result, box, side)
        low, ideal, high = (min(max(offset, 0), self._slack) for offset in (low, ideal, high))
        return low, ideal, high


def _vertically(result: Result, box: Box, side: int) -> tuple[float, float, float]:
    """Centred if all of the object fits; if not, its top is kept, with a margin above it."""
    is_cut_off = box.y + box.height >= 0.98 * result.size[1]
    margin = (side - box.height) / 2
    if is_cut_off or margin < 0:
        margin = max(margin, _HEADROOM * side)
    tolerance = min(margin / 2, _OFF_CENTRE * side) + 0.02 * side
    return box.y - margin - tolerance, box.y - margin, box.y - margin + tolerance


def _across(result: Result, box: Box, side: int) -> tuple[float, float, float]:
    """The offsets that keep nearly as much of the object as any does, its top counting most."""
    mask = result.mask_at(limited(result.size, _PROFILE_SIDE))
    rows = np.flatnonzero(mask.any(axis=1))
    if rows.size == 0:  # hidden for a moment, so only its box is known
        ideal = box.x + (box.width - side) / 2
        return ideal - _OFF_CENTRE * side, ideal, ideal + _OFF_CENTRE * side
    profile = np.linspace(_HEAD_WEIGHT, 1, rows.size) @ mask[rows]
    profile *= 1 - _EDGE_DISCOUNT * np.linspace(-1, 1, profile.size) ** 2
    edges = np.linspace(0, result.size[0], profile.size + 1)
    before = np.concatenate(([0], np.cumsum(profile / profile.sum())))
    offsets = np.linspace(0, result.size[0] - side, 2 * _PROFILE_SIDE)
    kept = np.interp(offsets + side, edges, before) - np.interp(offsets, edges, before)
    low, high = offsets[kept >= kept.max() - _TOLERATED_LOSS][[0, -1]]
    ideal = min(max(float(np.interp(0.5, before, edges)) - side / 2, low), high)
    return max(low, ideal - _OFF_CENTRE * side), ideal, min(high, ideal + _OFF_CENTRE * side)


class LookAhead(Generic[Item]):
    """Holds frames back a little, so that the crop can start to move before its subject does."""

    def __init__(self, reframer: Reframer) -> None:
        self._reframer = reframer
        self._held: deque[tuple[Item, float]] = deque()

    def push(self, item: Item, result: Result, time: float) -> list[tuple[Item, Box]]:
        """Take a frame; return the earlier ones whose crop is now settled."""
        settled = self.finish() if self._reframer.breaks_shot(result) else []
        while self._held and time - self._held[0][1] >= _EASING:
            settled.append(self._release())
        self._reframer.update(result, time)
        self._held.append((item, time))
        if len(self._held) > _LOOK_AHEAD:
            settled.append(self._release())
        return settled

    def finish(self) -> list[tuple[Item, Box]]:
        """The frames still held."""
        return [self._release() for _ in range(len(self._held))]

    def _release(self) -> tuple[Item, Box]:
        item, time = self._held.popleft()
        return item, self._reframer.crop_at(time)
