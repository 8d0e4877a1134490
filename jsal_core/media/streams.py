"""What an address or a pipe holds: a picture, a video to read once, or a live one.

RTSP that states no length is live, and so is multipart Motion JPEG. All else is read once.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer

from ..errors import SourceError
from ..runtime.lazy import Lazy
from . import motion_jpeg
from .address import Address
from .byte_streams import ChunkFile, Chunks, patiently, pipe_chunks
from .decoding import Decoder, open_bytes, open_container
from .download import Download, has_room
from .files import open_file
from .frame import Frames, Sound, Source, file_name_of
from .live_stream import FRAME_PATIENCE, Connection, LiveStream, OnStatus, read_connection
from .rtsp import open_rtsp
from .stills import picture_format
from .video import VideoFile
from .video_track import VideoTrack

_HEAD = 8192  # bytes that tell the format
_PLAYLISTS = b"#EXTM3U", b"ffconcat", b"v=0"
_MP4_BOXES = b"ftyp", b"moov", b"mdat", b"wide", b"free"
_FRAME_FORMATS = "JPEG", "PNG", "PPM", "BMP"  # programs pipe video as one of these after another


class PipedVideo(Source):
    """A video whose frames can be read once, in order. None is dropped."""

    can_seek = False

    def __init__(self, name: str, read: Callable[..., Frames]) -> None:
        self.name, self._unread = name, [read]

    def frames(self, start: int = 0) -> Frames:
        if not self._unread:
            raise SourceError(f"{self.name}: can be read only once")
        yield from self._unread.pop()(self._adopt)

    def _adopt(self, track: VideoTrack, decoder: Decoder) -> None:
        self.rate, self.time_base = track.rate, track.time_base


class DownloadedVideo(Source):
    """Its frames come as its bytes do, if the format allows. Seeking waits for all of it."""

    def __init__(self, name: str, download: Download, is_streamable: bool) -> None:
        self.name, self._download = name, download
        self._file = Lazy(lambda: VideoFile(download.whole(), name))
        if is_streamable:
            with _connection(name, download.chunks()) as container:
                decoder = Decoder(container, name)
                track = VideoTrack(decoder, next(decoder.frames(), None))
                self.duration = (container.duration or 0) / av.time_base or None
        else:
            track, self.duration = self._file().track, self._file().duration
        self.rate, self.time_base = track.rate, track.time_base
        self.sound = Sound(partial(_container_of, name, download), track.start)

    @property
    def is_arriving(self) -> bool:
        return not self._download.is_whole

    def times(self) -> Sequence[float]:
        return self._file().times()

    def frames(self, start: int = 0) -> Frames:
        if start or not self.is_arriving:
            yield from self._file().frames(start)
        else:
            yield from read_connection(self.name, _connection(self.name, self._download.chunks()))


def open_pipe(path: Path | None, name: str) -> Source:
    """A named pipe, or standard input. Waits for its first bytes."""
    return _read_once(name, *_peeked(pipe_chunks(path, name), name), None)


def open_address(address: Address, live: bool, on_status: OnStatus, until: float | None) -> Source:
    """Waits for the server's answer. With `live`, it is live whatever it looks like."""
    name = address.name
    if address.is_rtsp:
        container = open_rtsp(address)
        if container.duration and not live:
            return PipedVideo(name, partial(_read_recording, name, container))
        first, connect = closing(container), lambda: closing(open_rtsp(address))
        return LiveStream(name, first, connect, on_status, until)
    head, chunks, length, is_multipart = _requested(address)
    if not (live or is_multipart):
        return _read_once(name, head, chunks, length)

    def live_connection(head: bytes, chunks: Chunks, _: object, is_multipart: bool) -> Connection:
        if not is_multipart:
            return _connection(name, chunks, is_live=True)
        parts = patiently(motion_jpeg.well_framed(chunks), name, FRAME_PATIENCE, newest_only=True)
        return _connection(name, parts, "mpjpeg", is_live=True)

    opened = live_connection(head, chunks, length, is_multipart)
    return LiveStream(name, opened, lambda: live_connection(*_requested(address)), on_status, until)


