"""The window's analysis of successive frames: the Locator, the B side, previews and the crop."""

from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import NamedTuple

from jsal_core.box import Box
from jsal_core.evaluation.predictions import result_of_baseline
from jsal_core.locator import Locator
from jsal_core.media.frame import Frame
from jsal_core.propagation import Prompter
from jsal_core.reframing import Reframer
from jsal_core.result import Result
from jsal_core.settings import Settings

from .propagator import Propagator
from .request import Request


class AnalysedFrame(NamedTuple):
    frame: Frame
    result: Result
    panes: tuple[Result, ...]  # what to show: the result or its preview, and then any B side
    crop: Box | None
    is_waiting: bool  # for the followed thing to be traced to this frame
    seconds: dict[str, float]  # by stage


class _Run(NamedTuple):
    """A Locator, and the frame that it saw last."""

    locator: Locator
    frame: Frame | None = None


class Analysis:
    """The history of frames with no seek between them. Use it from one thread at a time."""

    def __init__(self, propagator: Propagator | None = None) -> None:
        self._propagator, self._prompter = propagator, Prompter()
        # "a" and "b" are the two sides; a method's name is for its thumbnail and its preview.
        self._runs = {"a": _Run(Locator())}
        self._reframer: Reframer | None = None

    def copy(self) -> "Analysis":
        """The same history, to go on from separately."""
        other = copy(self)
        # A Locator's history is immutable, so shallow copies are enough.
        other._runs = {
            side: _Run(copy(run.locator), run.frame)
            for side, run in self._runs.items()
            if side in ("a", "b")
        }
        other._reframer, other._prompter = deepcopy(self._reframer), copy(self._prompter)
        return other

    def was_for(self, request: Request) -> bool:
        """Whether its last frame was analysed with this request's settings and region."""
        locator = self._runs["a"].locator
        return (locator.settings, locator.roi) == (request.settings, request.roi)

    def analyse(self, frame: Frame, request: Request) -> AnalysedFrame:
        """Take in the next frame or, given the last one again, redo it."""
        began = perf_counter()
        b_side = self._b_side(frame, request)
        between = perf_counter()
        locator = self._runs["a"].locator
        locator.keep_stages = request.stages
        if not request.prompts:
            locator.follow(None)
            self._prompter = Prompter()
        result = self._step("a", frame, request.settings, request.roi)
        result = self._prompted(frame, result, request) if request.prompts else result
        seconds = {"analyse": perf_counter() - between} | (
            {"b_side": between - began} if b_side else {}
        )
        shown = self.by_method(request.preview, frame, request) if request.preview else result
        panes = (shown, b_side) if b_side else (shown,)
        crop = self._crop(frame, result, request)
        return AnalysedFrame(frame, result, panes, crop, self._prompter.is_waiting, seconds)

    def by_method(self, method: str, frame: Frame, request: Request) -> Result:
        """The frame's result with another method than the main one."""
        return self._step(method, frame, replace(request.settings, method=method), request.roi)

    def _step(self, name: str, frame: Frame, settings: Settings, roi: Box | None) -> Result:
        locator, last = self._runs.get(name) or _Run(Locator())
        self._runs[name], locator.settings, locator.roi = _Run(locator, frame), settings, roi
        if frame is last:
            return locator.redo()
        return locator.update(frame.image, frame.time, copy=False)

    def _prompted(self, frame: Frame, result: Result, request: Request) -> Result:
        locator, propagator = self._runs["a"].locator, self._propagator
        sighting_at = partial(propagator.sighting_at, request) if propagator else None
        return self._prompter.prompted(locator, frame, result, request.selections, sighting_at)

    def _b_side(self, frame: Frame, request: Request) -> Result | None:
        settings = request.b_side
        if not isinstance(settings, Settings):
            self._runs.pop("b", None)
            if settings is None:
                return None
            return result_of_baseline(settings, frame.image, request.settings, request.roi)
        if "b" not in self._runs:  # B starts from the same past as A
            locator = copy(self._runs["a"].locator)
            locator.keep_stages = False
            locator.follow(None)
            self._runs["b"] = self._runs["a"]._replace(locator=locator)
        result = self._step("b", frame, settings, request.roi)
        if request.preview:
            return self._step(
                "b preview", frame, replace(settings, method=request.preview), request.roi
            )
        return result

    def _crop(self, frame: Frame, result: Result, request: Request) -> Box | None:
        aspect = request.shown_aspect
        if aspect is None:
            self._reframer = None
            return None
        if self._reframer is None or self._reframer.aspect != aspect:
            self._reframer = Reframer(aspect)
        return self._reframer.update(result, frame.time)
