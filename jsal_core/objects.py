"""A frame's objects: the tracker's, and the followed thing among them."""

from typing import NamedTuple

from .detection.detection import overlaps
from .following.follower import Follower
from .tracking.track import Track
from .tracking.tracker import Tracks

_SAME_MASK = 0.5  # IoU
_PART = 0.7  # of an object, that lies in the followed thing


class Objects(NamedTuple):
    """What the last of a frame's steps hands to the next frame's. Immutable."""

    time: float
    tracks: Tracks
    follower: Follower | None = None
    before_cut: Objects | None = None  # as in the `History`
    doubles: frozenset[int] = frozenset()  # the ids of tracks that are the followed thing too

    def following(self, follower: Follower | None) -> Objects:
        """With this follower. It takes the id of a track that agrees with it, or else a new one."""
        tracks, own = self.tracks, follower and follower.track
        if not (follower and own and own.shape):
            return self._replace(follower=follower, doubles=frozenset())
        shares = {t.id: overlaps(t.shape, own.shape) for t in tracks.tracks if t.shape and t.id}
        same = [number for number, (iou, _) in shares.items() if iou > _SAME_MASK]
        number = own.id or next(iter(same), tracks.next_id)
        tracks = tracks._replace(next_id=max(tracks.next_id, number + 1))
        if shares.get(number, (1, 1))[0] == 0:  # the tracker has given that id to something else
            tracks = tracks.renumbered(number)
        doubles = frozenset(same).union(n for n, (_, part) in shares.items() if part > _PART)
        follower = follower._replace(track=own._replace(id=number))
        return self._replace(tracks=tracks, follower=follower, doubles=doubles)

    def listed(self, followed: int | None) -> tuple[list[Track], int | None]:
        """The objects, the main one first, and the followed id. That is 0 until it has one."""
        listed = self.tracks.reported()
        if self.follower is None:
            return sorted(listed, key=lambda track: track.id != followed), followed
        own = self.follower.track
        number = own.id if own else 0
        others = [track for track in listed if track.id != number and track.id not in self.doubles]
        return [own, *others] if own and own.shape else others, number
