"""Whether a video file that was read to its end is shorter than it should be."""

from pathlib import Path

import av
from av.container import InputContainer

_STATE_THEIR_DURATION = ("matroska", "flv", "mxf")
_TS_PACKET_SIZES = (188, 192, 204)
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ROUNDED = 2  # seconds by which a recorder may overstate a length
_SEARCHED = 65536  # bytes, which is more than the longest Ogg page


def is_truncated(path: Path | None, stream: av.VideoStream, reached: float) -> bool:
    """`reached` is the latest time, in seconds, that the file's packets could account for."""
    container = stream.container
    assert isinstance(container, InputContainer)
    name, size = container.format.name, container.size or 0
    if name.startswith(_STATE_THEIR_DURATION):
        return (container.duration or 0) / av.time_base > reached
    if name == "rtsp":
        return (container.duration or 0) / av.time_base > reached + _ROUNDED
    if name.startswith("mov"):
        return (stream.duration or 0) * float(stream.time_base or 0) > reached
    if path is None:  # a pipe has no size
        return False
    if name == "mpegts":
        return all(size % packet_size for packet_size in _TS_PACKET_SIZES)
    # FFmpeg gives no sign that these two are cut, so without reading the one field that says so,
    # part of a video would pass for all of it.
    if name == "asf":
        return _stated_asf_size(path) > size
    return name == "ogg" and not _has_last_ogg_page(path, size)


def _stated_asf_size(path: Path) -> int:
    with path.open("rb") as file:
        properties = file.read(_SEARCHED).partition(_ASF_FILE_PROPERTIES)[2]
    is_broadcast = int.from_bytes(properties[72:76], "little") & 1
    return 0 if is_broadcast else int.from_bytes(properties[24:32], "little")


def _has_last_ogg_page(path: Path, size: int) -> bool:
    """Whether the file ends with a whole page that is flagged as a stream's last (RFC 3533)."""
    with path.open("rb") as file:
        file.seek(max(size - _SEARCHED, 0))
        page = file.read().rpartition(b"OggS\0")[2]
    if len(page) < 22 or not page[0] & 4:
        return False
    return len(page) >= 22 + page[21] + sum(page[22 : 22 + page[21]])
