"""Motion JPEG over HTTP. Cameras frame it in many loose ways, so only the JPEGs are looked at."""

from contextlib import closing

from .byte_streams import Chunks

START = b"\xff\xd8\xff"
_END, _SCAN = b"\xff\xd9", 0xDA
_LARGEST = 64 << 20  # bytes


def well_framed(chunks: Chunks) -> Chunks:
    """Each JPEG as one part of a multipart stream that FFmpeg reads, as soon as it is whole."""
    waiting = bytearray()
    with closing(chunks):
        for chunk in chunks:
            waiting += chunk
            while jpeg := _take_jpeg(waiting):
                header = b"--part\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                yield header % len(jpeg) + jpeg + b"\r\n"


def _take_jpeg(waiting: bytearray) -> bytes:
    """Remove and return the first whole JPEG, if there is one, and drop what comes before it."""
    while (start := waiting.find(START)) >= 0:
        del waiting[:start]
        # The header's segments are skipped by their lengths, since one may hold a thumbnail.
        at = 2
        while at + 4 <= len(waiting) and waiting[at] == 0xFF and waiting[at + 1] != _SCAN:
            is_padding = waiting[at + 1] == 0xFF
            at += 1 if is_padding else 2 + int.from_bytes(waiting[at + 2 : at + 4], "big")
        end = waiting.find(_END, at)
        following = waiting.find(START, at, end if end >= 0 else len(waiting))
        if following >= 0:  # this one was cut short
            del waiting[:following]
        elif end >= 0:
            jpeg = bytes(waiting[: end + 2])
            del waiting[: end + 2]
            return jpeg
        else:
            break
    if start < 0 or len(waiting) > _LARGEST:
        del waiting[: -len(START)]
    return b""
