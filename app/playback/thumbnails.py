"""A small picture of each method's map, made in the time between frames."""

from collections import defaultdict, deque
from collections.abc import Mapping
from statistics import fmean, median_low
from time import perf_counter
from typing import NamedTuple

from jsal_core.imaging.arrays import Bytes
from jsal_core.rendering.thumbnails import map_pixels
from jsal_core.settings import METHODS, Settings

from .analysis import Analysis
from .rendered_frame import RenderedFrame

_INTERVAL = 0.2  # seconds between two thumbnails of one method, while playing
_LOAD = 0.05  # the most of the time that one method's thumbnails may take
_TIMED = 7  # thumbnails that a method's time is the median of


class Thumbnail(NamedTuple):
    pixels: Bytes  # BGRA
    seconds: float  # that the method takes for a frame


class Thumbnails:
    """Use it on the analysis thread. `latest` is replaced whole, so any thread may read it."""

    def __init__(self) -> None:
        self.latest: Mapping[str, Thumbnail] = {}
        self._next_times = dict.fromkeys(METHODS, 0.0)
        self._main_seconds: deque[float] = deque(maxlen=20)  # every frame's, as key frames vary
        self._settings: dict[str, Settings] = {}
        self._seconds: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_TIMED))

    def due(self, rendered: RenderedFrame) -> list[str]:
        """The methods to refresh after this frame: all when paused, and at most one otherwise."""
        waiting = sorted(METHODS, key=self._next_times.__getitem__)
        if rendered.due is not None:
            self._main_seconds.append(rendered.seconds["analyse"])
            return [method for method in waiting[:1] if self._next_times[method] <= perf_counter()]
        return waiting

    def refresh(self, method: str, rendered: RenderedFrame, analysis: Analysis) -> None:
        request, began = rendered.request, perf_counter()
        assert request.thumbnail_size is not None
        is_main = method == request.settings.method
        if is_main and rendered.due is not None:
            result, seconds = rendered.result, fmean(self._main_seconds)
        else:  # a paused frame is timed again, since it was analysed beside a seek or a repaint
            other = analysis.by_method(method, rendered.frame, request)
            result, seconds = rendered.result if is_main else other, perf_counter() - began
        times = self._seconds[method]
        if rendered.due is None and request.settings != self._settings.get(method):
            times.clear()  # so that the time follows a slider at once
        self._settings[method] = request.settings
        times.append(seconds)
        pixels = map_pixels(result, request.thumbnail_size)
        self.latest = {**self.latest, method: Thumbnail(pixels, median_low(times))}
        self._next_times[method] = began + min(max(_INTERVAL, seconds / _LOAD), 2)
