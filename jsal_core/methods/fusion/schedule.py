"""How much work a frame gets: none, the last flow, a new flow, or the networks too."""

from math import inf
from typing import NamedTuple

import cv2

from ...imaging.arrays import Picture
from .surprise import Surprise

# Seconds from one key frame to the next.
_INTERVAL = 0.15
_CALM_INTERVAL = 0.6  # while nothing changes away from the large objects,
_LEAST_CALM_INTERVAL = 0.06  # even if they move fast
_STATIC_INTERVAL = 0.25  # while the picture does not change
_SETTLING_TIME = 1.0  # without change, after which there are no more key frames,
_IDLE_INTERVAL = 5.0  # but for these, which find when a mover has become scenery

# Of a frame's `Surprise`: the most that leaves the scene calm, that needs no key frame,
_MOST_NEWS = 3
_MOST_AT_OUTLINES, _MOST_ERROR = 0.1, 7.0
_MOST_APPEARANCE_ERROR = 12.0  # and that needs no new appearance
_MOST_DRIFT = 1.0  # the rise in error at which the flow is measured again

_LEAST_CHANGE = 5  # 8-bit levels
_NOISE_SPANS = 5  # noise alone stays within this many mean changes
_MAX_NOISE = 3  # a larger mean change is the whole picture moving


class Ages(NamedTuple):
    """Seconds since each last happened. At first, the next frame that differs is a key frame."""

    key: float = 0.0
    appearance: float = inf  # the appearance network ran
    change: float = _SETTLING_TIME  # in the picture

    def later(self, elapsed: float) -> Ages:
        return Ages(*(age + elapsed for age in self))

    def are_held(self, elapsed: float, has_movers: bool) -> bool:
        """Whether a static scene keeps its map a frame later, so that noise does not flicker."""
        if self.change >= _SETTLING_TIME:
            return self.key + elapsed < _IDLE_INTERVAL or not has_movers
        has_seen_change = self.appearance <= self.change + 1e-9
        return has_seen_change and self.appearance + elapsed < _STATIC_INTERVAL


def networks_due(surprise: Surprise, ages: Ages, is_thorough: bool) -> tuple[bool, bool]:
    """Whether this is a key frame, and if so whether the appearance network runs on it."""
    is_fast = surprise.error > _MOST_ERROR
    if not is_calm(surprise):
        is_new = ages.appearance >= _INTERVAL or surprise.error > _MOST_APPEARANCE_ERROR
        return is_new or is_fast or is_thorough, is_new
    if is_thorough:
        return True, ages.appearance >= _INTERVAL
    is_stale = surprise.at_outlines > _MOST_AT_OUTLINES
    interval = _LEAST_CALM_INTERVAL if is_fast else _INTERVAL if is_stale else _CALM_INTERVAL
    return ages.key >= interval or ages.appearance == inf, ages.appearance >= _CALM_INTERVAL


def is_calm(surprise: Surprise) -> bool:
    return surprise.news <= _MOST_NEWS


def still_fits(before: Surprise, now: Surprise, ages: Ages) -> bool:
    """Whether a flow does nearly as well on this frame as on the one that it was measured for."""
    drift = max(now.error - before.error, now.outline_error - before.outline_error)
    return drift < _MOST_DRIFT and is_calm(now) and not networks_due(now, ages, False)[0]


def signature_of(small: Picture) -> Picture:
    for _ in range(2):
        small = cv2.resize(small, None, fx=0.5, fy=0.5)
    return small


def differs(signature: Picture, earlier: Picture) -> bool:
    """Whether any spot has changed by more than noise and exposure explain."""
    ratio = (sum(cv2.sumElems(signature)) + 1) / (sum(cv2.sumElems(earlier)) + 1)
    exposure = min(max(ratio, 0.6), 1.6)  # or any picture would match a black one
    change = cv2.absdiff(signature, cv2.convertScaleAbs(earlier, alpha=exposure))
    noise = min(sum(cv2.mean(change)) / 3, _MAX_NOISE)
    return bool(change.max() > _LEAST_CHANGE + _NOISE_SPANS * noise)
