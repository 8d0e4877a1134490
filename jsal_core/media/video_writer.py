"""Video files, written so that an interrupted one still plays; or Matroska, for a pipe."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ..errors import OutputError, SourceError, reason
from ..imaging.arrays import Picture, Size, size_of
from ..imaging.resizing import fit, padded, resized
from ..runtime.files import STANDARD_OUTPUT, writing
from ..runtime.threads import CORES
from .audio import Soundtrack
from .decoding import MOST_THREADS, Decoder, file_url, open_container
from .frame import Sound, Source

# Each frame of look-ahead holds about 12 MB at 1080p.
_X264_OPTIONS = {
    "preset": "veryfast",
    "crf": "20",
    "bf": "0",
    "rc-lookahead": "2",
    "x264-params": "sync-lookahead=0",
}
# Written as half-second fragments, which become an ordinary MP4 when the file is closed.
_MUXER_OPTIONS = {
    "movflags": "hybrid_fragmented+frag_keyframe+delay_moov",
    "frag_duration": "500000",
    "flush_packets": "1",
}
_PIPE_OPTIONS = {"live": "1", "cluster_time_limit": "100", "flush_packets": "1"}
_BT709 = 1
_LONGEST_SIDE = 16384  # x264's limit


class Format(NamedTuple):
    container: str
    container_options: dict[str, str]
    codec: str
    pixels: str
    options: dict[str, str]


_VP9_OPTIONS = {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"}
_PRORES_4444 = {"profile": "4"}
# By the file's suffix. The last two keep transparency.
FORMATS = {
    "": Format("matroska", _PIPE_OPTIONS, "libx264", "yuv420p", _X264_OPTIONS),
    ".mp4": Format("mp4", _MUXER_OPTIONS, "libx264", "yuv420p", _X264_OPTIONS),
    ".mov": Format("mov", _MUXER_OPTIONS, "prores", "yuva444p10le", _PRORES_4444),
    ".webm": Format("webm", {"flush_packets": "1"}, "libvpx-vp9", "yuva420p", _VP9_OPTIONS),
}
_LAYOUTS = {1: "gray", 3: "bgr24", 4: "bgra"}


class VideoWriter:
    """Takes grey, BGR or BGRA pictures with times. The first fixes the size, and is at time 0."""

    def __init__(
        self,
        path: Path,
        rate: float,
        time_base: Fraction = Source.time_base,
        sound: Sound | None = None,
        mark: str = "",
    ) -> None:
        self._format, self._mark = FORMATS[path.suffix.lower()], mark
        self._path, self._rate, self._time_base, self._sound = path, rate, time_base, sound
        self._container: av.container.OutputContainer | None = None
        self._soundtrack: Soundtrack | None = None
        self._reformatter = VideoReformatter()
        self._held: av.Packet[Any] | None = None  # until the next one tells its duration
        self._last_stamp, self._end, self._complete_size = -1, 0.0, 0

    def write(self, picture: Picture, time: float, duration: float) -> None:
        with self._reporting():
            if self._container is None:
                self._open(size_of(picture), time)
            fitted = _fitted(picture, self._size)
            frame = self._reformatter.reformat(
                av.VideoFrame.from_numpy_buffer(fitted, _LAYOUTS[np.atleast_3d(fitted).shape[2]]),
                format=self._format.pixels,
                src_color_range=ColorRange.JPEG,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            stamp = max(round((time - self._start) / self._time_base), self._last_stamp + 1)
            frame.pts, frame.time_base, self._last_stamp = stamp, self._time_base, stamp
            self._end = time - self._start + duration
            for packet in self._stream.encode(frame):
                self._mux(packet, packet.pts or 0)

    def close(self) -> None:
        if self._container is not None:
            with self._reporting():
                for packet in self._stream.encode(None):
                    self._mux(packet, packet.pts or 0)
                self._mux(None, max(round(self._end / self._time_base), self._last_stamp + 1))
                self._release()

    def _open(self, size: Size, start: float) -> None:
        if max(size) > _LONGEST_SIDE:
            raise OutputError(f"{self._path}: a video has at most {_LONGEST_SIDE} pixels a side")
        self._start = start
        kind, url = (
            self._format,
            "pipe:1" if self._path == STANDARD_OUTPUT else file_url(self._path),
        )
        self._container = av.open(url, "w", kind.container, options=kind.container_options)
        if self._mark:
            self._container.metadata["comment"] = self._mark
        rate = Fraction(self._rate).limit_denominator(1001) or 1
        stream = self._container.add_stream(kind.codec, rate, dict(kind.options))
        assert isinstance(stream, av.VideoStream)
        self._stream, codec = stream, stream.codec_context
        self._size = (
            (size[0] + size[0] % 2, size[1] + size[1] % 2) if kind.codec == "libx264" else size
        )
        (codec.width, codec.height), codec.pix_fmt = self._size, kind.pixels
        codec.time_base = self._time_base
        # x264's default is half as many again, and each thread holds about 20 MB at 1080p.
        codec.thread_type, codec.thread_count = "FRAME", min(CORES, MOST_THREADS)
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        if self._sound and kind.container != "webm":  # which takes neither AAC nor MP3
            self._soundtrack = Soundtrack(self._sound, start, self._container)

    def _mux(self, packet: av.Packet[Any] | None, stamp: int) -> None:
        """Write the held packet, which lasts until `stamp`, and hold this one."""
        assert self._container is not None
        if self._held is not None:
            self._held.duration = stamp - (self._held.pts or 0)
            self._container.mux(self._held)
            if self._soundtrack:
                self._soundtrack.write_until(float(stamp * self._time_base))
            if self._path != STANDARD_OUTPUT:
                self._complete_size = self._path.stat().st_size  # fragments are flushed whole
        self._held = packet

    def _release(self) -> None:
        container, self._container = self._container, None
        if self._soundtrack:
            self._soundtrack.close()
        if container:
            container.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            with suppress(av.FFmpegError, OSError):
                self._release()
            if self._path == STANDARD_OUTPUT:
                with writing(self._path):
                    raise OSError(error.errno, reason(error)) from error
            kept = ""
            with suppress(OSError):
                os.truncate(self._path, self._complete_size)  # drops a half-written fragment
                try:
                    with closing(Decoder(self._path)) as decoder:
                        kept = f"; it holds {sum(1 for _ in decoder.packets())} frames"
                except SourceError:
                    self._path.unlink()
            raise OutputError(f"{self._path}: cannot write: {reason(error)}{kept}") from error


def mark_of_video(path: Path) -> str:
    """What `mark` it was written with, if any."""
    with suppress(SourceError), open_container(path) as container:
        return container.metadata.get("comment", "")
    return ""


def _fitted(picture: Picture, size: Size) -> Picture:
    """`picture` at the video's size: odd sides grow by a pixel, other shapes get black bars."""
    width, height = size_of(picture)
    if (width, height) == size:
        return picture
    if (width + width % 2, height + height % 2) == size:
        return cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return padded(resized(picture, fit((width, height), size)), size)
