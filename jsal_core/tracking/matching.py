"""Which detection belongs to which track."""

from collections.abc import Sequence

import numpy as np

from ..detection.detection import Detection
from ..imaging.arrays import Floats, Size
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
    expected = np.array([track.filter.measured for track in tracks])[:, None] * (size * 2)
    found = np.array([detection.edges for detection in detections]) * (size * 2)
    ours, theirs = (np.maximum(edges[..., 2:] - edges[..., :2], 1) for edges in (expected, found))
    unseen, ages, ids, moved = np.array([(t.unseen, t.age, t.id, t.moved) for t in tracks]).T[
        ..., None, None
    ]

    sides = np.maximum(ours, theirs)
    reach = np.sqrt(sides * np.sqrt(sides.prod(axis=2, keepdims=True)))
    reach *= _LEAST_REACH + _REACH_RATE * unseen
    reach += _NEW_RATE * max(size) * np.minimum(unseen, 0.2) * np.isclose(ages, unseen)
    offsets = (expected - found).reshape(len(tracks), -1, 2, 2).mean(axis=2)
    position = np.sqrt(np.square(offsets / reach).sum(axis=2))

    growth = np.abs(np.log(ours / theirs)) @ (0.3, 0.7)  # a stride changes only the width
    looks = (np.array([one.appearance for one in group]) for group in (tracks, detections))
    colour = 1 - next(looks) @ next(looks).T
    # A part that is hidden or comes out changes all three, but one box stays inside the other.
    shared = np.minimum(expected[..., 2:], found[:, 2:]) - np.maximum(
        expected[..., :2], found[:, :2]
    )
    overlap = (np.maximum(shared, 0) / np.minimum(ours, theirs)).prod(axis=2)
    unlike = position + _SIZE_WEIGHT * growth + _COLOUR_WEIGHT * colour
    unlike += _TENTATIVE_COST * (ids == 0)[..., 0]
    unlike += _MOVED_WEIGHT * np.abs(moved[..., 0] - [detection.moved for detection in detections])
    last_resort = np.maximum(unlike * (1 - _OVERLAP_WEIGHT * overlap), 0.99 * MAX_COST)
    return np.minimum(unlike, last_resort)


def assign(costs: Floats) -> dict[int, int]:
    """Each track's detection, by their indices: the cheapest pairs first."""
    pairs: dict[int, int] = {}
    for place in np.argsort(costs, axis=None)[: np.count_nonzero(costs < MAX_COST)].tolist():
        track, detection = divmod(place, costs.shape[1])
        if track not in pairs and detection not in pairs.values():
            pairs[track] = detection
    return pairs
