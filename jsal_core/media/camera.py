"""Cameras, through OpenCV."""

import sys
import time
from collections import deque
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2

from ..errors import SourceError
from ..imaging.arrays import Picture, Size, as_picture
from ..runtime.threads import check_stop
from .frame import Frame, Frames, Source

PREFIX = "camera:"
# On Windows, DirectShow opens at once where Media Foundation takes seconds.
_BACK_END = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_STALLED, _SILENT = "has stalled or was unplugged", "is busy or sends nothing"
_NO_SUCH_CAMERA = 99
_RATE_FRAMES = 40  # that the frame rate is measured over
# Seconds.
_STALL_TIME = 2.5
_PERMISSION_TIME = 20.0
_RETRY_INTERVAL = 0.1

OWN_OUTPUTS: set[str] = set()  # the virtual cameras that this process feeds, by name or path


class CameraInfo(NamedTuple):
    number: int
    name: str
    path: str = ""

    @property
    def is_virtual(self) -> bool:
        """Whether a program feeds it, perhaps another run of this one."""
        is_loopback = Path("/sys/devices/virtual/video4linux", f"video{self.number}").exists()
        return is_loopback or self.name.startswith(("OBS Virtual Camera", "Unity Video Capture"))

    @property
    def is_own_output(self) -> bool:
        return bool(OWN_OUTPUTS & {self.name, self.path})


def list_cameras() -> list[CameraInfo]:
    """The attached cameras, without opening any."""
    from cv2_enumerate_cameras import enumerate_cameras  # loads the platform's frameworks

    return sorted(CameraInfo(c.index, c.name, c.path or "") for c in enumerate_cameras(_BACK_END))


class Camera(Source):
    """The camera with this number, or with these words in its name."""

    is_live, can_seek = True, False

    def __init__(self, which: str, resolution: Size | None = None) -> None:
        self.name = PREFIX + which
        self._device: str | None = None  # its own name, once it has been seen
        self._which, self._resolution = which.strip(), resolution
        self._may_be_asking = False

    @property
    def title(self) -> str:
        return self._device or self.name

    def ask_permission(self) -> None:
        """macOS asks the user only if the main thread opens a camera, so call this there."""
        if sys.platform == "darwin":
            # OpenCV asks before it looks the number up, so this starts no camera and is quick.
            cv2.VideoCapture(_NO_SUCH_CAMERA, _BACK_END).release()
            self._may_be_asking = True

    def frames(self, start: int = 0) -> Frames:
        capture = self._open()
        try:
            times: deque[float] = deque(maxlen=_RATE_FRAMES)
            for index in count():
                image = self._read(capture, _STALLED if index else _SILENT)
                captured = _capture_time(capture)
                times.append(max(captured, times[-1] + 0.001) if times else captured)
                if index == 0:
                    first = captured
                elif (
                    index >= _RATE_FRAMES // 4
                ):  # what a driver states is often only what was asked
                    self.rate = (len(times) - 1) / (times[-1] - times[0])
                yield Frame(image, self.name, index, times[-1] - first, 1 / self.rate, times[-1])
        finally:
            capture.release()

    def _read(self, capture: cv2.VideoCapture, failure: str) -> Picture:
        """The next frame, however late, until the camera is gone or has been silent too long."""
        deadline = time.perf_counter() + _STALL_TIME
        while True:
            # Not `read`, which passes a failed `retrieve` off as a blank frame on Windows.
            delivered, image = capture.retrieve() if capture.grab() else (False, None)
            if delivered and image is not None and image.size:
                return as_picture(image)
            if all(camera.name != self._device for camera in list_cameras()):
                raise SourceError(f"{self.title} was unplugged")
            if time.perf_counter() > deadline:
                raise SourceError(f"{self.title} {failure}")
            _pause()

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
        camera = min(matches, key=lambda camera: camera.is_own_output)
        if camera.is_own_output:
            raise SourceError(f"{self.title} is JSAL's own virtual camera; choose another")
        return camera

    def _open(self) -> cv2.VideoCapture:
        camera = self._find()
        self._device = camera.name
        capture = cv2.VideoCapture(camera.number, _BACK_END)
        # On macOS the request for permission does not wait for the user's answer.
        deadline = time.perf_counter() + _PERMISSION_TIME * self._may_be_asking
        while not capture.isOpened() and time.perf_counter() < deadline:
            _pause()
            capture = cv2.VideoCapture(camera.number, _BACK_END)
        self._may_be_asking = False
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


def _pause() -> None:
    check_stop()
    time.sleep(_RETRY_INTERVAL)


def _capture_time(capture: cv2.VideoCapture) -> float:
    """The driver's own stamp where it is on our clock, as on Linux; otherwise now."""
    now, stamp = time.perf_counter(), capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
    return stamp if 0 <= now - stamp < 1 else now
