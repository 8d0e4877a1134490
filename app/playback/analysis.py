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
    for_camera: Result
    crop: Box | None
    is_waiting: bool  # for the followed thing to be traced to this frame
    seconds: dict[str, float]  # by stage


class _Run(NamedTuple):
    """A Locator, and the frame that it saw last."""

    locator: Locator
    frame: Frame | None = None
    options: object = None  # all else that its result depends on


class Analysis:
    """The history of frames with no seek between them. Use it from one thread at a time."""

    def __init__(self, propagator: Propagator | None = None) -> None:
        self._propagator, self._prompter = propagator, Prompter()
        # "a" and "b" are the two sides; a method's name is for its thumbnail and its preview.
        self._runs = {"a": _Run(Locator())}
        self._reframer: Reframer | None = None

    def copy(self) -> Analysis:
        """The same history, to go on from separately."""
        other = copy(self)
        # A Locator's history is immutable, so shallow copies are enough.
        other._runs = {
            side: run._replace(locator=copy(run.locator))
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
        locator = self._runs["a"].locator
        locator.keep_stages = request.stages and not request.preview
        if not request.prompts:
            locator.follow(None)
            self._prompter = Prompter()
        self._fork_b_side(request)
        sides = {"analyse": partial(self._a_side, frame, request)}
        if request.b_side and request.b_side != request.settings:
            sides["b_side"] = partial(self._b_side, frame, request)
        results, seconds = {}, {}
        # They take turns to go first, which is slower: the frame is not in the processor's cache.
        for stage in sorted(sides, reverse=frame.index % 2 == 1):
            began = perf_counter()
            results[stage] = sides[stage]()
            seconds[stage] = perf_counter() - began
        result = shown = results["analyse"]
        if request.preview:
            shown = self.by_method(request.preview, frame, request)
        b_side = results.get("b_side", shown)
        if request.preview and isinstance(request.b_side, Settings):
            b_side = self._step(
                "b preview", frame, replace(request.b_side, method=request.preview), request.roi
            )
        return AnalysedFrame(
            frame,
            result,
            (shown, b_side) if request.b_side else (shown,),
            self._for_camera(frame, result, request),
            self._crop(frame, result, request),
            self._prompter.is_waiting,
            seconds,
        )

    def by_method(self, method: str, frame: Frame, request: Request) -> Result:
        """The frame's result with another method than the main one."""
        run = self._runs.setdefault(method, _Run(Locator()))
        run.locator.keep_stages = request.stages and method == request.preview
        return self._step(method, frame, replace(request.settings, method=method), request.roi)

    def _step(
        self, name: str, frame: Frame, settings: Settings, roi: Box | None, is_timed: bool = True
    ) -> Result:
        locator, last, before = self._runs.get(name) or _Run(Locator())
        locator.settings, locator.roi = settings, roi
        options = settings, roi, locator.keep_stages
        self._runs[name] = _Run(locator, frame)  # with no options, should this fail
        if frame is not last:
            result = locator.update(frame.image, frame.time, copy=False)
        else:
            result = locator.redo() if is_timed or options != before else locator.recall()
        self._runs[name] = _Run(locator, frame, options)
        return result

    def _a_side(self, frame: Frame, request: Request) -> Result:
        result = self._step("a", frame, request.settings, request.roi, bool(request.b_side))
        if not request.prompts:
            return result
        locator, propagator = self._runs["a"].locator, self._propagator
        sighting_at = partial(propagator.sighting_at, request) if propagator else None
        return self._prompter.prompted(locator, frame, result, request.selections, sighting_at)

    def _fork_b_side(self, request: Request) -> None:
        """B starts from the same past as A, once their settings differ."""
        if not isinstance(request.b_side, Settings) or request.b_side == request.settings:
            self._runs.pop("b", None)
        elif "b" not in self._runs:
            (locator := copy(self._runs["a"].locator)).follow(None)
            self._runs["b"] = self._runs["a"]._replace(locator=locator)

    def _b_side(self, frame: Frame, request: Request) -> Result:
        if isinstance(request.b_side, str):
            return result_of_baseline(request.b_side, frame.image, request.settings, request.roi)
        assert request.b_side is not None
        self._runs["b"].locator.keep_stages = self._runs["a"].locator.keep_stages  # to time alike
        return self._step("b", frame, request.b_side, request.roi)

    def _for_camera(self, frame: Frame, result: Result, request: Request) -> Result:
        """Pixel and patch find something in any room, so only fusion can be trusted to hide it."""
        is_private = request.virtual_camera and request.style.hides_background
        if is_private and request.settings.method != "fusion" and not request.prompts:
            return self._step("camera", frame, Settings(), request.roi)
        return result

    def _crop(self, frame: Frame, result: Result, request: Request) -> Box | None:
        aspect = request.shown_aspect
        if aspect is None:
            self._reframer = None
            return None
        if self._reframer is None or self._reframer.aspect != aspect:
            self._reframer = Reframer(aspect)
        return self._reframer.update(result, frame.time)
