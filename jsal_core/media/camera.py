"""Cameras, through OpenCV."""

import sys
import time
from itertools import count
from typing import NamedTuple

import cv2

from ..errors import SourceError
from ..imaging.arrays import Size, as_picture
from .frame import Frame, Frames, Source

PREFIX = "camera:"
# On Windows, DirectShow opens at once where Media Foundation takes seconds.
_BACK_END = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)


class CameraInfo(NamedTuple):
    number: int
    name: str
    path: str = ""


def list_cameras() -> list[CameraInfo]:
    """The attached cameras, without opening any."""
    from cv2_enumerate_cameras import enumerate_cameras  # loads the platform's frameworks

    return sorted(CameraInfo(c.index, c.name, c.path or "") for c in enumerate_cameras(_BACK_END))


class Camera(Source):
    """The camera with this number, or with these words in its name."""

    is_live = True

    def __init__(self, which: str, resolution: Size | None = None) -> None:
        self.name = PREFIX + which
        self._device: str | None = None  # its own name, once it has been seen
        self._which, self._resolution = which.strip(), resolution

    @property
    def title(self) -> str:
        return self._device or self.name

    def ask_permission(self) -> None:
        """macOS asks the user only if the main thread opens the camera, so call this there."""
        if sys.platform == "darwin" and (cameras := list_cameras()):
            cv2.VideoCapture(cameras[0].number, _BACK_END).release()

    def frames(self, start: int = 0) -> Frames:
        capture = self._open()
        try:
            first = last = None
            for index in count():
                delivered, image = capture.read()
                if not delivered or image is None or image.size == 0:
                    cause = "was unplugged or has stalled" if index else "is busy or sends nothing"
                    raise SourceError(f"{self.title} {cause}")
                captured = _capture_time(capture)
                last = captured if last is None else max(captured, last + 0.001)
                first = last if first is None else first
                yield Frame(as_picture(image), self.name, index, last - first, 1 / self.rate, last)
        finally:
            capture.release()

    def _find(self) -> CameraInfo:
        cameras = list_cameras()
        if self._which.isdecimal():
            matches = [camera for camera in cameras if camera.number == int(self._which)]
        else:
            matches = [c for c in cameras if self._which.casefold() in c.name.casefold()]
        if self._device:
            # Plugged in again it may have a new number, and its old one may be another camera's.
            matches = [camera for camera in matches + cameras if camera.name == self._device]
        if not matches:
            raise SourceError(f"{self.title} is not connected")
        return matches[0]

    def _open(self) -> cv2.VideoCapture:
        camera = self._find()
        self._device = camera.name
        capture = cv2.VideoCapture(camera.number, _BACK_END)
        if not capture.isOpened():
            raise SourceError(f"{self.title} is in use by another program, or access is denied")
        if self._resolution:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._resolution[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._resolution[1])
            # Uncompressed, USB cameras fall to 10 frames a second at 720p.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 1 <= rate <= 1000 else 30.0
        return capture


def _capture_time(capture: cv2.VideoCapture) -> float:
    """The driver's own stamp where it is on our clock, as on Linux; otherwise now."""
    now, stamp = time.perf_counter(), capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
    return stamp if 0 <= now - stamp < 1 else now
