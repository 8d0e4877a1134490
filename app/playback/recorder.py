"""Recording what the window shows, with its true timing."""

import queue
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from time import perf_counter

from jsal_core.errors import JsalError, reason
from jsal_core.imaging.arrays import Bytes, as_picture
from jsal_core.media.video_writer import VideoWriter

_BACKLOG = 16


class Recorder:
    """Encodes on its own thread. If it falls behind, it skips frames rather than hold them up."""

    def __init__(self, path: Path, rate: float, notify: Callable[[], None]) -> None:
        self.has_frames = False
        self.error = ""  # why it stopped by itself
        self._writer, self._notify = VideoWriter(path, rate), notify
        self._waiting: queue.Queue[tuple[Bytes | None, float]] = queue.Queue()
        self._thread = threading.Thread(target=self._encode, name="jsal-recorder")
        self._thread.start()

    def add(self, pixels: Bytes) -> None:
        """Record that these pixels are on show from now on."""
        if self._waiting.qsize() < _BACKLOG:
            self._waiting.put((pixels, perf_counter()))

    def close(self) -> None:
        """Finish the file; the last picture lasts until now."""
        self._waiting.put((None, perf_counter()))
        self._thread.join()

    def _encode(self) -> None:
        try:
            with closing(self._writer):
                pixels, time = self._waiting.get()
                while pixels is not None:
                    following, end = self._waiting.get()
                    self._writer.write(as_picture(pixels), time, end - time)
                    pixels, time, self.has_frames = following, end, True
        except Exception as error:  # whatever it is, the file is not a finished recording
            self.error = str(error) if isinstance(error, JsalError) else reason(error)
            self._notify()
