"""The pictures, videos and camera that the tests make for themselves."""

import csv
import io
import subprocess
import sys
import time
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np

from jsal_core.media import camera

SIZE = (320, 180)
RATE = 25
MARKUP = "&amp;" if sys.platform == "win32" else "<b>"  # Windows allows no < in a name


def disc_mask(index=0, size=SIZE):
    width, height = size
    centre = (round(width * (0.3 + 0.008 * (index % 60))), height // 2)
    return cv2.circle(np.zeros((height, width), np.uint8), centre, height // 6, 255, -1)


def scene(index=0, size=SIZE):
    """A red disc, further right on each frame, before a mottled green-grey wall."""
    mottle = np.random.default_rng(1).integers(-14, 15, (30, 50, 1)) + np.array([110, 130, 105])
    picture = cv2.resize(mottle.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
    picture[disc_mask(index, size) > 0] = (30, 30, 220)
    return picture


def camouflaged_scene(index):
    """The same disc with the wall's own kind of pattern, so that only its motion shows it."""
    wall, pattern = (
        cv2.resize(np.random.default_rng(seed).integers(60, 190, (45, 80), np.uint8), SIZE)
        for seed in (1, 2)
    )
    disc = np.roll(disc_mask(), 2 * index, axis=1) > 0
    return cv2.merge([np.where(disc, np.roll(pattern, 2 * index, axis=1), wall)] * 3)


def write_video(
    path, pictures=None, *, codec="libx264", times=None, sound=None, prepare=None, muxer=None
):
    """`sound` names an audio codec: silence, with a beep from 1.0 to 1.2 s."""
    pictures = [scene(index) for index in range(2 * RATE)] if pictures is None else pictures
    with av.open(f"file:{path}", "w", options=muxer or {}) as file:
        stream = file.add_stream(codec, RATE, {"g": "12"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.bit_rate = 2_000_000
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if sound:
            audio = file.add_stream(sound, 48000, layout="mono")
            audio.codec_context.bit_rate = 96000
            clock = np.arange(48000 * len(pictures) // RATE) / 48000
            beep = np.sin(2 * np.pi * 880 * clock) * ((clock >= 1) & (clock < 1.2)) * 20000
            samples = av.AudioFrame.from_ndarray(beep.astype(np.int16)[None], "s16", "mono")
            samples.sample_rate, samples.pts = 48000, 0
            file.mux(audio.encode(samples) + audio.encode())
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts = index if times is None else round(1000 * times[index])
            frame.time_base = Fraction(1, RATE if times is None else 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def write_pictures(folder, count=4, paint=scene, suffix=".png"):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        cv2.imwrite(str(folder / f"{index:05d}{suffix}"), paint(index))
    return folder


def beep_time(path):
    """When the beep starts, on the clock of the file's first picture."""
    with av.open(str(path)) as file:
        first_picture = next(file.decode(video=0)).time
    with av.open(str(path)) as file:
        for frame in file.decode(audio=0):
            loud = np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.2)
            if loud.size:
                return frame.time + loud[0] / frame.sample_rate - first_picture
    return None


def difference(first, second):
    assert first.shape == second.shape
    return cv2.absdiff(first, second).mean()


COMMAND = [sys.executable, "-m", "jsal_app"]


def jsal(*arguments, **options):
    """Run the real command."""
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, encoding="utf-8", **options)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


class FakeWebcam:
    """Stands in for OpenCV's capture, behaving as the V4L2 driver was seen to.

    Windows's and macOS's faults are as OpenCV's source has them.
    """

    def __init__(self, monkeypatch):
        self.is_plugged, self.is_busy, self.is_stalled = True, False, False
        self.is_blank, self.late_frames, self.opened = False, (), []
        self.size, self.number, self.handles = SIZE, 0, 0
        monkeypatch.setattr(camera, "list_cameras", self.list)
        monkeypatch.setattr(cv2, "VideoCapture", lambda number, _: _FakeCapture(self, number))
        monkeypatch.setattr(camera, "_STALL_TIME", 0.5, raising=False)

    def list(self):
        return [camera.CameraInfo(self.number, "Test <b>cam</b>")] if self.is_plugged else []


class _FakeCapture:
    def __init__(self, webcam, number):
        webcam.opened.append(number)
        self.webcam, self.count = webcam, 0
        self.is_open = self.is_alive = not webcam.is_busy and number == webcam.number
        webcam.handles += self.is_open

    def isOpened(self):
        return self.is_open

    def get(self, name):
        return 120.0 if name == cv2.CAP_PROP_FPS else 0.0

    def set(self, name, value):
        width, height = self.webcam.size
        sides = {
            cv2.CAP_PROP_FRAME_WIDTH: (value, height),
            cv2.CAP_PROP_FRAME_HEIGHT: (width, value),
        }
        self.webcam.size = sides.get(name, self.webcam.size)

    def grab(self):
        time.sleep(0.3 if self.webcam.is_stalled else 0.02)
        self.is_alive &= self.webcam.is_plugged
        self.count += 1
        if self.count in self.webcam.late_frames:  # AVFoundation gives up on one after a second
            return False
        return self.is_alive and not self.webcam.is_stalled

    def retrieve(self):
        if self.webcam.is_blank:  # DirectShow, when another program has the camera
            return False, np.zeros_like(scene())
        return True, scene(self.count, self.webcam.size)

    def read(self):
        """Like OpenCV's, it does not look at whether `retrieve` failed."""
        return (True, self.retrieve()[1]) if self.grab() else (False, None)

    def release(self):
        self.webcam.handles -= self.is_open
        self.is_open = False


class FakeVirtualCamera:
    """Stands in for the pyvirtualcam module, and for the one camera that it opens."""

    device, PixelFormat = "Fake output", SimpleNamespace(BGR="bgr")

    def __init__(self, monkeypatch):
        self.sent, self.is_open, self.has_driver = [], False, True
        monkeypatch.setitem(sys.modules, "pyvirtualcam", self)

    def Camera(self, width, height, fps, fmt):
        if not self.has_driver:
            raise RuntimeError("no device\nfound")
        self.is_open = True
        return self

    def send(self, picture):
        self.sent.append(picture)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.is_open = False


def sharpness(picture):
    """Of the wall in the corner of a `scene`, at any size."""
    corner = cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)[5:45, 260:315]
    return (corner[..., 1] - cv2.blur(corner[..., 1].astype(float), (7, 7))).std()
