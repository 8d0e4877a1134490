"""The window's analysis of successive frames: the Locator, the B side and the crop."""

from copy import copy
from time import perf_counter
from typing import NamedTuple

from jsal_core.box import Box
from jsal_core.evaluation.predictions import result_of_map
from jsal_core.locator import Locator
from jsal_core.media.frame import Frame
from jsal_core.methods.opencv import baseline_saliency
from jsal_core.reframing import Reframer
from jsal_core.result import Result
from jsal_core.settings import Settings

from .following import Following, Sighting
from .request import Request


class AnalysedFrame(NamedTuple):
    frame: Frame
    result: Result
    b_side: Result | None
    crop: Box | None
    followed: int | None
    seconds: dict[str, float]  # by stage


class Analysis:
    """The history of frames with no seek between them. Use it from one thread at a time."""

    def __init__(self, following: Following) -> None:
        self._following = following
        self._chosen: Sighting | None = None  # the choice that the Locator's followed id is for
        self._locator = Locator()
        self._b_locator: Locator | None = None
        self._reframer: Reframer | None = None
        self._frame: Frame | None = None

    def analyse(self, frame: Frame, request: Request) -> AnalysedFrame:
        """Take in the next frame or, given the last one again, redo it."""
        began = perf_counter()
        b_side = self._b_side(frame, request)
        between = perf_counter()
        self._locator.keep_stages = request.stages
        result = self._with_followed(frame, self._step(self._locator, frame, request.settings))
        seconds = {"analyse": perf_counter() - between} | (
            {"b_side": between - began} if b_side else {}
        )
        self._frame = frame
        crop = self._crop(frame, result, request)
        return AnalysedFrame(frame, result, b_side, crop, self._locator.followed, seconds)

    def _step(self, locator: Locator, frame: Frame, settings: Settings) -> Result:
        locator.settings = settings
        if frame is self._frame:
            return locator.redo()
        return locator.update(frame.image, frame.time, copy=False)

    def _with_followed(self, frame: Frame, result: Result) -> Result:
        """`result`, or the frame redone if the object to follow turns out to have another id."""
        locator, chosen = self._locator, self._following.chosen
        is_same_choice, self._chosen = chosen is self._chosen, chosen
        if is_same_choice and result.objects and result.objects[0].id == locator.followed:
            self._following.see(Sighting.of(frame, result.objects[0]))
            return result
        number = self._following.find_in(frame, result)
        if number == locator.followed:
            return result
        locator.follow(number)
        return locator.redo()

    def _b_side(self, frame: Frame, request: Request) -> Result | None:
        if isinstance(request.b_side, Settings):
            # A history is immutable, so a shallow copy starts B from the same past as A.
            self._b_locator = self._b_locator or copy(self._locator)
            self._b_locator.keep_stages, self._b_locator.followed = False, None
            return self._step(self._b_locator, frame, request.b_side)
        self._b_locator = None
        if request.b_side is None:
            return None
        return result_of_map(baseline_saliency(request.b_side, frame.image), request.settings)

    def _crop(self, frame: Frame, result: Result, request: Request) -> Box | None:
        if request.aspect is None:
            self._reframer = None
            return None
        if self._reframer is None or self._reframer.aspect != request.aspect:
            self._reframer = Reframer(request.aspect)
        return self._reframer.update(result, frame.time)
