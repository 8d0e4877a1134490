"""A stream of bytes, such as a pipe's. Every wait has a limit, and can be interrupted."""

import sys
from collections.abc import Generator, Iterator
from io import FileIO
from pathlib import Path

from ..errors import SourceError, reason
from ..runtime.threads import read_ahead

Chunks = Generator[bytes]

_PIPE_PATIENCE = 30.0  # seconds without a byte
CHUNK = 1 << 16


def patiently[Item](
    items: Generator[Item],
    name: str,
    seconds: float,
    depth: int = 8,
    *,
    newest_only: bool = False,
) -> Generator[Item]:
    """`items`, from a thread that is left behind if it blocks."""
    try:
        yield from read_ahead(
            items, 1 if newest_only else depth, newest_only=newest_only, patience=seconds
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
                while chunk := pipe.read(CHUNK):
                    yield chunk
        except OSError as error:
            raise SourceError(f"{name}: {reason(error)}") from error

    return patiently(chunks(), name, _PIPE_PATIENCE)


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
