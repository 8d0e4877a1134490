"""One frame's work for the window: analysis, comparison and drawing."""

from copy import copy
from dataclasses import replace
from time import perf_counter

import cv2

from jsal_core.box import Box
from jsal_core.errors import SourceError
from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.metrics import bounding_box, mask_iou, score_map
from jsal_core.evaluation.predictions import result_of_map
from jsal_core.imaging.arrays import Mask, Picture, Size
from jsal_core.locator import Locator
from jsal_core.media.frame import Frame
from jsal_core.methods.opencv import peer_saliency
from jsal_core.reframing import Reframer
from jsal_core.rendering.render import draw
from jsal_core.rendering.viewport import Viewport
from jsal_core.rendering.views import with_errors
from jsal_core.result import Result
from jsal_core.settings import Settings

from .request import Request, Shown, Verdict


class Analyst:
    """The history of one unbroken stretch of frames. Use it from one thread at a time.

    Given the frame that it has just seen, it redoes it.
    """

    def __init__(self) -> None:
        self._locator = Locator()
        self._rival: Locator | None = None
        self._reframer: Reframer | None = None
        self._frame: Frame | None = None

    def follow(self, object_id: int | None) -> None:
        self._locator.follow(object_id)

    def remember(self, frame: Frame, request: Request) -> None:
        """Take a frame into the history without drawing it."""
        result = self._analyse(frame, replace(request, stages=False), {})[0]
        self._crop(frame, result, request)

    def show(self, frame: Frame, request: Request) -> Shown:
        seconds: dict[str, float] = {}
        result, rival = self._analyse(frame, request, seconds)
        truth, verdict = _judged(frame, result, request)
        began = perf_counter()
        style = request.style
        if rival and style.panes == 2:
            style = replace(style, view="heat")
        if truth is not None and request.errors:
            style = replace(style, view="original")
        room = max(1, request.room[0] // (2 if rival else style.panes)), request.room[1]
        region = self._crop(frame, result, request) or _zoomed(result.size, room, request)
        viewport = Viewport.of(result.size, region, room)

        def pane(drawn: Result) -> Picture:
            if truth is not None and request.errors:
                return draw(with_errors(frame.image, drawn.mask, truth), drawn, style, viewport)
            return draw(frame.image, drawn, style, viewport)

        picture = cv2.hconcat([pane(result), pane(rival)]) if rival else pane(result)
        pixels = cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)
        seconds["draw"] = perf_counter() - began
        followed = self._locator.followed
        return Shown(frame, result, request, pixels, viewport, seconds, verdict, followed)

    def _analyse(
        self, frame: Frame, request: Request, seconds: dict[str, float]
    ) -> tuple[Result, Result | None]:
        def step(locator: Locator, settings: Settings) -> Result:
            locator.settings = settings
            if frame is self._frame:
                return locator.redo()
            return locator.update(frame.image, frame.time, copy=False)

        began, rival = perf_counter(), None
        if isinstance(request.rival, Settings):
            # A history is immutable, so a shallow copy starts B from the same past as A.
            self._rival = self._rival or copy(self._locator)
            self._rival.keep_stages, self._rival.followed = False, None
            rival = step(self._rival, request.rival)
        else:
            self._rival = None
            if request.rival:
                rival = result_of_map(peer_saliency(request.rival, frame.image), request.settings)
        if rival:
            seconds["rival"] = perf_counter() - began
        began = perf_counter()
        self._locator.keep_stages = request.stages
        result = step(self._locator, request.settings)
        seconds["analyse"] = perf_counter() - began
        self._frame = frame
        return result, rival

    def _crop(self, frame: Frame, result: Result, request: Request) -> Box | None:
        if request.aspect is None:
            self._reframer = None
            return None
        if self._reframer is None or self._reframer.aspect != request.aspect:
            self._reframer = Reframer(request.aspect)
        return self._reframer.update(result, frame.time)


def _zoomed(whole: Size, room: Size, request: Request) -> Box:
    scale = request.zoom * min(room[0] / whole[0], room[1] / whole[1])
    width, height = (min(whole[i], max(1, round(room[i] / scale))) for i in (0, 1))
    x = min(max(round(request.centre[0] * whole[0] - width / 2), 0), whole[0] - width)
    y = min(max(round(request.centre[1] * whole[1] - height / 2), 0), whole[1] - height)
    return Box(x, y, width, height)


def _judged(
    frame: Frame, result: Result, request: Request
) -> tuple[Mask | None, Verdict | str | None]:
    if request.truth is None or frame.index not in request.truth:
        return None, None
    try:
        truth = read_mask(request.truth[frame.index], result.size)
    except SourceError as error:
        return None, str(error)
    box_iou = result.box.iou(bounding_box(truth)) if result.box else 0.0
    return truth, Verdict(score_map(result.saliency, truth), mask_iou(result.mask, truth), box_iou)
