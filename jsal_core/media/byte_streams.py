"""The bytes of a pipe or an HTTP response. Every wait has a limit, and can be interrupted."""

import sys
import urllib.request
from collections.abc import Generator, Iterator
from http.client import HTTPException
from io import FileIO
from pathlib import Path
from ssl import SSLCertVerificationError
from urllib.error import HTTPError, URLError

from ..errors import SourceError, reason
from ..runtime.threads import Item, read_ahead
from .address import Address

Chunks = Generator[bytes, None, None]

_PIPE_PATIENCE, _HTTP_PATIENCE = 30.0, 10.0  # seconds without a byte
_CHUNK = 1 << 16


def patiently(
    items: Generator[Item, None, None], name: str, seconds: float, *, newest_only: bool = False
) -> Generator[Item, None, None]:
    """`items`, from a thread that is left behind if it blocks."""
    try:
        yield from read_ahead(
            items, 1 if newest_only else 8, newest_only=newest_only, patience=seconds
        )
    except TimeoutError:
        raise SourceError(f"{name}: nothing arrived for {seconds:g} s") from None


def pipe_chunks(path: Path | None, name: str) -> Chunks:
    """From a named pipe, or from standard input."""

    def chunks() -> Chunks:
        try:
            # Unbuffered: a thread that blocks in a buffered read stops Python from exiting.
            with FileIO(path) if path else FileIO(sys.stdin.fileno(), closefd=False) as pipe:
                if pipe.isatty():
                    raise SourceError(f"{name}: standard input is a terminal; pipe a video into it")
                while chunk := pipe.read(_CHUNK):
                    yield chunk
        except OSError as error:
            raise SourceError(f"{name}: {reason(error)}") from error

    return patiently(chunks(), name, _PIPE_PATIENCE)


class HttpBody:
    """One response, read by Python so that the system's certificates and the host are checked.

    The attributes are known once the first chunk has come.
    """

    def __init__(self, address: Address) -> None:
        self._address = address
        self.length: int | None = None
        self.is_multipart = self.is_stored = False

    def chunks(self) -> Chunks:
        return patiently(self._read(), self._address.name, _HTTP_PATIENCE)

    def _read(self) -> Chunks:
        name = self._address.name
        try:
            with self._opener().open(self._address.url, timeout=_HTTP_PATIENCE) as response:
                self.is_multipart = response.headers.get_content_maintype() == "multipart"
                self.length = response.length
                self.is_stored = "ETag" in response.headers or "Last-Modified" in response.headers
                while chunk := response.read1(_CHUNK):
                    yield chunk
                if response.length:
                    raise SourceError(f"{name}: the connection ended {response.length} bytes early")
        except HTTPError as error:
            error.close()
            raise SourceError(f"{name}: the server answered {error.code} {error.reason}") from None
        except URLError as error:
            cause = error.reason
            if isinstance(cause, SSLCertVerificationError):
                cause = f"its certificate is not trusted: {cause.verify_message}"
            raise SourceError(
                f"{name}: {cause if isinstance(cause, str) else reason(cause)}"
            ) from None
        except (HTTPException, ValueError):  # their messages may quote the address
            raise SourceError(f"{name}: the answer is cut short, or is not HTTP") from None
        except OSError as error:
            raise SourceError(f"{name}: {reason(error)}") from None

    def _opener(self) -> urllib.request.OpenerDirector:
        """For HTTP and HTTPS only. The password goes to no other host after a redirect."""
        address, request = self._address, urllib.request
        logins = request.HTTPPasswordMgrWithDefaultRealm()
        if address.user is not None:
            origin = f"{address.scheme}://{address.location.partition('/')[0]}/"
            logins.add_password(None, origin, address.user, address.password)
        opener = request.OpenerDirector()
        opener.addheaders = [("User-Agent", "jsal")]
        for handler in (
            request.ProxyHandler(),
            request.UnknownHandler(),
            request.HTTPSHandler(),
            request.HTTPHandler(),
            request.HTTPDigestAuthHandler(logins),
            request.HTTPBasicAuthHandler(logins),
            request.HTTPRedirectHandler(),
            request.HTTPDefaultErrorHandler(),
            request.HTTPErrorProcessor(),
        ):
            opener.add_handler(handler)
        return opener


class ChunkFile:
    """Chunks as a file for FFmpeg, through which no exception can pass: see `error`."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")
        self.error: BaseException | None = None  # why it ended early

    def read(self, size: int) -> bytes:
        try:
            self._rest = self._rest or memoryview(next(self._chunks, b""))
        except BaseException as error:
            self.error = error
        part, self._rest = self._rest[:size], self._rest[size:]
        return bytes(part)
