"""From each frame's regions to objects that keep their ids."""

from bisect import bisect_left
from math import exp
from typing import NamedTuple

from ..box import Box
from ..imaging.arrays import Size
from .box_filter import SteadyBox
from .regions import Region, overlap

# Times are in seconds.
_PROBATION = 0.12  # a newcomer beside known objects must last this long to get an id
_SHOWN_UNSEEN = 0.4  # a lost object is still reported for this long,
_REMEMBERED = 1.5  # and can get its id back for this long
_STRENGTH_TIME = 0.4
_LONGEST_SPLIT = 0.6  # parts that stay apart for longer are separate objects
_TRAIL = 1.0
_TRAIL_STEP = 0.015

_TAKEOVER = 2.0  # how many times stronger than the main object a rival must grow
_LEAST_OVERLAP = 0.05
_INSIDE = 0.6  # the share of a part's box that must lie in its object's
_FRAGMENT_MASS, _FRAGMENT_REACH = 0.2, 0.2  # of a whole object's mass, and of its longer side
_MOST_TRACKS = 12
_STRAYING = 1.0  # shares of the picture a second by which an object may leave its course
_FURTHEST_STRAY = 0.08


class Track(NamedTuple):
    """One object through time."""

    id: int  # 0 while on probation
    steady: SteadyBox
    box: Box
    score: float
    strength: float  # its region's mass, averaged over time
    labels: tuple[int, ...]  # its regions in this frame; none while it is unseen
    age: float = 0.0
    unseen: float = 0.0
    split: float = 0.0  # for how long it has been in several parts
    trail: tuple[tuple[int, int], ...] = ()
    trail_ages: tuple[float, ...] = ()  # the track's age at each point of the trail

    @property
    def shown(self) -> bool:
        """Whether to report it. What was only glimpsed is not believed in for long."""
        return self.id > 0 and self.unseen <= min(_SHOWN_UNSEEN, self.age / 4)


class Tracks(NamedTuple):
    """All that is known of the objects after one frame. Immutable."""

    tracks: tuple[Track, ...] = ()  # the main one first, then the strongest
    next_id: int = 1

    def reported(self, followed: int | None) -> list[Track]:
        """The objects to show, the main one first. Following changes nothing but this list."""
        shown = [t for t in self.tracks if t.shown or 0 < t.id == followed]
        if followed is not None:
            shown.sort(key=lambda track: track.id != followed)
        return shown

    def advanced(
        self, regions: list[Region], elapsed: float, size: Size, smoothing: float
    ) -> "Tracks":
        """The tracks `elapsed` seconds later, in a frame of `size` that has these regions."""
        predictions = [track.steady.predicted(elapsed) for track in self.tracks]
        found, newcomers = _assigned(self.tracks, predictions, regions, elapsed)
        tracks = []
        for index, (track, predicted) in enumerate(zip(self.tracks, predictions, strict=True)):
            if index in found:
                tracks.append(_seen(track, predicted, found[index], elapsed, size, smoothing))
            elif track.id and track.unseen + elapsed <= _REMEMBERED and _in_view(predicted):
                tracks.append(_missed(track, predicted, elapsed, size))
        alone = not any(track.shown for track in tracks)
        tracks += [_born(region, size, alone) for region in newcomers]
        next_id = self.next_id
        for index, track in enumerate(tracks):
            if not track.id and (alone or track.age >= _PROBATION):
                tracks[index] = track._replace(id=next_id)
                next_id += 1
        main_id = self.tracks[0].id if self.tracks else None
        tracks.sort(key=lambda track: _rank(track, main_id), reverse=True)
        return Tracks(tuple(tracks[:_MOST_TRACKS]), next_id)


def _rank(track: Track, main_id: int | None) -> tuple[bool, float]:
    return track.shown, track.strength * (_TAKEOVER if track.id == main_id else 1)


