"""From what a person typed to a source of frames."""

import os
from collections.abc import Callable
from importlib.resources import files
from math import isfinite
from pathlib import Path

from ..errors import SourceError, reason
from ..imaging.arrays import Size
from ..runtime.threads import read_ahead
from .animation import Animation, is_animation
from .camera import PREFIX, Camera
from .folder import Stills, list_folder
from .frame import Frames, Source
from .stills import PICTURE_SUFFIXES, NotAPicture, open_picture

DEMO = "demo"
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".ts", ".mts", ".m2ts", ".mpg"}
    | {".mpeg", ".flv", ".3gp", ".ogv", ".mxf", ".gif", ".mjpeg", ".mjpg"}
)


def read_frames(
    source: str | os.PathLike[str], *, fps: float | None = None, resolution: Size | None = None
) -> Frames:
    """The frames of a video, a picture, a folder of pictures, "camera:N" or "demo".

    A camera gives its newest frame each time, at the `resolution` (width, height) nearest to the
    one asked for. `fps` reads a folder as one video. A bad source raises `JsalError`; a truncated
    video, or a folder with a bad picture, raises it after yielding all that can be read.
    """
    opened = open_source(source, fps=fps, resolution=resolution)
    if opened.is_live:
        opened.ask_permission()
        return read_ahead(opened.frames(), 1, newest_only=True)
    return opened.frames()


def open_source(
    source: str | os.PathLike[str],
    *,
    fps: float | None = None,
    resolution: Size | None = None,
    on_bad_file: Callable[[SourceError], None] | None = None,
) -> Source:
    """The source that `source` names. A `Path` is always a file, even one called demo."""
    if fps is not None and not (isfinite(fps) and fps > 0 and Path(source).is_dir()):
        raise SourceError(f"{source}: fps must be above 0, and is only for a folder of pictures")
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
