"""The reading thread, and what the window can ask of it."""

import threading
from abc import ABC, abstractmethod
from typing import NamedTuple

from .pipeline import Pipeline


class Span(NamedTuple):
    """The in and out points: the first frame, and the last or None for the file's own."""

    first: int = 0
    last: int | None = None


class Player(ABC):
    """Feeds a pipeline from its source. Every method may be called from any thread."""

    def __init__(self, pipeline: Pipeline, playing: bool) -> None:
        self.pipeline, self.is_playing = pipeline, playing
        self.loops, self.span = True, Span()
        self.position = 0  # the frame last delivered or asked for
        self._changed = threading.Condition()
        pipeline.spawn("reader", self._run)

    def play(self, playing: bool) -> None:
        with self._changed:
            self.is_playing = playing
            self._changed.notify_all()
        self.pipeline.notify()

    def seek(self, index: int) -> None:  # noqa: B027
        """Show this frame, if the source can."""

    def set_span(self, span: Span) -> None:
        self.span = span
        self.seek(self.position)  # frames have been read ahead for the old one

    def step(self, frames: int) -> None:
        """Pause, and move this many frames if the source can."""
        self.play(False)

    def stop(self) -> None:
        """Ask every thread to end, without waiting: a camera may block for seconds."""
        self.pipeline.closed.set()
        self._interrupt()

    def close(self) -> None:
        """Release the source and join every thread."""
        self.stop()
        self.pipeline.close()

    def _interrupt(self) -> None:
        with self._changed:
            self._changed.notify_all()

    @abstractmethod
    def _run(self) -> None: ...
