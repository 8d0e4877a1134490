"""The followed thing from one frame to the next."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import log
from typing import NamedTuple

import numpy as np

from ..box import Edges, area_of, holds, iou
from ..detection.close_up import Memory
from ..detection.detection import HALF, Detection, Shape, overlaps
from ..detection.regions import measured
from ..detection.windows import window_around
from ..imaging.arrays import Bytes, Floats, Picture, size_of
from ..tracking.track import MAX_AGE, Step, Track
from .looking import Look, close_up_of, look, mask_in
from .rigidity import Rigidity
from .search import places_like, thumbnail_of

_MARGIN = 0.3  # of the thing's sides, on each side of it
_MOST_ANCHORS = 3
_RECENT_TIME = 0.3  # seconds between updates of the recent memory
_LEAST_SCORE, _SURE = 0.35, 0.7
_LEAST_LIKENESS, _LIKENESS_ELSEWHERE = 0.6, 0.88  # the product of two appearances
_SAME_WINDOW = 0.6  # IoU
_AGREES = 0.8  # of one mask's area
_ANOTHER = 0.4  # the IoU with an object that is known not to be the thing
_MOST_DOUBT, _ELSEWHERE = 0.25, 0.1  # that ends the search, and that is added away from the track
_TWIN_WAIT = 1.0  # seconds unseen, before a thing that has a twin is looked for elsewhere
_SMALL, _MOSTLY_SEEN = 0.01, 0.7  # of the picture, and of its usual area
_SLIVER = 0.35  # of its usual area
_GUESSES = 2  # of each kind, in one frame
_REACH = 2.5  # of its sides, around where it was expected, that is searched first


class Anchor(NamedTuple):
    """How the thing looked on a frame on which the user pointed at it."""

    found: Detection
    memory: Memory
    thumbnail: Bytes

    @classmethod
    def of(cls, picture: Picture, found: Detection) -> Anchor:
        close_up = close_up_of(picture, window_around(found.edges, size_of(picture), _MARGIN))
        memory = close_up.remember(mask_in(close_up, found.shape))
        return cls(_without_picture(found), memory, thumbnail_of(picture, found))


class Sighting(NamedTuple):
    """What one Locator knows of the thing on a frame, for another to go on from."""

    found: Detection | None = None
    anchors: tuple[Anchor, ...] = ()  # without them it is not looked for on the next frame


class _Finding(NamedTuple):
    found: Detection
    look: Look
    doubt: float


class Follower(NamedTuple):
    """Immutable. Its `track` has a shape only while the thing is seen."""

    anchors: tuple[Anchor, ...] = ()
    track: Track | None = None
    last: Detection | None = None  # when it was last seen
    recent: Memory | None = None
    recent_age: float = 0.0  # the track's age at that memory
    rigidity: Rigidity = Rigidity()
    others: frozenset[int] = frozenset()  # the ids of objects that have been seen beside it
    has_twin: bool | None = None  # something else in the picture looks the same; None if not known

    @property
    def found(self) -> Detection | None:
        return self.last if self.track and self.track.shape else None

    @property
    def sighting(self) -> Sighting:
        return Sighting(self.found and _without_picture(self.found), self.anchors)

    def predicted(self, step: Step, is_cut: bool) -> Follower:
        """A step later, if it is not found."""
        track = self.track and self.track.predicted(step)
        if track and (is_cut or track.unseen > MAX_AGE):  # nothing is known of where it is
            still = track.filter._replace(velocity=(0.0, 0.0))
            track = track._replace(filter=still, unseen=max(track.unseen, MAX_AGE))
        return self._replace(track=track)

    def placed(self, sighting: Sighting, picture: Picture, step: Step) -> Follower:
        """This prediction, with what is known of the frame from elsewhere."""
        found, known = sighting.found, self._replace(anchors=sighting.anchors, recent=None)
        if found:
            found = found._replace(shape=found.shape._replace(picture=picture))
        return known.seen(found, step)

    def selected(self, found: Detection | None, picture: Picture, step: Step) -> Follower:
        """This prediction, with what the user has pointed at. Its box is not smoothed."""
        anchors = (*self.anchors, Anchor.of(picture, found)) if found else self.anchors
        known = self._replace(anchors=anchors[:1] + anchors[1:][1 - _MOST_ANCHORS :], recent=None)
        rigidity = Rigidity.of(found) if found else self.rigidity
        return known._replace(others=frozenset(), rigidity=rigidity, has_twin=None).seen(
            found, step._replace(smoothing=0)
        )

    def seen(self, found: Detection | None, step: Step) -> Follower:
        track = self.track
        if found is None:
            return self
        self = self._replace(rigidity=self.rigidity.seen(found, step.elapsed))
        if track is None or not 0 < track.unseen < MAX_AGE or not _is_near(track, found):
            track = Track.of(found, step.size)._replace(id=track.id if track else 0)
            return self._replace(track=track, last=found, recent_age=0.0)
        return self._replace(track=track.matched(found, step), last=found)

    def sought(self, picture: Picture, step: Step, objects: Sequence[Track]) -> Follower:
        """This prediction, corrected by close-ups. `objects` are those that fusion has found."""
        if not self.anchors:
            return self
        shape = (self.last or self.anchors[-1].found).shape
        rigidity = self.rigidity.among(shape, objects, self.others, step.elapsed)
        self = self._replace(rigidity=rigidity)
        if self.has_twin is None:
            self = self._replace(has_twin=self.rigidity.is_rigid and self._sees_twin(picture))
        findings = []
        for finding in self._findings(picture, objects):
            findings.append(finding)
            if finding.doubt < _MOST_DOUBT:
                return self.seen(finding.found, step)._learnt(finding.look, objects)
        return self.seen(min(findings, key=lambda one: one.doubt).found, step) if findings else self

    def _findings(self, picture: Picture, objects: Sequence[Track]) -> Iterator[_Finding]:
        chosen = _joined([anchor.memory for anchor in self.anchors])
        memory, is_rigid = _joined([chosen, self.recent]), self.rigidity.is_rigid
        is_there = False  # so another candidate need only be better, and not certain
        for guess, edges, is_expected in self._guesses(picture, objects):
            last = _settled(picture, guess, edges, memory)
            if last.answer.score <= _LEAST_SCORE:
                continue
            if is_rigid:
                found = self.rigidity.trimmed(last, chosen, guess)
            else:
                found = _with_detected(last, objects, self.rigidity)
            if found and self._is_it(found, is_expected or is_there, objects):
                is_there = True
                yield _Finding(found, last, self._doubt(found, is_expected) if is_rigid else 0)

    def _guesses(
        self, picture: Picture, objects: Sequence[Track]
    ) -> Iterator[tuple[Shape, Edges, bool]]:
        """Masks where the thing may be, with their boxes, and whether it is expected there."""
        anchor = self.anchors[-1]
        last = self.last or anchor.found
        expected = self.track.filter.measured if self.track else last.edges
        is_lost = self.track is None or self.track.unseen >= MAX_AGE
        # A sliver that is left in sight would frame too little of it when it comes out again.
        is_as_chosen = self.rigidity.is_rigid or last.area < _SLIVER * self.rigidity.area
        if is_as_chosen and not is_lost:
            last = _scaled(anchor.found, (self.rigidity.area / anchor.found.area) ** 0.5)
        if holds((0, 0, 1, 1), expected):
            guess = _moved(last, expected)
            yield guess.shape, guess.edges if is_as_chosen else expected, not is_lost
        if self.has_twin and self.track and self.track.unseen < _TWIN_WAIT:
            return  # a better match elsewhere would be the twin
        alike = sorted(objects, key=lambda one: -self._likeness(one.appearance))
        for one in islice((one for one in alike if one.id not in self.others), _GUESSES):
            if one.shape and self._likeness(one.appearance) > _LIKENESS_ELSEWHERE:
                yield one.shape, one.filter.measured, False
        # Its size when it was chosen, since it seems to shrink as it goes out of sight.
        model, size = anchor.found, size_of(picture)
        reach = 1e3 if is_lost or not self.track else _REACH * (1 + 4 * self.track.unseen)
        within = window_around(expected, size, reach)
        for place in islice(
            places_like(picture, anchor.thumbnail, _sides(model.edges), within), _GUESSES
        ):
            yield _moved(model, place).shape, place, False

    def _sees_twin(self, picture: Picture) -> bool:
        found, memory, thumbnail = self.anchors[-1]
        own = (self.last or found).edges
        places = places_like(picture, thumbnail, _sides(found.edges))
        place = next((one for one in places if not iou(one, own)), None)
        other = place and _settled(picture, _moved(found, place).shape, place, memory).detection()
        if not other or other.score <= _SURE or holds(other.edges, own):
            return False
        return self._doubt(other, is_expected=True) < _MOST_DOUBT

    def _doubt(self, found: Detection, is_expected: bool) -> float:
        """How far a rigid thing's colours, size and place are from its own."""
        growth = abs(log(found.area / (self.rigidity.area or found.area)))
        return 1 - self._as_chosen(found.appearance) + growth + (0 if is_expected else _ELSEWHERE)

    def _is_it(self, found: Detection, is_expected: bool, objects: Sequence[Track]) -> bool:
        likeness = self._likeness(found.appearance)
        others = [
            one
            for one in objects
            if one.id in self.others
            and one.shape
            and overlaps(found.shape, one.shape)[0] > _ANOTHER
        ]
        if not is_expected:
            return found.score > _SURE and likeness > _LIKENESS_ELSEWHERE and not others
        # The mask has passed to someone who crossed in front, if it looks more like them.
        has_passed = not self.rigidity.is_rigid and any(
            one.appearance @ found.appearance > self._as_chosen(found.appearance) for one in others
        )
        return likeness > _LEAST_LIKENESS and not has_passed

    def _as_chosen(self, appearance: Floats) -> float:
        """Its likeness to the thing as that was pointed at."""
        return max(float(anchor.found.appearance @ appearance) for anchor in self.anchors)

    def _likeness(self, appearance: Floats) -> float:
        """The same, or to the thing as it has looked lately."""
        lately = float(self.track.appearance @ appearance) if self.track else 0.0
        return max(self._as_chosen(appearance), lately)

    def _learnt(self, last: Look, objects: Sequence[Track]) -> Follower:
        track = self.track
        assert track is not None and track.shape is not None
        ids = {one.id for one in objects}
        apart = {
            one.id for one in objects if one.id and not iou(one.filter.edges, track.filter.edges)
        }
        learnt = self._replace(others=self.others & ids | apart)
        if last.answer.score < _SURE or track.age - self.recent_age < _RECENT_TIME:
            return learnt
        memory = last.close_up.remember(mask_in(last.close_up, track.shape))
        return learnt._replace(recent=memory, recent_age=track.age)


