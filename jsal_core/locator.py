"""The one path from a frame to its objects."""

from contextlib import suppress
from functools import cache
from math import isfinite
from typing import NamedTuple

import numpy as np

from .errors import JsalError
from .imaging.arrays import Picture, Size, as_picture, size_of
from .methods import METHODS_BY_NAME
from .methods.stages import Stages, record
from .result import Result, SalientObject
from .settings import PARAMETERS, Settings
from .tracking.cuts import FrameSignature
from .tracking.regions import segment
from .tracking.tracker import Tracks

_DEFAULT_INTERVAL = 1 / 30  # seconds
_LONGEST_FLASH = 0.5  # seconds; a shot that returns within this time was only interrupted


class _History(NamedTuple):
    """All that one frame hands to the next. Nothing in it is ever altered."""

    time: float
    size: Size
    settings: Settings
    signature: FrameSignature
    tracks: Tracks
    method_state: object
    before_cut: "_History | None"  # the end of the last shot, while that may still return


class _Step(NamedTuple):
    """A frame, and the history that it is analysed from."""

    picture: Picture
    time: float
    past: _History | None


class Locator:
    """Finds the objects in successive frames. It remembers earlier ones and never sees later ones.

    Use one Locator from one thread at a time.
    """

    def __init__(self, settings: Settings | None = None, *, keep_stages: bool = False) -> None:
        self.settings = settings or Settings()  # assign to change them from the next frame on
        self.keep_stages = keep_stages
        self.followed: int | None = None
        self._step: _Step | None = None
        self._history: _History | None = None

    def update(self, image: Picture, time: float | None = None, *, copy: bool = True) -> Result:
        """Analyse the next frame, taken at `time` seconds (by default 1/30 s after the last).

        A time that does not rise starts a new video, with ids from 1. A cut or a new size starts a
        new shot, with new ids.

        The frame is copied for `redo` and for the result's outlines; pass `copy=False` if it will
        not be written to again.
        """
        picture, past = as_picture(image), self._history
        time = frame_time(time, past.time if past else None)
        if past and time <= past.time:
            past = None
        self._step = _Step(picture.copy() if copy else picture, time, past)
        return self.redo()

    def redo(self, settings: Settings | None = None) -> Result:
        """Adopt `settings` and analyse the last frame again, from the same history."""
        if self._step is None:
            raise JsalError("there is no frame to redo: call update first")
        self.settings = settings = settings or self.settings
        picture, time, past = self._step
        size = size_of(picture)
        signature, shot, before_cut = _find_shot(past, picture, time)
        elapsed = time - shot.time if shot else 0.0

        stages: Stages | None = {} if self.keep_stages else None
        method = METHODS_BY_NAME[settings.method]
        found, state = method(picture, settings, shot and shot.method_state, elapsed, stages)
        segmentation = segment(found, settings)
        moving_only = settings.moving_only and found.movers is not None
        tracks = Tracks(
            shot.tracks.tracks if shot else (), past.tracks.next_id if past else 1, moving_only
        )
        if shot and _finds_differently(shot.settings, settings):
            tracks = tracks.restarted(segmentation.regions, elapsed, size)
        else:
            tracks = tracks.advanced(segmentation.regions, elapsed, size, settings.smoothing)
        self._history = _History(time, size, settings, signature, tracks, state, before_cut)

        shown = tracks.reported(self.followed)
        if moving_only:
            partly_still = (track.labels for track in shown if not track.came_moving)
            segmentation = segmentation.only_moving(sum(partly_still, ()))
        record(stages, "Final map", segmentation.map.levels)
        objects = tuple(SalientObject(t.id, t.box, t.score, t.trail) for t in shown)
        main = shown[0].labels if shown else ()
        starts_shot = shot is None or shot is not past
        return Result(size, objects, starts_shot, segmentation, main, stages or {})

    def follow(self, object_id: int | None) -> None:
        """Make this object the main one whenever it is tracked; None stops following.

        It acts from the next `update` or `redo`, and never changes which object has which id.
        """
        self.followed = object_id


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


def _finds_differently(before: Settings, now: Settings) -> bool:
    return before is not now and any(
        getattr(before, name) != getattr(now, name)
        for name, parameter in PARAMETERS.items()
        if name != "smoothing" and now.method in parameter.methods
    )


def _find_shot(
    past: _History | None, picture: Picture, time: float
) -> tuple[FrameSignature, _History | None, _History | None]:
    """The picture's signature, the history that it continues if any, and its `before_cut`."""
    signature = FrameSignature.of(picture)
    if past is None or past.size != size_of(picture):
        return signature, None, None
    earlier = past.before_cut
    if earlier and earlier.signature.matches(signature):
        return signature, earlier, None
    if earlier and time - earlier.time > _LONGEST_FLASH:
        earlier = None
    signature, is_cut = past.signature.followed_by(signature, time - past.time)
    if is_cut:
        return signature, None, earlier or past._replace(before_cut=None)
    return signature, past, earlier
