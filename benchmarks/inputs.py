"""Inputs of every size, made from one clip and kept in a folder."""

import shutil
from itertools import cycle, islice
from math import ceil
from pathlib import Path

import av
import cv2
import numpy as np

from jsal_core import read_frames
from jsal_core.media.sources import open_source

RATE = 25
_LAP = 100  # frames that are encoded; a longer video repeats their packets


class Inputs:
    def __init__(self, folder: Path, clip: str, pictures: Path | None):
        self.folder, self._clip, self._pictures = folder, clip, pictures
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def rate(self):
        """The clip's own frames a second."""
        return open_source(self._clip).rate

    def frames(self, size, count):
        """The clip's frames, centre-cropped to the shape of `size` and scaled to it."""
        rng, frames = np.random.default_rng(0), []
        for frame in islice(read_frames(self._clip), count):
            height, width = frame.image.shape[:2]
            scale = min(width / size[0], height / size[1])
            x, y = round(width - scale * size[0]) // 2, round(height - scale * size[1]) // 2
            part = frame.image[y : height - y, x : width - x]
            if (
                self._clip == "demo"
            ):  # a rendering lacks the grain that makes footage slow to decode
                part = (
                    (part + rng.normal(0, 3, part.shape[:2])[..., None]).clip(0, 255).astype("u1")
                )
            how = cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC
            frames.append(cv2.resize(part, size, interpolation=how))
        return frames

    def video(self, size, seconds):
        """H.264 at x264's defaults."""
        lap = self.folder / "lap-{}x{}.mp4".format(*size)
        if not lap.exists():
            self._encode(lap, size, {})
        path = lap.with_stem(f"{lap.stem}-{seconds}s")
        if not path.exists():
            _repeat(lap, path, ceil(seconds * RATE / _LAP))
        return path

    def videos(self, size, seconds, count):
        folder = self.folder / "videos-{}x{}-{}s".format(*size, seconds)
        folder.mkdir(exist_ok=True)
        for index in range(count):
            shutil.copyfile(self.video(size, seconds), folder / f"{index}.mp4")
        return folder

    def looped(self, seconds):
        """The clip itself, repeated without encoding it again."""
        path = self.folder / f"looped-{seconds}s.mp4"
        if not path.exists():
            clip = open_source(self._clip)
            _repeat(clip.files[0], path, ceil(seconds / clip.duration))
        return path

    def camera_video(self, size):
        """As network cameras encode: a key frame every two seconds, and no B-frames."""
        self._encode(self.folder / "camera.mp4", size, {"g": str(2 * RATE), "bf": "0"})
        return self.folder / "camera.mp4"

    def _encode(self, path, size, options):
        with av.open(path, "w") as file:
            stream = file.add_stream("libx264", RATE, options, width=size[0], height=size[1])
            stream.codec_context.thread_type = "FRAME"
            for picture in self.frames(size, _LAP):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            file.mux(stream.encode())

    def pictures(self, count):
        folder = self.folder / f"pictures-{count}"
        if not folder.exists():
            folder.mkdir()
            if self._pictures:
                for index, file in enumerate(
                    islice(cycle(sorted(self._pictures.iterdir())), count)
                ):
                    shutil.copyfile(file, folder / f"{index}{file.suffix}")
            else:
                for index, picture in enumerate(
                    islice(cycle(self.frames((400, 300), _LAP)), count)
                ):
                    cv2.imwrite(str(folder / f"{index}.jpg"), picture)
        return folder


def _repeat(lap, path, laps):
    with av.open(path, "w") as file:
        stream, shift = None, 0
        for _ in range(laps):
            with av.open(lap) as original:
                source = original.streams.video[0]
                stream = stream or file.add_stream_from_template(source)
                for packet in original.demux(source):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        file.mux(packet)
                shift += source.duration
