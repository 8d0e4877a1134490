"""Running a job, on one source or on several at once."""

import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from ..errors import Cancelled, OutputError, SourceError
from ..media.address import name_of
from ..media.files import contents_of, left_out
from ..media.folder import Stills
from ..media.frame import Source
from ..media.sources import Named, is_folder, open_source
from ..runtime.files import writing
from ..runtime.memory import release_freed_memory
from ..runtime.threads import CORES, parallel_map
from .analysis import check_selections
from .job import Job
from .naming import unique_stems
from .planning import plan_one, plan_several
from .progress import Progress
from .records import FrameRecord
from .sinks import Sinks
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
    names = [name for given in job.sources for name in _expanded(job, given, progress)]
    if len(names) != 1 or names[0] is not job.sources[0]:
        _export_several(job, names, progress, on_progress, on_status)
        return progress
    source = _opened(job, on_status, names[0])
    source.ask_permission()
    sinks = plan_one(job, source)
    progress.total, progress.is_live = _expected_frames(job, source), source.is_live
    run_pass(job, source, sinks, progress, lambda _: on_progress(progress))
    return progress


def _expanded(job: Job, given: Named | Source, progress: Progress) -> Sequence[Named | Source]:
    """A folder with videos is each of them, and then its pictures."""
    if not isinstance(given, Source) and job.fps is None and is_folder(given):
        with suppress(SourceError):  # opening it reports that
            pictures, videos, others = contents_of(folder := Path(given))
            if videos:
                progress.notices += [left_out(folder, others)] if others else []
                return [*videos, *([Stills(str(folder), pictures)] if pictures else [])]
    return [given]


def _opened(job: Job, on_status: Callable[[str], None], name: Named | Source) -> Source:
    options = {"fps": job.fps, "resolution": job.resolution, "live": job.live, "until": job.end}
    source = name if isinstance(name, Source) else open_source(name, on_status=on_status, **options)  # type: ignore[arg-type]
    if not source.is_timed and (job.start or job.end is not None):
        raise SourceError(f"{source.name}: stills have no times", remedy="fps")
    check_selections(job, source)
    return source


def _expected_frames(job: Job, source: Source) -> int | None:
    if not source.is_timed:
        return len(source.files)
    ends = [end for end in (job.end, source.duration) if end is not None]
    return max(1, round((min(ends) - job.start) * source.rate)) if ends else None


@dataclass
class _Part:
    """One source of several. Its records wait in `spool` for the outputs that the sources share."""

    source: Source
    sinks: Sinks
    progress: Progress = field(default_factory=Progress)
    spool: IO[bytes] = field(default_factory=partial(SpooledTemporaryFile, _SPOOL_BYTES))

    def run(self, job: Job, keeps_records: bool, on_frame: Callable[[], None]) -> _Part:
        def keep(record: FrameRecord) -> None:
            if keeps_records:
                with writing("a temporary file"):
                    pickle.dump(record, self.spool)
            on_frame()

        run_pass(job, self.source, self.sinks, self.progress, keep)
        return self

    def hand_over(self, shared: Sinks) -> None:
        if not self.spool.closed:
            with self.spool, suppress(EOFError):
                self.spool.seek(0)
                while True:
                    shared.write(pickle.load(self.spool), [None] * len(shared.sinks))


def _export_several(
    job: Job,
    names: Sequence[Named | Source],
    progress: Progress,
    on_progress: OnProgress,
    on_status: Callable[[str], None],
) -> None:
    stems = unique_stems([n.name if isinstance(n, Source) else name_of(n) for n in names])
    opened = dict(_all_opened(job, zip(stems, names, strict=True), progress, on_status))
    shared, own = plan_several(job, opened, [Path(n) for n in names if not isinstance(n, Source)])
    progress.total = sum(_expected_frames(job, source) or 0 for source in opened.values()) or None
    parts, lock = [*map(_Part, opened.values(), own, strict=True)], threading.Lock()

    def on_frame() -> None:
        with lock:
            progress.written += 1
            on_progress(progress)

    try:
        with closing(shared):
            shared.open()
            work = partial(_Part.run, job=job, keeps_records=bool(shared.sinks), on_frame=on_frame)
            try:
                with closing(parallel_map(work, parts, _WORKERS)) as done:
                    for part in done:
                        part.hand_over(shared)
                        if part.source.is_timed:  # or the gaps that its frames left would add up
                            release_freed_memory()
                        if part.progress.cancelled:
                            raise Cancelled
            except Cancelled:
                progress.cancelled = True
                for part in parts:
                    part.hand_over(shared)
    except OutputError as error:
        progress.add_problem(error)
    finally:
        for part in parts:
            part.spool.close()
    finished = sum(part.progress.is_complete and part.progress.written > 0 for part in parts)
    progress.last = f"{finished} of {len(names)} sources" if progress.written else ""
    for part in parts:
        progress.problems += part.progress.problems
        progress.notices += part.progress.notices
    progress.settle(shared.settle)


def _all_opened(
    job: Job,
    entries: Iterator[tuple[str, Named | Source]],
    progress: Progress,
    on_status: Callable[[str], None],
) -> Iterator[tuple[str, Source]]:
    def opened(entry: tuple[str, Named | Source]) -> tuple[str, Source] | SourceError:
        try:
            source = _opened(job, on_status, entry[1])
        except SourceError as error:
            return error
        if source.is_live:
            return SourceError(f"{source.name}: is live, so run it alone")
        return entry[0], source

    for outcome in parallel_map(opened, entries):
        if isinstance(outcome, SourceError):
            progress.add_problem(outcome)
        else:
            yield outcome
