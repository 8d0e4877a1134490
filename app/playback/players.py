"""The reading thread: a file at its own speed, or a camera that may be unplugged."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import takewhile
from time import perf_counter

from jsal_core.errors import Cancelled, SourceError
from jsal_core.media.frame import Frame
from jsal_core.runtime.threads import check_stop, read_ahead, stopping_on

from .analysis import Analysis
from .pipeline import Pipeline, QueuedFrame

_RETRY_INTERVAL = 0.5  # seconds
_camera_lock = threading.Lock()
_MAX_LAG = 0.25  # seconds behind at which the clock is reset rather than caught up with


class Player(ABC):
    """Feeds a pipeline from its source. Every method may be called from any thread."""

    def __init__(self, pipeline: Pipeline, playing: bool) -> None:
        self.pipeline, self.is_playing = pipeline, playing
        self.loops = True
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


class CameraPlayer(Player):
    """Paused, it releases the camera. One that fails is tried again until it comes back."""

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.is_playing or self.pipeline.closed.is_set())
            check_stop()
            try:
                self._stream()
            except Exception as error:
                self.pipeline.report(error)
                self.pipeline.closed.wait(_RETRY_INTERVAL)

    def _stream(self) -> None:
        analysis = Analysis(self.pipeline.following)
        # The player before this one may still be releasing the same device.
        with _camera_lock, closing(self.pipeline.source.frames()) as frames:
            for frame in takewhile(lambda _: self.is_playing, frames):
                check_stop()
                if frame.index == 0:
                    self.pipeline.report(None)
                reading = perf_counter() - (frame.captured or perf_counter())
                self.pipeline.deliver(QueuedFrame(frame, analysis, frame.captured, reading))


class FilePlayer(Player):
    """Plays, seeks and steps through a video or stills."""

    def __init__(self, pipeline: Pipeline, playing: bool) -> None:
        self._steps = 0
        self._goes_back = self._has_ended = False
        self._moved = threading.Event()  # set by a seek, to stop reading from the old position
        super().__init__(pipeline, playing)
        pipeline.spawn("scan", self._scan)

    def play(self, playing: bool) -> None:
        if playing and self._has_ended:
            self.seek(0)
        super().play(playing)

    def seek(self, index: int) -> None:
        with self._changed:
            self._goes_back = index < self.position
            self.position = max(0, min(index, len(self.pipeline.times) - 1))
            self._steps = 0
            self._interrupt()

    def step(self, frames: int) -> None:
        with self._changed:
            self.play(False)
            if frames == 1 and not self._moved.is_set() and not self._has_ended:
                self._steps += 1  # keeps the history, and needs no seek
            else:
                self.seek(self.position + frames)

    def _interrupt(self) -> None:
        self._moved.set()
        super()._interrupt()

    def _scan(self) -> None:
        with suppress(SourceError):  # the reader gets the same error, and reports it
            self.pipeline.times = self.pipeline.source.times()
            self.pipeline.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._moved.clear()
                index, self._has_ended = self.position, False
            check_stop()
            try:
                self._play_from(index)
            except Cancelled:
                continue
            except Exception as error:
                self.pipeline.report(error)
            self._has_ended = True  # after a lone still or an error, Play starts from frame 0
            self.play(False)
            self._moved.wait()

    def _play_from(self, index: int) -> None:
        self.pipeline.report(None)
        with closing(read_ahead(self._looped_frames(index), 3)) as frames:
            # Not abandoned for a later seek, or dragging the timeline would show nothing.
            last, reading = next(frames, (None, 0.0))
            if last is None:
                return
            if last.index != index and self._pass_bad_file(index, last.index):
                raise Cancelled
            analysis = Analysis(self.pipeline.following)
            self.pipeline.deliver_and_wait(QueuedFrame(last, analysis, None, reading))
            with stopping_on(self._moved):
                if self.pipeline.source.warm_up_start(last.index) < last.index:
                    analysis = self._warmed_up(last)
                    self.pipeline.deliver_and_wait(QueuedFrame(last, analysis, None, reading))
                due = perf_counter()
                for frame, reading in frames:
                    wraps = frame.index <= last.index
                    analysis = Analysis(self.pipeline.following) if wraps else analysis
                    gap = frame.time - last.time if frame.time > last.time else last.duration
                    due = self._present(QueuedFrame(frame, analysis, due + gap, reading), wraps)
                    last = frame

    def _pass_bad_file(self, asked: int, found: int) -> bool:
        """Move past a picture that cannot be read. True if that takes another seek."""
        with self._changed:
            if not self._moved.is_set():
                self.position = asked - 1 if self._goes_back and asked else found
            return self.position != found

    def _looped_frames(self, index: int) -> Generator[tuple[Frame, float], None, None]:
        """The frames in an endless loop, each with the time it took to read."""
        while True:
            began, count = perf_counter(), 0
            with closing(self.pipeline.source.frames(index)) as frames:
                for frame in frames:
                    count += 1
                    yield frame, perf_counter() - began
                    began = perf_counter()
            if index == 0 and count <= 1:
                return
            index = 0

    def _warmed_up(self, frame: Frame) -> Analysis:
        source, analysis = self.pipeline.source, Analysis(self.pipeline.following)
        with closing(source.frames(source.warm_up_start(frame.index))) as frames:
            for earlier in takewhile(lambda earlier: earlier.index < frame.index, frames):
                check_stop()
                analysis.analyse(earlier, replace(self.pipeline.request, stages=False))
        return analysis

    def _present(self, queued: QueuedFrame, wraps: bool) -> float:
        """Deliver the frame when its turn comes, and return the time to count the next from."""
        due = queued.due or 0.0
        with self._changed:
            self._changed.wait_for(
                lambda: not self.is_playing or self._moved.is_set(), due - perf_counter()
            )
            if wraps and not self.loops:
                self.play(False)
            is_on_time = self.is_playing
            while not (self.is_playing or self._moved.is_set() or (self._steps and not wraps)):
                self._steps = 0
                self._changed.wait()
            check_stop()
            self._steps = 0 if self.is_playing else self._steps - 1
            self.position = queued.frame.index
        if not is_on_time:
            self.pipeline.deliver_and_wait(queued._replace(due=None))
            return perf_counter()
        self.pipeline.deliver(queued)
        behind = perf_counter() - due
        if behind > _MAX_LAG:
            self.pipeline.dropped["reading"] += round(behind * self.pipeline.source.rate)
            return perf_counter()
        return due


def start_player(pipeline: Pipeline) -> Player:
    """Start feeding `pipeline`. Stills wait on their first picture."""
    if pipeline.source.is_live:
        return CameraPlayer(pipeline, True)
    return FilePlayer(pipeline, pipeline.source.is_timed)