def _requested(address: Address) -> tuple[bytes, Chunks, int | None, bool]:
    """The answer's first bytes, all its bytes, its stated length, and whether it is multipart."""
    from .http_body import HttpBody  # slow to import, and a pipe does without it

    body = HttpBody(address)
    head, chunks = _peeked(body.chunks(), address.name, lambda: body.is_multipart)
    is_multipart = body.is_multipart or (head.lstrip()[:2] == b"--" and motion_jpeg.START in head)
    return head, chunks, body.length, is_multipart


def _read_recording(name: str, container: InputContainer, on_track: Callable[..., None]) -> Frames:
    """On a thread, since FFmpeg's own reading cannot be interrupted."""
    return patiently(read_connection(name, closing(container), on_track), name, FRAME_PATIENCE, 1)


def _read_once(name: str, head: bytes, chunks: Chunks, length: int | None) -> Source:
    """What is known to end is kept in a temporary file, for seeking and for its sound."""
    if kind := picture_format(head):
        is_video = False
        if kind in _FRAME_FORMATS and b"acTL" not in head and b"MPF\0" not in head:
            is_video, chunks = _has_second_frame(name, chunks)
        if not is_video:
            file_name = f"{Path(file_name_of(name)).stem}.{'jpg' if kind == 'JPEG' else 'png'}"
            download = Download(chunks, name, file_name)
            picture = open_file(download.whole(), name)
            picture.keeps = download
            return picture
    is_plain_mp4 = head[4:8] in _MP4_BOXES and b"mvex" not in head
    needs_its_end = is_plain_mp4 and b"moov" not in head.partition(b"mdat")[0]
    if needs_its_end or (has_room(length) if length else is_plain_mp4):
        return DownloadedVideo(name, Download(chunks, name, "video"), not needs_its_end)
    return PipedVideo(name, partial(read_connection, name, _connection(name, chunks)))


def _peeked(
    chunks: Chunks, name: str, is_enough: Callable[[], bool] = lambda: False
) -> tuple[bytes, Chunks]:
    """The first bytes, and all the chunks again."""
    head = b""
    while len(head) < _HEAD and not is_enough() and (chunk := next(chunks, b"")):
        head += chunk
    if not head:
        raise SourceError(f"{name}: is empty")
    if head.removeprefix(b"\xef\xbb\xbf").startswith(_PLAYLISTS):
        chunks.close()
        how = "pipe it in with: ffmpeg -i ADDRESS -c copy -f nut - | jsal run -"
        raise SourceError(f"{name}: is a playlist, which names other files; {how}")
    return head, _after([head], chunks)


def _has_second_frame(name: str, chunks: Chunks) -> tuple[bool, Chunks]:
    """Whether another picture of its size follows the first, and all the chunks again."""
    seen, sizes = list[bytes](), []
    file = ChunkFile(seen.append(chunk) or chunk for chunk in chunks)  # type: ignore[func-returns-value]
    with suppress(SourceError), closing(open_bytes(file, name, is_live=True)) as container:
        decoder = Decoder(container, name, is_live=True)
        sizes = [(frame.width, frame.height) for frame in islice(decoder.frames(), 2)]
    if file.error:
        raise file.error
    return len(sizes) == 2 and sizes[0] == sizes[1], _after(seen, chunks)


def _after(seen: list[bytes], chunks: Chunks) -> Chunks:
    with closing(chunks):
        yield from chain(seen, chunks)


def _container_of(name: str, download: Download) -> InputContainer:
    if download.is_whole:
        return open_container(download.whole(), name)
    return open_bytes(ChunkFile(download.chunks()), name)


@contextmanager
def _connection(
    name: str, chunks: Chunks, layout: str | None = None, is_live: bool = False
) -> Iterator[InputContainer]:
    file = ChunkFile(chunks)
    try:
        with closing(chunks), closing(open_bytes(file, name, layout, is_live)) as container:
            yield container
    except SourceError:
        if file.error is None:
            raise
    if file.error:  # the true cause of whatever FFmpeg made of the sudden end
        raise file.error
