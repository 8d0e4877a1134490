"""A network camera as a source: always its newest frame, and it reconnects by itself."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from itertools import chain
from math import inf
from time import perf_counter, sleep

from av.container import InputContainer

from ..errors import SourceError
from ..runtime.threads import check_stop
from .byte_streams import patiently
from .decoding import Decoder
from .frame import Frame, Frames, Source
from .video_track import VideoTrack, decoding

Connection = AbstractContextManager[InputContainer]
OnStatus = Callable[[str], None]  # takes a line when the stream is lost, and "" when it is back

# Seconds.
_FRAME_PATIENCE = 15.0  # the first frame has to wait for a key frame
_RETRY_INTERVAL = 0.25
_LONGEST_OUTAGE = 600.0
_MAX_DELAY = 2.0  # beyond which the backlog is dropped, by connecting again

_CLOCK_DRIFT = 0.002  # how much slower than ours a camera's clock may run
_RATE_FRAMES = 40  # that the frame rate is measured over
_WITHOUT_CLOCK = ("mpjpeg", "mjpeg", "_pipe", "h264", "hevc")  # FFmpeg makes their times up


def read_connection(
    name: str, connection: Connection, on_track: Callable[[VideoTrack, bool], None], is_live: bool
) -> Frames:
    """Before the first frame, `on_track` is given the track, and whether its times are real."""
    with decoding(name), connection as container:
        decoder = Decoder(container, name)
        if is_live:
            decoder.codec.thread_type = "SLICE"  # each frame thread would add a frame of delay
        decoded = decoder.frames()
        first = next(decoded, None)
        track = VideoTrack(decoder, first)
        on_track(track, not container.format.name.endswith(_WITHOUT_CLOCK))
        yield from track.frames(name, decoder, chain([first] if first else [], decoded))


class LiveStream(Source):
    """Indices and times go on across an outage. It gives up at `until` seconds, if it is lost."""

    is_live, can_seek = True, False

    def __init__(
        self, name: str, connect: Callable[[], Connection], on_status: OnStatus, until: float | None
    ) -> None:
        self.name, self._connect, self._on_status = name, connect, on_status
        self._until = inf if until is None else until

    def frames(self, start: int = 0) -> Frames:
        first = last = None
        is_lost = False
        while True:
            connection = patiently(self._read(), self.name, _FRAME_PATIENCE, newest_only=True)
            try:
                with closing(connection):
                    for count, frame in enumerate(connection):
                        if count == 0:
                            first = first or frame
                            index, time = _shift(frame, first, last)
                            if is_lost:
                                self._on_status("")
                        last = replace(frame, index=frame.index + index, time=frame.time + time)
                        is_lost = False
                        yield last
            except SourceError:
                if last is None:
                    raise
            if last is None:
                raise SourceError(f"{self.name}: sends no video")
            outage = perf_counter() - (last.captured or 0)
            if outage > _LONGEST_OUTAGE or last.time + outage > self._until:
                raise SourceError(f"{self.name}: the stream was lost, and did not come back")
            if not is_lost:
                self._on_status(f"{self.name}: the stream was lost; reconnecting")
            is_lost = True
            sleep(_RETRY_INTERVAL)
            check_stop()

    def _read(self) -> Frames:
        """One connection's frames, until it ends or falls behind."""
        has_clock, least_delay = True, inf
        times: deque[float] = deque(maxlen=_RATE_FRAMES)

        def adopt(track: VideoTrack, is_real: bool) -> None:
            nonlocal has_clock
            has_clock = is_real

        with closing(read_connection(self.name, self._connect(), adopt, is_live=True)) as frames:
            for frame in frames:
                now = perf_counter()
                arrived = max(now, times[-1] + 0.001) if times else now
                times.append(frame.time if has_clock else arrived)
                delay = now * (1 - _CLOCK_DRIFT) - times[-1]
                least_delay = min(least_delay, delay)
                if delay > least_delay + _MAX_DELAY:
                    return
                if len(times) > _RATE_FRAMES // 4:
                    self.rate = (len(times) - 1) / (times[-1] - times[0])
                yield replace(frame, time=times[-1], duration=1 / self.rate, captured=now)


def _shift(frame: Frame, first: Frame, last: Frame | None) -> tuple[int, float]:
    """What to add to the indices and times of the connection that starts with `frame`.

    Indices go on from the `last` frame's, and times are by our clock since the very `first`.
    """
    index, time = (last.index + 1, last.time + last.duration) if last else (0, 0.0)
    time = max(time, (frame.captured or 0) - (first.captured or 0))
    return index - frame.index, time - frame.time
