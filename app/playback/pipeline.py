"""The analysis thread, between a reader and the window."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import NamedTuple

from jsal_core.errors import Cancelled, JsalError, reason
from jsal_core.media.frame import Frame, Source
from jsal_core.runtime.threads import check_stop, stopping_on

from .analysis import Analysis
from .propagator import Propagator
from .rendered_frame import RenderedFrame, render_frame
from .request import Request
from .thumbnails import Thumbnails

_NEXT_FRAME_WAIT = 0.055  # seconds; a little over one frame's time at 20 frames a second
_PAINT_WAIT = 0.008
_FILE_PATIENCE = 0.15  # seconds that a file's frame may wait; a key frame in a crowd takes as long


class QueuedFrame(NamedTuple):
    """A frame from a reader, and the history to analyse it with."""

    frame: Frame
    analysis: Analysis
    due: float | None = None
    reading: float = 0.0  # seconds
    on_analysed: Callable[[Frame, Analysis], None] | None = None


class Pipeline:
    """A slow stage drops frames, so delay does not build up. A file's frames may wait a moment.

    `notify` is called on a worker thread whenever there is something new to `take` or to read
    from the attributes. Every method may be called from any thread.
    """

    def __init__(self, source: Source, request: Request, notify: Callable[[], None]) -> None:
        self.source, self.request, self.notify = source, request, notify
        self.times: Sequence[float] = ()  # every frame's, once the source has been scanned
        self.error = ""  # why no frames are coming, in one line
        self.dropped = Counter[str]()  # by the stage that was too slow
        self.thumbnails = Thumbnails()
        self._propagator = Propagator(source, lambda: self.ask(self.request))
        self.closed = threading.Event()
        self._changed = threading.Condition()
        self._incoming = deque[QueuedFrame]()
        self._outgoing: RenderedFrame | None = None
        self._current: QueuedFrame | None = None
        self._is_stale = False
        self._busy_since: float | None = None
        self._threads: list[threading.Thread] = []
        self.spawn("analysis", self._analyse)
        self.spawn("following", partial(self._propagator.run, self.report))

    def spawn(self, name: str, work: Callable[[], None]) -> None:
        """Run `work` on a thread that `close` stops and joins."""

        def guarded() -> None:
            with suppress(Cancelled), stopping_on(self.closed):
                try:
                    work()
                except Exception as error:
                    self.report(error)

        self._threads.append(threading.Thread(target=guarded, name=f"jsal-{name}", daemon=True))
        self._threads[-1].start()

    def report(self, error: Exception | None) -> None:
        """Say why frames have stopped; None when they flow again."""
        if error is None or isinstance(error, JsalError):
            text = str(error or "")
        else:
            logging.getLogger(__name__).debug("a worker failed", exc_info=error)
            text = f"{self.source.name}: unexpected {type(error).__name__}: {reason(error)}"
        if text != self.error:
            self.error = text
            self.notify()

    def ask(self, request: Request) -> None:
        """Use `request` from now on, and redo the present frame if no new one is waiting."""
        with self._changed:
            self.request, self._is_stale = request, True
            self._changed.notify_all()

    def new_analysis(self) -> Analysis:
        return Analysis(self._propagator if self.source.can_seek else None)

    def deliver(self, queued: QueuedFrame) -> None:
        with self._changed:
            while self._incoming and not self._may_wait(self._incoming[0], queued):
                if self._incoming.popleft().due is not None:
                    self.dropped["analysis"] += 1
            self._incoming.append(queued)
            self._changed.notify_all()

    def deliver_and_wait(self, queued: QueuedFrame) -> None:
        """Deliver a frame that must not be dropped."""
        with self._changed:
            self.deliver(queued)
            while (
                self._incoming or self._current is None or self._current.frame is not queued.frame
            ):
                check_stop()
                self._changed.wait(0.05)

    def take(self) -> RenderedFrame | None:
        with self._changed:
            rendered, self._outgoing = self._outgoing, None
        return rendered

    @property
    def busy_for(self) -> float:
        """Seconds spent on the present frame so far: many, while kernels are compiled."""
        since = self._busy_since
        return 0.0 if since is None else perf_counter() - since

    def close(self) -> None:
        self.closed.set()
        self._propagator.wake()
        with self._changed:
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        self._incoming.clear()  # they refer back to the player, and hold frames
        self._current = None

    def _may_wait(self, queued: QueuedFrame, newest: QueuedFrame) -> bool:
        if self.source.is_live or queued.due is None or newest.due is None:
            return False
        return newest.due - queued.due < _FILE_PATIENCE

    def _analyse(self) -> None:
        has_failed = False
        while True:
            queued, request = self._next_work()
            rendered = None
            with self._working():
                rendered = render_frame(queued.analysis.analyse(queued.frame, request), request)
                if queued.on_analysed:
                    queued.on_analysed(queued.frame, queued.analysis)
                if has_failed:
                    self.report(None)
            has_failed = rendered is None
            with self._changed:
                if rendered:
                    self._hand_over(rendered, queued)
                self._current = queued
                self._changed.notify_all()
            self.notify()
            if rendered and request.thumbnail_size:
                with self._working():
                    self._refresh_thumbnails(replace(rendered, due=queued.due), queued.analysis)

    @contextmanager
    def _working(self) -> Iterator[None]:
        self._busy_since = perf_counter()
        try:
            yield
        except Exception as error:  # the next frame, or other settings, may well succeed
            self.report(error)
        self._busy_since = None

    def _refresh_thumbnails(self, rendered: RenderedFrame, analysis: Analysis) -> None:
        """After the frame has been handed over, and never while another is waiting."""
        is_playing = rendered.due is not None
        for method in self.thumbnails.due(rendered):
            check_stop()
            with self._changed:
                # Let the window paint first, or its time would count as the method's.
                if self._changed.wait_for(
                    lambda: self._incoming or (self._is_stale and not is_playing), _PAINT_WAIT
                ):
                    return
            self.thumbnails.refresh(method, rendered, analysis)
            self.notify()

    def _next_work(self) -> tuple[QueuedFrame, Request]:
        with self._changed:
            while not (self._incoming or (self._is_stale and self._current)):
                check_stop()
                self._changed.wait()
            check_stop()
            if self._current and self._current.due is not None:
                # While playing the next frame will show the change, so a redo would only delay it.
                timeout = self._current.due + _NEXT_FRAME_WAIT - perf_counter()
                self._changed.wait_for(lambda: self._incoming, timeout)
            self._is_stale = False
            if self._incoming:
                return self._incoming.popleft(), self.request
            assert self._current is not None
            return self._current._replace(due=None), self.request

    def _hand_over(self, rendered: RenderedFrame, queued: QueuedFrame) -> None:
        due, unpainted = queued.due, self._outgoing
        if unpainted and unpainted.frame is rendered.frame:
            due = unpainted.due
        elif unpainted and unpainted.due is not None:
            self.dropped["display"] += 1
        self._outgoing = replace(
            rendered, due=due, seconds={"read": queued.reading, **rendered.seconds}
        )
