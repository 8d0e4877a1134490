"""Opening an RTSP stream."""

from collections.abc import Generator

import av
from av.container import InputContainer

from ..errors import SourceError, reason
from .address import Address
from .byte_streams import patiently
from .decoding import QUICK_START

_PATIENCE = 10.0  # seconds, for an answer and for each packet
_OPTIONS = {
    **QUICK_START,
    "protocol_whitelist": "rtsp,rtp,tcp,udp",
    "allowed_media_types": "video",
    # UDP loses packets, so it is only for cameras that refuse TCP, and only from the camera.
    "rtsp_transport": "tcp+udp",
    "rtsp_flags": "prefer_tcp+filter_src",
    "buffer_size": str(4 << 20),
}


def open_rtsp(address: Address) -> InputContainer:
    """On a thread, since FFmpeg's own waiting cannot be interrupted."""
    (container,) = patiently(_opened(address), address.name, 2 * _PATIENCE)
    return container


def _opened(address: Address) -> Generator[InputContainer]:
    try:
        url = address.url_with_login
        yield av.open(url, container_options=_OPTIONS, timeout=_PATIENCE)
    except av.HTTPUnauthorizedError:
        raise address.refusal() from None
    except av.ExitError:
        raise SourceError(f"{address.name}: no answer in {_PATIENCE:g} s") from None
    except av.FFmpegError as error:  # whose own text has the password
        raise SourceError(f"{address.name}: {reason(error)}") from None
