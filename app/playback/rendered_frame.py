"""From an analysed frame to the pixels that the window paints."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import perf_counter

from jsal_core.box import Box
from jsal_core.errors import SourceError
from jsal_core.evaluation.masks import read_mask
from jsal_core.imaging.arrays import Bytes, Picture, Size
from jsal_core.media.frame import Frame
from jsal_core.rendering.render import draw, side_by_side_bgra
from jsal_core.rendering.viewport import Viewport
from jsal_core.rendering.views import with_errors
from jsal_core.result import Result

from .analysis import AnalysedFrame
from .frame_metrics import FrameMetrics, frame_metrics
from .request import Request


@dataclass(frozen=True, eq=False)
class RenderedFrame:
    """A frame ready to paint, and the result that was drawn on it."""

    frame: Frame
    result: Result
    request: Request
    pixels: Bytes  # BGRA at display size: one pane, or two side by side
    viewport: Viewport  # of each pane
    seconds: Mapping[str, float]  # by stage; "b_side" is the B side's analysis
    metrics: FrameMetrics | str | None  # or why there is none
    followed: int | None
    due: float | None = None  # when it was captured or meant to appear; None unless playing


def render_frame(analysed: AnalysedFrame, request: Request) -> RenderedFrame:
    frame, result, b_side, crop, followed, seconds = analysed
    truth = None
    metrics: FrameMetrics | str | None = None
    if request.truth and frame.index in request.truth:
        try:
            truth = read_mask(request.truth[frame.index], result.size)
            metrics = frame_metrics(result, truth)
        except SourceError as error:
            metrics = str(error)

    began, style = perf_counter(), request.style
    if truth is not None and request.errors:
        style = replace(style, view="original")
    elif b_side and style.panes == 2:
        style = replace(style, view="heat")
    width, height = request.viewport_size
    pane_size = max(1, width // (2 if b_side else style.panes)), height
    viewport = Viewport.of(result.size, crop or _zoomed(result.size, pane_size, request), pane_size)

    def pane(drawn: Result) -> Picture:
        if truth is not None and request.errors:
            return draw(with_errors(frame.image, drawn.mask, truth), drawn, style, viewport)
        return draw(frame.image, drawn, style, viewport)

    pixels = side_by_side_bgra([pane(side) for side in (result, b_side) if side])
    seconds = {**seconds, "draw": perf_counter() - began}
    return RenderedFrame(frame, result, request, pixels, viewport, seconds, metrics, followed)


def _zoomed(whole: Size, pane: Size, request: Request) -> Box:
    scale = request.zoom * min(pane[0] / whole[0], pane[1] / whole[1])
    width, height = (min(whole[i], max(1, round(pane[i] / scale))) for i in (0, 1))
    x = min(max(round(request.centre[0] * whole[0] - width / 2), 0), whole[0] - width)
    y = min(max(round(request.centre[1] * whole[1] - height / 2), 0), whole[1] - height)
    return Box(x, y, width, height)
