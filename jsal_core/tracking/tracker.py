"""From each frame's regions to objects that keep their ids."""

from typing import NamedTuple

from ..imaging.arrays import Size
from .association import TAKEOVER, associate
from .box_filter import BoxFilter
from .regions import Region
from .track import MAX_AGE, Track

_TENTATIVE_TIME = 0.12  # seconds that a new region beside known objects must last to get an id
_MOVING_PART_TIME = 2.0  # seconds for which a part that moved makes the whole object count
_MOST_TRACKS = 12


class Tracks(NamedTuple):
    """All that is known of the objects after one frame. Immutable."""

    tracks: tuple[Track, ...] = ()  # the main one first, then the strongest
    next_id: int = 1
    moving_only: bool = False  # still objects are tracked, but get no id and are not reported

    def reported(self, followed: int | None) -> list[Track]:
        """The objects to show, the main one first. Following changes nothing but this list."""
        shown = [
            t for t in self.tracks if self._counts(t) and (t.is_current or 0 < t.id == followed)
        ]
        if followed is not None:
            shown.sort(key=lambda track: track.id != followed)
        return shown

    def advanced(
        self, regions: list[Region], elapsed: float, size: Size, smoothing: float
    ) -> "Tracks":
        """The tracks `elapsed` seconds later, in a frame of `size` that has these regions."""
        found, unmatched = associate(self.tracks, regions, elapsed)
        tracks = []
        for index, track in enumerate(self.tracks):
            if index in found:
                tracks.append(track.matched(found[index], elapsed, size, smoothing))
            elif track.id or track.age >= _TENTATIVE_TIME:
                missed = track.missed(elapsed, size)
                tracks += [missed] if missed.unseen <= MAX_AGE and _in_view(missed.filter) else []
        alone = not any(map(self._is_shown, tracks))
        # Among known objects a new one starts weak, so a brief false one is never the main one.
        tracks += [Track.of(r, size, r.mass if alone else 0.1 * r.mass) for r in unmatched]
        return self._numbered(tracks, 0 if alone else _TENTATIVE_TIME)

    def restarted(self, regions: list[Region], elapsed: float, size: Size) -> "Tracks":
        """Like `advanced`, for regions found with other settings: old boxes do not carry over."""
        found, unmatched = associate(self.tracks, regions, elapsed)
        tracks = [
            self.tracks[index]
            .matched(region, elapsed, size, 0)
            ._replace(
                filter=BoxFilter(region.edges, region.edges, self.tracks[index].filter.velocity),
                strength=region.mass,
                moved=float(region.has_moved),
                partly_moved=float(region.has_moving_part),
            )
            for index, region in found.items()
        ]
        return self._numbered(tracks + [Track.of(r, size, r.mass) for r in unmatched], 0)

    def _numbered(self, tracks: list[Track], least_age: float) -> "Tracks":
        """These tracks in order, with ids for those that have become due for one."""
        next_id, main_id = self.next_id, self.tracks[0].id if self.tracks else None
        for index, track in enumerate(tracks):
            if not track.id and track.labels and track.age >= least_age and self._counts(track):
                tracks[index] = track._replace(id=next_id)
                next_id += 1

        def rank(track: Track) -> tuple[bool, bool, float]:
            strength = track.strength * (TAKEOVER if track.id == main_id else 1)
            is_mover = track.partly_moved > 0.5
            if is_mover:  # a camera keeps its subject near the middle, and passes scenery
                left, _, right, _ = track.filter.edges
                strength *= max(1 - abs(left + right - 1), 0.05)
            return self._is_shown(track), is_mover, strength

        tracks.sort(key=rank, reverse=True)
        return Tracks(tuple(tracks[:_MOST_TRACKS]), next_id, self.moving_only)

    def _counts(self, track: Track) -> bool:
        return not self.moving_only or track.since_moving_part <= _MOVING_PART_TIME

    def _is_shown(self, track: Track) -> bool:
        return track.is_current and self._counts(track)


def _in_view(box: BoxFilter) -> bool:
    left, top, right, bottom = box.edges
    return right > 0 and bottom > 0 and left < 1 and top < 1
