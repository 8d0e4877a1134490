"""Telling what a file is, and which of a folder's files can be read."""

import mimetypes
from pathlib import Path
from typing import NamedTuple

from ..errors import SourceError, reason, some_of
from .animation import Animation, is_animation
from .folder import Stills, in_natural_order, list_folder
from .frame import Source
from .stills import PICTURE_SUFFIXES, NotAPicture, open_picture

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".ts", ".mts", ".m2ts", ".mpg"}
    | {".mpeg", ".flv", ".3gp", ".ogv", ".mxf", ".gif", ".mjpeg", ".mjpg", ".asf", ".vob", ".dv"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".dav", ".y4m", ".nut", ".ivf", ".3g2", ".f4v"}
)
_TEXT = ("text/", "application/json", "application/xml")


class Contents(NamedTuple):
    pictures: list[Path]
    videos: list[Path]
    others: list[Path]  # pictures of kinds that are not read from a folder


def contents_of(folder: Path) -> Contents:
    """FFmpeg is asked about any file whose suffix is not a picture's, a video's or a text's."""
    found = Contents([], [], [])
    for file in list_folder(folder, None):
        suffix, kind = file.suffix.lower(), mimetypes.guess_type(file.name)[0] or ""
        if suffix in PICTURE_SUFFIXES:
            found.pictures.append(file)
        elif suffix in VIDEO_SUFFIXES:
            found.videos.append(file)
        elif not kind.startswith(_TEXT) and file.is_file():
            if (frames := _count_frames(file)) > 1:
                found.videos.append(file)
            elif frames or kind.startswith("image/"):
                found.others.append(file)
    # A GIF is a picture among pictures, and a video among videos.
    if found.videos and all(file.suffix.lower() == ".gif" for file in found.pictures):
        return Contents([], in_natural_order(found.videos + found.pictures), found.others)
    return found


def left_out(folder: Path, files: list[Path]) -> str:
    names = some_of([file.name for file in files])
    return f"{folder}: left out {names}; name such a video or picture on its own to read it"


def open_file(path: Path, name: str) -> Source:
    try:
        if not path.is_file():
            raise SourceError(
                f"{name}: {'not a regular file' if path.exists() else 'no such file'}"
            )
        if path.stat().st_size == 0:
            raise SourceError(f"{name}: the file is empty")
    except OSError as error:
        raise SourceError(f"{name}: {reason(error)}") from error
    suffix = path.suffix.lower()
    if suffix not in VIDEO_SUFFIXES - PICTURE_SUFFIXES:
        try:
            with open_picture(path, name) as image:
                if is_animation(image):
                    return Animation(path, name)
                may_be_motion_jpeg = suffix not in PICTURE_SUFFIXES and image.format == "JPEG"
                if not (may_be_motion_jpeg and _count_frames(path) > 1):
                    return Stills(name, [path])
        except NotAPicture:
            if suffix in PICTURE_SUFFIXES - VIDEO_SUFFIXES:
                raise
    from .video import VideoFile  # pictures and cameras do without loading FFmpeg

    return VideoFile(path, name)


def _count_frames(path: Path) -> int:
    from .decoding import count_frames

    return count_frames(path, 2)
