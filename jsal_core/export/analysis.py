"""One source's frames through the Locator, with no frame of a file dropped."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from itertools import dropwhile, islice, takewhile

from ..box import Box
from ..errors import SettingError, SourceError
from ..imaging.arrays import size_of
from ..locator import Locator
from ..media.frame import TIME_SLACK, WARM_UP, Frame, Source
from ..propagation import Prompter, Sightings, propagate
from ..reframing import LookAhead, Reframer
from ..result import Result
from ..runtime.threads import read_ahead
from ..selection import checked_selection
from ..steps import clipped_region
from .job import Job
from .records import Analysed

OnProblem = Callable[[Exception], None]  # takes a problem that does not end the job


def analyse_still(job: Job, frame: Frame) -> Analysed:
    try:
        result = (locator := _locator(job)).update(frame.image, frame.time, copy=False)
        if isinstance(job.follow, tuple):
            own = tuple(one for one in job.follow if one.frame == frame.index)
            result = Prompter().prompted(locator, frame, result, own)
    except SettingError as error:
        raise SourceError(f"{frame.source}: {error}") from None
    crop = Reframer(job.aspect).update(result, 0) if job.needs_crop else Box(0, 0, *result.size)
    return Analysed(frame, result, crop)


def analyse_video(job: Job, source: Source, on_problem: OnProblem) -> Generator[Analysed]:
    """The frames from the job's start to its end."""
    crops: LookAhead[tuple[Frame, Result]] = LookAhead(Reframer(job.aspect, even=True))

    def chosen(cropped: list[tuple[tuple[Frame, Result], Box]]) -> list[Analysed]:
        start = job.start - TIME_SLACK
        return [Analysed(*pair, crop) for pair, crop in cropped if pair[0].time >= start]

    try:
        with closing(_followed(job, source)) as results:
            for frame, result in results:
                if job.needs_crop:
                    yield from chosen(crops.push((frame, result), result, frame.time))
                else:
                    yield from chosen([((frame, result), Box(0, 0, *result.size))])
    except SourceError as error:
        on_problem(error)
    except SettingError as error:
        on_problem(SourceError(f"{source.name}: {error}"))
    yield from chosen(crops.finish())


def check_selections(job: Job, source: Source) -> None:
    """Refuse a selection that is outside the source, if that can be known before the work."""
    if isinstance(job.follow, tuple) and source.can_seek:
        count = len(source.times() if source.is_timed else source.files)
        for index, clicks, box in job.follow:
            if index >= count:
                raise _no_such_frame(source, index, count - 1)
            with closing(source.frames(index)) as frames:
                for size in (size_of(frame.image) for frame in islice(frames, 1)):
                    try:
                        checked_selection(clicks, box, size, clipped_region(job.roi, size))
                    except SettingError as error:
                        raise SourceError(f"{source.name}: {error}") from None


def _no_such_frame(source: Source, index: int, last: int) -> SourceError:
    return SourceError(f"{source.name}: has no frame {index} to follow from; its last is {last}")


def _followed(job: Job, source: Source) -> Generator[tuple[Frame, Result]]:
    locator = _locator(job)
    if not isinstance(selections := job.follow, tuple):
        yield from _results(job, source, locator)
        return
    with closing(Sightings()) as sightings:
        prompter, sighting_at = Prompter(), sightings.get if source.can_seek else None
        first, earliest = selections[0].frame, None
        if source.can_seek:
            earliest = min(source.warm_up_start(_first_frame(job, source)), first)
            with closing(propagate(source, _locator(job), selections, backwards=True)) as found:
                for index, sighting in takewhile(lambda pair: pair[0] >= earliest, found):
                    sightings.add(index, sighting)
        else:
            selections = tuple(sorted(selections, key=lambda one: one.frame))
        index = -1
        with closing(_results(job, source, locator, earliest)) as results:
            for frame, result in results:
                index = frame.index
                due = tuple(one for one in selections if source.can_seek or one.frame <= index)
                yield frame, prompter.prompted(locator, frame, result, due, sighting_at)
        if job.end is None and 0 <= index < (last := max(one.frame for one in selections)):
            raise _no_such_frame(source, last, index)


def _first_frame(job: Job, source: Source) -> int:
    """Past the end, the last."""
    return min(source.index_at(job.start), len(source.times()) - 1) if job.start else 0


def _results(
    job: Job, source: Source, locator: Locator, first: int | None = None
) -> Generator[tuple[Frame, Result]]:
    """From frame `first`, or else from a little before the job's start, to give that a history."""
    can_seek = source.can_seek and (first is not None or not source.is_arriving)
    if first is None:
        first = source.warm_up_start(_first_frame(job, source)) if can_seek else 0
    with ExitStack() as stack:
        frames = stack.enter_context(closing(source.frames(first)))
        if source.is_live:
            frames = stack.enter_context(closing(read_ahead(frames, 1, newest_only=True)))
        is_all = can_seek or isinstance(job.follow, tuple)
        earliest = 0 if is_all else job.start - WARM_UP - TIME_SLACK
        wanted = takewhile(
            lambda frame: job.end is None or frame.time < job.end - TIME_SLACK,
            dropwhile(lambda frame: frame.time < earliest, frames),
        )
        if source.is_live:
            yield from ((f, locator.update(f.image, f.time, copy=False)) for f in wanted)
        else:
            yield from locator.update_all(wanted)


def _locator(job: Job) -> Locator:
    locator = Locator(job.settings, roi=job.roi)
    locator.follow(job.follow if isinstance(job.follow, int) else None)
    return locator
