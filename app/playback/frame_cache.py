"""The frames around the present one, so that a step back needs no seek."""

import threading
from typing import NamedTuple

from jsal_core.media.frame import Frame

from .analysis import Analysis

_MOST_BYTES = 160_000_000
_MOST_FRAMES = 60


class Cached(NamedTuple):
    frame: Frame
    analysis: Analysis | None  # as it was after this frame
    is_warm: bool  # that had a full history


class FrameCache:
    """Every method may be called from any thread."""

    def __init__(self) -> None:
        self.capacity = _MOST_FRAMES
        self._entries: dict[int, Cached] = {}
        self._lock = threading.Lock()

    def get(self, index: int) -> Cached | None:
        return self._entries.get(index)

    def add(self, frame: Frame, position: int, analysis: Analysis | None, is_warm: bool) -> None:
        """Keep the frame. When full, drop those furthest from `position`, later ones first."""
        with self._lock:
            self.capacity = min(_MOST_FRAMES, _MOST_BYTES // frame.image.nbytes)
            old = self._entries.get(frame.index)
            if is_warm or old is None or (analysis and not old.is_warm):
                self._entries[frame.index] = Cached(frame, analysis and analysis.copy(), is_warm)
            while len(self._entries) > self.capacity:
                del self._entries[
                    max(self._entries, key=lambda i: max(position - i, 4 * (i - position)))
                ]
