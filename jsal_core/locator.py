"""The one way from a frame to its objects."""

from functools import cache
from math import isfinite
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from .errors import JsalError
from .imaging.arrays import Picture, Size, as_picture, size_of
from .methods import small_map
from .methods.stages import Stages, record
from .methods.video.shot import Shot, video_map
from .result import Result, SalientObject
from .settings import Settings
from .tracking.cuts import Glimpse
from .tracking.regions import segment
from .tracking.tracker import Tracks

_USUAL_INTERVAL = 1 / 30  # seconds
_LONGEST_GAP = 1.5


class _History(NamedTuple):
    """All that one frame hands to the next. Nothing in it is ever altered."""

    time: float
    size: Size
    glimpse: Glimpse
    tracks: Tracks
    shot: Shot | None  # for fusion only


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

        A time that does not rise starts a new video, with ids from 1. A cut, a long gap or a new
        size starts a new shot, with new ids.

        The frame is copied for `redo`; pass `copy=False` if it will not be written to again.
        """
        picture, past = as_picture(image), self._history
        if time is None:
            time = past.time + _USUAL_INTERVAL if past else 0.0
        if not isfinite(time):
            raise JsalError(f"time must be a finite number of seconds, not {time}")
        if past and time <= past.time:
            past = None
        self._step = _Step(picture.copy() if copy else picture, float(time), past)
        return self.redo()

    def redo(self, settings: Settings | None = None) -> Result:
        """Adopt `settings` and analyse the last frame again, from the same history."""
        if self._step is None:
            raise JsalError("there is no frame to redo: call update first")
        self.settings = settings = settings or self.settings
        picture, time, past = self._step
        size = size_of(picture)
        elapsed = time - past.time if past else 0.0
        glimpse, before = _same_shot(past, picture, elapsed)

        stages: Stages | None = {} if self.keep_stages else None
        shot = None
        if settings.method == "fusion":
            shot = video_map(picture, settings, before.shot if before else None, elapsed, stages)
        saliency = shot.saliency if shot else small_map(picture, settings, stages)
        record(stages, "Final map", saliency)
        segmentation = segment(saliency, settings, shot.presence if shot else None)
        tracks = before.tracks if before else Tracks(next_id=past.tracks.next_id if past else 1)
        tracks = tracks.advanced(segmentation.regions, elapsed, size, settings.smoothing)
        self._history = _History(time, size, glimpse, tracks, shot)

        shown = tracks.reported(self.followed)
        objects = tuple(SalientObject(t.id, t.box, t.score, t.trail) for t in shown)
        main = shown[0].labels if shown else ()
        return Result(size, objects, not before, segmentation, main, MappingProxyType(stages or {}))

    def follow(self, object_id: int | None) -> None:
        """Make this object the main one whenever it is tracked; None lets go.

        It acts from the next `update` or `redo`, and never changes which object has which id.
        """
        self.followed = object_id


@cache
def load_kernels(method: str, for_video: bool) -> None:
    """Run the method on a made-up picture, so that the first real one does not wait for it."""
    picture = np.full((300, 600, 3), 90, np.uint8)
    picture[100:200, 200:400] = 255
    locator = Locator(Settings(method=method))
    for _ in range(2 if for_video else 1):
        locator.update(picture)


def _same_shot(
    past: _History | None, picture: Picture, elapsed: float
) -> tuple[Glimpse, _History | None]:
    """The picture's glimpse, and `past` if the picture continues its shot."""
    if past is None or past.size != size_of(picture) or elapsed > _LONGEST_GAP:
        return Glimpse.of(picture), None
    glimpse, cut = past.glimpse.followed_by(picture, elapsed)
    return glimpse, None if cut else past
