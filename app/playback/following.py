"""Finding the followed object again after a seek, a loop or a change of settings.

Each of those can give it another id, so it is recognized by where it was and by its colours.
"""

from typing import NamedTuple

from jsal_core.box import Box
from jsal_core.imaging.arrays import Floats
from jsal_core.imaging.colour import colour_histogram
from jsal_core.media.frame import Frame
from jsal_core.result import Result, SalientObject

_LEAST_LIKENESS = 0.6  # the overlap of two colour histograms
_LEAST_LEAD = 0.15  # over the next most alike object, or it is not clear which is meant
_NEARBY_TIME = 0.5  # seconds within which an object is still near where it was
_LEAST_IOU = 0.3


class Sighting(NamedTuple):
    """The followed object in one frame."""

    frame: int
    time: float
    box: Box
    colours: Floats

    @classmethod
    def of(cls, frame: Frame, found: SalientObject) -> "Sighting":
        return cls(frame.index, frame.time, found.box, colour_histogram(frame.image, found.box))

    def find_in(self, frame: Frame, result: Result) -> int | None:
        """The id of the same object in another analysis, or None if none is clearly it."""
        candidates = []
        for found in result.objects:
            other = Sighting.of(frame, found)
            likeness = float(other.colours.clip(max=self.colours).sum())
            iou = self.box.iou(found.box) if abs(frame.time - self.time) <= _NEARBY_TIME else 0
            candidates.append((likeness + (iou if iou >= _LEAST_IOU else 0), found.id))
        (best, number), (second, _), *_ = *sorted(candidates, reverse=True), (0, 0), (0, 0)
        return number if best >= max(_LEAST_LIKENESS, second + _LEAST_LEAD) else None


class Following:
    """Which object the user has chosen. It is shared by every analysis of one source."""

    def __init__(self) -> None:
        self.chosen: Sighting | None = None  # when it was chosen
        self._latest: Sighting | None = None

    def choose(self, sighting: Sighting | None) -> None:
        self.chosen = self._latest = sighting

    def see(self, sighting: Sighting) -> None:
        self._latest = sighting

    def sighting_within(self, frames: range) -> Sighting | None:
        """One on any of these frames if there is one, and otherwise the first."""
        known = (s for s in (self.chosen, self._latest) if s and s.frame in frames)
        return next(known, self.chosen)

    def find_in(self, frame: Frame, result: Result) -> int | None:
        sightings = [sighting for sighting in (self.chosen, self._latest) if sighting]
        sightings.sort(key=lambda sighting: abs(sighting.time - frame.time))
        return next(filter(None, (s.find_in(frame, result) for s in sightings)), None)
