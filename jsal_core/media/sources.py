"""From what a person typed to a source of frames."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from math import isfinite
from pathlib import Path

from ..errors import SourceError
from ..imaging.arrays import Size
from ..runtime.threads import read_ahead
from .address import Address, is_address, name_of
from .camera import PREFIX, Camera
from .files import contents_of, left_out, open_file
from .folder import Stills
from .frame import Frames, Source

Named = str | os.PathLike[str]

DEMO, STANDARD_INPUT = "demo", "-"


def read_frames(
    source: Named, *, fps: float | None = None, resolution: Size | None = None, live: bool = False
) -> Frames:
    """The frames of a video, a picture, a folder of pictures, an address, a pipe, "-" for standard
    input, "camera:N" or "demo".

    A camera or a live stream gives its newest frame each time; a camera at the `resolution` (width,
    height) nearest to the one asked for. `fps` reads a folder as one video, and `live` reads
    any address as a live stream. A bad source raises
    `JsalError`; a truncated video, or a folder with a bad picture, raises it after yielding all
    that can be read. A stream that is lost logs a warning, and resumes when it is back.
    """
    opened = open_source(source, fps=fps, resolution=resolution, live=live)
    if opened.is_live:
        opened.ask_permission()
        return read_ahead(opened.frames(), 1, newest_only=True)
    return opened.frames()


def is_stream(source: Named) -> bool:
    """Whether it is an address or a pipe, so that opening it may have to wait."""
    if source == STANDARD_INPUT or is_address(source):
        return True
    with suppress(OSError):
        return os.fspath(source).startswith("\\\\.\\pipe\\") or Path(source).is_fifo()
    return False


def is_folder(source: Named) -> bool:
    is_word = isinstance(source, str) and (source in (DEMO, "") or is_stream(source))
    return not is_word and os.path.isdir(source)  # noqa: PTH112


def open_source(
    source: Named,
    *,
    fps: float | None = None,
    resolution: Size | None = None,
    live: bool = False,
    on_bad_file: Callable[[SourceError], None] | None = None,
    on_status: Callable[[str], None] | None = None,
    until: float | None = None,
) -> Source:
    """The source that `source` names. A `Path` is always a file, even one called demo.

    `on_status` takes a line when a stream is lost or a file is left out. `until` is for a
    `LiveStream`.
    """
    name, on_status = name_of(source), on_status or _log_status
    if fps is not None and not (isfinite(fps) and fps > 0 and is_folder(source)):
        raise SourceError(f"{name}: fps must be above 0, and is only for a folder of pictures")
    if live and not is_address(source):
        raise SourceError(f"{name}: only an address can be read as a live stream")
    if is_stream(source):
        from .streams import open_address, open_pipe

        if is_address(source):
            return open_address(Address.parse(str(source)), live, on_status, until)
        return open_pipe(None if source == STANDARD_INPUT else Path(source), name)
    if isinstance(source, str) and source.startswith(PREFIX):
        return Camera(source.removeprefix(PREFIX), resolution)
    if source == DEMO:
        return open_file(Path(str(files("jsal_assets") / "demo.mp4")), DEMO)
    if source == "":
        raise SourceError("no source was named")
    path = Path(source)
    if not is_folder(source):
        return open_file(path, str(path))
    pictures, videos, others = contents_of(path)
    if not pictures:
        raise SourceError(f"{path}: no pictures in this folder")
    if videos or others:
        on_status(left_out(path, videos + others))
    return Stills(str(path), pictures, fps, on_bad_file)


def _log_status(line: str) -> None:
    if line:
        logging.getLogger("jsal_core").warning(line)
