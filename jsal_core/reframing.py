"""From tracked objects to a crop that follows its subject smoothly."""

from collections import deque
from fractions import Fraction
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from .box import Box
from .imaging.arrays import Mask, Size
from .imaging.resizing import limited
from .locator import frame_time
from .result import Result

_PROFILE_SIDE = 160
_TOLERATED_LOSS = 0.02  # of the object, against the best crop, before the crop follows
_OFF_CENTRE = 0.2  # of the crop, that the subject may stray before the crop follows
_HEADROOM = 0.2  # of the crop's height
_HEAD_WEIGHT = 2.0  # how much more the top of an object counts than its bottom
_EDGE_DISCOUNT = 0.5  # how much less the sides of the picture count than its centre
_UPRIGHT = 0.6  # height over width, from which an object may be a person
_HEAD_THICKNESS = 0.4  # at least, as a fraction of the body's
_SAME_PLACE = 0.3  # IoU
_PATIENCE = 2.0  # seconds that another must be the main object before the crop cuts to it
_FIRST_GUESS = (
    0.5  # seconds for which a shot's first subject is not kept, as motion is not known yet
)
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


class _Subject(NamedTuple):
    """Whom the crop is on, and who may take their place."""

    id: int = 0  # none yet
    box: Box = Box(0, 0, 1, 1)
    last_seen: float = -inf
    rival: tuple[int, float] = (0, 0.0)  # another that is the main object, and since when
    since: float = inf  # when the shot first had a subject
    take: int = 0  # counts the cuts from one subject to another

    def next(self, result: Result, time: float) -> _Subject:
        boxes = {found.id: found.box for found in result.reported}
        subject = self._replace(box=boxes[self.id], last_seen=time) if self.id in boxes else self
        if result.box is None or (main := result.objects[0]).id == self.id:
            return subject._replace(rival=(0, 0.0))
        since = self.rival[1] if self.rival[0] == main.id else time
        # One that takes a lost subject's place is the same, with a new id.
        if not self.id or (self.id not in boxes and self.box.iou(main.box) > _SAME_PLACE):
            return _Subject(main.id, main.box, time, (0, 0.0), min(self.since, time), self.take)
        is_due = time - min(since, subject.last_seen) >= _PATIENCE
        if is_due or main.id == result.followed or time - self.since < _FIRST_GUESS:
            return _Subject(main.id, main.box, time, (0, 0.0), self.since, self.take + 1)
        return subject._replace(rival=(main.id, since))


class _Target(NamedTuple):
    time: float
    offset: float
    subject: _Subject


class Reframer:
    """Crops each frame as it comes, knowing no later one. For video, sides are even."""

    def __init__(self, aspect: Fraction, *, even: bool = False) -> None:
        self.aspect, self._multiple = aspect, 2 if even else 1
        self._whole = self._size = (1, 1)
        self._axis = 0  # the crop spans the picture one way, and slides along the other
        self._targets: deque[_Target] = deque()  # this shot's latest

    def update(self, result: Result, time: float | None = None) -> Box:
        """The crop for this frame. Given the same time again, it replaces that frame."""
        last = self._targets[-1].time if self._targets else None
        time = frame_time(time, last)
        if time == last:
            self._targets.pop()
        if self.breaks_shot(result) or (last is not None and time < last):
            self._start_shot(result.size)
        _, offset, before = self._targets[-1] if self._targets else (0, self._slack / 2, _Subject())
        subject = before.next(result, time)
        if subject.last_seen == time:
            low, ideal, high = self._acceptable_offsets(result, subject)
            if not (before.id and before.take == subject.take and low <= offset <= high):
                offset = ideal
        self._targets.append(_Target(time, offset, subject))
        while len(self._targets) > 2 and self._targets[0].time < time - 2 * _EASING:
            self._targets.popleft()
        return self.crop_at(time)

    def breaks_shot(self, result: Result) -> bool:
        return result.starts_shot or result.size != self._whole or not self._targets

    def crop_at(self, time: float) -> Box:
        """The targets around `time`, eased. With an unchanged target the crop does not move."""
        times, offsets, takes = np.array([(*t[:2], t.subject.take) for t in self._targets]).T
        weights = np.cos(np.clip((times - time) / _EASING, -1, 1) * np.pi / 2) ** 2
        weights *= takes == takes[np.abs(times - time).argmin()]
        corner = [(whole - side) // 2 for whole, side in zip(self._whole, self._size, strict=True)]
        corner[self._axis] = round(round(float(np.average(offsets, weights=weights)), 6))
        return Box(corner[0], corner[1], *self._size)

    @property
    def _slack(self) -> int:
        return self._whole[self._axis] - self._size[self._axis]

    def _start_shot(self, whole: Size) -> None:
        self._whole, self._size = whole, crop_size(whole, self.aspect, self._multiple)
        self._axis = int(whole[1] - self._size[1] > whole[0] - self._size[0])
        self._targets.clear()

    def _acceptable_offsets(self, result: Result, subject: _Subject) -> tuple[float, float, float]:
        """The least, the ideal and the greatest offset that frame the subject well."""
        side = self._size[self._axis]
        if self._axis:
            offsets = _vertically(result, subject.box, side)
        else:
            offsets = _across(result, subject, side)
        low, ideal, high = (min(max(offset, 0), self._slack) for offset in offsets)
        return low, ideal, high


def _vertically(result: Result, box: Box, side: int) -> tuple[float, float, float]:
    """Centred if all of the object fits; if not, its top is kept, with a margin above it."""
    is_cut_off = box.y + box.height >= 0.98 * result.size[1]
    margin = (side - box.height) / 2
    if is_cut_off or margin < 0:
        margin = max(margin, _HEADROOM * side)
    tolerance = min(margin / 2, _OFF_CENTRE * side) + 0.02 * side
    return box.y - margin - tolerance, box.y - margin, box.y - margin + tolerance


def _across(result: Result, subject: _Subject, side: int) -> tuple[float, float, float]:
    """The offsets that keep nearly as much of the object as any does, its top counting most."""
    box, mask = subject.box, result.mask_of(subject.id, limited(result.size, _PROFILE_SIDE))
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
    if box.height > _UPRIGHT * box.width:
        left, right = np.multiply(_head(mask), result.size[0] / profile.size)
        kept -= np.maximum(np.maximum(offsets - left, right - offsets - side), 0) / (right - left)
    low, high = offsets[kept >= kept.max() - _TOLERATED_LOSS][[0, -1]]
    ideal = min(max(float(np.interp(0.5, before, edges)) - side / 2, low), high)
    return max(low, ideal - _OFF_CENTRE * side), ideal, min(high, ideal + _OFF_CENTRE * side)


def _head(mask: Mask) -> tuple[float, float]:
    """The left and right of the highest thick part, which a raised arm is too thin to be."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    least = _HEAD_THICKNESS * depth.max()
    y, x = np.argwhere(depth >= least)[0]
    reach = round(least) + 1
    first = max(x - reach, 0)
    near = depth[y : y + reach, first : x + reach].max(axis=0)
    centre, radius = first + near.argmax() + 0.5, 1.2 * near.max()
    return float(centre - radius), float(centre + radius)


class LookAhead[Item]:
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
