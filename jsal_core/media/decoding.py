"""Opening a video safely, and decoding it while watching for damage."""

from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from ..errors import SourceError, reason
from ..runtime.threads import CORES, check_stop
from .frame import check_size, out_of_memory
from .truncation import is_truncated
from .wide_colour import ColourTags

MOST_THREADS = 16  # of a codec
_SMALL = 600_000  # pixels
QUICK_START = {"analyzeduration": "200000", "fpsprobesize": "0"}
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ones ignore alpha
# FFmpeg would draw these text files as video, or follow them to other files.
_NOT_VIDEO = {"tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat", "sdp"}


def file_url(path: Path) -> str:
    """A name that FFmpeg cannot take for a protocol."""
    return f"file:{path.absolute()}"


def open_container(path: Path, name: str | None = None) -> InputContainer:
    return _open(name or str(path), file_url(path), {"protocol_whitelist": "file"})


def open_bytes(
    file: Any, name: str, layout: str | None = None, is_live: bool = False
) -> InputContainer:
    """From an object with `read`. FFmpeg itself may open nothing, whatever the content says."""
    options = {"protocol_whitelist": "none", **(QUICK_START if is_live else {})}
    return _open(name, file, options, format=layout)


def _open(name: str, file: Any, options: dict[str, str], **more: Any) -> InputContainer:
    try:
        container = av.open(file, "r", container_options=options, **more)
    except (FileNotFoundError, PermissionError) as error:
        raise SourceError(f"{name}: {reason(error)}") from error
    except MemoryError as error:
        raise out_of_memory(name) from error
    except av.FFmpegError as error:
        raise SourceError(f"{name}: not a video or a picture, or a truncated one") from error
    if container.format.name in _NOT_VIDEO:
        container.close()
        raise SourceError(f"{name}: text or a playlist, not a video or a picture")
    return container


def first_colour_tags(path: Path) -> ColourTags | None:
    with suppress(SourceError), closing(Decoder(path)) as decoder:
        return ColourTags(decoder.codec.color_trc, decoder.codec.color_primaries)
    return None


def count_frames(path: Path, most: int) -> int:
    """How many frames FFmpeg finds in a file, up to `most`. 0 if it is no video or picture."""
    with suppress(SourceError), closing(Decoder(path)) as decoder:
        return len(list(islice(decoder.packets(), most)))
    return 0


class Decoder:
    """The video stream of one file or connection, for one thread."""

    def __init__(
        self, source: Path | InputContainer, name: str | None = None, is_live: bool = False
    ) -> None:
        self.waited = 0.0  # seconds spent waiting for packets
        self._is_live = is_live
        self._path, self.name = source if isinstance(source, Path) else None, name or str(source)
        self._open(open_container(source, name) if isinstance(source, Path) else source)

    def reopen(self) -> None:
        """Back to the very start, which seeking does not reach in every format."""
        assert self._path is not None
        self.close()
        self._open(open_container(self._path, self.name))

    def _open(self, container: InputContainer) -> None:
        self.container = container
        try:
            self.stream = self._video_stream()
        except SourceError:
            self.close()
            raise
        self.codec = codec = self.stream.codec_context
        name = self.container.format.name
        # The container's pixel aspect wins if it has its own. The codec's may change midway.
        stated = self.stream.sample_aspect_ratio
        self._stated_aspect = stated if stated != codec.sample_aspect_ratio else None
        tags = {key.lower(): value for key, value in self.stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and codec.name in _ALPHA_DECODERS:
            self.codec = cast(
                av.VideoCodecContext, av.CodecContext.create(_ALPHA_DECODERS[codec.name], "r")
            )
        # Each frame thread adds a frame of delay.
        self.codec.thread_type = "SLICE" if self._is_live else "AUTO"
        # A spare thread fills a core while ours hold the GIL. On small frames it only competes.
        spare = 0 if codec.width * codec.height <= _SMALL else 1
        self.codec.thread_count = min(CORES + spare, MOST_THREADS)
        self.time_base = Fraction(str(self.stream.time_base))
        # AVI stores no presentation times, and FFmpeg cannot work them out for these B-frames.
        self.lacks_stamps = name == "avi" and codec.name in {"h264", "hevc"} and codec.has_b_frames
        self._is_broadcast = name == "mpegts"
        # After a seek in Ogg, FFmpeg guesses the stamps, and is wrong where frames are repeated.
        self.can_seek = name != "ogg"
        self._is_damaged = False
        self._reached = self._longest_gap = 0.0

    def close(self) -> None:
        self.container.close()

    @property
    def pixel_aspect(self) -> float:
        """Width over height of a pixel, in the frames that are being decoded now."""
        return float(self._stated_aspect or self.codec.sample_aspect_ratio or 1)

    def _video_stream(self) -> av.VideoStream:
        streams = self.container.streams
        moving = [s for s in streams.video if not s.disposition & Disposition.attached_pic]
        if not moving:
            cause = "audio only, with no picture" if streams.audio else "no picture in this file"
            raise SourceError(f"{self.name}: {cause}")
        best = streams.best("video")
        stream = next((s for s in moving if best and s.index == best.index), moving[0])
        if stream.codec_context is None:
            raise SourceError(f"{self.name}: no decoder for its video format")
        check_size(self.name, stream.codec_context.width, stream.codec_context.height)
        return stream

    def packets(self) -> Iterator[av.Packet[Any]]:
        """The stream's whole packets, from the present position."""
        try:
            for packet in self._demuxed():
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
        except MemoryError as error:
            raise out_of_memory(self.name) from error
        except av.FFmpegError:
            # These need no end marker, so FFmpeg ends them with an error.
            self._is_damaged |= self.container.format.name not in ("mpjpeg", "rtsp")

    def _demuxed(self) -> Iterator[av.Packet[Any]]:
        began = perf_counter()
        for packet in self.container.demux():
            self.waited += perf_counter() - began
            check_stop()
            yield packet
            began = perf_counter()

    def frames(self) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded, from the present position."""
        has_begun = False

        def decode(packet: av.Packet[Any] | None) -> Iterator[av.VideoFrame]:
            nonlocal has_begun
            try:
                frames = self.codec.decode(packet)
            except MemoryError as error:
                raise out_of_memory(self.name) from error
            except av.FFmpegError:
                self._is_damaged |= has_begun  # a recording may well start between key frames
                return
            for frame in frames:
                self._is_damaged |= has_begun and frame.is_corrupt and not self._is_broadcast
                has_begun = True
                if self.lacks_stamps:
                    frame.pts = frame.dts
                yield frame

        for packet in self.packets():
            yield from decode(packet)
        yield from decode(None)

    def seek(self, stamp: int) -> None:
        self.container.seek(stamp, stream=self.stream)
        self.codec.flush_buffers()
        self._reached = 0.0

    def is_incomplete(self) -> bool:
        """After reading to the end: whether there was damage, or less than the header states."""
        reached = self._reached + 0.1 + 2 * self._longest_gap
        return self._is_damaged or is_truncated(self._path, self.stream, reached)
