"""H.264 in MP4, written so that an interrupted file still plays; or in Matroska, for a pipe."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ..errors import OutputError, SourceError, reason
from ..imaging.arrays import Picture, Size, size_of
from ..imaging.resizing import fit, padded, resized
from ..runtime.files import STANDARD_OUTPUT, writing
from .audio import Soundtrack
from .decoding import Decoder, file_url
from .frame import Sound, Source

# Each frame of look-ahead holds about 12 MB at 1080p.
ENCODER_OPTIONS = {"preset": "veryfast", "crf": "20", "bf": "0", "rc-lookahead": "2"}
# Written as half-second fragments, which become an ordinary MP4 when the file is closed.
_MUXER_OPTIONS = {
    "movflags": "hybrid_fragmented+frag_keyframe+delay_moov",
    "frag_duration": "500000",
    "flush_packets": "1",
}
_PIPE_OPTIONS = {"live": "1", "cluster_time_limit": "100", "flush_packets": "1"}
_BT709 = 1
_LONGEST_SIDE = 16384  # x264's limit


class VideoWriter:
    """Takes BGR pictures with their times. The first fixes the size, and is at time 0."""

    def __init__(
        self,
        path: Path,
        rate: float,
        time_base: Fraction = Source.time_base,
        sound: Sound | None = None,
    ) -> None:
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
                av.VideoFrame.from_numpy_buffer(fitted, "bgr24"),
                format="yuv420p",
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
            raise OutputError(f"{self._path}: H.264 holds at most {_LONGEST_SIDE} pixels a side")
        self._start = start
        if self._path == STANDARD_OUTPUT:
            self._container = av.open("pipe:1", "w", "matroska", options=_PIPE_OPTIONS)
        else:
            self._container = av.open(file_url(self._path), "w", "mp4", options=_MUXER_OPTIONS)
        rate = Fraction(self._rate).limit_denominator(1001) or 1
        self._stream = self._container.add_stream("libx264", rate, dict(ENCODER_OPTIONS))
        codec = self._stream.codec_context
        codec.width, codec.height = self._size = size[0] + size[0] % 2, size[1] + size[1] % 2
        codec.time_base = self._time_base
        codec.thread_type = "FRAME"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        if self._sound:
            self._soundtrack = Soundtrack(self._sound, start, self._container)

    def _mux(self, packet: "av.Packet[Any] | None", stamp: int) -> None:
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


def _fitted(picture: Picture, size: Size) -> Picture:
    """`picture` at the video's size: odd sides grow by a pixel, other shapes get black bars."""
    width, height = size_of(picture)
    if (width, height) == size:
        return picture
    if (width + width % 2, height + height % 2) == size:
        return cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return padded(resized(picture, fit((width, height), size)), size)
