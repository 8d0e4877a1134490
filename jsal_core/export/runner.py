"""Running a job: reading, analysis and writing, each on its own thread, with nothing dropped."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..box import Box
from ..errors import Cancelled, OutputError, SourceError
from ..locator import Locator, load_kernels
from ..media.frame import TIME_SLACK, Frame, Source
from ..media.sources import open_source
from ..media.stills import read_picture
from ..reframing import LookAhead, Reframer
from ..result import Result
from ..runtime.processes import map_files
from ..runtime.threads import check_stop, parallel_map, read_ahead
from .job import BoxOnFrame, Job
from .outputs import Analysed, FrameRecord, Outputs, PictureOutput, plan_outputs

_SAME_BOX = 0.3  # IoU

OnProblem = Callable[[Exception], None]  # takes a problem that does not end the job
Records = Generator[FrameRecord, None, None]


@dataclass
class Progress:
    """How far a job has come."""

    total: int | None = None  # frames expected; an estimate for video, unknown for a camera
    written: int = 0
    last: str = ""  # the last frame written, in words
    problems: list[str] = field(default_factory=list)  # one line each
    notices: list[str] = field(default_factory=list)  # likewise, but nothing went wrong
    cancelled: bool = False
    is_live: bool = False  # the source has no end, so cancelling is how the job is meant to stop

    @property
    def is_complete(self) -> bool:
        return not self.problems and (self.is_live or not self.cancelled)

    @property
    def reached(self) -> str:
        return f"stopped after {self.last}" if self.written else "no frame was written"


def export(
    job: Job,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """Do `job`. What is written is valid however it ends.

    Raises `JsalError` if it cannot start. A later failure is listed in `problems`. To be
    able to cancel it, call it within `threads.stopping_on`.
    """
    progress = Progress()

    def on_problem(error: Exception) -> None:
        progress.problems.append(str(error))

    source = open_source(job.source, fps=job.fps, resolution=job.resolution, on_bad_file=on_problem)
    if not source.is_timed and (job.start or job.end is not None):
        raise SourceError(f"{source.name}: stills have no times; read a folder as video with --fps")
    source.ask_permission()
    outputs = plan_outputs(job, source)
    progress.total, progress.is_live = _expected_frames(job, source), source.is_live
    has_met_followed = has_all_stills = False
    try:
        with ExitStack() as stack:
            if source.is_live:
                _load_kernels(job, outputs)
            if isinstance(job.follow, BoxOnFrame):
                job = replace(job, follow=_id_of(*job.follow, job, source))
            for table in outputs.tables:
                stack.callback(table.close)
            do = _do_video if source.is_timed else _do_stills
            for record in stack.enter_context(closing(do(job, source, outputs, on_problem))):
                outputs.write_rows(record)
                has_met_followed |= any(found.id == job.follow for found in record.objects)
                progress.written += 1
                progress.last = _describe(record, source)
                on_progress(progress)
                check_stop()
        has_all_stills = progress.written > 0 and not source.is_timed  # but for any bad ones
    except Cancelled:
        progress.cancelled = True
    except (OutputError, SourceError) as error:
        progress.problems.append(f"{error}; {progress.reached}")
    if not progress.problems and not progress.cancelled:
        if not progress.written:
            on_problem(SourceError(f"{source.name}: no frames from {job.start:g} s on"))
        elif job.follow is not None and not has_met_followed:
            on_problem(SourceError(f"{source.name}: no object ever had the id {job.follow}"))
    try:
        for replacement in outputs.replacements:
            line = (
                replacement.commit()
                if progress.is_complete or has_all_stills
                else replacement.abandon()
            )
            progress.notices += [line] if line else []
    except OutputError as error:
        on_problem(error)
    return progress


def _load_kernels(job: Job, outputs: Outputs) -> None:
    """Compile before a camera starts, so that none of its time is lost."""
    picture, result = load_kernels(job.settings.method, for_video=True)
    sample = Analysed(Frame(picture, "", 0, 0.0), result, Box(0, 0, *result.size))
    for paint in [o.paint for o in outputs.videos] + [o.paint for o in outputs.pictures]:
        paint(sample)


def _do_stills(job: Job, source: Source, outputs: Outputs, on_problem: OnProblem) -> Records:
    """Write each still's pictures, and yield what was found, in order."""
    work = partial(_do_still, job, outputs.pictures)
    with closing(map_files(work, list(enumerate(source.files)), source.files)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, SourceError):
                on_problem(outcome)
            else:
                yield outcome


