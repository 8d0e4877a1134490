"""From a job to its outputs, every one known to be writable and to destroy nothing."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..errors import OutputError
from ..imaging.arrays import Picture
from ..media.folder import Stills
from ..media.frame import Source
from ..media.stills import WRITABLE_SUFFIXES, is_ours, write_picture
from ..runtime.files import STANDARD_OUTPUT, write_atomically
from . import pictures, yolo
from .coco import CocoFile
from .destinations import Destinations, FrameFiles, still_suffix, unique_stems
from .job import OUTPUTS, Job
from .outputs import FileOutput, Outputs, VideoOutput
from .records import Analysed, Table
from .tables import EventTable, box_table, crop_table, mot_table

Paint = Callable[[Job, Analysed], Picture]


def plan_one(job: Job, source: Source) -> Outputs:
    destinations = Destinations([*source.files, *job.style.files], job.overwrite)
    planner = _Planner(job, destinations)
    planner.add_own(source, None)
    planner.add_shared()
    destinations.prepare()
    return planner.finish()


def plan_several(
    job: Job, sources: Sequence[Source], named: Sequence[Path]
) -> tuple[Outputs, list[Outputs]]:
    """The box and events files, and each source's own outputs. `named` has the bad sources too."""
    inputs = [*named, *(file for source in sources for file in source.files), *job.style.files]
    destinations = Destinations(inputs, job.overwrite)
    planner, own = _Planner(job, destinations), []
    for source, stem in zip(
        sources, unique_stems([Path(s.file_name) for s in sources]), strict=True
    ):
        planner.add_own(source, stem)
        own.append(planner.finish())
    planner.add_shared()
    destinations.prepare()
    shared = planner.finish()
    shared.has_others = any(own)
    return shared, own


class _Planner:
    def __init__(self, job: Job, destinations: Destinations) -> None:
        self._job, self._destinations = job.without_sources(), destinations
        self._outputs = Outputs()

    def finish(self) -> Outputs:
        """What has been added since the last call."""
        outputs, self._outputs = self._outputs, Outputs()
        outputs.replacements, self._destinations.replacements = self._destinations.replacements, []
        return outputs

    def add_shared(self) -> None:
        job = self._job
        kinds: list[tuple[Path | None, Callable[[Path], Table]]] = [
            (job.crop if job.crops_to_table else None, crop_table),
            (job.boxes, box_table),
            (job.events, EventTable),
        ]
        for path, table in kinds:
            if path:
                self._outputs.tables.append(table(self._file(path, OUTPUTS["boxes"].suffixes)))

    def add_own(self, source: Source, stem: str | None) -> None:
        """With a `stem`, each path is a folder in which the source has an entry of that name."""
        job, self._source, self._stem = self._job, source, stem
        if job.overlay:
            self._add_like_source(job.overlay, pictures.overlay)
        if job.crop and not job.crops_to_table:
            self._add_like_source(job.crop, pictures.crop)
        for path, paint in (
            (job.maps, pictures.saliency),
            (job.masks, pictures.mask),
            (job.cutouts, pictures.objects),
        ):
            if path and stem and _is_one_picture(source):
                self._add_picture(self._entry(path, ".png"), paint)
            elif path:
                self._add_folder(self._entry(path), paint)
        if job.yolo:
            self._add_yolo(self._entry(job.yolo))
        if job.mot:
            is_folder = stem is None and (job.mot.is_dir() or not job.mot.suffix)
            path = self._entry(job.mot, ".txt", Path(source.file_name).stem if is_folder else None)
            self._outputs.tables.append(mot_table(self._file(path, OUTPUTS["mot"].suffixes)))
        if job.coco:
            path = self._destinations.file(self._entry(job.coco, ".json"), OUTPUTS["coco"].suffixes)
            self._outputs.tables.append(CocoFile(path, isinstance(source, Stills)))

    def _entry(self, path: Path, suffix: str = "", stem: str | None = None) -> Path:
        if not (stem := stem or self._stem):
            return path
        if path == STANDARD_OUTPUT or (_has_suffix(path) and not path.is_dir()):
            raise OutputError(f"{path}: name a folder, which will have an entry for each source")
        self._destinations.make_folder(path)
        return path / (stem + suffix)

    def _file(self, path: Path, suffixes: Sequence[str]) -> Path:
        return path if path == STANDARD_OUTPUT else self._destinations.file(path, suffixes)

    def _add_like_source(self, path: Path, paint: Paint) -> None:
        """Of the source's own kind: a video, a picture or a folder."""
        source = self._source
        if source.is_timed:
            file = self._file(self._entry(path, ".mp4"), (".mp4",))
            self._outputs.videos.append(VideoOutput(file, source, partial(paint, self._job)))
        elif path == STANDARD_OUTPUT:
            raise OutputError(f"{source.name}: only video can go to standard output")
        elif self._stem and _is_one_picture(source):
            self._add_picture(self._entry(path, still_suffix(source.files[0])), paint)
        elif self._stem or path.is_dir() or not _has_suffix(path):
            self._add_folder(self._entry(path), paint, None)
        elif len(source.files) == 1:
            self._add_picture(path, paint)
        else:
            raise OutputError(f"{path}: name a folder for these pictures, or use --fps for a video")

    def _add_picture(self, path: Path, paint: Paint) -> None:
        draft = self._destinations.file(path, WRITABLE_SUFFIXES)
        name = FrameFiles(draft.parent, [draft.name])
        self._outputs.files.append(FileOutput(name, partial(paint, self._job), write_picture))

    def _add_folder(self, path: Path, paint: Paint, suffix: str | None = ".png") -> None:
        name = self._destinations.folder(path, self._source, suffix)
        self._outputs.files.append(FileOutput(name, partial(paint, self._job), write_picture))

    def _add_yolo(self, path: Path) -> None:
        def has_our_picture(label: Path) -> bool:
            picture = path / "images" / f"{label.stem}.png"
            return picture.is_file() and is_ours(picture)

        # The labels come first, so that they are replaced while the old pictures are still there.
        name = self._destinations.folder(path / "labels", self._source, ".txt", has_our_picture)
        self._outputs.files.append(FileOutput(name, yolo.labels, write_atomically))
        self._add_folder(path / "images", pictures.original)
        self._outputs.tables.append(yolo.Description(self._file(path / "data.yaml", (".yaml",))))


def _is_one_picture(source: Source) -> bool:
    return not source.is_timed and [Path(source.name)] == list(source.files)


def _has_suffix(path: Path) -> bool:
    return bool(re.fullmatch(r"\.[a-zA-Z]\w{2,3}", path.suffix))
