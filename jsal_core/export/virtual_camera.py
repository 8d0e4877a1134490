"""Sending the view to a camera that other programs can choose."""

import sys
import threading
from dataclasses import replace
from time import perf_counter, sleep
from typing import Any

import numpy as np

from ..errors import OutputError, reason
from ..imaging.arrays import Picture, Size
from ..media.camera import OWN_OUTPUTS
from ..runtime.threads import check_stop
from . import pictures
from .job import Job
from .records import Analysed, FrameRecord
from .sinks import Sink

SIZE, RATE = (1280, 720), 30
_DRIVER = (
    "install v4l2loopback and load it: sudo modprobe v4l2loopback exclusive_caps=1"
    if sys.platform == "linux"
    else "install OBS, start its virtual camera once, and stop it"
)


class CameraSink(Sink):
    """A thread sends the newest picture at a steady rate, and black while there is none.

    It is only ever given finished views, so a blurred one cannot give way to the bare picture.
    """

    def __init__(self, job: Job, is_paced: bool = False) -> None:
        """With `is_paced`, `write` waits for each frame's time, so that a file plays."""
        self.size: Size = SIZE if job.size is None else (job.size[0] // 2 * 2, job.size[1] // 2 * 2)
        self.device = self.error = ""
        self._job, self._is_paced = job, is_paced
        self._began: float | None = None
        self._picture = self._black = np.zeros((*self.size[::-1], 3), np.uint8)
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def open(self) -> None:
        camera = _opened(self.size)
        self.device = camera.device
        OWN_OUTPUTS.add(self.device)
        self._thread = threading.Thread(
            target=self._send, args=[camera], name="jsal-virtual-camera"
        )
        self._thread.start()

    def prepare(self, analysed: Analysed, job: Job | None = None) -> Picture:
        job = job or self._job
        style = replace(job.style, mirror=False)
        return pictures.overlay(replace(job, style=style, size=self.size), analysed)

    def write(self, record: FrameRecord, prepared: Picture) -> None:
        if self.error:
            raise OutputError(self.error)
        if self._is_paced:
            self._began = self._began or perf_counter() - record.time
            while (early := self._began + record.time - perf_counter()) > 0:
                check_stop()
                sleep(min(early, 0.1))
        self.show(prepared)

    def show(self, picture: Picture | None) -> None:
        """From any thread. None is black."""
        self._picture = self._black if picture is None else picture

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join()

    def _send(self, camera: Any) -> None:
        try:
            with camera:
                due = perf_counter()
                while not self._closed.wait(max(due - perf_counter(), 0)):
                    camera.send(self._picture)
                    due = max(due + 1 / RATE, perf_counter())
                camera.send(self._black)  # a driver may go on showing the last picture
        except (OSError, RuntimeError) as error:
            self.error = f"the virtual camera stopped: {reason(error)}"
        finally:
            OWN_OUTPUTS.discard(self.device)


def _opened(size: Size) -> Any:
    try:
        import pyvirtualcam
    except ImportError:
        how = 'use uv run --extra virtual-camera jsal, or pip install ".[virtual-camera]"'
        raise OutputError(f"the virtual camera needs pyvirtualcam; {how}") from None
    try:
        return pyvirtualcam.Camera(*size, RATE, fmt=pyvirtualcam.PixelFormat.BGR)
    except RuntimeError:
        raise OutputError(f"no virtual camera is free; {_DRIVER}") from None