def _do_still(
    job: Job, pictures: list[PictureOutput], still: tuple[int, Path]
) -> FrameRecord | SourceError:
    index, file = still
    try:
        frame = Frame(read_picture(file), str(file), index, 0.0)
    except SourceError as error:
        return error
    result = _locator(job).update(frame.image, frame.time, copy=False)
    crop = Reframer(job.aspect).update(result, 0) if job.needs_crop else Box(0, 0, *result.size)
    return _write_pictures(pictures, Analysed(frame, result, crop)).record


def _do_video(job: Job, source: Source, outputs: Outputs, on_problem: OnProblem) -> Records:
    """Write each frame's pictures and video, and yield what was found."""
    with ExitStack() as stack:
        for video in outputs.videos:
            stack.callback(video.close)
        frames = stack.enter_context(closing(_tracked(job, source, on_problem)))
        if outputs.videos:  # analyse on another thread, so that this one can encode
            frames = stack.enter_context(closing(read_ahead(frames, 1)))
        if outputs.pictures:
            write = partial(_write_pictures, outputs.pictures)
            frames = stack.enter_context(closing(parallel_map(write, frames)))
        for analysed in frames:
            for video in outputs.videos:
                video.write(analysed)
            yield analysed.record


def _write_pictures(pictures: list[PictureOutput], analysed: Analysed) -> Analysed:
    for output in pictures:
        output.write(analysed)
    return analysed


def _tracked(job: Job, source: Source, on_problem: OnProblem) -> Generator[Analysed, None, None]:
    first = source.index_at(job.start)
    if first and first >= len(source.times()):
        return
    locator = _locator(job)
    crops: LookAhead[tuple[Frame, Result]] = LookAhead(Reframer(job.aspect, even=True))

    def chosen(cropped: list[tuple[tuple[Frame, Result], Box]]) -> list[Analysed]:
        start = job.start - TIME_SLACK
        return [Analysed(*pair, crop) for pair, crop in cropped if pair[0].time >= start]

    frames = source.frames(source.warm_up_start(first))
    with closing(
        read_ahead(frames, 1 if source.is_live else 2, newest_only=source.is_live)
    ) as ahead:
        try:
            for frame in ahead:
                if job.end is not None and frame.time >= job.end - TIME_SLACK:
                    break
                result = locator.update(frame.image, frame.time, copy=False)
                if job.needs_crop:
                    yield from chosen(crops.push((frame, result), result, frame.time))
                else:
                    yield from chosen([((frame, result), Box(0, 0, *result.size))])
        except SourceError as error:
            on_problem(error)
    yield from chosen(crops.finish())


def _locator(job: Job) -> Locator:
    locator = Locator(job.settings)
    assert not isinstance(job.follow, BoxOnFrame)
    locator.follow(job.follow)
    return locator


def _id_of(index: int, box: Box, job: Job, source: Source) -> int:
    """The id that this job gives the object, which a seek or a dropped frame may have changed."""
    locator = Locator(job.settings)
    with closing(source.frames(source.warm_up_start(source.index_at(job.start)))) as frames:
        for frame in frames:
            check_stop()
            result = locator.update(frame.image, frame.time, copy=False)
            if frame.index >= index:
                matches = [(found.box.iou(box), found.id) for found in result.objects]
                overlap, number = max(matches, default=(0, 0))
                if overlap >= _SAME_BOX:
                    return number
                break
    raise OutputError(f"{source.name}: the followed object was not found in frame {index}")


def _expected_frames(job: Job, source: Source) -> int | None:
    if not source.is_timed:
        return len(source.files)
    ends = [end for end in (job.end, source.duration) if end is not None]
    return max(1, round((min(ends) - job.start) * source.rate)) if ends else None


def _describe(record: FrameRecord, source: Source) -> str:
    return f"frame {record.frame} ({record.time:.2f} s)" if source.is_timed else record.source
