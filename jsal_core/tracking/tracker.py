"""From detections to objects that keep their ids: predict, cost, assign, update and rank."""

from collections.abc import Sequence
from typing import NamedTuple

from ..detection.detection import Detection
from .box_filter import BoxFilter
from .matching import assign, costs
from .occlusion import rejoined
from .track import MAX_AGE, Step, Track

# Seconds that a new object beside known ones must last to get an id. A mover may be gone soon.
_TENTATIVE_TIME, _MOVER_TENTATIVE_TIME = 0.12, 0.03
_TAKEOVER = 2.0  # how many times stronger than the main object another must grow
_MOST_TRACKS = 64


class Tracks(NamedTuple):
    """All that is known of the objects after one frame. Immutable."""

    tracks: tuple[Track, ...] = ()  # the main one first, then the strongest
    next_id: int = 1
    moving_only: bool = False  # still objects are tracked, but get no id and are not reported

    def reported(self) -> list[Track]:
        """The objects to show, the main one first."""
        return list(filter(self._is_shown, self.tracks))

    def renumbered(self, number: int) -> Tracks:
        """With a new id for the track that has this one."""
        tracks = (t._replace(id=self.next_id) if t.id == number else t for t in self.tracks)
        return self._replace(tracks=tuple(tracks), next_id=self.next_id + 1)

    def advanced(self, detections: Sequence[Detection], step: Step) -> Tracks:
        """The tracks a step later, in a frame that has these detections."""
        tracks = [track.predicted(step) for track in self.tracks]
        detections = rejoined(detections, tracks)
        pairs = _pairs(tracks, detections, step)
        tracks = [
            track.matched(detections[pairs[index]], step) if index in pairs else track
            for index, track in enumerate(tracks)
            if index in pairs or _may_return(track)
        ]
        is_alone = not any(map(self._is_shown, tracks))
        # Among known objects a new one starts weak, so a brief false one is never the main one.
        tracks += [
            Track.of(found, step.size, 1 if is_alone else 0.1)
            for index, found in enumerate(detections)
            if index not in pairs.values()
        ]
        return self._ranked(tracks, is_urgent=is_alone)

    def restarted(self, detections: Sequence[Detection], step: Step) -> Tracks:
        """Like `advanced`, for objects found with other settings: only the ids carry over."""
        old = [track.predicted(step) for track in self.tracks]
        pairs = _pairs(old, detections, step)
        tracks = [Track.of(found, step.size) for found in detections]
        for index, place in pairs.items():
            edges, track = detections[place].edges, old[index]
            box = BoxFilter(edges, edges, track.filter.velocity)
            kept = {name: getattr(track, name) for name in ("id", "age", "trail", "trail_ages")}
            tracks[place] = tracks[place]._replace(filter=box, **kept)
        return self._ranked(tracks, is_urgent=True)

    def _ranked(self, tracks: list[Track], is_urgent: bool) -> Tracks:
        """These tracks in order, with ids for those that are due for one: all, if urgent."""
        next_id, main_id = self.next_id, self.tracks[0].id if self.tracks else None
        for index, track in enumerate(tracks):
            wait = _MOVER_TENTATIVE_TIME if track.has_moved else _TENTATIVE_TIME
            if not track.id and (is_urgent or track.age >= wait) and self._counts(track):
                tracks[index] = track._replace(id=next_id)
                next_id += 1

        def rank(track: Track) -> tuple[bool, bool, float]:
            strength = track.strength * (_TAKEOVER if track.id == main_id else 1)
            if track.has_moved:  # a camera keeps its subject near the middle, and passes scenery
                left, _, right, _ = track.filter.edges
                strength *= max(1 - abs(left + right - 1), 0.05)
            return self._is_shown(track), track.has_moved, strength

        tracks.sort(key=rank, reverse=True)
        return Tracks(tuple(tracks[:_MOST_TRACKS]), next_id, self.moving_only)

    def _counts(self, track: Track) -> bool:
        return track.has_moved or not self.moving_only

    def _is_shown(self, track: Track) -> bool:
        return track.is_current and self._counts(track)


def _pairs(tracks: list[Track], detections: Sequence[Detection], step: Step) -> dict[int, int]:
    return assign(costs(tracks, detections, step.size)) if tracks and detections else {}


def _may_return(track: Track) -> bool:
    left, top, right, bottom = track.filter.edges
    is_in_view = right > 0 and bottom > 0 and left < 1 and top < 1
    return track.id > 0 and track.unseen <= MAX_AGE and is_in_view
