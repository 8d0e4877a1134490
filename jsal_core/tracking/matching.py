"""Which detection belongs to which track."""

from collections.abc import Sequence

import numpy as np

from ..detection.detection import Detection
from ..imaging.arrays import Floats, Size
from ..runtime.kernels import kernel
from .track import Track

MAX_COST = 1.0
_LEAST_REACH = 0.7  # of its size, that an object may be from where it was expected
_REACH_RATE = 1.2  # its sizes a second that are added while it is unseen
_NEW_RATE = 0.8  # of the picture a second, for an object whose velocity is not known yet
_SIZE_WEIGHT = 0.5
_COLOUR_WEIGHT = 2.0
_MOVED_WEIGHT = 0.4  # so that a visitor and the furniture do not swap
_OVERLAP_WEIGHT = 0.6
_TENTATIVE_COST = 0.15


def costs(tracks: Sequence[Track], detections: Sequence[Detection], size: Size) -> Floats:
    """(tracks, detections): how unlike each pair is, in position, size and appearance."""
    ours = np.array([(*t.filter.measured, t.moved, t.unseen, t.age, t.id) for t in tracks], float)
    theirs = np.array([(*found.edges, found.moved) for found in detections], float)
    ours[:, :4] *= size * 2
    theirs[:, :4] *= size * 2
    looks = (np.array([one.appearance for one in group], float) for group in (tracks, detections))
    return _costs(ours, theirs, next(looks) @ next(looks).T, max(size))


@kernel
def _costs(tracks: Floats, detections: Floats, likenesses: Floats, longer_side: int) -> Floats:
    table = np.empty_like(likenesses)
    for row, track in enumerate(tracks):
        moved, unseen, age, number = track[4:]
        spread = _LEAST_REACH + _REACH_RATE * unseen
        slack = _NEW_RATE * longer_side * min(unseen, 0.2) * (abs(age - unseen) < 1e-6)
        for column, found in enumerate(detections):
            width, across, shared_width, wider = _along(track, found, 0)
            height, down, shared_height, taller = _along(track, found, 1)
            side = (width * height) ** 0.5
            across /= (width * side) ** 0.5 * spread + slack
            down /= (height * side) ** 0.5 * spread + slack
            cost = (across * across + down * down) ** 0.5
            cost += _SIZE_WEIGHT * (0.3 * wider + 0.7 * taller)  # a stride changes only the width
            cost += _COLOUR_WEIGHT * (1 - likenesses[row, column])
            cost += _MOVED_WEIGHT * abs(moved - found[4]) + _TENTATIVE_COST * (number == 0)
            # A part that is hidden or comes out changes all of these, but one box holds the other.
            last_resort = cost * (1 - _OVERLAP_WEIGHT * shared_width * shared_height)
            table[row, column] = min(cost, max(last_resort, 0.99 * MAX_COST))
    return table


@kernel
def _along(first: Floats, second: Floats, axis: int) -> tuple[float, float, float, float]:
    """Of two boxes: the longer side, their centres' distance, the fraction of the shorter side that
    they share, and the logarithm of the sides' ratio."""
    low, high, other_low, other_high = first[axis], first[axis + 2], second[axis], second[axis + 2]
    shorter = max(min(high - low, other_high - other_low), 1)
    longer = max(high - low, other_high - other_low, 1)
    shared = max(min(high, other_high) - max(low, other_low), 0)
    distance = (low + high - other_low - other_high) / 2
    return longer, distance, shared / shorter, np.log(longer / shorter)


def assign(costs: Floats) -> dict[int, int]:
    """Each track's detection, by their indices: the cheapest pairs first."""
    pairs: dict[int, int] = {}
    for place in np.argsort(costs, axis=None)[: np.count_nonzero(costs < MAX_COST)].tolist():
        track, detection = divmod(place, costs.shape[1])
        if track not in pairs and detection not in pairs.values():
            pairs[track] = detection
    return pairs
