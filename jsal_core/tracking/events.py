"""Events: the spans of a video in which an object is present."""

from collections.abc import Iterable
from typing import NamedTuple

_LONGEST_GAP = 1.0005  # seconds without an object that are bridged; times are rounded


class Event(NamedTuple):
    start: float  # the time of its first frame
    end: float  # when its last frame ends
    first_frame: int
    last_frame: int
    objects: int  # how many different ids were seen in it


class EventFinder:
    """Takes one video's frames in order."""

    def __init__(self) -> None:
        self.current: Event | None = None  # one that may still grow
        self._ids: set[int] = set()

    def see(self, index: int, time: float, duration: float, ids: Iterable[int]) -> Event | None:
        """The event that this frame shows to be over, if any."""
        ended = self.finish() if self.current and time - self.current.end > _LONGEST_GAP else None
        if present := set(ids):
            self._ids |= present
            start, first = (
                (self.current.start, self.current.first_frame) if self.current else (time, index)
            )
            self.current = Event(start, time + duration, first, index, len(self._ids))
        return ended

    def finish(self) -> Event | None:
        ended, self.current, self._ids = self.current, None, set()
        return ended
