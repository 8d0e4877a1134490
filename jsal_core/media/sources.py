"""From what a person typed to a source of frames."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from math import isfinite
from pathlib import Path

from ..errors import SourceError, reason
from ..imaging.arrays import Size
from ..runtime.threads import read_ahead
from .address import Address, is_address
from .animation import Animation, is_animation
from .camera import PREFIX, Camera
from .folder import Stills, list_folder
from .frame import Frames, Source
from .stills import PICTURE_SUFFIXES, NotAPicture, open_picture

Named = str | os.PathLike[str]

DEMO, STANDARD_INPUT = "demo", "-"
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".ts", ".mts", ".m2ts", ".mpg"}
    | {".mpeg", ".flv", ".3gp", ".ogv", ".mxf", ".gif", ".mjpeg", ".mjpg"}
)


def read_frames(
    source: Named, *, fps: float | None = None, resolution: Size | None = None
) -> Frames:
    """The frames of a video, a picture, a folder of pictures, an address, a pipe, "-" for standard
    input, "camera:N" or "demo".

    A camera or a live stream gives its newest frame each time; a camera at the `resolution` (width,
    height) nearest to the one asked for. `fps` reads a folder as one video. A bad source raises
    `JsalError`; a truncated video, or a folder with a bad picture, raises it after yielding all
    that can be read. A stream that is lost logs a warning, and resumes when it is back.
    """
    opened = open_source(source, fps=fps, resolution=resolution)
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


def videos_in(source: Named) -> list[Path]:
    """If `source` is a folder with no pictures, its videos."""
    with suppress(OSError, SourceError):
        is_named = isinstance(source, str) and (source in (DEMO, "") or is_stream(source))
        if not is_named and Path(source).is_dir():
            files = list_folder(Path(source), PICTURE_SUFFIXES | VIDEO_SUFFIXES)
            suffixes = {file.suffix.lower() for file in files}
            # A GIF is a picture among pictures, and a video among videos.
            if suffixes <= VIDEO_SUFFIXES and not suffixes <= PICTURE_SUFFIXES:
                return files
    return []


def open_source(
    source: Named,
    *,
    fps: float | None = None,
    resolution: Size | None = None,
    on_bad_file: Callable[[SourceError], None] | None = None,
    on_status: Callable[[str], None] | None = None,
    until: float | None = None,
) -> Source:
    """The source that `source` names. A `Path` is always a file, even one called demo.

    `on_status` and `until` are for a `LiveStream`.
    """
    if fps is not None and not (isfinite(fps) and fps > 0 and Path(source).is_dir()):
        raise SourceError(f"{source}: fps must be above 0, and is only for a folder of pictures")
    if is_stream(source):
        from .streams import open_address, open_pipe

        if is_address(source):
            return open_address(Address.parse(str(source)), on_status or _log_status, until)
        return open_pipe(None if source == STANDARD_INPUT else Path(source), str(source))
    if isinstance(source, str) and source.startswith(PREFIX):
        return Camera(source.removeprefix(PREFIX), resolution)
    if source == DEMO:
        demo = _open_file(Path(str(files("jsal_assets") / "demo.mp4")))
        demo.name = DEMO
        return demo
    if source == "":
        raise SourceError("no source was named")
    path = Path(source)
    try:
        if not path.is_dir():
            return _open_file(path)
    except OSError as error:
        raise SourceError(f"{path}: {reason(error)}") from error
    pictures = list_folder(path)
    if not pictures:
        raise SourceError(f"{path}: no pictures in this folder")
    return Stills(str(path), pictures, fps, on_bad_file)


def _log_status(line: str) -> None:
    if line:
        logging.getLogger("jsal_core").warning(line)


def _is_motion_jpeg(path: Path, picture_format: str | None) -> bool:
    from .decoding import has_several_frames

    return picture_format == "JPEG" and has_several_frames(path)


def _open_file(path: Path) -> Source:
    if not path.is_file():
        raise SourceError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if path.stat().st_size == 0:
        raise SourceError(f"{path}: the file is empty")
    suffix = path.suffix.lower()
    if suffix not in VIDEO_SUFFIXES - PICTURE_SUFFIXES:
        try:
            with open_picture(path) as image:
                if is_animation(image):
                    return Animation(path)
                if suffix in PICTURE_SUFFIXES or not _is_motion_jpeg(path, image.format):
                    return Stills(str(path), [path])
        except NotAPicture:
            if suffix in PICTURE_SUFFIXES - VIDEO_SUFFIXES:
                raise
    from .video import VideoFile  # pictures and cameras do without loading FFmpeg

    return VideoFile(path)
