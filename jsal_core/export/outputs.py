"""The outputs of a job. To add one, write an `Output` and list it in `plan_outputs`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..errors import OutputError
from ..locating.box import Box
from ..media.box_file import STANDARD_OUTPUT, BoxFile, Entry
from ..media.frame import Frame, Source
from ..media.stills import WRITABLE_SUFFIXES, write_picture
from ..pictures import Picture
from ..rendering import draw
from ..rendering.viewport import Viewport
from ..rendering.views import white_on_black
from ..result import Result
from .destinations import Destinations
from .job import Job

_BOX_SUFFIXES = (".csv", ".jsonl")


@dataclass(frozen=True)
class Analysed:
    """A frame and all that was found in it. `crop` is the whole frame unless one was asked for."""

    frame: Frame
    result: Result
    crop: Box


class Output(ABC):
    """Creates nothing until its first frame, so that a job that fails early destroys nothing."""

    in_order = True  # if False, `write` is called for several frames at once, on any thread

    @abstractmethod
    def write(self, analysed: Analysed) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Finish the file."""


class _Rows(Output):
    def __init__(self, path: Path, entries: Callable[[Analysed], list[Entry]]) -> None:
        self._path, self._entries = path, entries
        self._file: BoxFile | None = None

    def write(self, analysed: Analysed) -> None:
        self._file = self._file or BoxFile(self._path)
        self._file.write(analysed.frame, self._entries(analysed))

    def close(self) -> None:
        if self._file:
            self._file.close()


class _Pictures(Output):
    in_order = False

    def __init__(self, name: Callable[[int], Path], paint: Callable[[Analysed], Picture]) -> None:
        self._name, self._paint = name, paint

    def write(self, analysed: Analysed) -> None:
        write_picture(self._name(analysed.frame.index), self._paint(analysed))


class _Video(Output):
    def __init__(self, path: Path, source: Source, paint: Callable[[Analysed], Picture]) -> None:
        from ..media.video_writer import VideoWriter  # stills do without loading FFmpeg

        self._writer = VideoWriter(path, source.rate, source.time_base, source.sound)
        self._paint = paint

    def write(self, analysed: Analysed) -> None:
        self._writer.write(self._paint(analysed), analysed.frame.time, analysed.frame.duration)

    def close(self) -> None:
        self._writer.close()


def plan_outputs(job: Job, source: Source) -> list[Output]:
    """The job's outputs, every one known to be writable and to destroy nothing."""
    destinations = Destinations(source.files, job.overwrite)

    def rows(path: Path, entries: Callable[[Analysed], list[Entry]]) -> Output:
        checked = path if path == STANDARD_OUTPUT else destinations.file(path, _BOX_SUFFIXES)
        return _Rows(checked, entries)

    def pictures(path: Path, paint: Callable[[Analysed], Picture]) -> Output:
        if source.kind != "stills":
            return _Video(destinations.file(path, (".mp4",)), source, paint)
        if path.is_dir() or not re.fullmatch(r"\.[a-zA-Z]\w{2,3}", path.suffix):
            return _Pictures(destinations.folder(path, source, None), paint)
        if len(source.files) > 1:
            raise OutputError(f"{path}: name a folder for these pictures, or use --fps for a video")
        destinations.file(path, WRITABLE_SUFFIXES)
        return _Pictures(lambda _: path, paint)

    def overlay(analysed: Analysed) -> Picture:
        result = analysed.result
        return draw(analysed.frame.image, result, job.style, Viewport.of(result.size))

    outputs = []
    if job.overlay:
        outputs.append(pictures(job.overlay, overlay))
    if job.crop:
        is_table = job.crop.suffix.lower() in _BOX_SUFFIXES
        outputs.append(rows(job.crop, _crop_entry) if is_table else pictures(job.crop, _cropped))
    if job.maps:
        outputs.append(
            _Pictures(destinations.folder(job.maps, source), lambda a: a.result.saliency)
        )
    if job.masks:
        name = destinations.folder(job.masks, source)
        outputs.append(_Pictures(name, lambda a: white_on_black(a.result.mask)))
    if job.boxes:
        outputs.append(rows(job.boxes, _object_entries))
    destinations.prepare()
    return outputs


def _object_entries(analysed: Analysed) -> list[Entry]:
    return [(found.id, found.box, found.score) for found in analysed.result.objects]


def _crop_entry(analysed: Analysed) -> list[Entry]:
    main = next(iter(analysed.result.objects), None)
    return [(main.id, analysed.crop, main.score) if main else (None, analysed.crop, None)]


def _cropped(analysed: Analysed) -> Picture:
    return Viewport.of(analysed.result.size, analysed.crop).picture(analysed.frame.image)
