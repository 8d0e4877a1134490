"""From an analysed frame to the pixels that the window paints."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import perf_counter

from jsal_core.box import Box
from jsal_core.errors import SourceError
from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.metrics import FrameScore, score_frame
from jsal_core.export.job import Job
from jsal_core.export.records import Analysed
from jsal_core.imaging.arrays import Bytes, Mask, Picture, Size
from jsal_core.media.frame import Frame
from jsal_core.rendering.render import draw, joined_bgra
from jsal_core.rendering.viewport import Viewport
from jsal_core.rendering.views import coloured_map, with_errors
from jsal_core.result import Result

from .analysis import AnalysedFrame
from .request import Request


@dataclass(frozen=True, eq=False)
class RenderedFrame:
    """A frame ready to paint, and what was drawn on it."""

    analysed: AnalysedFrame
    request: Request
    pixels: Bytes  # BGRA at display size: one or more panes, in a row or a column
    viewport: Viewport  # of each pane
    is_stacked: bool  # A is above B
    seconds: Mapping[str, float]  # by stage; "b_side" is the B side's analysis
    truth: Mask | None
    metrics: FrameScore | str | None  # or why there is none
    for_camera: Picture | None = None
    due: float | None = None  # when it was captured or meant to appear; None unless playing

    @property
    def frame(self) -> Frame:
        return self.analysed.frame

    @property
    def result(self) -> Result:
        return self.analysed.result

    def full_size(self) -> Bytes:
        """`pixels` at the source's own size, and not zoomed."""
        crop = self.analysed.crop if self.request.aspect else None
        viewport = Viewport.of(self.result.size, crop)
        return _pixels(
            self.analysed,
            replace(self.request, captions=(0, 0)),
            self.truth,
            viewport,
            self.is_stacked,
        )


def render_frame(analysed: AnalysedFrame, request: Request) -> RenderedFrame:
    frame, result = analysed.frame, analysed.result
    truth = None
    metrics: FrameScore | str | None = None
    if request.truth and frame.index in request.truth:
        try:
            truth = read_mask(request.truth[frame.index], result.size)
            metrics = score_frame(result, truth)
        except SourceError as error:
            metrics = str(error)

    began = perf_counter()
    viewport, is_stacked = _layout(analysed, request)
    pixels = _pixels(analysed, request, truth, viewport, is_stacked)
    for_camera = _for_camera(analysed, request)
    seconds = {**analysed.seconds, "draw": perf_counter() - began}
    return RenderedFrame(
        analysed, request, pixels, viewport, is_stacked, seconds, truth, metrics, for_camera
    )


def _for_camera(analysed: AnalysedFrame, request: Request) -> Picture | None:
    """The view alone: no preview, B side, errors, zoom or mirror."""
    if request.virtual_camera is None:
        return None
    job = Job(sources=(), style=request.style, reframe=bool(request.aspect))
    crop = analysed.crop or Box(0, 0, *analysed.result.size)
    return request.virtual_camera.prepare(Analysed(analysed.frame, analysed.for_camera, crop), job)


def _layout(analysed: AnalysedFrame, request: Request) -> tuple[Viewport, bool]:
    """Each pane's viewport, and whether the sides are stacked: whichever shows them larger."""
    (width, height), sides = request.viewport_size, len(analysed.panes)
    width, whole, crop = width // request.style.panes, analysed.result.size, analysed.crop
    shown = crop[2:] if crop else whole
    rooms = [(max(1, width // sides), height), (max(1, width), max(1, height // sides))]
    room = max(rooms, key=lambda room: min(room[0] / shown[0], room[1] / shown[1]))
    return Viewport.of(whole, crop or _zoomed(whole, room, request), room), room != rooms[0]


def _pixels(
    analysed: AnalysedFrame,
    request: Request,
    truth: Mask | None,
    viewport: Viewport,
    is_stacked: bool,
) -> Bytes:
    image = analysed.frame.image
    style = replace(request.style, shows_others=True, captions=request.captions)

    def pane(result: Result) -> Picture:
        if request.preview:
            heat = style if style.has_legend else replace(style, view="heat")
            return draw(image, result, heat, viewport, coloured_map)
        if truth is not None and request.errors:
            plain = replace(style, view="original")
            return draw(with_errors(image, result.mask, truth), result, plain, viewport)
        return draw(image, result, style, viewport)

    return joined_bgra([pane(result) for result in analysed.panes], is_stacked)


def _zoomed(whole: Size, pane: Size, request: Request) -> Box:
    scale = request.zoom * min(pane[0] / whole[0], pane[1] / whole[1])
    width, height = (min(whole[i], max(1, round(pane[i] / scale))) for i in (0, 1))
    x = min(max(round(request.centre[0] * whole[0] - width / 2), 0), whole[0] - width)
    y = min(max(round(request.centre[1] * whole[1] - height / 2), 0), whole[1] - height)
    return Box(x, y, width, height)
