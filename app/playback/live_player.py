"""Reading a camera or a live stream, which may be lost."""

import threading
from contextlib import closing
from itertools import takewhile
from time import perf_counter

from jsal_core.errors import LoginError
from jsal_core.runtime.threads import check_stop

from .analysis import Analysis
from .pipeline import QueuedFrame
from .player import Player

_RETRY_INTERVAL = 0.5  # seconds
_camera_lock = threading.Lock()


class LivePlayer(Player):
    """Paused, it releases the camera. One that fails is tried again until it comes back.

    A refused password pauses it instead.
    """

    def _run(self) -> None:
        analysis = self.pipeline.new_analysis()  # for every run, so that a followed thing stays
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.is_playing or self.pipeline.closed.is_set())
            check_stop()
            try:
                self._stream(analysis)
            except Exception as error:
                self.pipeline.report(error)
                if isinstance(error, LoginError):
                    self.play(False)
                self.pipeline.closed.wait(_RETRY_INTERVAL)

    def _stream(self, analysis: Analysis) -> None:
        # The player before this one may still be releasing the same device.
        with _camera_lock, closing(self.pipeline.source.frames()) as frames:
            for count, frame in enumerate(takewhile(lambda _: self.is_playing, frames)):
                check_stop()
                if count == 0:
                    self.pipeline.report(None)
                reading = perf_counter() - (frame.captured or perf_counter())
                self.pipeline.deliver(QueuedFrame(frame, analysis, frame.captured, reading))
