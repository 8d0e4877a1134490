"""Opening sources without making the window wait for a stream."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread

from PySide6.QtCore import QObject, Signal

from jsal_core.errors import Cancelled, JsalError
from jsal_core.media.frame import Source
from jsal_core.media.sources import is_stream, open_source
from jsal_core.runtime.threads import stopping_on


class Opener(QObject):
    """Only the source that was asked for last is ever handed over, or reported as bad."""

    refused = Signal(str)
    status = Signal(str)  # from an open source, on any thread; empty to withdraw the last line
    _finished = Signal(object, object)  # the attempt's stop event, and what to call unless set

    def __init__(self) -> None:
        super().__init__()
        self._superseded = Event()
        self._threads: list[Thread] = []
        self._finished.connect(self._hand_over)

    def open(
        self,
        address: str | Path,
        fps: float | None,
        resolution: tuple[int, int] | None,
        live: bool,
        on_open: Callable[[Source], None],
    ) -> None:
        """`on_open` is called on this thread: at once, unless the source is a stream."""
        self._superseded.set()
        self._superseded = superseded = Event()

        def connect() -> None:
            try:
                with suppress(Cancelled), stopping_on(superseded):
                    source = open_source(
                        address,
                        fps=fps,
                        resolution=resolution,
                        live=live,
                        on_bad_file=lambda error: self.status.emit(str(error)),
                        on_status=self.status.emit,
                    )
                    self._finished.emit(superseded, partial(on_open, source))
            except JsalError as error:
                self._finished.emit(superseded, partial(self.refused.emit, str(error)))

        if is_stream(address):
            self._in_background("opening", connect)
        else:
            connect()

    def release(self, close: Callable[[], None]) -> None:
        """Close a source in the background, since a camera or a stream may be slow to let go."""
        self._in_background("closing", close)

    def stop(self) -> None:
        """Give up opening, and wait until every source is released."""
        self._superseded.set()
        for thread in self._threads:
            thread.join()

    def _hand_over(self, superseded: Event, function: Callable[[], None]) -> None:
        if not superseded.is_set():
            function()

    def _in_background(self, name: str, work: Callable[[], None]) -> None:
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(Thread(target=work, name=f"jsal-{name}"))
        self._threads[-1].start()
