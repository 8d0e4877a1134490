"""One source's frames through the Locator, with no frame of a file dropped."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import dropwhile, takewhile

from ..box import Box
from ..errors import OutputError, SettingError, SourceError
from ..locator import Locator
from ..media.frame import TIME_SLACK, WARM_UP, Frame, Source
from ..reframing import LookAhead, Reframer
from ..result import Result
from ..runtime.threads import check_stop, read_ahead
from .job import BoxOnFrame, Job
from .records import Analysed

_SAME_BOX = 0.3  # IoU

OnProblem = Callable[[Exception], None]  # takes a problem that does not end the job


def analyse_still(job: Job, frame: Frame) -> Analysed:
    try:
        result = _locator(job).update(frame.image, frame.time, copy=False)
    except SettingError as error:
        raise SourceError(f"{frame.source}: {error}") from None
    crop = Reframer(job.aspect).update(result, 0) if job.needs_crop else Box(0, 0, *result.size)
    return Analysed(frame, result, crop)


def analyse_video(
    job: Job, source: Source, on_problem: OnProblem
) -> Generator[Analysed, None, None]:
    """The frames from the job's start to its end."""
    crops: LookAhead[tuple[Frame, Result]] = LookAhead(Reframer(job.aspect, even=True))

    def chosen(cropped: list[tuple[tuple[Frame, Result], Box]]) -> list[Analysed]:
        start = job.start - TIME_SLACK
        return [Analysed(*pair, crop) for pair, crop in cropped if pair[0].time >= start]

    try:
        with closing(_results(job, source)) as results:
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


def with_followed_id(job: Job, source: Source) -> Job:
    """The job, with the id that it will give the object that it names by a box."""
    if not isinstance(job.follow, BoxOnFrame):
        return job
    index, box = job.follow
    if not source.can_seek:
        raise SourceError(f"{source.name}: cannot be read twice, so follow an object by its id")
    with closing(_results(replace(job, follow=None), source)) as results:
        for frame, result in results:
            check_stop()
            if frame.index >= index:
                overlap, number = max(
                    ((o.box.iou(box), o.id) for o in result.objects), default=(0, 0)
                )
                if overlap >= _SAME_BOX:
                    return replace(job, follow=number)
                break
    raise OutputError(f"{source.name}: the followed object was not found in frame {index}")


def _results(job: Job, source: Source) -> Generator[tuple[Frame, Result], None, None]:
    """From a little before the job's start, so that the first frame has a history."""
    can_seek, locator = source.can_seek and not source.is_arriving, _locator(job)
    first = source.index_at(job.start) if can_seek else 0
    if first and first >= len(source.times()):
        return
    with ExitStack() as stack:
        frames = stack.enter_context(closing(source.frames(source.warm_up_start(first))))
        if source.is_live:
            frames = stack.enter_context(closing(read_ahead(frames, 1, newest_only=True)))
        earliest = 0 if can_seek else job.start - WARM_UP - TIME_SLACK
        wanted = takewhile(
            lambda frame: job.end is None or frame.time < job.end - TIME_SLACK,
            dropwhile(lambda frame: frame.time < earliest, frames),
        )
        if source.is_live:
            yield from ((f, locator.update(f.image, f.time, copy=False)) for f in wanted)
        else:
            yield from locator.update_all(wanted)


def _locator(job: Job) -> Locator:
    assert not isinstance(job.follow, BoxOnFrame)
    locator = Locator(job.settings, roi=job.roi)
    locator.follow(job.follow)
    return locator
