"""A stream's bytes in a temporary file, which can be read while it grows."""

import shutil
import tempfile
import threading
import weakref
from concurrent.futures import Future, wait
from contextlib import closing
from pathlib import Path

from ..errors import SourceError, reason
from ..runtime.threads import check_stop, stopping_on
from .byte_streams import CHUNK, Chunks

_POLL = 0.02  # seconds


def has_room(length: int) -> bool:
    return length < shutil.disk_usage(tempfile.gettempdir()).free / 2


class Download:
    """It goes on in the background. When this object is freed, it stops and its file is deleted."""

    def __init__(self, chunks: Chunks, name: str, file_name: str) -> None:
        self._path = Path(tempfile.mkdtemp(prefix="jsal-"), file_name)
        self._path.touch()
        self._ended: Future[None] = Future()
        stop = threading.Event()
        arguments = chunks, name, self._path, stop, self._ended
        thread = threading.Thread(target=_save, args=arguments, name="jsal-download", daemon=True)
        thread.start()
        weakref.finalize(self, _discard, stop, thread, self._path.parent)

    @property
    def is_whole(self) -> bool:
        return self._ended.done() and self._ended.exception() is None

    def whole(self) -> Path:
        """The file, once all of it has come."""
        while not self._has_ended():
            check_stop()
        self._raise_failure()
        return self._path

    def chunks(self) -> Chunks:
        """From the first byte, as they come."""
        with self._path.open("rb", buffering=0) as file:
            while not self._ended.done():
                check_stop()
                if chunk := file.read(CHUNK):
                    yield chunk
                else:
                    self._has_ended()
            yield from iter(lambda: file.read(CHUNK), b"")
        self._raise_failure()

    def _has_ended(self) -> bool:
        return bool(wait([self._ended], _POLL).done)

    def _raise_failure(self) -> None:
        # A new error, or its traceback would tie this object to itself and delay the deletion.
        if failure := self._ended.exception():
            raise SourceError(str(failure))


def _save(
    chunks: Chunks, name: str, path: Path, stop: threading.Event, ended: Future[None]
) -> None:
    try:
        with stopping_on(stop), closing(chunks), path.open("wb") as file:
            for chunk in chunks:
                file.write(chunk)
                file.flush()
        ended.set_result(None)
    except OSError as error:
        cause = f"cannot be kept in {path.parent.parent}: {reason(error)}"
        ended.set_exception(SourceError(f"{name}: {cause}"))
    except BaseException as error:
        ended.set_exception(error)


def _discard(stop: threading.Event, thread: threading.Thread, folder: Path) -> None:
    stop.set()
    if thread is not threading.current_thread():
        thread.join(2)
    shutil.rmtree(folder, ignore_errors=True)