def _assigned(
    tracks: tuple[Track, ...], predictions: list[SteadyBox], regions: list[Region], elapsed: float
) -> tuple[dict[int, Region], list[Region]]:
    """The region of each track that has one, by the track's index, and the regions left over."""
    pairs = []
    for index, (track, predicted) in enumerate(zip(tracks, predictions, strict=True)):
        doubt = min(_STRAYING * (track.unseen + elapsed), _FURTHEST_STRAY)
        claim = track.strength * (1 if index else _TAKEOVER)  # the first is the main one
        for place, region in enumerate(regions):
            iou, inside = overlap(region.edges, predicted.edges, doubt)
            if iou >= _LEAST_OVERLAP or inside >= _INSIDE:
                # Weighted, so that an object's id stays with its bulk and not with a fragment.
                fit = iou**0.5 * min(claim, region.mass)
                pairs.append((fit, inside, index, place))
    pairs.sort(reverse=True)
    found: dict[int, Region] = {}
    free = dict(enumerate(regions))
    for _, _, index, place in pairs:
        if index not in found and place in free:
            found[index] = free.pop(place)
    for _, inside, index, place in pairs:
        if place in free and inside >= _INSIDE and tracks[index].split < _LONGEST_SPLIT:
            found[index] = found[index].joined(free.pop(place))
    wholes = dict(found)
    for place, region in free.items():  # heaviest first
        owner = next((key for key, whole in wholes.items() if _is_fragment(region, whole)), None)
        if owner is None:
            wholes[-1 - place] = region
        else:
            wholes[owner] = wholes[owner].joined(region)
    return {key: wholes.pop(key) for key in found}, list(wholes.values())


def _is_fragment(part: Region, whole: Region) -> bool:
    """Whether something new is more likely a loose end of `whole`, such as a head or a hand."""
    left, top, right, bottom = whole.edges
    reach = _FRAGMENT_REACH * max(right - left, bottom - top)
    is_small = part.mass < _FRAGMENT_MASS * whole.mass
    return is_small and overlap(part.edges, whole.edges, reach / 2)[0] > 0


def _born(region: Region, size: Size, alone: bool) -> Track:
    box = Box.from_fractions(region.edges, size)
    steady = SteadyBox(region.edges, region.edges)
    # Among known objects a newcomer earns its strength, so that a flash is never the main one.
    strength = region.mass if alone else 0.1 * region.mass
    return Track(
        0,
        steady,
        box,
        region.score,
        strength,
        region.labels,
        trail=(_centre(box),),
        trail_ages=(0.0,),
    )


def _seen(
    track: Track, predicted: SteadyBox, region: Region, elapsed: float, size: Size, smoothing: float
) -> Track:
    steady = predicted.corrected(region.edges, track.unseen + elapsed, smoothing)
    box = Box.from_fractions(steady.edges, size)
    strength = region.mass + (track.strength - region.mass) * exp(-elapsed / _STRENGTH_TIME)
    split = track.split + elapsed if len(region.labels) > 1 else 0.0
    age, trail, ages = track.age + elapsed, track.trail, track.trail_ages
    if age - ages[-1] >= _TRAIL_STEP:
        start = bisect_left(ages, age - _TRAIL)
        trail, ages = (*trail[start:], _centre(box)), (*ages[start:], age)
    return Track(
        track.id, steady, box, region.score, strength, region.labels, age, 0.0, split, trail, ages
    )


def _missed(track: Track, predicted: SteadyBox, elapsed: float, size: Size) -> Track:
    fading = exp(-elapsed / _REMEMBERED)
    return track._replace(
        steady=predicted,
        box=Box.from_fractions(predicted.edges, size),
        score=track.score * fading,
        strength=track.strength * fading,
        labels=(),
        age=track.age + elapsed,
        unseen=track.unseen + elapsed,
    )


def _in_view(box: SteadyBox) -> bool:
    left, top, right, bottom = box.edges
    return right > 0 and bottom > 0 and left < 1 and top < 1


def _centre(box: Box) -> tuple[int, int]:
    return box.x + box.width // 2, box.y + box.height // 2
