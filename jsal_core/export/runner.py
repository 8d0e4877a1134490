"""Running a job: reading, analysis and writing, each on its own thread, with nothing dropped."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace

from ..errors import Cancelled, OutputError, SourceError
from ..locating.box import Box
from ..locating.crop import LookAhead, Reframer
from ..locator import Locator
from ..media.folder import Stills
from ..media.frame import TIME_SLACK, Frame, Source
from ..media.sources import open_source
from ..result import Result
from ..threads import check_stop, parallel_map, read_ahead
from .job import Job
from .outputs import Analysed, Output, plan_outputs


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
            for output in outputs:
                stack.callback(output.close)
            for analysed in stack.enter_context(closing(_analysed(job, source, outputs, note))):
                for output in outputs:
                    if output.in_order:
                        output.write(analysed)
                frame, objects = analysed.frame, analysed.result.objects
                has_met_followed |= any(found.id == job.follow for found in objects)
                progress.written += 1
                progress.last = _describe(frame, source)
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


def _analysed(
    job: Job, source: Source, outputs: list[Output], note: Callable[[Exception], None]
) -> Generator[Analysed, None, None]:
    """The frames in order, with the outputs that need no order already written."""
    unordered = [output for output in outputs if not output.in_order]

    def write(analysed: Analysed) -> Analysed:
        for output in unordered:
            output.write(analysed)
        return analysed

    def still(index: int) -> Analysed | SourceError:
        assert isinstance(source, Stills)
        try:
            frame = source.frame(index)
        except SourceError as error:
            return error
        result = _locator(job).update(frame.image, frame.time, copy=False)
        crop = Reframer(job.aspect).update(result, 0) if job.crop else Box(0, 0, *result.size)
        return write(Analysed(frame, result, crop))

    if source.kind == "stills":
        with closing(parallel_map(still, range(len(source.files)))) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, SourceError):
                    note(outcome)
                else:
                    yield outcome
    else:
        with closing(read_ahead(_tracked(job, source, note))) as tracked:
            yield from parallel_map(write, tracked) if unordered else tracked


def _tracked(
    job: Job, source: Source, note: Callable[[Exception], None]
) -> Generator[Analysed, None, None]:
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


def _describe(frame: Frame, source: Source) -> str:
    return frame.source if source.kind == "stills" else f"frame {frame.index} ({frame.time:.2f} s)"
