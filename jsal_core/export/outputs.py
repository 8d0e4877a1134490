"""The outputs of a job."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..box import Box
from ..errors import OutputError
from ..imaging.arrays import Picture
from ..media.frame import Frame, Source
from ..media.stills import WRITABLE_SUFFIXES, write_picture
from ..rendering.render import draw
from ..rendering.style import Style
from ..rendering.viewport import Viewport
from ..rendering.views import white_on_black
from ..result import Result, SalientObject
from .box_file import STANDARD_OUTPUT, BoxFile, Entry
from .destinations import Destinations, Namer
from .job import Job

_BOX_SUFFIXES = (".csv", ".jsonl")


class Findings(NamedTuple):
    """All that the rows of one frame need. Small, so that it can pass between processes."""

    source: str
    frame: int
    time: float
    objects: tuple[SalientObject, ...]
    crop: Box  # the whole frame, unless a crop was asked for


class Analysed(NamedTuple):
    frame: Frame
    result: Result
    crop: Box

    @property
    def findings(self) -> Findings:
        frame = self.frame
        return Findings(frame.source, frame.index, frame.time, self.result.objects, self.crop)


Paint = Callable[[Analysed], Picture]


class Table:
    """A box file, made at its first frame so that a job that fails early destroys nothing."""

    def __init__(self, path: Path, entries: Callable[[Findings], list[Entry]]) -> None:
        self._path, self._entries = path, entries
        self._file: BoxFile | None = None

    def write(self, findings: Findings) -> None:
        self._file = self._file or BoxFile(self._path)
        self._file.write(findings.source, findings.frame, findings.time, self._entries(findings))

    def close(self) -> None:
        if self._file:
            self._file.close()


class Video:
    def __init__(self, path: Path, source: Source, paint: Paint) -> None:
        from ..media.video_writer import VideoWriter  # stills do without loading FFmpeg

        self._writer = VideoWriter(path, source.rate, source.time_base, source.sound)
        self._paint = paint

    def write(self, analysed: Analysed) -> None:
        self._writer.write(self._paint(analysed), analysed.frame.time, analysed.frame.duration)

    def close(self) -> None:
        self._writer.close()


class Pictures(NamedTuple):
    """A file a frame, written in any order, by any thread or process."""

    name: Namer
    paint: Paint

    def write(self, analysed: Analysed) -> None:
        write_picture(self.name(analysed.frame.index), self.paint(analysed))


@dataclass
class Outputs:
    tables: list[Table] = field(default_factory=list)
    videos: list[Video] = field(default_factory=list)
    pictures: list[Pictures] = field(default_factory=list)


def plan_outputs(job: Job, source: Source) -> Outputs:
    """The job's outputs, every one known to be writable and to destroy nothing."""
    destinations, outputs = Destinations(source.files, job.overwrite), Outputs()

    def add_table(path: Path, entries: Callable[[Findings], list[Entry]]) -> None:
        checked = path if path == STANDARD_OUTPUT else destinations.file(path, _BOX_SUFFIXES)
        outputs.tables.append(Table(checked, entries))

    def add_folder(path: Path, paint: Paint, suffix: str | None = ".png") -> None:
        outputs.pictures.append(Pictures(destinations.folder(path, source, suffix), paint))

    def add_footage(path: Path, paint: Paint) -> None:
        """Of the source's own kind: a video, a picture or a folder."""
        if source.kind != "stills":
            outputs.videos.append(Video(destinations.file(path, (".mp4",)), source, paint))
        elif path.is_dir() or not re.fullmatch(r"\.[a-zA-Z]\w{2,3}", path.suffix):
            add_folder(path, paint, None)
        elif len(source.files) == 1:
            destinations.file(path, WRITABLE_SUFFIXES)
            outputs.pictures.append(Pictures(Namer(path.parent, [path.name]), paint))
        else:
            raise OutputError(f"{path}: name a folder for these pictures, or use --fps for a video")

    if job.overlay:
        add_footage(job.overlay, partial(_overlay, job.style))
    if job.crop and job.crop.suffix.lower() in _BOX_SUFFIXES:
        add_table(job.crop, _crop_entry)
    elif job.crop:
        add_footage(job.crop, _cropped)
    if job.maps:
        add_folder(job.maps, _map)
    if job.masks:
        add_folder(job.masks, _mask)
    if job.boxes:
        add_table(job.boxes, _object_entries)
    destinations.prepare()
    return outputs


def _object_entries(findings: Findings) -> list[Entry]:
    return [(found.id, found.box, found.score) for found in findings.objects]


def _crop_entry(findings: Findings) -> list[Entry]:
    main = next(iter(findings.objects), None)
    return [(main.id, findings.crop, main.score) if main else (None, findings.crop, None)]


def _overlay(style: Style, analysed: Analysed) -> Picture:
    return draw(analysed.frame.image, analysed.result, style, Viewport.of(analysed.result.size))


def _cropped(analysed: Analysed) -> Picture:
    return Viewport.of(analysed.result.size, analysed.crop).picture(analysed.frame.image)


def _map(analysed: Analysed) -> Picture:
    return analysed.result.saliency


def _mask(analysed: Analysed) -> Picture:
    return white_on_black(analysed.result.mask)
