"""The one path from a frame to its objects."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache
from itertools import chain
from math import isfinite
from operator import index
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from .box import Box
from .errors import JsalError, SettingError
from .imaging.arrays import Picture, as_picture
from .result import Result
from .runtime.threads import CORES, parallel_map, read_ahead
from .settings import Settings
from .steps import Backlog, Estimate, History, estimate, finish, prepare

_DEFAULT_INTERVAL = 1 / 30  # seconds
_QUEUE_FRAMES, _QUEUE_BYTES = 18, 32_000_000  # the most in the reader's queue of `update_all`


class Timed(Protocol):
    """A picture with its time, such as a `Frame`."""

    @property
    def image(self) -> Picture: ...
    @property
    def time(self) -> float: ...


AnyFrame = TypeVar("AnyFrame", bound=Timed)


class _Step(NamedTuple):
    """A frame, and the history that it is analysed from."""

    picture: Picture
    time: float
    past: History | None


class Locator:
    """Finds the objects in successive frames. It remembers earlier ones and never sees later ones.

    With `roi`, only that part of each frame is analysed, as if it were the picture. Results are in
    the whole frame's coordinates. Use one Locator from one thread at a time.
    """

    def __init__(
        self, settings: Settings | None = None, *, roi: Box | None = None, keep_stages: bool = False
    ) -> None:
        self.settings = settings or Settings()  # assign to change them from the next frame on
        self.roi = None if roi is None else _checked_roi(roi)
        self.keep_stages = keep_stages
        self.followed: int | None = None
        self._step: _Step | None = None
        self._history: History | None = None

    def update(self, image: Picture, time: float | None = None, *, copy: bool = True) -> Result:
        """Analyse the next frame, taken at `time` seconds (by default 1/30 s after the last).

        A time that does not rise starts a new video, with ids from 1. A cut or a new size starts a
        new shot, with new ids.

        The frame is copied for `redo` and for the result's outlines; pass `copy=False` if it will
        not be written to again.
        """
        picture, past = as_picture(image), self._history
        time = frame_time(time, past.time if past else None)
        self._step = _Step(picture.copy() if copy else picture, time, past)
        return self.redo()

    def redo(self, settings: Settings | None = None) -> Result:
        """Adopt `settings` and analyse the last frame again, from the same history."""
        if self._step is None:
            raise JsalError("there is no frame to redo: call update first")
        self.settings = settings or self.settings
        picture, time, past = self._step
        prepared = prepare(picture, time, self.settings, self.roi)
        return self._finish(estimate(prepared, past, self.keep_stages))

    def update_all(
        self, frames: Iterable[AnyFrame]
    ) -> Generator[tuple[AnyFrame, Result], None, None]:
        """Each frame with the result that `update` would give, computed on several threads.

        It reads a few frames ahead and does not copy them, so it suits files and not cameras.
        """
        unread, failures = iter(frames), list[Exception]()
        if (first := next(unread, None)) is None:
            return
        depth = min(max(_QUEUE_BYTES // as_picture(first.image).nbytes, 2), _QUEUE_FRAMES)
        unread, settings = chain([first], unread), self.settings
        backlog = Backlog(self._history, self.keep_stages)

        def prepared() -> Generator[AnyFrame, None, None]:
            try:
                for frame in unread:
                    picture, time = as_picture(frame.image), frame_time(frame.time, None)
                    backlog.add(prepare(picture, time, settings, self.roi))
                    yield frame
            except Exception as error:  # raised only once the frames before it are done
                failures.append(error)

        def detected(item: tuple[AnyFrame, Estimate]) -> tuple[AnyFrame, Estimate]:
            item[1].history.detector.detections()
            return item

        has_spare_cores = CORES > 2  # on two, more threads only wait for the GIL
        with ExitStack() as stack:
            if has_spare_cores:
                unread = stack.enter_context(closing(read_ahead((frame for frame in unread), 2)))
            # The reader helps only when it is ahead, so neither thread waits long for the other.
            read = read_ahead(prepared(), depth, when_full=backlog.anticipate)
            estimates = ((frame, backlog.estimate_next()) for frame in read)
            stack.enter_context(closing(read))
            if has_spare_cores:
                estimates = stack.enter_context(closing(parallel_map(detected, estimates, 2)))
            for frame, estimated in estimates:
                self._step = _Step(as_picture(frame.image), estimated.history.time, self._history)
                yield frame, self._finish(estimated)
        if failures:
            raise failures[0]

    def follow(self, object_id: int | None) -> None:
        """Make this object the main one whenever it is tracked; None stops following.

        It acts from the next `update` or `redo`, and never changes which object has which id.
        """
        self.followed = object_id

    def _finish(self, estimated: Estimate) -> Result:
        result, self._history = finish(estimated, self.followed), estimated.history
        return result


def frame_time(time: float | None, last: float | None) -> float:
    """A frame's time in seconds, as any kind of number or None, given the last frame's."""
    if time is None:
        return 0.0 if last is None else last + _DEFAULT_INTERVAL
    with suppress(TypeError, ValueError, OverflowError):
        if isfinite(time):
            return float(time)
    raise JsalError(f"time must be a finite number of seconds, not {time!r}")


@cache
def load_kernels(method: str, for_video: bool) -> tuple[Picture, Result]:
    """Run the method on made-up frames, so that the first real one does not wait for it."""
    picture = np.full((300, 600, 3), 90, np.uint8)
    picture[100:200, 200:400] = 255
    locator = Locator(Settings(method=method))
    for step in range(2 if for_video else 1):
        result = locator.update(np.roll(picture, 8 * step, axis=1))
    result.saliency_at(result.size)
    return picture, result


def _checked_roi(roi: Sequence[int]) -> Box:
    with suppress(TypeError):
        box = Box(*map(index, roi))
        if box.width > 0 and box.height > 0:
            return box
    raise SettingError(f"roi must be whole pixels (x, y, width, height) with an area, not {roi!r}")
