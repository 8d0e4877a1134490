"""Opening a video file safely, and decoding it while watching for damage."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from ..errors import SourceError, reason
from ..runtime.threads import CORES
from .frame import check_size

_MOST_THREADS = 16
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
# FFmpeg would draw these text files as video, or follow them to other files.
_NOT_VIDEO = {"tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat", "sdp"}
# PyAV before 19 raises on tags that are not UTF-8, as older cameras write them.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


def file_url(path: Path) -> str:
    """A name that FFmpeg cannot take for a protocol."""
    return f"file:{path.absolute()}"


def open_container(path: Path) -> InputContainer:
    try:
        options = {"protocol_whitelist": "file"}
        container = av.open(file_url(path), container_options=options, **_LENIENT)
    except (FileNotFoundError, PermissionError) as error:
        raise SourceError(f"{path}: {reason(error)}") from error
    except av.FFmpegError as error:
        raise SourceError(f"{path}: not a video or a picture, or a truncated one") from error
    if container.format.name in _NOT_VIDEO:
        container.close()
        raise SourceError(f"{path}: text or a playlist, not a video or a picture")
    return container


def _stated_asf_size(path: Path) -> int:
    """The size in a WMV's File Properties object. Where it is wrong, FFmpeg hides the duration."""
    with path.open("rb") as file:
        properties = file.read(65536).partition(_ASF_FILE_PROPERTIES)[2]
    is_broadcast = int.from_bytes(properties[72:76], "little") & 1
    return 0 if is_broadcast else int.from_bytes(properties[24:32], "little")


class Decoder:
    """The video stream of one file, for one thread."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open()

    def reopen(self) -> None:
        """Back to the very start, which seeking does not reach in every format."""
        self.close()
        self._open()

    def _open(self) -> None:
        self.container = open_container(self._path)
        try:
            self.stream = self._video_stream()
        except SourceError:
            self.close()
            raise
        self.stream.codec_context.thread_type = "AUTO"
        # More than FFmpeg's own choice, which leaves cores idle while our threads hold the GIL.
        self.stream.codec_context.thread_count = min(CORES + 3, _MOST_THREADS)
        self.time_base = Fraction(str(self.stream.time_base))
        codec, name = self.stream.codec_context, self.container.format.name
        # AVI stores no presentation times, and FFmpeg cannot work them out for these B-frames.
        self.lacks_stamps = name == "avi" and codec.name in {"h264", "hevc"} and codec.has_b_frames
        self._is_broadcast = name == "mpegts"
        self._is_damaged = False
        self._reached = self._longest_gap = 0.0

    def close(self) -> None:
        self.container.close()

    def _video_stream(self) -> av.VideoStream:
        streams = self.container.streams
        moving = [s for s in streams.video if not s.disposition & Disposition.attached_pic]
        if not moving:
            cause = "audio only, with no picture" if streams.audio else "no picture in this file"
            raise SourceError(f"{self._path}: {cause}")
        best = streams.best("video")
        stream = next((s for s in moving if best and s.index == best.index), moving[0])
        if stream.codec_context is None:
            raise SourceError(f"{self._path}: no decoder for its video format")
        check_size(self._path, stream.codec_context.width, stream.codec_context.height)
        return stream

    def packets(self) -> "Iterator[av.Packet[Any]]":
        """The stream's whole packets, from the present position."""
        try:
            for packet in self.container.demux():
                if packet.size == 0:
                    continue
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    if self._reached:
                        self._longest_gap = max(self._longest_gap, end - self._reached)
                    self._reached = max(self._reached, end)
                # A transport stream also flags whole packets, wherever two recordings were joined.
                if packet.is_corrupt and not self._is_broadcast:
                    self._is_damaged = True
                elif packet.stream_index == self.stream.index:
                    yield packet
        except av.FFmpegError:
            self._is_damaged = True

    def frames(self) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded, from the present position."""
        has_begun = False

        def decode(packet: "av.Packet[Any] | None") -> Iterator[av.VideoFrame]:
            nonlocal has_begun
            try:
                frames = self.stream.codec_context.decode(packet)
            except av.FFmpegError:
                self._is_damaged |= has_begun  # a recording may well start between key frames
                return
            for frame in frames:
                has_begun = True
                if self.lacks_stamps:
                    frame.pts = frame.dts
                yield frame

        for packet in self.packets():
            yield from decode(packet)
        yield from decode(None)

    def seek(self, stamp: int) -> None:
        self.container.seek(stamp, stream=self.stream)
        self._reached = 0.0

    def is_incomplete(self) -> bool:
        """After reading to the end: whether there was damage, or less than the header states."""
        name = self.container.format.name
        if self._is_broadcast:  # states no length, but comes in packets of fixed size
            return self._is_damaged or all((self.container.size or 0) % n for n in (188, 192, 204))
        if name == "asf":
            return self._is_damaged or _stated_asf_size(self._path) > (self.container.size or 0)
        stated = 0.0
        if name.startswith("matroska"):
            stated = (self.container.duration or 0) / av.time_base
        elif name.startswith("mov"):
            stated = float((self.stream.duration or 0) * self.time_base)
        return self._is_damaged or stated - self._reached > 0.1 + 2 * self._longest_gap
