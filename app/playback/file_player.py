"""Reading a file at its own speed."""

import threading
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import takewhile
from time import perf_counter

from jsal_core.errors import Cancelled, SourceError
from jsal_core.media.frame import Frame, Frames
from jsal_core.runtime.threads import check_stop, read_ahead, stopping_on

from .analysis import Analysis
from .frame_cache import FrameCache
from .pipeline import Pipeline, QueuedFrame
from .player import Player

_MAX_LAG = 0.25  # seconds behind at which the clock is reset rather than caught up with
_LONGEST_STEP = 5  # frames; several steps back may come before the reader has seen the first


class FilePlayer(Player):
    """Plays, seeks and steps through a video or stills."""

    def __init__(self, pipeline: Pipeline, playing: bool) -> None:
        self._steps = 0
        self._frames_back = 0  # by how many the last seek went back
        self._has_ended = False
        self._cache = FrameCache()
        self._moved = threading.Event()  # set by a seek, to stop reading from the old position
        super().__init__(pipeline, playing)
        pipeline.spawn("scan", self._scan)

    def play(self, playing: bool) -> None:
        can_play = self.pipeline.source.can_seek or not self._has_ended
        if playing and can_play and self._has_ended:
            self.seek(self.span.first)
        super().play(playing and can_play)

    def seek(self, index: int) -> None:
        with self._changed:
            self._frames_back = max(self.position - index, 0)
            self.position = max(0, min(index, len(self.pipeline.times) - 1))
            self._steps = 0
            self._interrupt()

    def step(self, frames: int) -> None:
        with self._changed:
            self.play(False)
            is_reading_on = not (self._moved.is_set() or self._has_ended)
            if frames == 1 and is_reading_on and self.position != self.span.last:
                self._steps += 1  # keeps the history, and needs no seek
            else:
                self.seek(self.position + frames)

    def close(self) -> None:
        super().close()
        self._cache = FrameCache()  # now, and not when the garbage collector next runs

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
            self._has_ended = True  # after a lone still or an error, Play starts again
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
            analysis = self._show_first(last, reading)
            with stopping_on(self._moved):
                due = perf_counter()
                for frame, reading in frames:
                    wraps = frame.index <= last.index
                    analysis = self.pipeline.new_analysis() if wraps else analysis
                    gap = frame.time - last.time if frame.time > last.time else last.duration
                    queued = QueuedFrame(frame, analysis, due + gap, reading, self._keep)
                    due, last = self._present(queued, wraps), frame

    def _show_first(self, frame: Frame, reading: float) -> Analysis:
        """Show the frame at once, and again when the frames before it have given it a history."""
        cached = self._cache.get(frame.index)
        analysis, is_warm = self.pipeline.new_analysis(), False
        known = cached.analysis if cached and cached.frame is frame else None
        if cached and known and known.was_for(self.pipeline.request):
            analysis, is_warm = known.copy(), cached.is_warm
        if not is_warm and self.pipeline.source.warm_up_start(frame.index) < frame.index:
            self.pipeline.deliver_and_wait(QueuedFrame(frame, analysis, None, reading))
            with stopping_on(self._moved):
                analysis = self._warmed_up(frame)
        self.pipeline.deliver_and_wait(QueuedFrame(frame, analysis, None, reading, self._keep))
        return analysis

    def _keep(self, frame: Frame, analysis: Analysis | None, is_warm: bool = True) -> None:
        source = self.pipeline.source
        if source.is_timed and source.can_seek:  # a still is read as fast, and may have changed
            self._cache.add(frame, self.position, analysis, is_warm)

    def _pass_bad_file(self, asked: int, found: int) -> bool:
        """Move past a picture that cannot be read. True if that takes another seek."""
        with self._changed:
            if not self._moved.is_set():
                self.position = asked - 1 if self._frames_back and asked else found
            return self.position != found

    def _looped_frames(self, index: int) -> Generator[tuple[Frame, float]]:
        """The span's frames in an endless loop, each with the time it took to read."""
        span = self.span
        # A step back is seldom the last, so keep the frames that the seek passes anyway.
        is_step_back = 0 < self._frames_back <= _LONGEST_STEP and self.pipeline.source.is_timed
        lap = self._frames_from(index, self._cache.capacity * 3 // 4 if is_step_back else 0)
        while True:
            began, count = perf_counter(), 0
            with closing(lap):
                for frame in lap:
                    count += 1
                    yield frame, perf_counter() - began
                    began = perf_counter()
                    if frame.index == span.last:
                        break
            if (index == span.first and count <= 1) or not self.pipeline.source.can_seek:
                return
            index, lap = span.first, self.pipeline.source.frames(span.first)

    def _frames_from(self, index: int, earlier: int = 0) -> Frames:
        """From the cache as far as it reaches. If it has none, it also gets `earlier` frames."""
        while cached := self._cache.get(index):
            yield cached.frame
            index, earlier = index + 1, 0
        with closing(self.pipeline.source.frames(max(index - earlier, 0))) as frames:
            for frame in frames:
                if frame.index >= index:
                    yield frame
                else:
                    self._keep(frame, None, is_warm=False)

    def _warmed_up(self, frame: Frame) -> Analysis:
        analysis, first = self.pipeline.new_analysis(), self.pipeline.source.warm_up_start
        with closing(self._frames_from(first(frame.index))) as frames:
            for earlier in takewhile(lambda earlier: earlier.index < frame.index, frames):
                check_stop()
                analysis.analyse(
                    earlier, replace(self.pipeline.request, stages=False, preview=None, prompts=())
                )
                self._keep(earlier, analysis, is_warm=False)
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