def _settled(picture: Picture, guess: Shape, edges: Edges, memory: Memory) -> Look:
    """A second close-up is taken if the thing is far from the middle of the first."""
    window = window_around(edges, size_of(picture), _MARGIN)
    first = look(picture, window, guess, memory=memory)
    if first.answer.score > _LEAST_SCORE and (seen := measured(first.rough, HALF)):
        better = window_around(seen.edges, size_of(picture), _MARGIN)
        if first.is_cut_off or (
            iou(window, better) < _SAME_WINDOW and not holds(seen.edges, edges)
        ):
            return look(picture, better, first.rough, memory=memory)
    return first


def _with_detected(last: Look, objects: Sequence[Track], sizes: Rigidity) -> Detection | None:
    """Averaged with a detected object that agrees. That was found afresh, so it has not drifted.

    It must cover the mask, and be little larger than the thing and its object have been: more would
    be two that have met.
    """
    ours, log_odds = last.answer.log_odds > 0, last.answer.log_odds
    usual, of_object = np.divide((sizes.area, sizes.object_area), area_of(last.close_up.window))
    if sizes.area < _SMALL and ours.mean() > _MOSTLY_SEEN * usual:
        return last.detection()  # small objects are found less exactly than they are followed
    most = max(ours.mean(), usual, of_object) / _AGREES
    for one in objects:
        if one.shape and iou(one.shape.window, last.close_up.window):
            theirs = mask_in(last.close_up, one.shape)
            if np.sum(theirs[ours]) > _AGREES * ours.sum() and theirs.mean() < most:
                return last.detection((np.clip(log_odds, -4, 4) + 8 * theirs - 4) / np.float32(1.5))
    return last.detection()


def _is_near(track: Track, found: Detection) -> bool:
    """Whether its velocity can be measured from where it was."""
    return holds(window_around(track.filter.measured, (1000, 1000), _REACH), found.edges)


def _sides(edges: Edges) -> tuple[float, float]:
    left, top, right, bottom = edges
    return right - left, bottom - top


def _joined(memories: Sequence[Memory | None]) -> Memory:
    return Memory(*map(np.concatenate, zip(*filter(None, memories), strict=True)))


def _moved(found: Detection, to: Edges) -> Detection:
    return _scaled(found, 1, np.tile(np.subtract(to, found.edges).reshape(2, 2).mean(axis=0), 2))


def _scaled(found: Detection, scale: float, shift: Floats | float = 0) -> Detection:
    window, edges = (
        tuple((scale * np.array(one) + shift).tolist()) for one in (found.shape.window, found.edges)
    )
    return found._replace(edges=edges, shape=Shape(window, found.shape.levels))


def _without_picture(found: Detection) -> Detection:
    return found._replace(shape=Shape(found.shape.window, found.shape.levels))
