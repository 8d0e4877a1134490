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
from ..rendering.viewport import Viewport
from ..rendering.views import white_on_black
from ..result import Result, SalientObject
from .box_file import STANDARD_OUTPUT, BoxFile, Entry
from .destinations import Destinations, FrameFiles
from .job import Job
from .replacement import Replacement

_BOX_SUFFIXES = (".csv", ".jsonl")


class FrameRecord(NamedTuple):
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
    def record(self) -> FrameRecord:
        frame = self.frame
        return FrameRecord(frame.source, frame.index, frame.time, self.result.objects, self.crop)


Paint = Callable[[Analysed], Picture]


class BoxOutput:
    """A box file, made at its first frame so that a job that fails early leaves none."""

    def __init__(self, path: Path, entries: Callable[[FrameRecord], list[Entry]]) -> None:
        self._path, self._entries = path, entries
        self._file: BoxFile | None = None

    def write(self, record: FrameRecord) -> None:
        self._file = self._file or BoxFile(self._path)
        self._file.write(record.source, record.frame, record.time, self._entries(record))

    def close(self) -> None:
        if self._file:
            self._file.close()


class VideoOutput:
    def __init__(self, path: Path, source: Source, paint: Paint) -> None:
        from ..media.video_writer import VideoWriter  # stills do without loading FFmpeg

        self._writer = VideoWriter(path, source.rate, source.time_base, source.sound)
        self.paint = paint

    def write(self, analysed: Analysed) -> None:
        self._writer.write(self.paint(analysed), analysed.frame.time, analysed.frame.duration)

    def close(self) -> None:
        self._writer.close()


class PictureOutput(NamedTuple):
    """A file a frame, written in any order, by any thread or process."""

    name: FrameFiles
    paint: Paint

    def write(self, analysed: Analysed) -> None:
        write_picture(self.name(analysed.frame.index), self.paint(analysed))


@dataclass
class Outputs:
    tables: list[BoxOutput] = field(default_factory=list)
    videos: list[VideoOutput] = field(default_factory=list)
    pictures: list[PictureOutput] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)

    def write_rows(self, record: FrameRecord) -> None:
        """A reader that closes standard output ends the job only if there is no other output."""
        for table in list(self.tables):
            try:
                table.write(record)
            except BrokenPipeError:
                self.tables.remove(table)
                if not (self.tables or self.videos or self.pictures):
                    raise


def plan_outputs(job: Job, source: Source) -> Outputs:
    """The job's outputs, every one known to be writable and to destroy nothing."""
    destinations, outputs = Destinations(source.files, job.overwrite), Outputs()

    def add_table(path: Path, entries: Callable[[FrameRecord], list[Entry]]) -> None:
        checked = path if path == STANDARD_OUTPUT else destinations.file(path, _BOX_SUFFIXES)
        outputs.tables.append(BoxOutput(checked, entries))

    def add_folder(path: Path, paint: Paint, suffix: str | None = ".png") -> None:
        outputs.pictures.append(PictureOutput(destinations.folder(path, source, suffix), paint))

    def add_like_source(path: Path, paint: Paint) -> None:
        """Of the source's own kind: a video, a picture or a folder."""
        if source.is_timed:
            outputs.videos.append(VideoOutput(destinations.file(path, (".mp4",)), source, paint))
        elif path.is_dir() or not re.fullmatch(r"\.[a-zA-Z]\w{2,3}", path.suffix):
            add_folder(path, paint, None)
        elif len(source.files) == 1:
            draft = destinations.file(path, WRITABLE_SUFFIXES)
            outputs.pictures.append(PictureOutput(FrameFiles(draft.parent, [draft.name]), paint))
        else:
            raise OutputError(f"{path}: name a folder for these pictures, or use --fps for a video")

    if job.overlay:
        add_like_source(job.overlay, partial(_overlay, job))
    if job.crop and job.crop.suffix.lower() in _BOX_SUFFIXES:
        add_table(job.crop, _crop_entry)
    elif job.crop:
        add_like_source(job.crop, _cropped)
    if job.maps:
        add_folder(job.maps, _map)
    if job.masks:
        add_folder(job.masks, _mask)
    if job.boxes:
        add_table(job.boxes, _object_entries)
    destinations.prepare()
    outputs.replacements = destinations.replacements
    return outputs


def _object_entries(record: FrameRecord) -> list[Entry]:
    return [(found.id, found.box, found.score) for found in record.objects]


def _crop_entry(record: FrameRecord) -> list[Entry]:
    main = next(iter(record.objects), None)
    return [(main.id, record.crop, main.score) if main else (None, record.crop, None)]


def _overlay(job: Job, analysed: Analysed) -> Picture:
    viewport = Viewport.of(analysed.result.size, analysed.crop if job.reframe else None)
    return draw(analysed.frame.image, analysed.result, job.style, viewport)


def _cropped(analysed: Analysed) -> Picture:
    return Viewport.of(analysed.result.size, analysed.crop).picture(analysed.frame.image)


def _map(analysed: Analysed) -> Picture:
    return analysed.result.saliency


def _mask(analysed: Analysed) -> Picture:
    return white_on_black(analysed.result.mask)
