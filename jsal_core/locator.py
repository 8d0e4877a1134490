"""The one path from a frame to its objects."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from functools import cache
from math import isfinite
from operator import index
from typing import NamedTuple, Protocol

import numpy as np

from .box import Box
from .errors import JsalError, SettingError
from .following.follower import Follower, Sighting
from .following.selector import Selector, in_fractions
from .imaging.arrays import Picture, as_picture
from .objects import Objects
from .result import Result
from .runtime.threads import read_ahead
from .selection import Point, Selection, checked_selection
from .settings import Settings
from .steps import Estimate, History, Prepared, estimate, prepare, result_from, track

_DEFAULT_INTERVAL = 1 / 30  # seconds
_QUEUED_ESTIMATES = 3  # as many as there often are from one key frame to the next


class Timed(Protocol):
    """A picture with its time, such as a `Frame`."""

    @property
    def image(self) -> Picture: ...
    @property
    def time(self) -> float: ...


class _Step(NamedTuple):
    """A frame, and all that it is analysed from."""

    picture: Picture
    time: float
    past: History | None
    past_objects: Objects | None
    sighting: Sighting | None = None  # of the followed thing, if it is known from elsewhere
    selection: Selection | None = None


class _Done(NamedTuple):
    """What has been found in that frame."""

    estimated: Estimate
    tracked: Objects  # with the followed thing only as it was predicted
    unselected: Follower | None  # what the frame's selection corrects
    selector: Selector
    objects: Objects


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
        self._done: _Done | None = None

    def update(self, image: Picture, time: float | None = None, *, copy: bool = True) -> Result:
        """Analyse the next frame, taken at `time` seconds (by default 1/30 s after the last).

        A time that does not rise starts a new video, with ids from 1. A cut or a new size starts a
        new shot, with new ids.

        The frame is copied for `redo` and for the result's outlines; pass `copy=False` if it will
        not be written to again.
        """
        picture = as_picture(image)
        time = frame_time(time, self._done.objects.time if self._done else None)
        self._begin(picture.copy() if copy else picture, time)
        return self.redo()

    def redo(self, settings: Settings | None = None) -> Result:
        """Adopt `settings` and analyse the last frame again, from the same history."""
        if self._step is None:
            raise JsalError("there is no frame to redo: call update first")
        self.settings = settings or self.settings
        picture, time, past, *_ = self._step
        prepared = prepare(picture, time, self.settings, self.roi)
        return self._finish(estimate(prepared, past, self.keep_stages))

    def recall(self) -> Result:
        """Like `redo`, but it keeps the last frame's map and objects, so settings are ignored."""
        assert self._done is not None
        return self._finish(self._done.estimated)

    def update_all[AnyFrame: Timed](
        self, frames: Iterable[AnyFrame]
    ) -> Generator[tuple[AnyFrame, Result]]:
        """Each frame with the result that `update` would give, computed on several threads.

        It reads a few frames ahead and does not copy them, so it suits files and not cameras.
        """
        settings, roi, keep_stages = self.settings, self.roi, self.keep_stages

        def prepared() -> Generator[tuple[AnyFrame, Prepared]]:
            for frame in frames:
                picture, time = as_picture(frame.image), frame_time(frame.time, None)
                yield frame, prepare(picture, time, settings, roi)

        def estimated(past: History | None) -> Generator[tuple[AnyFrame, Estimate]]:
            with closing(read_ahead(prepared())) as ahead:
                for frame, features in ahead:
                    yield frame, (one := estimate(features, past, keep_stages))
                    past = one.history

        past = self._done and self._done.estimated.history
        with closing(read_ahead(estimated(past), _QUEUED_ESTIMATES)) as estimates:
            for frame, one in estimates:
                self._begin(as_picture(frame.image), one.history.time)
                yield frame, self._finish(one)

    def follow(self, object_id: int | None) -> None:
        """Follow the object that has this id, in place of any other; None stops following.

        It acts from the next `update` or `redo`, and never changes which object has which id.
        """
        self.followed = object_id
        if self._step and self._done:
            past, done = self._step.past_objects, self._done
            self._step = _Step(*self._step[:3], past and past.following(None))
            selector, tracked = Selector(done.estimated.picture, None), done.tracked.following(None)
            self._done = _Done(
                done.estimated, tracked, None, selector, done.objects.following(None)
            )

    def select(self, clicks: Iterable[Point] = (), box: Box | None = None) -> Result:
        """Follow the thing that is pointed at in the last frame, and return that frame's result.

        A click is (x, y, True) on the thing, or (x, y, False) off it. Give all of this frame's
        clicks in their order: they replace the last call's. On a later frame they correct the
        same thing.
        """
        if self._step is None or self._done is None:
            raise JsalError("there is no frame to select in: call update first")
        selection = checked_selection(clicks, box, *self._done.estimated.history.area)
        is_empty = not (selection.clicks or selection.box)
        if not (is_empty or selection.can_start or self._done.unselected):
            raise SettingError("first click on the thing to follow, or give a box around it")
        self._step = self._step._replace(selection=None if is_empty else selection)
        return self._selected(self._done)

    @property
    def sighting(self) -> Sighting:
        """The selected thing on the last frame, without that frame's own selection."""
        follower = self._done and self._done.unselected
        return follower.sighting if follower else Sighting()

    def place(self, sighting: Sighting) -> Result:
        """Take another Locator's word for the last frame, in place of any selection on it."""
        assert self._step is not None and self._done is not None
        self._step = self._step._replace(sighting=sighting, selection=None)
        return self._followed(self._done.estimated, self._done.tracked)

    def _begin(self, picture: Picture, time: float) -> None:
        done = self._done
        self._step = _Step(picture, time, done and done.estimated.history, done and done.objects)

    def _finish(self, estimated: Estimate) -> Result:
        assert self._step is not None
        return self._followed(estimated, track(estimated, self._step.past_objects))

    def _followed(self, estimated: Estimate, tracked: Objects) -> Result:
        assert self._step is not None
        past, follower, picture = self._step.past_objects, tracked.follower, estimated.picture
        if self._step.sighting:
            follower = (follower or Follower()).placed(self._step.sighting, picture, estimated.step)
        elif follower and estimated.is_static and past and past.follower:
            follower = follower.seen(past.follower.found, estimated.step)
        elif follower:
            # The thesis's methods find regions, which are no guide to a thing's outline.
            has_close_ups = estimated.history.detector.found.key is not None
            objects = [one for one in tracked.tracks.tracks if one.shape and has_close_ups]
            follower = follower.sought(picture, estimated.step, objects)
        selector = Selector(picture, follower and follower.found)
        return self._selected(_Done(estimated, tracked, follower, selector, tracked))

    def _selected(self, done: _Done) -> Result:
        assert self._step is not None
        estimated, follower = done.estimated, done.unselected
        if selection := self._step.selection:
            found = done.selector.select(*in_fractions(selection, *estimated.history.area))
            anchors, predicted = follower.anchors if follower else (), done.tracked.follower
            follower = (predicted or Follower())._replace(anchors=anchors)
            follower = follower.selected(found, estimated.picture, estimated.step)
        self._done = done._replace(objects=done.tracked.following(follower))
        return result_from(estimated, self._done.objects, self.followed)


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
