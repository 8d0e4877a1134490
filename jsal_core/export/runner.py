"""Running a job, on one source or on several at once."""

import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from ..errors import Cancelled, OutputError, SourceError
from ..media.frame import Source
from ..media.sources import Named, open_source, videos_in
from ..runtime.files import writing
from ..runtime.threads import CORES, parallel_map
from .job import Job
from .outputs import Outputs
from .planning import plan_one, plan_several
from .progress import Progress
from .records import FrameRecord
from .source_pass import run_pass

_WORKERS = max(min(CORES, 2), CORES // 2)  # sources at once; each keeps about two cores busy
_SPOOL_BYTES = 1 << 20  # of a source's rows that wait in memory rather than in a temporary file

OnProgress = Callable[[Progress], None]


def export(
    job: Job,
    on_progress: OnProgress = lambda _: None,
    on_status: Callable[[str], None] = lambda _: None,
) -> Progress:
    """Do `job`. What is written is valid however it ends.

    Raises `JsalError` if it cannot start. A later failure, or a bad source among several, is
    listed in `problems`. `on_progress` is called on any thread, and `on_status` when a stream is
    lost or back. To be able to cancel it, call it within `threads.stopping_on`.
    """
    progress = Progress()
    names = [name for given in job.sources for name in _expanded(given)]
    if len(names) != 1 or names[0] is not job.sources[0]:
        _export_several(job, names, progress, on_progress)
        return progress
    source = _opened(job, progress, on_status, names[0])
    source.ask_permission()
    outputs = plan_one(job, source)
    progress.total, progress.is_live = _expected_frames(job, source), source.is_live
    run_pass(job, source, outputs, progress, lambda _: on_progress(progress))
    return progress


def _expanded(given: Named | Source) -> Sequence[Named | Source]:
    return [given] if isinstance(given, Source) else videos_in(given) or [given]


def _opened(
    job: Job, progress: Progress, on_status: Callable[[str], None], name: Named | Source
) -> Source:
    if isinstance(name, Source):
        return name
    source = open_source(
        name,
        fps=job.fps,
        resolution=job.resolution,
        on_bad_file=progress.add_problem,
        on_status=on_status,
        until=job.end,
    )
    if not source.is_timed and (job.start or job.end is not None):
        raise SourceError(f"{source.name}: stills have no times; read a folder as video with --fps")
    return source


def _expected_frames(job: Job, source: Source) -> int | None:
    if not source.is_timed:
        return len(source.files)
    ends = [end for end in (job.end, source.duration) if end is not None]
    return max(1, round((min(ends) - job.start) * source.rate)) if ends else None


def _export_several(
    job: Job, names: Sequence[Named | Source], progress: Progress, on_progress: OnProgress
) -> None:
    sources = list(_all_opened(job, names, progress))
    named = [Path(name) for name in names if not isinstance(name, Source)]
    shared, own = plan_several(job, sources, named)
    progress.total = sum(_expected_frames(job, source) or 0 for source in sources) or None
    parts, lock, is_whole = [Progress() for _ in sources], threading.Lock(), False

    def on_frame() -> None:
        with lock:
            progress.written += 1
            on_progress(progress)

    try:
        with closing(shared), ExitStack() as spools:
            work = partial(_spooled_pass, job, bool(shared), spools, on_frame)
            passes = parallel_map(work, zip(sources, own, parts, strict=True), _WORKERS)
            with closing(passes):
                for source, part, spool in zip(sources, parts, passes, strict=True):
                    with spool, suppress(EOFError):
                        while True:
                            shared.write_rows(pickle.load(spool))
                    if part.cancelled:
                        raise Cancelled
                    progress.last = source.name
        is_whole = progress.written > 0  # but for any bad sources
    except Cancelled:
        progress.cancelled = True
    except OutputError as error:
        progress.problems.append(f"{error}; {progress.reached}")
    for part in parts:
        progress.problems += part.problems
        progress.notices += part.notices
    try:
        progress.notices += shared.settle(is_whole)
    except OutputError as error:
        progress.add_problem(error)


def _all_opened(job: Job, names: Sequence[Named | Source], progress: Progress) -> Iterator[Source]:
    def opened(name: Named | Source) -> Source | SourceError:
        try:
            source = _opened(job, progress, lambda _: None, name)
        except SourceError as error:
            return error
        return SourceError(f"{source.name}: is live, so run it alone") if source.is_live else source

    for outcome in parallel_map(opened, names):
        if isinstance(outcome, SourceError):
            progress.add_problem(outcome)
        else:
            yield outcome


def _spooled_pass(
    job: Job,
    keeps_records: bool,
    spools: ExitStack,
    on_frame: Callable[[], None],
    task: tuple[Source, Outputs, Progress],
) -> IO[bytes]:
    """Write one source's own outputs. Returns its pickled records, for the shared ones."""
    spool = spools.enter_context(SpooledTemporaryFile(_SPOOL_BYTES))  # noqa: SIM115

    def keep(record: FrameRecord) -> None:
        if keeps_records:
            with writing("a temporary file"):
                pickle.dump(record._replace(masks=()), spool)
        on_frame()

    run_pass(job, *task, keep)
    spool.seek(0)
    return spool
