"""What an address or a pipe holds: a whole file, a video to read once, or a live one."""

import io
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from time import perf_counter

import av
from av.container import InputContainer

from ..errors import SourceError, reason
from .address import Address
from .byte_streams import ChunkFile, Chunks, HttpBody, pipe_chunks
from .decoding import open_bytes, open_rtsp
from .frame import Frames, Source
from .live_stream import Connection, LiveStream, OnStatus, read_connection
from .video import VideoFile
from .video_track import VideoTrack

_HEAD = 8192  # bytes that tell the format
_PLAYLISTS = b"#EXTM3U", b"ffconcat", b"v=0"
_MP4_BOXES = b"ftyp", b"moov", b"mdat", b"wide", b"free"
_PROBE_TIME, _PROBE_BYTES = 1.0, 32 << 20  # the most that is read to tell a file from a live stream
_LONGEST_BURST = 10.0  # seconds of video that a live server may send at once


class PipedVideo(Source):
    """A video whose frames can be read once, in order. None is dropped."""

    can_seek = False

    def __init__(self, name: str, connection: Connection) -> None:
        self.name, self._unread = name, [connection]

    def frames(self, start: int = 0) -> Frames:
        if not self._unread:
            raise SourceError(f"{self.name}: can be read only once")
        yield from read_connection(self.name, self._unread.pop(), self._adopt, is_live=False)

    def _adopt(self, track: VideoTrack, has_clock: bool) -> None:
        self.rate, self.time_base = track.rate, track.time_base


def open_pipe(path: Path | None, name: str) -> Source:
    """A named pipe, or standard input. Waits for its first bytes."""
    chunks = pipe_chunks(path, name)
    head = _head(chunks, name)
    if _needs_seeking(head):
        return _download(name, head, chunks)
    return PipedVideo(name, _connection(name, head, chunks))


def open_address(address: Address, on_status: OnStatus, until: float | None) -> Source:
    """For HTTP, it waits for the answer, and for all of it if that is a file."""
    name = address.name
    if address.scheme == "rtsp":
        return LiveStream(name, lambda: closing(open_rtsp(address)), on_status, until)
    body = HttpBody(address)
    chunks = body.chunks()
    head = _head(chunks, name)
    if not body.is_multipart:
        if body.length is not None or _needs_seeking(head):
            return _download(name, head, chunks, body.length or 0)
        head, has_ended = _probed(head, chunks)
        if has_ended:
            return _download(name, head, chunks)
        if body.is_stored or _starts_a_file(head, name):
            return PipedVideo(name, _connection(name, head, chunks))
    # Some servers take only one connection, so the first is used too.
    layout = "mpjpeg" if body.is_multipart else None
    first = [_connection(name, head, chunks, layout, is_live=True)]

    def connect() -> Connection:
        if first:
            return first.pop()
        return _connection(name, b"", HttpBody(address).chunks(), layout, is_live=True)

    return LiveStream(name, connect, on_status, until)


def _head(chunks: Chunks, name: str) -> bytes:
    head = b""
    while len(head) < _HEAD and (chunk := next(chunks, b"")):
        head += chunk
    if not head:
        raise SourceError(f"{name}: is empty")
    if head.removeprefix(b"\xef\xbb\xbf").startswith(_PLAYLISTS):
        chunks.close()
        how = "pipe it in with: ffmpeg -i ADDRESS -c copy -f nut - | jsal run -"
        raise SourceError(f"{name}: is a playlist, which names other files; {how}")
    return head


def _needs_seeking(head: bytes) -> bool:
    """An MP4 that is not in fragments often has its index at its end."""
    return head[4:8] in _MP4_BOXES and b"mvex" not in head


def _probed(head: bytes, chunks: Chunks) -> tuple[bytes, bool]:
    """`head` with what more comes in a moment, and whether that was all."""
    read, end = bytearray(head), perf_counter() + _PROBE_TIME
    for chunk in chunks:
        read += chunk
        if len(read) >= _PROBE_BYTES or perf_counter() > end:
            return bytes(read), False
    return bytes(read), True


def _starts_a_file(head: bytes, name: str) -> bool:
    """Whether the probed bytes came too fast for a live stream, or their header states an end."""
    if len(head) >= _PROBE_BYTES or _duration(io.BytesIO(head), name) > _LONGEST_BURST:
        return True
    # Unable to seek, FFmpeg estimates no duration, except from the fragments of an MP4.
    return head[4:8] not in _MP4_BOXES and _duration(ChunkFile(iter([head])), name) > 0


def _duration(file: io.BytesIO | ChunkFile, name: str) -> float:
    with suppress(SourceError), closing(open_bytes(file, name)) as container:
        return (container.duration or 0) / av.time_base
    return 0.0


@contextmanager
def _connection(
    name: str, head: bytes, chunks: Chunks, layout: str | None = None, is_live: bool = False
) -> Iterator[InputContainer]:
    file = ChunkFile(chain([head] if head else [], chunks))
    try:
        with closing(chunks), closing(open_bytes(file, name, layout, is_live)) as container:
            yield container
    except SourceError:
        if file.error is None:
            raise
    if file.error:  # the true cause of whatever FFmpeg made of the sudden end
        raise file.error


def _download(name: str, head: bytes, chunks: Chunks, length: int = 0) -> VideoFile:
    """As a temporary file, alone in its folder, that lasts as long as the source does."""
    folder = Path(tempfile.mkdtemp(prefix="jsal-"))
    try:
        with closing(chunks), (folder / "video").open("wb") as file:
            if length > shutil.disk_usage(folder).free:
                raise SourceError(f"{name}: is larger than the free space in {folder.parent}")
            file.writelines(chain([head], chunks))
        video = VideoFile(folder / "video", name)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise SourceError(
                f"{name}: cannot be kept in {folder.parent}: {reason(error)}"
            ) from None
        raise
    weakref.finalize(video, shutil.rmtree, folder, ignore_errors=True)
    return video
