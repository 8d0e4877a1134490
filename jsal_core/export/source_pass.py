"""One source's pass: analysis and writing, each on its own threads."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ..box import Box
from ..errors import Cancelled, OutputError, SourceError, some_of
from ..locator import load_kernels
from ..media.folder import Stills
from ..media.frame import Frame, Source
from ..media.stills import read_picture
from ..runtime.processes import map_files
from ..runtime.threads import check_stop, parallel_map, read_ahead
from . import pictures
from .analysis import OnProblem, analyse_still, analyse_video
from .job import Job
from .progress import Progress
from .records import Analysed, FrameRecord
from .sinks import Prepare, Sinks

Prepared = tuple[FrameRecord, list[Any]]  # with what each sink's `prepare` returned


def run_pass(
    job: Job,
    source: Source,
    sinks: Sinks,
    progress: Progress,
    on_record: Callable[[FrameRecord], None],
) -> None:
    """Write `sinks`, and close them. What goes wrong is noted in `progress`."""
    has_met_followed, empty = False, []
    try:
        with closing(sinks):
            sinks.open()
            if source.is_live:
                _load_kernels(job)
            do = _do_video if source.is_timed else _do_stills
            with closing(do(job, source, sinks, progress.add_problem)) as frames:
                for record, prepared in frames:
                    sinks.write(record, prepared)
                    has_met_followed |= any(found.id == job.follow for found in record.objects)
                    if job.cutouts and not source.is_timed and not record.objects:
                        empty.append(record.source)
                    progress.written += 1
                    progress.last = _describe(record, source)
                    on_record(record)
                    check_stop()
    except Cancelled:
        progress.cancelled = True
    except (OutputError, SourceError) as error:
        progress.problems.append(f"{error}; {progress.reached}")
    if not progress.problems and not progress.cancelled:
        if not progress.written:
            progress.problems.append(f"{source.name}: no frames from {job.start:g} s on")
        elif isinstance(job.follow, int) and not has_met_followed:
            progress.problems.append(f"{source.name}: no object ever had the id {job.follow}")
    if empty:
        progress.notices.append(f"{some_of(empty)}: no object was found, so the cut-out is empty")
    progress.settle(sinks.settle)


def _load_kernels(job: Job) -> None:
    """Compile before a camera starts, so that none of its time is lost."""
    picture, result = load_kernels(job.settings.method, for_video=True)
    sample = Analysed(Frame(picture, "", 0, 0.0), result, Box(0, 0, *result.size))
    for output, paint in pictures.PAINTERS.items():
        if getattr(job, output) or (output == "overlay" and job.virtual_camera):
            paint(job, sample)


def _do_stills(
    job: Job, source: Source, sinks: Sinks, on_problem: OnProblem
) -> Generator[Prepared]:
    assert isinstance(source, Stills)
    work = partial(_do_still, job.without_sources(), [sink.prepare for sink in sinks.sinks])
    stills = [(index, file, source.name_at(index)) for index, file in enumerate(source.files)]
    with closing(map_files(work, stills, source.files)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, SourceError):
                on_problem(outcome)
            else:
                yield outcome


def _do_still(
    job: Job, steps: list[Prepare], still: tuple[int, Path, str]
) -> Prepared | SourceError:
    index, file, name = still
    try:
        analysed = analyse_still(job, Frame(read_picture(file, name), name, index, 0.0))
    except SourceError as error:
        return error
    return _prepared(steps, name, analysed)


def _do_video(job: Job, source: Source, sinks: Sinks, on_problem: OnProblem) -> Generator[Prepared]:
    work = partial(_prepared, [sink.prepare for sink in sinks.sinks], source.name)
    with closing(analyse_video(job, source, on_problem)) as frames:
        if any(sink.is_slow for sink in sinks.sinks):
            yield from parallel_map(work, frames)
        elif any(sink.encodes for sink in sinks.sinks):
            with closing(read_ahead(frames, 1)) as ahead:  # so that this thread can encode
                yield from map(work, ahead)
        else:
            yield from map(work, frames)


def _prepared(steps: list[Prepare], clip: str, analysed: Analysed) -> Prepared:
    return FrameRecord.of(analysed, clip), [prepare(analysed) for prepare in steps]


def _describe(record: FrameRecord, source: Source) -> str:
    return f"frame {record.frame} ({record.time:.2f} s)" if source.is_timed else record.source
