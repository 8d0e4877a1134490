"""The analysis thread, between a reader and the window."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

from jsal_core.errors import Cancelled, JsalError, reason
from jsal_core.media.frame import Frame, Source
from jsal_core.runtime.threads import check_stop, stopping_on

from .analyst import Analyst
from .request import Request, Shown

_PATIENCE = 0.055  # seconds from one frame to the next, at 20 a second or more


class Delivery(NamedTuple):
    """A frame from a reader, and the history to analyse it with."""

    frame: Frame
    analyst: Analyst
    due: float | None = None
    reading: float = 0.0  # seconds


class Pipeline:
    """Each hand-over holds only the newest frame, so a slow stage drops frames, not time.

    `notify` is called on a worker thread whenever there is something new to `take` or to read
    from the attributes. Every method may be called from any thread.
    """

    def __init__(self, source: Source, request: Request, notify: Callable[[], None]) -> None:
        self.source, self.request, self.notify = source, request, notify
        self.times: Sequence[float] = ()  # every frame's, once the source has been scanned
        self.trouble = ""  # why no frames are coming, in one line
        self.dropped = Counter[str]()  # by the stage that was too slow
        self.closed = threading.Event()
        self._changed = threading.Condition()
        self._incoming: Delivery | None = None
        self._outgoing: Shown | None = None
        self._current: Delivery | None = None
        self._is_stale = False
        self._busy_since: float | None = None
        self._threads: list[threading.Thread] = []
        self.spawn("analysis", self._analyse)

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
            trouble = str(error or "")
        else:
            logging.getLogger(__name__).debug("a worker failed", exc_info=error)
            trouble = f"{self.source.name}: unexpected {type(error).__name__}: {reason(error)}"
        if trouble != self.trouble:
            self.trouble = trouble
            self.notify()

    def ask(self, request: Request) -> None:
        """Use `request` from now on, and redo the present frame if no new one is waiting."""
        with self._changed:
            self.request, self._is_stale = request, True
            self._changed.notify_all()

    def follow(self, object_id: int | None) -> None:
        if self._current:
            self._current.analyst.follow(object_id)
            self.ask(self.request)

    def deliver(self, delivery: Delivery) -> None:
        with self._changed:
            if self._incoming and self._incoming.due is not None:
                self.dropped["analysis"] += 1
            self._incoming = delivery
            self._changed.notify_all()

    def deliver_and_wait(self, delivery: Delivery) -> None:
        """Deliver a frame that must not be dropped."""
        with self._changed:
            self.deliver(delivery)
            while (
                self._incoming or self._current is None or self._current.frame is not delivery.frame
            ):
                check_stop()
                self._changed.wait(0.05)

    def take(self) -> Shown | None:
        with self._changed:
            shown, self._outgoing = self._outgoing, None
        return shown

    @property
    def busy_for(self) -> float:
        """Seconds spent on the present frame so far: many, while kernels are compiled."""
        since = self._busy_since
        return 0.0 if since is None else perf_counter() - since

    def close(self) -> None:
        self.closed.set()
        with self._changed:
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _analyse(self) -> None:
        has_failed = False
        while True:
            delivery, request = self._next_work()
            self._busy_since = perf_counter()
            shown = None
            try:
                shown = delivery.analyst.show(delivery.frame, request)
            except Exception as error:  # the next frame, or other settings, may well succeed
                self.report(error)
            if shown and has_failed:
                self.report(None)
            has_failed, self._busy_since = shown is None, None
            with self._changed:
                if shown:
                    self._hand_over(shown, delivery)
                self._current = delivery
                self._changed.notify_all()
            self.notify()

    def _next_work(self) -> tuple[Delivery, Request]:
        with self._changed:
            while not (self._incoming or (self._is_stale and self._current)):
                check_stop()
                self._changed.wait()
            check_stop()
            if self._current and self._current.due is not None:
                # While playing the next frame will show the change, so a redo would only delay it.
                patience = self._current.due + _PATIENCE - perf_counter()
                self._changed.wait_for(lambda: self._incoming, patience)
            delivery = self._incoming or self._current
            assert delivery is not None
            if not self._incoming:
                delivery = delivery._replace(due=None)
            self._incoming, self._is_stale = None, False
            return delivery, self.request

    def _hand_over(self, shown: Shown, delivery: Delivery) -> None:
        due, unpainted = delivery.due, self._outgoing
        if unpainted and unpainted.frame is shown.frame:
            due = unpainted.due
        elif unpainted and unpainted.due is not None:
            self.dropped["display"] += 1
        self._outgoing = replace(
            shown, due=due, seconds={"read": delivery.reading, **shown.seconds}
        )
