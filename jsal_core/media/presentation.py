"""A decoded video frame as a player would show it: its colours, pixel shape and orientation."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import groupby

import av
import av.filter
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from ..imaging.arrays import Backdrop, Picture, reoriented
from ..imaging.resizing import resized
from .frame import check_size
from .wide_colour import ColourTags, to_srgb

_UNTAGGED = 2


class FrameConverter:
    """Converts the frames of one stream. It keeps FFmpeg's set-up, so use it from one thread."""

    def __init__(self, name: str, backdrop: Backdrop) -> None:
        self._name, self._backdrop = name, backdrop
        self._reformatter = VideoReformatter()

    def picture(
        self, frame: av.VideoFrame, pixel_aspect: float, orientation: tuple[bool, bool, bool]
    ) -> Picture:
        size = max(1, round(frame.width * pixel_aspect)), frame.height
        check_size(self._name, *size)
        return np.ascontiguousarray(reoriented(resized(self.colours(frame), size), *orientation))

    def colours(self, frame: av.VideoFrame) -> Picture:
        # Players take untagged HD for BT.709, and FFmpeg takes it for BT.601.
        is_hd = max(frame.width, frame.height) >= 1280 or min(frame.width, frame.height) > 576
        matrix = Colorspace.ITU709 if frame.colorspace == _UNTAGGED and is_hd else None

        def convert(layout: str) -> Picture:
            return self._reformatter.reformat(
                frame, format=layout, src_colorspace=matrix, threads=1
            ).to_ndarray()

        tags = ColourTags(frame.color_trc, frame.color_primaries)
        is_clear = has_alpha(frame.format.name)
        if tags.needs_conversion:
            picture = to_srgb(convert("bgr48le"), tags)
            return (
                self._backdrop.under(np.dstack((picture, convert("bgra")[..., 3])))
                if is_clear
                else picture
            )
        return self._backdrop.under(convert("bgra")) if is_clear else convert("bgr24")


@cache
def has_alpha(layout: str) -> bool:
    return any(component.is_alpha for component in av.VideoFormat(layout).components)


def orientation_of(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to transpose, then flip left to right, then flip top to bottom."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def deinterlaced(frames: Iterable[av.VideoFrame], time_base: Fraction) -> Iterator[av.VideoFrame]:
    """The same frames, one for one, with the interlaced ones made progressive."""
    for _, alike in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        graph = None
        for frame in alike:
            if graph is None and not frame.interlaced_frame:
                yield frame
                continue
            graph = graph or _deinterlacer(frame, time_base)
            graph.vpush(frame)
            yield from _drain(graph)
        if graph is not None:
            graph.vpush(None)
            yield from _drain(graph)


def _deinterlacer(frame: av.VideoFrame, time_base: Fraction) -> av.filter.Graph:
    graph = av.filter.Graph()
    layout = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
    colours = f"colorspace={frame.colorspace}:range={frame.color_range}"
    graph.link_nodes(
        graph.add("buffer", f"{layout}:{colours}:time_base={time_base}"),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("settb", str(time_base)),  # bwdif halves it
        graph.add("buffersink"),
    ).configure()
    return graph


def _drain(graph: av.filter.Graph) -> Iterator[av.VideoFrame]:
    while True:
        try:
            yield graph.vpull()
        except BlockingIOError, EOFError:
            return
