"""From a job to its sinks, every one known to be writable and to destroy nothing."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..errors import OutputError
from ..media.folder import Stills
from ..media.frame import Source
from ..media.sources import is_folder
from ..media.stills import WRITABLE_SUFFIXES
from ..runtime.files import STANDARD_OUTPUT
from . import pictures, yolo
from .clips import Clips
from .coco import CocoFile
from .destinations import Destinations
from .job import OUTPUTS, Job
from .naming import FrameFiles, Marks, is_named_like_a_file, still_suffix
from .sinks import FileSink, Sink, Sinks, VideoSink
from .tables import EventTable, box_table, crop_table, mot_table
from .virtual_camera import CameraSink


def plan_one(job: Job, source: Source) -> Sinks:
    planner = _Planner(job, [source], ())
    planner.add_own(source, None)
    planner.add_shared()
    planner.destinations.prepare()
    return planner.finish()


def plan_several(
    job: Job, sources: Mapping[str, Source], named: Sequence[Path]
) -> tuple[Sinks, list[Sinks]]:
    """The box and events files, and each source's own outputs, which are named by its key.

    `named` has the bad sources too.
    """
    planner, own = _Planner(job, list(sources.values()), named), []
    for stem, source in sources.items():
        planner.add_own(source, stem)
        own.append(planner.finish())
    planner.add_shared()
    planner.destinations.prepare()
    shared = planner.finish()
    shared.has_others = any(sinks.sinks for sinks in own)
    return shared, own


class _Planner:
    def __init__(self, job: Job, sources: Sequence[Source], named: Sequence[Path]) -> None:
        inputs = [*named, *(file for source in sources for file in source.files), *job.style.files]
        inputs += [Path(s) for s in job.sources if not isinstance(s, Source) and is_folder(s)]
        inputs += [Path(source.name) for source in sources if source.is_folder]
        self.destinations = Destinations(inputs, job.overwrite)
        self._job, self._sinks = job.without_sources(), list[Sink]()

    def finish(self) -> Sinks:
        """What has been added since the last call."""
        added = Sinks(self._sinks, self.destinations.replacements)
        self._sinks, self.destinations.replacements = [], []
        return added

    def add_shared(self) -> None:
        job = self._job
        kinds: list[tuple[Path | None, Callable[[Path], Sink]]] = [
            (job.crop if job.crops_to_table else None, crop_table),
            (job.boxes, box_table),
            (job.events, EventTable),
        ]
        for path, table in kinds:
            if path:
                self._sinks.append(table(self._file(path, OUTPUTS["boxes"].suffixes)))

    def add_own(self, source: Source, stem: str | None) -> None:
        """With a `stem`, each path is a folder in which the source has an entry of that name."""
        job, self._source, self._stem = self._job, source, stem
        for output in pictures.PAINTERS:
            if (path := getattr(job, output)) and not (output == "crop" and job.crops_to_table):
                self._add_pictures(output, path)
        if job.clips:
            if not source.is_timed:
                raise OutputError(f"{source.name}: stills have no events to make clips of", "fps")
            marks = Marks.of("clips", folder := self._folder(job.clips))
            self._sinks.append(
                Clips(self.destinations.clips(folder, source.is_live, marks), source, marks)
            )
        if job.virtual_camera:
            if stem or not source.is_timed:
                raise OutputError("the virtual camera takes one camera, stream or video")
            self._sinks.append(CameraSink(job, is_paced=not source.is_live))
        if job.yolo:
            self._add_yolo(self._folder(job.yolo))
        if job.mot:
            is_folder = stem is None and (job.mot.is_dir() or not job.mot.suffix)
            path = self._entry(job.mot, ".txt", Path(source.file_name).stem if is_folder else None)
            self._sinks.append(mot_table(self._file(path, OUTPUTS["mot"].suffixes)))
        if job.coco:
            path = self.destinations.file(self._entry(job.coco, ".json"), OUTPUTS["coco"].suffixes)
            self._sinks.append(CocoFile(path, isinstance(source, Stills)))

    def _add_pictures(self, output: str, path: Path) -> None:
        """An overlay and a crop are of the source's own kind. The others are PNG files,
        unless a video is named.
        """
        source, paint = self._source, partial(pictures.PAINTERS[output], self._job)
        suffix = None if output in ("overlay", "crop") else ".png"
        is_one_picture = not (source.is_timed or source.is_folder)
        is_video = not suffix or (not self._stem and is_named_like_a_file(path))
        if source.is_timed and is_video:
            kinds = (".mov", ".webm") if output == "cutouts" else (".mp4",)
            file = self._file(self._entry(path, ".mp4"), kinds)
            self._sinks.append(VideoSink(file, source, paint))
            return
        if path == STANDARD_OUTPUT:
            raise OutputError(f"{source.name}: only video can go to standard output")
        if self._stem and is_one_picture:
            save = self._picture(self._entry(path, suffix or still_suffix(source.files[0])), suffix)
        elif self._stem or source.is_timed or not is_named_like_a_file(path):
            folder = self._folder(path)
            save = self.destinations.folder(folder, source, suffix, Marks.of(output, folder))
        elif len(source.files) == 1:
            save = self._picture(path, suffix)
        else:
            raise OutputError(f"{path}: name a folder for these pictures", "" if suffix else "fps")
        self._sinks.append(FileSink(paint, save))

    def _add_yolo(self, path: Path) -> None:
        images, marks = path / "images", Marks.of("yolo", path / "images")

        def has_our_picture(label: Path) -> bool:
            return marks.is_ours(images / f"{label.stem}.png")

        # The labels come first, so that they are replaced while the old pictures are still there.
        save = self.destinations.folder(
            path / "labels", self._source, ".txt", marks, has_our_picture
        )
        self._sinks.append(FileSink(yolo.labels, save))
        save = self.destinations.folder(images, self._source, ".png", marks)
        self._sinks.append(FileSink(pictures.original, save))
        self.destinations.claim(path / "data.yaml", (".yaml",))
        self._sinks.append(yolo.Description(path / "data.yaml"))

    def _entry(self, path: Path, suffix: str = "", stem: str | None = None) -> Path:
        if not (stem := stem or self._stem):
            return path
        if path == STANDARD_OUTPUT or is_named_like_a_file(path):
            raise OutputError(f"{path}: name a folder, which will have an entry for each source")
        self.destinations.make_folder(path)
        return path / (stem + suffix)

    def _folder(self, path: Path) -> Path:
        """This source's folder for an output that is always one."""
        self.destinations.make_folder(path, is_named_by_user=not self._stem)
        return self._entry(path)

    def _file(self, path: Path, suffixes: Sequence[str]) -> Path:
        return path if path == STANDARD_OUTPUT else self.destinations.file(path, suffixes)

    def _picture(self, path: Path, suffix: str | None) -> FrameFiles:
        """It is whole once its one picture is read, so it needs no draft."""
        self.destinations.claim(path, [suffix] if suffix else WRITABLE_SUFFIXES)
        return FrameFiles(path.parent, [path.name])
