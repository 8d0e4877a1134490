"""One source's pass: analysis and writing, each on its own threads."""

from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from ..box import Box
from ..errors import Cancelled, OutputError, SourceError
from ..locator import load_kernels
from ..media.frame import Frame, Source
from ..media.stills import read_picture
from ..runtime.processes import map_files
from ..runtime.threads import check_stop, parallel_map, read_ahead
from .analysis import OnProblem, analyse_still, analyse_video, with_followed_id
from .coco import encoded_masks
from .job import Job
from .outputs import FileOutput, Outputs
from .progress import Progress
from .records import Analysed, FrameRecord

Records = Generator[FrameRecord, None, None]


def run_pass(
    job: Job,
    source: Source,
    outputs: Outputs,
    progress: Progress,
    on_record: Callable[[FrameRecord], None],
) -> None:
    """Write `outputs`, and close them. What goes wrong is noted in `progress`."""
    has_met_followed = has_all_stills = False
    try:
        with closing(outputs):
            if source.is_live:
                _load_kernels(job, outputs)
            job = with_followed_id(job, source)
            do = _do_video if source.is_timed else _do_stills
            with closing(do(job, source, outputs, progress.add_problem)) as records:
                for record in records:
                    outputs.write_rows(record)
                    has_met_followed |= any(found.id == job.follow for found in record.objects)
                    progress.written += 1
                    progress.last = _describe(record, source)
                    on_record(record)
                    check_stop()
        has_all_stills = progress.written > 0 and not source.is_timed  # but for any bad ones
    except Cancelled:
        progress.cancelled = True
    except (OutputError, SourceError) as error:
        progress.problems.append(f"{error}; {progress.reached}")
    if not progress.problems and not progress.cancelled:
        if not progress.written:
            progress.problems.append(f"{source.name}: no frames from {job.start:g} s on")
        elif job.follow is not None and not has_met_followed:
            progress.problems.append(f"{source.name}: no object ever had the id {job.follow}")
    try:
        progress.notices += outputs.settle(progress.is_complete or has_all_stills)
    except OutputError as error:
        progress.add_problem(error)


def _load_kernels(job: Job, outputs: Outputs) -> None:
    """Compile before a camera starts, so that none of its time is lost."""
    picture, result = load_kernels(job.settings.method, for_video=True)
    sample = Analysed(Frame(picture, "", 0, 0.0), result, Box(0, 0, *result.size))
    for make in [o.make for o in outputs.videos] + [o.make for o in outputs.files]:
        make(sample)


def _do_stills(job: Job, source: Source, outputs: Outputs, on_problem: OnProblem) -> Records:
    """Write each still's files, and yield what was found, in order."""
    work = partial(_do_still, job.without_sources(), outputs.files)
    with closing(map_files(work, list(enumerate(source.files)), source.files)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, SourceError):
                on_problem(outcome)
            else:
                yield outcome


def _do_still(
    job: Job, files: list[FileOutput], still: tuple[int, Path]
) -> FrameRecord | SourceError:
    index, file = still
    try:
        analysed = analyse_still(job, Frame(read_picture(file), str(file), index, 0.0))
    except SourceError as error:
        return error
    return _write_files(job, files, str(file), analysed)[1]


def _do_video(job: Job, source: Source, outputs: Outputs, on_problem: OnProblem) -> Records:
    """Write each frame's files and video, and yield what was found."""
    with ExitStack() as stack:
        frames = stack.enter_context(closing(analyse_video(job, source, on_problem)))
        write = partial(_write_files, job, outputs.files, source.name)
        if outputs.videos:  # analyse on another thread, so that this one can encode
            frames = stack.enter_context(closing(read_ahead(frames, 1)))
        written: Iterable[tuple[Analysed, FrameRecord]] = map(write, frames)
        if outputs.files or job.coco:
            written = stack.enter_context(closing(parallel_map(write, frames)))
        for analysed, record in written:
            outputs.write_videos(analysed)
            yield record


def _write_files(
    job: Job, files: list[FileOutput], clip: str, analysed: Analysed
) -> tuple[Analysed, FrameRecord]:
    for output in files:
        output.write(analysed)
    record = FrameRecord.of(analysed, clip)
    return analysed, record._replace(masks=encoded_masks(analysed.result)) if job.coco else record


def _describe(record: FrameRecord, source: Source) -> str:
    return f"frame {record.frame} ({record.time:.2f} s)" if source.is_timed else record.source
