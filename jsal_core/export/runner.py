"""Running a job: reading, analysis and writing, each on its own thread, with nothing dropped."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..box import Box
from ..errors import Cancelled, OutputError, SourceError
from ..locator import Locator
from ..media.frame import TIME_SLACK, Frame, Source
from ..media.sources import open_source
from ..media.stills import read_picture
from ..reframing import LookAhead, Reframer
from ..result import Result
from ..runtime.processes import map_files
from ..runtime.threads import check_stop, parallel_map, read_ahead
from .job import Job
from .outputs import Analysed, Findings, Outputs, Pictures, plan_outputs

Note = Callable[[Exception], None]  # takes a problem that does not end the job
Done = Generator[Findings, None, None]


@dataclass
class Progress:
    """How far a job has come."""

    total: int | None = None  # frames expected; an estimate for video, unknown for a camera
    written: int = 0
    last: str = ""  # the last frame written, in words
    problems: list[str] = field(default_factory=list)  # one line each
    cancelled: bool = False

    @property
    def reached(self) -> str:
        return f"stopped after {self.last}" if self.written else "no frame was written"


def export(
    job: Job,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """Do `job`. What is written is valid however it ends.

    Raises `JsalError` if it cannot start. Trouble after that is listed in `problems`. To be
    able to cancel it, call it within `threads.stopping_on`.
    """
    progress = Progress()

    def note(error: Exception) -> None:
        progress.problems.append(str(error))

    source = open_source(job.source, fps=job.fps, resolution=job.resolution, on_bad_file=note)
    if source.kind == "stills" and (job.start or job.end is not None):
        raise SourceError(f"{source.name}: stills have no times; read a folder as video with --fps")
    source.ask_permission()
    outputs = plan_outputs(job, source)
    progress.total = _expected_frames(job, source)
    has_met_followed = False
    try:
        with ExitStack() as stack:
            if job.follow_from:
                job = replace(job, follow=_id_of(*job.follow_from, job, source))
            for table in outputs.tables:
                stack.callback(table.close)
            do = _do_stills if source.kind == "stills" else _do_video
            for findings in stack.enter_context(closing(do(job, source, outputs, note))):
                for table in outputs.tables:
                    table.write(findings)
                has_met_followed |= any(found.id == job.follow for found in findings.objects)
                progress.written += 1
                progress.last = _describe(findings, source)
                on_progress(progress)
                check_stop()
    except Cancelled:
        progress.cancelled = True
    except OutputError as error:
        progress.problems.append(f"{error}; {progress.reached}")
    if not progress.problems and not progress.cancelled:
        if not progress.written:
            note(SourceError(f"{source.name}: no frames from {job.start:g} s on"))
        elif job.follow is not None and not has_met_followed:
            note(SourceError(f"{source.name}: no object ever had the id {job.follow}"))
    return progress


def _do_stills(job: Job, source: Source, outputs: Outputs, note: Note) -> Done:
    """Write each still's pictures, and yield what was found, in order."""
    work = partial(_do_still, job, outputs.pictures)
    with closing(map_files(work, list(enumerate(source.files)), source.files)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, SourceError):
                note(outcome)
            else:
                yield outcome


def _do_still(
    job: Job, pictures: list[Pictures], still: tuple[int, Path]
) -> Findings | SourceError:
    index, file = still
    try:
        frame = Frame(read_picture(file), str(file), index, 0.0)
    except SourceError as error:
        return error
    result = _locator(job).update(frame.image, frame.time, copy=False)
    crop = Reframer(job.aspect).update(result, 0) if job.crop else Box(0, 0, *result.size)
    return _write_pictures(pictures, Analysed(frame, result, crop)).findings


def _do_video(job: Job, source: Source, outputs: Outputs, note: Note) -> Done:
    """Write each frame's pictures and video, and yield what was found."""
    with ExitStack() as stack:
        for video in outputs.videos:
            stack.callback(video.close)
        frames = stack.enter_context(closing(_tracked(job, source, note)))
        if outputs.videos:  # analyse on another thread, so that this one can encode
            frames = stack.enter_context(closing(read_ahead(frames, 1)))
        if outputs.pictures:
            write = partial(_write_pictures, outputs.pictures)
            frames = stack.enter_context(closing(parallel_map(write, frames)))
        for analysed in frames:
            for video in outputs.videos:
                video.write(analysed)
            yield analysed.findings


def _write_pictures(pictures: list[Pictures], analysed: Analysed) -> Analysed:
    for output in pictures:
        output.write(analysed)
    return analysed


def _tracked(job: Job, source: Source, note: Note) -> Generator[Analysed, None, None]:
    first = source.index_at(job.start)
    if first and first >= len(source.times()):
        return
    locator = _locator(job)
    crops: LookAhead[tuple[Frame, Result]] = LookAhead(Reframer(job.aspect, even=True))

    def chosen(cropped: list[tuple[tuple[Frame, Result], Box]]) -> list[Analysed]:
        start = job.start - TIME_SLACK
        return [Analysed(*pair, crop) for pair, crop in cropped if pair[0].time >= start]

    frames = source.frames(source.warm_up_start(first))
    is_live = source.kind == "camera"
    with closing(read_ahead(frames, 1 if is_live else 2, newest_only=is_live)) as ahead:
        try:
            for frame in ahead:
                if job.end is not None and frame.time >= job.end - TIME_SLACK:
                    break
                result = locator.update(frame.image, frame.time, copy=False)
                if job.crop:
                    yield from chosen(crops.push((frame, result), result, frame.time))
                else:
                    yield from chosen([((frame, result), Box(0, 0, *result.size))])
        except SourceError as error:
            note(error)
    yield from chosen(crops.finish())


def _locator(job: Job) -> Locator:
    locator = Locator(job.settings)
    locator.follow(job.follow)
    return locator


def _id_of(index: int, box: Box, job: Job, source: Source) -> int | None:
    """The id that this job gives the object, which a seek or a dropped frame may have changed."""
    locator = Locator(job.settings)
    with closing(source.frames(source.warm_up_start(source.index_at(job.start)))) as frames:
        for frame in frames:
            check_stop()
            result = locator.update(frame.image, frame.time, copy=False)
            if frame.index >= index:
                matches = [(found.box.iou(box), found.id) for found in result.objects]
                overlap, number = max(matches, default=(0, 0))
                return number if overlap else None
    return None


def _expected_frames(job: Job, source: Source) -> int | None:
    if source.kind == "stills":
        return len(source.files)
    ends = [end for end in (job.end, source.duration) if end is not None]
    return max(1, round((min(ends) - job.start) * source.rate)) if ends else None


def _describe(findings: Findings, source: Source) -> str:
    is_still = source.kind == "stills"
    return findings.source if is_still else f"frame {findings.frame} ({findings.time:.2f} s)"
